package cp

import (
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// Change is what a QueueUpdate does.
type Change uint8

// The changes. Each but Requeue preempts the queue.
const (
	Dequeue     Change = iota // takes the queue off the GPU, as a queue percentage of 0 does
	Requeue                   // undoes Dequeue
	SetPriority               // to Priority
	SetMask                   // to Mask, which must enable a CU
)

// QueueUpdate is one change to a queue.
type QueueUpdate struct {
	Change   Change
	Priority Priority
	Mask     CUMask
}

// Update starts a change. Leaving and Resumed tell when it is over.
func (q *Queue) Update(u QueueUpdate) error {
	switch u.Change {
	case Dequeue:
		if q.dequeued {
			return nil
		}
		q.dequeued = true
		q.preempt(ReasonDequeue)
	case Requeue:
		if !q.dequeued {
			return nil
		}
		q.dequeued = false
	case SetPriority:
		if err := u.Priority.check(); err != nil {
			return err
		}
		q.preempt(ReasonUpdate)
		q.priority = u.Priority
	case SetMask:
		placement, err := q.cp.placementOf(u.Mask)
		if err != nil {
			return err
		}
		q.preempt(ReasonUpdate)
		q.placement = placement
	default:
		return fmt.Errorf("there is no change %d of a queue", u.Change)
	}
	q.cp.scheduler.changed()
	return nil
}

// Leaving reports whether a preemption has yet to take the queue off the GPU, by a save, a drain or a reset.
func (q *Queue) Leaving() bool {
	return q.state == leaving || q.process.halted != nil && q.process.err == nil
}

// Resumed reports whether the queue is mapped, with its saved waves running again or waiting for room.
func (q *Queue) Resumed() bool {
	return q.state == mapped || q.state == entering && !q.load.Pending() && q.savedCount == len(q.unplacedAt)
}

// QueueStatus describes a queue.
type QueueStatus struct {
	ID       int
	Priority Priority
	Dequeued bool
	Pipe     int // or -1 if the queue is not mapped
	// Read is the read index, and Unfinished counts the packets from there on.
	Read       uint64
	Unfinished int
	// Waves counts those of the workgroups on compute units, and SavedWaves those in the save area.
	// One that has ended counts until its whole workgroup ends or is saved.
	Waves, SavedWaves int
	// Preemption is the latest, as far as it has come.
	Preemption sim.Preemption
}

// Status looks at the queue.
func (q *Queue) Status() QueueStatus {
	s := QueueStatus{
		ID: q.id, Priority: q.priority, Dequeued: q.dequeued, Pipe: q.pipeNumber(),
		Read: q.read, Unfinished: int(q.write - q.read), Preemption: q.preemption,
	}
	s.Waves, s.SavedWaves = q.waves()
	return s
}

func (q *Queue) pipeNumber() int {
	if q.state == unmapped {
		return -1
	}
	return q.slot % len(q.cp.pipes)
}

func (q *Queue) waves() (resident, inMemory int) {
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
