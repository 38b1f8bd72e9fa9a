package vm

import (
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// This file changes where pages reside, and who has entries for them. None of it takes simulated
// time or moves a byte: the caller times the copies and the driver's work. Timed waves see a change
// from their next window on, as they do another agent's store.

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
	if err != nil || present && r.absent == nil {
		return err
	}
	if r.absent == nil {
		r.absent = make([]Agents, r.pageCount())
	}
	for page := first; page < end; page++ {
		if present {
			r.absent[page] &^= agents
		} else {
			r.absent[page] |= agents
		}
	}
	if !present {
		s.Shootdown()
	}
	r.followFrames()
	return nil
}

// Migrate gives the pages of n bytes at a frames in an agent's memory. Those that are there already stay.
// If the memory runs out, the pages before that point have moved.
func (s *Space) Migrate(a memory.VAddr, n sim.Bytes, to sim.Agent) error {
	r, first, end, err := s.pageRange(a, n)
	if err != nil {
		return err
	}
	b, home := r.backing, s.system.Frames(to)
	first, end = first+r.first, end+r.first
	for first < end {
		run := b.runEnd(first, end)
		if b.frame(first).Home() != home.Home {
			start, err := home.Take(sim.Bytes(run-first) * memory.PageSize)
			if err != nil {
				return err
			}
			b.giveFrames(first, run)
			b.setFrames(first, run, start)
		}
		first = run
	}
	return nil
}

// TradeFrames exchanges the frames of twin with those of as many pages at a.
// It ends a migration that was timed as a copy into twin.
func (s *Space) TradeFrames(a memory.VAddr, twin *Region) error {
	r, first, end, err := s.pageRange(a&^memory.VAddr(memory.PageSize-1), twin.Size)
	if err != nil {
		return err
	}
	if s.twin.owner != nil {
		s.twin.owner.TradeFrames(a, twin.Base)
	}
	ours, theirs := r.backing, twin.backing
	first, end = first+r.first, end+r.first
	for other := twin.first; first < end; {
		n := theirs.runEnd(other, other+ours.runEnd(first, end)-first) - other
		given, taken := ours.frame(first), theirs.frame(other)
		ours.setFrames(first, first+n, taken)
		theirs.setFrames(other, other+n, given)
		first += n
		other += n
	}
	return nil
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
	r.paged = r.frames != nil || r.absent != nil
}
