package sampling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

const words = 8 * block

func TestARepeatedLaunchStopsRunningAndKeepsItsCounts(t *testing.T) {
	r := sampled.open(t)
	out, in := r.device(words), r.device(words)
	for range 10 {
		r.launch("scale", words, out, in, 1)
	}
	r.sync()
	ran := r.Node().Array.Instructions()
	r.launch("scale", words, out, in, 1)
	assert.Equal(t, sim.Replayed, r.last().Estimate.Method)
	assert.Equal(t, ran, r.Node().Array.Instructions())
	assert.Equal(t, r.dispatches[0].Counters[sim.Insts], r.last().Counters[sim.Insts])
	assert.Equal(t, r.dispatches[0].Counters[sim.Waves], r.last().Counters[sim.Waves])
}

func TestALoopThatClearsAndAccumulatesIsReplayed(t *testing.T) {
	r := sampled.open(t)
	sum, twice, in := r.device(words), r.device(words), r.device(words)
	const rounds = 30
	for range rounds {
		r.must(r.MemsetAsync(sum, 0, 4*words, nil))
		r.launch("accumulate", words, sum, in, 0)
		r.launch("accumulate", words, sum, in, 0)
		r.launch("scale", words, twice, sum, 7)
	}
	got := r.read(twice, words)
	for i, x := range pattern(words) {
		require.Equal(t, 2*x*3+7, got[i])
	}
	assert.Greater(t, r.count(sim.Replayed), 3*(rounds-8))
}

func TestOneChangedWordMakesALaunchRunAgain(t *testing.T) {
	const at, value = words - 1, 5
	for name, input := range map[string]func(r *rig) (hip.Ptr, func()){
		"by a copy": func(r *rig) (hip.Ptr, func()) {
			in := r.device(words)
			return in, func() { r.must(r.Memcpy(in+4*at, hip.HostOf([]uint32{value}), 4, hip.MemcpyDefault)) }
		},
		"by a kernel": func(r *rig) (hip.Ptr, func()) {
			in := r.device(words)
			return in, func() { r.must(r.Memset3D(hip.LinearFill(in+4*at, value, 4, 1))) }
		},
		"by the host, in pinned memory": func(r *rig) (hip.Ptr, func()) {
			in, view := r.pinned(words)
			return in, func() { view[at] = value }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := sampled.open(t)
			out := r.device(words)
			in, change := input(r)
			for range 10 {
				r.launch("scale", words, out, in, 1)
			}
			require.Equal(t, sim.Replayed, r.last().Estimate.Method)
			change()
			r.launch("scale", words, out, in, 1)
			assert.NotEqual(t, sim.Replayed, r.last().Estimate.Method)
			assert.EqualValues(t, value*3+1, r.read(out, words)[at])
		})
	}
}

func TestOneStoreIntoLargePinnedMemoryIsSeenHoweverLongItWasQuiet(t *testing.T) {
	const n = 128 * block
	r := sampled.open(t)
	out := r.device(n)
	in, view := r.pinned(n)
	for value := range uint32(3) {
		view[n/2] = value
		for range 30 {
			r.launch("scale", n, out, in, 0)
			r.sync()
		}
		require.Equal(t, sim.Replayed, r.last().Estimate.Method)
		assert.Equal(t, 3*value, r.read(out, n)[n/2])
	}
}

// BenchmarkReplay is a launch and a wait for it, with 64 MiB to check that the host could have written, or could not.
func BenchmarkReplay(b *testing.B) {
	const n = 8 << 20
	for name, native := range map[string]bool{"device": false, "host-visible": true} {
		b.Run(name, func(b *testing.B) {
			s := sampled
			s.native = native
			r := s.open(b)
			out, in := r.device(n), r.device(n)
			step := func() {
				r.launch("scale", n, out, in, 0)
				r.sync()
				r.dispatches = r.dispatches[:0]
			}
			for range 20 {
				step()
			}
			for b.Loop() {
				step()
			}
		})
	}
}

func TestReplayRestoresOnlyTheBytesThatWereWritten(t *testing.T) {
	r := sampled.open(t)
	in := r.device(words)
	out, view := r.pinned(words)
	run := func(fill uint32) {
		for i := range view {
			view[i] = fill
		}
		r.launch("bytes", words, out, in, 0)
		r.sync()
	}
	for range 10 {
		run(0)
	}
	run(0xaabbccdd)
	require.Equal(t, sim.Replayed, r.last().Estimate.Method)
	for i, x := range pattern(words) {
		require.Equal(t, 0xaabbcc00|x&0xff, view[i])
	}
}

func TestALaunchThatDependsOnMoreThanItsInputsIsNeverReplayed(t *testing.T) {
	for _, name := range []string{"clock", "own_address", "wait_for_flag"} {
		r := sampled.open(t)
		out := r.device(block)
		flag, view := r.pinned(block)
		view[0] = 1
		for range 20 {
			r.launch(name, block, out, flag, 0)
		}
		assert.Zero(t, r.count(sim.Replayed), name)
	}
}

func TestSavedOutputsStayWithinTheirLimit(t *testing.T) {
	replayed := func(limit sim.Bytes) int {
		s := sampled
		s.sampler.Saved = limit
		r := s.open(t)
		out, in := r.device(words), r.device(words)
		for range 20 {
			r.launch("scale", words, out, in, 1)
			r.launch("scale", words, out, in, 2)
		}
		assert.EqualValues(t, 2, r.read(out, 1)[0])
		return r.count(sim.Replayed)
	}
	assert.Greater(t, replayed(3*4*words), 25)
	assert.Zero(t, replayed(4*words-1))
}

func TestAReplayedLaunchFaultsOnceItsInputIsFreed(t *testing.T) {
	r := sampled.open(t)
	out, in := r.device(words), r.device(words)
	for range 10 {
		r.launch("scale", words, out, in, 1)
	}
	r.must(r.Free(in))
	r.launch("scale", words, out, in, 1)
	assert.ErrorContains(t, r.DeviceSynchronize(), "freed")
}

func TestACostlyLaunchIsNotRunJustToConfirmIt(t *testing.T) {
	const n, rounds = 8 * block, 100_000
	for name, c := range map[string]struct {
		inPlace bool
		runs    int
	}{"with its own output": {false, 1}, "in place, after a clear": {true, 2}} {
		t.Run(name, func(t *testing.T) {
			var results [][]uint32
			r := compare(t, sampled.shrunk(16), 0.03, func(r *rig) {
				out, in := r.device(n), r.device(n)
				for range 3 {
					if c.inPlace {
						in = out
						r.must(r.MemsetAsync(out, 1, 4*n, nil))
					}
					r.launch("even", n, out, in, rounds)
				}
				results = append(results, r.read(out, n))
			})
			assert.Equal(t, results[0], results[1])
			assert.Equal(t, 3-c.runs, r.count(sim.Replayed))
		})
	}
}
