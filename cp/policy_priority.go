package cp

import "slices"

func init() { RegisterPolicy("preemptive-priority", func() Policy { return &preemptivePriority{} }) }

// preemptivePriority gives the whole GPU to the ready queues of the highest priority, and preempts
// the others. If those do not all fit, they take turns.
type preemptivePriority struct {
	first int // where this turn begins
}

func (p *preemptivePriority) Schedule(r *Round) {
	var top Priority
	for _, q := range r.Queues {
		if q.Ready {
			top = max(top, q.Priority)
		}
	}
	n := len(r.Queues)
	if r.Expired {
		turn := slices.Concat(r.Queues[p.first%n:], r.Queues[:p.first%n])
		p.first += max(0, slices.IndexFunc(turn, func(q Candidate) bool { return q.Ready && q.Priority == top && !q.Admitted }))
	}
	for i := range n {
		if at := (p.first + i) % n; r.Queues[at].Ready && r.Queues[at].Priority == top {
			r.Admit(at)
		}
	}
	// Idle queues keep the slots that are left, so that they can start at once.
	for i, q := range r.Queues {
		if !q.Ready {
			r.Admit(i)
		}
	}
}
