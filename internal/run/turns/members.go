//go:build linux

package turns

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// Process is one of the run's processes.
type Process struct {
	Pid int
	// Terminated says that it ends on purpose, though it may not run its exit handlers.
	Terminated bool

	lineage   []birth // its ancestors in the run, and then itself
	threads   int
	main      *task   // looked at while it has no slots: it is starting, or does not load the shim
	exclusive *Thread // is in the middle of a GPU call, so that no other may be
}

// birth orders the children of one process.
type birth struct {
	tick int64
	pid  int32
}

func compareBirths(a, b birth) int {
	return cmp.Or(cmp.Compare(a.tick, b.tick), cmp.Compare(a.pid, b.pid))
}

// Thread is one of their threads.
type Thread struct {
	Process *Process

	slot  *slot
	index int32
	birth uint64
	task  *task // nil until it is first looked at
	seen  int32 // its state when the current look began

	// Of a thread that waits for the node:
	over  func() bool
	until sim.Time
	then  func(error)
	err   error
	told  bool // that the node has stopped

	watchdog
	releasedAt uint64 // the ticket with which it last ran ahead
}

// compareThreads is the fixed order: older processes and their descendants first, and then older threads.
func compareThreads(a, b *Thread) int {
	return cmp.Or(slices.CompareFunc(a.Process.lineage, b.Process.lineage, compareBirths), cmp.Compare(a.birth, b.birth))
}

// kernelTask returns nil for a thread that has not started yet.
func (t *Thread) kernelTask() *task {
	if tid := t.slot.tid.Load(); t.task == nil && tid != 0 {
		t.task = newTask(int32(t.Process.Pid), tid)
	}
	return t.task
}

// isStopped reports whether time must pass without a thread. For a stop from outside the run, as by Ctrl-Z, it stands still instead.
func (t *Thread) isStopped() bool {
	return t.slot.has(stopped) && t.task != nil && t.task.asleep && t.task.stopped
}

// process returns nil for one that does not descend from the supervisor.
func (s *Scheduler) process(pid int32) *Process {
	if p := s.processes[pid]; p != nil {
		return p
	}
	status := readStatus(fmt.Sprint("/proc/", pid))
	if status.state == 0 {
		return nil
	}
	p := &Process{Pid: int(pid), main: newTask(pid, pid)}
	if status.parent != s.table.supervisor && pid != s.table.supervisor {
		parent := s.process(status.parent)
		if parent == nil {
			return nil
		}
		p.lineage = slices.Clone(parent.lineage)
	}
	p.lineage = append(p.lineage, birth{status.started, pid})
	s.processes[pid] = p
	s.ordered = append(s.ordered, p)
	s.thorough = true
	return p
}

// refresh takes note of the slots that have been claimed or given up.
func (s *Scheduler) refresh() {
	used := int(s.table.used.Load())
	for len(s.bySlot) < used {
		s.bySlot = append(s.bySlot, nil)
	}
	for i, t := range s.bySlot {
		if t == nil {
			continue
		}
		if t.slot.has(replaced) {
			s.endProgram(t.Process, replaced)
		} else if t.slot.state.Load() <= claimed || t.slot.birth.Load() != t.birth || int(t.slot.pid.Load()) != t.Process.Pid {
			s.forget(s.bySlot[i]) // it could not be started
		}
	}
	for i, t := range s.bySlot {
		if slot := &s.table.slots[i]; t == nil && slot.state.Load() > claimed {
			s.admit(int32(i))
		}
	}
}

func (s *Scheduler) admit(index int32) {
	slot := &s.table.slots[index]
	pid := slot.pid.Load()
	if slot.has(replaced) || unix.Kill(int(pid), 0) == unix.ESRCH {
		slot.state.Store(free)
		return
	}
	if slot.state.Load() == refused {
		return
	}
	p := s.process(pid)
	if p == nil {
		slot.state.Store(refused)
		wake(&slot.state)
		return
	}
	t := &Thread{Process: p, slot: slot, index: index, birth: slot.birth.Load()}
	p.threads++
	p.main.close()
	s.bySlot[index] = t
	s.threads = append(s.threads, t)
}

func (s *Scheduler) forget(t *Thread) {
	if t.task != nil {
		t.task.close()
	}
	p := t.Process
	p.threads--
	p.Terminated = p.Terminated || t.slot.has(terminated)
	s.handOnFlags(t)
	if p.exclusive == t {
		p.exclusive = nil
	}
	if s.holder == t {
		s.holder = nil
	}
	s.bySlot[t.index] = nil
	s.threads = slices.DeleteFunc(slices.Clone(s.threads), func(other *Thread) bool { return other == t }) // a caller may be looping over them
}

// handOnFlags keeps what a thread that ends has said of its process.
func (s *Scheduler) handOnFlags(ended *Thread) {
	for _, t := range s.threads {
		if t.Process == ended.Process && t.slot.has(service) {
			t.slot.flags.Or(ended.slot.flags.Load() & (watching | callbacks))
		}
	}
}

func (s *Scheduler) release(t *Thread) {
	s.forget(t)
	t.slot.key.Store(0)
	t.slot.state.Store(free)
}

// endProgram removes the threads of a process that have all of some flags.
func (s *Scheduler) endProgram(p *Process, flags int32) {
	for _, t := range s.threads {
		if t.Process == p && t.slot.flags.Load()&flags == flags {
			s.release(t)
		}
	}
	s.ended = append(s.ended, p)
	s.thorough = true
}

func (s *Scheduler) endProcess(p *Process) {
	s.endProgram(p, 0)
	p.main.close()
	delete(s.processes, int32(p.Pid))
	s.ordered = slices.DeleteFunc(slices.Clone(s.ordered), func(other *Process) bool { return other == p })
	if s.table.Scheduler() == int(s.table.supervisor) && p.Pid != int(s.table.root.Load()) {
		_, _ = unix.Wait4(p.Pid, nil, unix.WNOHANG, nil) // an orphan is the supervisor's to reap; any other is refused
	}
}

// taskIsGone follows the end of a thread, or of a process's main task if t is nil. It reports whether that end is complete.
func (s *Scheduler) taskIsGone(p *Process, t *Thread) bool {
	isMain := t == nil || t.task.tid == int32(p.Pid)
	status := readStatus(fmt.Sprint("/proc/", p.Pid))
	switch {
	case status.ended() && status.threads <= 1: // only now has its parent been woken
		s.endProcess(p)
	case t != nil && t.slot.has(exiting):
		s.release(t)
	case isMain:
		return false // its other threads are ending
	default:
		s.release(t)
		s.thorough = true // the whole process may be ending
	}
	return true
}

// discover finds the processes that the run's own have started, which claim a slot only once they have loaded the shim.
// It reports whether there were any.
func (s *Scheduler) discover() (found bool) {
	const mostPids = 1 << 12 // more in one look means that the numbers have wrapped, or that nothing looked for a long time
	var buffer [16]byte
	last := field(s.lastPid.read(buffer[:]), 0)
	from := s.knownPid + 1
	if last < s.knownPid || last-from > mostPids {
		from = max(last-mostPids, 1)
	}
	for pid := int32(from); int64(pid) <= last; pid++ {
		if s.processes[pid] != nil || unix.Tgkill(int(pid), int(pid), 0) != nil { // it fails for a thread, too
			continue
		}
		if status := readStatus(fmt.Sprint("/proc/", pid)); !status.ended() && s.processes[status.parent] != nil {
			found = s.process(pid) != nil || found
		}
	}
	if !found { // else one of those may have been half way through a fork
		s.knownPid = last
	}
	return found
}
