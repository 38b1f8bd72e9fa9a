package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Tag is one line's entry.
type Tag struct {
	state uint64 // the line's number, and in a write-back cache the fields below
	// Ready is when the line's data arrives, in the unit of the cache's owner.
	Ready int64
}

// The fields of Tag.state. A line has at most eight parts: its sectors or, if it is longer than 256 bytes, its eighths.
const (
	lineBits   = 1<<47 - 1
	skipsL3    = 1 << 47 // the last write asked L3 not to keep the line
	validShift = 48      // a bit for each part that holds data
	dirtyShift = 56      // a bit for each part that memory has yet to see

	partsShift = 3
	allParts   = 1<<(1<<partsShift) - 1
)

// writeBack is the dirty sectors of a line, which may be none.
type writeBack struct {
	span
	l3 Retention
}

// fill notes that the whole line is on its way.
func (t *Tag) fill(ready sim.Time) {
	t.state |= allParts << validShift
	t.Ready = int64(ready)
}

// holds reports whether a line that is present has the data of some sectors. One that a write allocated may not.
func (c *Cache) holds(t *Tag, wanted span) bool {
	valid := uint8(t.state >> validShift)
	if valid == allParts {
		return true
	}
	touched, _ := c.partsOf(wanted)
	return touched&^valid == 0
}

func (c *Cache) noteWrite(t *Tag, written span, l3 Retention) {
	touched, covered := c.partsOf(written)
	t.state = t.state&^skipsL3 | uint64(covered)<<validShift | uint64(touched)<<dirtyShift
	if l3 != Keep {
		t.state |= skipsL3
	}
}

func (c *Cache) addrOf(t *Tag) memory.PAddr {
	return memory.PAddr(t.state & lineBits << (c.shift & 63))
}

// takeDirty marks a way clean, and returns what was dirty.
func (c *Cache) takeDirty(s *set, way int, t *Tag) writeBack {
	line := writeBack{span: c.sectorsOf(c.addrOf(t), uint8(t.state>>dirtyShift))}
	if t.state&skipsL3 != 0 {
		line.l3 = Evict
	}
	t.state &^= allParts << dirtyShift
	s.dirty &^= only(way)
	return line
}

// sectorsPerPart is 0 or 1 if each part is a sector.
func (c *Cache) sectorsPerPart() uint { return 1 << (c.shift & 63) >> partsShift / uint(SectorSize) }

// partsOf returns the parts of a line in which a span has any sector, and those in which it has all.
func (c *Cache) partsOf(s span) (touched, covered uint8) {
	sectors, n := s.sectors>>sectorOf(s.addr), c.sectorsPerPart()
	if n <= 1 {
		return uint8(sectors), uint8(sectors)
	}
	whole := Sectors(1)<<n - 1
	for part := uint8(1); sectors != 0; part <<= 1 {
		if sectors&whole != 0 {
			touched |= part
		}
		if sectors&whole == whole {
			covered |= part
		}
		sectors >>= n
	}
	return touched, covered
}

// sectorsOf is the reverse of partsOf.
func (c *Cache) sectorsOf(line memory.PAddr, parts uint8) span {
	sectors := Sectors(parts)
	if n := c.sectorsPerPart(); n > 1 {
		sectors = 0
		for whole := Sectors(1)<<n - 1; parts != 0; parts >>= 1 {
			sectors |= whole * Sectors(parts&1)
			whole <<= n
		}
	}
	return span{line, sectors << sectorOf(line)}
}
