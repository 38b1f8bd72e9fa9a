//go:build linux && cgo

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/sim"
)

// simulation is the process's node and its run directory.
type simulation struct {
	*session.Session
	quiet               bool
	adopted             atomic.Bool // one of the program's threads has taken Runtime as its own
	watchdog            sync.Once
	finished            sync.Once
	ending, interrupted atomic.Bool
	unwritten           bool // finish could not write the results

	mutex     sync.Mutex
	cause     error // why the run has failed
	stoppedAt time.Time
	refusals  int // calls that have failed since
}

// current is nil until the first GPU call.
var current atomic.Pointer[simulation]

var progress = session.Progress{Simulating: func() bool { return shared.calls.Load() > 0 }}

var start = sync.OnceValues(func() (*simulation, error) {
	startClocks() // first, so that the program does not see the time that starting takes
	request, err := program.ReadRequest(getenv)
	s := &simulation{quiet: request.Quiet}
	if linkedVersion() >= 7 {
		request.Preferred = []string{"runtime.profile=rocm-7"}
	}
	if err == nil {
		withPrivateFiles(func() {
			s.Session, err = request.Open(environ(), os.Args, hip.Options{Native: true, Stdout: stdout, Log: stderr}, &progress)
		})
	}
	if code := hip.CodeOf(err); code == hip.ErrNoDevice || code == hip.ErrInvalidDevice {
		warnOnce("HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES leaves no device: " + err.Error())
		return nil, hip.ErrNoDevice
	} else if err != nil {
		return nil, hip.ErrNotInitialized.Because("%w", err)
	}
	shared.keepsErrors.Store(flag(s.Node.Config.Runtime.HIPVersion >= 7))
	current.Store(s)
	watchExit(s.Report.Flush)
	for _, number := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		if signalIsDefault(number) {
			s.catch(number)
		}
	}
	return s, nil
})

func (s *simulation) newThread() *hip.Runtime {
	if !s.adopted.Swap(true) {
		return s.Runtime
	}
	s.Warn(sim.WarnNotReproducible, "several of the program's threads made GPU calls, so another run may give other times")
	return s.Runtime.NewThread()
}

// aside makes calls on a thread of the shim's own.
func (s *simulation) aside(calls func(*thread) error) {
	t := &thread{Runtime: s.Runtime.NewThread()}
	defer t.Close()
	t.begin()
	defer t.end()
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
	if errors.Is(err, sim.ErrInterrupted) && !s.interrupted.Load() { // only a failed write does that
		s.abort("the results cannot be written, so the program is ended")
	}
	s.mutex.Lock()
	if s.refusals++; s.refusals == 1 {
		s.cause, s.stoppedAt = cmp.Or(s.cause, err), time.Now()
		_, _ = fmt.Fprintln(stderr, "gfxsim:", err)
		s.Report.Flush()
	}
	hopeless := s.refusals > maxRefusals && time.Since(s.stoppedAt) > grace
	s.mutex.Unlock()
	if hopeless {
		s.abort("the program keeps calling although the GPU has stopped, so it is ended")
	}
}

// blame makes the run a failed one.
func (s *simulation) blame(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.cause = cmp.Or(s.cause, err)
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
	if status != 0 {
		s.blame(fmt.Errorf("the program ended with status %d", status))
	}
	if s.finish(false); s.unwritten && status == 0 {
		_, _ = stdout.Write(nil) // flushes
		os.Exit(session.ExitFailed)
	}
}

// finish closes the run directory. Other threads may be in calls, which then fail.
func (s *simulation) finish(interrupted bool) {
	s.finished.Do(func() {
		s.ending.Store(true)
		s.mutex.Lock()
		cause := s.cause
		s.mutex.Unlock()
		s.Node.Engine.Interrupt()
		if shared.timedOwnCode.Load() != 0 {
			s.Runtime.Warn(sim.WarnNotModelled, "the program read its clock before and after a long computation of its own. "+
				"That takes no simulated time, so a CPU time or a speed-up that it prints means nothing")
		}
		s.Runtime.Halt(func() {
			if interrupted {
				cause = sim.ErrInterrupted
				_, _ = fmt.Fprintf(stderr, "\ngfxsim: interrupted at %s\n%s\n", s.Node.Engine.Now().Rounded(), s.Node.Diagnose())
			}
			summary, err := s.Close(cause)
			if err != cause { //nolint:errorlint // Close returns the very cause unless it has failed itself
				warnOnce(err.Error())
				s.unwritten = true
			}
			if !s.quiet {
				_, _ = stdout.Write(nil) // flushes, so that the summary comes last
				_ = summary.Print(stderr)
			}
		})
	})
}

// catch keeps the results so far, and then lets a signal end the program as it would have.
func (s *simulation) catch(number syscall.Signal) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, number)
	go func() {
		<-caught
		s.interrupted.Store(true)
		s.finish(true)
		signal.Reset(number)
		_ = syscall.Kill(os.Getpid(), number) // it cannot fail for one's own process
	}()
}
