package driver

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Condition is what a thread waits for.
type Condition uint8

// The conditions.
const (
	WordAtMost   Condition = iota // the int64 at Addr is at most Value, as a completed signal's is
	WordAtLeast                   // it is at least Value, as a read index will be
	QueueRead                     // Queue has consumed up to Value: packets of a compute queue, bytes of an SDMA queue
	QueueLeft                     // no preemption of Queue is under way
	QueueResumed                  // Queue is mapped, and its saved waves run again or wait for room
	Stopped                       // after a fault or Halt, the process's last wave is at rest
	Slept                         // it is Time
	Notified                      // never: the wait ends when there is an Event to read
	Migrated                      // Value jobs of unified memory have ended
)

// Wait describes a wait.
type Wait struct {
	For   Condition
	Addr  memory.VAddr
	Value int64
	Queue int
	Time  sim.Time
	// Yield lets other threads make calls meanwhile, so the caller must hold nothing half done.
	Yield bool
}

const wordSize = 8

// waiter is a Wait in progress.
type waiter struct {
	Wait
	process *Process
	halts   int // of the process, when the wait began

	region *vm.Region // that holds the word
	queue  *queue
}

// Wait lets simulated time pass until a condition holds, and reports whether it does. It returns
// sooner when there is an Event to read, or when the process is halted.
// The caller then looks at its events and waits again.
//
// Its error wraps sim.ErrIdle, sim.ErrTimeLimit or sim.ErrInterrupted, and says what each queue waits for.
func (p *Process) Wait(wait Wait) (met bool, err error) {
	d := p.driver
	w := waiter{Wait: wait, process: p, halts: p.halts}
	if err := w.prepare(); err != nil {
		return false, err
	}
	p.checked.Look()
	until := sim.Forever
	if w.For == Slept {
		until = max(w.Time, d.Now())
	}
	switch {
	case w.over():
	case d.host != nil:
		shared := w // only this copy goes to the heap
		err = d.host(shared.over, until, w.Yield)
	default:
		d.lone = w
		err = d.engine.RunUntilOr(d.loneIsOver, until)
	}
	if err != nil {
		return false, d.explain(err)
	}
	if w.For <= QueueRead && w.met() {
		p.checked.Synchronised()
	}
	return w.met() || w.For == Slept && !w.over() && d.Now() >= w.Time, nil
}

// WorkUntil lets time pass while the thread itself works, so that no other thread makes a call.
// It returns sooner, and false, when there is an Event to read.
func (d *Driver) WorkUntil(t sim.Time) (done bool, err error) {
	if d.host != nil {
		err = d.host(d.unread, t, false)
	} else {
		err = d.engine.RunUntilOr(d.unread, t)
	}
	if err != nil {
		return false, d.explain(err)
	}
	return !d.hasEvent(), nil
}

// prepare finds what the wait names.
func (w *waiter) prepare() (err error) {
	p := w.process
	if p.closed {
		return errClosed
	}
	switch w.For {
	case WordAtMost, WordAtLeast:
		w.region, err = p.region(w.Addr, wordSize)
	case QueueRead:
		w.queue, err = p.queue(w.Queue)
	case QueueLeft, QueueResumed:
		w.queue, err = p.computeQueue(w.Queue)
	case Stopped, Slept, Notified, Migrated:
	default:
		err = fmt.Errorf("%w: there is no condition %d", ErrInvalid, w.For)
	}
	return err
}

// over reports whether Wait should return.
func (w *waiter) over() bool {
	return w.process.driver.hasEvent() || w.process.halts != w.halts || w.gone() || w.met()
}

// gone reports whether another thread has removed what this one waits for.
func (w *waiter) gone() bool {
	return w.region != nil && freed(w.region) || w.queue != nil && w.queue.destroyed
}

func (w *waiter) met() bool {
	if w.gone() {
		return false
	}
	switch w.For {
	case WordAtMost:
		return w.word() <= w.Value
	case WordAtLeast:
		return w.word() >= w.Value
	case QueueRead:
		return int64(w.queue.read()) >= w.Value
	case QueueLeft:
		return !w.queue.compute.Leaving()
	case QueueResumed:
		return w.queue.compute.Resumed()
	case Migrated:
		return int64(w.process.svm.Ended()) >= w.Value
	case Stopped:
		return w.process.stopped()
	default:
		return false
	}
}

func (w *waiter) word() int64 {
	return int64(binary.LittleEndian.Uint64(w.region.Bytes(w.Addr, wordSize)))
}

// explain adds to the engine's reason for ending a wait what each queue and wave is doing.
func (d *Driver) explain(err error) error {
	err = fmt.Errorf("%w at %s", err, d.Now().Rounded())
	if !errors.Is(err, sim.ErrIdle) && !errors.Is(err, sim.ErrTimeLimit) && !errors.Is(err, sim.ErrInterrupted) {
		return err // an event was left half done
	}
	if waits := d.node.Diagnose(); waits != "" {
		err = fmt.Errorf("%w\n%s", err, waits)
	}
	return err
}
