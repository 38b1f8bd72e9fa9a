package vm

import (
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// This file changes where pages reside, and who has entries for them. None of it takes simulated
// time or moves a byte: the caller times the copies and the driver's work. Timed waves see a change
// from their next window on, as they do another agent's store.

// PageRange is some pages of a region, counted from its first.
type PageRange struct{ First, End int }

// Size returns the bytes in the pages.
func (p PageRange) Size() sim.Bytes { return sim.Bytes(p.End-p.First) * memory.PageSize }

// Empty reports whether there are no pages.
func (p PageRange) Empty() bool { return p.End <= p.First }

// Within returns those of the pages that others hold too.
func (p PageRange) Within(others PageRange) PageRange {
	return PageRange{max(p.First, others.First), min(p.End, others.End)}
}

// PagesOf returns the region's pages that n bytes at a touch. a must be in the region.
func (r *Region) PagesOf(a memory.VAddr, n sim.Bytes) PageRange {
	first, end := r.pagesOf(a, n)
	return PageRange{first, min(end, r.pageCount())}
}

// AddressOf returns where one of the region's pages begins.
func (r *Region) AddressOf(page int) memory.VAddr {
	return (r.Base &^ memory.VAddr(memory.PageSize-1)).Add(sim.Bytes(page) * memory.PageSize)
}

// Present reports whether an agent has an entry for a page.
func (r *Region) Present(page int, by sim.Agent) bool { return r.firstAbsent(by, page, page+1) > page }

// pageRange returns the region that holds all n bytes at a, and the pages that they touch.
func (s *Space) pageRange(a memory.VAddr, n sim.Bytes) (r *Region, first, end int, err error) {
	r = s.Find(a)
	if r == nil || n == 0 || !r.Holds(a, n) {
		return nil, 0, 0, fmt.Errorf("%d bytes at %v are not within one allocation", uint64(n), a)
	}
	first, end = r.pagesOf(a, n)
	return r, first, end, nil
}

// SetPresent gives some agents entries for the pages of n bytes at a, or takes them away.
// An access to a page that has none is a PageFault with Retry.
func (s *Space) SetPresent(a memory.VAddr, n sim.Bytes, agents Agents, present bool) error {
	r, first, end, err := s.pageRange(a, n)
	if err == nil {
		r.SetPresent(PageRange{first, end}, agents, present)
	}
	return err
}

// FaultsOnDemand reports whether the space has ever had a page that was absent.
func (s *Space) FaultsOnDemand() bool { return s.faultsOnDemand }

// SetPresent is Space.SetPresent.
func (r *Region) SetPresent(pages PageRange, agents Agents, present bool) {
	if r.absent == nil && present {
		return
	}
	if r.absent == nil {
		r.absent = make([]Agents, r.pageCount())
		r.space.faultsOnDemand = true
	}
	var hadEntries Agents
	for page := pages.First; page < pages.End; page++ {
		if present {
			r.absent[page] &^= agents
		} else {
			hadEntries |= agents &^ r.absent[page]
			r.absent[page] |= agents
		}
	}
	if hadEntries != 0 {
		r.space.Shootdown()
	}
	r.followFrames()
}

// Migrate gives the pages of n bytes at a frames in an agent's memory. Those that are there already stay.
// If the memory runs out, the pages before that point have moved.
func (s *Space) Migrate(a memory.VAddr, n sim.Bytes, to sim.Agent) error {
	r, first, end, err := s.pageRange(a, n)
	if err != nil {
		return err
	}
	return r.Migrate(PageRange{first, end}, to, func(PageRange, memory.PAddr, memory.PAddr) {})
}

// Migrate is Space.Migrate. It tells moved of each run of pages whose old and new frames are both contiguous.
func (r *Region) Migrate(pages PageRange, to sim.Agent, moved func(pages PageRange, dst, src memory.PAddr)) error {
	b, home := r.backing, r.space.system.Frames(to)
	for first, end := pages.First+r.first, pages.End+r.first; first < end; {
		run, src := b.runEnd(first, end), b.frame(first)
		for src.Home() != home.Home && first < run {
			dst, n, err := home.TakeUpTo(sim.Bytes(run-first) * memory.PageSize)
			if err != nil {
				return err
			}
			next := first + int(n/memory.PageSize)
			b.giveFrames(first, next)
			b.setFrames(first, next, dst)
			moved(PageRange{first - r.first, next - r.first}, dst, src)
			first = next
			src += memory.PAddr(n)
		}
		first = run
	}
	return nil
}

// Residence returns whose memory holds the first of some pages, and as many of them as lie there without a break.
func (r *Region) Residence(pages PageRange) (sim.Agent, PageRange) {
	if r.frames == nil {
		return r.Home(), pages
	}
	home, end := r.frames[pages.First].Home(), pages.First+1
	for end < pages.End && r.frames[end].Home() == home {
		end++
	}
	return home, PageRange{pages.First, end}
}

// InOneRun returns how many of n bytes at a lie in contiguous frames.
func (r *Region) InOneRun(a memory.VAddr, n sim.Bytes) sim.Bytes {
	if r.frames == nil {
		return n
	}
	first, end := r.pagesOf(a, n)
	run := r.backing.runEnd(r.first+first, r.first+min(end, r.pageCount())) - r.first
	return min(n, sim.Bytes(r.AddressOf(run)-a))
}

func (b *Backing) frame(page int) memory.PAddr {
	if b.frames == nil {
		return b.start + memory.PAddr(page)*memory.PAddr(memory.PageSize)
	}
	return b.frames[page]
}

// runEnd returns the page after the contiguous frames that begin at first, and end at the most.
func (b *Backing) runEnd(first, end int) int {
	for page := first + 1; page < end && b.frames != nil; page++ {
		if b.frames[page] != b.frames[page-1]+memory.PAddr(memory.PageSize) || b.frames[page].Home() != b.frames[first].Home() {
			return page
		}
	}
	return end
}

func (b *Backing) giveFrames(first, end int) {
	for first < end {
		run, start := b.runEnd(first, end), b.frame(first)
		b.system.Frames(start.Home()).Give(start, sim.Bytes(run-first)*memory.PageSize)
		first = run
	}
}

// setFrames puts some pages in contiguous frames, for every region that maps them.
func (b *Backing) setFrames(first, end int, start memory.PAddr) {
	if end-first == b.pages {
		b.start, b.frames = start, nil
	} else {
		b.listFrames()
		for page := first; page < end; page++ {
			b.frames[page] = start + memory.PAddr(page-first)*memory.PAddr(memory.PageSize)
		}
	}
	for _, r := range b.regions {
		r.followFrames()
		r.moves++
		r.space.Shootdown()
	}
}

func (b *Backing) listFrames() {
	if b.frames != nil {
		return
	}
	frames := make([]memory.PAddr, b.pages)
	for page := range frames {
		frames[page] = b.frame(page)
	}
	b.frames = frames
}

// followFrames brings what a region knows of its frames up to date.
func (r *Region) followFrames() {
	b := r.backing
	r.PA = b.frame(r.first) + memory.PAddr(r.Base%memory.VAddr(memory.PageSize))
	r.frames = nil
	if b.frames != nil {
		r.frames = b.frames[r.first:]
	}
	r.paged = r.frames != nil || r.absent != nil || r.use.isKept
}
