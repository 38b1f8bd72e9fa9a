package cp_test

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/firmware"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
	"github.com/gfxsim/gfxsim/sim"
)

// The sizes are those of the driver's formulas. A real MI300X reports the same.
func TestSaveAreaSizes(t *testing.T) {
	for name, want := range map[string]cp.SaveArea{
		"r9-nano":   {Waves: 2048, Stack: 20480, Data: 22282240, Total: 22368256},
		"mi25":      {Waves: 2048, Stack: 20480, Data: 22282240, Total: 22368256},
		"mi50":      {Waves: 2048, Stack: 20480, Data: 20889600, Total: 20975616},
		"mi100":     {Waves: 4096, Stack: 36864, Data: 73236480, Total: 73404416},
		"mi210":     {Waves: 4096, Stack: 36864, Data: 63471616, Total: 63639552},
		"mi250x":    {Waves: 4096, Stack: 36864, Data: 67133440, Total: 67301376},
		"mi300a":    {Waves: 1520, Stack: 12288, Data: 23191552, Total: 139517952},
		"mi300x":    {Waves: 1520, Stack: 12288, Data: 23191552, Total: 186019840},
		"rx6900xt":  {Waves: 2560, Stack: 28672, Data: 27852800, Total: 27963392},
		"rx7900xtx": {Waves: 3072, Stack: 40960, Data: 46006272, Total: 46145536},
	} {
		gpu := open(t, name).Node().GPUs[0].CU
		assert.Equal(t, want, cp.SaveAreaOf(gpu.Target, gpu.Layout, gpu.Config), name)
	}
}

func register(w cp.SavedWave, vgpr, lane int) hip.Ptr {
	return hip.Ptr(w.VGPRs.Add(sim.Bytes(4 * (vgpr*w.Lanes + lane))))
}

func (r *rig) peek(at hip.Ptr) uint32 {
	b, err := r.Peek(at, 4)
	r.ok(err)
	return binary.LittleEndian.Uint32(b)
}

func (r *rig) saved(s *hip.Stream) []cp.SavedWave {
	r.ok(r.QueueDequeue(s))
	waves, err := r.QueueSavedWaves(s)
	r.ok(err)
	return waves
}

func (r *rig) resume(s *hip.Stream) {
	r.ok(r.QueueRequeue(s))
	r.ok(r.QueueAwaitResumed(s))
}

func TestWavesSurvivePreemptionAndAdvanceInBetween(t *testing.T) {
	const waves, rounds = 24, 3
	forEach(t, generations[1:], func(t *testing.T, r *rig) {
		s := r.stream(hip.StreamOptions{})
		it := r.iterate(s, "iterate", waves, 1, 0)
		counts := map[uint32]uint32{}
		for range rounds {
			for _, w := range r.saved(s) {
				count := r.peek(register(w, counterVGPR, 0))
				assert.Greater(t, count, counts[w.Workgroup[0]])
				counts[w.Workgroup[0]] = count
			}
			r.resume(s)
			r.ok(r.Sleep(15 * us))
		}
		it.finish()
		assert.Len(t, counts, waves)
		require.Len(t, r.preemptions, rounds)
		for _, p := range r.preemptions {
			assert.Equal(t, waves, p.Waves)
			assert.True(t, p.Request < p.Saved && p.Saved <= p.Restore && p.Restore < p.Resumed, "%+v", p)
		}
		c := r.dispatches[0].Counters
		assert.Equal(t, []uint64{waves, waves * rounds, waves * rounds}, []uint64{c[sim.Waves], c[sim.WavesSaved], c[sim.WavesRestored]})
	})
}

func TestStateReallyTravelsThroughTheSaveArea(t *testing.T) {
	forEach(t, []string{"mi300x", "rx7900xtx", "rx9070xt"}, func(t *testing.T, r *rig) {
		s := r.stream(hip.StreamOptions{})
		it := r.iterate(s, "iterate", 2, 8, 0)
		w := r.saved(s)[1]
		victim := 8*w.Workgroup[0] + 5
		assert.Equal(t, fillValue+victim, r.peek(register(w, wordVGPR, 5)))
		r.ok(r.Poke(register(w, wordVGPR, 5), []byte{1, 2, 3, 4}))
		r.resume(s)
		r.ok(r.Sleep(15 * us))
		assert.Equal(t, uint32(0x04030201), it.words[victim])

		r.ok(r.Poke(hip.Ptr(r.saved(s)[0].PC), make([]byte, 8)))
		r.ok(r.QueueRequeue(s))
		assert.ErrorContains(t, r.StreamSynchronize(s), "PC 0x0,")
	})
}

