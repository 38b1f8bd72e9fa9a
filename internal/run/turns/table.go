//go:build linux

package turns

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// Variable is the environment variable that names the table to a run's processes.
const Variable = "GFXSIM_NODE"

// The states of a slot.
const (
	free       int32 = iota
	claimed          // its thread is filling it in
	outside          // running without the turn, or asleep in the kernel
	arriving         // it came from outside and wants the turn
	parked           // until it is due
	ahead            // it is due, and computes while it waits for the turn
	expired          // it has the turn, because its deadline came while it was asleep in the kernel
	running          // it has the turn
	calling          // it has the turn, and is in a GPU call
	requesting       // it has the turn, and has put a request in the mailbox
	waiting          // for the node, in a GPU call
	refused          // it is not of this run
)

// The flags of a slot.
const (
	exiting    int32 = 1 << iota
	replaced         // its process has called exec
	service          // it is the runtime's own thread
	watching         // its process can see the GPU's progress in memory
	callbacks        // its process has given the GPU a function to call
	sampled          // the watchdog wants a sample
	terminated       // its process ends on purpose: by _exit(0), or because another has asked it to
	stopped          // a process of the run has sent its process a signal such as SIGSTOP
	daemon           // AMD's runtime started it, and it waits for ever when it has nothing to do
)

// The phases of a run.
const (
	beforeGPU int32 = iota
	started
	over
)

const (
	maxThreads = 16384
	clocks     = unix.CLOCK_TAI + 1
	never      = math.MaxInt64
	// mailboxSize costs only the pages that are touched. The largest message is a code object's list of symbols.
	mailboxSize = 64 << 20
)

// slot is gfxsim_slot of shim/turn.h.
type slot struct {
	state, pid, tid, flags atomic.Int32
	clock                  atomic.Int64  // the thread's own time, which reads of its clocks push ahead of the node's
	due                    atomic.Int64  // when it is ready to run, or never
	ticket                 atomic.Uint64 // orders those that are due at once
	key                    atomic.Uint64 // the address that it waits on, or 0
	birth                  atomic.Uint64 // orders the threads of a process
	sample                 atomic.Uint64 // a hash of its registers
}

func (s *slot) has(flag int32) bool { return s.flags.Load()&flag != 0 }

// shared is gfxsim_table.
type shared struct {
	now     atomic.Int64
	tickets atomic.Uint64
	origin  [clocks]int64 // what each clock read at time 0, in nanoseconds

	phase           atomic.Int32
	bell, listeners atomic.Int32
	used            atomic.Int32 // no slot from here on has been claimed
	scheduler       atomic.Int32 // the process that decides
	supervisor      int32        // the one from which all others descend
	alone           atomic.Int32 // the run has one thread
	contended       atomic.Int32 // another thread of the holder's process is in a GPU call, or wants to be
	signalled       atomic.Int32 // a thread has sent a signal
	chargesHost     int32
	holder          atomic.Int32 // the slot that has the turn
	root            atomic.Int32 // the process that the supervisor started
	doubts          atomic.Int32 // bits, in the order of doubtTexts
	_               [23]int32

	slots [maxThreads]slot
}

// Size is that of the part before the mailbox.
const Size = unsafe.Sizeof(shared{})

// Table is the memory that all processes of a run share.
type Table struct {
	*shared
	// Mailbox is for the thread that has the turn, and the scheduler.
	Mailbox []byte
	file    *os.File
}

// NewTable returns the table of a run whose processes descend from this one.
func NewTable(chargesHost bool) (*Table, error) {
	fd, err := unix.MemfdCreate("gfxsim-node", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "gfxsim-node")
	if err := errors.Join(file.Chmod(0o600), file.Truncate(int64(Size)+mailboxSize)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	t, err := mapTable(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	t.file = file
	t.supervisor = int32(os.Getpid())
	t.scheduler.Store(t.supervisor)
	if chargesHost {
		t.chargesHost = 1
	}
	return t, nil
}

// TableAt returns the table that the shim has mapped, which is nil if it could not.
func TableAt(address unsafe.Pointer) (*Table, error) {
	if address == nil {
		return nil, ErrOver
	}
	return &Table{shared: (*shared)(address), Mailbox: unsafe.Slice((*byte)(unsafe.Add(address, Size)), mailboxSize)}, nil
}

func mapTable(file *os.File) (*Table, error) {
	data, err := unix.Mmap(int(file.Fd()), 0, int(Size)+mailboxSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return TableAt(unsafe.Pointer(&data[0]))
}

// Path is the value for Variable. Linux lets only those who could debug this process open it.
func (t *Table) Path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), t.file.Fd()) }

