package cp_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A machine of round numbers, on which a cycle is a nanosecond.
const (
	ns = sim.Nanosecond

	link, hostDRAM       = 500 * ns, 100 * ns
	hostRead             = 2*link + hostDRAM
	doorbell, packetTime = 700 * ns, 300 * ns
	// slack is for the few bytes' own time on the link and in DRAM.
	slack = float64(25 * ns)
)

func round(settings ...string) []string {
	return append([]string{
		"gpu.clock=1GHz", fmt.Sprint("links.pcie.latency=", link), fmt.Sprint("host.dram.latency=", hostDRAM),
		fmt.Sprint("gpu.cp.doorbell_latency=", doorbell), fmt.Sprint("gpu.cp.packet_latency=", packetTime),
	}, settings...)
}

func near(t *testing.T, want, got sim.Time, what string) {
	t.Helper()
	assert.InDelta(t, float64(want), float64(got), slack, "%s: want %v, got %v", what, want, got)
}

func (b *bare) await(s aql.Signal) sim.Span {
	require.NoError(b.t, b.engine.RunUntil(func() bool { return s.Load() == 0 }))
	return s.Span()
}

func TestAPacketIsFetchedDecodedPolledAndSignalled(t *testing.T) {
	b := newBare(t, round()...)
	met := b.signal()
	met.Store(0)
	span := b.await(b.submit(aql.Packet{Type: aql.BarrierAnd, Depends: [5]memory.VAddr{met.Addr}}))
	near(t, doorbell+hostRead+packetTime, span.Start, "the doorbell, the ring's read and the decoding")
	near(t, hostRead, span.Duration(), "the poll")
	near(t, link, b.engine.Now()-span.End, "the signal's write")
}

func TestPrefetchHidesTheReadsOfTheRing(t *testing.T) {
	const packets = 40
	for prefetch, each := range map[int]sim.Time{1: hostRead, 2: hostRead / 2, 8: packetTime} {
		b := newBare(t, round(fmt.Sprint("gpu.cp.prefetch=", prefetch))...)
		var signals []aql.Signal
		for range 10 + packets + 1 {
			signals = append(signals, b.submit(aql.Packet{Type: aql.BarrierAnd}))
		}
		b.settle()
		near(t, each, (signals[10+packets].Span().Start-signals[10].Span().Start)/packets, fmt.Sprint("prefetch ", prefetch))
	}
}

// A wave that only ends takes no time of its own once its code is cached, but for a turn at issuing.
func TestAKernelsTimeIsTheSumOfItsSteps(t *testing.T) {
	const dispatch, launch, inbound, completion = 2000 * ns, 400 * ns, 50 * ns, 900 * ns
	b := newBare(t, round("gpu.cp.dispatch_latency=2us", "gpu.cp.launch_cycles=400", "gpu.inbound_latency=50", "gpu.cp.completion_latency=900ns")...)
	noop := b.dispatch("noop", 0)
	b.await(b.submit(noop))
	warm := b.await(b.submit(noop)).Duration()
	descriptor := hostRead - packetTime // its read begins with the decoding
	near(t, descriptor+dispatch+launch+inbound+completion, warm, "with no fence")
}

func TestAnAcquireMakesAKernelFetchItsArgumentsAgain(t *testing.T) {
	b := newBare(t, round()...)
	p := b.dispatch("nearly_null", 0)
	b.await(b.submit(p))
	warm := b.await(b.submit(p)).Duration()
	p.Acquire = memory.ScopeAgent
	assert.InEpsilon(t, float64(hostRead), float64(b.await(b.submit(p)).Duration()-warm), 0.3, "and the way through the caches")
}