func TestSaveTimeGrowsWithLiveBytesAndCannotBeatTheLink(t *testing.T) {
	var previous sim.Time
	for _, c := range []struct {
		kernel       string
		vgprs, waves int
		lds          sim.Bytes
	}{{"iterate_8", 8, 50, 0}, {"iterate_64", 64, 50, 0}, {"iterate_64", 64, 50, 16 * sim.KiB}, {"iterate_64", 64, 200, 16 * sim.KiB}} {
		r := open(t, "mi210")
		s := r.stream(hip.StreamOptions{})
		it := r.iterate(s, c.kernel, c.waves, 1, c.lds)
		r.ok(r.QueueDequeue(s))
		r.resume(s)
		it.finish()

		p := r.preemptions[0]
		const sgprs, hardware, stack = 4 * 32, 128, 8
		assert.Equal(t, sim.Bytes(c.waves)*(sim.Bytes(256*c.vgprs)+sgprs+hardware+stack+c.lds), p.Bytes)
		wire := (32 * sim.GBps).Time(p.Bytes) // PCIe 4, x16
		assert.Greater(t, p.Saved-p.Request, max(wire, previous))
		assert.Less(t, p.Saved-p.Request, wire*3/2+15*us)
		assert.Greater(t, p.Resumed-p.Restore, wire)
		previous = p.Saved - p.Request
	}
}

func TestAnotherQueueUsesTheFreedCUs(t *testing.T) {
	r := open(t, "mi210")
	hog, other := r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0)}), r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0)})
	it := r.iterate(hog, "iterate", 40, 1, 0) // 8 more than fit
	r.ok(r.Launch(r.shader("noop"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Stream: other}))
	r.ok(r.Sleep(50 * us))
	assert.Empty(t, r.dispatches)
	assert.Len(t, r.saved(hog), 32)
	r.ok(r.StreamSynchronize(other))
	r.resume(hog)
	it.finish()
}

func TestWavesAreRestoredOntoOtherCUs(t *testing.T) {
	r := open(t, "mi300x")
	s := r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0, 1, 2)})
	check := r.stateful(s, 60, 40)
	r.awaitWaves(s)
	r.ok(r.QueueSetCUMask(s, cp.MaskOf(77))) // too small for all that were saved
	saved := r.status(s).Preemption.Waves
	r.ok(r.QueueAwaitResumed(s))
	status := r.status(s)
	assert.Greater(t, saved, 32)
	assert.LessOrEqual(t, status.Waves, 32)
	assert.Equal(t, saved, status.Waves+status.SavedWaves)
	check()
}

func TestPreemptionDuringARestore(t *testing.T) {
	const waves = 200
	r := open(t, "mi210")
	s := r.stream(hip.StreamOptions{})
	it := r.iterate(s, "iterate", waves, 1, 0)
	r.ok(r.QueueDequeue(s))
	r.ok(r.QueueRequeue(s))
	r.ok(r.Sleep(40 * us))
	status := r.status(s)
	require.True(t, status.Waves > 0 && status.SavedWaves > 0, "%+v", status)
	r.stream(hip.StreamOptions{}) // the runlist is rebuilt
	r.ok(r.QueueAwaitResumed(s))
	it.finish()

	require.Len(t, r.preemptions, 2)
	cut, second := r.preemptions[0], r.preemptions[1]
	assert.Zero(t, cut.Resumed)
	assert.Equal(t, cp.ReasonRunlist, second.Reason)
	assert.Equal(t, waves, second.Waves)
	assert.Less(t, second.Bytes, cut.Bytes, "waves that had not come back are not written again")
}

func TestQueuesAreDestroyedWithEndlessWavesInAnyState(t *testing.T) {
	r := open(t, "mi210")
	hostFree, _ := r.Node().Memory.Capacity(sim.Host)
	for wait := sim.Time(0); wait < 60*us; wait += 7 * us {
		p := r.otherProcess()
		endless := p.shader("infinite_loop")
		first, second := p.stream(hip.StreamOptions{}), p.stream(hip.StreamOptions{})
		p.launch(first, endless, 30, 1)
		p.launch(second, endless, 30, 1)
		p.ok(p.Sleep(10 * us))
		p.stream(hip.StreamOptions{})
		p.ok(p.Sleep(wait))
		p.Close()
	}
	r.ok(r.Node().Engine.Run())
	free, _ := r.Node().Memory.Capacity(sim.Host)
	assert.Equal(t, hostFree, free)
	r.launch(nil, r.shader("noop"), 104, 1024)
	r.ok(r.DeviceSynchronize())
}

func TestWithoutCWSRWavesDrain(t *testing.T) {
	for name, r := range map[string]*rig{"gfx7": open(t, "kaveri"), "switched off": open(t, "mi210", "gpu.cp.cwsr=false")} {
		s := r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0)})
		check := r.stateful(s, 40, 30)
		r.awaitWaves(s)
		assert.Empty(t, r.saved(s), name)
		r.ok(r.Sleep(sim.Millisecond))
		assert.Empty(t, r.dispatches, "%s: the rest of the grid waits", name)
		r.resume(s)
		check()
		assert.Zero(t, r.preemptions[0].Bytes)
	}
}

