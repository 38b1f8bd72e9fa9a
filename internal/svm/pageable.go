package svm

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// The host's faults on Pageable areas are found here, from vm.References. Those cannot tell the program's accesses
// from the simulator's. So an area that a GPU has used is left out until the program has waited, when they are cleared.

type pageableWatch struct {
	away map[*area]bool // those that have had pages on a GPU since the last look
	// A look takes milliseconds of the host's time, and a program may make calls far more often.
	firstLook time.Time
	spent     time.Duration
}

// awayAreas returns those that have pages on a GPU, by address, and whether a GPU has used any.
func (p *Process) awayAreas() (areas []*area, anyUsed bool) {
	maps.DeleteFunc(p.pageable.away, func(a *area, _ bool) bool { return a.away == 0 })
	areas = slices.SortedFunc(maps.Keys(p.pageable.away), func(a, b *area) int { return cmp.Compare(a.region.Base, b.region.Base) })
	return areas, slices.ContainsFunc(areas, func(a *area) bool { return a.region.Used() })
}

// findHostFaults brings back each granule that the program has touched.
func (p *Process) findHostFaults() {
	var granules []awayGranule
	var parts []extents.Extent
	areas, _ := p.awayAreas()
	for _, a := range areas {
		for pages := range a.watchedGranules() {
			granules, parts = append(granules, awayGranule{a, pages}), append(parts, a.region.HostPages(pages))
		}
	}
	var references []vm.Reference
	if len(parts) > 0 {
		p.withinBudget(func() (err error) {
			references, err = vm.References(parts)
			return err
		})
	}
	for i, reference := range references {
		switch a, pages := granules[i].area, granules[i].pages; {
		case a.freed:
		case reference == vm.Unmapped:
			p.space.Disown(a.region)
		case reference == vm.Touched:
			a.region.SetUsed(true) // so that it is not found again
			a.unmap(pages)         // a kernel that begins meanwhile must wait for the move
			p.hostFault(a, pages, 0)
		}
	}
}

type awayGranule struct {
	area  *area
	pages vm.PageRange
}

// watchedGranules yields each granule's runs of pages on a GPU, unless one has used the area.
func (a *area) watchedGranules() func(yield func(vm.PageRange) bool) {
	return func(yield func(vm.PageRange) bool) {
		if a.region.Used() {
			return
		}
		for run, home := range a.runsIn(a.all) {
			for home != sim.Host && !run.Empty() {
				part := a.granuleAt(run.First).Within(run)
				if _, has := a.rangeAt(run.First); !has.AlwaysMapped && !yield(part) { // those are save areas, which only GPUs use
					return
				}
				run.First = part.End
			}
		}
	}
}

// resume makes the accesses that GPUs have made so far no longer hide the program's.
func (p *Process) resume() {
	areas, anyUsed := p.awayAreas()
	if !anyUsed {
		return
	}
	var used []extents.Extent
	for _, a := range areas {
		if a.region.Used() {
			used = append(used, a.region.HostPages(a.all))
		}
	}
	p.findHostFaults() // in the other areas, whose bits are cleared too
	p.withinBudget(func() error {
		err := vm.ClearReferences(used)
		for _, a := range areas {
			if !a.freed {
				a.region.SetUsed(err != nil)
			}
		}
		return err
	})
}

// withinBudget makes a look, unless looks have taken half of the run's time on the host.
func (p *Process) withinBudget(look func() error) {
	const grace = 5 * time.Second
	w, began := &p.pageable, time.Now()
	if w.firstLook.IsZero() {
		w.firstLook = began
	}
	if w.spent > grace+began.Sub(w.firstLook)/2 {
		p.Warn(sim.WarnNotModelled, "the program makes so many calls while pageable memory is on a GPU that only some of the host's accesses to it are seen; "+
			"hipMallocManaged has no such limit")
		return
	}
	if err := look(); err != nil {
		p.Warn(sim.WarnNotModelled, "the host's accesses to pageable memory are not seen, so they bring no page back: %v", err)
	}
	w.spent += time.Since(began)
}
