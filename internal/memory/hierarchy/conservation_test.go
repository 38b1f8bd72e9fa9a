package hierarchy

import (
	"math/rand/v2"
	"testing"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func drawPowerOfTwo(t *rapid.T, name string, least, most sim.Bytes) sim.Bytes {
	return 1 << rapid.Uint8Range(least.Log2(), most.Log2()).Draw(t, name)
}

// drawRate draws from 1 GB/s to 65 TB/s, so that any unit may be the slowest.
func drawRate(t *rapid.T, name string) sim.Rate {
	return sim.Rate(drawPowerOfTwo(t, name, 1, 64*sim.KiB)) * sim.GBps
}

func drawBanked(t *rapid.T, name string, c *memory.BankedConfig) {
	c.Line, c.Ways = drawPowerOfTwo(t, name+".line", 32, sim.KiB), rapid.IntRange(2, 16).Draw(t, name+".ways")
	c.Size = c.Line * sim.Bytes(c.Ways*rapid.IntRange(1, 4).Draw(t, name+".sets"))
	c.Channels, c.DirtyWays = rapid.IntRange(1, 5).Draw(t, name+".channels"), rapid.IntRange(1, 16).Draw(t, name+".dirty_ways")
	c.Interleave = drawPowerOfTwo(t, name+".interleave", 32, 4*sim.KiB)
	c.ReadWidth = float64(drawPowerOfTwo(t, name+".read_width", 1, sim.KiB))
	c.WriteWidth = float64(drawPowerOfTwo(t, name+".write_width", 1, sim.KiB))
}

// drawConfig draws a memory system with small caches, and any line size at each level.
func drawConfig(t *rapid.T) memory.Config {
	c := memory.DefaultConfig()
	drawBanked(t, "l2", &c.L2)
	if rapid.Bool().Draw(t, "l3") {
		drawBanked(t, "l3", &c.L3)
	}
	if rapid.Bool().Draw(t, "gl1") {
		c.GL1.Line, c.GL1.Size = drawPowerOfTwo(t, "gl1.line", 32, sim.KiB), 16*sim.KiB
		c.GL1Width = float64(drawPowerOfTwo(t, "gl1_width", 1, sim.KiB))
	}
	c.FabricBandwidth, c.FabricWriteBandwidth = drawRate(t, "fabric"), drawRate(t, "fabric_write")
	c.DRAM.Bandwidth, c.DRAM.WriteSpeed = drawRate(t, "dram"), rapid.Float64Range(0.5, 3).Draw(t, "write_speed")
	c.DRAM.Channels, c.DRAM.Interleave = rapid.IntRange(1, 5).Draw(t, "channels"), drawPowerOfTwo(t, "interleave", 32, 4*sim.KiB)
	c.DRAM.Row = drawPowerOfTwo(t, "row", 256, 4*sim.KiB)
	c.DRAM.WriteBatch = sim.Bytes(rapid.IntRange(0, 2).Draw(t, "write_batch")) * sim.KiB
	c.DRAM.Latency, c.DRAM.RowMiss, c.DRAM.RowCycle, c.TLB.Walk = 0, 0, sim.Nanosecond, sim.Nanosecond
	c.WriteBuffer = 0
	require.NoError(t, c.Validate())
	return c
}

// streamSize is larger than any cache that drawConfig draws.
const streamSize = 256 * sim.KiB

// stream passes once over a range, from an L1 whose lines have a size.
func stream(p *Port, op Operation, base memory.PAddr, line sim.Bytes, count *sim.Counters) (done sim.Time) {
	for a := base; a < base+memory.PAddr(streamSize); a += memory.PAddr(line) {
		done = max(done, p.Send(0, access(op, 0, a, line, Hints{}), count))
	}
	return done
}

// assertWithinPeak allows for the 2 ns page of a calendar.
func assertWithinPeak(t assert.TestingT, unit string, took sim.Time, bytesPerSecond float64) {
	least := float64(streamSize) / bytesPerSecond * float64(sim.Second)
	assert.GreaterOrEqual(t, float64(took+2*sim.Nanosecond), least, unit)
}

func peakOf(width float64, channels int) float64 {
	return width * float64(channels) * float64(testClock.Freq())
}

func TestEveryLevelReadsAStreamOnceAndWithinItsPeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, line := drawConfig(t), drawPowerOfTwo(t, "l1.line", 32, sim.KiB)
		var count sim.Counters
		took := stream(oneGPU(c, 1).NewPort(0, 0), Read, device, line, &count)

		assert.EqualValues(t, streamSize, count[sim.FetchBytes])
		assert.EqualValues(t, streamSize, count[sim.DRAMReadBytes])
		assert.EqualValues(t, streamSize/c.L2.Line, count[sim.L2Misses])
		assertWithinPeak(t, "l2", took, peakOf(c.L2.ReadWidth, c.L2.Channels))
		assertWithinPeak(t, "fabric", took, float64(c.FabricBandwidth))
		assertWithinPeak(t, "dram", took, float64(c.DRAM.Bandwidth))
		if c.GL1.Size > 0 {
			assertWithinPeak(t, "gl1", took+testClock.Time(sim.Cycles(c.GL1.Line)), peakOf(c.GL1Width, 1))
		}
		if c.L3.Size > 0 {
			assert.EqualValues(t, streamSize/c.L3.Line, count[sim.L3Misses])
			assertWithinPeak(t, "l3", took+testClock.Time(sim.Cycles(c.L3.Line)), peakOf(c.L3.ReadWidth, c.L3.Channels))
		}
	})
}

