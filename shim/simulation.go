//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/run/turns"
	"github.com/gfxsim/gfxsim/sim"
)

// simulation is the process's part in the run.
type simulation struct {
	*program.Process
	adopted             atomic.Bool // one of the program's threads has taken Runtime as its own
	finished            sync.Once
	ending, interrupted atomic.Bool
	unwritten           bool                  // finish could not write the results
	deviceRefusal       atomic.Pointer[error] // why the process could not open /dev/kfd

	mutex     sync.Mutex
	stoppedAt time.Time
	refusals  int // calls that have failed since
}

// current is nil until the first GPU call.
var current atomic.Pointer[simulation]

var progress = session.Progress{Simulating: func() bool { return shared.calls.Load() > 0 }}

var start = sync.OnceValues(func() (*simulation, error) {
	var used unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // first, so that the program does not see the time that starting takes
	request, err := program.ReadRequest(getenv)
	s := &simulation{}
	if opensDevice.Load() {
		request.HIP = session.System
	}
	if linkedVersion() >= 7 {
		request.Preferred = []string{"runtime.profile=rocm-7"}
	}
	if err == nil {
		withPrivateFiles(func() {
			var table *turns.Table
			if table, err = turnTable(request.HostTime == session.Measured); err == nil {
				s.Process, err = request.Join(table, environ(), hip.Options{Native: true, Stdout: stdout, Log: stderr}, &progress)
			}
		})
	}
	if code := hip.CodeOf(err); code == hip.ErrNoDevice || code == hip.ErrInvalidDevice {
		warnOnce("HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES leaves no device: " + err.Error())
		return nil, hip.ErrNoDevice
	} else if err != nil {
		return nil, hip.ErrNotInitialized.Because("%w", err)
	}
	shared.keepsErrors.Store(flag(s.Runtime.Node().Config.Runtime.HIPVersion >= 7))
	shared.migrates.Store(flag(s.Runtime.Node().Config.Runtime.XNACK && !opensDevice.Load()))
	shared.processorOrigin.Store(used.Nano()/1000*1000 + 1000 - s.Table.Now().Nanoseconds())
	current.Store(s)
	watchExit(s.Flush)
	for _, number := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		if s.HasNode() && signalIsDefault(number) {
			s.catch(number)
		}
	}
	if err := startService(); err != nil {
		s.abort("cannot start the runtime's thread: " + err.Error())
	}
	return s, nil
})

func (s *simulation) newThread() *hip.Runtime {
	if !s.adopted.Swap(true) {
		return s.Runtime
	}
	return s.Runtime.NewThread()
}

// aside makes calls on a thread of the shim's own.
func (s *simulation) aside(calls func(*thread) error) {
	t := &thread{Runtime: s.Runtime.NewThread()}
	defer t.Close()
	t.begin()
	defer leave()
	if err := calls(t); hip.Stopped(err) {
		stopped(err)
	}
}

// stopped reports a fault or the time limit, which the program may not. If the program
// keeps calling regardless, it is polling for work that will never end, and is ended.
func stopped(err error) {
	const maxRefusals, grace = 1000, 3 * time.Second
	s := current.Load()
	if s.ending.Load() {
		return
	}
	if errors.Is(err, sim.ErrInterrupted) && !s.interrupted.Load() { // only a failed write, or the end of the run, does that
		s.abort("the run has ended or its results cannot be written, so the program is ended")
	}
	s.mutex.Lock()
	s.refusals++
	if s.refusals == 1 {
		s.stoppedAt = time.Now()
		s.Blame(err)
		_, _ = fmt.Fprintln(stderr, "gfxsim:", err)
		s.Flush()
	}
	hopeless := s.refusals > maxRefusals && time.Since(s.stoppedAt) > grace
	s.mutex.Unlock()
	if hopeless {
		s.abort("the program keeps calling although the GPU has stopped, so it is ended")
	}
}

// resumed notes that a reset has cleared the fault, so that another is reported too.
func (s *simulation) resumed() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.refusals = 0
}

func (s *simulation) abort(why string) {
	warnOnce(why)
	s.finish(false)
	os.Exit(session.ExitFailed)
}

// exited ends the run of a program that may have given up half way.
func (s *simulation) exited(status int32) {
	if refusal := s.deviceRefusal.Load(); refusal != nil && !s.adopted.Load() {
		s.Blame(*refusal) // it had no GPU at all, though OpenMP goes on without one
	}
	if status != 0 {
		s.Blame(fmt.Errorf("the program ended with status %d", status))
	}
	if shared.timedOwnCode.Load() != 0 {
		s.Runtime.Warn(sim.WarnNotModelled, "the program read its clock before and after a long computation of its own. "+
			"That takes no simulated time, so a CPU time or a speed-up that it prints means nothing")
	}
	s.AwaitOthers()
	s.finish(false)
	if s.unwritten && status == 0 {
		_, _ = stdout.Write(nil) // flushes
		os.Exit(session.ExitFailed)
	}
}

// finish ends the process's part. Other threads may be in calls, which then fail.
func (s *simulation) finish(interrupted bool) {
	s.finished.Do(func() {
		s.ending.Store(true)
		flush := func() { _, _ = stdout.Write(nil) } // so that the summary comes last
		if err := s.End(interrupted, flush); err != nil {
			warnOnce(err.Error())
			s.unwritten = true
		}
	})
}

// catch keeps the results so far, and then lets a signal end the program as it would have.
func (s *simulation) catch(number syscall.Signal) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, number)
	goCatches(number)
	go func() {
		<-caught
		s.interrupted.Store(true)
		s.finish(true)
		signal.Reset(number)
		_ = syscall.Kill(os.Getpid(), number) // it cannot fail for one's own process
	}()
}
