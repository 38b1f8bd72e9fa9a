package cp_test

import (
	_ "embed"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	//go:embed testdata/state.hsaco
	stateKernels []byte
	//go:embed testdata/grid.hsaco
	gridKernels []byte
)

// The fields are those of the ISA manuals' tables "Compute Shader SGPR Load" and "MODE Register Fields".
func TestWavesStartWithTheirWorkgroupInfoAndMode(t *testing.T) {
	const items, mode = 130, 1<<0 | 2<<2 | 3<<4 | 1<<6 | 1<<9 | 1<<23
	for name, want := range map[string][]uint32{
		"mi25":      {1<<31 | 3, 3, 3},
		"mi210":     {1<<31 | 3, 3, 3},
		"mi300x":    {1<<31 | 3, 1<<20 | 3, 2<<20 | 3},
		"rx6900xt":  {1<<31 | 5, 1<<20 | 5, 2<<20 | 5, 3<<20 | 5, 4<<20 | 5},
		"rx7900xtx": {1<<31 | 5, 1<<20 | 5, 2<<20 | 5, 3<<20 | 5, 4<<20 | 5},
	} {
		r := open(t, name)
		out, got := r.words(2 * items)
		r.launch(nil, r.load(stateKernels, "state"), 1, items, out)
		r.ok(r.DeviceSynchronize())
		for wave, info := range want {
			assert.Equal(t, []uint32{info, mode}, got[2*wave*r.Node().Config.GPU.Target.DefaultWaveSize():][:2], "wave %d on %s", wave, name)
		}
	}
}

func TestAWavesOwnPrioritySurvivesARestore(t *testing.T) {
	const statusAfterPC, userPriority = 16, 3 // bytes in the record; the field's first bit in STATUS
	r := open(t, "mi210")
	s := r.stream(hip.StreamOptions{})
	r.launch(s, r.load(stateKernels, "urgent"), 1, 64)
	for range 2 {
		r.ok(r.Sleep(20 * us))
		r.ok(r.QueueDequeue(s))
		waves, err := r.QueueSavedWaves(s)
		r.ok(err)
		status, err := r.Peek(hip.Ptr(waves[0].PC)+statusAfterPC, 4)
		r.ok(err)
		assert.EqualValues(t, 2, binary.LittleEndian.Uint32(status)>>userPriority&3)
		r.ok(r.QueueRequeue(s))
	}
}

func TestACooperativeGridSynchronizesThoughPreempted(t *testing.T) {
	const groups, rounds = 7, 5
	for _, name := range []string{"mi50", "mi210", "mi300x", "mi355x", "rx6900xt", "rx7900xtx", "rx9070xt"} {
		for _, functional := range []bool{false, true} {
			r := openWith(t, machine.Options{Functional: functional}, name)
			s, rotate := r.stream(hip.StreamOptions{}), r.load(gridKernels, "rotate")
			ptr, numbers := r.words(groups)
			for i := range numbers {
				numbers[i] = 100 * uint32(i)
			}
			for range 2 {
				r.ok(r.Launch(rotate, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: 128}, Cooperative: true, Stream: s}, ptr, rounds))
			}
			for r.status(s).Unfinished > 0 {
				r.ok(r.QueueAwaitResumed(s))
				r.ok(r.Sleep(3 * us))
				r.ok(r.QueueDequeue(s))
				r.ok(r.QueueRequeue(s))
			}
			r.ok(r.StreamSynchronize(s))
			for i, n := range numbers {
				require.EqualValues(t, 100*((i+2*rounds)%groups)+2*rounds, n, "workgroup %d on %s", i, name)
			}
			if !functional {
				assert.Positive(t, r.dispatches[0].Counters[sim.WavesSaved], name)
			}
		}
	}
}
