package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The L2 caches of several XCDs are not coherent, so none of them can carry out an atomic.
// They pass it on to memory, where all the GPU's atomics on one line take turns.

// atomicUnits is how many lines can be in the middle of an atomic. It is too many to limit a rate.
const atomicUnits = 1024

// memoryAtomics has a calendar for each group of lines. It is made when first needed.
type memoryAtomics struct {
	unitOf spread
	units  []Calendar
}

// passesAtomic reports whether L2 leaves an atomic at an address to memory.
func (g *GPU) passesAtomic(a memory.PAddr) bool {
	return g.config.MemoryAtomic > 0 && g.isLocal(a)
}

// passAtomic returns when memory has carried out an atomic. It counts as a write, as on hardware.
func (x *xcd) passAtomic(now, at sim.Time, words span, rounds uint8, hints *Hints, count *sim.Counters) sim.Time {
	g, h := x.gpu, x.gpu.homeOf(words.addr)
	x.l2.Drop(words.addr)
	count[sim.L2Misses]++

	var back sim.Time // were the line free
	if l3 := h.l3; l3 != nil && l3.has(words.addr) {
		back = at + l3.latency
	} else {
		back = h.read(now, at, words, hints.L3, count)
	}
	accepted := x.writeOut(now, at, writeBack{words, hints.L3}, count)

	busy := sim.Time(rounds) * g.config.MemoryAtomic
	wait := g.atomicUnit(h.atomics, x.l2.lineOf(words.addr)).Reserve(now, accepted, busy) - at
	return back + wait + x.l2.latency
}

func (g *GPU) atomicUnit(m *memoryAtomics, line uint64) *Calendar {
	if m.units == nil {
		m.unitOf = newSpread(atomicUnits, true)
		m.units = make([]Calendar, atomicUnits)
		for i := range m.units {
			m.units[i] = NewCalendar(g.config.MemoryAtomic)
		}
	}
	unit, _ := m.unitOf.of(line)
	return &m.units[unit]
}

// has reports whether a line is present, and changes nothing.
func (c *Cache) has(a memory.PAddr) bool {
	line := c.lineOf(a)
	i := c.setOf(line)
	return c.sets != nil && c.sets[i].epoch == c.epoch && c.confirm(i, line, c.sets[i].candidates(line)) != absent
}
