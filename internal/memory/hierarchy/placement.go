package hierarchy

import "math/bits"

// mixing is what becomes of a line number before it is dealt to a set.
type mixing uint8

const (
	unmixed mixing = iota
	folded
	shuffled  // the pages of each round of sets are permuted, so that two streams do not march in step
	scattered // each page starts at a random set
	aligned   // runs of lines are dealt whole, and only the two lines of a pair may change places
)

const (
	alignedLines = 16
	pageShift    = 12
)

func (c *Cache) setOf(line uint64) uint64 {
	switch c.mix {
	case folded:
		line = fold(line)
	case aligned:
		run, round := c.runs.of(line / alignedLines)
		return run*alignedLines + line%alignedLines ^ parity(round)
	case shuffled:
		within := (pageShift - c.shift) & 63
		pages := (c.index.n - 1) >> within << within
		round := line >> (bits.TrailingZeros64(c.index.n) & 63)
		line = line&^pages | (line&pages)*(round*goldenRatio>>32|1)&pages
	case scattered:
		within := (pageShift - c.shift) & 63
		page := (line >> within) * goldenRatio
		line = (page^page>>32)*goldenRatio>>24 + line&(1<<within-1)
	}
	if n := c.index.n; c.index.rotate == 0 && n&(n-1) == 0 { // a CU's own caches, which see the most lookups
		return line & (n - 1)
	}
	i, _ := c.index.of(line)
	return i
}

// fold keeps a line number's two lowest bits, and mixes the others into those above them.
func fold(line uint64) uint64 {
	high := line >> 2
	high ^= high >> 16
	high ^= high >> 8
	high ^= high >> 4
	return (high^high>>2)<<2 | line&3
}

// parity returns 1 if an odd number of bits are set. It is quicker than bits.OnesCount64, which Go must guard with a test of the host.
func parity(x uint64) uint64 {
	x ^= x >> 1
	x ^= x >> 2
	return x & everyNibble * everyNibble >> 60 & 1
}
