//go:build linux && cgo

package main

import "github.com/gfxsim/gfxsim/hip"

// As in ROCm, a device has one context. Its handle is the device's number plus one.

func contextOf(device int) handle { return handle(device + 1) }

func (t *thread) deviceOf(context handle) (int, error) {
	if context == 0 || context > handle(t.DeviceCount()) {
		return 0, hip.ErrInvalidContext.Because("%#x is not a context", uintptr(context))
	}
	return int(context - 1), nil
}

func hipDevicePrimaryCtxRetain(t *thread, context *handle, device int32) error {
	if err := t.checkDevice(device); err != nil {
		return err
	}
	return put(context, contextOf(int(device)))
}

func hipDevicePrimaryCtxRelease(t *thread, device int32) error { return t.checkDevice(device) }

// hipDevicePrimaryCtxReset does nothing in ROCm either.
func hipDevicePrimaryCtxReset(_ *thread, _ int32) error { return nil }

func hipDevicePrimaryCtxSetFlags(t *thread, device int32, _ uint32) error {
	if err := t.checkDevice(device); err != nil {
		return err
	}
	return hip.ErrContextAlreadyInUse.Because("ROCm never changes a primary context's flags")
}

func hipDevicePrimaryCtxGetState(t *thread, device int32, flags *uint32, active *int32) error {
	s, err := t.DeviceSettings(int(device))
	store(flags, 0)
	store(active, flag(s.Active))
	return err
}

// hipCtxCreate leaves the current device as it is, as ROCm does.
func hipCtxCreate(t *thread, out *handle, flags uint32, device int32) error {
	if err := t.changeSettings(int(device), func(s *hip.DeviceSettings) { s.Flags = flags }); err != nil {
		return recode(err, hip.ErrInvalidDevice, hip.ErrInvalidValue)
	}
	t.Contexts = append(t.Contexts, int(device))
	*out = contextOf(int(device))
	return nil
}

func hipCtxDestroy(t *thread, context handle) error {
	device, err := t.deviceOf(context)
	if err != nil {
		return recode(err, hip.ErrInvalidContext, hip.ErrInvalidValue)
	}
	if top := len(t.Contexts) - 1; top >= 0 && t.Contexts[top] == device {
		t.Contexts = t.Contexts[:top]
	}
	return nil
}

func hipCtxGetCurrent(t *thread, out *handle) error { return put(out, contextOf(t.Device())) }

func hipCtxSetCurrent(t *thread, context handle) error {
	_ = hipCtxPopCurrent(t, nil) // the stack may be empty
	if context == 0 {
		return nil
	}
	return hipCtxPushCurrent(t, context)
}

func hipCtxPushCurrent(t *thread, context handle) error {
	device, err := t.deviceOf(context)
	if err != nil {
		return err
	}
	t.Contexts = append(t.Contexts, device)
	return t.SetDevice(device)
}

// hipCtxPopCurrent leaves the current device as it is, as ROCm does.
func hipCtxPopCurrent(t *thread, popped *handle) error {
	top := len(t.Contexts) - 1
	if top < 0 {
		return hip.ErrInvalidContext.Because("no context has been pushed")
	}
	store(popped, contextOf(t.Contexts[top]))
	t.Contexts = t.Contexts[:top]
	return nil
}

func hipCtxEnablePeerAccess(t *thread, peer handle, flags uint32) error {
	return t.DeviceEnablePeerAccess(int(peer)-1, flags)
}

func hipCtxDisablePeerAccess(t *thread, peer handle) error {
	return t.DeviceDisablePeerAccess(int(peer) - 1)
}
