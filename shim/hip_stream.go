//go:build linux && cgo

package main

import (
	"math"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

var (
	streams = table[*hip.Stream]{stale: hip.ErrContextIsDestroyed}
	events  table[*hip.Event]
)

const (
	streamLegacy, streamPerThread handle = 1, 2
	streamNonBlocking                    = 1
)

// stream resolves a hipStream_t. The default stream is nil.
func (t *thread) stream(h handle) (*hip.Stream, error) {
	switch h {
	case 0, streamLegacy:
		return nil, nil
	case streamPerThread:
		return hip.StreamPerThread, nil
	}
	return streams.get(h)
}

func (t *thread) onStream(h handle, f func(*hip.Stream) error) error {
	s, err := t.stream(h)
	if err != nil {
		return err
	}
	return f(s)
}

func (t *thread) streamInfo(h handle) (device int, o hip.StreamOptions, err error) {
	s, err := t.stream(h)
	if s == nil && !t.PerThreadDefault || err != nil { // asking would create the null stream
		return t.Device(), o, err
	}
	return t.StreamInfo(s)
}

func (t *thread) checkStream(h handle) error {
	_, _, err := t.streamInfo(h)
	return err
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

func hipExtStreamCreateWithCUMask(t *thread, stream *handle, words uint32, mask *uint32) error {
	if stream == nil {
		return recode(errNull, hip.ErrInvalidValue, hip.ErrInvalidHandle)
	}
	if words == 0 || mask == nil {
		return hip.ErrInvalidValue.Because("the mask is empty")
	}
	return streams.creates(stream)(t.StreamCreate(hip.StreamOptions{MultiprocessorMask: unsafe.Slice(mask, words)}))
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
	if stream == 0 && !t.PerThreadDefault {
		return hip.ErrInvalidValue.Because("the null stream has no flags")
	}
	_, o, err := t.streamInfo(stream)
	*out = flag(o.NonBlocking)
	return err
}

func hipStreamGetPriority(t *thread, stream handle, out *int32) error {
	_, o, err := t.streamInfo(stream)
	*out = int32(o.Priority)
	return err
}

func hipGetStreamDeviceId(t *thread, stream handle) int32 {
	device, _, err := t.streamInfo(stream)
	if err != nil {
		return -1
	}
	return int32(device)
}

func hipStreamGetDevice(t *thread, stream handle, out *int32) error {
	device, _, err := t.streamInfo(stream)
	*out = int32(device)
	return err
}

// hipStreamGetId gives the number that traces show.
func hipStreamGetId(t *thread, stream handle, out *uint64) error {
	return t.onStream(stream, func(s *hip.Stream) error { return put(out, uint64(s.ID())) })
}

func hipStreamDestroy(t *thread, stream handle) error {
	if stream <= streamPerThread {
		return t.StreamDestroy(nil)
	}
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

// externalEvent makes a capture keep the recording of an event, or a wait for one, as a node.
const externalEvent = 1

func hipStreamWaitEvent(t *thread, stream, event handle, flags uint32) error {
	if flags > externalEvent && t.hip7() {
		return hip.ErrInvalidValue.Because("the flags %#x are unknown", flags)
	}
	err := t.onStream(stream, func(s *hip.Stream) error {
		return events.with(event, func(e *hip.Event) error {
			switch {
			case flags == 0:
				return t.StreamWaitEvent(s, e)
			case !t.hip7():
				return errFlags
			}
			if info, _ := t.CaptureInfo(s); info.Graph == nil {
				return hip.ErrInvalidHandle.Because("hipEventWaitExternal needs a stream that is capturing")
			}
			return t.Enqueue(hip.Work{Wait: e}, s)
		})
	})
	return recode(err, hip.ErrContextIsDestroyed, hip.ErrInvalidHandle)
}

func hipLaunchHostFunc(t *thread, stream handle, function, data uintptr) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		return withWork(t, &hostParams{function, data}, func(w hip.Work) error { return t.Enqueue(w, s) })
	})
}

