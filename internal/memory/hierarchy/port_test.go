package hierarchy

import (
	"testing"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
)

const (
	device = memory.PAddr(1) << memory.HomeShift
	later  = sim.Millisecond // long enough for everything earlier to finish
)

var testClock = sim.NewClock(1000 * sim.MHz) // a cycle is a nanosecond

func oneGPU(c memory.Config, xcds int) *GPU {
	e := sim.NewEngine()
	return NewSystem(e, memory.DefaultHostConfig().DRAM, NewLinks(1, memory.DefaultLinksConfig())).AddGPU(c, testClock, xcds)
}

// access returns one of n bytes at a, which are a whole line. Its virtual address is its physical one.
func access(op Operation, at sim.Time, a memory.PAddr, n sim.Bytes, hints Hints) *Access {
	r := Request{Addr: a, Page: VirtualPage(a / memory.PAddr(memory.PageSize)), Sectors: SectorsOf(a, n), Work: Work{Bytes: uint16(n), Rounds: 1}}
	return &Access{Operation: op, Hints: hints, Lines: []Request{r}, LineSize: n, Start: at}
}

func (p *Port) load(now, at sim.Time, a memory.PAddr, n sim.Bytes, count *sim.Counters) sim.Time {
	return p.Send(now, access(Read, at, a, n, Hints{}), count)
}

func (p *Port) store(now, at sim.Time, a memory.PAddr, n sim.Bytes, count *sim.Counters) sim.Time {
	return p.Send(now, access(Write, at, a, n, Hints{}), count)
}

// access returns when a line leaves the bus or, if written, is accepted.
func (d *dram) access(now, at sim.Time, a memory.PAddr, n sim.Bytes, write bool) sim.Time {
	if write {
		return d.write(now, at, wholeLine(a, n), new(sim.Counters))
	}
	return d.read(now, at, wholeLine(a, n), new(sim.Counters)) - d.Latency
}

func assertNear(t *testing.T, want, got sim.Time) {
	t.Helper()
	assert.InDelta(t, float64(want), float64(got), 10, "picoseconds")
}

func TestEachLevelAddsItsLatency(t *testing.T) {
	c := memory.DefaultConfig()
	c.L3.Size = 32 * sim.MiB
	g := oneGPU(c, 2)
	var count sim.Counters
	first, neighbour, otherXCD := g.NewPort(0, 0), g.NewPort(0, 0), g.NewPort(1, 1)
	read := func(p *Port, n sim.Time) sim.Time {
		return p.load(0, n*later, device, 128, &count) - n*later
	}

	l2, tlb := testClock.Time(c.L2.Latency), testClock.Time(c.TLB.L2Latency)
	l3 := l2 + c.FabricBandwidth.Time(128) + testClock.Time(c.L3.Latency)
	bus := sim.Rate(float64(c.DRAM.Bandwidth) * c.DRAM.Efficiency / float64(c.DRAM.Channels)).Time(128)
	assertNear(t, tlb+c.TLB.Walk+l3+c.DRAM.RowMiss+bus+c.DRAM.Latency, read(first, 0))
	assertNear(t, l2, read(first, 1))
	assertNear(t, tlb+l2, read(neighbour, 2))
	assertNear(t, tlb+c.TLB.Walk+l3, read(otherXCD, 3))
	for counter, busy := range map[sim.Counter]sim.Time{
		sim.L2Time: testClock.Time(4), sim.L3Time: testClock.Time(4), sim.FabricReadTime: c.FabricBandwidth.Time(256), sim.DRAMTime: bus,
	} {
		assertNear(t, busy, sim.Time(count[counter]))
		count[counter] = 0
	}
	assert.Equal(t, sim.Counters{sim.L2Hits: 2, sim.L2Misses: 2, sim.L3Hits: 1, sim.L3Misses: 1, sim.L3ReadBytes: 256,
		sim.FetchBytes: 256, sim.DRAMReadBytes: 128, sim.TLBMisses: 2, sim.UTCL1Misses: 3, sim.DRAMActivations: 1, sim.L2ReadBytes: 512}, count)
}

