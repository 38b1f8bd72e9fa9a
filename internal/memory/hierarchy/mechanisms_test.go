package hierarchy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// ideal returns a machine in which nothing is slow, so that a test can make one thing so.
func ideal() memory.Config {
	c := memory.DefaultConfig()
	for _, level := range []*memory.BankedConfig{&c.L2, &c.L3} {
		level.ReadWidth, level.WriteWidth, level.Latency = 1024, 1024, 1
	}
	c.GL1.Latency, c.GL1Width = 1, 4096
	c.FabricBandwidth, c.FabricWriteBandwidth, c.WriteBuffer = 100_000*sim.GBps, 100_000*sim.GBps, 0
	c.DRAM.Bandwidth, c.DRAM.Efficiency = 100_000*sim.GBps, 1
	c.DRAM.Latency, c.DRAM.RowMiss, c.DRAM.RowCycle = 0, 0, sim.Nanosecond
	c.TLB.L2Latency, c.TLB.Walk = 0, sim.Nanosecond
	return c
}

func withL3(c *memory.Config)  { c.L3.Size = 32 * sim.MiB }
func withGL1(c *memory.Config) { c.GL1.Size = 128 * sim.KiB }

// A pattern makes the i-th access of a run.
type pattern func(i memory.PAddr) *Access

func every(op Operation, stride sim.Bytes) pattern {
	return func(i memory.PAddr) *Access { return access(op, 0, device+i*memory.PAddr(stride), 128, Hints{}) }
}

func alternating(hints Hints) pattern {
	return func(i memory.PAddr) *Access { return access(Operation(i%2), 0, device, 128, hints) }
}

func TestEachLimitSetsThePaceOfARunOfLines(t *testing.T) {
	const n = 4096
	type config = *memory.Config
	tinyL2 := func(c config) { c.L2.Size = 2 * sim.KiB }
	for name, c := range map[string]struct {
		change func(config)
		pattern
		nanoseconds float64 // for each access; a cycle is one
	}{
		"l2 read width and channels": {func(c config) { c.L2.ReadWidth, c.L2.Channels = 4, 2 }, every(Read, 128), 128.0 / 4 / 2},
		"l2 write width":             {func(c config) { c.L2.WriteWidth, c.L2.Channels = 8, 1 }, every(Write, 128), 128.0 / 8},
		"l2 interleave":              {func(c config) { c.L2.ReadWidth, c.L2.Interleave = 4, 2*sim.MiB }, every(Read, 128), 128.0 / 4},
		"l2 turnaround":              {func(c config) { c.L2.Turnaround = 20 }, alternating(Hints{}), 20},
		"atomics":                    {func(c config) { c.AtomicCycles = 30 }, every(Atomic, 0), 30},
		"lanes on one word": {func(c config) { c.AtomicCycles = 3 }, func(memory.PAddr) *Access {
			a := access(Atomic, 0, device, 128, Hints{})
			a.Lines[0].Rounds = 10
			return a
		}, 3 * 10},
		"atomics in memory": {func(c config) { withL3(c); c.MemoryAtomic = 40 * sim.Nanosecond }, every(Atomic, 0), 40},
		"lines in memory overlap": {func(c config) { withL3(c); c.MemoryAtomic = 40 * sim.Nanosecond }, func(i memory.PAddr) *Access {
			return every(Atomic, 128)(i % 4)
		}, 40.0 / 4},
		"gl1 width":      {func(c config) { withGL1(c); c.GL1Width = 8 }, every(Read, 0), 128.0 / 8},
		"fabric reads":   {func(c config) { c.FabricBandwidth = 8 * sim.GBps }, every(Read, 128), 128.0 / 8},
		"fabric writes":  {func(c config) { tinyL2(c); c.FabricWriteBandwidth = 8 * sim.GBps }, every(Write, 128), 128.0 / 8},
		"atomics evict":  {func(c config) { tinyL2(c); c.FabricWriteBandwidth = 8 * sim.GBps }, every(Atomic, 128), 128.0 / 8},
		"l3 read width":  {func(c config) { withL3(c); c.L3.ReadWidth, c.L3.Channels = 4, 2 }, every(Read, 128), 128.0 / 4 / 2},
		"l3 write width": {func(c config) { withL3(c); tinyL2(c); c.L3.WriteWidth, c.L3.Channels = 8, 1 }, every(Write, 128), 128.0 / 8},
		"l3 turnaround":  {func(c config) { withL3(c); c.L3.Turnaround = 20 }, alternating(Hints{L2: Bypass}), 20},
		"l3 evictions": {func(c config) { tinyL2(c); c.L3.Size, c.DRAM.Bandwidth, c.DRAM.Channels = 2*sim.KiB, 8*sim.GBps, 1 },
			every(Write, 128), 128.0 / 8},
		"dram efficiency":  {func(c config) { c.DRAM.Bandwidth, c.DRAM.Efficiency = 16*sim.GBps, 0.5 }, every(Read, 128), 128.0 / 16 / 0.5},
		"dram write speed": {func(c config) { tinyL2(c); c.DRAM.Bandwidth, c.DRAM.WriteSpeed = 16*sim.GBps, 0.25 }, every(Write, 128), 128.0 / 16 / 0.25},
		"dram banks": {func(c config) { c.DRAM.Channels, c.DRAM.Banks, c.DRAM.RowCycle = 1, 4, 100*sim.Nanosecond },
			every(Read, 2*sim.KiB), 100.0 / 4},
		"page walkers": {func(c config) { c.TLB.Walk, c.TLB.Walkers = 200*sim.Nanosecond, 8 }, every(Read, 2*sim.MiB), 200.0 / 8},
	} {
		config := ideal()
		c.change(&config)
		p := oneGPU(config, 1).NewPort(0, 0)
		var done sim.Time
		for i := range memory.PAddr(n) {
			done = max(done, p.Send(0, c.pattern(i), new(sim.Counters)))
		}
		assert.InEpsilon(t, n*c.nanoseconds*float64(sim.Nanosecond), float64(done), 0.02, name)
	}
}

