//go:build linux && cgo

package main

import (
	"math"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// watchDeviceMemory comes before an allocation that, on an APU, the program may poll.
func (t *thread) watchDeviceMemory() {
	if t.Node().Config.GPU.SharedMemory {
		current.Load().watch()
	}
}

func hipMalloc(t *thread, out *ptr, size sizeT) (err error) {
	t.watchDeviceMemory()
	*out, err = t.Malloc(size)
	return err
}

func hipExtMallocWithFlags(t *thread, out *ptr, size sizeT, flags uint32) (err error) {
	const fineGrained, signal, uncached, contiguous = 1, 2, 3, 4
	switch {
	case flags == 0, flags == contiguous:
		return hipMalloc(t, out, size)
	case flags == signal && size == 8:
		return hipMallocHost(t, out, size)
	case flags == fineGrained, flags == uncached:
		current.Load().watch()
		*out, err = t.MallocFineGrained(size)
		return err
	}
	return hip.ErrInvalidValue.Because("the flags %#x are unknown, or ask for a signal that is not 8 bytes", flags)
}

func hipHostMalloc(t *thread, out *ptr, size sizeT, flags uint32) (err error) {
	current.Load().watch()
	*out, err = t.HostMalloc(size, hip.HostFlags(flags))
	return err
}

func hipHostAlloc(t *thread, out *ptr, size sizeT, flags uint32) error {
	known := hip.HostPortable | hip.HostMapped | hip.HostWriteCombined
	if t.hip7() {
		known |= hip.HostUncached
	}
	if hip.HostFlags(flags)&^known != 0 {
		return hip.ErrInvalidValue.Because("the flags %#x are only for hipHostMalloc", flags)
	}
	return hipHostMalloc(t, out, size, flags)
}

func hipMallocHost(t *thread, out *ptr, size sizeT) error { return hipHostMalloc(t, out, size, 0) }

func hipMalloc3D(t *thread, out *pitchedPtr, e extent) error {
	const pitchAlignment = 256
	*out = pitchedPtr{xsize: e.width, ysize: e.height}
	switch {
	case e.width == 0 || e.height == 0 || e.depth == 0:
		return nil
	case e.width > math.MaxUint64-pitchAlignment:
		return hip.ErrInvalidValue.Because("a row cannot have %d bytes", uint64(e.width))
	case int(e.width) < 0 || e.height < 0 || e.depth < 0:
		return hip.ErrOutOfMemory.Because("a side of the box is over 2^63")
	}
	p, err := t.MallocPitch(1, int(e.width), e.height, e.depth)
	out.ptr, out.pitch = p.Ptr, p.RowPitch()
	return err
}

func hipMallocPitch(t *thread, out *ptr, outPitch *sizeT, width sizeT, height int) error {
	var p pitchedPtr
	err := hipMalloc3D(t, &p, extent{width, height, 1})
	*out, *outPitch = p.ptr, p.pitch
	return err
}

func hipMemAllocPitch(t *thread, out *ptr, outPitch *sizeT, width sizeT, height int, element uint32) error {
	if width == 0 || height == 0 || element != 4 && element != 8 && element != 16 {
		return hip.ErrInvalidValue.Because("the box is empty, or its elements do not have 4, 8 or 16 bytes")
	}
	return hipMallocPitch(t, out, outPitch, width, height)
}

func hipFree(t *thread, p ptr) error { return t.Free(p) }

func hipHostRegister(t *thread, host *byte, size sizeT, flags uint32) error {
	const addressSpace = 1 << 47
	if host == nil || size > addressSpace {
		return hip.ErrInvalidValue.Because("cannot register %d bytes at %p", uint64(size), host)
	}
	current.Load().watch()
	_, err := t.HostRegister(unsafe.Slice(host, size), hip.HostFlags(flags))
	return err
}

func hipHostUnregister(t *thread, p ptr) error { return t.HostUnregister(p) }

func hipMemGetInfo(t *thread, free, total *sizeT) error {
	f, all, err := t.MemGetInfo()
	store(free, f)
	store(total, all)
	return err
}