// drain sends all that is dirty to DRAM, and returns the bytes that its queues still hold.
func drain(g *GPU, count *sim.Counters) (queued uint64) {
	g.Release(0, memory.ScopeSystem, count)
	if l3 := g.home.l3; l3 != nil {
		l3.clean(func(line writeBack) { g.home.dram.write(0, 0, line.span, count) })
	}
	for _, q := range g.home.dram.writes {
		queued += uint64(q.bytes)
	}
	return queued
}

func TestEveryLevelWritesAStreamOnceAndWithinItsPeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, line := drawConfig(t), drawPowerOfTwo(t, "l1.line", 128, sim.KiB) // the parts of a longer line may be this large
		c.L2.Line = max(c.L2.Line, 128)
		c.L2.Size = c.L2.Line * sim.Bytes(c.L2.Ways)
		g := oneGPU(c, 1)
		var count sim.Counters
		took := stream(g.NewPort(0, 0), Write, device, line, &count)
		assertWithinPeak(t, "l2", took+testClock.Time(sim.Cycles(line)), peakOf(c.L2.WriteWidth, c.L2.Channels))
		took = max(took, g.Release(0, memory.ScopeSystem, &count))
		assertWithinPeak(t, "fabric", took, float64(c.FabricWriteBandwidth))
		assert.LessOrEqual(t, float64(count[sim.DRAMWriteBytes]), float64(c.DRAM.Bandwidth)*float64(took)/float64(sim.Second))

		queued := drain(g, &count)
		assert.EqualValues(t, streamSize, count[sim.WriteBytes])
		assert.EqualValues(t, streamSize, count[sim.DRAMWriteBytes]+queued)
		assert.EqualValues(t, streamSize/64, count[sim.L2Hits]+count[sim.L2Misses])
		assert.Zero(t, count[sim.FetchBytes]+count[sim.DRAMReadBytes])
	})
}

func TestNoMixOfAccessesLosesASector(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, line := drawConfig(t), drawPowerOfTwo(t, "l1.line", 32, sim.KiB)
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		retention := func() Retention { return Retention(max(random.IntN(10)-5, 0)) }
		g := oneGPU(c, 2)
		ports := []*Port{g.NewPort(0, 0), g.NewPort(1, 1)}
		var count sim.Counters
		var fetched, written [32]Sectors // by block
		for range 100 {
			block, op := random.IntN(len(written)), Operation(random.IntN(3))
			addr := device + memory.PAddr(block)*memory.PAddr(SectorBlock) + memory.PAddr(random.IntN(int(SectorBlock)))&^memory.PAddr(line-1)
			a := access(op, 0, addr, line, Hints{GL1: retention(), L2: retention(), L3: retention()})
			r := &a.Lines[0]
			if op != Read {
				r.Sectors &= Sectors(random.Uint32()) | SectorsOf(addr, 1)
				written[block] |= r.Sectors
			}
			if op == Read {
				fetched[block] |= r.Sectors &^ written[block]
			}
			ports[random.IntN(2)].Send(0, a, &count)
		}
		queued := drain(g, &count)
		var read, stored uint64
		for block := range written {
			read += uint64(fetched[block].bytes())
			stored += uint64(written[block].bytes())
		}
		assert.GreaterOrEqual(t, count[sim.FetchBytes], read)
		assert.GreaterOrEqual(t, count[sim.DRAMReadBytes], read)
		assert.GreaterOrEqual(t, count[sim.WriteBytes], stored)
		assert.GreaterOrEqual(t, count[sim.DRAMWriteBytes]+queued, stored)
	})
}

func TestAStreamOfHostMemoryCrossesTheLinkOnceAndWithinItsPeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, line := drawConfig(t), drawPowerOfTwo(t, "l1.line", 32, sim.KiB)
		links := memory.DefaultLinksConfig()
		links.PCIe.Bandwidth, links.PCIe.Payload = drawRate(t, "pcie"), drawPowerOfTwo(t, "payload", 32, 4*sim.KiB)
		links.PCIe.Header, links.PCIe.Latency = 0, 0
		host := memory.DefaultHostConfig().DRAM
		g := NewSystem(sim.NewEngine(), host, NewLinks(1, links)).AddGPU(c, testClock, 1)
		var count sim.Counters
		took := stream(g.NewPort(0, 0), Operation(rapid.IntRange(0, 1).Draw(t, "write")), 0, line, &count)
		assert.EqualValues(t, streamSize, count[sim.FetchBytes]+count[sim.WriteBytes])
		assertWithinPeak(t, "pcie", took, float64(links.PCIe.Bandwidth))
		assertWithinPeak(t, "host dram", took, float64(host.Bandwidth))
	})
}

func TestHalvesOfALineFromTwoXCDsAreWrittenOnce(t *testing.T) {
	g := oneGPU(memory.DefaultConfig(), 2)
	var count sim.Counters
	g.NewPort(0, 0).store(0, 0, device, 64, &count)
	g.NewPort(1, 1).store(0, 0, device+64, 64, &count)
	g.Release(later, memory.ScopeAgent, &count)
	assert.EqualValues(t, 128, count[sim.WriteBytes])
}

func TestReadingWhatAWriteLeftOutOfALineFetchesIt(t *testing.T) {
	p := oneGPU(memory.DefaultConfig(), 1).NewPort(0, 0)
	var count sim.Counters
	p.store(0, 0, device, 64, &count)
	p.load(0, later, device, 64, &count)
	assert.Zero(t, count[sim.FetchBytes])
	p.load(0, later, device+64, 64, &count)
	assert.EqualValues(t, 128, count[sim.FetchBytes])
}