// added returns how much longer some work takes after a change to the machine.
func added(change func(*memory.Config), work func(p *Port, count *sim.Counters) sim.Time) sim.Time {
	before, after := ideal(), ideal()
	withGL1(&before)
	withGL1(&after)
	change(&after)
	return work(oneGPU(after, 1).NewPort(0, 0), new(sim.Counters)) - work(oneGPU(before, 1).NewPort(0, 0), new(sim.Counters))
}

func TestAStoreIsAcknowledgedLaterThanALoad(t *testing.T) {
	assertNear(t, testClock.Time(35), added(func(c *memory.Config) { c.StoreCycles = 35 }, func(p *Port, count *sim.Counters) sim.Time {
		return p.store(0, 0, device, 128, count)
	}))
}

func TestGL1AnswersWithoutL2UntilItIsInvalidated(t *testing.T) {
	slow := func(c *memory.Config) { c.GL1.Latency, c.L2.Latency = 1+50, 1+300 }
	reread := func(between func(*Port), hints Hints) sim.Time {
		return added(slow, func(p *Port, count *sim.Counters) sim.Time {
			p.load(0, 0, device, 128, count)
			between(p)
			return p.Send(later, access(Read, later, device, 128, hints), count)
		})
	}
	assertNear(t, testClock.Time(50), reread(func(*Port) {}, Hints{}))
	assertNear(t, testClock.Time(350), reread(func(*Port) {}, Hints{GL1: Bypass}))
	assertNear(t, testClock.Time(350), reread((*Port).InvalidateGL1, Hints{}))
	assertNear(t, testClock.Time(350), reread(func(p *Port) { p.gpu.Acquire(0, memory.ScopeAgent, new(sim.Counters)) }, Hints{}))
}

func TestStoresRunAheadOfWriteBacksByTheWriteBuffer(t *testing.T) {
	run := func(buffer sim.Time) (done sim.Time) {
		c := ideal()
		c.L2.Size, c.FabricWriteBandwidth, c.WriteBuffer = 2*sim.KiB, 8*sim.GBps, buffer
		p := oneGPU(c, 1).NewPort(0, 0)
		for i := range memory.PAddr(100) {
			done = p.Send(0, every(Write, 128)(i), new(sim.Counters))
		}
		return done
	}
	assertNear(t, 500*sim.Nanosecond, run(0)-run(500*sim.Nanosecond))
}

func TestRefreshDelaysItsShareOfReads(t *testing.T) {
	const refresh, n = 260 * sim.Nanosecond, 4096
	total := added(func(c *memory.Config) { c.DRAM.Refresh = refresh }, func(p *Port, count *sim.Counters) (sum sim.Time) {
		for i := range sim.Time(n) { // the same line, evenly over two intervals
			at := i * 2 * refreshInterval / n
			sum += p.Send(at, access(Read, at, device, 128, Hints{GL1: Bypass, L2: Bypass}), count) - at
		}
		return sum
	})
	share := float64(refresh) / float64(refreshInterval)
	assert.InEpsilon(t, n*share*float64(refresh)/2, float64(total), 0.02)
}

func TestEachTLBReachesItsEntriesTimesItsPage(t *testing.T) {
	c := ideal()
	c.TLB = memory.TLBConfig{Page: sim.MiB, HostPage: 64 * sim.KiB, L1Entries: 4, L2Entries: 16, L2Latency: 100, Walk: sim.Microsecond, Walkers: 1}
	// lap returns what translation adds to each load of a second lap, with a load every 64 KiB.
	lap := func(base memory.PAddr, size sim.Bytes) float64 {
		p := oneGPU(c, 1).NewPort(0, 0)
		var at, spent sim.Time
		for range 2 {
			spent = 0
			for offset := sim.Bytes(0); offset < size; offset += 64 * sim.KiB {
				at += later
				spent += p.translate(at, at, &access(Read, at, base+memory.PAddr(offset), 128, Hints{}).Lines[0], new(sim.Counters)) - at
			}
		}
		return float64(spent/sim.Nanosecond) / float64(size/(64*sim.KiB))
	}
	assert.InDelta(t, 0, lap(device, 4*sim.MiB), 0)
	assert.InDelta(t, 100.0/16, lap(device, 16*sim.MiB), 0)
	assert.InDelta(t, 1100.0/16, lap(device, 17*sim.MiB), 0)
	assert.InDelta(t, 1100, lap(0, 2*sim.MiB), 0, "host memory")
}

