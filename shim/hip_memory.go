//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func hipMalloc(t *thread, out *ptr, size sizeT) (err error) {
	if t.Node().Config.GPU.SharedMemory {
		current.Load().watch()
	}
	*out, err = t.Malloc(size)
	return err
}

func hipExtMallocWithFlags(t *thread, out *ptr, size sizeT, flags uint32) (err error) {
	const fineGrained, signal, uncached, contiguous = 1, 2, 3, 4
	switch flags {
	case 0, contiguous:
		return hipMalloc(t, out, size)
	case signal:
		return hipMallocHost(t, out, size)
	case fineGrained, uncached:
		current.Load().watch()
		*out, err = t.MallocFineGrained(size)
		return err
	}
	return hip.ErrInvalidValue.Because("unknown flags %#x", flags)
}

func hipHostMalloc(t *thread, out *ptr, size sizeT, flags uint32) (err error) {
	current.Load().watch()
	*out, err = t.HostMalloc(size, hip.HostFlags(flags))
	return err
}

func hipMallocHost(t *thread, out *ptr, size sizeT) error { return hipHostMalloc(t, out, size, 0) }

func hipMallocManaged(t *thread, out *ptr, size sizeT, _ uint32) (err error) {
	current.Load().watch()
	*out, err = t.MallocManaged(size)
	return err
}

func hipMalloc3D(t *thread, out *pitchedPtr, e extent) error {
	*out = pitchedPtr{xsize: e.width, ysize: e.height}
	if e.width == 0 || e.height == 0 || e.depth == 0 {
		return nil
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

func hipFree(t *thread, p ptr) error { return t.Free(p) }

// Each device has one pool, which keeps nothing back. Its handle is the device's number plus one.

func hipDeviceGetDefaultMemPool(t *thread, out *handle, device int32) error {
	return hipDevicePrimaryCtxRetain(t, out, device)
}

func hipMemPoolSetAttribute(t *thread, pool handle, _ int32, _ uintptr) error {
	return t.checkDevice(int32(pool) - 1)
}

func hipMemPoolTrimTo(t *thread, pool handle, _ sizeT) error { return t.checkDevice(int32(pool) - 1) }

func hipMallocFromPoolAsync(t *thread, out *ptr, size sizeT, pool, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		if info, err := t.CaptureInfo(s); err != nil {
			return err
		} else if info.Graph != nil {
			return hip.ErrNotSupported.Because("graphs cannot allocate memory")
		}
		return t.onDevice(int(pool)-1, func() error { return hipMalloc(t, out, size) })
	})
}

func hipMallocAsync(t *thread, out *ptr, size sizeT, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		return hipMallocFromPoolAsync(t, out, size, handle(t.streamDevice(s)+1), stream)
	})
}

func hipFreeAsync(t *thread, p ptr, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.FreeAsync(p, s) })
}

func hipHostRegister(t *thread, host *byte, size sizeT, flags uint32) error {
	if host == nil || int(size) < 0 {
		return hip.ErrInvalidValue.Because("cannot register %d bytes at %p", uint64(size), host)
	}
	current.Load().watch()
	_, err := t.HostRegister(unsafe.Slice(host, size), hip.HostFlags(flags))
	return err
}

func hipHostUnregister(t *thread, p ptr) error { return t.HostUnregister(p) }

// inAllocation calls f with the attributes of memory that the runtime knows.
func (t *thread) inAllocation(p ptr, f func(hip.PointerAttributes)) error {
	a, err := t.PointerAttributes(p)
	switch {
	case err != nil:
		return err
	case a.Kind == hip.Pageable:
		return hip.ErrInvalidValue.Because("%v is pageable memory, which the runtime does not know", p)
	}
	f(a)
	return nil
}

func hipHostGetDevicePointer(t *thread, out *ptr, p ptr, _ uint32) error {
	return t.inAllocation(p, func(a hip.PointerAttributes) { *out = a.Ptr })
}

