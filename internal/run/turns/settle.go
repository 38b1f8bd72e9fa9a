//go:build linux

package turns

import (
	"slices"
	"time"
)

// Settle waits until no thread of the run can do anything more, and queues those that have arrived from outside.
func (s *Scheduler) Settle() {
	s.awaitCalm()
	s.takeArrivals()
}

func (s *Scheduler) awaitCalm() {
	for pause := shortestNap; !s.quitting(); {
		heard := s.table.bell.Load()
		calm, busy := s.pass()
		if calm {
			break
		}
		if busy {
			s.nap(heard, pause)
			pause = min(pause+pause/4, longestNap)
		}
	}
}

func (s *Scheduler) takeArrivals() {
	for _, p := range s.ended {
		s.server.Ended(p)
	}
	if len(s.ended) > 0 && s.engine != nil {
		s.now = max(s.now, s.engine.Now()) // its waves took time to stop
	}
	s.ended, s.looked = nil, s.now
	var arrivals []*Thread
	for _, t := range s.threads {
		if t.seen == arriving {
			arrivals = append(arrivals, t)
		}
	}
	slices.SortFunc(arrivals, compareThreads)
	for _, t := range arrivals {
		t.slot.due.Store(int64(s.now))
		t.slot.ticket.Store(s.table.tickets.Add(1))
		t.slot.state.CompareAndSwap(arriving, parked)
		t.seen = parked
	}
}

// pass looks once at each thread that is not parked. All was calm when the pass began if it finds each of them still.
// Otherwise busy says whether one is running now, so that the next pass should wait.
func (s *Scheduler) pass() (calm, busy bool) {
	s.refresh()
	thorough := s.thorough || s.table.signalled.Load() != 0
	if thorough {
		s.thorough = false
		s.table.signalled.Store(0)
	}
	for _, t := range s.threads {
		t.seen = t.slot.state.Load()
	}
	calm = true
	note := func(a activity) {
		calm = calm && a == still
		busy = busy || a == active
	}
	s.spinners, s.exposed = 0, false
	for _, t := range s.threads {
		switch {
		case s.bySlot[t.index] != t: // its process has ended during this pass
		case t.seen == outside:
			note(s.lookOutside(t, thorough))
		case thorough && t.seen != ahead && t != s.decider:
			note(s.lookAt(t.Process, t, t.kernelTask()))
		}
		if t.seen != outside {
			t.spinning = false
		}
	}
	for _, p := range s.ordered {
		if p.threads == 0 && s.processes[int32(p.Pid)] == p {
			note(s.lookAt(p, nil, p.main))
		}
	}
	s.thorough = s.thorough || thorough && !calm
	if !calm || s.thorough {
		s.confirming, s.discovered = false, 0
		return false, busy
	}
	calm = !s.hasForked()
	s.confirming = s.confirming && !calm
	return calm, false
}

// hasForked reports whether the pass that has just found all calm may have missed a new process.
func (s *Scheduler) hasForked() bool {
	const quickestFork = 20 * time.Microsecond
	now := time.Since(began)
	if s.confirming || now-s.discovered < quickestFork {
		return false
	}
	known := s.knownPid
	if s.discover() {
		return true
	}
	s.discovered = now
	s.confirming = s.knownPid != known // a child may have come and gone, and woken its parent
	return s.confirming
}

func (s *Scheduler) lookOutside(t *Thread, thorough bool) activity {
	k := t.kernelTask()
	if k != nil && k.asleep && k.waker == byChild && !thorough && !s.confirming {
		return still // a shell that waits costs nothing
	}
	a := s.lookAt(t.Process, t, k)
	switch {
	case a == fellAsleep:
		t.resetWatchdog()
	case a != active || s.bySlot[t.index] != t:
	case t.spinning || s.isSpinning(t):
		s.spinners++
		return still
	}
	return a
}

func (s *Scheduler) lookAt(p *Process, t *Thread, k *task) activity {
	if k == nil { // it is being created, unless its process has been killed first
		if readStatus(p.main.dir).ended() {
			s.taskIsGone(p, nil)
		}
		return active
	}
	readStdin := k.asleep && k.waker == byStdin && k.since != s.now
	a := k.look(&s.streams)
	if readStdin && a != still && a != gone {
		s.warn("simulated time passed while the program waited for its standard input, so another run may give other times")
	}
	switch a {
	case gone:
		if !s.taskIsGone(p, t) {
			return active
		}
		return fellAsleep
	case fellAsleep:
		k.since = s.now
	}
	s.exposed = s.exposed || k.asleep && k.waker >= byAnyone
	return a
}
