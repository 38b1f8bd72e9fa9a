package sdma_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

func TestEachPacketTakesItsDecodingAndItsTripsOverTheLink(t *testing.T) {
	const slack = float64(15 * sim.Nanosecond) // for the few bytes' own time
	config, link := sdma.DefaultConfig(), memory.DefaultLinksConfig().PCIe.Latency
	hostRead := 2*link + memory.DefaultHostConfig().DRAM.Latency
	for name, c := range map[string]struct {
		write func(*rig, memory.VAddr)
		want  sim.Time
	}{
		"NOP":   {func(g *rig, _ memory.VAddr) { g.NOP(1) }, 0},
		"fence": {func(g *rig, a memory.VAddr) { g.Fence(a, 1) }, link},
		"trap":  {func(g *rig, _ memory.VAddr) { g.Trap(0) }, link},
		"poll":  {func(g *rig, a memory.VAddr) { g.Poll(a, 1, sdmapkt.Equal, 0) }, hostRead},
		"copy":  {func(g *rig, a memory.VAddr) { g.Copy(a+4, a, 4) }, config.Setup + hostRead + link},
	} {
		g := newRig(t, gfx90a)
		c.write(g, g.alloc(8, sim.Host).Base)
		g.run()
		doorbell, fetch := link+config.Wake, hostRead
		assert.InDelta(t, float64(doorbell+fetch+config.Packet+c.want), float64(g.engine.Now()), slack, name)
	}
}

func TestACopyIsBoundByTheEngineOrByItsBytesInFlight(t *testing.T) {
	const n, burst, slow = 64 * sim.KiB, sim.KiB, sim.GBps
	link := memory.DefaultLinksConfig().PCIe.Latency
	trip := 2*link + memory.DefaultHostConfig().DRAM.Latency
	rows := pitched.Box{Width: 4, Height: 1000, Depth: 1}
	for name, c := range map[string]struct {
		change func(*sdma.Config)
		box    pitched.Box
		want   sim.Time
	}{
		"bandwidth":              {func(c *sdma.Config) { c.Bandwidth = slow }, pitched.Line(n), slow.Time(n)},
		"a short row costs 64 B": {func(c *sdma.Config) { c.Bandwidth = slow }, rows, slow.Time(64 * 1000)},
		"two bursts a trip":      {func(c *sdma.Config) { c.Burst, c.InFlight = burst, 2*burst }, pitched.Line(n), sim.Time(n/burst/2) * trip},
	} {
		g := newRig(t, gfx90a, c.change, func(c *sdma.Config) { c.Setup = 0 })
		surface := func(home sim.Agent) pitched.Surface { return pitched.Surface{Addr: g.alloc(n, home).Base, Pitch: 16} }
		g.CopyBox(surface(gpu), surface(sim.Host), c.box)
		g.Trap(0) // waits for the last burst
		assert.InEpsilon(t, float64(c.want), float64(g.run().Duration()), 0.08, name)
	}
}

func TestOnlyACopyThatFindsThePipelineEmptyPaysItsSetup(t *testing.T) {
	const n, setup = 64 * sim.KiB, 50 * sim.Microsecond
	for fenced, setups := range map[bool]float64{false: 1, true: 2} {
		g := newRig(t, gfx90a, func(c *sdma.Config) { c.Setup = setup })
		src, dst := g.alloc(n, sim.Host), g.alloc(n, gpu)
		g.Copy(dst.Base, src.Base, n)
		if fenced {
			g.Fence(dst.Base, 0)
		}
		g.Copy(dst.Base, src.Base, n)
		g.Trap(0)
		assert.InDelta(t, setups, float64(g.run().Duration())/float64(setup), 0.2)
	}
}

func TestAWaitEndsAtASignalThoughACopyFollowsIt(t *testing.T) {
	g := newRig(t, gfx803)
	signal, data := g.alloc(8, sim.Host), g.alloc(2*sim.MiB, gpu)
	var written sim.Time
	watch := vm.Watch{Wake: func() { written = g.engine.Now() }}
	watch.Start(g.space, signal.Base)
	g.Fence(signal.Base, 1)
	g.Copy(data.Base, data.Base.Add(sim.MiB), sim.MiB)
	g.submit(g.queue, new(sim.Span))
	assert.NoError(t, g.engine.RunUntil(func() bool { return signal.Data[0] == 1 }))
	assert.Equal(t, written, g.engine.Now())
}

func TestGCRWaitsUntilDirtyLinesAreOut(t *testing.T) {
	const n, line = 512 * sim.KiB, 128
	took := func(dirty sim.Bytes) sim.Time {
		g := newRig(t, gfx1100)
		r, port := g.alloc(n, gpu), g.gpu.NewPort(0, 0)
		for at := sim.Bytes(0); at < dirty; at += line {
			pa := r.Physical(r.Base.Add(at))
			request := hierarchy.Request{Addr: pa, Page: r.Page(uint64(at)), Sectors: hierarchy.SectorsOf(pa, line)}
			port.Send(0, &hierarchy.Access{Operation: hierarchy.Write, Lines: []hierarchy.Request{request}, LineSize: line}, new(sim.Counters))
		}
		assert.NoError(t, g.engine.RunFor(100*sim.Microsecond))
		g.GCR(false)
		g.run()
		return g.engine.Now()
	}
	config := memory.DefaultConfig()
	least := min(config.FabricWriteBandwidth, config.DRAM.Bandwidth).Time(n)
	assert.GreaterOrEqual(t, took(n)-took(0), least*9/10)
}
