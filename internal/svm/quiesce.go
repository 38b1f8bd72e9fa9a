package svm

import (
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// quiescence keeps a process with XNACK off away from the GPUs while its pages move.
type quiescence struct {
	holds      int // jobs that need it
	isEvicted  bool
	hasLeft    bool
	onLeft     func() // or nil
	restoresAt sim.Time
	restore    *sim.Event
}

// holdQueues evicts the process's queues until a job ends. left, unless nil, is called once they are off the GPUs.
func (p *Process) holdQueues(j *job, left func()) {
	if !slices.Contains(j.evicted, p) {
		j.evicted = append(j.evicted, p)
		p.holds++
	}
	p.restore.Cancel()
	if left != nil && p.hasLeft {
		left()
	} else if left != nil {
		p.onLeft = left
	}
	if !p.isEvicted {
		p.isEvicted, p.restoresAt = true, p.Now()+p.config.RestoreDelay
		p.owner.EvictQueues(p.queuesLeft)
	}
}

func (p *Process) queuesLeft() {
	p.hasLeft = p.isEvicted
	if left := p.onLeft; left != nil {
		p.onLeft = nil
		left()
	}
}

func (*Manager) releaseQueues(j *job) {
	for _, p := range j.evicted {
		p.holds--
		if p.holds == 0 && !p.closed {
			p.restore.At(p.restoresAt)
		}
	}
}

func (p *Process) restoreQueues() {
	p.isEvicted, p.hasLeft = false, false
	p.owner.RestoreQueues()
}