// disturb preempts the node's queues at random, and changes their masks and priorities.
// The gaps grow, so that any job ends.
func (r *rig) disturb(seed uint64) {
	random, engine := rand.New(rand.NewPCG(seed, 0)), r.Node().Engine
	cus := r.Node().Config.GPU.CUs * r.Node().Config.GPU.XCDs
	longest := 3 * us
	var event *sim.Event
	event = engine.NewComponent("Disturber").NewEvent(func() {
		for _, q := range r.processor().Queues() {
			status := q.Status()
			r.ok(q.Update(firmware.QueueUpdate{Change: firmware.Requeue}))
			if status.Waves+status.SavedWaves == 0 {
				continue
			}
			longest += longest / 8
			switch random.IntN(4) {
			case 0:
				r.ok(q.Update(firmware.QueueUpdate{Change: firmware.Dequeue}))
			case 1:
				r.ok(q.Update(firmware.QueueUpdate{Change: firmware.SetMask, Mask: cp.MaskOf(random.IntN(cus), random.IntN(cus), random.IntN(cus))}))
			case 2:
				r.ok(q.Update(firmware.QueueUpdate{Change: firmware.SetMask}))
			default:
				r.ok(q.Update(firmware.QueueUpdate{Change: firmware.SetPriority, Priority: cp.Priority(random.IntN(16))}))
			}
			event.After(sim.Time(random.Int64N(int64(longest))))
		}
		if !event.Pending() {
			event.After(sim.Time(random.Int64N(int64(us))))
		}
	})
	event.After(0)
}

func (r *rig) wavesSaved() (n int) {
	for _, p := range r.preemptions {
		n += p.Waves
	}
	return n
}

var smallSizes = map[string]int{"matmul": 48, "transpose": 96, "atax": 96, "bicg": 96, "nbody": 200, "stencil": 64, "kmeans": 500, "spmv": 500, "bitonic": 512,
	"gemm": 128, "attention": 100}

func TestPreemptionChangesNoWorkloadsResult(t *testing.T) {
	for i, w := range workloads.All() {
		t.Run(w.Name, func(t *testing.T) {
			values := workloads.Values{"size": 6000}
			if size, ok := smallSizes[w.Name]; ok {
				values["size"] = size
			}
			saved := 0
			for trial := range 3 {
				name := generations[1+(3*i+trial)%(len(generations)-1)]
				if !w.RunsOn(open(t, name).Node().Config.GPU.Target) {
					name = "mi300x"
				}
				calm, err := w.Run(open(t, name).Runtime, values)
				require.NoError(t, err)
				r := open(t, name, "gpu.cp.unmap_latency=0")
				r.disturb(uint64(3*i + trial))
				disturbed, err := w.Run(r.Runtime, values)
				require.NoError(t, err, name)
				require.Equal(t, calm.Output, disturbed.Output, name)
				saved += r.wavesSaved()
			}
			assert.Positive(t, saved)
		})
	}
}

func TestScratchLDSAndBarriersSurviveAnyDisturbance(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		options := machine.Options{Functional: rapid.IntRange(0, 4).Draw(t, "mode") == 4}
		r := openWith(t, options, rapid.SampledFrom(generations).Draw(t, "machine"), "gpu.cp.unmap_latency=0")
		first, second := r.stream(hip.StreamOptions{CUMask: cp.MaskOf(0)}), r.stream(hip.StreamOptions{})
		r.disturb(rapid.Uint64().Draw(t, "seed"))
		checks := []func(){r.stateful(first, rapid.IntRange(1, 30).Draw(t, "groups"), 6), r.stateful(second, 2, 10), r.stateful(first, 1, 2)}
		for _, check := range checks {
			check()
		}
	})
}

func TestPreemptionTimesDependOnNeitherThreadsNorWindow(t *testing.T) {
	for _, name := range []string{"mi300x", "rx6900xt"} {
		run := func(o machine.Options) *records {
			r := openWith(t, o, name)
			r.disturb(7)
			r.stateful(nil, 40, 30)()
			return r.records
		}
		want := run(machine.Options{})
		require.Greater(t, len(want.preemptions), 2)
		assert.Equal(t, want, run(machine.Options{Threads: 3, Eager: true}), name)
		assert.Equal(t, want, run(machine.Options{Window: 1}), name)
		assert.Equal(t, want, run(machine.Options{Plain: true}), name)
	}
}

func TestAFullGPUFitsItsSaveArea(t *testing.T) {
	for name, c := range map[string]struct {
		kernel string
		perCU  int
	}{"mi210": {"iterate_64", 32}, "mi25": {"iterate_16", 40}, "rx6900xt": {"iterate_64", 32}} {
		r := open(t, name, "gpu.cus=4", "gpu.shader_engines=1", "gpu.arrays=1")
		s := r.stream(hip.StreamOptions{})
		it := r.iterate(s, c.kernel, 4*c.perCU, 1, (64*sim.KiB/sim.Bytes(c.perCU))&^(sim.KiB-1))
		waves := r.saved(s)
		assert.Len(t, waves, 4*c.perCU, name)
		gpu := r.Node().GPUs[0].CU
		area := cp.SaveAreaOf(gpu.Target, gpu.Layout, gpu.Config)
		assert.LessOrEqual(t, waves[len(waves)-1].PC-waves[0].VGPRs, memory.VAddr(area.Data), name)
		r.resume(s)
		it.finish()
	}
}