func TestALoadThatBypassesL1TakesLonger(t *testing.T) {
	c := memory.DefaultConfig()
	c.BypassCycles = 60
	var count sim.Counters
	read := func(l1 Retention) sim.Time {
		return oneGPU(c, 1).NewPort(0, 0).Send(0, access(Read, 0, device, 128, Hints{L1: l1}), &count)
	}
	assertNear(t, testClock.Time(60), read(Bypass)-read(Keep))
}

func TestAHitOnALineInFlightWaitsForIt(t *testing.T) {
	p := oneGPU(memory.DefaultConfig(), 1).NewPort(0, 0)
	var count sim.Counters
	assert.Equal(t, p.load(0, 0, device, 64, &count), p.load(0, sim.Nanosecond, device+64, 64, &count))
}

func TestL3KeepsItsOwnClock(t *testing.T) {
	hit := func(own sim.Freq) sim.Time {
		c := memory.DefaultConfig()
		c.L3.Size, c.L3.Latency, c.L3.ReadWidth, c.L3Clock = 32*sim.MiB, 1000, 1024, own
		g := oneGPU(c, 2)
		var count sim.Counters
		g.NewPort(0, 0).load(0, 0, device, 128, &count)
		return g.NewPort(1, 1).load(later, later, device, 128, &count)
	}
	assert.InEpsilon(t, float64(testClock.Time(1000)), float64(hit(testClock.Freq()/2)-hit(0)), 0.001)
}

func TestTheFencesOfOneL2TakeTurns(t *testing.T) {
	c := memory.DefaultConfig()
	c.FlushCycles = 500
	g := oneGPU(c, 2)
	var count sim.Counters
	fence := func(xcd int, scope memory.Scope) sim.Time {
		return g.NewPort(xcd, xcd).WriteBack(0, scope, &count) - testClock.Time(c.L2.Latency)
	}
	assertNear(t, testClock.Time(500), fence(0, memory.ScopeSystem))
	assertNear(t, testClock.Time(1000), fence(0, memory.ScopeAgent))
	assertNear(t, testClock.Time(500), fence(1, memory.ScopeSystem))
	assertNear(t, 0, fence(0, memory.ScopeNone))
}

func TestRowsOfOneBankTakeTurns(t *testing.T) {
	c := memory.DefaultConfig()
	c.DRAM.Channels, c.DRAM.Banks = 1, 1
	const n = 1000
	finish := func(stride sim.Bytes) (done sim.Time) {
		d := newDRAM(c.DRAM)
		for i := range sim.Bytes(n) {
			done = max(done, d.access(0, 0, memory.PAddr(i%2*stride), 128, false))
		}
		return done
	}
	assert.InEpsilon(t, float64(n*c.DRAM.RowCycle), float64(finish(c.DRAM.Row)), 0.01)
	assert.Less(t, finish(128), 10*c.DRAM.RowCycle)
}

func TestAReleaseWritesBackOnlyWhatItsScopeCannotSee(t *testing.T) {
	for xcds, agentWritesBack := range map[int]uint64{1: 0, 2: 128} {
		g := oneGPU(memory.DefaultConfig(), xcds)
		var count sim.Counters
		p := g.NewPort(0, 0)
		p.store(0, 0, device, 128, &count)
		g.Release(later, memory.ScopeAgent, &count)
		assert.Equal(t, agentWritesBack, count[sim.WriteBytes])
		g.Acquire(2*later, memory.ScopeSystem, &count)
		assert.EqualValues(t, 128, count[sim.WriteBytes])
		count = sim.Counters{}
		p.load(0, 3*later, device, 128, &count)
		assert.Zero(t, count[sim.L2Hits])
	}
}

func BenchmarkStreamingRead(b *testing.B) {
	c := memory.DefaultConfig()
	c.L3.Size = 256 * sim.MiB
	g := oneGPU(c, 1)
	p, e := g.NewPort(0, 0), g.system.engine
	var count sim.Counters
	for i := range memory.PAddr(b.N) {
		p.load(e.Now(), e.Now(), device+i*128%(1<<30), 128, &count)
		if i%1024 == 0 {
			_ = e.RunFor(100 * sim.Nanosecond)
		}
	}
}

