package cu

import (
	"runtime"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// letter is a message on its way through the shared step.
type letter struct {
	from *group
	*message
}

// postOffice is the shared step. It merges a window's messages with the engine's events, in time
// order. What touches data or the dispatcher it does at once. The memory system's timing is the
// courier's, which follows behind, on another thread if one is free.
type postOffice struct {
	mail    []letter // the window's messages, in order
	senders []int    // the groups that they come from
	sent    int
	settled int // of those, how many the courier is known to have answered
	offsets []int32
	// The next window may begin while the courier still has the letters from this cycle on; or it is unknown.
	cut      sim.Cycles
	parallel bool // the courier has a thread
	courier  courier
}

// post merges the outboxes by cycle, then group, then sequence. The courier must be idle.
func (a *Array) post(start sim.Cycles, letters int) {
	c := &a.courier
	c.base += int64(len(a.mail))
	a.mail, a.senders, a.sent, a.settled = slices.Grow(a.mail[:0], letters)[:letters], a.senders[:0], 0, 0
	c.mail, c.cut, c.crowded, c.scouted = a.mail, a.cut, a.resident >= crowd, 0
	for len(c.early) < len(a.groups) {
		c.early, c.late = append(c.early, unknown), append(c.late, unknown)
	}
	for _, i := range a.ready {
		if a.outputs[i].letters > 0 {
			a.senders = append(a.senders, i)
		}
	}
	if len(a.senders) > 1 {
		a.sortMail(start)
		return
	}
	for _, i := range a.senders {
		for g, k := a.groups[i], 0; k < letters; k++ {
			a.mail[k] = letter{g, &g.outbox[k]}
		}
	}
}

func (a *Array) sortMail(start sim.Cycles) {
	offsets := a.offsets
	clear(offsets)
	for _, sender := range a.senders {
		g := a.groups[sender]
		for i := range g.outbox {
			offsets[g.outbox[i].at-start+1]++
		}
	}
	for i := 1; i < len(offsets); i++ {
		offsets[i] += offsets[i-1]
	}
	for _, sender := range a.senders {
		g := a.groups[sender]
		for i := range g.outbox {
			place := &offsets[g.outbox[i].at-start]
			a.mail[*place] = letter{g, &g.outbox[i]}
			*place++
		}
	}
}

// deliverMail reports false if another event must come first; the array's own is then scheduled.
func (a *Array) deliverMail() bool {
	const batch = 16
	for cycle := unknown; a.sent < len(a.mail); a.sent++ {
		l := a.mail[a.sent]
		if l.at != cycle {
			if cycle = l.at; !a.event.Continue(a.clock.Time(cycle)) {
				return false
			}
		}
		if a.parallel && a.sent%batch == 0 {
			a.courier.release(a.sent)
		}
		a.prefetchMail()
		switch l.kind {
		case waveEnded:
			l.workgroup.waveEnded(int(l.slot))
		case workgroupStopped:
			l.workgroup.stopped()
		case atomicLost:
			l.workgroup.warnOfLoss(l.lost)
		case faulted:
			l.workgroup.Dispatch.Owner.Faulted(l.workgroup, int(l.slot), l.wave.Fault)
		default:
			if l.deferred != nil {
				l.deferred.Commit()
			}
		}
	}
	return true
}

// settle has the courier answer every letter that has been delivered.
func (a *Array) settle() { a.await(a.sent) }

// dropMail stops the courier, and leaves unanswered what it has not reached: that may be what made it panic.
func (a *Array) dropMail() {
	c := &a.courier
	c.mu.Lock()
	defer c.mu.Unlock()
	c.done.Store(c.released.Load())
	a.settled = a.sent
}

// await returns once the first n letters are answered. It does the work itself unless another thread is at it.
func (a *Array) await(n int) {
	if n <= a.settled {
		return
	}
	c := &a.courier
	c.release(a.sent)
	for spins := 0; c.answered() < n; spins++ {
		if !a.parallel || spins > patience/1024 {
			c.carry()
		}
		if spins > patience/16 {
			runtime.Gosched()
		}
		a.workers.rethrow()
	}
	a.settled = n
}

// nextWork follows the delivery of a window's mail, and returns the first cycle at which any group has work.
func (a *Array) nextWork() sim.Cycles {
	n := len(a.mail)
	if a.cut != unknown {
		n, _ = slices.BinarySearchFunc(a.mail, a.cut, func(l letter, cut sim.Cycles) int { return int(l.at - cut) })
		a.courier.release(a.sent)
	}
	a.await(n)
	a.takeAnswers(a.courier.early)
	next := a.earliest()
	if a.cut != unknown && next >= a.end+a.window { // so a late answer may be what wakes a group first
		a.takeLateAnswers()
		next = a.earliest()
	}
	return next
}

func (a *Array) takeLateAnswers() {
	if a.cut != unknown {
		a.settle()
		a.takeAnswers(a.courier.late)
		a.cut = unknown
	}
}

func (a *Array) takeAnswers(soonest []sim.Cycles) {
	for _, i := range a.senders {
		a.activate(i, max(soonest[i], a.end)) // a hit that waits behind a miss does not know how long
		soonest[i] = unknown
	}
}
