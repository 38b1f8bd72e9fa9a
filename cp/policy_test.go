package cp_test

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// scripted is a policy that runs whatever the present test has put in script.
type scripted struct{}

var script func(*cp.Round)

func (scripted) Schedule(r *cp.Round) { script(r) }

func init() { cp.RegisterPolicy("scripted", func() cp.Policy { return scripted{} }) }

func admitAll(r *cp.Round) {
	for i := range r.Queues {
		r.Admit(i)
	}
}

func (r *rig) lowAndHigh() (low, high *hip.Stream) {
	return r.stream(hip.StreamOptions{Priority: hip.PriorityLow}), r.stream(hip.StreamOptions{Priority: hip.PriorityHigh})
}

func (r *rig) warned(text string) bool {
	return slices.ContainsFunc(r.Node().Engine.Warnings(), func(w sim.Warning) bool { return strings.Contains(w.Text, text) })
}

func (r *rig) deviceWords(n int) hip.Ptr {
	p, err := r.Malloc(sim.Bytes(4 * n))
	r.ok(err)
	return p
}

func (r *rig) download(p hip.Ptr, n int) []uint32 {
	r.ok(r.DeviceSynchronize())
	data, err := r.Peek(p, sim.Bytes(4*n))
	r.ok(err)
	words := make([]uint32, n)
	_, err = binary.Decode(data, binary.LittleEndian, words)
	r.ok(err)
	return words
}

// interruption is a long kernel that fills the GPU, and a short one of a higher priority that comes part of the way through.
type interruption struct {
	*rig
	alone, long, short sim.Dispatch
	preemption         sim.Preemption
}

const (
	fullWaves  = 4 * 32 // of the small GPU
	longGroups = 2 * fullWaves / 16
	longRounds = 60
)

func interrupt(t *testing.T, settings ...string) interruption {
	r := small(t, settings...)
	low, high := r.lowAndHigh()
	spin := r.shader("spin")
	for range 2 { // the first finds the caches cold
		r.launch(low, spin, longGroups, 1024, nil, nil, longRounds)
		r.ok(r.StreamSynchronize(low))
	}
	alone := r.of(low)[1]
	r.launch(low, spin, longGroups, 1024, nil, nil, longRounds)
	r.ok(r.Sleep(alone.Duration() / 8))
	r.launch(high, spin, 4, 1024, nil, nil, 1)
	r.ok(r.DeviceSynchronize())
	require.Len(t, r.preemptions, 1)
	return interruption{r, alone, r.of(low)[2], r.of(high)[0], r.preemptions[0]}
}

func within(t *testing.T, want, got, margin sim.Time, what string) {
	t.Helper()
	assert.InDelta(t, float64(want), float64(got), float64(margin), "%s is %v, not %v", what, got, want)
}

func TestAKillCostsTheUnmapAndTheWorkThatWasDone(t *testing.T) {
	const unmap, remap, linger = 5 * us, 7 * us, 11 * us
	x := interrupt(t, "gpu.cp.policy=kill", "gpu.cp.unmap_latency=5us", "gpu.cp.map_latency=7us", "gpu.cp.linger=11us")
	p := x.preemption
	assert.Equal(t, cp.ReasonKill, p.Reason)
	assert.Equal(t, fullWaves, p.Waves)
	assert.Zero(t, p.Bytes)
	assert.Equal(t, x.short.Queued, p.Request)
	within(t, unmap, p.Saved-p.Request, us/2, "the kill")
	within(t, x.short.End+linger, p.Restore, us/2, "the restore") // the host's wait adds a packet
	assert.Equal(t, remap, p.Resumed-p.Restore)
	within(t, x.alone.Duration(), x.long.End-p.Resumed, 2*us, "the second run")
	within(t, p.Resumed-p.Saved, x.long.Waited, us/2, "its wait")
	assert.Equal(t, 1, x.long.Restarts)
	assert.Equal(t, x.alone.Counters[sim.Waves]+fullWaves, x.long.Counters[sim.Waves])
	assert.True(t, x.warned("killed and run again"))
}

func TestAContextSwitchCostsTheBytesOverTheLink(t *testing.T) {
	const rate = 4e9
	x := interrupt(t, "gpu.cp.policy=context-switch", "links.pcie.bandwidth=4GB/s")
	p := x.preemption
	assert.Greater(t, p.Waves, fullWaves/2, "those that have ended are not saved")
	least := sim.Time(float64(p.Bytes) / rate * float64(sim.Second))
	assert.InEpsilon(t, float64(2*us+least), float64(p.Saved-p.Request), 0.25)
	assert.Equal(t, x.alone.Counters[sim.Insts], x.long.Counters[sim.Insts], "no work is lost")
	assert.Equal(t, 1, x.long.Preemptions)
	assert.Zero(t, x.long.Restarts)
}

