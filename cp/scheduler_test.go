package cp_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// small is a GPU of four CUs, which a few workgroups fill.
func small(t *testing.T, settings ...string) *rig {
	return open(t, "mi210", append(settings, "gpu.cus=4", "gpu.shader_engines=2")...)
}

// contest runs a long grid on one queue and then on another, and returns when each ended, in units of one grid alone.
func contest(t *testing.T, first, second hip.Priority, between int, settings ...string) (ends [2]float64, r *rig) {
	const groups, rounds = 640, 4
	r = small(t, settings...)
	alone := r.timeUnder(nil, groups, 256, rounds)
	streams := []*hip.Stream{r.stream(hip.StreamOptions{Priority: first})}
	for range between {
		r.stream(hip.StreamOptions{})
	}
	streams = append(streams, r.stream(hip.StreamOptions{Priority: second}))
	spin := r.shader("spin")
	r.launch(streams[0], spin, groups, 256, nil, nil, rounds)
	r.launch(streams[1], spin, groups, 256, nil, nil, rounds)
	r.ok(r.DeviceSynchronize())
	for i, s := range streams {
		ends[i] = (r.of(s)[0].End - r.of(streams[0])[0].Start).Seconds() / alone
	}
	assert.Equal(t, between == 3, r.status(streams[0]).Pipe == r.status(streams[1]).Pipe)
	return ends, r
}

func TestPipesAndPrioritiesDecideWhoLaunches(t *testing.T) {
	const low, high = hip.PriorityLow, hip.PriorityHigh
	for name, c := range map[string]struct {
		second  hip.Priority
		between int
		quantum string
		want    []float64
	}{
		"equals on two pipes share":                  {low, 0, "1ms", []float64{2, 2}},
		"equals on one pipe go one after the other":  {low, 3, "1ms", []float64{1, 2}},
		"equals on one pipe share a short quantum":   {low, 3, "5us", []float64{2, 2}},
		"a higher priority overtakes on two pipes":   {high, 0, "1ms", []float64{2, 1}},
		"a higher priority overtakes on the one too": {high, 3, "1ms", []float64{2, 1}},
	} {
		ends, r := contest(t, low, c.second, c.between, "gpu.cp.pipe_quantum="+c.quantum)
		assert.InDeltaSlice(t, c.want, ends[:], 0.25, name)
		assert.Empty(t, r.preemptions, "priority evicts no wave")
	}
}

func TestPreemptivePriorityEvictsAnEndlessKernel(t *testing.T) {
	r := small(t, "gpu.cp.policy=preemptive-priority")
	low, high := r.stream(hip.StreamOptions{Priority: hip.PriorityLow}), r.stream(hip.StreamOptions{Priority: hip.PriorityHigh})
	it := r.iterate(low, "iterate", 4*32, 1, 0)
	r.stateful(high, 8, 3)()
	it.finish()
	require.NotEmpty(t, r.preemptions)
	assert.Equal(t, cp.ReasonPolicy, r.preemptions[0].Reason)
	assert.Equal(t, 4*32, r.preemptions[0].Waves)
}

func TestPreemptivePriorityLetsRunWhatTheHigherQueueWaitsFor(t *testing.T) {
	r := small(t, "gpu.cp.policy=preemptive-priority")
	low, high := r.stream(hip.StreamOptions{Priority: hip.PriorityLow}), r.stream(hip.StreamOptions{Priority: hip.PriorityHigh})
	event, err := r.EventCreate(0)
	r.ok(err)
	checkLow := r.stateful(low, 8, 50)
	r.ok(r.EventRecord(event, low))
	r.ok(r.StreamWaitEvent(high, event))
	r.stateful(high, 1, 1)()
	checkLow()
}

