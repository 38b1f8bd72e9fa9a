package memory

import (
	"cmp"
	"math"
	"math/bits"
)

// Cache is the tags of a set-associative cache. It holds no
// data, and costs no memory until it is used.
type Cache struct {
	sets []set
	// tags is way-major, so that a stream of lines walks through host memory in order.
	tags        []Tag
	lineMask    uint64 // the bits of Tag.state that name the line
	index, runs spread
	mix         mixing
	shift       uint8 // log2 of the line size
	ways        uint8
	epoch       uint16 // sets of another epoch are empty, which makes invalidation free
	// The place of the line that was looked up last.
	lastWay uint8
	lastSet uint32

	dirtyWays int // most in a set
	dirtySets []uint32
	policy    Policy // nil for LRU
}

// NewCache returns an empty cache whose set index is the low bits of the line number.
func NewCache(c CacheConfig) Cache { return newCache(c, false) }

// NewVectorCache returns an empty vector L1. That has four sets of very many ways: two bits
// of the line number pick one, and the others are folded to deal lines evenly within it.
func NewVectorCache(c CacheConfig) Cache {
	cache := NewCache(c)
	cache.mix = folded
	return cache
}

func newCache(c CacheConfig, hashed bool) Cache {
	sets := int(c.Size/c.Line) / c.Ways
	cache := Cache{
		index: newSpread(sets, hashed), lineMask: lineBits, shift: c.Line.Log2(),
		ways: uint8(c.Ways), dirtyWays: c.Ways, epoch: 1,
	}
	if build, err := policies.Get(cmp.Or(c.Policy, lru)); err == nil { // Validate reports an error
		cache.policy = build(sets, c.Ways)
	}
	return cache
}

// Invalidate drops every line, dirty or not.
func (c *Cache) Invalidate() {
	if c.epoch == math.MaxUint16 { // the numbers begin again, so no set may keep an old one
		clear(c.sets)
		c.dirtySets = c.dirtySets[:0]
		c.epoch = 0
	}
	c.epoch++
}

// Touch makes a line the most recently used, allocating it if it is absent.
func (c *Cache) Touch(a PAddr) (tag *Tag, hit bool) {
	tag, hit, _ = c.lookUp(a, Keep)
	return tag, hit
}

// Drop invalidates a line if it is present.
func (c *Cache) Drop(a PAddr) {
	line := c.lineOf(a)
	c.drop(c.setOf(line), line)
}

// drop leaves a dirty line's tag, so that its data is still written back.
func (c *Cache) drop(i, line uint64) {
	if c.sets == nil || c.sets[i].epoch != c.epoch {
		return
	}
	if way := c.find(i, line); way >= 0 {
		c.sets[i].setFingerprint(way, empty)
		c.demote(&c.sets[i], way)
	}
}

func (c *Cache) lineOf(a PAddr) uint64 { return uint64(a) >> (c.shift & 63) }

func (c *Cache) tag(set uint64, way int) *Tag { return &c.tags[uint64(way)*c.index.n+set] }

// lookUp returns a line's tag, and whether the line was there. If it was not, and the retention
// allocates nothing, the tag is nil. victim is what must be written back of a line that was replaced.
func (c *Cache) lookUp(a PAddr, keep Retention) (tag *Tag, present bool, victim writeBack) {
	line := c.lineOf(a)
	i := c.setOf(line)
	if i >= uint64(len(c.sets)) {
		c.allocate()
	}
	s := &c.sets[i]
	s.used = true
	if s.epoch != c.epoch {
		s.reset(c.ways, c.epoch)
	}
	if keep == Bypass {
		c.drop(i, line)
	}
	way := c.find(i, line)
	present = way >= 0
	if !present {
		if keep > Stream {
			return nil, false, victim
		}
		way = c.oldest(s)
	}
	if c.policy != nil {
		way = c.askPolicy(i, way, a, present)
	}
	tag = c.tag(i, way)
	c.lastSet, c.lastWay = uint32(i), uint8(way)
	if !present {
		if s.dirty.has(way) {
			victim = c.takeDirty(s, way, tag)
		}
		s.setFingerprint(way, fingerprint(line))
		tag.state = line
	}
	switch {
	case keep == Keep:
		s.promote(way)
	case keep == Evict:
		c.demote(s, way)
	case !present:
		s.stream(way)
	}
	return tag, present, victim
}

// askPolicy returns the way to use. A way that is empty or streamed is replaced without asking.
func (c *Cache) askPolicy(set uint64, way int, a PAddr, present bool) int {
	if !present && c.sets[set].kept.has(way) {
		way = int(uint(c.policy.Victim(int(set))) % uint(c.ways))
	}
	c.policy.Touch(int(set), way, a, present)
	return way
}

// find returns the way of set i that holds a line, or -1.
func (c *Cache) find(i, line uint64) int {
	for found := c.sets[i].candidates(line); found != 0; found &= found - 1 {
		if way := firstWay(found); c.tag(i, way).state&c.lineMask == line {
			return way
		}
	}
	return -1
}

func (c *Cache) oldest(s *set) int { return s.wayAt(int(c.ways) - 1) }

// demote makes a way the next to be replaced.
func (c *Cache) demote(s *set, way int) {
	s.kept &^= only(way)
	s.moveTo(way, int(c.ways)-1)
}

func (c *Cache) allocate() {
	c.sets = sparse[set](c, int(c.index.n))
	c.tags = sparse[Tag](c, int(c.index.n)*int(c.ways))
}

// markDirty notes a write to the line that was looked up last, whose tag it takes.
// If that is one dirty line too many for the set, it cleans the oldest of the others, which stays present.
func (c *Cache) markDirty(tag *Tag, written span, l3 Retention) (cleaned writeBack) {
	c.noteWrite(tag, written, l3)
	s, way := &c.sets[c.lastSet], int(c.lastWay)
	s.dirty |= only(way)
	if !s.listed {
		s.listed = true
		c.dirtySets = append(c.dirtySets, c.lastSet)
	}
	if s.dirty.count() <= c.dirtyWays {
		return cleaned
	}
	for age := int(c.ways) - 1; ; age-- {
		if other := s.wayAt(age); other != way && s.dirty.has(other) {
			return c.takeDirty(s, other, c.tag(uint64(c.lastSet), other))
		}
	}
}

// clean hands every dirty line to write, and leaves it present.
func (c *Cache) clean(write func(writeBack)) {
	for _, i := range c.dirtySets {
		s := &c.sets[i]
		for s.dirty != 0 && s.epoch == c.epoch {
			way := bits.TrailingZeros16(uint16(s.dirty))
			write(c.takeDirty(s, way, c.tag(uint64(i), way)))
		}
		s.listed = false
	}
	c.dirtySets = c.dirtySets[:0]
}
