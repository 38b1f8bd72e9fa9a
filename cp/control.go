package cp

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/firmware"
)

func (q *queue) Update(u firmware.QueueUpdate) error {
	switch u.Change {
	case firmware.Dequeue:
		if q.dequeued {
			return nil
		}
		q.dequeued = true
		q.preempt(ReasonDequeue)
	case firmware.Requeue:
		if !q.dequeued {
			return nil
		}
		q.dequeued = false
	case firmware.SetPriority:
		if err := checkPriority(u.Priority); err != nil {
			return err
		}
		q.preempt(ReasonUpdate)
		q.priority = u.Priority
	case firmware.SetMask:
		placement, err := q.cp.placementOf(u.Mask)
		if err != nil {
			return err
		}
		q.preempt(ReasonUpdate)
		q.placement = placement
		q.own, q.narrowed = masked{slices.Clone(u.Mask), placement}, masked{}
	default:
		return fmt.Errorf("there is no change %d of a queue", u.Change)
	}
	q.cp.scheduler.changed()
	return nil
}

func (q *queue) Leaving() bool {
	return q.state == leaving || q.process.halted != nil && q.process.err == nil
}

func (q *queue) Resumed() bool {
	return q.state == mapped || q.state == entering && !q.load.Pending() && q.savedCount == len(q.unplacedAt)
}

func (q *queue) Status() firmware.QueueStatus {
	s := firmware.QueueStatus{
		ID: q.id, Priority: q.priority, Dequeued: q.dequeued, Pipe: q.pipeNumber(),
		Read: q.read, Unfinished: int(q.write - q.read), Preemption: q.preemption,
	}
	s.Waves, s.SavedWaves = q.waves()
	return s
}

func (q *queue) pipeNumber() int {
	if q.state == unmapped {
		return -1
	}
	return q.slot % len(q.cp.pipes)
}

func (q *queue) waves() (resident, inMemory int) {
	for _, j := range q.jobs {
		for i := range j.groups {
			switch g := &j.groups[i]; g.state {
			case vacant:
			case saved, restoring:
				inMemory += len(g.context.waves)
			default:
				resident += g.placed.Len()
			}
		}
	}
	return resident, inMemory
}
