package hip

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Priority is a stream's priority. As in HIP, a lower number is more urgent.
type Priority int

// The priorities.
const (
	PriorityHigh   Priority = -1
	PriorityNormal Priority = 0
	PriorityLow    Priority = 1
)

func (p Priority) clamped() Priority { return min(max(p, PriorityHigh), PriorityLow) }

// hardware returns the queue priority that ROCm gives a stream's.
func (p Priority) hardware() driver.Priority {
	return [...]driver.Priority{driver.PriorityHigh, driver.PriorityNormal, driver.PriorityLow}[p-PriorityHigh]
}

// StreamOptions describes a new stream.
type StreamOptions struct {
	// NonBlocking frees the stream from the rule that it and the null stream wait for each other's earlier work.
	NonBlocking bool
	// Priority is clamped to the range from PriorityHigh to PriorityLow.
	Priority Priority
	// CUMask has a bit for each CU that the stream may use, and gives it a hardware queue of its own. Nil enables all.
	CUMask []uint32
	// MultiprocessorMask is the same as hipExtStreamCreateWithCUMask takes it: on RDNA a bit is a workgroup
	// processor, of two CUs. One that enables none is accepted, as in ROCm, but then no kernel can be launched.
	MultiprocessorMask []uint32
	// OwnQueue gives the stream a hardware queue of its own, beyond runtime.hardware_queues.
	OwnQueue bool
}

// Stream is a sequence of work on one device. In every call, nil is the current device's null stream.
type Stream struct {
	order
	id        int
	serial    int // among its device's
	enlisted  [streamRoles]bool
	device    *device
	queue     *hardwareQueue
	options   StreamOptions
	destroyed bool
	recording *recording
	frontier  []*GraphNode // while recording: what the stream's next work follows
}

// ID returns the stream's number in traces. The null stream is 0.
func (s *Stream) ID() int {
	if s == nil {
		return 0
	}
	return s.id
}

// StreamInfo returns the number of a stream's device, and what the stream was created with.
func (r *Runtime) StreamInfo(s *Stream) (device int, o StreamOptions, err error) {
	err = r.onStream("hipStreamGetFlags", s, func(s *Stream) error {
		device, o = s.device.index, s.options
		return nil
	})
	return device, o, err
}

func (s *Stream) String() string {
	if s.ID() == 0 {
		return "the null stream"
	}
	return fmt.Sprintf("stream %d", s.id)
}

// stream checks a handle, and resolves nil.
func (r *Runtime) stream(s *Stream) (*Stream, error) {
	switch {
	case s == StreamPerThread, s == nil && r.PerThreadDefault:
		return r.ownStream()
	case s == nil:
		return r.nullStream(r.current)
	case s.device == nil || s.device.process != r.process:
		return nil, fail(ErrInvalidHandle, "the stream is not one of this process")
	case s.destroyed:
		return nil, fail(ErrContextIsDestroyed, "%v has been destroyed", s)
	}
	return s, nil
}

// onStream runs body as one API call on a stream.
func (r *Runtime) onStream(function string, s *Stream, body func(*Stream) error) error {
	return r.api(function, func() error {
		s, err := r.stream(s)
		if err != nil {
			return err
		}
		return body(s)
	})
}

// nullStream returns a device's null stream, which is made when first used.
func (r *Runtime) nullStream(d *device) (*Stream, error) {
	if d.null == nil {
		s, err := r.newStream(d, 0, StreamOptions{})
		if err != nil {
			return nil, err
		}
		d.null = s
	}
	return d.null, nil
}

func (r *Runtime) newStream(d *device, id int, o StreamOptions) (*Stream, error) {
	o.Priority = o.Priority.clamped()
	o.CUMask, o.MultiprocessorMask = slices.Clone(o.CUMask), slices.Clone(o.MultiprocessorMask)
	q, err := r.acquireQueue(d, o)
	if err != nil {
		return nil, err
	}
	s := &Stream{id: id, device: d, queue: q, options: o}
	s.serial = d.streamsMade
	d.streamsMade++
	d.streamsLive++
	s.enlist(liveStreams)
	r.debugf(DebugSync, "%v of device %d uses hardware queue %d, which now has %d streams", s, d.index, q.id, q.streams)
	return s, nil
}

