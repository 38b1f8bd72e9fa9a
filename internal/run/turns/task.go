//go:build linux

package turns

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// procFile is a file of /proc that is read again and again.
type procFile struct {
	path string
	fd   int // or 0 until it is opened
}

// These keep the files apart from those of a program that hosts the node. What is opened
// while the shim starts lands from firstPrivate on, where the program cannot close it.
const firstPrivate, lowestDescriptor = 448, 512

// read returns nil if the file cannot be read.
func (f *procFile) read(buffer []byte) []byte {
	if f.fd == 0 {
		fd, err := unix.Open(f.path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return nil
		}
		f.fd = fd
		if fd < firstPrivate {
			defer unix.Close(fd)
			if f.fd, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, lowestDescriptor); err != nil {
				f.fd = fd // for this read only
				defer func() { f.fd = 0 }()
			}
		}
	}
	n, err := unix.Pread(f.fd, buffer, 0)
	if err == unix.EBADF {
		f.fd = 0 // the program has closed all its descriptors
		return f.read(buffer)
	}
	return buffer[:max(n, 0)]
}

func (f *procFile) close() {
	if f.fd != 0 {
		_ = unix.Close(f.fd) // it was only read
		f.fd = 0
	}
}

// field returns a number from a line of them, or -1.
func field(line []byte, index int) int64 {
	for text := range bytes.FieldsSeq(line) {
		if index == 0 {
			if n, err := strconv.ParseInt(string(text), 0, 64); err == nil {
				return n
			}
			break
		}
		index--
	}
	return -1
}

// status is what /proc/PID/stat says.
type status struct {
	state           byte // 0 if there is no such task
	name            string
	parent, threads int32
	started         int64
}

func readStatus(dir string) status {
	line, _ := os.ReadFile(dir + "/stat") // it is empty if the task is gone
	return parseStatus(line)
}

func parseStatus(line []byte) status {
	open, end := bytes.IndexByte(line, '('), bytes.LastIndexByte(line, ')')
	if open < 0 || end < open || end+2 >= len(line) {
		return status{}
	}
	const parent, threads, started = 1, 17, 19
	rest := line[end+2:]
	return status{rest[0], string(line[open+1 : end]), int32(field(rest, parent)), int32(field(rest, threads)), field(rest, started)}
}

func (s status) ended() bool { return s.state == 0 || s.state == 'Z' || s.state == 'X' }

// activity is what a look at a task finds.
type activity uint8

const (
	active     activity = iota
	fellAsleep          // it has run since the last look, and may have woken another
	still               // asleep ever since the last look
	gone
)

// waker says what can end a task's sleep.
type waker uint8

const (
	byRun      waker = iota // a thread of the run, through a futex or a pipe
	byChild                 // the end of a process, or a signal
	byAnyone                // perhaps something outside the run
	byStdin                 // whoever writes the run's standard input
	byConsumer              // whoever reads the run's output
)

// task is a thread as the kernel sees it.
type task struct {
	pid, tid           int32
	dir                string
	syscall, schedstat procFile
	stat               procFile // is kept open only by openFiles

	asleep  bool
	stopped bool // by a signal, if it is asleep
	waker   waker
	runs    int64    // how often it had been given a processor when it fell asleep
	since   sim.Time // when that was
}

func newTask(pid, tid int32) *task {
	dir := fmt.Sprintf("/proc/%d/task/%d", pid, tid)
	return &task{pid: pid, tid: tid, dir: dir, syscall: procFile{path: dir + "/syscall"}, schedstat: procFile{path: dir + "/schedstat"}}
}

// openFiles opens all that a look needs. An open beside a running thread would take the descriptor that it expects to get next.
func (k *task) openFiles() {
	k.stat.path = k.dir + "/stat"
	for _, f := range []*procFile{&k.syscall, &k.schedstat, &k.stat} {
		f.read(nil)
	}
}

func (k *task) status() status {
	if k.stat.fd == 0 {
		return readStatus(k.dir)
	}
	var buffer [1024]byte
	return parseStatus(k.stat.read(buffer[:]))
}

func (k *task) close() {
	k.stat.close()
	k.syscall.close()
	k.schedstat.close()
}

var began = time.Now()

// processorTime is real time where the kernel keeps no count.
func (k *task) processorTime() time.Duration {
	var buffer [80]byte
	if ns := field(k.schedstat.read(buffer[:]), 0); ns > 0 {
		return time.Duration(ns)
	}
	return time.Since(began)
}

// look reads the system call before the count of runs, so that a task that is still was asleep from the last look until this one.
func (k *task) look(streams *streams) activity {
	var callBuffer [200]byte
	var countBuffer [80]byte
	const runsField = 2
	wasAsleep := k.asleep
	k.asleep = false
	call := k.syscall.read(callBuffer[:])
	if bytes.HasPrefix(call, []byte("running")) {
		return active
	}
	runs := field(k.schedstat.read(countBuffer[:]), runsField)
	if wasAsleep && runs == k.runs && len(call) > 0 {
		k.asleep = true
		return still
	}
	status := k.status()
	k.stopped = status.state == 'T'
	switch {
	case status.ended():
		return gone
	case status.state != 'S' && status.state != 'T': // the others are on their way, as is one that waits for a disk or a debugger
		return active
	}
	k.waker = k.classify(call, streams)
	if k.waker == byConsumer { // a slow terminal must not change the run
		return active
	}
	k.asleep = true
	if wasAsleep && runs == k.runs {
		return still
	}
	k.runs = runs
	return fellAsleep
}

// streams are the supervisor's standard input, output and error.
type streams [3]os.FileInfo

func streamsOf(pid int32) (s streams) {
	for fd := range s {
		s[fd], _ = os.Stat(fmt.Sprintf("/proc/%d/fd/%d", pid, fd)) // nil is the same as no file
	}
	return s
}

func (k *task) classify(call []byte, streams *streams) waker {
	switch number := field(call, 0); number {
	case unix.SYS_FUTEX:
		return byRun
	case unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_RT_SIGSUSPEND:
		return byChild
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_WRITE, unix.SYS_WRITEV:
		file, err := os.Stat(fmt.Sprintf("%s/fd/%d", k.dir, field(call, 1)))
		reads := number == unix.SYS_READ || number == unix.SYS_READV
		switch {
		case err != nil:
		case reads && os.SameFile(file, streams[0]):
			return byStdin
		case !reads && (os.SameFile(file, streams[1]) || os.SameFile(file, streams[2])):
			return byConsumer
		case file.Mode()&os.ModeNamedPipe != 0:
			return byRun
		}
	}
	return byAnyone
}
