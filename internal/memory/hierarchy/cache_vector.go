package hierarchy

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/recency"
	"github.com/gfxsim/gfxsim/memory"
)

// mostLists is the most sets that a VectorCache keeps as lists.
const mostLists = 64

// VectorCache is a CU's vector L1. That has four sets of very many ways: two bits of the
// line number pick one, and the others are folded to deal lines evenly within it.
//
// Its lines are never dirty and have no ready time. So with the usual ways and policy a set is just a
// list of addresses, which the host searches and reorders at once. That simulates what a Cache does.
type VectorCache struct {
	lists   []recency.List // or nil, if cache has the lines or nothing has been loaded
	filled  bool           // the lists, since they were emptied
	lookups int            // lately; only prefetching uses it
	cache   Cache
}

// NewVectorCache returns an empty cache.
func NewVectorCache(c memory.CacheConfig) VectorCache {
	v := VectorCache{cache: NewCache(c)}
	v.cache.mix = folded
	return v
}

func (v *VectorCache) fitsLists() bool {
	c := &v.cache
	sets := c.index.n
	return c.ways == recency.Length && sets <= mostLists && sets&(sets-1) == 0 && c.policy == nil && c.extensions == nil
}

// Misses touches some lines, and returns those that were absent, in the storage of those given.
func (v *VectorCache) Misses(lines []Request) []Request {
	if v.lists == nil {
		if !v.fitsLists() {
			return v.missesInCache(lines)
		}
		v.lists = make([]recency.List, v.cache.index.n)
	}
	v.filled = true
	v.lookups += len(lines)
	misses := 0
	for first := 0; first < len(lines); first += recency.Batch {
		batch := lines[first:min(first+recency.Batch, len(lines))]
		absent := v.touch(batch)
		if misses == first && absent+1 == 1<<len(batch) { // they stay where they are
			misses += len(batch)
			continue
		}
		for ; absent != 0; absent &= absent - 1 {
			lines[misses] = batch[bits.TrailingZeros64(absent)]
			misses++
		}
	}
	return lines[:misses]
}

func (v *VectorCache) touch(batch []Request) (absent uint64) {
	var sets [recency.Batch]uint8
	shift, last := v.cache.shift&63, uint64(len(v.lists)-1)
	for i := range batch {
		sets[i%recency.Batch] = uint8(fold(uint64(batch[i].Addr)>>shift) & last)
	}
	return recency.TouchEach(v.lists, &sets, batch)
}

func (v *VectorCache) missesInCache(lines []Request) []Request {
	misses := lines[:0]
	for _, r := range lines {
		if _, hit := v.cache.Touch(r.Addr); !hit {
			misses = append(misses, r)
		}
	}
	return misses
}

// Drop invalidates a line if it is present.
func (v *VectorCache) Drop(line memory.PAddr) {
	if v.lists == nil {
		v.cache.Drop(line)
		return
	}
	v.lists[v.cache.setOf(v.cache.lineOf(line))].Drop(uint64(line))
}

// Invalidate drops every line.
func (v *VectorCache) Invalidate() {
	if v.filled {
		clear(v.lists)
		v.filled = false
	}
	v.cache.Invalidate()
}
