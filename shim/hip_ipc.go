//go:build linux && cgo

package main

import "github.com/gfxsim/gfxsim/hip"

// ipcHandle is hipIpcMemHandle_t and hipIpcEventHandle_t.
type ipcHandle = hip.IPCHandle

func hipIpcGetMemHandle(t *thread, out *ipcHandle, p ptr) (err error) {
	*out, err = t.IPCGetMemHandle(p)
	return err
}

func hipIpcOpenMemHandle(t *thread, out *ptr, h ipcHandle, flags uint32) (err error) {
	const lazyEnablePeerAccess = 1
	if flags&^lazyEnablePeerAccess != 0 { // HIP 5's headers define it as 0
		return hip.ErrInvalidValue.Because("the flags must be hipIpcMemLazyEnablePeerAccess")
	}
	current.Load().watch()
	*out, err = t.IPCOpenMemHandle(h)
	return err
}

func hipIpcCloseMemHandle(t *thread, p ptr) error { return t.IPCCloseMemHandle(p) }

func hipIpcGetEventHandle(t *thread, out *ipcHandle, event handle) error {
	return events.with(event, func(e *hip.Event) (err error) {
		*out, err = t.IPCGetEventHandle(e)
		return err
	})
}

func hipIpcOpenEventHandle(t *thread, out *handle, h ipcHandle) error {
	return events.creates(out)(t.IPCOpenEventHandle(h))
}
