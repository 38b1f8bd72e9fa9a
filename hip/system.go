package hip

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/alarm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// system is what all processes of a node share: its lock, and the numbering of records.
// Whichever thread holds the lock drives the engine.
type system struct {
	node      *machine.Node
	engine    *sim.Engine
	config    *machine.Runtime
	component *sim.Component
	ownsNode  bool

	mutex      sync.Mutex
	contenders atomic.Int32 // threads that want to begin a call
	turn       sync.Cond    // signalled when parked threads should look again
	parked     []*parking
	// tasks is host work that the GPU has asked for. It runs between events, and may drive the engine.
	tasks     []func(*Runtime)
	attention *sim.Event // makes the engine ask a wait's condition

	extraThreads, openProcesses        int
	processCount, queueCount, kernelID int
	correlations, dispatches           uint64
}

// parking is a thread that waits while another drives.
type parking struct{ ready func() bool }

func newSystem(node *machine.Node) *system {
	s := &system{node: node, engine: node.Engine, config: &node.Config.Runtime, component: node.Engine.NewComponent("Runtime")}
	s.turn.L = &s.mutex
	s.attention = s.component.NewEvent(func() {})
	return s
}

func (s *system) lock() {
	if !s.mutex.TryLock() {
		s.contenders.Add(1)
		s.mutex.Lock()
		s.contenders.Add(-1)
	}
}

func (s *system) unlock() {
	if len(s.parked) > 0 {
		s.turn.Broadcast()
	}
	s.mutex.Unlock()
}

// post queues host work from an event.
func (s *system) post(task func(*Runtime)) {
	s.tasks = append(s.tasks, task)
	s.attention.By(s.engine.Now())
}

func (r *Runtime) runTasks() {
	for len(r.tasks) > 0 {
		task := r.tasks[0]
		r.tasks = slices.Delete(r.tasks, 0, 1)
		task(r)
	}
}

// unlocked runs the program's own code, which may make calls, in the middle of a call.
func (r *Runtime) unlocked(f func()) {
	call, depth := r.call, r.depth
	r.depth = 0
	r.unlock()
	defer func() {
		r.lock()
		r.call, r.depth = call, depth
	}()
	f()
}

// spend lets d pass while the host thread works.
func (r *Runtime) spend(d sim.Time) error {
	if err := r.engine.RunFor(d); err != nil {
		return r.stalled(err)
	}
	r.runTasks()
	return nil
}

// waitMode says how a thread waits.
type waitMode uint8

const (
	// yielding lets other threads make calls meanwhile, so the caller must hold nothing half done.
	yielding waitMode = 1 << iota
	despiteFailure
)

const (
	// slice bounds how far one thread drives before it looks for others that want the lock.
	slice = 20 * sim.Microsecond
	// patience is how long, in real time, an idle node waits for a busy thread to make a call before it is called deadlocked.
	patience = 30 * time.Second
)

// drive runs the simulation until done holds.
func (r *Runtime) drive(done func() bool, mode waitMode) error {
	// Another thread may clear a failure before this one sees it, but its work is dropped all the same.
	recoveries := r.recoveries
	failed := func() bool {
		return r.closed || (r.failure != nil || r.recoveries != recoveries) && mode&despiteFailure == 0
	}
	ready := func() bool { return failed() || len(r.tasks) > 0 || done() }
	for {
		r.runTasks()
		if failed() {
			return cmp.Or(r.failure, r.recovered)
		}
		if done() {
			return nil
		}
		var err error
		if r.extraThreads > 0 && mode&yielding != 0 {
			err = r.driveShared(ready)
		} else {
			err = r.engine.RunUntil(ready)
		}
		if err != nil {
			return r.stalled(err)
		}
	}
}

// driveShared takes one turn at waiting among several threads.
func (s *system) driveShared(ready func() bool) error {
	wanted := func() bool {
		return s.contenders.Load() > 0 || slices.ContainsFunc(s.parked, func(p *parking) bool { return p.ready() })
	}
	switch next := s.engine.NextEvent(); {
	case wanted():
		s.turn.Broadcast()
		s.park(ready)
	case next != sim.Forever:
		return s.engine.RunUntilOr(func() bool { return ready() || wanted() || s.engine.NextEvent() == sim.Forever }, next+slice)
	case len(s.parked) >= s.extraThreads:
		return sim.ErrIdle
	default:
		if alarm.Wait(&s.turn, patience, func() { s.park(ready) }) && !ready() && s.engine.NextEvent() == sim.Forever {
			return sim.ErrIdle
		}
	}
	return nil
}

func (s *system) park(ready func() bool) {
	p := &parking{ready}
	s.parked = append(s.parked, p)
	s.turn.Wait()
	s.parked = slices.DeleteFunc(s.parked, func(other *parking) bool { return other == p })
}

// codeOfCause gives a code to an error from the layers below.
func codeOfCause(err error) Code {
	switch {
	case errors.Is(err, memory.ErrOutOfMemory):
		return ErrOutOfMemory
	case errors.Is(err, sim.ErrIdle), errors.Is(err, sim.ErrTimeLimit), errors.Is(err, sim.ErrInterrupted):
		return ErrLaunchTimeOut
	}
	return CodeOf(err)
}
