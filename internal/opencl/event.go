package opencl

import (
	"cmp"
	"slices"
	"time"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// Status is how far a command has got. It only ever falls; below Complete it is the Code of a failure.
type Status int32

// The statuses.
const (
	Complete Status = iota
	Running
	Submitted
	Queued
)

// Event is a command or a user event.
type Event struct {
	counted
	command
	context *Context
	queue   *Queue // nil for a user event
	kind    CommandType
	status  Status
	// wanted says that the program holds the event. Otherwise it gets no marks, which cost the GPU time.
	wanted            bool
	start, end        *hip.Event
	queued, submitted sim.Time
	callbacks         []callback
}

type callback struct {
	at   Status
	call func(Status)
}

func (e *Event) timed() bool { return e.wanted && e.queue.properties&Profiling != 0 }

// pending reports whether the event depends on the program's setting a user event.
func (e *Event) pending() bool { return e.status == Queued || e.queue == nil && e.status > Complete }

// CreateUserEvent makes an event that the program itself completes.
func (c *Call) CreateUserEvent(x *Context) *Event {
	retain(x)
	return &Event{counted: holding(func(c *Call) error { return c.Release(x) }), context: x, kind: CommandUser, status: Submitted}
}

// SetUserEvent completes or fails a user event, and submits the commands that waited for it.
func (c *Call) SetUserEvent(e *Event, status Status) error {
	switch {
	case e.queue != nil:
		return ErrInvalidEvent.Because("it is not a user event")
	case status > Complete:
		return ErrInvalidValue.Because("a user event can only complete or fail")
	case !e.pending():
		return ErrInvalidOperation.Because("the user event has been set already")
	}
	e.status = status
	return c.unblock()
}

// update asks the GPU about a submitted command. The error says why the GPU has stopped.
func (c *Call) update(e *Event) error {
	if e.status <= Complete || e.pending() {
		return nil
	}
	done, err := c.rt.EventQuery(e.end)
	if err != nil {
		e.status = Status(CodeOf(err))
	} else if done {
		e.status = Complete
	}
	return err
}

// OnStatus calls f once an event has reached a status, or has failed.
func (c *Call) OnStatus(e *Event, at Status, f func(Status)) error {
	if at < Complete || at > Submitted {
		return ErrInvalidValue.Because("there is no callback for status %d", at)
	}
	e.callbacks = append(e.callbacks, callback{at, f})
	if len(e.callbacks) == 1 {
		c.watched = append(c.watched, retain(e))
	}
	return nil
}

// deliver runs the callbacks that are due.
func (c *Call) deliver() {
	for len(c.watched)+len(c.due) > 0 {
		var finished []*Event
		c.watched = slices.DeleteFunc(c.watched, func(e *Event) bool {
			_ = c.update(e) // the callback gets it as the status
			e.callbacks = slices.DeleteFunc(e.callbacks, func(b callback) bool {
				status := b.at
				if e.status < Complete {
					status = e.status
				}
				if e.status <= b.at {
					c.due = append(c.due, func() { b.call(status) })
				}
				return e.status <= b.at
			})
			if len(e.callbacks) == 0 {
				finished = append(finished, e)
			}
			return len(e.callbacks) == 0
		})
		c.watching.Store(len(c.watched) > 0)
		due := c.due
		c.due = nil
		if len(due) == 0 {
			return
		}
		c.unlocked(func() {
			for _, f := range due {
				f()
			}
		})
		for _, e := range finished {
			_ = c.Release(e) // it fails only once the GPU has stopped, which the next wait reports
		}
	}
}

// Wait blocks until all the events have completed or failed.
func (c *Call) Wait(events []*Event) (err error) {
	if len(events) == 0 {
		return ErrInvalidValue.Because("there are no events to wait for")
	}
	if slices.ContainsFunc(events, func(e *Event) bool { return e.context != events[0].context }) {
		return ErrInvalidContext.Because("the events are of different contexts")
	}
	for _, e := range events {
		err = cmp.Or(err, c.await(e))
	}
	return err
}

func (c *Call) await(e *Event) (err error) {
	if err := c.awaitSubmission(e); err != nil {
		return err
	}
	if e.status > Complete {
		c.unlocked(func() {
			if e.end != nil {
				err = c.rt.EventSynchronize(e.end)
			} else {
				err = c.rt.StreamSynchronize(e.queue.stream)
			}
		})
		e.status = Status(CodeOf(err))
	}
	if e.status < Complete {
		return ErrFailedDependency.Because("%w", cmp.Or[error](err, Code(e.status)))
	}
	return nil
}

// patience is how long, in real time, a wait gives other threads to set a user event.
var patience = 30 * time.Second

// awaitSubmission blocks until the user events before a command are set, which a callback or another thread may do.
func (c *Call) awaitSubmission(e *Event) error {
	began, from := time.Now(), c.rt.Now()
	for c.deliver(); e.pending(); c.deliver() {
		if i := slices.IndexFunc(c.watched, func(w *Event) bool { return !w.pending() }); i >= 0 {
			if err := c.await(c.watched[i]); hip.Stopped(err) {
				return err
			}
			continue
		}
		const shareOfWait = 64
		var err error
		c.unlocked(func() { err = c.rt.Sleep(min(pollPeriod+(c.rt.Now()-from)/shareOfWait, sim.Millisecond)) })
		if err != nil {
			return err
		}
		if time.Since(began) > patience && e.pending() {
			return &hip.Error{Code: hip.ErrLaunchTimeOut, Err: ErrOutOfResources.Because("the call waits for a user event that no thread has set in %v", patience)}
		}
	}
	return nil
}

// Info is clGetEventInfo.
func (e *Event) Info(c *Call, name Query) (Answer, error) {
	switch name {
	case 0x11D0: // CL_EVENT_COMMAND_QUEUE
		return handles(e.queue)
	case 0x11D1: // CL_EVENT_COMMAND_TYPE
		return values(e.kind)
	case 0x11D2: // CL_EVENT_REFERENCE_COUNT
		return values(e.references)
	case 0x11D3: // CL_EVENT_COMMAND_EXECUTION_STATUS
		if err := c.update(e); err != nil {
			return Answer{}, err
		}
		return values(e.status)
	case 0x11D4: // CL_EVENT_CONTEXT
		return handles(e.context)
	}
	return unknown(name)
}

// ProfilingInfo is clGetEventProfilingInfo. Its nanoseconds are those of the run's tables.
func (e *Event) ProfilingInfo(c *Call, name Query) (_ Answer, err error) {
	if err := c.update(e); err != nil {
		return Answer{}, err
	}
	if e.start == nil || e.status != Complete {
		return Answer{}, ErrNoProfilingInfo.Because("the command has not completed, or its queue does not profile")
	}
	var at sim.Time
	switch name {
	case 0x1280: // CL_PROFILING_COMMAND_QUEUED
		at = e.queued
	case 0x1281: // CL_PROFILING_COMMAND_SUBMIT
		at = e.submitted
	case 0x1282: // CL_PROFILING_COMMAND_START
		at, err = c.rt.EventTime(e.start)
	case 0x1283: // CL_PROFILING_COMMAND_END
		at, err = c.rt.EventTime(e.end)
	default:
		return unknown(name)
	}
	if err != nil {
		return Answer{}, err
	}
	return clSize(uint64(at / sim.Nanosecond))
}
