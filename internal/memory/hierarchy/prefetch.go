package hierarchy

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/memory"
)

// FewLines is the most that an access has if it is quicker to look up their tags than to prefetch them.
const FewLines = 8

// TagPrefetcher brings into the host's cache the tags that some requests will look up. It simulates nothing.
//
// A lookup reads a set, then a tag, then on a miss the same at the next level. Done one request at
// a time, each of those waits for the host's memory; done for many, a step at a time, they overlap.
type TagPrefetcher struct {
	inL2, inL3 []probe
	leaving    []leaver
}

type probe struct {
	cache, next *banked // next may be nil
	addr        memory.PAddr
	set         uint64
	write       bool
}

// leaver is a dirty line of L2 that a request will probably send to L3.
type leaver struct {
	l2, l3 *banked
	tag    *Tag
}

// Add notes an access that a port will get.
func (t *TagPrefetcher) Add(p *Port, lines []Request, write bool) {
	l2, l3 := p.xcd.l2, p.gpu.home.l3
	if l2.sets == nil || len(lines) == 0 {
		return
	}
	if l3 != nil && l3.sets == nil {
		l3 = nil
	}
	p.fetchTLB(&lines[0])
	for i := range lines {
		t.inL2 = append(t.inL2, probe{l2, l3, lines[i].Addr, l2.fetchSet(lines[i].Addr), write})
	}
}

func (p *Port) fetchTLB(r *Request) {
	const usualTags = 8 // the ways that fill first
	if tlb := &p.tlb.entries; p.gpu.entryOf(r) != p.tlb.last {
		prefetch.Slice(tlb.sets)
		prefetch.Slice(tlb.tags[:min(usualTags, len(tlb.tags))])
	}
}

// Len returns how many lines have been added.
func (t *TagPrefetcher) Len() int { return len(t.inL2) }

// Run finishes with the accesses, and forgets them.
func (t *TagPrefetcher) Run() {
	for i := range t.inL2 {
		p := &t.inL2[i]
		if p.cache.fetchTag(p.set, p.addr) || p.next == nil {
			continue
		}
		if !p.write {
			t.addToL3(p.next, p.addr)
		}
		if tag := p.cache.fetchLeaver(p.set, p.write); tag != nil {
			t.leaving = append(t.leaving, leaver{p.cache, p.next, tag})
		}
	}
	for _, l := range t.leaving {
		t.addToL3(l.l3, l.l2.addrOf(l.tag))
	}
	for i := range t.inL3 {
		p := &t.inL3[i]
		p.cache.fetchTag(p.set, p.addr)
	}
	t.inL2 = t.inL2[:0]
	t.inL3 = t.inL3[:0]
	t.leaving = t.leaving[:0]
}

func (t *TagPrefetcher) addToL3(l3 *banked, a memory.PAddr) {
	t.inL3 = append(t.inL3, probe{cache: l3, addr: a, set: l3.fetchSet(a)})
}

// fetchLeaver fetches the tag of the line that a miss in set i would write back, if there is one.
func (c *Cache) fetchLeaver(i uint64, write bool) *Tag {
	s := &c.sets[i]
	if s.dirty == 0 || s.epoch != c.epoch {
		return nil
	}
	if oldest := c.oldest(s); s.dirty.has(oldest) {
		return c.tag(i, oldest)
	}
	if !write || s.dirty.count() < c.dirtyWays {
		return nil
	}
	tag := c.tag(i, c.oldestOf(s, s.dirty))
	prefetch.Line(tag)
	return tag
}

// fetchSet returns the set of an address, and starts to bring it into the host's cache.
func (c *Cache) fetchSet(a memory.PAddr) uint64 {
	i := c.setOf(c.lineOf(a))
	if i < uint64(len(c.sets)) {
		prefetch.Line(&c.sets[i])
	}
	return i
}

// prefetchWriteOut is given the lines that L2 has yet to write back. It fetches L3's set for one of them, and its tag for a nearer one.
func (g *GPU) prefetchWriteOut(lines []writeBack) {
	const distance = 8
	if l3 := g.home.l3; l3 != nil && l3.sets != nil && len(lines) > 2*distance {
		l3.fetchSet(lines[2*distance].addr)
		near := lines[distance].addr
		l3.fetchTag(l3.setOf(l3.lineOf(near)), near)
	}
}

// setsAhead is how many lines before its lookup a line's set is fetched.
const setsAhead = 4

// setFinder gives the sets of some lines in turn, each of which it has fetched a few lines earlier.
type setFinder [setsAhead]uint64

func (f *setFinder) begin(c *Cache, lines []Request) {
	for i := range lines[:min(len(lines), setsAhead)] {
		f[i] = c.fetchSet(lines[i].Addr)
	}
}

func (f *setFinder) next(c *Cache, lines []Request, i int) uint64 {
	slot := &f[uint(i)%setsAhead]
	set := *slot
	if i+setsAhead < len(lines) {
		*slot = c.fetchSet(lines[i+setsAhead].Addr)
	}
	return set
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

// PrefetchIfBusy starts to bring the cache's sets into the host's cache, if it has looked up enough lines since the last call.
func (v *VectorCache) PrefetchIfBusy() {
	if 2*v.lookups >= len(v.lists) {
		prefetch.Slice(v.lists)
		prefetch.Slice(v.cache.sets)
	}
	v.lookups /= 4
}

// MostlyMisses reports whether much of the last large access to the port's L2 missed there.
func (p *Port) MostlyMisses() bool { return p.xcd.mostlyMisses }

// PrefetchCalendars starts to fetch the pages that the GPU's channels will probably book next.
func (p *Port) PrefetchCalendars() {
	for _, x := range p.gpu.xcds {
		prefetchBuses(x.l2.channels)
	}
	h := p.gpu.home
	if h.l3 != nil {
		prefetchBuses(h.l3.channels)
	}
	prefetchBuses(h.dram.buses)
}

func prefetchBuses(buses []bus) {
	const pages = 16
	for i := range buses {
		if c := &buses[i].Calendar; int(c.latest) < len(c.pages) {
			prefetch.Slice(c.pages[c.latest:min(int(c.latest)+pages, len(c.pages))])
		}
	}
}
