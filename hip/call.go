package hip

import (
	"cmp"
	"errors"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// enter begins an API call: it takes the node's lock and charges the call's host time.
// The caller defers leave first, whatever enter returns.
func (r *Runtime) enter(function string) error {
	r.lock()
	r.depth++
	if r.depth == 1 {
		_ = r.serveHostFaults() // the call's own wait meets the same failure
		r.link.Numbers.Calls++
		r.call = sim.APICall{
			Span:     sim.Span{Start: r.driver.Now()},
			Origin:   sim.Origin{Correlation: r.link.Numbers.Calls, Process: r.id, Thread: r.thread},
			Function: function,
		}
	}
	switch {
	case r.closed || r.ended:
		return errClosed()
	case r.depth > 1:
		return nil
	case strings.HasSuffix(function, "LaunchKernel"):
		// A launch spends more before it looks at the GPU. One wait for both saves a trip to a node in another process.
		r.owed = r.node.Config.Host.Call
		return nil
	}
	return r.spend(r.node.Config.Host.Call)
}

// leave ends an API call: it names the call in its error, records it and releases the lock.
func (r *Runtime) leave(err *error) {
	defer r.unlock()
	if r.owed > 0 && r.depth == 1 {
		*err = cmp.Or(r.spend(0), *err)
	}
	if *err != nil {
		*err = named(*err, r.call.Function)
		r.reported(*err)
	}
	r.depth--
	if r.depth > 0 {
		return
	}
	if *err != nil {
		r.warnOfFailure(*err)
	}
	if r.debugging(DebugAPI) {
		if *err != nil {
			r.debugf(DebugAPI, "%v", *err)
		} else {
			r.debugf(DebugAPI, "%s: hipSuccess after %v", r.call.Function, (r.driver.Now() - r.call.Start).Rounded())
		}
	}
	r.call.End = r.driver.Now()
	if r.component.Observed() && !r.closed {
		r.component.Emit(&r.call)
	}
}

// named returns err as an *Error of a call. It copies, since a sticky failure is returned many times.
func named(err error, call string) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: e.Code, Call: call, Err: e.Err}
	}
	return &Error{Code: codeOfCause(err), Call: call, Err: err}
}

// api runs body as one API call.
func (r *Runtime) api(function string, body func() error) (err error) {
	defer r.leave(&err)
	if err := r.enter(function); err != nil {
		return err
	}
	return body()
}

// apiValue runs body as one API call that has a result.
func apiValue[T any](r *Runtime, function string, body func() (T, error)) (value T, err error) {
	defer r.leave(&err)
	if err := r.enter(function); err != nil {
		return value, err
	}
	return body()
}

// origin ties work on a stream to the call in progress.
func (r *Runtime) origin(s *Stream) sim.Origin {
	o := r.call.Origin
	o.Stream = s.id
	return o
}

// Call makes all that body does on this thread one call, with one name, cost and row in traces.
// It is for a layer that translates another API onto this one.
func (r *Runtime) Call(function string, body func() error) (err error) {
	defer r.leave(&err)
	if err := r.enter(function); err != nil {
		return err
	}
	r.unlock()
	defer r.lock()
	return body()
}
