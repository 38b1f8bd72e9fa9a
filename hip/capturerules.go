package hip

import (
	"cmp"
	"slices"
)

// refuseInCapture fails the current call if some capture forbids it, and spoils each that does.
func (r *Runtime) refuseInCapture(code Code, forbids func(*recording) bool) (err error) {
	for _, c := range r.captures {
		if forbids(c) {
			err = c.invalidate(code, "%s was called while %v was capturing", r.call.Function, c.origin)
		}
	}
	return err
}

// refuseInAnyCapture is for a call that waits for the null stream or the device. No mode allows that.
func (r *Runtime) refuseInAnyCapture(code Code) error {
	return r.refuseInCapture(code, func(*recording) bool { return true })
}

// refuseIfUnsafe is for a call that only the capture modes can allow.
func (r *Runtime) refuseIfUnsafe() error {
	return r.refuseInCapture(ErrCaptureUnsupported, func(c *recording) bool {
		return r.CaptureMode != CaptureRelaxed && c.binds(r, r.CaptureMode)
	})
}

// binds reports whether the capture's mode restricts a thread, if that is in the global or the thread-local mode.
func (c *recording) binds(thread *Runtime, mode CaptureMode) bool {
	return c.thread == thread && c.mode != CaptureRelaxed || c.mode == CaptureGlobal && mode == CaptureGlobal
}

// refuseWaitFor is for a call that waits for a stream, or asks whether it is done.
func (r *Runtime) refuseWaitFor(s *Stream) error {
	if s.capturing() {
		return s.recording.invalidate(ErrCaptureUnsupported, "%v cannot be waited for while it is capturing", s)
	}
	return r.refuseWaitIn(s)
}

// refuseWaitIn is for a wait for earlier work of a stream, which may be nil. ROCm exempts the null stream's.
func (r *Runtime) refuseWaitIn(s *Stream) error {
	if s.ID() == 0 {
		return nil
	}
	return r.refuseIfUnsafe()
}

// refuseIfUnsafeInHIP7 is refuseIfUnsafe for a call that earlier versions allow.
func (r *Runtime) refuseIfUnsafeInHIP7() error {
	if !r.hip7() {
		return nil
	}
	return r.refuseIfUnsafe()
}

// refuseSettingInHIP7 is for a call that changes a setting. Unlike refuseIfUnsafe,
// it takes no notice of the calling thread's mode, and spoils no capture.
func (r *Runtime) refuseSettingInHIP7() error {
	for _, c := range r.captures {
		if r.hip7() && c.binds(r, CaptureGlobal) {
			return fail(ErrCaptureUnsupported, "%v is capturing, and not in the relaxed mode", c.origin)
		}
	}
	return nil
}

// refuseUnsafeSettingInHIP7 is for a call that clr puts to both tests.
func (r *Runtime) refuseUnsafeSettingInHIP7() error {
	return cmp.Or(r.refuseIfUnsafeInHIP7(), r.refuseSettingInHIP7())
}

// refuseBesideCaptureInHIP7 is for hipMallocAsync and hipFreeAsync on a stream that is not capturing. It spoils no capture.
func (r *Runtime) refuseBesideCaptureInHIP7(s *Stream) error {
	if !r.hip7() || s.capturing() {
		return nil
	}
	for _, c := range r.captures {
		for _, other := range c.streams {
			if c.err == nil && other.device == s.device && other.capturesBlocking() {
				return fail(ErrCaptureUnsupported, "%v is not capturing, but %v of the same device is", s, other)
			}
		}
	}
	return nil
}

// The next three are for a layer that has calls which this package lacks. Under HIP 6's rules they refuse nothing.

// CheckUnsafeCall fails, and spoils the capture, if one would forbid Malloc.
func (r *Runtime) CheckUnsafeCall() error { return r.api("hipCheckUnsafeCall", r.refuseIfUnsafeInHIP7) }

// CheckSetting fails during a global capture, or a thread-local one of this thread. The capture goes on.
func (r *Runtime) CheckSetting() error { return r.api("hipCheckSetting", r.refuseSettingInHIP7) }

// CheckUncapturable comes before work that no graph can hold. It fails, and spoils the capture, if the stream is in one or follows one.
func (r *Runtime) CheckUncapturable(s *Stream) error {
	return r.onStream("hipCheckUncapturable", s, func(s *Stream) error {
		switch {
		case !r.hip7():
		case s.capturing():
			return s.recording.invalidate(ErrCaptureUnsupported, "%s cannot be captured", r.call.Function)
		case s.id == 0 && slices.ContainsFunc(r.captures, (*recording).hasBlockingStream):
			return r.refuseInAnyCapture(ErrCaptureImplicit)
		}
		return nil
	})
}
