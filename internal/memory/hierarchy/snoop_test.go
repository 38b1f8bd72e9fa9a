package hierarchy

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

func TestAReleaseDropsOtherXCDsCopies(t *testing.T) {
	g := oneGPU(memory.DefaultConfig(), 2)
	writer, reader := g.NewPort(0, 0), g.NewPort(1, 1)
	var count, stale, own sim.Counters
	reader.load(0, 0, device, 128, &count)
	writer.store(0, later, device, 128, &count)
	g.Release(2*later, memory.ScopeAgent, &count)
	reader.load(0, 3*later, device, 128, &stale)
	writer.load(0, 3*later, device, 128, &own)
	assert.EqualValues(t, 0, stale[sim.L2Hits])
	assert.EqualValues(t, 1, own[sim.L2Hits])
}

func TestAnEvictionDropsOtherXCDsCopies(t *testing.T) {
	c := memory.DefaultConfig()
	c.L2.Size = 64 * sim.KiB
	g := oneGPU(c, 10)
	writer := g.NewPort(0, 0)
	readers := []*Port{g.NewPort(1, 1), g.NewPort(8, 8), g.NewPort(9, 9)} // two are beyond the bits of an xcdSet
	var count, stale sim.Counters
	for _, reader := range readers {
		reader.load(0, 0, device, 128, &count)
	}
	for a := device; a < device+memory.PAddr(4*c.L2.Size); a += 128 {
		writer.store(0, later, a, 128, &count)
	}
	for _, reader := range readers {
		reader.load(0, 2*later, device, 128, &stale)
	}
	assert.EqualValues(t, 0, stale[sim.L2Hits])
	assert.EqualValues(t, len(readers), stale[sim.L2Misses])
}

func TestAnL2GivesUpOneLineAtATime(t *testing.T) {
	const lines, cycles = 10000, 100
	release := func(reads bool, holders ...int) float64 {
		c := memory.DefaultConfig()
		c.ProbeCycles = cycles
		g := oneGPU(c, 3)
		ports := []*Port{g.NewPort(0, 0), g.NewPort(1, 1), g.NewPort(2, 2)}
		var count sim.Counters
		for i := range lines {
			a := device + memory.PAddr(128*i)
			if holder := ports[holders[i%len(holders)]]; reads {
				holder.load(0, 0, a, 128, &count)
			} else {
				holder.store(0, 0, a, 128, &count)
			}
		}
		g.Release(later/2, memory.ScopeAgent, &count)
		for i := range lines {
			ports[0].store(0, later, device+memory.PAddr(128*i), 128, &count)
		}
		return float64(g.clock.Cycle(g.Release(2*later, memory.ScopeAgent, &count) - 2*later))
	}
	assert.InEpsilon(t, lines*cycles, release(true, 1), 0.01)
	assert.InEpsilon(t, lines*cycles/2, release(true, 1, 2), 0.01, "two L2s work side by side")
	assert.Less(t, release(true, 0), lines*cycles/20.0, "the writer's own copy needs no probe")
	assert.Less(t, release(false, 1), lines*cycles/20.0, "a copy that was only written takes no time")
}
