package sim

import (
	"math"

	akita "github.com/sarchlab/akita/v3/sim"
)

// Event is a reusable Akita event: a component makes it once and schedules it
// again and again, without allocating. It is pending at most once.
type Event struct {
	owner    *Component
	fire     func()
	at       Time
	rank     int32 // orders components at one time
	index    int32 // in the queue, or -1
	sequence uint64
	stamp    akita.VTimeInSec
}

const lastRank = math.MaxInt32

// At schedules the event for t, or for now if t has passed. A pending event is moved.
func (ev *Event) At(t Time) {
	e := ev.owner.Engine
	ev.Cancel()
	e.sequence++
	ev.at, ev.sequence = max(t, e.now), e.sequence
	e.queue.push(ev)
}

// After schedules the event d from now.
func (ev *Event) After(d Time) { ev.At(ev.owner.Engine.now + d) }

// By schedules the event for t unless it is already pending no later.
func (ev *Event) By(t Time) {
	if !ev.Pending() || t < ev.at {
		ev.At(t)
	}
}

// Cancel unschedules the event if it is pending.
func (ev *Event) Cancel() {
	if ev.Pending() {
		ev.owner.Engine.queue.remove(int(ev.index))
	}
}

// Pending reports whether the event is scheduled.
func (ev *Event) Pending() bool { return ev.index >= 0 }

// Continue lets the event being handled carry on at t, saving a trip through
// the engine. If anything else is due first it schedules the event for t
// instead and returns false, and the handler must return. The condition of a
// wait is not asked in between, so work that may end a wait needs its own event.
func (ev *Event) Continue(t Time) bool {
	e := ev.owner.Engine
	if t <= e.deadline && (len(e.queue) == 0 || t < e.queue[0].at || t == e.queue[0].at && ev.rank < e.queue[0].rank) {
		e.now = max(e.now, t)
		return true
	}
	ev.At(t)
	return false
}

// Time returns when the event fires, for Akita.
func (ev *Event) Time() akita.VTimeInSec { return ev.stamp }

// Handler returns the component that made the event.
func (ev *Event) Handler() akita.Handler { return ev.owner }

// IsSecondary is false: the order at one time is the engine's own.
func (ev *Event) IsSecondary() bool { return false }

func (ev *Event) before(other *Event) bool {
	if ev.at != other.at {
		return ev.at < other.at
	}
	if ev.rank != other.rank {
		return ev.rank < other.rank
	}
	return ev.sequence < other.sequence
}

// eventQueue is a binary heap whose events know their place, so that they can be moved.
type eventQueue []*Event

func (q *eventQueue) push(ev *Event) {
	*q = append(*q, ev)
	q.settle(len(*q)-1, ev)
}

func (q *eventQueue) remove(i int) *Event {
	h := *q
	ev, last := h[i], h[len(h)-1]
	*q = h[:len(h)-1]
	if ev != last {
		q.settle(i, last)
	}
	ev.index = -1
	return ev
}

// settle moves the hole at i to where ev belongs and puts ev there.
func (q eventQueue) settle(i int, ev *Event) {
	move := func(from int) {
		q[i] = q[from]
		q[i].index, i = int32(i), from
	}
	for i > 0 && ev.before(q[(i-1)/2]) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(q); child = 2*i + 1 {
		if child+1 < len(q) && q[child+1].before(q[child]) {
			child++
		}
		if !q[child].before(ev) {
			break
		}
		move(child)
	}
	q[i], ev.index = ev, int32(i)
}
