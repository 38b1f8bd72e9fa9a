package memory

import (
	"cmp"
	"math/bits"
)

const maxWays = 16

// Cache is the tags of a set-associative cache. It holds no
// data, and costs no memory until it is used.
type Cache struct {
	sets []set
	// tags is way-major, so that a stream of lines walks through host memory in order.
	tags        []Tag
	index, runs spread
	mix         mixing
	dirtyWays   uint8 // most in a set, or 0 for all
	shift       uint8 // log2 of the line size
	ways        uint8
	epoch       uint32 // sets of another epoch are empty, which makes invalidation free

	dirtySets []uint32
	policy    Policy // nil for LRU
}

// Tag is one line's entry.
type Tag struct {
	line uint64
	// Ready is when the line's data arrives, in the unit of the cache's owner.
	Ready int64
}

// set packs what a lookup needs into 32 bytes, and compares eight ways at a time.
type set struct {
	prints [2]uint64 // a byte of each way's line number, hashed; 0 if empty
	order  uint64    // a way in each nibble, most recently used lowest
	epoch  uint32
	dirty  uint16
	listed bool // in dirtySets
	used   bool // written before anything is read, so that a fresh page faults once and not twice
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
	cache := Cache{index: newSpread(sets, hashed), shift: c.Line.Log2(), ways: uint8(c.Ways), epoch: 1}
	if build, err := policies.Get(cmp.Or(c.Policy, lru)); err == nil { // Validate reports an error
		cache.policy = build(sets, c.Ways)
	}
	return cache
}

// Invalidate drops every line, dirty or not.
func (c *Cache) Invalidate() { c.epoch++ }

// Touch makes a line the most recently used, allocating it if it is absent.
func (c *Cache) Touch(a PAddr) (tag *Tag, hit bool) {
	tag, hit, _ = c.access(a, false)
	return tag, hit
}

// Drop invalidates a line if it is present.
func (c *Cache) Drop(a PAddr) {
	line := uint64(a) >> (c.shift & 63)
	c.drop(c.setOf(line), line)
}

func (c *Cache) drop(i, line uint64) {
	if c.sets != nil && c.sets[i].epoch == c.epoch {
		if way := c.find(i, line); way >= 0 {
			c.sets[i].prints[way>>3] &^= 0xff << (way & 7 * 8)
		}
	}
}

// noVictim is not the address of any line.
const noVictim = ^PAddr(0)

// access is Touch, which also marks a written line and returns a dirty line that must be written back.
func (c *Cache) access(a PAddr, write bool) (tag *Tag, hit bool, victim PAddr) {
	line := uint64(a) >> (c.shift & 63)
	i := c.setOf(line)
	if i >= uint64(len(c.sets)) {
		c.allocate()
	}
	s := &c.sets[i]
	if s.used = true; s.epoch != c.epoch {
		// Way 0 is evicted first.
		*s = set{order: 0x0123456789abcdef >> ((maxWays - c.ways) * 4), epoch: c.epoch, listed: s.listed}
	}
	way := c.find(i, line)
	hit, victim = way >= 0, noVictim
	if !hit {
		way = c.oldest(s)
	}
	if c.policy != nil {
		if full := byte(s.prints[way>>3]>>(way&7*8)) != 0; !hit && full {
			way = int(uint(c.policy.Victim(int(i))) % uint(c.ways))
		}
		c.policy.Touch(int(i), way, a, hit)
	}
	tag = &c.tags[uint64(way)*c.index.n+i]
	bit := uint16(1) << (way & 15)
	if !hit {
		if s.dirty&bit != 0 {
			victim, s.dirty = PAddr(tag.line<<(c.shift&63)), s.dirty&^bit
		}
		word, at := &s.prints[way>>3&1], way&7*8
		*word = *word&^(0xff<<at) | fingerprint(line)<<at
		tag.line = line
	}
	const nibbles = 0x1111111111111111
	x := s.order ^ uint64(way)*nibbles
	through := uint64(2)<<(bits.TrailingZeros64((x-nibbles)&^x&(8*nibbles))&63) - 1
	s.order = s.order&^through | s.order<<4&through | uint64(way)
	if write {
		s.dirty |= bit
		if !s.listed {
			s.listed, c.dirtySets = true, append(c.dirtySets, uint32(i))
		}
		if c.dirtyWays != 0 && bits.OnesCount16(s.dirty) > int(c.dirtyWays) {
			victim = c.cleanOldest(s, i)
		}
	}
	return tag, hit, victim
}

// cleanOldest returns the least recently used of a set's dirty lines, and leaves it present.
func (c *Cache) cleanOldest(s *set, i uint64) PAddr {
	for age := c.ways - 1; ; age-- {
		if way := s.order >> (age * 4 & 63) & 15; s.dirty>>way&1 != 0 {
			s.dirty &^= 1 << way
			return PAddr(c.tags[way*c.index.n+i].line << (c.shift & 63))
		}
	}
}

func fingerprint(line uint64) uint64 { return line*goldenRatio>>57 | 0x80 }

// find returns the way of set i that holds a line, or -1.
func (c *Cache) find(i, line uint64) int {
	for found := c.sets[i].candidates(line); found != 0; found &= found - 1 {
		if way := firstWay(found); c.tags[uint64(way)*c.index.n+i].line == line {
			return way
		}
	}
	return -1
}

// candidates flags the ways that may hold a line. The two halves' flags are interleaved in one word.
func (s *set) candidates(line uint64) uint64 {
	const bytes = 0x0101010101010101
	wanted := fingerprint(line) * bytes
	low, high := s.prints[0]^wanted, s.prints[1]^wanted
	return ((low-bytes)&^low&(0x80*bytes))>>7 | ((high-bytes)&^high&(0x80*bytes))>>6
}

func firstWay(candidates uint64) int {
	at := bits.TrailingZeros64(candidates)
	return at>>3 | at&1<<3
}

func (c *Cache) oldest(s *set) int { return int(s.order >> ((c.ways - 1) * 4 & 63) & 15) }

func (c *Cache) allocate() {
	c.sets = sparse[set](c, int(c.index.n))
	c.tags = sparse[Tag](c, int(c.index.n)*int(c.ways))
}

// clean hands every dirty line to write, and leaves it present.
func (c *Cache) clean(write func(PAddr)) {
	for _, i := range c.dirtySets {
		s := &c.sets[i]
		for ways := s.dirty; ways != 0 && s.epoch == c.epoch; ways &= ways - 1 {
			write(PAddr(c.tags[uint64(bits.TrailingZeros16(ways))*c.index.n+uint64(i)].line << c.shift))
		}
		s.dirty, s.listed = 0, false
	}
	c.dirtySets = c.dirtySets[:0]
}
