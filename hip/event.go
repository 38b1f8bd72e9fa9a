package hip

import (
	"cmp"
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// EventFlags are the flags of hipEventCreateWithFlags.
type EventFlags uint32

// The flags.
const (
	EventBlockingSync       EventFlags = 0x1
	EventDisableTiming      EventFlags = 0x2
	EventInterprocess       EventFlags = 0x4
	EventDisableSystemFence EventFlags = 0x20000000
	EventReleaseToDevice    EventFlags = 0x40000000
	EventReleaseToSystem    EventFlags = 0x80000000

	// EventBoundToDevice is not HIP's, but every event of a C program has it. The event can be recorded only
	// on the device that was current when it was made, and timed only against another of that device.
	EventBoundToDevice EventFlags = 0x10000
)

// Event marks a point in a stream, to wait for it or to time it.
type Event struct {
	device    *device // that was current when it was made
	flags     EventFlags
	destroyed bool
	last      *milestone   // nil until it is recorded
	shared    *sharedEvent // nil unless it is for other processes too

	// Where it was last recorded, if that was in a capture:
	recording *recording
	frontier  []*GraphNode
}

// milestone is one recording of an event.
type milestone struct {
	reached  signal
	time     sim.Time
	stream   *Stream // nil for a kernel's own start or end
	position uint64  // how many operations the stream had had
}

func (r *Runtime) checkEvent(e *Event) error {
	switch {
	case e == nil || e.device == nil || e.device.process != r.process:
		return fail(ErrInvalidHandle, "the event is nil, or not one of this process")
	case e.destroyed:
		return fail(ErrInvalidHandle, "the event has been destroyed")
	}
	return nil
}

// reached returns the signal of an event's last recording.
func (r *Runtime) reached(e *Event) (signal, error) {
	if err := r.checkEvent(e); err != nil {
		return signal{}, err
	}
	if e.recording.active() {
		return signal{}, e.recording.invalidate(ErrCapturedEvent, "the event was recorded in a capture that has not ended")
	}
	if e.shared != nil {
		return e.shared.signalOf(e.shared.recordings()), r.failure
	}
	if e.last == nil {
		return signal{}, r.failure
	}
	return e.last.reached, r.failure
}

// EventCreate makes an event.
func (r *Runtime) EventCreate(flags EventFlags) (*Event, error) {
	return apiValue(r, "hipEventCreate", func() (*Event, error) {
		const known = EventBlockingSync | EventDisableTiming | EventInterprocess | EventDisableSystemFence | EventReleaseToDevice | EventReleaseToSystem | EventBoundToDevice
		if flags&^known != 0 {
			return nil, fail(ErrInvalidValue, "unknown event flags %#x", uint32(flags&^known))
		}
		if bits.OnesCount32(uint32(flags&(EventDisableSystemFence|EventReleaseToDevice|EventReleaseToSystem))) > 1 {
			return nil, fail(ErrInvalidValue, "the flags name several kinds of fence")
		}
		if flags&(EventInterprocess|EventDisableTiming) == EventInterprocess {
			return nil, fail(ErrInvalidValue, "an event for other processes must disable timing")
		}
		e := &Event{device: r.current, flags: flags}
		var err error
		if flags&EventInterprocess != 0 {
			e.shared, err = r.newSharedEvent()
		}
		return e, err
	})
}

// EventDestroy releases an event. Work that waits for it is not affected.
func (r *Runtime) EventDestroy(e *Event) error {
	return r.api("hipEventDestroy", func() error {
		err := r.checkEvent(e)
		if err == nil {
			e.destroyed = true
		}
		return err
	})
}

// EventRecord sets an event to the point after a stream's work so far.
func (r *Runtime) EventRecord(e *Event, s *Stream) error {
	return r.onStream("hipEventRecord", s, func(s *Stream) error {
		if err := r.checkEvent(e); err != nil {
			return err
		}
		if s.capturing() {
			e.recording, e.frontier = s.recording, s.frontier
			return nil
		}
		if e.flags&EventBoundToDevice != 0 && e.device != s.device {
			return fail(ErrInvalidHandle, "the event was made on device %d, but %v is on device %d", e.device.index, s, s.device.index)
		}
		if err := r.spend(r.config.Record); err != nil {
			return err
		}
		return r.record(e, s)
	})
}

func (r *Runtime) record(e *Event, s *Stream) (err error) {
	m := &milestone{stream: s, position: s.operations}
	if s.id == 0 && r.config.NullStreamSync == "host" {
		err = r.drain(s)
		m.time = r.driver.Now()
	} else {
		release := memory.ScopeSystem
		if e.flags&EventDisableSystemFence != 0 { // ROCm takes no notice of EventReleaseToDevice
			release = memory.ScopeAgent
		}
		m.reached, err = r.mark(s, release, func(span sim.Span) { m.time = span.End })
	}
	if err == nil && e.shared != nil {
		err = r.recordShared(e.shared, s)
	}
	if err == nil {
		e.last = m
		e.recording = nil
		e.frontier = nil
	}
	return err
}

// EventSynchronize waits until an event is reached. One that was never recorded has been.
func (r *Runtime) EventSynchronize(e *Event) error {
	return r.api("hipEventSynchronize", func() error {
		reached, err := r.reached(e)
		if err != nil {
			return err
		}
		if e.last != nil {
			if err := r.refuseWaitIn(e.last.stream); err != nil {
				return err
			}
		}
		defer e.device.trimPools()
		return r.waitAs(reached, yielding)
	})
}

// EventQuery reports whether an event has been reached. Each call takes time, so polling makes progress.
func (r *Runtime) EventQuery(e *Event) (bool, error) {
	return apiValue(r, "hipEventQuery", func() (bool, error) {
		reached, err := r.reached(e)
		if err == nil && e.last != nil && r.hip7() {
			err = r.refuseWaitIn(e.last.stream)
		}
		return err == nil && reached.done(), err
	})
}

func (r *Runtime) eventTime(e *Event) (sim.Time, error) {
	switch reached, err := r.reached(e); {
	case err != nil:
		return 0, err
	case e.flags&EventDisableTiming != 0:
		return 0, fail(ErrInvalidHandle, "the event was created with timing disabled")
	case e.last == nil:
		return 0, fail(ErrInvalidHandle, "the event has not been recorded")
	case !reached.done():
		return 0, fail(ErrNotReady, "the event has not been reached; synchronize first")
	}
	return e.last.time, nil
}

// EventTime returns when an event was reached.
func (r *Runtime) EventTime(e *Event) (sim.Time, error) {
	return apiValue(r, "hipEventElapsedTime", func() (sim.Time, error) { return r.eventTime(e) })
}

// EventElapsed returns the time from one reached event to another.
func (r *Runtime) EventElapsed(start, stop *Event) (sim.Time, error) {
	return apiValue(r, "hipEventElapsedTime", func() (sim.Time, error) {
		from, startErr := r.eventTime(start)
		to, stopErr := r.eventTime(stop)
		for _, err := range []error{startErr, stopErr} {
			if err != nil && CodeOf(err) != ErrNotReady {
				return 0, err
			}
		}
		if (start.flags|stop.flags)&EventBoundToDevice != 0 && start.device != stop.device {
			return 0, fail(ErrInvalidHandle, "the events were made on devices %d and %d", start.device.index, stop.device.index)
		}
		if err := cmp.Or(startErr, stopErr); err != nil {
			return 0, err
		}
		return to - from, nil
	})
}

// StreamWaitEvent holds a stream's later work until the event's last recording is reached.
func (r *Runtime) StreamWaitEvent(s *Stream, e *Event) error {
	return r.onStream("hipStreamWaitEvent", s, func(s *Stream) error {
		if err := r.checkEvent(e); err != nil {
			return err
		}
		if e.recording.active() && s.id == 0 && !r.hip7() {
			return fail(ErrInvalidHandle, "the null stream cannot wait for a captured event")
		}
		if e.recording.active() {
			return e.recording.join(s, e.frontier)
		}
		if s.id == recordStreamID {
			return s.capture(Work{Wait: e})
		}
		if e.last != nil && e.last.stream != nil && e.last.stream.capturing() {
			return fail(ErrCaptureIsolation, "the event was recorded in %v before its capture began", e.last.stream)
		}
		if e.shared != nil && !s.capturing() {
			return r.awaitShared(s, e)
		}
		return r.follow(s, e)
	})
}

func (r *Runtime) follow(s *Stream, e *Event) error {
	reached, err := r.reached(e)
	if err == nil && e.last != nil {
		s.followFrees(e.last)
	}
	if err != nil || reached.done() {
		return err
	}
	r.debugf(DebugSync, "%v follows an event, by signal %v", s, reached.addr())
	return r.holdUntil(s, []signal{reached})
}
