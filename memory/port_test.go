package memory

import (
	"testing"

	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
)

const (
	device = PAddr(1) << homeShift
	later  = sim.Millisecond // long enough for everything earlier to finish
)

func assertNear(t *testing.T, want, got sim.Time) {
	t.Helper()
	assert.InDelta(t, float64(want), float64(got), 10, "picoseconds")
}

func TestEachLevelAddsItsLatency(t *testing.T) {
	c := DefaultConfig()
	c.L3.Size = 32 * sim.MiB
	g := oneGPU(c, 2)
	var count sim.Counters
	first, neighbour, otherXCD := g.NewPort(0, 0), g.NewPort(0, 0), g.NewPort(1, 1)
	read := func(p *Port, n sim.Time) sim.Time { return p.Read(n*later, device, 128, ScopeNone, &count) - n*later }

	l2, tlb := testClock.Time(c.L2.Latency), testClock.Time(c.TLB.L2Latency)
	l3 := l2 + c.FabricBandwidth.Time(128) + testClock.Time(c.L3.Latency)
	bus := sim.Rate(float64(c.DRAM.Bandwidth) * c.DRAM.Efficiency / float64(c.DRAM.Channels)).Time(128)
	assertNear(t, tlb+c.TLB.Walk+l3+c.DRAM.RowMiss+bus+c.DRAM.Latency, read(first, 0))
	assertNear(t, l2, read(first, 1))
	assertNear(t, tlb+l2, read(neighbour, 2))
	assertNear(t, tlb+c.TLB.Walk+l3, read(otherXCD, 3))
	assert.Equal(t, sim.Counters{sim.L2Hits: 2, sim.L2Misses: 2, sim.L3Hits: 1, sim.L3Misses: 1, sim.FetchBytes: 256, sim.TLBMisses: 2}, count)
}

func TestAHitOnALineInFlightWaitsForIt(t *testing.T) {
	p := oneGPU(DefaultConfig(), 1).NewPort(0, 0)
	var count sim.Counters
	assert.Equal(t, p.Read(0, device, 64, ScopeNone, &count), p.Read(sim.Nanosecond, device+64, 64, ScopeNone, &count))
}

func TestRowsOfOneBankTakeTurns(t *testing.T) {
	c := DefaultConfig()
	c.DRAM.Channels, c.DRAM.Banks = 1, 1
	const n = 1000
	finish := func(stride sim.Bytes) (done sim.Time) {
		d := newDRAM(c.DRAM)
		for i := range sim.Bytes(n) {
			done = max(done, d.access(0, 0, PAddr(i%2*stride), 128, false))
		}
		return done
	}
	assert.InEpsilon(t, float64(n*c.DRAM.RowCycle), float64(finish(c.DRAM.Row)), 0.01)
	assert.Less(t, finish(128), 10*c.DRAM.RowCycle)
}

func TestAReleaseWritesBackOnlyWhatItsScopeCannotSee(t *testing.T) {
	for xcds, agentWritesBack := range map[int]uint64{1: 0, 2: 128} {
		g := oneGPU(DefaultConfig(), xcds)
		var count sim.Counters
		p := g.NewPort(0, 0)
		p.Write(0, device, 128, &count)
		g.Release(later, ScopeAgent, &count)
		assert.Equal(t, agentWritesBack, count[sim.WriteBytes])
		g.Acquire(2*later, ScopeSystem, &count)
		assert.EqualValues(t, 128, count[sim.WriteBytes])
		p.Read(3*later, device, 128, ScopeNone, &count)
		assert.Zero(t, count[sim.L2Hits])
	}
}

func BenchmarkStreamingRead(b *testing.B) {
	c := DefaultConfig()
	c.L3.Size = 256 * sim.MiB
	g := oneGPU(c, 1)
	p, e := g.NewPort(0, 0), g.system.engine
	var count sim.Counters
	for i := range PAddr(b.N) {
		p.Read(e.Now(), device+i*128%(1<<30), 128, ScopeNone, &count)
		if i%1024 == 0 {
			_ = e.RunFor(100 * sim.Nanosecond)
		}
	}
}
