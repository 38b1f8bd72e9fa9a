//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	streams table[*hip.Stream]
	events  table[*hip.Event]
)

const (
	streamLegacy, streamPerThread handle = 1, 2
	streamNonBlocking                    = 1
)

// stream resolves a hipStream_t. The null stream is nil.
func (t *thread) stream(h handle) (s *hip.Stream, err error) {
	switch {
	case h > streamPerThread:
		return streams.get(h)
	case h == streamLegacy || h == 0 && !t.perThread:
		return nil, nil
	case t.own == nil:
		t.own = map[int]*hip.Stream{}
	}
	if s = t.own[t.Device()]; s == nil || t.Destroyed(s) {
		if s, err = t.StreamCreate(hip.StreamOptions{}); err == nil {
			t.own[t.Device()] = s
		}
	}
	return s, err
}

func (t *thread) onStream(h handle, f func(*hip.Stream) error) error {
	s, err := t.stream(h)
	if err != nil {
		return err
	}
	return f(s)
}

func (t *thread) streamDevice(s *hip.Stream) int {
	if s == nil {
		return t.Device()
	}
	return s.Device()
}

func (t *thread) streamOptions(h handle) (hip.StreamOptions, error) {
	s, err := t.stream(h)
	if s == nil {
		return hip.StreamOptions{}, err
	}
	return s.Options(), nil
}

func hipStreamCreate(t *thread, out *handle) error { return hipStreamCreateWithPriority(t, out, 0, 0) }

func hipStreamCreateWithFlags(t *thread, out *handle, flags uint32) error {
	return hipStreamCreateWithPriority(t, out, flags, 0)
}

func hipStreamCreateWithPriority(t *thread, out *handle, flags uint32, priority int32) error {
	if flags > streamNonBlocking {
		return hip.ErrInvalidValue.Because("unknown stream flags %#x", flags)
	}
	return streams.creates(out)(t.StreamCreate(hip.StreamOptions{NonBlocking: flags == streamNonBlocking, Priority: hip.Priority(priority)}))
}

func hipExtStreamCreateWithCUMask(t *thread, out *handle, words uint32, mask *uint32) error {
	if words == 0 || mask == nil {
		return hip.ErrInvalidValue.Because("the mask is empty")
	}
	return streams.creates(out)(t.StreamCreate(hip.StreamOptions{MultiprocessorMask: unsafe.Slice(mask, words)}))
}

func hipExtStreamGetCUMask(t *thread, stream handle, words uint32, out *uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		mask, err := t.StreamMultiprocessorMask(s)
		if err != nil {
			return err
		}
		if int(words) < len(mask) {
			return hip.ErrInvalidValue.Because("a bit for each multiprocessor takes %d words, not %d", len(mask), words)
		}
		into := unsafe.Slice(out, words)
		clear(into[copy(into, mask):])
		return nil
	})
}

func hipStreamGetFlags(t *thread, stream handle, out *int32) error {
	o, err := t.streamOptions(stream)
	*out = flag(o.NonBlocking)
	return err
}

func hipStreamGetPriority(t *thread, stream handle, out *int32) error {
	o, err := t.streamOptions(stream)
	*out = int32(o.Priority)
	return err
}

func hipGetStreamDeviceId(t *thread, stream handle) int32 {
	s, err := t.stream(stream)
	if err != nil {
		return -1
	}
	return int32(t.streamDevice(s))
}

func hipStreamGetDevice(t *thread, stream handle, out *int32) error {
	s, err := t.stream(stream)
	*out = int32(t.streamDevice(s))
	return err
}

func hipStreamDestroy(t *thread, stream handle) error {
	return streams.destroy(stream, t.StreamDestroy)
}

func hipStreamSynchronize(t *thread, stream handle) error {
	return t.onStream(stream, t.StreamSynchronize)
}

func ready(done bool, err error) error {
	if err == nil && !done {
		return errNotReady
	}
	return err
}

var errNotReady = hip.ErrNotReady.Because("the work has not ended")

func hipStreamQuery(t *thread, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return ready(t.StreamQuery(s)) })
}

func hipStreamWaitEvent(t *thread, stream, event handle, _ uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		return events.with(event, func(e *hip.Event) error { return t.StreamWaitEvent(s, e) })
	})
}

func (t *thread) callInOrder(stream handle, function uintptr, args ...uintptr) error {
	if function == 0 {
		return errNull
	}
	return t.onStream(stream, func(s *hip.Stream) error { return t.LaunchHostFunc(s, callback(function, args...)) })
}

func hipLaunchHostFunc(t *thread, stream handle, function, data uintptr) error {
	return t.callInOrder(stream, function, data)
}

func hipStreamAddCallback(t *thread, stream handle, function, data uintptr, _ uint32) error {
	return t.callInOrder(stream, function, uintptr(stream), uintptr(hip.Success), data)
}

func (t *thread) waitValue(stream handle, w hip.Word, condition uint32, value, mask uint64) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWaitValue(s, w, hip.Condition(condition), value, mask) })
}

func hipStreamWaitValue32(t *thread, stream handle, p ptr, value, condition, mask uint32) error {
	return t.waitValue(stream, hip.Word{Ptr: p, Size: 4}, condition, uint64(value), uint64(mask))
}

func hipStreamWaitValue64(t *thread, stream handle, p ptr, value uint64, condition uint32, mask uint64) error {
	return t.waitValue(stream, hip.Word{Ptr: p, Size: 8}, condition, value, mask)
}

func hipStreamWriteValue32(t *thread, stream handle, p ptr, value uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWriteValue(s, hip.Word{Ptr: p, Size: 4}, uint64(value)) })
}

func hipStreamWriteValue64(t *thread, stream handle, p ptr, value uint64) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWriteValue(s, hip.Word{Ptr: p, Size: 8}, value) })
}

func hipEventCreate(t *thread, out *handle) error { return hipEventCreateWithFlags(t, out, 0) }

func hipEventCreateWithFlags(t *thread, out *handle, flags uint32) error {
	return events.creates(out)(t.EventCreate(hip.EventFlags(flags)))
}

func hipEventDestroy(t *thread, event handle) error { return events.destroy(event, t.EventDestroy) }

func hipEventRecord(t *thread, event, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		return events.with(event, func(e *hip.Event) error { return t.EventRecord(e, s) })
	})
}

func hipEventSynchronize(t *thread, event handle) error {
	return events.with(event, t.EventSynchronize)
}

func hipEventQuery(t *thread, event handle) error {
	return events.with(event, func(e *hip.Event) error { return ready(t.EventQuery(e)) })
}

func hipEventElapsedTime(t *thread, outMilliseconds *float32, start, stop handle) error {
	return events.with(start, func(from *hip.Event) error {
		return events.with(stop, func(to *hip.Event) error {
			elapsed, err := t.EventElapsed(from, to)
			*outMilliseconds = float32(float64(elapsed) / float64(sim.Millisecond))
			return err
		})
	})
}
