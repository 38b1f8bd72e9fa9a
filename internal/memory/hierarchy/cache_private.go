package hierarchy

import "github.com/gfxsim/gfxsim/memory"

// notedSets is how many sets' newest lines a Private cache remembers.
const notedSets = 16

// Private is a cache of one cluster, whose waves mostly ask for the same few lines.
//
// Using the newest line of an LRU set changes nothing. So it remembers which those are, in
// far less of the host's memory than sets and tags take. It simulates just what a Cache does.
type Private struct {
	cache Cache
	// newest has, by set modulo notedSets, the last line that was used, plus one; or 0.
	newest [notedSets]uint64
}

// NewPrivate returns an empty cache whose set index is the low bits of the line number.
func NewPrivate(c memory.CacheConfig) Private { return Private{cache: NewCache(c)} }

// Touch is Cache.Touch. But it may return no tag for a hit whose Ready is at most
// past, which must not be negative and never goes back.
func (p *Private) Touch(a memory.PAddr, past int64) (tag *Tag, hit bool) {
	c := &p.cache
	line := c.lineOf(a)
	i := c.setOf(line)
	newest := &p.newest[i%notedSets]
	if *newest == line+1 {
		return nil, true
	}
	*newest = 0
	tag, hit, _ = c.lookUpIn(i, a, Keep)
	if hit && tag.Ready <= past && c.policy == nil {
		*newest = line + 1
	}
	return tag, hit
}

// PlainSets returns how many sets the cache has, if a hit does nothing but make its line the newest. Otherwise it returns 0.
func (p *Private) PlainSets() int {
	if p.cache.policy != nil {
		return 0
	}
	return int(p.cache.index.n)
}

// Invalidate is Cache.Invalidate.
func (p *Private) Invalidate() {
	clear(p.newest[:])
	p.cache.Invalidate()
}
