//go:build linux

package turns

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

const (
	// lookPeriod is the longest that a thread which the kernel has woken waits, while the holder keeps making calls that do not block.
	lookPeriod = 10 * sim.Microsecond
	// freeJumps is how often in a row an idle node's time jumps to a deadline at once.
	// After that the program may be polling for something outside the run, so its waits take real time too.
	freeJumps = 1000
	// shortestPace is the shortest wait that is worth taking real time for.
	shortestPace = 100 * sim.Microsecond
	// patience is how long, in real time, a thread waits for an idle node before it is called deadlocked, if another might yet help it.
	patience = 30 * time.Second
	// A process may be killed at any time, so a long run of the node is cut into stretches, with a thorough look now and then.
	longestStretch = 100 * sim.Microsecond
	thoroughPeriod = 100 * time.Millisecond
)

// clock is the scheduler's state for letting time pass.
type clock struct {
	waiters []*Thread // that may resume a GPU call
	anyOver func() bool
	// stopsWhenIdle ends a run of the node at its last event.
	stopsWhenIdle bool

	granted      time.Time // when a thread's deadline last came while it was outside
	jumps        int       // since a thread last resumed a GPU call
	stalled      time.Time // since when a thread has waited for an idle node, or zero
	pacing       sim.Time  // the deadline that is being waited for in real time
	paced        time.Time // when that wait ends
	lastThorough time.Time
	// Idle, if set, is called whenever no thread is ready and time is about to move.
	Idle func()
}

// Start begins simulated time, at 0, and switches the clocks of all processes to it.
func (s *Scheduler) Start(engine *sim.Engine, warn func(text string)) {
	for _, t := range s.threads {
		t.slot.clock.Store(0)
		if due := t.slot.due.Load(); due != never {
			t.slot.due.Store(max(due-int64(s.now), 0))
		}
		if t.task != nil {
			t.task.since = 0
		}
	}
	s.engine = engine
	s.warn = warn
	s.now = 0
	s.looked = 0
	s.pacing = 0
	s.running.Store(engine)
	s.table.now.Store(0)
	s.table.phase.Store(started)
}

// SetClocks says that the clocks will carry on from their real values now. Call it as the first GPU call begins.
func (t *Table) SetClocks() {
	for id := range t.origin {
		var now unix.Timespec
		_ = unix.ClockGettime(int32(id), &now) // one that Linux lacks is never read
		// Whole microseconds make a coarser clock round alike in every run.
		t.origin[id] = now.Nano()/1000*1000 + 1000
	}
}

// next returns the thread whose turn it is, after as much time as that takes, or nil on Quit.
func (s *Scheduler) next() *Thread {
	s.deciding = true
	defer func() { s.deciding = false }()
	s.server.Collect()
	last := s.holder
	mustLook := s.queue(last)
	s.holder, s.lastAhead = nil, nil
	if last != nil && s.hasReturned(last) {
		return last
	}
	for !s.quitting() {
		heard := s.table.bell.Load()
		if mustLook {
			s.Settle()
		} else {
			s.refresh()
		}
		if s.spinners > 0 && !s.expectsSpin {
			s.warn("a thread ran on without a call, a sleep or a wait, as one does that spins on a flag. " +
				"A watchdog let time pass meanwhile, so another run may give other times")
		}
		t := s.advance(heard)
		mustLook = t == nil
		if mustLook {
			if time.Since(s.lastThorough) > thoroughPeriod {
				s.thorough, s.lastThorough = true, time.Now()
			}
			continue
		}
		if t.over == nil || s.resume(t) {
			return t
		}
		mustLook = s.queue(t)
	}
	return nil
}

// hasReturned reports whether a holder that blocked in the kernel has been woken, with no other thread having had a turn.
// It then carries on, since on another day it would not have blocked, or not long enough to be seen.
func (s *Scheduler) hasReturned(t *Thread) bool {
	if state := t.slot.state.Load(); state != outside && state != arriving || t.spinning {
		return false
	}
	s.awaitCalm()
	return s.bySlot[t.index] == t && t.slot.state.Load() == arriving
}

// queue gives a ticket to a holder that has begun to wait for the node, and reports whether it is time to look outside.
func (s *Scheduler) queue(t *Thread) bool {
	if t == nil || t.over == nil {
		return true
	}
	t.slot.ticket.Store(s.table.tickets.Add(1))
	return t.Process.exclusive != t || t.until > s.looked+lookPeriod || s.spinners > 0 || s.table.signalled.Load() != 0
}

// resume ends a thread's wait for the node, and reports whether it has not begun another.
func (s *Scheduler) resume(t *Thread) bool {
	if t.Process.exclusive == t {
		t.Process.exclusive = nil
	}
	t.over = nil
	s.jumps = 0
	s.stalled = time.Time{}
	if t.then != nil {
		t.then(t.err)
	}
	return t.over == nil
}

// plan is what the threads wait for.
type plan struct {
	first    *Thread // that is due
	due      sim.Time
	stuck    *Thread // the first that waits for the node with no deadline
	wantsGPU bool    // some thread could be affected by the node's progress
}

