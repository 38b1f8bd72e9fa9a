//go:build linux && cgo

package main

import "github.com/gfxsim/gfxsim/hip"

// As in ROCm, a device has one context. Its handle is the device's number plus one.

func (t *thread) deviceOf(context handle) (int32, error) {
	if context == 0 || context > handle(t.DeviceCount()) {
		return 0, hip.ErrInvalidContext.Because("%#x is not a context", uintptr(context))
	}
	return int32(context - 1), nil
}

func hipDevicePrimaryCtxRetain(t *thread, out *handle, device int32) error {
	return t.describe(device, func(*hip.Properties) { *out = handle(device + 1) })
}

func hipDevicePrimaryCtxRelease(t *thread, device int32) error { return t.checkDevice(device) }

func hipDevicePrimaryCtxReset(t *thread, device int32) error {
	return t.onDevice(int(device), func() error { return hipDeviceReset(t) })
}

func hipDevicePrimaryCtxGetState(t *thread, device int32, flags *uint32, active *int32) error {
	store(flags, 0)
	store(active, 1)
	return t.checkDevice(device)
}

func hipCtxCreate(t *thread, out *handle, _ uint32, device int32) error {
	if err := hipDevicePrimaryCtxRetain(t, out, device); err != nil {
		return err
	}
	return hipCtxPushCurrent(t, *out)
}

func hipCtxDestroy(t *thread, context handle) error {
	_, err := t.deviceOf(context)
	return err
}

func hipCtxGetCurrent(t *thread, out *handle) error {
	*out = handle(t.Device() + 1)
	return nil
}

func hipCtxSetCurrent(t *thread, context handle) error {
	device, err := t.deviceOf(max(context, 1))
	if err != nil {
		return err
	}
	return hipSetDevice(t, device)
}

func hipCtxPushCurrent(t *thread, context handle) error {
	was := handle(t.Device() + 1)
	err := hipCtxSetCurrent(t, context)
	if err == nil {
		t.contexts = append(t.contexts, was)
	}
	return err
}

func hipCtxPopCurrent(t *thread, popped *handle) error {
	top := len(t.contexts) - 1
	if top < 0 {
		return hip.ErrInvalidContext.Because("no context has been pushed")
	}
	store(popped, handle(t.Device()+1))
	below := t.contexts[top]
	t.contexts = t.contexts[:top]
	return hipCtxSetCurrent(t, below)
}

func hipCtxEnablePeerAccess(t *thread, peer handle, flags uint32) error {
	return t.DeviceEnablePeerAccess(int(peer)-1, flags)
}

func hipCtxDisablePeerAccess(t *thread, peer handle) error {
	return t.DeviceDisablePeerAccess(int(peer) - 1)
}
