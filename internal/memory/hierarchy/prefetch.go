package hierarchy

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/memory"
)

// TagPrefetcher brings into the host's cache the tags that some requests will look up. It simulates nothing.
//
// A lookup reads a set, then a tag, then on a miss the same at the next level. Done one request at
// a time, each of those waits for the host's memory; done for many, a step at a time, they overlap.
type TagPrefetcher struct {
	probes []probe
}

type probe struct {
	cache, next *banked // next may be nil
	addr        memory.PAddr
	set         uint64
}

// Add notes a request that a port will get.
func (t *TagPrefetcher) Add(p *Port, a memory.PAddr) {
	if l2 := p.xcd.l2; l2.sets != nil {
		t.probes = append(t.probes, probe{l2, p.gpu.home.l3, a, l2.fetchSet(a)})
	}
}

// Len returns how many requests have been added.
func (t *TagPrefetcher) Len() int { return len(t.probes) }

// Run finishes with the requests, and forgets them.
func (t *TagPrefetcher) Run() {
	for probes := t.probes; len(probes) > 0; {
		misses := probes[:0]
		for _, p := range probes {
			if !p.cache.fetchTag(p.set, p.addr) && p.next != nil && p.next.sets != nil {
				misses = append(misses, probe{p.next, nil, p.addr, p.next.fetchSet(p.addr)})
			}
		}
		probes = misses
	}
	t.probes = t.probes[:0]
}

func (c *Cache) fetchSet(a memory.PAddr) uint64 {
	i := c.setOf(c.lineOf(a))
	prefetch.Line(&c.sets[i])
	return i
}

// fetchTag fetches the tag that a line probably has in set i, or else the one that it would replace.
func (c *Cache) fetchTag(i uint64, a memory.PAddr) (present bool) {
	s := &c.sets[i]
	s.used = true
	found, way := s.candidates(c.lineOf(a)), c.oldest(s)
	if found != 0 {
		way = firstWay(found)
	}
	prefetch.Line(c.tag(i, way))
	return found != 0 && s.epoch == c.epoch
}

// PrefetchSets starts to bring a small cache's sets into the host's cache.
func (c *Cache) PrefetchSets() { prefetch.Slice(c.sets) }

// PrefetchTags does the same for its tags.
func (c *Cache) PrefetchTags() { prefetch.Slice(c.tags) }
