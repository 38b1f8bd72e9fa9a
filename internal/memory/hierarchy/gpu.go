package hierarchy

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// GPU is one GPU's memory below the compute units' own caches.
type GPU struct {
	Agent sim.Agent

	system     *System
	config     memory.Config
	clock      sim.Clock
	home       *home
	local      []*home   // those of its package's partitions,
	firstLocal sim.Agent // from this agent on
	xcds       []*xcd
	gl1s       map[int]*gl1 // by shader array
	gl1Meter   *meter       // or nil
	isExtended bool         // a shared cache has an extension
	// l2Scope is the narrowest scope that an L2 cannot serve: with one for each
	// XCD they are not coherent even within the GPU.
	l2Scope memory.Scope

	filter snoopFilter

	released []writeBack // working space for release

	fabric, fabricOut, gl1Pace     pace
	readShare                      uint64 // of the reads that may be in flight, what one is, in 2^-32
	gl1Latency, tlbLatency, bypass sim.Time
	atomic, store, walkInterval    sim.Time
	probeTime                      sim.Time
	entryShift, hostEntryShift     uint8 // log2 of the pages that a TLB entry covers
}

// AddGPU adds the memory of the next GPU, which is not partitioned.
func (s *System) AddGPU(c memory.Config, clock sim.Clock, xcds int) *GPU {
	return s.AddPackage(c, clock, Package{Partitions: 1, Domains: 1, XCDs: xcds})[0]
}

func (s *System) addGPU(c memory.Config, clock sim.Clock, xcds int, h *home) *GPU {
	g := &GPU{
		Agent: h.agent, system: s, config: c, clock: clock, home: h, gl1s: map[int]*gl1{},
		l2Scope: memory.ScopeSystem, fabric: paceOf(float64(c.FabricBandwidth)), fabricOut: paceOf(float64(c.FabricWriteBandwidth)),
		gl1Pace: paceOf(c.GL1Width * float64(clock.Freq())), gl1Latency: clock.Time(c.GL1.Latency), tlbLatency: clock.Time(c.TLB.L2Latency),
		atomic: clock.Time(c.AtomicCycles), store: clock.Time(c.StoreCycles), walkInterval: (c.TLB.Walk + sim.Time(c.TLB.Walkers) - 1) / sim.Time(c.TLB.Walkers),
		probeTime: clock.Time(c.ProbeCycles), bypass: clock.Time(c.BypassCycles),
		entryShift: (c.TLB.Page / memory.PageSize).Log2(), hostEntryShift: (c.TLB.HostPage / memory.PageSize).Log2(),
	}
	if c.FabricReads > 0 {
		g.readShare = 1 << 32 / uint64(c.FabricReads)
	}
	if xcds > 1 {
		g.l2Scope = memory.ScopeAgent
	}
	for i := range xcds {
		fabric := NewCalendar(g.fabric.time(c.L2.Line) * 16) // its queue is as deep as all channels' together
		g.xcds = append(g.xcds, &xcd{
			gpu: g, l2: newBanked(c.L2, clock), in: fabric, out: fabric,
			bit: 1 << (i % xcdSetBits), probes: NewCalendar(g.probeTime * 16),
			tlb: utcl2{newTLB(c.TLB.L2Entries), NewCalendar(g.walkInterval)},
		})
	}
	s.homes = append(s.homes, g.home)
	g.extendAndWatch()
	return g
}

// extendAndWatch gives each level up to L2 its extensions and its meter.
func (g *GPU) extendAndWatch() {
	c, w := &g.config, &g.system.Watching
	if c.GL1.Size > 0 {
		g.gl1Meter = w.newMeter(g.Agent, "", "GL1")
	}
	l2Meter := w.newMeter(g.Agent, LevelL2, "L2")
	for _, x := range g.xcds {
		x.l2.meter = l2Meter
		g.extend(&x.l2.Cache, "gpu.l2", c.L2.CacheConfig, c.L2.Prefetcher)
	}
}

// extendAndWatchDomain does the same for the levels that partitions share.
func (g *GPU) extendAndWatchDomain() {
	c, w := &g.config, &g.system.Watching
	if l3 := g.home.l3; l3 != nil {
		l3.meter = w.newMeter(g.Agent, LevelL3, "L3").traceAsOne()
		g.extend(&l3.Cache, "gpu.l3", c.L3.CacheConfig, c.L3.Prefetcher)
	}
	g.home.dram.meter = w.newMeter(g.Agent, LevelDRAM, "DRAM").traceAsOne()
	g.home.dram.extend(g.system.Extensions, g.Agent, "gpu.dram")
}

func (g *GPU) extend(c *Cache, section string, config memory.CacheConfig, prefetcher string) {
	c.extend(g.system.Extensions, ext.Site{Agent: g.Agent, Section: section, Cache: config}, prefetcher)
	if c.extensions != nil && !g.isExtended { // a GL1 is built late, but the first before any request
		g.isExtended = true
	}
}

// System returns the node's memory.
func (g *GPU) System() *System { return g.system }

// Release writes back the dirty lines that others in the scope could not see, and returns when they are out.
func (g *GPU) Release(at sim.Time, scope memory.Scope, count *sim.Counters) sim.Time {
	now, done := g.system.Now(), at
	for _, x := range g.xcds {
		done = max(done, g.release(x, now, at, scope, count))
	}
	return done
}

func (g *GPU) release(x *xcd, now, at sim.Time, scope memory.Scope, count *sim.Counters) sim.Time {
	if scope < g.l2Scope {
		return at
	}
	done, lines := at, g.released[:0]
	x.l2.clean(func(line writeBack) { lines = append(lines, line) })
	for i, line := range lines {
		g.prefetchWriteOut(lines[i:])
		done = max(done, x.writeOut(now, at, line, count))
	}
	g.released = lines
	return done
}

// Acquire drops the lines of shared caches that may be stale in the scope, and returns when it is done.
// Probes keep an L2's lines of its own GPU's memory coherent within the GPU, so only system scope drops them.
func (g *GPU) Acquire(at sim.Time, scope memory.Scope, count *sim.Counters) sim.Time {
	at = max(at, g.system.Now())
	if scope >= memory.ScopeAgent {
		for _, gl1 := range g.gl1s {
			gl1.Invalidate()
		}
	}
	if scope == memory.ScopeSystem {
		at = g.Release(at, scope, count)
		for _, x := range g.xcds {
			x.l2.Invalidate()
		}
	}
	return at
}
