package svm

import (
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// move gives a job's pages their new frames.
func (m *Manager) move(j *job) {
	a := j.area
	if !a.mustMove(j.pages, j.to) {
		return
	}
	j.own = m.arrivals
	for part := range a.blockParts(j.pages) {
		if j.cause == causePrefetch { // one that does not fit evicts its own earlier blocks
			j.own = m.arrivals
		}
		m.moveInBlock(j, part)
	}
}

// moveInBlock moves pages of one block. As in amdkfd, those on another GPU go by way of the host.
func (m *Manager) moveInBlock(j *job, pages vm.PageRange) {
	a, leaving := j.area, pages
	if j.oneHolder && j.to != sim.Host && a.blockOn(j.to, pages.First) == nil && a.holderOf(pages.First) != sim.Host {
		leaving = a.blockAt(pages.First)
	}
	for run, home := range a.runsIn(leaving) {
		if home != sim.Host && home != j.to {
			m.migrate(j, a, run, home, sim.Host)
		}
	}
	if j.to == sim.Host || !m.makeRoom(j, m.gpu(j.to), pages.First) {
		return
	}
	if j.cause == causePrefetch && a.blockOn(j.to, pages.First) != nil {
		m.arrive(j, pages.First, 0) // it is wanted again, even if all of it is there
	}
	for run, home := range a.runsIn(pages) {
		if home == sim.Host {
			m.migrate(j, a, run, sim.Host, j.to)
		}
	}
}

// migrate moves as much as fits of a run in one block, as a step of a job. It reports whether all of it did.
func (m *Manager) migrate(j *job, a *area, run vm.PageRange, from, to sim.Agent) bool {
	var s step
	moved := vm.PageRange{First: run.First, End: run.First}
	err := a.region.Migrate(run, to, func(pages vm.PageRange, dst, src memory.PAddr) {
		moved.End = pages.End
		s.copies = append(s.copies, frameCopy{dst, src, pages.Size()})
	})
	if moved.Empty() {
		return false
	}
	a.unmap(moved)
	if to == sim.Host {
		m.leave(a.blockOn(from, moved.First), moved.Size())
	} else {
		m.arrive(j, moved.First, moved.Size())
	}
	a.noteChange(moved)
	s.record = j.record(a, moved, from, to)
	j.steps = append(j.steps, s)
	return err == nil
}

// changedFragment is part of a Watched area in which pages have come or gone since the runtime last asked.
type changedFragment struct {
	area  *area
	first int
}

func (a *area) noteChange(pages vm.PageRange) {
	p := a.process
	if a.kind == Pageable {
		p.pageable.away[a] = true
		a.region.SetUsed(true) // the program's earlier accesses must not count
		return
	}
	for part := aligned(pages.First, hierarchy.Fragment); part.First < pages.End; part = aligned(part.End, hierarchy.Fragment) {
		if a.changed[part.First] {
			continue
		}
		a.changed[part.First] = true
		p.changed = append(p.changed, changedFragment{a, part.First})
		if len(p.changed) == 1 {
			p.owner.PagesMoved()
		}
	}
}

func (p *Process) takeChanges() (changes []Residence) {
	const enough = 256 // a reply may have to cross to another OS process
	for ; len(p.changed) > 0 && len(changes) < enough; p.changed = p.changed[1:] {
		a, first := p.changed[0].area, p.changed[0].first
		delete(a.changed, first)
		if a.freed {
			continue
		}
		for run, home := range a.runsIn(aligned(first, hierarchy.Fragment).Within(a.all)) {
			changes = append(changes, Residence{a.region.AddressOf(run.First), run.Size(), home != sim.Host})
		}
	}
	return changes
}
