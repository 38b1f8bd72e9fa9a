package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// VirtualPage is what a TLB looks up: the number of a 4 KiB page, below the identifier of its address space.
type VirtualPage uint64

const (
	// VirtualPages is how many pages an address space has.
	VirtualPages   = 1 << (pageNumberBits - 1)
	pageNumberBits = 36

	pageNumber VirtualPage = 1<<pageNumberBits - 1
	// hostEntry tells entries for host memory from those for a GPU's, which may cover another size.
	hostEntry VirtualPage = 1 << (pageNumberBits - 1)
	noEntry               = ^VirtualPage(0)
)

// utcl1 is a CU's TLB.
type utcl1 struct {
	entries Cache
	// The most recent entry needs no lookup.
	last      VirtualPage
	lastReady sim.Time
	nextMiss  sim.Time // when one may start
}

// utcl2 is an XCD's TLB, and its page walkers.
type utcl2 struct {
	entries Cache
	walkers Calendar
}

// newTLB returns a cache of page numbers.
func newTLB(entries int) Cache {
	tlb := NewCache(memory.CacheConfig{Size: sim.Bytes(entries), Ways: min(entries, memory.MaxWays), Line: 1})
	tlb.lineMask = ^uint64(0)
	return tlb
}

// entryOf returns the tag of the entry that covers a request.
func (g *GPU) entryOf(r *Request) VirtualPage {
	space, number := r.Page&^pageNumber, r.Page&pageNumber
	if r.Addr.Home() == sim.Host {
		return space | hostEntry | number>>(g.hostEntryShift&63)
	}
	return space | number>>(g.entryShift&63)
}

// translate returns when a request's translation is at hand.
func (p *Port) translate(now, at sim.Time, r *Request, count *sim.Counters) sim.Time {
	if entry := p.gpu.entryOf(r); entry != p.tlb.last {
		tag, hit := p.tlb.entries.Touch(memory.PAddr(entry))
		if !hit {
			tag.Ready = int64(p.missTLB(now, at, entry, count))
		}
		p.tlb.last, p.tlb.lastReady = entry, sim.Time(tag.Ready)
	}
	return max(at, p.tlb.lastReady)
}

// missTLB returns when a miss in the CU's TLB is answered. With N in flight that each take T, one can start every T/N.
func (p *Port) missTLB(now, at sim.Time, entry VirtualPage, count *sim.Counters) sim.Time {
	start := max(at, p.tlb.nextMiss)
	ready := p.translateInXCD(now, start+p.gpu.tlbLatency, entry, count)
	if n := p.gpu.config.TLB.L1Misses; n > 0 {
		p.tlb.nextMiss = start + (ready-start)/sim.Time(n)
	}
	return ready
}

func (p *Port) translateInXCD(now, at sim.Time, entry VirtualPage, count *sim.Counters) sim.Time {
	g, tlb := p.gpu, &p.xcd.tlb
	count[sim.UTCL1Misses]++
	tag, hit := tlb.entries.Touch(memory.PAddr(entry))
	if !hit {
		count[sim.TLBMisses]++
		start := tlb.walkers.Reserve(now, at, g.walkInterval) - g.walkInterval
		tag.Ready = int64(start + g.config.TLB.Walk)
	}
	return max(at, sim.Time(tag.Ready))
}

// NewSpaceID returns an identifier that no TLB holds.
func (s *System) NewSpaceID() VirtualPage {
	s.spaceIDs++
	return s.spaceIDs << pageNumberBits
}
