//go:build linux

package turns

import (
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// Server answers the processes that do not have the node themselves. Its methods run with the scheduler locked.
type Server interface {
	// Collect takes what the last holder has left in the mailbox. No time has passed since it was written.
	Collect()
	HasMail() bool
	// Serve answers a request, at once or through Thread.Await.
	Serve(*Thread)
	// Ended is told when a process has ended or called exec.
	Ended(*Process)
	// BeforeNode and AfterNode enclose each run of the node.
	BeforeNode()
	AfterNode(threadIsReady bool)
}

// Scheduler passes the turn among a run's threads, and runs the node while none of them is ready.
// Its lock is the node's too.
type Scheduler struct {
	sync.Mutex
	pid     int
	table   *Table
	server  Server
	streams streams
	quit    atomic.Bool
	running atomic.Pointer[sim.Engine] // engine, for Quit

	engine   *sim.Engine // nil until the first GPU call
	warn     func(string)
	doubted  int32 // the table's doubts that it has warned of
	now      sim.Time
	failed   error // why the node can run no more
	panicked any   // what it panicked with, if that is why

	processes map[int32]*Process
	ordered   []*Process
	ended     []*Process // of which the server has yet to hear
	threads   []*Thread
	bySlot    []*Thread
	holder    *Thread
	decider   *Thread // of this process, if it is choosing the next holder
	deciding  bool
	lastAhead *Thread
	sampling  bool // the next nap must be short

	looked      sim.Time // when it last looked outside
	thorough    bool     // the next look includes parked threads, and those that wait for children
	spinners    int
	expectsSpin bool
	exposed     bool // a sleeping thread may be woken from outside the run
	lastPid     procFile
	knownPid    int64
	discovered  time.Duration
	confirming  bool // this pass only checks that no parent has been woken

	clock
}

// The real times for which the scheduler sleeps before it looks again.
const (
	shortestNap = 20 * time.Microsecond
	firstNap    = 2 * time.Millisecond
	longestNap  = 40 * time.Millisecond
	loneNap     = 250 * time.Millisecond
)

// NewScheduler returns the scheduler of a table. It takes over from any other, while the calling thread has the turn.
func NewScheduler(table *Table, server Server) *Scheduler {
	s := &Scheduler{
		pid: os.Getpid(), table: table, server: server, streams: streamsOf(table.supervisor), warn: func(string) {}, now: table.Now(),
		processes: map[int32]*Process{}, lastPid: procFile{path: "/proc/sys/kernel/ns_last_pid"},
	}
	s.anyOver = s.isAnyOver
	var buffer [16]byte
	s.knownPid = field(s.lastPid.read(buffer[:]), 0)
	table.scheduler.Store(int32(os.Getpid()))
	s.refresh()
	for _, t := range s.threads {
		if t.slot.tid.Load() == int32(unix.Gettid()) {
			t.slot.state.Store(calling)
			s.hold(t)
			t.kernelTask().openFiles()
		}
	}
	return s
}

// SetRoot names the process that the supervisor has started.
func (s *Scheduler) SetRoot(pid int) {
	s.table.root.Store(int32(pid))
	s.process(int32(pid))
}

// IsAlone reports whether a process is the root, and has no other beside it.
func (s *Scheduler) IsAlone(p *Process) bool {
	return p.Pid == int(s.table.root.Load()) && len(s.processes) == 1
}

// Quit ends Run, and any wait of the scheduler's. Any goroutine may call it.
func (s *Scheduler) Quit() {
	s.quit.Store(true)
	if engine := s.running.Load(); engine != nil {
		engine.Interrupt()
	}
	s.table.ring()
}

// Prod has the scheduler look at all threads now. Any goroutine may call it.
func (s *Scheduler) Prod() {
	s.table.signalled.Store(1)
	s.table.ring()
}

func (s *Scheduler) quitting() bool { return s.quit.Load() }

// nap unlocks the scheduler until the bell rings, and reports whether it has.
func (s *Scheduler) nap(heard int32, limit time.Duration) bool {
	if s.sampling {
		limit, s.sampling = shortestNap, false
	}
	s.Unlock()
	defer s.Lock()
	return s.table.listen(heard, limit)
}

// Run decides whenever the holder gives up the turn other than in Await, until Quit.
func (s *Scheduler) Run() {
	s.Lock()
	defer s.Unlock()
	defer s.closeFiles()
	debug.SetPanicOnFault(true)
	// A thread that blocks in the kernel does not ring. The naps are short while that keeps happening.
	rang := true
	for pause := firstNap; !s.quitting(); {
		heard := s.table.bell.Load()
		s.WarnOfDoubts()
		yielded, blocked := s.hasYielded(rang)
		if yielded {
			s.grant(s.next())
			rang = true
		} else if s.needsLittleWatching() {
			rang, pause = s.nap(heard, loneNap), shortestNap
		} else {
			rang = s.nap(heard, pause)
		}
		if blocked {
			pause = shortestNap
		} else if !yielded {
			pause = min(pause+pause/4, longestNap)
		}
	}
}

// needsLittleWatching reports whether a lone thread has the node, and can hold up nothing but a spin of its own. Any change to that rings.
func (s *Scheduler) needsLittleWatching() bool {
	t := s.holder
	return t != nil && s.table.alone.Load() != 0 && t.Process.Pid == s.pid && !t.hasSpun &&
		!slices.ContainsFunc(s.threads, func(t *Thread) bool { return t.slot.has(callbacks) })
}

func (s *Scheduler) closeFiles() {
	s.lastPid.close()
	for _, t := range s.threads {
		if t.task != nil {
			t.task.close()
		}
	}
	for _, p := range s.ordered {
		p.main.close()
	}
}

// hasYielded reports whether nobody has the turn now, and whether that is because the holder fell asleep in the kernel.
func (s *Scheduler) hasYielded(rang bool) (yielded, blocked bool) {
	t := s.holder
	if s.deciding || t == nil {
		return !s.deciding, false
	}
	switch state := t.slot.state.Load(); state {
	case requesting:
		s.server.Serve(t)
		if t.over == nil {
			s.grant(t)
		}
		return t.over != nil, false
	case calling, running, expired:
		if rang && s.table.signalled.Load() == 0 || state == calling && t.Process.Pid == s.pid {
			return false, false
		}
		blocked = s.hasBlocked(t, state)
		return blocked, blocked
	}
	return true, false
}

// hasBlocked takes the turn from a holder that is asleep, spinning or gone.
func (s *Scheduler) hasBlocked(t *Thread, state int32) bool {
	s.refresh()
	if s.holder == nil {
		return true
	}
	mayBeWaitedFor := slices.ContainsFunc(s.threads, func(t *Thread) bool { return t.slot.has(watching | callbacks) })
	if s.table.alone.Load() != 0 && !mayBeWaitedFor && t.Process.Pid == s.pid {
		return false // nobody else could use it
	}
	a := s.lookAt(t.Process, t, t.kernelTask())
	switch {
	case s.holder == nil:
		return true
	case state == calling, state == expired && (a == active || time.Since(s.granted) < time.Second):
		return false
	case a == active && !s.isSpinning(t):
		s.runAhead(t)
		return false
	}
	return t.slot.state.CompareAndSwap(state, outside)
}

func (s *Scheduler) hold(t *Thread) {
	s.holder = t
	s.table.holder.Store(t.index)
}

// grant gives the turn to a thread, or to none.
func (s *Scheduler) grant(t *Thread) {
	if t == nil {
		return
	}
	s.hold(t)
	t.resetWatchdog()
	s.publish(t)
	for {
		state, next := t.slot.state.Load(), running
		switch state {
		case requesting, waiting:
			next = calling
		case outside:
			next, s.granted = expired, time.Now()
		}
		t.slot.due.Store(never)
		if t.slot.state.CompareAndSwap(state, next) {
			break
		}
	}
	if t != s.decider {
		wake(&t.slot.state)
	}
}

// publish tells the next holder what it may do without asking.
func (s *Scheduler) publish(holder *Thread) {
	var threads int
	var contended int32
	for _, t := range s.threads {
		if !t.slot.has(service) {
			threads++
		}
		if t != holder && t.Process == holder.Process && t.over != nil && (t.Process.exclusive == t || t.until <= s.now || t.over()) {
			contended = 1
		}
	}
	s.table.now.Store(int64(s.now))
	s.table.contended.Store(contended)
	if alone := threads == 1 && len(s.processes) == 1; alone != (s.table.alone.Load() != 0) {
		s.table.alone.Store(1 - s.table.alone.Load())
	}
}

// Await makes a thread wait until over holds or a time comes, and then calls then, which may call Await again.
// Unless it yields, no other thread of its process begins or resumes a GPU call meanwhile.
func (t *Thread) Await(over func() bool, until sim.Time, yield bool, then func(error)) {
	t.over, t.until, t.then, t.err = over, until, then, nil
	if !yield {
		t.Process.exclusive = t
	}
	t.slot.state.Store(waiting)
}

// Await is a driver.Host for the process that has the node. The calling thread has the turn and the lock.
func (s *Scheduler) Await(over func() bool, until sim.Time, yield bool) error {
	t := s.holder
	if t == nil || s.quitting() {
		return sim.ErrInterrupted
	}
	if s.isLeftAlone(until, yield) {
		return s.awaitAlone(t, over, until, yield)
	}
	t.Await(over, until, yield, nil)
	s.decider = t
	next := s.next()
	s.grant(next)
	s.decider = nil
	if next == nil {
		return sim.ErrInterrupted
	}
	if next != t {
		s.Unlock()
		err := s.table.awaitTurn(t.slot)
		s.Lock()
		if err != nil {
			return sim.ErrInterrupted
		}
	}
	if t.err != nil && s.panicked != nil {
		panic(s.panicked)
	}
	return t.err
}

// isLeftAlone reports whether the run's only thread may run the node with no decision to make.
func (s *Scheduler) isLeftAlone(until sim.Time, yield bool) bool {
	if s.table.alone.Load() == 0 || s.holder.slot.has(service) || s.failed != nil || s.table.Contended() || !s.serviceWaits() {
		return false
	}
	if !yield && until <= s.looked+lookPeriod {
		return true
	}
	forked := s.hasForked()
	s.confirming = false
	return !forked
}

func (s *Scheduler) serviceWaits() bool {
	return !slices.ContainsFunc(s.threads, func(t *Thread) bool { return t != s.holder && (t.over == nil || t.until < sim.Forever) })
}

func (s *Scheduler) awaitAlone(t *Thread, over func() bool, until sim.Time, yield bool) error {
	hasLooked := yield || until > s.looked+lookPeriod
	if hasLooked {
		s.looked = s.now
	}
	err := s.engine.RunUntilOr(over, until)
	s.now, s.jumps = s.engine.Now(), 0
	s.table.now.Store(int64(s.now))
	t.resetWatchdog()
	if hasLooked {
		s.discovered = time.Since(began) // nothing forks while the node runs
	}
	return err
}
