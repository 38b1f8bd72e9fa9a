package sim

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync/atomic"

	akita "github.com/sarchlab/akita/v3/sim"
)

// Why a wait ended before its condition held.
var (
	ErrIdle        = errors.New("deadlock: nothing is left that could end the wait")
	ErrTimeLimit   = errors.New("the time limit was reached")
	ErrInterrupted = errors.New("interrupted")
	ErrExtension   = errors.New("an extension failed")
	errInEvent     = errors.New("the simulation cannot go on: an event has panicked, or is waiting")
)

// Engine is the only clock of a simulation. It orders events by (time,
// component, sequence) and feeds them to an Akita SerialEngine,
// which by itself has neither a stable order nor a way to stop.
//
// Engine is also an akita.Engine: Akita components built on it share the
// timeline, and its hooks see every event. Only Interrupt and Fail may be called from
// another goroutine.
type Engine struct {
	*akita.SerialEngine
	// Log is where warnings are printed: standard error, unless it is replaced.
	Log io.Writer

	now         Time
	stamp       akita.VTimeInSec // of the last event that Akita was given
	queue       eventQueue
	sequence    uint64
	waits       uint64
	wait        wait // in progress
	limit       Time
	deadline    Time // of the wait in progress
	interrupted atomic.Bool
	failure     atomic.Pointer[error]
	inEvent     bool // a panic leaves it set, and Akita's lock held

	components []*Component
	observers  []akita.Hook
	foreign    *Component
	warnings   warningList
}

// NewEngine returns an engine at time 0.
func NewEngine() *Engine {
	e := &Engine{SerialEngine: akita.NewSerialEngine(), limit: Forever, Log: os.Stderr}
	e.warnings.ofKind = map[WarningKind]int{}
	e.foreign = e.NewComponent("Akita")
	return e
}

// Now returns the current time.
func (e *Engine) Now() Time { return e.now }

// Waits counts the waits that have begun. While it stays the same, no host code has run.
func (e *Engine) Waits() uint64 { return e.waits }

// SetTimeLimit makes any wait that would pass t end at t with ErrTimeLimit.
func (e *Engine) SetTimeLimit(t Time) { e.limit = t }

// Interrupt makes the current wait, and all later ones, end with ErrInterrupted.
func (e *Engine) Interrupt() { e.interrupted.Store(true) }

// Fail is Interrupt with another error, which wraps ErrExtension. The first is kept.
func (e *Engine) Fail(err error) {
	e.failure.CompareAndSwap(nil, &err)
	e.Interrupt()
}

// Failure returns the error that Fail was given, or nil.
func (e *Engine) Failure() error {
	if err := e.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// NextEvent returns the time of the earliest scheduled event, or Forever.
func (e *Engine) NextEvent() Time {
	if len(e.queue) == 0 {
		return Forever
	}
	return e.queue[0].at
}

// RunUntil handles events until done holds. It asks before each event.
func (e *Engine) RunUntil(done func() bool) error { return e.RunUntilOr(done, Forever) }

// RunFor lets d pass, as a host thread does while it computes or sleeps.
func (e *Engine) RunFor(d Time) error { return e.RunUntilOr(never, e.now+d) }

func never() bool { return false }

// RunUntilOr handles events until done holds or the deadline has come.
// It must not be called from an event.
func (e *Engine) RunUntilOr(done func() bool, deadline Time) error {
	if e.inEvent {
		return errInEvent
	}
	e.waits++
	e.deadline = min(deadline, e.limit)
	e.wait = wait{done: done, until: deadline}
	for ev := e.next(); ev != nil; ev = e.next() {
		e.stamp = max(akita.VTimeInSec(ev.at.Seconds()), e.stamp)
		ev.stamp = e.stamp
		e.SerialEngine.Schedule(ev)
		e.inEvent = true
		err := e.SerialEngine.Run()
		e.inEvent = false
		if err != nil {
			return err
		}
	}
	return e.wait.err
}

// wait is a call of RunUntilOr.
type wait struct {
	done   func() bool
	until  Time
	isOver bool
	err    error
}

// next moves time to the next event and returns it, or nil if the wait is over.
func (e *Engine) next() *Event {
	w := &e.wait
	switch {
	case w.isOver, w.done():
	case e.interrupted.Load():
		w.err = cmp.Or(e.Failure(), ErrInterrupted)
	case e.NextEvent() == Forever && w.until >= Forever:
		w.err = ErrIdle
	case e.NextEvent() > e.deadline:
		e.now = max(e.now, e.deadline)
		if w.until > e.limit {
			w.err = ErrTimeLimit
		}
	default:
		ev := e.queue.remove(0)
		e.now = ev.at
		return ev
	}
	w.isOver = true
	return nil
}

// fireMore follows an event that Akita has run. Its locks cost more than most events do, so
// unless a hook must see each one, some more fire within the same. Pause takes effect after those.
func (e *Engine) fireMore() {
	const batch = 64
	for i := 1; i < batch && e.inEvent && e.NumHooks() == 0; i++ {
		ev := e.next()
		if ev == nil {
			return
		}
		ev.fire()
	}
}

// Run handles events until none is left.
func (e *Engine) Run() error {
	return e.RunUntil(func() bool { return len(e.queue) == 0 })
}

// CurrentTime returns the current time in Akita's unit.
func (e *Engine) CurrentTime() akita.VTimeInSec {
	return max(akita.VTimeInSec(e.now.Seconds()), e.SerialEngine.CurrentTime())
}

// Schedule accepts an event of another Akita component.
func (e *Engine) Schedule(evt akita.Event) {
	ev := e.foreign.NewEvent(func() { _ = evt.Handler().Handle(evt) }) // Akita drops the error too
	if evt.IsSecondary() {
		ev.rank = lastRank
	}
	ev.At(Time(float64(evt.Time())*float64(Second) + 0.5))
}

// Observe attaches an Akita hook to every component, present and future.
// It is called at HookPosRecord with a Record as the item.
func (e *Engine) Observe(hook akita.Hook) {
	e.observers = append(e.observers, hook)
	for _, c := range e.components {
		c.AcceptHook(hook)
	}
}
