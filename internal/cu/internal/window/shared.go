package window

import (
	"runtime"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// releaseBatch is how many messages are delivered before the responder's thread hears of them.
const releaseBatch = 16

// sharedStep is the state of a window's shared step, which other events may interrupt.
type sharedStep[Body any] struct {
	merged    []*Message[Body] // the window's messages, in order
	senders   []int            // the clusters that they come from
	delivered int              // of merged
	answered  int              // of those, as far as this thread knows
	offsets   []int32          // for sorting
	// lateFrom is the cycle from which messages get late answers, or never.
	lateFrom  sim.Cycles
	parallel  bool // the responder has a thread
	responder responder[Body]
}

// merge orders the window's messages by cycle, then cluster, then sequence. The responder must be idle.
func (s *Stepper[Body]) merge(start sim.Cycles, messages int) {
	s.merged = slices.Grow(s.merged[:0], messages)[:messages]
	s.delivered, s.answered = 0, 0
	s.responder.begin(s.merged, len(s.clusters), s.lateFrom, s.prefetching())
	s.senders = s.senders[:0]
	for _, i := range s.ready {
		if s.outputs[i].messages > 0 {
			s.senders = append(s.senders, i)
		}
	}
	switch len(s.senders) {
	case 0:
	case 1:
		own := s.outboxes[s.senders[0]].messages
		for i := range own {
			s.merged[i] = &own[i]
		}
	default:
		s.sortByCycle(start)
	}
}

// sortByCycle is a counting sort.
func (s *Stepper[Body]) sortByCycle(start sim.Cycles) {
	offsets := s.offsets
	clear(offsets)
	for _, sender := range s.senders {
		messages := s.outboxes[sender].messages
		for i := range messages {
			offsets[messages[i].At-start+1]++
		}
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	for _, sender := range s.senders {
		messages := s.outboxes[sender].messages
		for i := range messages {
			place := &offsets[messages[i].At-start]
			s.merged[*place] = &messages[i]
			*place++
		}
	}
}

// deliver reports false if another event must come first; the stepper's own is then scheduled.
func (s *Stepper[Body]) deliver() bool {
	for cycle := never; s.delivered < len(s.merged); s.delivered++ {
		m := s.merged[s.delivered]
		if m.At != cycle {
			cycle = m.At
			if !s.event.Continue(s.config.Clock.Time(cycle)) {
				return false
			}
		}
		if s.parallel && s.delivered%releaseBatch == 0 {
			s.responder.release(s.delivered)
		}
		if s.prefetching() {
			s.prefetchDeliveries()
		}
		s.outside.Deliver(m)
	}
	return true
}

// Settle returns once every message that has been delivered is answered.
// Anything else that uses the memory system must call it first.
func (s *Stepper[Body]) Settle() { s.await(s.delivered) }

// await returns once the first n messages are answered. It does the work itself unless another thread is at it.
func (s *Stepper[Body]) await(n int) {
	if n <= s.answered {
		return
	}
	s.responder.release(s.delivered)
	for spins := 0; s.responder.answered() < n; spins++ {
		if !s.parallel || spins > spinsBeforeHelping {
			s.responder.work()
		}
		if spins > spinsBeforeYielding {
			runtime.Gosched()
		}
		s.workers.rethrow()
	}
	s.answered = n
}

// nextWork follows the delivery of a window's messages, and returns the first cycle at which any cluster has work.
func (s *Stepper[Body]) nextWork() sim.Cycles {
	urgent := len(s.merged)
	if s.lateFrom != never {
		urgent, _ = slices.BinarySearchFunc(s.merged, s.lateFrom, func(m *Message[Body], at sim.Cycles) int { return int(m.At - at) })
		s.responder.release(s.delivered)
	}
	s.await(urgent)
	s.wakeSenders(s.responder.soonestUrgent)
	next := s.earliest()
	// If the next window is idle, a late answer may be what wakes a cluster first.
	if s.lateFrom != never && next >= s.end+s.config.Length {
		s.takeLateAnswers()
		next = s.earliest()
	}
	return next
}

func (s *Stepper[Body]) takeLateAnswers() {
	if s.lateFrom != never {
		s.Settle()
		s.wakeSenders(s.responder.soonestLate)
		s.lateFrom = never
	}
}

// wakeSenders gives each cluster work at the soonest that an answer can matter to it.
func (s *Stepper[Body]) wakeSenders(soonest []sim.Cycles) {
	for _, i := range s.senders {
		s.activate(i, max(soonest[i], s.end)) // a hit that waits behind a miss does not know how long
		soonest[i] = never
	}
}