func hipHostGetFlags(t *thread, out *uint32, p ptr) error {
	return t.inAllocation(p, func(a hip.PointerAttributes) { *out = uint32(a.Flags) })
}

func hipMemGetAddressRange(t *thread, base *ptr, size *sizeT, p ptr) error {
	return t.inAllocation(p, func(a hip.PointerAttributes) {
		store(base, a.Base)
		store(size, a.Size)
	})
}

func hipMemPtrGetInfo(t *thread, p ptr, out *sizeT) error {
	return hipMemGetAddressRange(t, nil, out, p)
}

func hipMemGetInfo(t *thread, free, total *sizeT) error {
	f, all, err := t.MemGetInfo()
	store(free, f)
	store(total, all)
	return err
}

type pointerAttribute struct {
	kind, device               int32
	devicePointer, hostPointer ptr
	managed                    int32
	flags                      uint32
}

// memoryType returns a hipMemoryType, which HIP 6 renumbered.
func memoryType(kind hip.MemoryKind) int32 {
	if linksHIP5() {
		return flag(kind == hip.Device)
	}
	return [...]int32{hip.Pageable: 0, hip.Pinned: 1, hip.Registered: 1, hip.Device: 2, hip.Managed: 3}[kind]
}

func hipPointerGetAttributes(t *thread, out *pointerAttribute, p ptr) error {
	err := t.inAllocation(p, func(a hip.PointerAttributes) {
		*out = pointerAttribute{kind: memoryType(a.Kind), device: int32(a.Device), devicePointer: p,
			managed: flag(a.Kind == hip.Managed), flags: uint32(a.Flags)}
		if a.Kind != hip.Device {
			out.hostPointer = p
		}
	})
	if hip.CodeOf(err) == hip.ErrInvalidValue && p != 0 && !linksHIP5() {
		const noDevice = -2
		*out = pointerAttribute{device: noDevice}
		return nil
	}
	return err
}

func hipPointerGetAttribute(t *thread, out unsafe.Pointer, attribute int32, p ptr) error {
	const kind, devicePointer, hostPointer, bufferID, managed, device, start, size, mapped = 2, 3, 4, 7, 8, 9, 11, 12, 13
	var a hip.PointerAttributes
	if err := t.inAllocation(p, func(found hip.PointerAttributes) { a = found }); err != nil {
		return err
	}
	if v, ok := map[int32]int32{kind: memoryType(a.Kind), managed: flag(a.Kind == hip.Managed), device: int32(a.Device),
		mapped: 1, bufferID: int32(a.Base >> 12)}[attribute]; ok {
		*(*int32)(out) = v
	} else if v, ok := map[int32]ptr{devicePointer: p, hostPointer: p, start: a.Base, size: ptr(a.Size)}[attribute]; ok {
		*(*ptr)(out) = v
	} else {
		return hip.ErrNotSupported.Because("pointer attribute %d is not supported", attribute)
	}
	return nil
}

func hipMemPrefetchAsync(t *thread, p ptr, size sizeT, device int32, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.MemPrefetchAsync(p, size, int(device), s) })
}

// hipMemAdvise is advice that, with XNACK off, moves nothing.
func hipMemAdvise(t *thread, p ptr, _ sizeT, advice, _ int32) error {
	const setCoarseGrain, unsetCoarseGrain = 100, 101
	if advice == setCoarseGrain || advice == unsetCoarseGrain {
		return t.MemAdviseCoarseGrain(p, advice == setCoarseGrain)
	}
	t.Warn(sim.WarnNotModelled, "hipMemAdvise moves nothing here: managed memory stays where it is")
	return t.inAllocation(p, func(hip.PointerAttributes) {})
}

// hipStreamAttachMemAsync has nothing to do, since every stream may use managed memory.
func hipStreamAttachMemAsync(t *thread, stream handle, p ptr, _ sizeT, _ uint32) error {
	return t.onStream(stream, func(*hip.Stream) error { return t.inAllocation(p, func(hip.PointerAttributes) {}) })
}
