package svm

import (
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// block is what is evicted at once: the pages that one GPU has of an aligned 2 MiB, or of a granule if that is larger.
type block struct {
	blockKey
	area    *area
	pages   int
	arrival uint64 // its key in gpu.blocks
	arrived sim.Time
}

type blockKey struct {
	first int
	gpu   sim.Agent
}

func (m *Manager) blockAt(page int) vm.PageRange {
	return aligned(page, max(m.config.Granularity, hierarchy.Fragment))
}

// countRun notes that a run of pages has come to a GPU (1) or left it (-1), or that it is wanted there again (0).
func (m *Manager) countRun(a *area, run vm.PageRange, gpu sim.Agent, sign int) {
	for whole := m.blockAt(run.First); whole.First < run.End; whole = m.blockAt(whole.End) {
		part := whole.Within(run)
		m.count(a, blockKey{whole.First, gpu}, sign*(part.End-part.First))
	}
}

// count changes the pages that a block has. Unless it loses some, it becomes its GPU's newest.
func (m *Manager) count(a *area, key blockKey, more int) {
	g, b := m.gpu(key.gpu), a.blocks[key]
	if b == nil {
		b = &block{blockKey: key, area: a}
		a.blocks[key] = b
	}
	g.held -= b.size()
	b.pages += more
	g.held += b.size()
	switch {
	case b.pages == 0:
		g.blocks.Delete(b.arrival)
		delete(a.blocks, key)
	case more >= 0:
		g.blocks.Delete(b.arrival)
		m.arrivals++
		b.arrival, b.arrived = m.arrivals, m.Now()
		g.blocks.Set(b.arrival, b)
	}
}

func (b *block) size() sim.Bytes { return vm.PageRange{End: b.pages}.Size() }

// makeRoom evicts blocks of any process, but none of the job's own, until n bytes are free or no block is left.
func (m *Manager) makeRoom(j *job, g *gpu, n sim.Bytes) {
	if free, _ := m.system.Capacity(g.agent); free >= n {
		return
	}
	own := 0
	g.blocks.Ascend(j.own+1, func(uint64, *block) bool {
		own++
		return true
	})
	for g.blocks.Len() > own {
		victim := m.victim(g, g.blocks.Len()-own)
		if owner := victim.area.process; !owner.xnack && !owner.closed {
			owner.holdQueues(j, nil)
		}
		hasLeft := m.evict(j, victim)
		if free, _ := m.system.Capacity(g.agent); free >= n || !hasLeft {
			return
		}
	}
}

// evict gives a block back to the host, and reports whether that had room.
func (m *Manager) evict(j *job, b *block) bool {
	earlier, hasLeft := len(j.steps), true
	for run, home := range b.area.runsIn(m.blockAt(b.first).Within(b.area.all)) {
		if home == b.gpu {
			hasLeft = hasLeft && m.migrate(j, b.area, run, home, sim.Host)
		}
	}
	for i := range j.steps[earlier:] {
		j.steps[earlier+i].record.Cause = causeEviction
	}
	return hasLeft
}

// reclaim evicts one block for an ordinary allocation of n bytes, which gets the frames at once. The copy follows.
func (m *Manager) reclaim(g *gpu, n sim.Bytes) bool {
	if free, _ := m.system.Capacity(g.agent); g.held == 0 || free+g.held < n {
		return false
	}
	victim := m.victim(g, g.blocks.Len())
	owner := victim.area.process
	j := &job{cause: causeEviction, by: g.agent, request: m.Now()}
	hasLeft := m.evict(j, victim)
	if len(j.steps) > 0 && !owner.closed {
		owner.add(j)
	}
	return hasLeft
}
