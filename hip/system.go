package hip

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// system is what all processes of a node share.
type system struct {
	node      *machine.Node
	link      kfd.Link
	driver    kfd.Driver
	config    *machine.Runtime
	component *sim.Component // emits the runtime's records
	ownsNode  bool

	processes map[int]*process // the open ones, by id
	// tasks is host work that the GPU has asked for. Unlike an event's handler, a task may make calls and wait.
	tasks []func(*Runtime)

	moved []*process // those whose pages have moved since the program last ran

	extraThreads int
}

func newSystem(node *machine.Node, link kfd.Link) *system {
	if link.Driver == nil {
		link = kfd.ForGoroutines(node)
	}
	return &system{
		node: node, link: link, driver: link.Driver, config: &node.Config.Runtime,
		component: node.Engine.NewComponent("Runtime"), processes: map[int]*process{},
	}
}

func (r *Runtime) lock() {
	r.link.Threads.Enter(r.turn)
	if len(r.hostTouches.watched) > 0 {
		r.tellTouches(false)
	}
}

func (r *Runtime) unlock() {
	if len(r.hostTouches.watched) > 0 {
		r.tellTouches(true)
	}
	if r.hostFaults.pageable {
		r.resumePageable()
	}
	if len(r.moved) > 0 {
		r.followMoves()
	}
	r.link.Threads.Leave()
}

// post queues host work from an event's handler.
func (s *system) post(task func(*Runtime)) { s.tasks = append(s.tasks, task) }

func (r *Runtime) runTasks() {
	r.handleEvents()
	for len(r.tasks) > 0 {
		task := r.tasks[0]
		r.tasks = slices.Delete(r.tasks, 0, 1)
		task(r)
		r.handleEvents()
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
		if r.hostTouches.isWanted && !r.closed {
			r.kfd.Accessed(vm.HostAccess{Released: true})
		}
	}()
	f()
}

// spend lets d pass while the host thread works.
func (r *Runtime) spend(d sim.Time) error {
	d, r.owed = d+r.owed, 0
	for until := r.driver.Now() + d; ; r.handleEvents() {
		done, err := r.driver.WorkUntil(until)
		if err != nil {
			return fromDriver(err)
		}
		if done {
			r.runTasks()
			return nil
		}
	}
}

// waitMode says how a thread waits.
type waitMode uint8

const (
	// yielding lets other threads make calls meanwhile, so the caller must hold nothing half done.
	yielding waitMode = 1 << iota
	despiteFailure
)

// drive lets time pass until a condition holds, and meanwhile does what the GPU asks of the host.
func (r *Runtime) drive(w driver.Wait, mode waitMode) error {
	w.Yield = mode&yielding != 0
	// Another thread may clear a failure before this one sees it, but its work is dropped all the same.
	recoveries := r.recoveries
	for met := false; ; {
		r.runTasks()
		if r.closed || (r.failure != nil || r.recoveries != recoveries) && mode&despiteFailure == 0 {
			return cmp.Or(r.failure, r.recovered)
		}
		if met {
			r.hostFaults.hasWaited = true
			return nil
		}
		var err error
		if met, err = r.kfd.Wait(w); err != nil {
			return fromDriver(err)
		}
	}
}

// fromDriver gives its code to an error of the driver, or returns nil.
func fromDriver(err error) error {
	if err == nil {
		return nil
	}
	return &Error{Code: codeOfCause(err), Err: err}
}

// codeOfCause gives a code to an error from the layers below.
func codeOfCause(err error) Code {
	switch {
	case errors.Is(err, memory.ErrOutOfMemory):
		return ErrOutOfMemory
	case errors.Is(err, driver.ErrInvalid):
		return ErrInvalidValue
	case errors.Is(err, sim.ErrIdle), errors.Is(err, sim.ErrTimeLimit), errors.Is(err, sim.ErrInterrupted):
		return ErrLaunchTimeOut
	case errors.Is(err, sim.ErrExtension):
		return ErrLaunchFailure
	}
	return CodeOf(err)
}
