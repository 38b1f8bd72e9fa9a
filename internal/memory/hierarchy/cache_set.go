package hierarchy

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
)

// This file packs a set's state so that the host compares and reorders all of its ways at once.

// waySet has a bit for each way.
type waySet uint16

func only(way int) waySet { return 1 << (way & (memory.MaxWays - 1)) }

func (w waySet) has(way int) bool { return w&only(way) != 0 }

func (w waySet) count() int { return bits.OnesCount16(uint16(w)) }

// set is what a lookup needs, in 32 bytes.
type set struct {
	fingerprints [2]uint64 // a byte for each way
	// order has a way in each nibble. The kept ways are lowest, the most recently used first.
	// Then come the streamed ways, the newest first, and then those that are empty.
	order  uint64
	epoch  uint16
	dirty  waySet
	kept   waySet
	listed bool // in Cache.dirtySets
	used   bool // written before anything is read, so that a fresh host page faults once and not twice
}

const (
	everyNibble = 0x1111111111111111
	everyByte   = 0x0101010101010101
)

// reset empties the set, so that way 0 is filled first.
func (s *set) reset(ways uint8, epoch uint16) {
	const descending = 0x0123456789abcdef
	*s = set{order: descending >> ((memory.MaxWays - ways) * 4), epoch: epoch, listed: s.listed}
}

// wayAt returns the way that so many others are younger than.
func (s *set) wayAt(age int) int { return int(s.order >> (age * 4 & 63) & 15) }

// through returns the mask of order's nibbles up to and including a way's.
func (s *set) through(way int) uint64 {
	x := s.order ^ uint64(way)*everyNibble
	zeroNibbles := (x - everyNibble) &^ x & (8 * everyNibble)
	return uint64(2)<<(bits.TrailingZeros64(zeroNibbles)&63) - 1
}

// promote makes a way the most recently used.
func (s *set) promote(way int) {
	younger := s.through(way)
	s.order = s.order&^younger | s.order<<4&younger | uint64(way)
	s.kept |= only(way)
}

// stream makes a way the newest of those that are not kept.
func (s *set) stream(way int) {
	s.kept &^= only(way)
	s.moveTo(way, s.kept.count())
}

func (s *set) moveTo(way, age int) {
	before := s.through(way) >> 4
	others := s.order&before | s.order>>4&^before
	shift := age * 4 & 63
	before = 1<<shift - 1
	s.order = others&before | uint64(way)<<shift | others&^before<<4
}

// empty is the fingerprint of a way that holds no line.
const empty = 0

// fingerprint hashes a line number to a byte whose top bit is set.
func fingerprint(line uint64) uint64 { return line*goldenRatio>>57 | 0x80 }

func (s *set) setFingerprint(way int, fingerprint uint64) {
	word, shift := &s.fingerprints[way>>3&1], way&7*8
	*word = *word&^(0xff<<shift) | fingerprint<<shift
}

// install puts a line in a way, whose tag it takes.
func (s *set) install(way int, tag *Tag, line uint64) {
	s.setFingerprint(way, fingerprint(line))
	tag.state = line
}

// candidates flags the ways that may hold a line. The two halves' flags are interleaved in one word.
func (s *set) candidates(line uint64) uint64 {
	wanted := fingerprint(line) * everyByte
	return zeroBytes(s.fingerprints[0]^wanted)>>7 | zeroBytes(s.fingerprints[1]^wanted)>>6
}

// zeroBytes sets the top bit of each byte that is zero, and may set that of a byte of 1 above it.
func zeroBytes(x uint64) uint64 { return (x - everyByte) &^ x & (0x80 * everyByte) }

func firstWay(candidates uint64) int {
	at := bits.TrailingZeros64(candidates)
	return at>>3 | at&1<<3
}