func TestAReleaseWaitsUntilDirtyLinesAreOut(t *testing.T) {
	const line = 64 * sim.Bytes(1)
	took := func(release memory.Scope) sim.Time {
		b := newBare(t, round("gpu.fabric_write_bandwidth=1GB/s", "gpu.l2.line=64", "gpu.l1.line=64")...)
		p := b.dispatch("nearly_null", 0)
		word, err := b.process.Allocate(memory.PageSize, sim.GPUAgent(0))
		require.NoError(t, err)
		binary.LittleEndian.PutUint64(b.space.Find(p.Kernarg).Data, uint64(word))
		p.Release = release
		return b.await(b.submit(p)).Duration()
	}
	extra := took(memory.ScopeSystem) - took(memory.ScopeNone)
	assert.Positive(t, extra)
	assert.Less(t, extra, sim.GBps.Time(line)+us)
}

func TestAFullEngineStallsItsPipeOnceItsBacklogIsOver(t *testing.T) {
	// The first engine has one CU enabled and the second has four. A workgroup fills a CU, and they go to the two in turn.
	for backlog, want := range map[int]int{0: 1 + 1, 1: 1 + 2, 2: 1 + 3, 8: 1 + 4} {
		r := open(t, "mi210", "gpu.cus=8", "gpu.shader_engines=2", fmt.Sprint("gpu.cp.engine_backlog=", backlog))
		s := r.stream(hip.StreamOptions{CUMask: []uint32{0b10101011}})
		r.ok(r.Launch(r.shader("infinite_loop"), hip.LaunchConfig{Grid: hip.Dim3{X: 30}, Block: hip.Dim3{X: 1}, Shared: 64 * sim.KiB, Stream: s}))
		r.ok(r.Sleep(12 * us))
		assert.Equal(t, want, r.status(s).Waves, "backlog %d", backlog)
	}
}

// preemption saves and restores one wave that has an LDS of some size.
func preemption(t *testing.T, lds sim.Bytes, settings ...string) sim.Preemption {
	r := open(t, "mi210", round(settings...)...)
	s := r.stream(hip.StreamOptions{})
	r.ok(r.Launch(r.shader("infinite_loop"), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Shared: lds, Stream: s}))
	r.ok(r.Sleep(20 * us))
	r.ok(r.QueueDequeue(s))
	r.resume(s)
	return r.preemptions[0]
}

func TestFirmwareAndTheTrapHandlerAddTheirTimesToAPreemption(t *testing.T) {
	const unmap, remap, trap = 7 * us, 11 * us, 3 * us
	bare := preemption(t, 0, "gpu.cp.unmap_latency=0", "gpu.cp.map_latency=0", "gpu.cp.trap_cycles=0")
	full := preemption(t, 0, "gpu.cp.unmap_latency=7us", "gpu.cp.map_latency=11us", "gpu.cp.trap_cycles=3000")
	near(t, bare.Saved-bare.Request+unmap+trap, full.Saved-full.Request, "the save")
	near(t, bare.Resumed-bare.Restore+remap+trap, full.Resumed-full.Restore, "the restore")
}

func TestARestoreIsBoundByItsWindowOrByTheCUsPort(t *testing.T) {
	const extra = 32 * sim.KiB
	for setting, want := range map[string]sim.Time{
		"gpu.cp.save_window=4KiB": sim.Time(extra/memory.PageSize) * (hostRead + (32 * sim.GBps).Time(memory.PageSize)),
		"gpu.l1.store_width=4":    sim.Time(extra/4) * ns,
	} {
		less, more := preemption(t, extra, setting), preemption(t, 2*extra, setting)
		assert.InEpsilon(t, float64(want), float64(more.Resumed-more.Restore-(less.Resumed-less.Restore)), 0.1, setting)
	}
}

func TestPreloadedArgumentsAreReadBeforeTheFirstWave(t *testing.T) {
	took := func(latency string) sim.Time {
		r := open(t, "mi250x", "runtime.kernargs=host", "links.pcie.latency="+latency)
		out, err := r.Malloc(4)
		r.ok(err)
		r.launch(nil, r.load(preload, "affine"), 1, 1, out, 1, 1)
		r.ok(r.DeviceSynchronize())
		return r.dispatches[0].Duration()
	}
	assert.InEpsilon(t, float64(2*5*us), float64(took("6us")-took("1us")), 0.05, "all else is in the GPU's memory")
}
