package extension

import (
	"fmt"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/version"
)

// WatchPeriod is the real time between the watchdog's looks.
const WatchPeriod = time.Second

// patience is how many looks in a row must find that no call has returned. It is a count
// and not a time, so that a process that was stopped and continued gives no false alarm.
const patience = 20

// watchdog notices a call of an extension that does not return. It costs each call one load.
type watchdog struct {
	asked   atomic.Bool // and no call has returned since
	stopped atomic.Bool
}

func (w *watchdog) returned() {
	if w.asked.Load() {
		w.asked.Store(false)
	}
}

// Watch names on log, once, an extension that seems to loop for ever. It does so until Unwatch.
func (s *Set) Watch(log io.Writer, period time.Duration) {
	if len(s.Chosen) == 0 {
		return
	}
	go func() {
		for quiet := 0; !s.stopped.Load(); quiet++ {
			if !s.asked.Swap(true) {
				quiet = 0
			}
			time.Sleep(period)
			if quiet%patience != patience-1 {
				continue
			}
			e, site := s.running()
			time.Sleep(period) // it may only just have been called
			if e != nil && s.asked.Load() {
				_, _ = fmt.Fprintf(log, "gfxsim: the %s %q of %s has not returned for %v, and is now at %s. If it loops for ever, press Ctrl-C twice\n",
					e.KindNames(), e.Name, e.Package, patience*period, site)
				return
			}
		}
	}()
}

// Unwatch ends Watch.
func (s *Set) Unwatch() { s.stopped.Store(true) }

// running returns an extension that the model has called and that is still running, and its innermost line; or nil.
func (s *Set) running() (*Entry, string) {
	const spare = 64 // goroutines that may start meanwhile
	stacks := make([]runtime.StackRecord, runtime.NumGoroutine()+spare)
	n, _ := runtime.GoroutineProfile(stacks)
	for _, stack := range stacks[:min(n, len(stacks))] {
		var called *Entry
		var site string
		frames := runtime.CallersFrames(stack.Stack())
		for more := true; more; {
			var f runtime.Frame
			f, more = frames.Next()
			owner := packageOf(f.Function)
			i := slices.IndexFunc(s.Chosen, func(e *Entry) bool { return e.Package == owner })
			switch {
			case i >= 0 && called == nil:
				called, site = s.Chosen[i], fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
			case i < 0 && called != nil && strings.HasPrefix(owner, version.Module):
				return called, site
			}
		}
	}
	return nil, ""
}
