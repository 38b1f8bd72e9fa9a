package cu_test

import (
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvenARacingKernelGivesOneResultOnAnyNumberOfThreads(t *testing.T) {
	run := func(threads int) ([]uint32, sim.Dispatch) {
		r := newRig(t, "mi300x", machine.Options{Threads: threads})
		words := r.malloc(4 * 1024)
		r.cycles("race", shape{groups: 304, items: 256}, words, 2)
		got, err := hip.FromDevice[uint32](r.Runtime, words, 1024)
		require.NoError(t, err)
		return got, r.last
	}
	words, dispatch := run(1)
	for _, threads := range []int{2, 5} {
		w, d := run(threads)
		assert.Equal(t, words, w)
		assert.Equal(t, dispatch, d)
	}
}

func TestSpinningWorkgroupsHandOverInEveryModeAndWindow(t *testing.T) {
	const groups = 20
	for _, preset := range []string{"mi300x", "rx6900xt"} {
		var dispatches []sim.Dispatch
		for _, o := range []machine.Options{{}, {Window: 1}, {Window: 7}, {Functional: true}} {
			r := newRig(t, preset, o)
			order := r.malloc(4 * (groups + 1))
			r.cycles("relay", shape{groups: groups, items: 64}, r.malloc(4), order)
			got, err := hip.FromDevice[uint32](r.Runtime, order, groups+1)
			require.NoError(t, err)
			assert.EqualValues(t, (3486784401-1)/2, got[groups], "(3^20 - 1) / 2 on %s with %+v", preset, o)
			dispatches = append(dispatches, r.last)
		}
		assert.Equal(t, dispatches[0], dispatches[1], "a one-cycle window on %s", preset)
		assert.Equal(t, dispatches[0], dispatches[2], "a seven-cycle window on %s", preset)
	}
}

func TestAProfileAccountsForEveryInstructionAndCycle(t *testing.T) {
	r := newRig(t, "mi300x", machine.Options{Profile: true, Threads: 2})
	r.cycles("staggered", shape{groups: 600, items: 256}, 1)
	r.Node().Close()
	require.Len(t, r.profiles, 1)
	assert.Equal(t, "staggered", r.profiles[0].Kernel)
	var count, cycles, barrier uint64
	for _, in := range r.profiles[0].Instructions {
		count, cycles = count+in.Count, cycles+in.Cycles
		if in.Text == "s_barrier" {
			barrier += in.Barrier
		}
	}
	c := &r.last.Counters
	assert.Equal(t, []uint64{c[sim.Insts], c[sim.WaveCycles], c[sim.BarrierCycles]}, []uint64{count, cycles, barrier})
}
