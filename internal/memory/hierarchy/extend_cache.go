package hierarchy

import (
	"reflect"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	cachePolicies = extension.KindNamed("cache policy").Accept(reflect.TypeFor[ext.Inserter]())
	prefetchers   = extension.NewKind("prefetcher", reflect.TypeFor[ext.Prefetcher]()).Add(extension.None, "", nil).
			Count("prefetches", "lines that it asked for and the cache fetched").
			Count("useful", "of those, the lines that were used before they were replaced")
)

// The places of the prefetchers' counters.
const (
	prefetchesCounter = iota
	usefulCounter
)

// mostPrefetches bounds the lines that one access may ask for.
const mostPrefetches = 64

// Source is the instruction behind an access. Only extensions read it.
type Source struct {
	Kernel    *Kernel // or nil
	PC        memory.VAddr
	Operation ext.Operation
}

var writeBackSource = Source{Operation: ext.WriteBack}

// Kernel is the launch that an instruction belongs to.
type Kernel struct {
	Name    string
	Entry   memory.VAddr
	Process int
}

// cacheExtensions joins one cache to its policy and its prefetcher, either of which may be nil.
// It stands in as the cache's memory.Policy, so as to check the answers.
type cacheExtensions struct {
	cache       *Cache
	policy      *extension.Instance
	inserter    ext.Inserter
	replacement memory.Policy

	prefetching        *extension.Instance
	prefetcher         ext.Prefetcher
	prefetches, useful *uint64
	unused             []bool // by tag: the line was prefetched, and no access has hit it
	asked              []memory.PAddr
	wanted             []wantedLine
	allocating         bool // for one of those

	access ext.Access    // the latest
	count  *sim.Counters // of its dispatch, or nil
}

// wantedLine is a prefetch that has yet to be made.
type wantedLine struct {
	addr memory.PAddr
	at   sim.Time
}

// extend gives a cache the extensions that its keys name, if there are any. The cache must not move afterwards.
func (c *Cache) extend(set *extension.Set, site ext.Site, prefetcher string) {
	site.Sets = int(c.index.n)
	e := &cacheExtensions{cache: c}
	if in := extension.New(set, cachePolicies, site.Cache.Policy, site.Agent, site); in != nil && !in.Entry.IsBuiltIn() {
		e.policy = in
		e.inserter, _ = in.Model.(ext.Inserter)
		e.replacement, _ = in.Model.(memory.Policy)
		if build, ok := in.Model.(memory.NewPolicy); ok {
			in.Call(func() { e.replacement = build(site.Sets, site.Cache.Ways) })
		}
	}
	if e.replacement != nil {
		c.policy = e
	}
	if in := extension.New(set, prefetchers, prefetcher, site.Agent, site); in != nil {
		e.prefetching = in
		e.prefetcher, _ = in.Model.(ext.Prefetcher)
		e.prefetches, e.useful = in.KindCounter(prefetchesCounter), in.KindCounter(usefulCounter)
		e.unused = sparse[bool](e, site.Sets*site.Cache.Ways)
	}
	if e.policy != nil || e.prefetching != nil {
		c.extensions = e
	}
}

// find returns the way of set i that holds a line, or absent. It changes nothing.
func (c *Cache) find(i, line uint64) int {
	if c.sets == nil || c.sets[i].epoch != c.epoch {
		return absent
	}
	return c.confirm(i, line, c.sets[i].candidates(line))
}

// lookUp is Cache.lookUpIn as the extensions would have it. An access that reads gives the sectors that it wants.
func (e *cacheExtensions) lookUp(set uint64, wanted span, hint Retention, from Source, at sim.Time, count *sim.Counters) (*Tag, bool, writeBack) {
	c, a := e.cache, &e.access
	way := c.find(set, c.lineOf(wanted.addr))
	*a = ext.Access{Addr: wanted.addr, Set: int(set), Operation: from.Operation, Time: at, PC: from.PC}
	a.Hit = way != absent && hint != Bypass && c.holds(c.tag(set, way), wanted)
	if k := from.Kernel; k != nil {
		a.Kernel, a.Process, a.Offset = k.Name, k.Process, int64(from.PC-k.Entry)
	}
	if a.Hit && e.prefetching != nil {
		a.Prefetched = *e.isUnused(set, way)
	}
	e.count = count
	if e.inserter != nil && hint != Bypass {
		hint = e.insert(hint)
	}
	tag, present, victim := c.lookUpIn(set, wanted.addr, hint)
	if e.prefetching != nil {
		e.afterLookUp(set, tag)
	}
	e.count = nil
	return tag, present, victim
}

func (e *cacheExtensions) isUnused(set uint64, way int) *bool {
	return &e.unused[set*uint64(e.cache.ways)+uint64(way)]
}

func (e *cacheExtensions) insert(hint Retention) (keep Retention) {
	defer e.policy.Leave(e.access.Time, e.count)
	keep = hint
	shown := e.access.Operation
	switch answer := e.inserter.Insert(&e.access); {
	case answer == ext.AsUsual:
	case answer == ext.MostRecent:
		keep = Keep
	case answer == ext.LeastRecent, answer == ext.Bypass && shown == ext.Atomic:
		keep = Stream
	case answer == ext.Bypass:
		keep = NoAllocate
	default:
		e.policy.Refuse("answered %d, which is no ext.Insertion", answer)
	}
	return keep
}

