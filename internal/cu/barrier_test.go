package cu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const barrierWaves = 4

var oneGroup = shape{groups: 1, items: 32 * barrierWaves}

func (r *rig) checkSplit(out hip.Ptr, rounds int) {
	var firsts uint32
	for wave := range barrierWaves {
		assert.EqualValues(r.t, rounds*(rounds-1)/2*((wave+1)%barrierWaves), r.word(out+hip.Ptr(4*wave)))
		firsts += r.word(out + hip.Ptr(4*(barrierWaves+wave)))
	}
	assert.EqualValues(r.t, rounds, firsts)
}

func TestASplitBarrierOrdersWavesInBothModes(t *testing.T) {
	for _, o := range []machine.Options{timed, {Functional: true}} {
		r := newRig(t, "rx9070xt", o).load("barrier")
		out := r.malloc(64)
		r.cycles("split", oneGroup, out, 20)
		r.checkSplit(out, 20)
		r.cycles("leaves", oneGroup, out)
		assert.Equal(t, []uint32{77, 77}, []uint32{r.word(out + 4), r.word(out + 8)})
	}
}

func TestWorkBetweenSignalAndWaitOverlapsTheWait(t *testing.T) {
	const naps = 8 * 2 * 64
	r := newRig(t, "rx9070xt", timed).load("barrier")
	assert.Less(t, r.perRound("split", oneGroup, 16, r.malloc(64)), 1.9*naps)
}

func TestASignalSurvivesPreemption(t *testing.T) {
	const rounds = 400
	r := newRig(t, "rx9070xt", timed).load("barrier")
	out := r.malloc(64)
	r.launch("split", oneGroup, out, rounds)
	for i := range 20 {
		require.NoError(t, r.Sleep(5*sim.Microsecond+sim.Time(37*i)*sim.Nanosecond))
		require.NoError(t, r.QueueDequeue(nil))
		require.NoError(t, r.QueueRequeue(nil))
		require.NoError(t, r.QueueAwaitResumed(nil))
	}
	require.NoError(t, r.DeviceSynchronize())
	assert.Greater(t, r.last.Counters[sim.WavesSaved], uint64(10*barrierWaves))
	r.checkSplit(out, rounds)
}