func TestASetKeepsOnlySoManyDirtyLines(t *testing.T) {
	c := memory.DefaultConfig()
	c.L2.DirtyWays = 4
	p := oneGPU(c, 1).NewPort(0, 0)
	var count sim.Counters
	for a := device; a < device+memory.PAddr(c.L2.Size); a += 128 {
		p.store(0, 0, a, 128, &count)
	}
	assert.EqualValues(t, c.L2.Size*12/16, count[sim.WriteBytes])
	count = sim.Counters{}
	p.load(0, later, device, 128, &count)
	assert.EqualValues(t, 1, count[sim.L2Hits], "a cleaned line stays")
}

func TestABusLosesTimeWhenItTurns(t *testing.T) {
	c := memory.DefaultConfig().DRAM
	c.Channels, c.Bandwidth, c.Efficiency, c.Turnaround = 1, 128*sim.GBps, 1, 3*sim.Nanosecond
	const n = 10000
	for run, want := range map[int]sim.Time{1: 4 * n * sim.Nanosecond, 3: 2 * n * sim.Nanosecond, n: n * sim.Nanosecond} {
		d := newDRAM(c)
		var done sim.Time
		for i := range n {
			done = max(done, d.access(0, 0, 0, 128, i/run%2 == 1))
		}
		assert.InEpsilon(t, float64(want), float64(done), 0.01, "runs of %d", run)
	}
}

func TestPlacementDecidesWhatFits(t *testing.T) {
	hitRate := func(placement string, size, chunk, stride sim.Bytes) float64 {
		c := memory.DefaultConfig()
		c.L2.Size, c.L2.Placement = sim.MiB, placement
		p := oneGPU(c, 1).NewPort(0, 0)
		var count sim.Counters
		for range 2 {
			count = sim.Counters{}
			for i := sim.Bytes(0); i < size; i += 128 {
				p.load(0, 0, device+memory.PAddr(i/chunk*stride+i%chunk), 128, &count)
			}
		}
		return float64(count[sim.L2Hits]) / float64(size/128)
	}
	assert.InDelta(t, 1, hitRate("even", sim.MiB, 128, 128), 0)
	assert.InDelta(t, 1, hitRate("aligned", sim.MiB, 128, 128), 0)
	// A line hits if fewer than 16 others share its set, whose number is Poisson with a mean of 16.
	assert.InDelta(t, 0.47, hitRate("scattered", sim.MiB, 128, 128), 0.15)
	assert.InDelta(t, 1, hitRate("even", 768*sim.KiB, sim.KiB, 2*sim.KiB), 0.05)
	assert.InDelta(t, 0, hitRate("aligned", 768*sim.KiB, sim.KiB, 2*sim.KiB), 0, "only half of the sets are reached")
}

func TestAReadWaitsForABatchOfWrites(t *testing.T) {
	c := memory.DefaultConfig().DRAM
	c.Channels, c.Bandwidth, c.Efficiency, c.RowMiss, c.WriteBatch = 1, 128*sim.GBps, 1, 0, 100*128
	readAfter := func(writes int) sim.Time {
		d := newDRAM(c)
		for range writes {
			d.access(0, 0, 0, 128, true)
		}
		return d.access(0, 0, 0, 128, false)
	}
	assertNear(t, sim.Nanosecond, readAfter(99))
	assertNear(t, 101*sim.Nanosecond, readAfter(100))
	assertNear(t, 1001*sim.Nanosecond, readAfter(1050))
}

func TestReadsInFlightLimitBandwidthByLittlesLaw(t *testing.T) {
	c := memory.DefaultConfig()
	c.FabricReads, c.DRAM.RowMiss = 100, 0
	p := oneGPU(c, 1).NewPort(0, 0)
	const n = 50_000
	var count sim.Counters
	var done sim.Time
	for i := range memory.PAddr(n) {
		done = max(done, p.load(0, 0, device+i*128, 128, &count))
	}
	assert.InEpsilon(t, float64(n/100*c.DRAM.Latency), float64(done), 0.05)
}