func TestAWaitCostsTheRestOfAWorkgroup(t *testing.T) {
	x := interrupt(t, "gpu.cp.policy=wait")
	assert.Equal(t, cp.ReasonDrain, x.preemption.Reason)
	assert.Zero(t, x.preemption.Bytes)
	// Two workgroups share a CU, and it runs four in all. The older of two issues first, so it ends in the second quarter.
	began := x.short.Start + x.short.Waited - x.long.Start
	assert.Greater(t, began, x.alone.Duration()/4-2*us)
	assert.Less(t, began, x.alone.Duration()/2+2*us)
	assert.Equal(t, x.alone.Counters[sim.Insts], x.long.Counters[sim.Insts], "no work is lost")
}

func TestADrainEndsWhenTheQueueIsAdmittedAgainOrDequeued(t *testing.T) {
	r := small(t, "gpu.cp.policy=wait", "gpu.cp.preempt_timeout=200us")
	low, high := r.lowAndHigh()
	it := r.iterate(low, "iterate", 2, 1, 0)
	r.stateful(high, 1, 1)()
	r.ok(r.Sleep(300 * us))
	require.Len(t, r.preemptions, 1)
	within(t, r.of(high)[0].End+10*us, r.preemptions[0].Resumed, us/2, "the drain's end")

	other := r.iterate(high, "iterate", 1, 1, 0)
	r.ok(r.QueueDequeue(low))
	assert.Equal(t, 2, r.status(low).SavedWaves)
	r.ok(r.QueueRequeue(low))
	other.finish()
	it.finish()
}

func TestAKernelThatIsNotIdempotentIsSavedInstead(t *testing.T) {
	const groups = 600
	for _, cwsr := range []string{"true", "false"} {
		r := small(t, "gpu.cp.policy=kill", "gpu.cp.cwsr="+cwsr)
		low, high := r.lowAndHigh()
		count, noop := r.deviceWords(1), r.shader("noop")
		r.ok(r.Poke(count, make([]byte, 4)))
		r.launch(low, r.shader("atomic_inc"), groups, 256, count)
		r.awaitWaves(low)
		r.launch(high, noop, 1, 1)
		assert.Equal(t, []uint32{groups * 256}, r.download(count, 1))
		assert.Equal(t, 1, r.of(low)[0].Preemptions)
		assert.Zero(t, r.of(low)[0].Restarts)
		assert.True(t, r.warned("atomic_inc was not killed, since it has written memory that it also read"))
	}
}

func TestAKillNeedsMayKill(t *testing.T) {
	script = func(r *cp.Round) {
		r.WakeAt(r.Now + us)
		for i, q := range r.Queues {
			if r.Evict(i, cp.Kill); q.Kernel.Running == 0 || q.Kernel.Waited > 0 {
				r.Admit(i)
			}
		}
	}
	r := small(t, "gpu.cp.policy=scripted")
	r.stateful(r.stream(hip.StreamOptions{}), 2, 40)()
	assert.True(t, r.warned("MayKill"))
}

func TestAPolicySeesKernelsAndSetsTimers(t *testing.T) {
	const groups, period = 40, 7 * us
	var seen []cp.Kernel
	var times []sim.Time
	script = func(r *cp.Round) {
		admitAll(r)
		r.FollowKernels = true
		r.WakeAt(r.Now + 2*period)
		r.WakeAt(r.Now + period)
		r.WakeAt(r.Now)
		for _, q := range r.Queues {
			if q.Kernel.Name != "" {
				seen, times = append(seen, q.Kernel), append(times, r.Now)
			}
		}
	}
	r := small(t, "gpu.cp.policy=scripted")
	r.launch(nil, r.shader("spin"), groups, 1024, nil, nil, 10)
	r.ok(r.DeviceSynchronize())
	require.Greater(t, len(seen), 4)
	d := r.dispatches[0]
	state := 16 * sim.Bytes(4*64*(d.VGPRs+d.AGPRs)+4*d.SGPRs+128)
	assert.Equal(t, cp.Kernel{Name: "spin", Start: d.Start, Workgroups: groups, State: state}, seen[0])
	assert.EqualValues(t, fullWaves/16, seen[1].Running)
	for i := 1; i < len(seen); i++ {
		assert.Equal(t, period, times[i]-times[i-1])
		assert.GreaterOrEqual(t, seen[i].Ended, seen[i-1].Ended)
	}
	assert.Greater(t, seen[len(seen)-1].Ended, uint64(groups/2))
	r.ok(r.Sleep(10 * us))
	assert.Equal(t, sim.Forever, r.Node().Engine.NextEvent(), "an idle GPU has no timer")
}

func TestAPolicyRestrictsAQueueWithinItsOwnMask(t *testing.T) {
	places := func(own, policy cp.CUMask) ([]uint32, bool) {
		accepted := true
		script = func(r *cp.Round) {
			admitAll(r)
			accepted = len(r.Queues) == 0 || r.Restrict(len(r.Queues)-1, policy)
		}
		r := small(t, "gpu.cp.policy=scripted")
		s := r.stream(hip.StreamOptions{CUMask: own})
		out, got := r.words(32)
		r.launch(s, r.kernel("whereabouts"), len(got), 64, out)
		r.ok(r.DeviceSynchronize())
		return slices.Compact(slices.Sorted(slices.Values(got))), accepted
	}
	want, _ := places(cp.MaskOf(1, 2), nil)
	require.Len(t, want, 2)
	got, accepted := places(cp.MaskOf(0, 1, 2), cp.MaskOf(1, 2, 3))
	assert.True(t, accepted)
	assert.Equal(t, want, got)
	got, accepted = places(cp.MaskOf(1, 2), cp.MaskOf(0))
	assert.False(t, accepted)
	assert.Equal(t, want, got)
}

