package session

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// Exit statuses.
const (
	ExitFailed      = 1   // a check failed, the GPU faulted, the time limit was reached or memory ran out
	ExitBadInput    = 2   // or input past a limit
	ExitInterrupted = 130 // as a shell reports SIGINT
)

// Failure marks an error that is not the input's fault, such as a failed check.
type Failure struct{ Err error }

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// ExitStatus returns the status with which an error ends gfxsim.
func ExitStatus(err error) int {
	_, failed := errors.AsType[*Failure](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, sim.ErrInterrupted):
		return ExitInterrupted
	case failed || hip.Stopped(err) || errors.Is(err, sim.ErrExtension) || errors.Is(err, syscall.ENOMEM):
		return ExitFailed
	}
	return ExitBadInput
}

// Recover, deferred, turns a panic into a *Failure that says where it happened.
func Recover(err *error) {
	r := recover()
	if r == nil {
		return
	}
	detail := "set GFXSIM_TRACEBACK=1 for the stack"
	if os.Getenv("GFXSIM_TRACEBACK") != "" {
		detail = "the stack:\n" + string(debug.Stack())
	}
	*err = &Failure{fmt.Errorf("internal error in %s: %v\nThis is a bug in gfxsim. Please report it; %s", panicSite(), r, detail)}
}

func panicSite() string {
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	for {
		if f, more := frames.Next(); !more || !strings.HasPrefix(f.Function, "runtime.") {
			return fmt.Sprintf("%s, line %d", f.Function[strings.LastIndexByte(f.Function, '/')+1:], f.Line)
		}
	}
}