func TestOversubscribedQueuesTakeTurns(t *testing.T) {
	const quantum = 60 * us
	for _, policy := range []string{"hardware", "preemptive-priority"} {
		for _, limit := range []string{"gpu.cp.slots=1", "gpu.cp.processes=1"} {
			r := small(t, limit, "gpu.cp.quantum=60us", "gpu.cp.policy="+policy)
			other := r.otherProcess()
			a, b := r.stream(hip.StreamOptions{}), other.stream(hip.StreamOptions{})
			first, second := r.iterate(a, "iterate", 4, 1, 0), other.iterate(b, "iterate", 4, 1, 0)
			r.ok(r.Sleep(8 * quantum))
			turns := slices.DeleteFunc(slices.Clone(r.preemptions), func(p sim.Preemption) bool { return p.Reason != cp.ReasonQuantum })
			require.GreaterOrEqual(t, len(turns), 4, policy, limit)
			for i := 2; i < len(turns); i++ {
				assert.NotEqual(t, turns[i-1].Queue, turns[i].Queue)
				assert.Equal(t, quantum, turns[i].Request-turns[i-2].Resumed)
				assert.GreaterOrEqual(t, turns[i-1].Restore, turns[i].Saved, "only one is mapped")
			}
			first.finish()
			second.finish()
		}
	}
}

func TestTurnsGoOnThoughARestoreFindsNoRoom(t *testing.T) {
	r := small(t, "gpu.cp.slots=2", "gpu.cp.quantum=30us")
	var hogs []*iteration
	for range 3 {
		hogs = append(hogs, r.iterate(r.stream(hip.StreamOptions{}), "iterate_8", 4*32, 1, 0))
	}
	r.ok(r.Sleep(400 * us))
	for _, it := range hogs {
		it.finish()
	}
}

func TestCooperativeKernelsOfAProcessRunOneAtATime(t *testing.T) {
	r := small(t, "gpu.cp.policy=preemptive-priority")
	low, high := r.stream(hip.StreamOptions{Priority: hip.PriorityLow}), r.stream(hip.StreamOptions{Priority: hip.PriorityHigh})
	spin := r.shader("spin")
	for _, s := range []*hip.Stream{low, high} {
		r.ok(r.Launch(spin, hip.LaunchConfig{Grid: hip.Dim3{X: 2}, Block: hip.Dim3{X: 64}, Cooperative: true, Stream: s}, nil, nil, 200))
		r.ok(r.Sleep(10 * us))
	}
	r.ok(r.DeviceSynchronize())
	assert.Greater(t, r.of(high)[0].Start, r.of(low)[0].End-us)
}

