package svm

import (
	"github.com/tidwall/btree"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Nowhere is the location that has not been set, or that differs within a range.
const Nowhere sim.Agent = 0xff

// Attributes is what a program has said of some pages.
type Attributes struct {
	Preferred, Prefetched sim.Agent
	// InPlace has the agents that map the pages where they are, if they can, and do not ask for them.
	InPlace vm.Agents
	// ReadMostly is only kept: amdkfd never duplicates a page.
	ReadMostly bool
	Coarse     bool
	// AlwaysMapped pages never fault.
	AlwaysMapped bool
	// Granularity is what one fault moves or maps.
	Granularity sim.Bytes
	// Denied and Flags are only kept, for amdkfd's ioctl.
	Denied vm.Agents
	Flags  uint32
}

// Common returns what holds of two ranges together.
func (a Attributes) Common(b Attributes) Attributes {
	if a.Preferred != b.Preferred {
		a.Preferred = Nowhere
	}
	if a.Prefetched != b.Prefetched {
		a.Prefetched = Nowhere
	}
	a.InPlace &= b.InPlace
	a.ReadMostly = a.ReadMostly && b.ReadMostly
	a.Coarse = a.Coarse && b.Coarse
	a.Granularity = min(a.Granularity, b.Granularity)
	return a
}

// Kind says what may happen to an area's pages.
type Kind uint8

// The kinds.
const (
	Watched  Kind = iota // they move, and the runtime reports the host's accesses to them
	Pageable             // they move, and the driver finds the host's accesses itself
	Pinned               // they stay, and are always mapped
)

// area is a region whose pages the driver manages.
type area struct {
	process *Process
	region  *vm.Region
	all     vm.PageRange
	kind    Kind
	freed   bool

	// ranges are amdkfd's, by first page. Changing an attribute splits them, and nothing joins them.
	ranges  btree.Map[int, Attributes]
	blocks  []btree.Map[int, *block] // of each GPU, by first page
	away    sim.Bytes                // in those
	faults  map[faultKey]*job        // that have not ended
	pauses  map[int]*pause           // by a block's first page
	paused  []*pause                 // those that faults have waited for since retryPaused
	changed map[int]bool             // the fragments that are in Process.changed
}

func (p *Process) newArea(r *vm.Region, kind Kind, initial Attributes) *area {
	a := &area{process: p, region: r, all: r.PagesOf(r.Base, r.Size), kind: kind, faults: map[faultKey]*job{}, pauses: map[int]*pause{}, changed: map[int]bool{}}
	a.blocks = make([]btree.Map[int, *block], len(p.gpus))
	a.ranges.Set(0, initial)
	if p.xnack && kind != Pinned {
		r.SetPresent(a.all, vm.Everyone, false)
	}
	r.OnFree = a.free
	p.areas[r] = a
	return a
}

func (a *area) free() {
	a.freed = true
	for gpu := range a.blocks {
		for _, b := range a.blocks[gpu].Values() {
			a.process.leave(b, b.held)
		}
	}
	a.retryPaused()
	delete(a.process.areas, a.region)
}

// rangeAt returns the range that holds a page.
func (a *area) rangeAt(page int) (pages vm.PageRange, has Attributes) {
	pages = a.all
	a.ranges.Descend(page, func(first int, found Attributes) bool {
		pages.First, has = first, found
		return false
	})
	a.ranges.Ascend(page+1, func(next int, _ Attributes) bool {
		pages.End = next
		return false
	})
	return pages, has
}

// rangesIn yields each range's share of some pages.
func (a *area) rangesIn(pages vm.PageRange) func(yield func(vm.PageRange, Attributes) bool) {
	return func(yield func(vm.PageRange, Attributes) bool) {
		for !pages.Empty() {
			whole, has := a.rangeAt(pages.First)
			if !yield(whole.Within(pages), has) {
				return
			}
			pages.First = whole.End
		}
	}
}

// change edits the attributes of exactly some pages, and returns the ranges that now differ. Only those are split off.
func (a *area) change(pages vm.PageRange, edit func(*Attributes)) (changed []vm.PageRange) {
	for part, had := range a.rangesIn(pages) {
		has := had
		edit(&has)
		if has != had {
			a.splitAt(part.End)
			a.ranges.Set(part.First, has)
			changed = append(changed, part)
		}
	}
	return changed
}

// splitAt makes a range begin at a page.
func (a *area) splitAt(page int) {
	if page < a.all.End {
		_, has := a.rangeAt(page)
		a.ranges.Set(page, has)
	}
}

// followGrain makes the region ask the attributes, once some pages have been given a grain.
func (a *area) followGrain(coarse bool) {
	r := a.region
	r.FineGrained = r.FineGrained || !coarse
	r.FineGrainedAt = func(offset uint64) bool {
		_, has := a.rangeAt(r.PagesOf(r.Base.Add(sim.Bytes(offset)), 1).First)
		return !has.Coarse
	}
}

// granuleAt returns what a fault on a page is about: its granule, within its block.
func (a *area) granuleAt(page int) vm.PageRange {
	whole, has := a.rangeAt(page)
	return aligned(page, min(has.Granularity, a.process.blockSize)).Within(whole)
}

// aligned returns the pages of the aligned piece of some size that holds a page.
func aligned(page int, size sim.Bytes) vm.PageRange {
	n := int(size / memory.PageSize)
	first := page / n * n
	return vm.PageRange{First: first, End: first + n}
}

// runsIn yields each run of some pages that lies in one agent's memory. The loop may move the run.
func (a *area) runsIn(pages vm.PageRange) func(yield func(vm.PageRange, sim.Agent) bool) {
	return func(yield func(vm.PageRange, sim.Agent) bool) {
		for !pages.Empty() {
			home, run := a.region.Residence(pages)
			if !yield(run, home) {
				return
			}
			pages.First = run.End
		}
	}
}

// unmap takes the GPUs' entries for some pages away, if they can fault for new ones.
func (a *area) unmap(pages vm.PageRange) {
	for part, has := range a.rangesIn(pages) {
		if a.process.xnack && !has.AlwaysMapped {
			a.region.SetPresent(part, vm.Everyone, false)
		}
	}
}

// canFault reports whether the GPUs may lose their entries for all of some pages. If not, their queues must stop for a move.
func (a *area) canFault(pages vm.PageRange) bool {
	for _, has := range a.rangesIn(pages) {
		if has.AlwaysMapped {
			return false
		}
	}
	return a.process.xnack
}

// mustMove reports whether some of the pages are not where they are wanted, and could be.
func (a *area) mustMove(pages vm.PageRange, to sim.Agent) bool {
	if a.freed || a.kind == Pinned || a.process.apu {
		return false
	}
	home, run := a.region.Residence(pages)
	return home != to || run != pages
}
