package sampling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/hip"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/sim"
)

// A program is a loop over buffers of which the last is pinned. Beside it a second stream has a buffer of its own.
const (
	buffers     = 4
	bufferWords = 12 * block
)

type step struct {
	Action          string
	Out, In         int // buffers
	OutAt, InAt     int // words
	Words, K, Every int // it happens in one round of Every
	Varies          bool
}

var actions = []string{
	"scale", "scale", "accumulate", "bytes", "some", "gather", "histogram", "rotate_sums", "ramp",
	"clear", "clear", "copy", "upload", "host store", "other stream", "preempt",
}

func drawStep(t *rapid.T) step {
	s := step{
		Action: rapid.SampledFrom(actions).Draw(t, "action"), Out: rapid.IntRange(0, buffers-1).Draw(t, "out"),
		Words: block * rapid.IntRange(1, 8).Draw(t, "groups"), K: rapid.IntRange(0, 40).Draw(t, "k"),
		Every: rapid.SampledFrom([]int{1, 1, 1, 2, 9}).Draw(t, "every"), Varies: rapid.IntRange(0, 5).Draw(t, "varies") == 5,
	}
	s.In = (s.Out + rapid.IntRange(1, buffers-1).Draw(t, "in")) % buffers
	s.OutAt, s.InAt = rapid.IntRange(0, bufferWords-s.Words).Draw(t, "out at"), rapid.IntRange(0, bufferWords-s.Words).Draw(t, "in at")
	return s
}

// run returns the program's memory, as it is in the middle and at the end.
func (r *rig) run(steps []step) (memory [][]uint32) {
	const rounds = 14
	pinned, view := r.pinned(bufferWords)
	all := []hip.Ptr{r.device(bufferWords), r.device(bufferWords), r.device(bufferWords), pinned, r.device(bufferWords)}
	main, other := r.stream(), r.stream()
	for round := range rounds {
		for _, s := range steps {
			if (round+1)%s.Every != 0 {
				continue
			}
			if s.Varies {
				s.K += round
			}
			out, in, n := all[s.Out]+hip.Ptr(4*s.OutAt), all[s.In]+hip.Ptr(4*s.InAt), hip.SizeOf[uint32](s.Words)
			switch s.Action {
			case "clear":
				r.must(r.MemsetAsync(out, byte(s.K), n, main))
			case "copy":
				r.must(r.MemcpyAsync(out, in, n, hip.MemcpyDefault, main))
			case "upload":
				r.must(r.MemcpyWithStream(out, hip.HostOf([]uint32{uint32(s.K)}), 4, hip.MemcpyDefault, main))
			case "host store":
				r.must(r.StreamSynchronize(main))
				view[s.OutAt] = uint32(s.K)
			case "other stream":
				r.launchOn(other, "even", s.Words, all[buffers], all[buffers], s.K)
			case "preempt":
				r.must(r.QueueDequeue(main))
				r.must(r.QueueRequeue(main))
			default:
				r.launchOn(main, s.Action, s.Words, out, in, s.K)
			}
		}
		if round == rounds-1 || round == rounds-4 {
			for _, p := range all {
				memory = append(memory, r.read(p, bufferWords))
			}
		}
	}
	return memory
}

func TestRandomProgramsLeaveTheMemoryOfFunctionalModeAndTheSameRecordsOnAnyThreads(t *testing.T) {
	methods := map[sim.Method]int{}
	rapid.Check(t, func(t *rapid.T) {
		steps := rapid.SliceOfN(rapid.Custom(drawStep), 1, 5).Draw(t, "steps")
		s, plain := sampled.shrunk(rapid.SampledFrom([]uint64{1, 500, 2000}).Draw(t, "shrink")), functional
		s.preset = rapid.SampledFrom([]string{"mi210", "mi300x", "rx7900xtx", "rx9070xt"}).Draw(t, "machine")
		s.sampler.Saved = rapid.SampledFrom([]sim.Bytes{sim.GiB, 12 * sim.KiB}).Draw(t, "saved")
		s.native, plain.preset = rapid.Bool().Draw(t, "native"), s.preset
		r := s.open(t)
		require.Equal(t, plain.open(t).run(steps), r.run(steps))
		for _, d := range r.dispatches {
			methods[d.Estimate.Method]++
		}
		if rapid.IntRange(0, 4).Draw(t, "again") == 4 {
			s.Threads, s.Eager = 2, true
			again := s.open(t)
			again.run(steps)
			require.Equal(t, r.dispatches, again.dispatches)
		}
	})
	for _, m := range []sim.Method{sim.Replayed, sim.Similar, sim.Stretches} {
		assert.Greater(t, methods[m], 20, m)
	}
}