func hipStreamAddCallback(t *thread, stream handle, function, data uintptr, flags uint32) error {
	if function == 0 || flags != 0 {
		return hip.ErrInvalidValue.Because("the function is null, or the flags are not 0")
	}
	return t.onStream(stream, func(s *hip.Stream) error {
		if err := t.CheckUncapturable(s); err != nil {
			return err
		}
		return t.LaunchHostFunc(s, callback(function, uintptr(stream), uintptr(hip.Success), data))
	})
}

func (t *thread) waitValue(stream handle, p ptr, size sizeT, condition uint32, value, mask uint64) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWaitValue(s, p, size, hip.Condition(condition), value, mask) })
}

func hipStreamWaitValue32(t *thread, stream handle, p ptr, value, condition, mask uint32) error {
	return t.waitValue(stream, p, 4, condition, uint64(value), uint64(mask))
}

func hipStreamWaitValue64(t *thread, stream handle, p ptr, value uint64, condition uint32, mask uint64) error {
	return t.waitValue(stream, p, 8, condition, value, mask)
}

func hipStreamWriteValue32(t *thread, stream handle, p ptr, value, _ uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWriteValue(s, p, 4, uint64(value)) })
}

func hipStreamWriteValue64(t *thread, stream handle, p ptr, value uint64, _ uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.StreamWriteValue(s, p, 8, value) })
}

// memoryOperation is hipStreamBatchMemOpParams.
type memoryOperation struct {
	operation int32
	address   ptr
	value     uint64
	condition uint32
	_         [2]uint64
}

func hipStreamBatchMemOp(t *thread, stream handle, count uint32, list *memoryOperation, flags uint32) (err error) {
	const wait32, write32, wait64, write64, most = 1, 2, 4, 5, 256
	if list == nil || count == 0 || count > most || flags != 0 {
		return hip.ErrInvalidValue.Because("a batch has 1 to %d operations, and no flags", most)
	}
	for _, o := range unsafe.Slice(list, count) {
		switch o.operation {
		case wait32:
			err = hipStreamWaitValue32(t, stream, o.address, uint32(o.value), o.condition, math.MaxUint32)
		case wait64:
			err = hipStreamWaitValue64(t, stream, o.address, o.value, o.condition, math.MaxUint64)
		case write32:
			err = hipStreamWriteValue32(t, stream, o.address, uint32(o.value), 0)
		case write64:
			err = hipStreamWriteValue64(t, stream, o.address, o.value, 0)
		default:
			err = hip.ErrNotSupported.Because("a batch can only wait for values and write them")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func hipEventCreate(t *thread, out *handle) error { return hipEventCreateWithFlags(t, out, 0) }

func hipEventCreateWithFlags(t *thread, out *handle, flags uint32) error {
	if hip.EventFlags(flags)&hip.EventBoundToDevice != 0 {
		return hip.ErrInvalidValue.Because("the flags %#x are unknown", flags)
	}
	return events.creates(out)(t.EventCreate(hip.EventFlags(flags) | hip.EventBoundToDevice))
}

func hipEventDestroy(t *thread, event handle) error {
	err := events.destroy(event, t.EventDestroy)
	if event != 0 {
		return recode(err, hip.ErrInvalidHandle, hip.ErrContextIsDestroyed)
	}
	return err
}

func hipEventRecordWithFlags(t *thread, event, stream handle, flags uint32) error {
	switch flags {
	case 0:
		return hipEventRecord(t, event, stream)
	case externalEvent:
		return t.onStream(stream, func(s *hip.Stream) error {
			return events.with(event, func(e *hip.Event) error { return t.Enqueue(hip.Work{Record: e}, s) })
		})
	}
	return hip.ErrInvalidValue.Because("the flags %#x are unknown", flags)
}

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
