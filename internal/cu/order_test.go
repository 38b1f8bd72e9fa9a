package cu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEvenARacingKernelGivesOneResultOnAnyNumberOfThreads(t *testing.T) {
	run := func(threads int) ([]uint32, sim.Dispatch) {
		r := newRig(t, "mi300x", machine.Options{Threads: threads, Eager: threads > 1})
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

// A second thread lets answers come a window late, as far as the machine's latencies allow.
func TestLateAnswersChangeNothingOnRandomMachines(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 24 {
		preset := []string{"mi300x", "rx6900xt"}[dice.IntN(2)]
		settings := []string{"gpu.shader_engines=2", "gpu.cus=8", fmt.Sprint("gpu.l1.latency=", 1+dice.IntN(150)),
			fmt.Sprint("gpu.l2.latency=", 1+dice.IntN(150)), fmt.Sprint("gpu.l1.misses=", 4<<dice.IntN(6)),
			fmt.Sprint("gpu.l1.lanes=", 1<<dice.IntN(5)), fmt.Sprint("gpu.inbound_latency=", 20+dice.IntN(150))}
		run := func(o machine.Options) (dispatches []sim.Dispatch, words []uint32) {
			r := newRig(t, preset, o, settings...)
			p := r.malloc(sim.MiB)
			for range 2 { // the second hits in L2, and so is answered soonest
				r.cycles("read_all", shape{groups: 8, items: 256}, p, p)
				dispatches = append(dispatches, r.last)
			}
			r.cycles("race", shape{groups: 16, items: 256}, p, 1)
			words, err := hip.FromDevice[uint32](r.Runtime, p, 1024)
			require.NoError(t, err)
			return append(dispatches, r.last), words
		}
		wantDispatches, wantWords := run(machine.Options{})
		dispatches, words := run(machine.Options{Threads: 2, Eager: true})
		require.Equal(t, wantDispatches, dispatches, "%s %v", preset, settings)
		require.Equal(t, wantWords, words, "%s %v", preset, settings)
	}
}

func TestSpinningWorkgroupsHandOverInEveryModeAndWindow(t *testing.T) {
	const groups = 20
	for _, preset := range []string{"mi300x", "rx6900xt"} {
		var dispatches []sim.Dispatch
		for _, o := range []machine.Options{{}, {Window: 1}, {Window: 7}, {Threads: 2, Eager: true}, {Plain: true}, {Functional: true}} {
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
		assert.Equal(t, dispatches[0], dispatches[3], "two threads on %s", preset)
		assert.Equal(t, dispatches[0], dispatches[4], "the plain path on %s", preset)
	}
}

func TestAProfileAccountsForEveryInstructionAndCycle(t *testing.T) {
	r := newRig(t, "mi300x", machine.Options{Profile: true, Threads: 2, Eager: true})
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
