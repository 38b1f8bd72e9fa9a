package svm

import (
	"github.com/gfxsim/gfxsim/sim"
)

// hasRoom reports whether a GPU has n bytes free, besides the room that its blocks keep.
func (m *Manager) hasRoom(g *gpu, n sim.Bytes) bool {
	free, _ := m.system.Capacity(g.agent)
	return free+g.held >= g.reserved+n
}

// makeRoom evicts blocks of any process, but none of the job's own, until a page has a block. It reports whether it can have one.
func (m *Manager) makeRoom(j *job, g *gpu, page int) bool {
	var n sim.Bytes
	if j.area.blockOn(g.agent, page) == nil {
		n = j.area.blockAt(page).Size()
	}
	if m.hasRoom(g, n) {
		return true
	}
	if n == 0 { // another allocation has taken the room that the block kept
		m.arrive(j, page, 0) // so that it is the job's own
	}
	if free, _ := m.system.Capacity(g.agent); free+g.held < n {
		m.Warn(sim.WarnProgram, "unified memory stays on the host, as with amdkfd: other allocations leave GPU %d too little for a block of it. "+
			"A smaller paging.block would let it move", g.agent.GPU())
		return false
	}
	own := 0
	g.blocks.Ascend(j.own+1, func(uint64, *block) bool {
		own++
		return true
	})
	for hasLeft := true; hasLeft && g.blocks.Len() > own && !m.hasRoom(g, n); {
		victim := m.victim(g, g.blocks.Len()-own)
		if owner := victim.area.process; !owner.closed && !victim.area.canFault(victim.pages) {
			owner.holdQueues(j, nil)
		}
		hasLeft = m.evict(j, victim)
	}
	return n == 0 || m.hasRoom(g, n)
}

// evict gives a block back to the host, and reports whether that had room.
func (m *Manager) evict(j *job, b *block) bool {
	earlier, hasLeft := len(j.steps), true
	for run, home := range b.area.runsIn(b.pages) {
		if home == b.gpu {
			hasLeft = hasLeft && m.migrate(j, b.area, run, home, sim.Host)
		}
	}
	if b.area == j.area && j.cause == causePrefetch {
		j.lost = append(j.lost, b)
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