// Address is for C.
func (t *Table) Address() unsafe.Pointer { return unsafe.Pointer(t.shared) }

// End lets every thread go on in real time.
func (t *Table) End() {
	t.phase.Store(over)
	for i := range t.used.Load() {
		wake(&t.slots[i].state)
	}
	t.ring()
}

// Descendants returns the run's live processes, other than the one that the supervisor started.
func (t *Table) Descendants() (pids []int) {
	for i := range t.used.Load() {
		pid := t.slots[i].pid.Load()
		if t.slots[i].state.Load() <= claimed || pid == t.root.Load() || slices.Contains(pids, int(pid)) {
			continue
		}
		ancestor := pid
		for ancestor > 0 && ancestor != t.supervisor {
			ancestor = readStatus(fmt.Sprint("/proc/", ancestor)).parent
		}
		if ancestor == t.supervisor {
			pids = append(pids, int(pid))
		}
	}
	return pids
}

// Close frees a table from NewTable.
func (t *Table) Close() error {
	return errors.Join(t.file.Close(), unix.Munmap(unsafe.Slice((*byte)(t.Address()), Size+mailboxSize)))
}

// Now returns the node's time, as of the last change of turn or end of a call.
func (t *Table) Now() sim.Time { return sim.Time(t.now.Load()) }

// Clock returns the time of the thread that has the turn, which reads of its clocks push ahead of the node's.
func (t *Table) Clock() sim.Time { return sim.Time(t.slots[t.holder.Load()].clock.Load()) }

// Origin returns what a clock read at time 0, in nanoseconds.
func (t *Table) Origin(clock int) int64 { return t.origin[clock] }

// IsOver reports whether the run has ended.
func (t *Table) IsOver() bool { return t.phase.Load() == over }

// Contended reports whether the thread that has the turn must queue before it begins a GPU call.
func (t *Table) Contended() bool { return t.contended.Load() != 0 }

// Scheduler returns the pid of the process that has the node.
func (t *Table) Scheduler() int { return int(t.scheduler.Load()) }

// ErrOver is the error of a process that can no longer reach the node.
var ErrOver = errors.New("the run has ended, or this process is not one of its own")

// HasTurn reports whether the calling thread has the turn, in a GPU call.
func (t *Table) HasTurn() bool {
	return t.phase.Load() != over && t.slots[t.holder.Load()].tid.Load() == int32(unix.Gettid())
}

// Request has the scheduler serve the mailbox, and returns when the calling thread has the turn again.
func (t *Table) Request() error {
	s := &t.slots[t.holder.Load()]
	if t.phase.Load() == over || !s.state.CompareAndSwap(calling, requesting) {
		return ErrOver
	}
	t.ring()
	return t.awaitTurn(s)
}

func (t *Table) awaitTurn(s *slot) error {
	const checkPeriod = 2 * time.Second
	for state := s.state.Load(); state != calling; state = s.state.Load() {
		if t.phase.Load() == over {
			return ErrOver
		}
		if !sleep(&s.state, state, checkPeriod) && errors.Is(unix.Kill(t.Scheduler(), 0), unix.ESRCH) {
			t.phase.Store(over)
		}
	}
	return nil
}

func (t *Table) ring() {
	t.bell.Add(1)
	if t.listeners.Load() > 0 {
		wake(&t.bell)
	}
}

// listen sleeps until the bell has another value, and reports whether it has.
func (t *Table) listen(heard int32, limit time.Duration) bool {
	t.listeners.Add(1)
	defer t.listeners.Add(-1)
	sleep(&t.bell, heard, limit)
	return t.bell.Load() != heard
}

const futexWait, futexWake = 0, 1

// sleep waits while a word has a value, and returns false if it lasted to its limit.
func sleep(word *atomic.Int32, value int32, limit time.Duration) bool {
	length := unix.NsecToTimespec(int64(limit))
	_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(uint32(value)), uintptr(unsafe.Pointer(&length)), 0, 0)
	return errno != unix.ETIMEDOUT
}

func wake(word *atomic.Int32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32) // it cannot fail on mapped memory
}
