//go:build linux && cgo

package main

import (
	"cmp"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// The flags of hipMallocManaged and hipStreamAttachMemAsync.
const attachGlobal, attachHost, attachSingle = 1, 2, 4

func hipMallocManaged(t *thread, out *ptr, size sizeT, flags uint32) (err error) {
	if size == 0 || flags != attachGlobal && flags != attachHost {
		return cmp.Or(t.CheckUnsafeCall(), hip.ErrInvalidValue.Because("the size is 0, or the flags %#x are unknown", flags))
	}
	current.Load().watch()
	*out, err = t.MallocManaged(size)
	return err
}

// hipStreamAttachMemAsync has nothing to do, since every stream may use managed memory.
func hipStreamAttachMemAsync(t *thread, stream handle, p ptr, size sizeT, flags uint32) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		a, err := t.allocation(p)
		if err != nil { // pageable memory will do where it takes advice, which needs XNACK
			_, err = t.MemRangeAttributes(p, size)
			a.Size = size
		}
		switch {
		case err != nil:
			return err
		case flags != attachGlobal && flags != attachHost && (flags != attachSingle || s == nil):
			return hip.ErrInvalidValue.Because("the flags %#x are unknown, or need a stream", flags)
		case size != 0 && size != a.Size && a.Kind != hip.Device:
			return hip.ErrInvalidValue.Because("only a whole allocation can be attached")
		}
		return nil
	})
}

// device returns a device's number or hip.HostDevice, or else hip.NoDevice.
func (l location) device() int32 {
	switch {
	case l.kind == onDevice && l.id >= 0:
		return l.id
	case l.kind >= onHost:
		return hip.HostDevice
	}
	return hip.NoDevice
}

func hipMemPrefetchAsync(t *thread, p ptr, size sizeT, device int32, stream handle) error {
	shared.migrates.Store(1)
	return t.onStream(stream, func(s *hip.Stream) error { return t.MemPrefetchAsync(p, size, int(device), s) })
}

func hipMemPrefetchAsync_v2(t *thread, p ptr, size sizeT, to location, flags uint32, stream handle) error {
	if flags != 0 {
		return errFlags
	}
	return hipMemPrefetchAsync(t, p, size, to.device(), stream)
}

func hipMemAdvise(t *thread, p ptr, size sizeT, advice, device int32) error {
	return t.MemAdvise(p, size, hip.Advice(max(advice, 0)), int(device))
}

func hipMemAdvise_v2(t *thread, p ptr, size sizeT, advice int32, l location) error {
	return hipMemAdvise(t, p, size, advice, l.device())
}

func hipMemRangeGetAttribute(t *thread, out *int32, room sizeT, attribute int32, p ptr, size sizeT) error {
	const readMostly, preferred, accessedBy, lastPrefetch, coherency = 1, 2, 3, 4, 100
	a, err := t.MemRangeAttributes(p, size)
	if err != nil {
		return err
	}
	if memory, _ := t.allocation(p); attribute != coherency && (memory.Kind == hip.Device || memory.Kind == hip.Pinned) {
		return hip.ErrInvalidValue.Because("%v is not managed memory", p)
	}
	if attribute == accessedBy && room > 0 && room%4 == 0 {
		devices := unsafe.Slice(out, room/4)
		for i := range devices {
			devices[i] = hip.NoDevice
			if i < len(a.AccessedBy) {
				devices[i] = int32(a.AccessedBy[i])
			}
		}
		return nil
	}
	value, known := map[int32]int32{readMostly: flag(a.ReadMostly), preferred: int32(a.Preferred), lastPrefetch: int32(a.LastPrefetch), coherency: flag(a.CoarseGrained)}[attribute]
	if !known || room != 4 {
		return hip.ErrInvalidValue.Because("there is no attribute %d of %d bytes", attribute, uint64(room))
	}
	return put(out, value)
}

func hipMemRangeGetAttributes(t *thread, outData **int32, sizes *sizeT, attributes *int32, count int, p ptr, size sizeT) error {
	if sizes == nil || attributes == nil || count <= 0 {
		return errNull
	}
	if a, _ := t.allocation(p); a.Kind == hip.Device {
		return hip.ErrInvalidValue.Because("%v is not managed memory", p)
	}
	for i, out := range unsafe.Slice(outData, count) {
		if out == nil {
			return errNull
		}
		if err := hipMemRangeGetAttribute(t, out, unsafe.Slice(sizes, count)[i], unsafe.Slice(attributes, count)[i], p, size); err != nil {
			return err
		}
	}
	return nil
}