func (e *cacheExtensions) Touch(set, way int, a memory.PAddr, hit bool) {
	defer e.policy.Leave(e.access.Time, e.count)
	e.replacement.Touch(set, way, a, hit)
}

func (e *cacheExtensions) Victim(set int) int {
	defer e.policy.Leave(e.access.Time, e.count)
	way := e.replacement.Victim(set)
	if way < 0 || way >= int(e.cache.ways) {
		e.policy.Refuse("chose way %d as the victim, but a set has ways 0 to %d", way, e.cache.ways-1)
		return 0
	}
	return way
}

// afterLookUp keeps track of the prefetched lines, and shows the access to the prefetcher.
func (e *cacheExtensions) afterLookUp(set uint64, tag *Tag) {
	a := &e.access
	at := a.Time
	defer e.prefetching.Leave(at, e.count)
	own := e.allocating
	if tag != nil {
		*e.isUnused(set, int(e.cache.lastWay)) = own
	}
	if a.Prefetched {
		*e.useful++
	}
	if own && tag != nil {
		*e.prefetches++
	}
	if own || a.Operation == ext.WriteBack {
		return
	}
	e.asked = e.prefetcher.Prefetch(a, e.asked[:0])
	if len(e.asked) > mostPrefetches {
		e.prefetching.Refuse("asked for %d lines at once, and the limit is %d", len(e.asked), mostPrefetches)
		return
	}
	for _, addr := range e.asked {
		e.wanted = append(e.wanted, wantedLine{addr, at})
	}
}

// eachWanted hands over, and forgets, the lines that the prefetcher has asked for and a memory's cache lacks.
func (b *banked) eachWanted(h *home, fetch func(set uint64, line span, at sim.Time)) {
	e := b.extensions
	if e == nil {
		return
	}
	for _, w := range e.wanted {
		set := b.setOf(b.lineOf(w.addr))
		if h.has(w.addr) && b.find(set, b.lineOf(w.addr)) == absent {
			fetch(set, wholeLine(w.addr-w.addr%memory.PAddr(b.line), b.line), w.at)
		}
	}
	e.wanted = e.wanted[:0]
}

// prefetch makes the prefetches that an access has caused. They follow its own lines.
func (x *xcd) prefetch(now sim.Time, count *sim.Counters) {
	h, l2, l3 := x.gpu.home, x.l2, x.gpu.home.l3
	h.source.Operation = ext.Prefetch
	l2.eachWanted(h, func(set uint64, line span, at sim.Time) {
		at = l2.book(now, at, line.addr, l2.read.time(l2.line), false, &count[sim.L2Time])
		if tag, victim := l2.extensions.allocate(set, line, h.source, at, count); tag != nil {
			room := x.evict(now, at, victim, count)
			tag.fill(max(room, x.fetch(now, at, line, Keep, count)))
		}
	})
	if l3 == nil {
		return
	}
	l3.eachWanted(h, func(set uint64, line span, at sim.Time) {
		at = l3.book(now, at, line.addr, l3.read.time(l3.line), false, &count[sim.L3Time])
		if tag, victim := l3.extensions.allocate(set, line, h.source, at, count); tag != nil {
			h.dram.write(now, at, victim.span, count)
			tag.fill(h.dram.read(now, at, line, count))
		}
	})
}

// allocate makes room for a line that the cache's own prefetcher wants. The tag is nil if the policy will not keep it.
func (e *cacheExtensions) allocate(set uint64, line span, from Source, at sim.Time, count *sim.Counters) (*Tag, writeBack) {
	e.allocating = true
	tag, _, victim := e.lookUp(set, line, Keep, from, at, count)
	e.allocating = false
	return tag, victim
}

// Extend gives a CU's or a cluster's cache the policy that its keys name. The cache must not move afterwards.
func (p *Private) Extend(g *GPU, section string, c memory.CacheConfig) {
	g.extendPrivate(&p.cache, section, c)
}

// Extend is Private.Extend.
func (v *VectorCache) Extend(g *GPU, section string, c memory.CacheConfig) {
	g.extendPrivate(&v.cache, section, c)
}

func (g *GPU) extendPrivate(cache *Cache, section string, c memory.CacheConfig) {
	cache.extend(g.system.Extensions, ext.Site{Agent: g.Agent, Section: section, Cache: c}, extension.None)
}

// IsExtended reports whether loads must go through ExtendedMisses.
func (v *VectorCache) IsExtended() bool { return v.cache.extensions != nil }

// ExtendedMisses is Misses for a cache that has an extension.
func (v *VectorCache) ExtendedMisses(lines []Request, from Source, at sim.Time, count *sim.Counters) []Request {
	c, misses := &v.cache, lines[:0]
	for _, r := range lines {
		if _, hit, _ := c.extensions.lookUp(c.setOf(c.lineOf(r.Addr)), span{addr: r.Addr}, Keep, from, at, count); !hit {
			misses = append(misses, r)
		}
	}
	return misses
}
