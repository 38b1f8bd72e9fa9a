package driver

import (
	"encoding/binary"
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
)

// Wait describes a wait.
type Wait struct {
	For   Condition
	Addr  memory.VAddr
	Value int64
	Queue int
	Time  sim.Time
	// Yield lets other threads enter meanwhile, so the caller must hold nothing half done.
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
	timer  *sim.Event
}

// Wait lets simulated time pass until a condition holds, and reports whether it does. It returns
// sooner when there is an Event to read, when the process is halted, or when another thread has had
// a turn. The caller then looks at its events and waits again.
//
// Its error wraps sim.ErrIdle, sim.ErrTimeLimit or sim.ErrInterrupted, and says what each queue waits for.
func (p *Process) Wait(wait Wait) (met bool, err error) {
	d := p.driver
	w := waiter{Wait: wait, process: p, halts: p.halts}
	if err := w.prepare(); err != nil {
		return false, err
	}
	if w.timer != nil {
		defer w.timer.Cancel()
	}
	switch {
	case w.over():
	case w.Yield && d.threads.extra > 0:
		shared := w // only this copy goes to the heap
		err = d.waitAmongThreads(&shared)
	default:
		err = d.engine.RunUntil(w.over)
	}
	if err != nil {
		return false, d.explain(err)
	}
	return w.met(), nil
}

// WorkUntil lets time pass while the thread itself works, so that no other thread enters.
// It returns sooner, and false, when there is an Event to read.
func (d *Driver) WorkUntil(t sim.Time) (done bool, err error) {
	if err := d.engine.RunUntilOr(d.hasEvent, t); err != nil {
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
	case Slept:
		w.timer = p.driver.component.NewEvent(func() {})
		w.timer.At(w.Time)
	case Stopped:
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
	case Stopped:
		return w.process.stopped()
	default:
		return !w.timer.Pending()
	}
}

func (w *waiter) word() int64 {
	return int64(binary.LittleEndian.Uint64(w.region.Bytes(w.Addr, wordSize)))
}

// explain adds to the engine's reason for ending a wait what each queue and wave is doing.
func (d *Driver) explain(err error) error {
	err = fmt.Errorf("%w at %s", err, d.Now().Rounded())
	if waits := d.node.Diagnose(); waits != "" {
		err = fmt.Errorf("%w\n%s", err, waits)
	}
	return err
}
