package cp

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/sim"
)

// state is a queue's place in the cycle of mapping and preemption.
type state uint8

const (
	unmapped state = iota
	entering       // it has a slot, and is being loaded or restored
	mapped
	leaving // it has a slot, and its waves are stopping, being saved or draining
)

// residency is what the scheduler and CWSR know of a queue.
type residency struct {
	state state
	slot  int

	dequeued, destroyed      bool
	ready, admitted, serving bool
	served, readySince       sim.Time
	cold                     bool // it was unmapped, so firmware must load it again

	resident int // workgroups that hold a unit
	stopping int // those of them that have been told to stop and have not yet
	killing  bool
	// mechanism is how it is leaving, or last left.
	mechanism Mechanism

	stop, load, watchdog *sim.Event

	area       *vm.Region
	savedCount int       // workgroups that are saved or being restored
	unplacedAt []address // those of them that have no unit yet

	preemption sim.Preemption
	recording  bool
}

// address finds a workgroup of one of a queue's jobs.
type address struct {
	job *job
	tag int
}

func (a address) group() *workgroup { return &a.job.groups[a.tag] }

// groups yields the queue's workgroups that are in a state.
func (q *queue) groups(in workgroupState) func(yield func(address) bool) {
	return func(yield func(address) bool) {
		for _, j := range q.jobs {
			for tag := range j.groups {
				if j.groups[tag].state == in && !yield(address{j, tag}) {
					return
				}
			}
		}
	}
}

func (p *Processor) savesWaves() bool { return p.config.CWSR && p.gpu.Target.Features().CWSR.Supported }

// preempt starts to unmap the queue, if it is mapped, as the driver does.
func (q *queue) preempt(reason string) { q.preemptBy(Save, reason) }

func (q *queue) draining() bool { return q.state == leaving && q.mechanism == Drain && !q.killing }

func (q *queue) preemptBy(how Mechanism, reason string) {
	p := q.cp
	if how == Drain {
		reason = ReasonDrain
	} else if q.draining() { // the drain is cut short
		q.mechanism, q.preemption.Reason = how, reason
		q.stop.At(max(p.Now()+p.config.UnmapLatency, q.lastStart+p.waveTime))
	}
	if q.state == unmapped || q.state == leaving {
		return
	}
	q.eachSampled((*sampling.Launch).Preempted)
	q.closePreemption()
	idle := q.executing == 0
	q.leave()
	q.cold, q.mechanism = true, how
	if idle && reason != ReasonDequeue {
		q.unmap()
		return
	}
	q.preemption = sim.Preemption{Process: q.process.id, Agent: p.agent, Queue: q.id, Reason: reason, Request: p.Now()}
	q.recording = true
	for _, j := range q.jobs {
		if j.active > 0 {
			j.record.Preemptions++
		}
	}
	q.stop.At(max(p.Now()+p.config.UnmapLatency, q.lastStart+p.waveTime))
	q.watchdog.After(p.config.PreemptTimeout)
}

// endDrain lets a queue that a policy was draining go on, since it has never given up its slot.
func (q *queue) endDrain() {
	if !q.draining() || q.cp.resetting {
		return
	}
	q.stop.Cancel()
	q.watchdog.Cancel()
	q.preemption.Saved, q.preemption.Restore = q.cp.Now(), q.cp.Now()
	q.state = entering
	q.load.After(0)
}

// leave stops launching and restoring.
func (q *queue) leave() {
	p := q.cp
	q.state = leaving
	q.load.Cancel()
	q.unplacedAt = q.unplacedAt[:0]
	p.scheduler.restoring = without(p.scheduler.restoring, q)
	p.mover.cancel(q)
	for a := range q.groups(restoring) { // its record is still good
		q.evict(a, saved)
	}
	q.stopDealing()
}

// evict frees a workgroup's unit for others.
func (q *queue) evict(a address, to workgroupState) {
	g := a.group()
	u := g.placed.Unit
	g.placed.Release()
	g.state, g.placed = to, nil
	q.resident--
	q.process.resident--
	q.cp.offer(u)
}

func (q *queue) arrived() {
	q.resident++
	q.process.resident++
}

// left notes that a workgroup has ended.
func (q *queue) left(wasStopping bool) {
	q.resident--
	q.process.resident--
	switch {
	case wasStopping:
		q.oneStopped()
	case q.state == leaving && q.resident == 0:
		q.stop.By(max(q.cp.Now(), q.preemption.Request+q.cp.config.UnmapLatency))
	}
}

func (q *queue) oneStopped() {
	q.stopping--
	if q.stopping == 0 && !q.stop.Pending() {
		q.stop.After(0)
	}
}

// stopWaves takes a leaving queue through its steps: tell the waves to stop, save them once all have, unmap.
func (q *queue) stopWaves() {
	saves := q.mechanism != Drain && q.cp.savesWaves()
	if q.killing || saves || q.mechanism == Kill {
		for a := range q.groups(started) {
			g := a.group()
			g.state = stopping
			q.stopping++
			g.placed.Stop()
		}
	}
	switch {
	case q.stopping > 0:
	case q.killing:
		q.discard()
	case q.resident == 0:
		q.unmap()
	case q.mechanism == Kill && q.dropKernel():
	case saves:
		q.save()
	case q.mechanism == Kill: // it can be neither killed nor saved
		q.mechanism = Save
		for a := range q.groups(stopped) {
			a.group().state = started
			a.job.oneRuns()
			a.job.restart(a.group().placed)
		}
	}
}

func (q *queue) unmap() {
	p := q.cp
	q.watchdog.Cancel()
	q.state, p.slots[q.slot] = unmapped, nil
	if q.recording {
		q.preemption.Saved = p.Now()
		_, inMemory := q.waves()
		q.preemption.Waves += inMemory
	}
	p.scheduler.settle.By(p.Now())
}

func (q *queue) closePreemption() {
	if q.recording && q.cp.Observed() {
		q.cp.Emit(&q.preemption)
	}
	q.recording = false
}
