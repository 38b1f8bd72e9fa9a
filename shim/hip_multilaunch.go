//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// deviceLaunchParams is hipLaunchParams.
type deviceLaunchParams struct {
	function    uintptr
	grid, block dim3
	args        *ptr
	shared      sizeT
	stream      handle
}

func hipExtLaunchMultiKernelMultiDevice(t *thread, first *deviceLaunchParams, count int32, flags uint32) error {
	const noWaitBefore, noWaitAfter = 1, 2
	if first != nil && int(count) > t.DeviceCount() && t.hip7() {
		return hip.ErrInvalidDevice.Because("there are %d launches for %d devices", count, t.DeviceCount())
	}
	if first == nil || count < 1 || int(count) > t.DeviceCount() || flags > noWaitBefore|noWaitAfter {
		return hip.ErrInvalidValue.Because("there must be a launch, at most one for each device, and known flags")
	}
	list := unsafe.Slice(first, count)
	each := func(wanted bool, f func(*deviceLaunchParams) error) (err error) {
		for i := 0; wanted && i < len(list) && err == nil; i++ {
			err = f(&list[i])
		}
		return err
	}
	wait := func(p *deviceLaunchParams) error { return hipStreamSynchronize(t, p.stream) }
	err := each(t.hip7(), func(p *deviceLaunchParams) error { return t.checkNotCapturing(p.stream) })
	if err == nil {
		err = t.checkLaunches(list)
	}
	if err == nil {
		err = each(flags&noWaitBefore == 0, wait)
	}
	if err == nil {
		err = each(true, func(p *deviceLaunchParams) error {
			return t.launch(&launch{LaunchConfig: shape(p.grid, p.block, p.shared), function: p.function, args: p.args, stream: p.stream, ofSeveral: true})
		})
	}
	if err == nil {
		err = each(flags&noWaitAfter == 0, wait)
	}
	return failsRun(recode(err, hip.ErrContextIsDestroyed, hip.ErrInvalidValue))
}

var errDefaultStream = hip.ErrInvalidHandle.Because("each launch needs a stream of its own")

func (t *thread) checkNotCapturing(stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		if s == nil {
			return errDefaultStream
		}
		if info, _ := t.CaptureInfo(s); info.Invalidated {
			return hip.ErrCaptureInvalidated.Because("an earlier call has spoiled the capture of %v", s)
		}
		return t.CheckUncapturable(s)
	})
}

// checkLaunches wants a device for each launch. HIP 7 also wants them alike, and in the order of their devices.
func (t *thread) checkLaunches(list []deviceLaunchParams) error {
	used, first := map[int]bool{}, list[0]
	for i, p := range list {
		device, _, err := t.streamInfo(p.stream)
		switch {
		case err != nil:
			return err
		case p.stream == 0:
			return errDefaultStream
		case used[device]:
			return hip.ErrInvalidDevice.Because("device %d has two launches", device)
		case !t.hip7():
		case p.function != first.function || p.grid != first.grid || p.block != first.block || p.shared != first.shared:
			return hip.ErrInvalidValue.Because("launch %d differs from the first in its kernel, grid, block or LDS", i)
		case device != i:
			return hip.ErrInvalidHandle.Because("the stream of launch %d must be on device %[1]d, and not on device %d", i, device)
		}
		used[device] = true
	}
	return nil
}
