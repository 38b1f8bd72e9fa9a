package hierarchy

import (
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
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

	dirtyWays  int // most in a set
	dirtySets  []uint32
	policy     memory.Policy    // nil for LRU
	extensions *cacheExtensions // or nil
}

// NewCache returns an empty cache whose set index is the low bits of the line number.
func NewCache(c memory.CacheConfig) Cache { return newCache(c, false) }

func newCache(c memory.CacheConfig, hashed bool) Cache {
	sets := int(c.Size/c.Line) / c.Ways
	return Cache{
		index: newSpread(sets, hashed), lineMask: lineBits, shift: c.Line.Log2(),
		ways: uint8(c.Ways), dirtyWays: c.Ways, epoch: 1, policy: c.BuildPolicy(sets),
	}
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
func (c *Cache) Touch(a memory.PAddr) (tag *Tag, hit bool) {
	tag, hit, _ = c.lookUp(a, Keep)
	return tag, hit
}

// Drop invalidates a line, and reports whether it was present.
func (c *Cache) Drop(a memory.PAddr) bool {
	line := c.lineOf(a)
	return c.drop(c.setOf(line), line)
}

// drop leaves a dirty line's tag, so that its data is still written back.
func (c *Cache) drop(i, line uint64) bool {
	if c.sets == nil || c.sets[i].epoch != c.epoch {
		return false
	}
	way := c.confirm(i, line, c.sets[i].candidates(line))
	if way != absent {
		c.sets[i].setFingerprint(way, empty)
		c.demote(&c.sets[i], way)
	}
	return way != absent
}

func (c *Cache) lineOf(a memory.PAddr) uint64 { return uint64(a) >> (c.shift & 63) }

func (c *Cache) tag(set uint64, way int) *Tag { return &c.tags[uint64(way)*c.index.n+set] }

// lookUp returns a line's tag, and whether the line was there. If it was not, and the retention
// allocates nothing, the tag is nil. victim is what must be written back of a line that was replaced.
func (c *Cache) lookUp(a memory.PAddr, keep Retention) (tag *Tag, present bool, victim writeBack) {
	return c.lookUpIn(c.setOf(c.lineOf(a)), a, keep)
}

// lookUpIn is lookUp for a caller that knows the set.
func (c *Cache) lookUpIn(i uint64, a memory.PAddr, keep Retention) (tag *Tag, present bool, victim writeBack) {
	line := c.lineOf(a)
	if i >= uint64(len(c.sets)) {
		c.allocate()
	}
	s := &c.sets[i]
	s.used = true
	if s.epoch != c.epoch {
		s.reset(c.ways, c.epoch)
	}
	way := absent
	if found := s.candidates(line); found != 0 {
		way = c.confirm(i, line, found)
	}
	present = way != absent
	if keep != Keep || c.policy != nil {
		return c.lookUpHinted(i, way, a, keep)
	}
	if !present {
		way = c.oldest(s)
	}
	s.promote(way)
	tag = c.use(i, way)
	if !present {
		if s.dirty.has(way) {
			victim = c.takeDirty(s, way, tag)
		}
		s.install(way, tag, line)
	}
	return tag, present, victim
}

// lookUpHinted goes on from the search of set i, for a request with a hint or a cache with a Policy.
func (c *Cache) lookUpHinted(i uint64, way int, a memory.PAddr, keep Retention) (tag *Tag, present bool, victim writeBack) {
	s, line := &c.sets[i], c.lineOf(a)
	present = way != absent
	if keep == Bypass {
		c.drop(i, line)
		present = false
	}
	if !present {
		if keep > Stream {
			return nil, false, victim
		}
		way = c.oldest(s)
	}
	if c.policy != nil {
		way = c.askPolicy(i, way, a, present)
	}
	switch {
	case keep == Keep:
		s.promote(way)
	case keep == Evict:
		c.demote(s, way)
	case !present:
		s.stream(way)
	}
	tag = c.use(i, way)
	if !present {
		if s.dirty.has(way) {
			victim = c.takeDirty(s, way, tag)
		}
		s.install(way, tag, line)
	}
	return tag, present, victim
}

// use returns a way's tag, and remembers its place for markDirty.
func (c *Cache) use(set uint64, way int) *Tag {
	c.lastSet, c.lastWay = uint32(set), uint8(way)
	return c.tag(set, way)
}

// askPolicy returns the way to use. A way that is empty or streamed is replaced without asking.
func (c *Cache) askPolicy(set uint64, way int, a memory.PAddr, present bool) int {
	if !present && c.sets[set].kept.has(way) {
		way = c.policy.Victim(int(set))
	}
	c.policy.Touch(int(set), way, a, present)
	return way
}

// absent is the way of a line that a set does not hold.
const absent = -1

// confirm returns which of the candidate ways of set i holds a line.
func (c *Cache) confirm(i, line, candidates uint64) int {
	for ; candidates != 0; candidates &= candidates - 1 {
		if way := firstWay(candidates); c.tag(i, way).state&c.lineMask == line {
			return way
		}
	}
	return absent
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
	other := c.oldestOf(s, s.dirty&^only(way))
	return c.takeDirty(s, other, c.tag(uint64(c.lastSet), other))
}

// oldestOf returns the least recently used of some ways, of which there must be one.
func (c *Cache) oldestOf(s *set, ways waySet) int {
	for age := int(c.ways) - 1; ; age-- {
		if way := s.wayAt(age); ways.has(way) {
			return way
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