func (s *Scheduler) survey() (p plan) {
	p.due = sim.Forever
	s.waiters = s.waiters[:0]
	for _, t := range s.threads {
		due := sim.Time(t.slot.due.Load())
		switch state := t.slot.state.Load(); {
		case t.isStopped(), t.over != nil && t.Process.exclusive != nil && t.Process.exclusive != t:
			continue
		case t.over != nil:
			s.waiters = append(s.waiters, t)
			due = t.until
			if due >= sim.Forever && !t.slot.has(service|daemon) && (p.stuck == nil || before(t, p.stuck)) {
				p.stuck = t
			}
		case state == arriving:
			continue
		}
		p.wantsGPU = p.wantsGPU || t.slot.has(callbacks)
		due = max(due, s.now)
		if due < p.due || due == p.due && p.first != nil && before(t, p.first) {
			p.first, p.due = t, due
		}
	}
	p.wantsGPU = p.wantsGPU || p.first != nil || p.stuck != nil || s.spinners > 0
	return p
}

// before puts the service thread last, so that it is not woken for what another thread can do.
func before(a, b *Thread) bool {
	if a.slot.has(service) != b.slot.has(service) {
		return b.slot.has(service)
	}
	return a.slot.ticket.Load() < b.slot.ticket.Load()
}

func (s *Scheduler) isAnyOver() bool {
	for _, t := range s.waiters {
		if t.over() {
			return true
		}
	}
	return s.stopsWhenIdle && s.isIdle()
}

func (s *Scheduler) firstOver() (first *Thread) {
	for _, t := range s.waiters {
		if t.over() && (first == nil || before(t, first)) {
			first = t
		}
	}
	return first
}

func (s *Scheduler) isIdle() bool {
	return s.engine == nil || s.failed != nil || s.engine.NextEvent() == sim.Forever
}

// advance lets time pass until a thread is ready, and returns it. It returns nil if the scheduler should look outside first.
func (s *Scheduler) advance(heard int32) *Thread {
	p := s.survey()
	if t := s.firstOver(); t != nil {
		return t
	}
	if t := s.firstFailed(); t != nil {
		return t
	}
	if p.due > s.now && s.Idle != nil {
		s.Idle()
	}
	isTimer := p.first == nil || p.first.over == nil
	if p.due > s.now && isTimer && (s.isIdle() || !p.wantsGPU) {
		if t, mayJump := s.whileIdle(p, heard); !mayJump {
			return t
		}
	}
	if s.engine == nil || s.failed != nil {
		s.now = p.due
		return p.first
	}
	s.stopsWhenIdle = isTimer && p.due > s.now && !s.isIdle()
	s.server.BeforeNode()
	s.runNode(min(p.due, s.stretchEnd()))
	s.now = s.engine.Now()
	t := s.firstOver()
	if t == nil && s.failed == nil && s.now >= p.due {
		t = p.first
	}
	s.server.AfterNode(t != nil)
	return t
}

// runNode survives a panic, of which the usual cause is memory that the program has unmapped. The next call to wait gets it.
func (s *Scheduler) runNode(until sim.Time) {
	defer func() {
		s.panicked = recover()
		if s.panicked != nil {
			s.failed = fmt.Errorf("internal error: %v", s.panicked)
		}
	}()
	s.failed = s.engine.RunUntilOr(s.anyOver, until)
}

func (s *Scheduler) stretchEnd() sim.Time {
	switch {
	case s.isIdle():
		return sim.Forever
	case s.spinners > 0:
		return s.engine.NextEvent() + spinStep
	case len(s.processes) == 1 && s.ordered[0].Pid == s.pid:
		return sim.Forever
	}
	return s.engine.NextEvent() + longestStretch
}

// firstFailed ends each wait once the node has reached its time limit or been interrupted. The service thread is told once.
func (s *Scheduler) firstFailed() (first *Thread) {
	if s.failed == nil {
		return nil
	}
	for _, t := range s.waiters {
		if !t.told && (s.panicked == nil || !t.slot.has(service)) && (first == nil || before(t, first)) {
			first = t
		}
	}
	if first != nil {
		first.err, first.told = s.failed, first.slot.has(service)
	}
	return first
}

// whileIdle is for when nothing but a deadline is left. It says whether time may jump there, or else
// waits a little in real time, and returns the thread to fail if that is hopeless.
func (s *Scheduler) whileIdle(p plan, heard int32) (failed *Thread, mayJump bool) {
	if p.stuck != nil {
		if s.stalled.IsZero() {
			s.stalled = time.Now()
		}
		if p.first == nil && !s.exposed && s.spinners == 0 || time.Since(s.stalled) > patience {
			p.stuck.err = sim.ErrIdle
			return p.stuck, false
		}
	}
	wait := longestNap
	if p.first != nil {
		length := p.due - s.now
		if s.engine != nil && (length < shortestPace || !s.exposed && s.spinners == 0 && s.jumps < freeJumps) {
			s.jumps++
			return nil, true
		}
		if s.pacing != p.due {
			s.pacing, s.paced = p.due, time.Now().Add(time.Duration(length/sim.Nanosecond))
		}
		wait = min(wait, time.Until(s.paced))
		if wait <= 0 {
			return nil, true
		}
	}
	s.nap(heard, wait)
	return nil, false
}