// StreamCreate makes a stream on the current device. Streams of one priority
// share runtime.hardware_queues queues, and two on one queue do not overlap.
func (r *Runtime) StreamCreate(o StreamOptions) (*Stream, error) {
	return apiValue(r, "hipStreamCreate", func() (*Stream, error) {
		r.streamCount++
		return r.newStream(r.current, r.streamCount, o)
	})
}

// StreamDestroy waits for a stream's work and releases it.
func (r *Runtime) StreamDestroy(s *Stream) error {
	return r.api("hipStreamDestroy", func() error {
		if s == nil || s == StreamPerThread {
			return fail(ErrInvalidHandle, "a default stream cannot be destroyed")
		}
		if _, err := r.stream(s); err != nil {
			return err
		}
		return r.destroyStream(s)
	})
}

func (r *Runtime) destroyStream(s *Stream) error {
	r.leaveCapture(s)
	done, err := r.fence(s)
	if err == nil {
		err = r.waitAs(done, yielding)
	}
	if err == nil && !s.destroyed {
		s.destroyed = true
		s.device.streamsLive--
		r.releaseQueue(s.device, s.queue)
	}
	return err
}

// StreamSynchronize waits for a stream's work.
func (r *Runtime) StreamSynchronize(s *Stream) error {
	return r.onStream("hipStreamSynchronize", s, func(s *Stream) error {
		tails, err := r.outstanding(s)
		if err != nil {
			return err
		}
		defer s.device.trimPools()
		return r.waitAll(tails)
	})
}

// StreamQuery reports whether a stream's work has ended. Each call takes time, so polling makes progress.
func (r *Runtime) StreamQuery(s *Stream) (done bool, err error) {
	err = r.onStream("hipStreamQuery", s, func(s *Stream) error {
		tails, err := r.outstanding(s)
		done = err == nil && len(slices.DeleteFunc(tails, signal.done)) == 0
		return err
	})
	return done, err
}

// outstanding returns the signals that end a stream's work. The null stream's includes that of the blocking streams.
func (r *Runtime) outstanding(s *Stream) (tails []signal, err error) {
	if err := r.refuseWaitFor(s); err != nil {
		return nil, err
	}
	streams := []*Stream{s}
	if s.id == 0 {
		streams = s.device.streamsOf(busyStreams)
	}
	for _, other := range streams {
		if other == s || !other.options.NonBlocking {
			done, err := r.fence(other)
			if err != nil {
				return nil, err
			}
			tails = append(tails, done)
		}
	}
	return tails, r.failure
}

// LaunchHostFunc calls f after the stream's earlier work, and holds its later work until f returns.
// f runs on whichever thread is driving the simulation then, and must not wait for the GPU.
func (r *Runtime) LaunchHostFunc(s *Stream, f func()) error {
	return r.onStream("hipLaunchHostFunc", s, func(s *Stream) error {
		if f == nil {
			return fail(ErrInvalidValue, "the function is nil")
		}
		if s.capturing() {
			return s.capture(Work{Func: f})
		}
		return r.hostFunc(s, f)
	})
}

func (r *Runtime) hostFunc(s *Stream, f func()) error {
	returned, err := r.newSignal()
	if err != nil {
		return err
	}
	call := func(thread *Runtime) {
		if r.failure == nil && !s.destroyed {
			thread.unlocked(f)
		}
		if !r.closed {
			returned.complete()
		}
	}
	reached := func(sim.Span) { r.wake(0, func() { r.post(call) }) }
	if _, err := r.mark(s, memory.ScopeSystem, reached); err != nil {
		return err
	}
	s.advance(returned)
	return nil
}
