//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// allocation returns the attributes of memory that the runtime knows.
func (t *thread) allocation(p ptr) (hip.PointerAttributes, error) {
	a, err := t.PointerAttributes(p)
	if err == nil && a.Kind == hip.Pageable {
		err = hip.ErrInvalidValue.Because("%v is pageable memory, which the runtime does not know", p)
	}
	return a, err
}

func hipHostGetDevicePointer(t *thread, out *ptr, p ptr, flags uint32) error {
	if flags != 0 {
		return errFlags
	}
	a, err := t.allocation(p)
	*out = a.Ptr
	return err
}

func hipHostGetFlags(t *thread, out *uint32, p ptr) error {
	a, err := t.allocation(p)
	if err == nil && a.Kind != hip.Pinned && a.Kind != hip.Managed {
		return hip.ErrInvalidValue.Because("%v is %v memory, not from hipHostMalloc", p, a.Kind)
	}
	*out = uint32(a.Flags)
	return err
}

func hipMemGetAddressRange(t *thread, base *ptr, size *sizeT, p ptr) error {
	a, err := t.allocation(p)
	store(base, a.Base)
	store(size, a.Size)
	return recode(err, hip.ErrInvalidValue, hip.ErrNotFound)
}

func hipMemPtrGetInfo(t *thread, p ptr, out *sizeT) error {
	a, err := t.allocation(p)
	*out = a.Size
	if p == 0 && t.hip7() {
		return nil
	}
	return err
}

// pointerAttribute is hipPointerAttribute_t.
type pointerAttribute struct {
	kind, device               int32
	devicePointer, hostPointer ptr
	managed                    int32
	flags                      uint32
}

// memoryType returns a hipMemoryType, which HIP 6 renumbered.
func memoryType(kind hip.MemoryKind) int32 {
	if linkedVersion() == 5 {
		return flag(kind == hip.Device)
	}
	return [...]int32{hip.Pageable: 0, hip.Pinned: 1, hip.Registered: 1, hip.Device: 2, hip.Managed: 3}[kind]
}

func hipPointerGetAttributes(t *thread, out *pointerAttribute, p ptr) error {
	a, err := t.allocation(p)
	if hip.CodeOf(err) == hip.ErrInvalidValue && (p != 0 || t.hip7()) && linkedVersion() > 5 {
		return put(out, pointerAttribute{device: hip.NoDevice})
	}
	if err != nil {
		return err
	}
	*out = pointerAttribute{kind: memoryType(a.Kind), device: int32(a.Device), devicePointer: p, managed: flag(a.Kind == hip.Managed), flags: uint32(a.Flags)}
	if a.Kind != hip.Device {
		out.hostPointer = p
	}
	return nil
}

// The values of hipPointer_attribute that ROCm answers.
const (
	pointerContext    = 1
	pointerMemoryType = 2
	pointerOnDevice   = 3
	pointerOnHost     = 4
	pointerSyncMemops = 6
	pointerBufferID   = 7
	pointerIsManaged  = 8
	pointerDevice     = 9
	pointerRangeStart = 11
	pointerRangeSize  = 12
	pointerMapped     = 13
	pointerFlags      = 16
	pointerPool       = 17
)

// hipPointerGetAttribute writes each value at the width that ROCm does, even for memory that it does not know.
func hipPointerGetAttribute(t *thread, out unsafe.Pointer, attribute int32, p ptr) error {
	if p == 0 {
		return errNull
	}
	a, err := t.allocation(p)
	if attribute == pointerContext && t.hip7() {
		if err != nil {
			return err
		}
		return put((*handle)(out), contextOf(a.Device))
	}
	switch attribute {
	case pointerMemoryType:
		*(*int32)(out) = memoryType(min(a.Kind, hip.Pinned)) // managed memory counts as the host's
	case pointerOnDevice:
		*(*ptr)(out) = a.Ptr
	case pointerOnHost:
		if a.Kind == hip.Device {
			a.Ptr, err = 0, hip.ErrInvalidValue.Because("device memory has no host pointer")
		}
		*(*ptr)(out) = a.Ptr
	case pointerSyncMemops:
		*(*bool)(out) = a.SyncMemops
	case pointerBufferID:
		*(*uint32)(out) = uint32(a.Base >> 8) // allocations are aligned to 256 bytes
	case pointerIsManaged:
		*(*bool)(out) = a.Kind == hip.Managed
	case pointerDevice:
		if err != nil {
			a.Device = hip.NoDevice
		}
		*(*int32)(out) = int32(a.Device)
	case pointerRangeStart:
		*(*ptr)(out) = a.Base
	case pointerRangeSize:
		*(*uint32)(out) = uint32(a.Size)
	case pointerMapped:
		*(*bool)(out) = err == nil
	case pointerFlags:
		return put((*uint32)(out), uint32(a.Flags))
	default:
		if attribute < 1 || attribute > pointerPool {
			return hip.ErrInvalidValue.Because("there is no pointer attribute %d", attribute)
		}
		return hip.ErrNotSupported.Because("ROCm 6 has no answer for pointer attribute %d either", attribute)
	}
	return err
}

// hipDrvPointerGetAttributes passes over the attributes that fail, as ROCm does.
func hipDrvPointerGetAttributes(t *thread, count uint32, attributes *int32, outData *unsafe.Pointer, p ptr) error {
	if count == 0 || attributes == nil || p == 0 {
		return errNull
	}
	for i, out := range unsafe.Slice(outData, count) {
		_ = hipPointerGetAttribute(t, out, unsafe.Slice(attributes, count)[i], p)
	}
	return nil
}

func hipPointerSetAttribute(t *thread, value *uint32, attribute int32, p ptr) error {
	if p == 0 || value == nil || attribute != pointerSyncMemops || *value > 1 {
		return hip.ErrInvalidValue.Because("only HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS can be set, to 0 or 1")
	}
	advice := hip.UnsetSyncMemops
	if *value == 1 {
		advice = hip.SetSyncMemops
	}
	return recode(t.MemAdvise(p, 1, advice, hip.HostDevice), hip.ErrInvalidValue, hip.ErrInvalidDevicePointer)
}