func TestWaitedCountsTheTurnsOfOthers(t *testing.T) {
	r := small(t, "gpu.cp.slots=1", "gpu.cp.quantum=1ms")
	r.stream(hip.StreamOptions{})
	s := r.stream(hip.StreamOptions{})
	for range 2 {
		r.launch(s, r.shader("noop"), 1, 1)
	}
	r.ok(r.StreamSynchronize(s))
	within(t, sim.Millisecond-r.dispatches[0].Queued, r.dispatches[0].Waited, 50*us, "the first one's wait")
	assert.Zero(t, r.dispatches[1].Waited)
}

// Whatever a policy does before it relents, every kernel gets the result that it has under the hardware's.
func TestRandomPolicies(t *testing.T) {
	const groups, words = 24, 24 * 192
	start := func(r *rig) (results func() [][]uint32) {
		sums, count := r.deviceWords(words), r.deviceWords(1)
		r.ok(r.Poke(count, make([]byte, 4)))
		low, high := r.lowAndHigh()
		stateful, increment := r.kernel("stateful"), r.shader("atomic_inc")
		r.launch(low, stateful, groups, 256, sums, 4)
		r.launch(low, increment, 40, 256, count)
		r.launch(high, increment, 40, 256, count)
		return func() [][]uint32 { return [][]uint32{r.download(sums, words), r.download(count, 1)} }
	}
	want := start(small(t))()
	restarts := 0
	rapid.Check(t, func(t *rapid.T) {
		choices := rapid.SliceOfN(rapid.IntRange(0, 1<<12), 20, 80).Draw(t, "choices")
		script = func(r *cp.Round) {
			r.MayKill, r.FollowKernels = true, true
			for i, q := range r.Queues {
				if len(choices) == 0 || !q.Ready {
					r.Admit(i)
					continue
				}
				c := choices[0] * 2654435761 >> 8 // so that small numbers differ in all bits
				choices = choices[1:]
				if c&3 != 0 {
					r.Admit(i)
				}
				r.Evict(i, cp.Mechanism(c>>2%3))
				r.Restrict(i, cp.CUMask{uint32(c >> 4 & 15)})
				r.WakeAt(r.Now + sim.Time(1+c>>8%30)*us/10)
			}
		}
		r := openWith(t, machine.Options{Functional: rapid.IntRange(0, 4).Draw(t, "mode") == 4}, "mi210", "gpu.cus=4", "gpu.shader_engines=2",
			"gpu.cp.policy=scripted", fmt.Sprint("gpu.cp.cwsr=", rapid.Bool().Draw(t, "cwsr")))
		require.True(t, slices.EqualFunc(want, start(r)(), slices.Equal))
		assert.False(t, r.warned("may be wrong"))
		for _, d := range r.dispatches {
			restarts += d.Restarts
			assert.LessOrEqual(t, d.Waited, d.End-d.Queued)
		}
	})
	assert.Positive(t, restarts)
}

func TestTheEnvironmentGivesNormalStreamsAPriority(t *testing.T) {
	r := underEnvironment(t, "mi210", map[string]string{"GFXSIM_PRIORITY": " High"})
	assert.Equal(t, cp.PriorityHigh, r.status(nil).Priority)
	assert.Equal(t, cp.PriorityLow, r.status(r.stream(hip.StreamOptions{Priority: hip.PriorityLow})).Priority)

	_, err := hip.ReadEnvironment(func(name string) string { return map[string]string{"GFXSIM_PRIORITY": "1"}[name] })
	assert.ErrorContains(t, err, "low, normal or high")
}

//go:embed testdata/rerun.hsaco
var rerun []byte

func TestAKillLooksAtTheVeryBytesThatWereTouched(t *testing.T) {
	const groups, n = 2048, 2048 * 256
	for kernel, wrong := range map[string]bool{"interleaved": false, "last_reads_first": true} {
		r := small(t, "gpu.cp.policy=kill", "gpu.cp.unmap_latency=1us") // the first waves have written by then, and have not ended
		low, high := r.lowAndHigh()
		data, noop := r.deviceWords(2*n), r.shader("noop")
		r.launch(low, r.load(rerun, kernel), groups, 256, data)
		r.awaitWaves(low)
		r.launch(high, noop, 1, 1)
		r.ok(r.DeviceSynchronize())
		assert.Equal(t, 1, r.of(low)[0].Restarts, kernel)
		assert.Equal(t, wrong, r.warned("may be wrong"), kernel)
	}
}
