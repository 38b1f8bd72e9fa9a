package shader

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
)

// Tiled and strided accesses repeat a few patterns of offsets, from ever different bases.
// This file remembers what Access.Lines and Banks.Cost gave for them. It changes no result.

const (
	patternBits = 6
	// fewRuns is the most runs of lanes that are quicker to work out than to recall.
	fewRuns = 2
)

// Patterns remembers recent patterns. It must always be used with the same Banks.
type Patterns struct {
	// hashes has the last pattern that was seen at each place. It is kept only
	// when it comes a second time, so that a random gather costs no copy.
	hashes [1 << patternBits]uint64
	kept   [1 << patternBits]*pattern
}

type pattern struct {
	key             patternKey
	offsets         lanes.Reg
	lowest          uint32 // of the offsets
	cycles, lookups int
	lines           []Line // with addresses that count from the start of the period
}

// patternKey is all that decides the lines and the cost, but for the offsets.
type patternKey struct {
	mask  lanes.Mask
	size  uint32
	phase uint32 // of the lowest address in its period
}

// Coalesce appends a.Lines to dst, and gives b.Cost too. A nil Patterns remembers nothing.
func (m *Patterns) Coalesce(a *Access, b *Banks, dst []Line) (lines []Line, cycles, lookups int) {
	o := &a.offsets
	if m == nil || a.shape != indexed || a.step != 0 || a.Kind >= Atomic || bits.OnesCount64(uint64(o.Heads())) <= fewRuns {
		return coalesce(a, b, dst)
	}
	// Moving an access by a whole period keeps each lane's sector and banks.
	period := max(memory.PAddr(hierarchy.SectorBlock), TagBanks<<b.LineShift)
	lowest := a.run + memory.PAddr(a.start)
	base := lowest &^ (period - 1)
	key := patternKey{mask: o.Mask, size: o.Size, phase: uint32(lowest - base)}

	const multiplier = 0x9e3779b97f4a7c15
	hash := (uint64(o.Heads())*multiplier ^ a.extent<<16 ^ uint64(key.phase)) * multiplier
	place := hash >> (64 - patternBits)
	if m.hashes[place] != hash {
		m.hashes[place] = hash
		return coalesce(a, b, dst)
	}
	if m.kept[place] == nil {
		m.kept[place] = new(pattern)
	}
	p := m.kept[place]
	if p.key != key || !lanes.Shifted(&o.At, &p.offsets, o.Min-p.lowest, o.Mask) {
		p.key, p.lowest = key, o.Min
		p.offsets = o.At
		p.lines, p.cycles, p.lookups = coalesce(a, b, p.lines[:0])
		for i := range p.lines {
			p.lines[i].Addr -= base
		}
	}
	lines = slices.Grow(dst, len(p.lines))[:len(dst)+len(p.lines)]
	moved := lines[len(dst):][:len(p.lines)]
	for i, line := range p.lines {
		line.Addr += base
		moved[i] = line
	}
	return lines, p.cycles, p.lookups
}

func coalesce(a *Access, b *Banks, dst []Line) (lines []Line, cycles, lookups int) {
	cycles, lookups = b.Cost(a)
	return a.Lines(dst, b.LineShift), cycles, lookups
}
