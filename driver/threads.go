package driver

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/alarm"
	"github.com/gfxsim/gfxsim/sim"
)

// threads orders the host's threads. One at a time has entered, and only that one runs the engine.
type threads struct {
	mutex      sync.Mutex
	contenders atomic.Int32 // threads that want to enter
	turn       sync.Cond    // signalled when parked threads should look again
	parked     []*waiter
	extra      int // threads that run beside the first
}

const (
	// slice bounds how far one thread runs the engine before it looks for others that want to enter.
	slice = 20 * sim.Microsecond
	// patience is how long, in real time, an idle node waits for a busy thread to enter before it is called deadlocked.
	patience = 30 * time.Second
)

// Enter waits for the calling thread's turn.
func (d *Driver) Enter() {
	t := &d.threads
	if !t.mutex.TryLock() {
		t.contenders.Add(1)
		t.mutex.Lock()
		t.contenders.Add(-1)
	}
}

// Leave ends the turn.
func (d *Driver) Leave() {
	t := &d.threads
	if len(t.parked) > 0 {
		t.turn.Broadcast()
	}
	t.mutex.Unlock()
}

// AddThreads says that n further threads run at once, or, if n is negative, that so many have ended.
// An idle node is deadlocked only when all of them wait.
func (d *Driver) AddThreads(n int) { d.threads.extra += n }

// waitAmongThreads takes one turn at waiting. It runs the engine, or lets another thread go first.
func (d *Driver) waitAmongThreads(w *waiter) error {
	t := &d.threads
	idle := func() bool { return d.engine.NextEvent() == sim.Forever }
	switch {
	case t.anotherCanRun():
		t.turn.Broadcast()
		t.park(w)
	case !idle():
		return d.engine.RunUntilOr(func() bool { return w.over() || t.anotherCanRun() || idle() }, d.engine.NextEvent()+slice)
	case len(t.parked) >= t.extra:
		return sim.ErrIdle
	default:
		timedOut := alarm.Wait(&t.turn, patience, func() { t.park(w) })
		if timedOut && !w.over() && idle() {
			return sim.ErrIdle
		}
	}
	return nil
}

func (t *threads) anotherCanRun() bool {
	return t.contenders.Load() > 0 || slices.ContainsFunc(t.parked, (*waiter).over)
}

func (t *threads) park(w *waiter) {
	t.parked = append(t.parked, w)
	t.turn.Wait()
	t.parked = slices.DeleteFunc(t.parked, func(other *waiter) bool { return other == w })
}
