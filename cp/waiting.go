package cp

import "github.com/gfxsim/gfxsim/sim"

// A kernel waits when it is next in its queue and none of its waves runs. This file measures that, for sim.Dispatch.Waited.

// activity is whether a job's workgroups run.
type activity struct {
	active    uint64 // workgroups that have started, and neither stopped nor ended
	idle      bool   // it has workgroups to run, and none is active
	idleSince sim.Time
}

// noteHeld follows the mapping of a queue, without which its next packet could not be decoded.
func (q *queue) noteHeld() {
	if q.executing == 0 && q.next < q.write {
		q.held += q.cp.Now() - max(q.entry(q.next).rung, q.freeSince)
		q.freeSince = q.cp.Now()
	}
}

// waited returns how long the job has waited until now.
func (j *job) waited() sim.Time {
	if j.idle {
		return j.record.Waited + j.queue.cp.Now() - j.idleSince
	}
	return j.record.Waited
}

func (j *job) beginWaiting() {
	j.record.Waited = j.waited()
	j.idle, j.idleSince = true, j.queue.cp.Now()
}

func (j *job) oneRuns() {
	j.active++
	if j.idle {
		j.record.Waited, j.idle = j.waited(), false
	}
}

func (j *job) oneRests() {
	j.active--
	if j.active == 0 {
		j.beginWaiting()
	}
}
