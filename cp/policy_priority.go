package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	policies.Add("preemptive-priority", "only the highest priority that has work is mapped", func() Policy { return &preemptivePriority{} })
}

// preemptivePriority gives the whole GPU to the ready queues of the highest priority, and preempts
// the others. If those do not all fit, they take turns.
type preemptivePriority struct {
	first int // where this turn begins
}

func (p *preemptivePriority) Schedule(r *Round) { p.admit(r, highestReady(r)) }

// highestReady returns the highest priority that has a ready queue, or 0.
func highestReady(r *Round) (top Priority) {
	for _, q := range r.Queues {
		if q.Ready {
			top = max(top, q.Priority)
		}
	}
	return top
}

// admit leaves out the ready queues of any priority but top.
func (p *preemptivePriority) admit(r *Round, top Priority) {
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

// lingering is preemptivePriority, but a priority keeps the GPU for Round.Linger after it runs out of work.
// Otherwise the others would come back in each short gap between the kernels of one request.
type lingering struct {
	preemptivePriority
	owner Priority
	idle  bool     // the owner has run out of work
	until sim.Time // and keeps the GPU until then
}

// schedule admits the owner's queues, and evicts those of lower priorities by a mechanism.
func (l *lingering) schedule(r *Round, how Mechanism) {
	top := highestReady(r)
	if top < l.owner && !l.idle {
		l.idle, l.until = true, r.Now+r.Linger
	}
	if top >= l.owner || r.Now >= l.until {
		l.owner, l.idle = top, false
	} else {
		r.WakeAt(l.until)
	}
	l.admit(r, l.owner)
	for i, q := range r.Queues {
		// Equals that take turns are saved: if each killed the other, neither would end.
		if q.Priority < l.owner {
			r.Evict(i, how)
		}
	}
}