func TestL3KeepsOnlySoManyDirtyLinesAndNoneThatAsksItNotTo(t *testing.T) {
	written := func(dirtyWays int, hints Hints) uint64 {
		c := ideal()
		c.L3.Size, c.L3.DirtyWays = 64*sim.KiB, dirtyWays
		g := oneGPU(c, 1)
		p, count := g.NewPort(0, 0), sim.Counters{}
		for a := device; a < device+memory.PAddr(c.L3.Size); a += 128 {
			p.Send(0, access(Write, 0, a, 128, hints), &count)
		}
		g.Release(0, memory.ScopeSystem, &count)
		return count[sim.DRAMWriteBytes]
	}
	assert.Zero(t, written(16, Hints{}))
	assert.EqualValues(t, 64*sim.KiB*12/16, written(4, Hints{}))
	assert.EqualValues(t, 64*sim.KiB, written(16, Hints{L3: Evict}))
}

func TestOnlyALineThatIsKeptDisplacesOthers(t *testing.T) {
	for keep, survivors := range map[Retention]uint64{Keep: 0, Stream: 15, NoAllocate: 16, Evict: 16, Bypass: 16} {
		c := ideal()
		c.L2.Size = 16 * 128
		p := oneGPU(c, 1).NewPort(0, 0)
		read := func(first, n memory.PAddr, keep Retention) (count sim.Counters) {
			for i := first; i < first+n; i++ {
				p.Send(0, access(Read, 0, device+i*128, 128, Hints{L2: keep}), &count)
			}
			return count
		}
		read(0, 16, Keep)
		read(100, 50, keep)
		assert.Equal(t, survivors, read(0, 16, NoAllocate)[sim.L2Hits], keep)
	}
}

func TestALineThatHitsToBeEvictedGoesFirst(t *testing.T) {
	c := NewCache(memory.CacheConfig{Size: 128, Ways: 2, Line: 64})
	c.Touch(0)
	c.Touch(64)
	c.lookUp(64, Evict)
	c.Touch(128)
	_, hit := c.Touch(0)
	assert.True(t, hit)
}

func TestAnotherAgentsLineCrossesTheLinkTwiceAndIsNotKept(t *testing.T) {
	c, host := ideal(), memory.DefaultHostConfig().DRAM
	host.Bandwidth, host.Efficiency, host.Channels = 128*sim.GBps, 1, 1
	links := plainLinks(1, func(*memory.LinksConfig) {}) // a microsecond each way, and 160 ns for a line
	g := NewSystem(sim.NewEngine(), host, links).AddGPU(c, testClock, 1)
	p := g.NewPort(0, 0)
	p.load(0, 0, 0, 128, new(sim.Counters))
	const crossings = 2*sim.Microsecond + 160*sim.Nanosecond
	bus, l2 := sim.Nanosecond, testClock.Time(1)
	assertNear(t, l2+crossings+bus+host.Latency, p.load(later, later, 0, 128, new(sim.Counters))-later)
	assertNear(t, l2+crossings+bus, p.store(2*later, 2*later, 0, 128, new(sim.Counters))-2*later)
}

func TestBurstsAndTheCPUMoveAtTheirRates(t *testing.T) {
	host := memory.DefaultHostConfig()
	host.DRAM.Bandwidth, host.DRAM.Efficiency, host.Memcpy, host.BARWrite = 128*sim.GBps, 0.5, 8*sim.GBps, 2*sim.GBps
	fresh := func() *System {
		s := NewSystem(sim.NewEngine(), host.DRAM, NewLinks(1, memory.DefaultLinksConfig()))
		s.AddGPU(ideal(), testClock, 1)
		return s
	}
	const n = 32 * sim.KiB
	assertNear(t, sim.Time(n/64)*sim.Nanosecond, fresh().Burst(0, 0, n))
	assertNear(t, sim.Time(n/64)*sim.Nanosecond+host.DRAM.Latency, fresh().Read(0, sim.Host, 0, n))
	assertNear(t, sim.Time(n/8)*sim.Nanosecond, NewCPU(fresh(), host).Copy(0, 1<<20, 0, n))
	assertNear(t, sim.Time(n/2)*sim.Nanosecond, NewCPU(fresh(), host).Copy(0, device, 0, n))
}
