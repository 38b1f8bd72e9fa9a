package cp

import (
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/sim"
)

// enter gives the queue a slot.
func (q *queue) enter(slot int) {
	p := q.cp
	q.state = entering
	q.slot = slot
	p.slots[slot] = q
	if q.recording {
		q.preemption.Restore = p.Now()
	}
	if q.cold {
		q.load.After(p.config.MapLatency)
	} else {
		q.resume()
	}
}

// restore begins to bring back the saved workgroups.
func (q *queue) restore() {
	s := &q.cp.scheduler
	for _, j := range q.jobs {
		j.dispatch.Priority = levelOf(q.priority)
	}
	if q.savedCount == 0 {
		q.resume()
		return
	}
	// Each returns to its own unit if it can, which keeps a grid that just fitted from fragmenting.
	for a := range q.groups(saved) {
		if !q.placeOn(a, a.group().context.unit) {
			q.unplacedAt = append(q.unplacedAt, a)
		}
	}
	s.restoring = append(s.restoring, q)
	q.placeSaved()
	s.settle.By(q.cp.Now())
}

// placeSaved finds units for saved workgroups, in order, spreading them over the engines.
func (q *queue) placeSaved() {
	p := q.cp
	for e, refused := 0, 0; len(q.unplacedAt) > 0 && refused < len(p.engines); e = (e + 1) % len(p.engines) {
		a := q.unplacedAt[0]
		refused++
		if q.fetch(a, q.reserveAny(a.job, e, len(a.group().context.waves))) {
			q.unplacedAt, refused = q.unplacedAt[1:], 0
		}
	}
}

func (q *queue) placeSavedOn(u *cu.Unit) {
	for len(q.unplacedAt) > 0 && q.placeOn(q.unplacedAt[0], u) {
		q.unplacedAt = q.unplacedAt[1:]
	}
}

func (q *queue) placeOn(a address, u *cu.Unit) bool {
	return q.fetch(a, q.reserve(a.job, q.cp.engineOf(u), u, len(a.group().context.waves)))
}

// fetch starts to read a workgroup back, if it has been given a unit.
func (q *queue) fetch(a address, placed *cu.Workgroup) bool {
	if placed == nil {
		return false
	}
	g := a.group()
	placed.ID, placed.Tag = g.id, a.tag
	g.state = restoring
	g.placed = placed
	g.restoredWaves = g.context.waves
	q.arrived()
	q.cp.mover.add(a)
	return true
}

// moved is called when a workgroup has reached the save area, or come back from it.
func (q *queue) moved(a address) {
	g, counters := a.group(), &a.job.record.Counters
	waves := uint64(len(g.context.waves))
	if g.state == stopped {
		counters[sim.WavesSaved] += waves
		q.savedCount++
		q.evict(a, saved)
		if q.resident == 0 {
			q.unmap()
		}
		return
	}
	counters[sim.WavesRestored] += waves
	counters[sim.PreemptedCycles] += waves * uint64(q.cp.gpu.Clock.Cycle(q.cp.Now()-g.stoppedAt))
	g.state = started
	a.job.oneRuns()
	g.placed.Start(q.cp.Now())
	q.lastStart = max(q.lastStart, q.cp.Now())
	q.savedCount--
	if q.savedCount == 0 {
		q.resume()
	} else if q.Resumed() { // as far as there is room
		q.cp.scheduler.settle.By(q.cp.Now())
	}
}

// resume lets the queue launch workgroups and read packets again.
func (q *queue) resume() {
	p := q.cp
	q.state = mapped
	q.noteHeld()
	p.scheduler.restoring = without(p.scheduler.restoring, q)
	if q.recording {
		q.preemption.Resumed = p.Now()
		q.closePreemption()
	}
	q.startDealing()
	q.step.By(p.Now())
	p.scheduler.settle.By(p.Now())
}
