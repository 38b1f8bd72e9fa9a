package hip_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

// Each of the host's costs has a digit of its own, so a sum shows which were charged, and how often.
const (
	costCall sim.Time = 1 * sim.Nanosecond

	costLaunch, costAfterLaunch, costGraphNode = 10 * costCall, 100 * costCall, 1000 * costCall
	costRecord, costAllocate                   = 20 * costCall, 30 * costCall
	costCopyCall, costSubmit, costWake         = 40 * costCall, 200 * costCall, 5000 * costCall
	costPin, costPinPage                       = 20000 * costCall, 300 * costCall
	costUnpin, costUnpinPage                   = 10000 * costCall, 70 * costCall
)

func newCostRig(t *testing.T, settings ...string) *copyRig {
	for key, cost := range map[string]sim.Time{
		"host.call": costCall, "runtime.launch": costLaunch, "runtime.after_launch": costAfterLaunch, "runtime.graph_node": costGraphNode,
		"runtime.record": costRecord, "runtime.allocate": costAllocate, "host.copy_call": costCopyCall, "runtime.copy.submit": costSubmit,
		"host.wake": costWake, "host.pin": costPin, "host.pin_page": costPinPage, "host.unpin": costUnpin, "host.unpin_page": costUnpinPage,
	} {
		settings = append(settings, key+"="+cost.String())
	}
	return newCopyRig(t, "mi210", settings...)
}

func (g *copyRig) hostTime(call func() error) sim.Time {
	g.ok(g.DeviceSynchronize())
	start := g.Now()
	g.ok(call())
	return g.Now() - start
}

func TestEachCallCostsTheHostWhatTheKeysSay(t *testing.T) {
	const pages, n = 4, 16 * sim.KiB
	g := newCostRig(t)
	code, err := shaders.Code("noop")
	g.ok(err)
	module, err := g.LoadModule(code)
	g.ok(err)
	noop, err := module.Kernel("noop")
	g.ok(err)
	event, err := g.EventCreate(0)
	g.ok(err)
	s, device, pinned, own := g.stream(), g.on(0, n), g.pinned(n), make(hip.Host, n)
	launch := func() error {
		return g.Launch(noop, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 1}, Stream: s})
	}
	only := func(_ hip.Ptr, err error) error { return err }

	assert.Equal(t, costCall, g.hostTime(func() error { return g.SetDevice(0) }))
	assert.Equal(t, costCall+costLaunch+costAfterLaunch, g.hostTime(launch))
	assert.Equal(t, costCall+costRecord, g.hostTime(func() error { return g.EventRecord(event, s) }))
	assert.Equal(t, costCall+costAllocate, g.hostTime(func() error { return only(g.Malloc(n)) }))
	assert.Equal(t, costCall+costCopyCall+costSubmit, g.hostTime(func() error { return g.MemcpyAsync(device, pinned, n, hip.MemcpyDefault, s) }))
	assert.Equal(t, costCall+costLaunch, g.hostTime(func() error { return g.MemsetAsync(device, 0, n, s) }))
	assert.Equal(t, costCall+costPin+pages*costPinPage, g.hostTime(func() error { return only(g.HostRegister(own, 0)) }))
	assert.Equal(t, costCall+costUnpin+pages*costUnpinPage, g.hostTime(func() error { return g.HostUnregister(own) }))

	g.ok(g.BeginCapture(s))
	g.ok(launch())
	g.ok(launch())
	graph, err := g.EndCapture(s)
	g.ok(err)
	executable, err := graph.Instantiate()
	g.ok(err)
	assert.Equal(t, costCall+costLaunch+2*costGraphNode, g.hostTime(func() error { return g.GraphLaunch(executable, s) }))
}

func TestAWaitingThreadAndAHostFunctionWakeLate(t *testing.T) {
	const link = 400 * sim.Nanosecond
	g := newCostRig(t, "links.pcie.latency=400ns")
	event, err := g.EventCreate(0)
	g.ok(err)
	g.ok(g.EventRecord(event, nil))
	g.ok(g.EventSynchronize(event))
	woke := g.Now()
	reached, err := g.EventTime(event)
	g.ok(err)
	assert.InDelta(t, float64(link+costWake), float64(woke-reached), float64(10*sim.Nanosecond))

	marker := g.hostTime(func() error {
		g.ok(g.EventRecord(event, nil))
		return g.EventSynchronize(event)
	})
	var called sim.Time
	start := g.Now()
	g.ok(g.LaunchHostFunc(nil, func() { called = g.Now() }))
	g.ok(g.DeviceSynchronize())
	assert.InDelta(t, float64(marker-costRecord), float64(called-start), float64(10*sim.Nanosecond), "it is a marker too")
}

func TestTheCPUsStepsOfAPageableCopyFollowTheirFormulas(t *testing.T) {
	const n, pages, link = 64 * sim.KiB, 16, 2 * sim.Microsecond
	for strategy, want := range map[string][]sim.Time{
		"staged": {(2 * sim.GBps).Time(n)},
		"pin":    {costPin + pages*costPinPage, costUnpin + pages*costUnpinPage},
		"cpu":    {sim.GBps.Time(n) + 2*link}, // a read follows the stores
	} {
		g := newCostRig(t, "runtime.staging.strategy="+strategy, "host.memcpy=2GB/s", "host.bar_write=1GB/s", "links.large_bar=true", "links.pcie.latency=2us")
		steps, _ := g.copy(g.on(0, n), make(hip.Host, n), n)
		steps = slices.DeleteFunc(steps, func(step sim.Transfer) bool { return step.Engine != "cpu" })
		require.Len(t, steps, len(want), strategy)
		for i, step := range steps {
			assert.InEpsilon(t, float64(want[i]), float64(step.Duration()), 0.01, strategy)
		}
	}
}

func TestADownloadDrainsOneBufferWhileTheNextFills(t *testing.T) {
	const size, rate = 64 * sim.KiB, sim.GBps
	for buffers, pieces := range map[string]float64{"1": 4 + 4, "4": 1 + 4} { // the DMAs that are not hidden, and the CPU's copies
		g := newCostRig(t, "runtime.staging.size=64KiB", "runtime.staging.buffers="+buffers, "host.memcpy=1GB/s", "gpu.sdma.bandwidth=1GB/s")
		_, took := g.copy(make(hip.Host, 4*size), g.on(0, 4*size), 4*size)
		assert.InEpsilon(t, pieces, float64(took)/float64(rate.Time(size)), 0.2, buffers)
	}
}