// Whatever tenants do to their queues, those that neither fault nor exit get right results, and all comes to rest.
func TestRandomTenants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(what string, from ...string) string {
			return "gpu.cp." + what + "=" + rapid.SampledFrom(from).Draw(t, what)
		}
		root := openWith(t, machine.Options{Functional: rapid.IntRange(0, 4).Draw(t, "mode") == 4},
			rapid.SampledFrom([]string{"mi300x", "mi50", "rx7900xtx"}).Draw(t, "machine"), "gpu.cus=4", "gpu.shader_engines=2", "gpu.arrays=1",
			pick("policy", "hardware", "preemptive-priority", "wait", "kill", "context-switch"), pick("slots", "1", "2", "8"), pick("processes", "1", "8"), pick("pipes", "1", "4"),
			pick("quantum", "3us", "40us"), pick("pipe_quantum", "1us", "1ms"), pick("cwsr", "true", "false"), pick("engine_backlog", "0", "2"))
		type tenant struct {
			*rig
			streams []*hip.Stream
			checks  []func()
		}
		newTenant := func() *tenant {
			p := root.otherProcess()
			return &tenant{rig: p, streams: []*hip.Stream{p.stream(hip.StreamOptions{})}}
		}
		requeue := func(p *tenant) {
			for _, s := range p.streams {
				_ = p.QueueRequeue(s) // it may be the first to hear of a fault
			}
		}
		tenants := []*tenant{newTenant(), newTenant()}
		for range rapid.IntRange(1, 14).Draw(t, "steps") {
			who := rapid.IntRange(0, 1).Draw(t, "tenant")
			p := tenants[who]
			s := p.streams[rapid.IntRange(0, len(p.streams)-1).Draw(t, "stream")]
			switch rapid.IntRange(0, 9).Draw(t, "action") {
			case 4:
				p.streams = append(p.streams, p.stream(hip.StreamOptions{}))
			case 5:
				p.ok(p.QueueDequeue(s))
			case 6:
				p.ok(p.QueueSetPriority(s, cp.Priority(rapid.IntRange(0, 15).Draw(t, "priority"))))
			case 7:
				p.ok(p.QueueSetCUMask(s, cp.MaskOf(rapid.IntRange(0, 3).Draw(t, "cu"))))
			case 8:
				p.launch(s, p.kernel("trap"), 9, 128)
				requeue(p)
				require.ErrorIs(t, p.DeviceSynchronize(), hip.ErrLaunchFailure)
				fallthrough
			case 9:
				p.Close()
				tenants[who] = newTenant()
			default:
				p.checks = append(p.checks, p.stateful(s, rapid.IntRange(1, 24).Draw(t, "groups"), 4))
			}
			root.ok(root.Sleep(sim.Time(rapid.IntRange(0, 8000).Draw(t, "pause")) * sim.Nanosecond))
			root.Node().Diagnose()
		}
		for _, p := range tenants {
			requeue(p)
			for _, check := range p.checks {
				check()
			}
			p.Close()
		}
		root.ok(root.Node().Engine.Run())
		free, total := root.Node().Memory.Capacity(sim.GPUAgent(0))
		assert.Equal(t, total, free)
	})
}

func TestIdleQueuesTakeTheirTurnsButCostNoEvents(t *testing.T) {
	r := small(t, "gpu.cp.slots=1", "gpu.cp.quantum=1ms")
	streams := []*hip.Stream{r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{})}
	r.launch(streams[2], r.shader("noop"), 1, 1)
	r.ok(r.StreamSynchronize(streams[2]))
	assert.InDelta(t, 2e-3, r.dispatches[0].Start.Seconds(), 0.05e-3)
	r.ok(r.Sleep(10 * us))
	assert.Equal(t, sim.Forever, r.Node().Engine.NextEvent())
}

func TestOnlyARunlistPreemptsOthersForANewQueue(t *testing.T) {
	for name, want := range map[string]int{"rx6900xt": 1, "rx7900xtx": 0} {
		r := open(t, name)
		s := r.stream(hip.StreamOptions{})
		it := r.iterate(s, "iterate", 2, 1, 0)
		r.stream(hip.StreamOptions{})
		r.ok(r.Sleep(30 * us))
		it.finish()
		assert.Len(t, r.preemptions, want, name)
	}
}

// newestFirst is a policy from outside the package: only the newest ready queue runs.
type newestFirst struct{}

func (newestFirst) Schedule(r *cp.Round) {
	for i, q := range slices.Backward(r.Queues) {
		if q.Ready {
			r.Admit(i)
			return
		}
	}
}

func init() { cp.RegisterPolicy("only-the-newest", func() cp.Policy { return newestFirst{} }) }

func TestAPolicyCanBeAdded(t *testing.T) {
	r := small(t, "gpu.cp.policy=only-the-newest")
	older, newer := r.stream(hip.StreamOptions{}), r.stream(hip.StreamOptions{})
	checks := []func(){r.stateful(older, 2, 100), r.stateful(newer, 2, 200)}
	for _, check := range checks {
		check()
	}
	assert.Greater(t, r.of(older)[0].End, r.of(newer)[0].End)

	_, err := machine.Load("mi210", "gpu.cp.policy=oldest")
	assert.ErrorContains(t, err, "preemptive-priority")
}
