//go:build linux && cgo

package main

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

// allocationProperties is hipMemAllocationProp.
type allocationProperties struct {
	allocation, handles int32
	location
	_ [2]uint64
}

// physicalHandle is what a hipMemGenericAllocationHandle_t names.
type physicalHandle struct {
	memory     *hip.PhysicalMemory
	properties allocationProperties
	references atomic.Int32
}

var (
	physicalHandles = table[*physicalHandle]{stale: hip.ErrInvalidValue}
	// handleOfMemory lets a mapping's address give a handle that has been released.
	handleOfMemory sync.Map
)

func hipMemGetAllocationGranularity(t *thread, out *sizeT, p *allocationProperties, option uint32) error {
	const recommended = 1
	if p == nil || option > recommended {
		return hip.ErrInvalidValue.Because("the properties are null, or there is no option %d", option)
	}
	_, err := t.home(p.allocation, p.location)
	*out = hip.Granularity
	return err
}

// hipMemAddressReserve takes no notice of the address that is asked for, which is only a hint.
func hipMemAddressReserve(t *thread, out *ptr, size, align sizeT, _ ptr, flags uint64) (err error) {
	if flags != 0 {
		return errFlags
	}
	*out, err = t.MemAddressReserve(size, align)
	return err
}

func hipMemAddressFree(t *thread, p ptr, size sizeT) error {
	if size == 0 {
		return hip.ErrInvalidValue.Because("the size is 0")
	}
	return t.MemAddressFree(p)
}

func hipMemCreate(t *thread, out *handle, size sizeT, p *allocationProperties, flags uint64) error {
	const fileDescriptor = 1
	if p == nil || flags != 0 {
		return hip.ErrInvalidValue.Because("the properties are null, or the flags are not 0")
	}
	device, err := t.home(p.allocation, p.location)
	if err != nil {
		return err
	}
	if uint32(p.handles) > fileDescriptor {
		return hip.ErrNotSupported.Because("Linux has no handles of type %d", p.handles)
	}
	t.watchDeviceMemory()
	memory, err := t.MemCreate(size, device)
	if err != nil {
		return err
	}
	h := &physicalHandle{memory: memory, properties: *p}
	h.references.Store(1)
	handleOfMemory.Store(memory, h)
	return put(out, physicalHandles.handleOf(h))
}

func hipMemRelease(t *thread, physical handle) error {
	return physicalHandles.with(physical, func(h *physicalHandle) error {
		if h.references.Add(-1) > 0 {
			return nil
		}
		return t.MemRelease(h.memory)
	})
}

func hipMemRetainAllocationHandle(t *thread, out *handle, p ptr) error {
	a, err := t.mapping(p)
	if err != nil {
		return err
	}
	stored, _ := handleOfMemory.Load(a.Physical)
	h := stored.(*physicalHandle)
	h.references.Add(1)
	return put(out, physicalHandles.handleOf(h))
}

func hipMemGetAllocationPropertiesFromHandle(_ *thread, out *allocationProperties, physical handle) error {
	return physicalHandles.with(physical, func(h *physicalHandle) error { return put(out, h.properties) })
}

func hipMemMap(t *thread, p ptr, size, offset sizeT, physical handle, flags uint64) error {
	if offset != 0 || flags != 0 {
		return hip.ErrInvalidValue.Because("the offset and the flags must be 0")
	}
	return physicalHandles.with(physical, func(h *physicalHandle) error { return t.MemMap(p, size, h.memory) })
}

func hipMemUnmap(t *thread, p ptr, size sizeT) error { return t.MemUnmap(p, size) }

func hipMemSetAccess(t *thread, p ptr, size sizeT, list *accessDescription, count int) error {
	if list == nil || count <= 0 {
		return errNull
	}
	for _, d := range unsafe.Slice(list, count) {
		if err := t.MemSetAccess(p, size, int(d.id), d.access); err != nil {
			return err
		}
	}
	return nil
}

// mapping returns the attributes of memory from hipMemMap.
func (t *thread) mapping(p ptr) (hip.PointerAttributes, error) {
	a, err := t.allocation(p)
	if err == nil && a.Physical == nil {
		err = hip.ErrInvalidValue.Because("%v is not memory from hipMemMap", p)
	}
	return a, err
}

func hipMemGetAccess(t *thread, out *uint64, l *location, p ptr) error {
	if l == nil {
		return errNull
	}
	device, err := t.deviceAt(*l)
	if err != nil {
		return err
	}
	a, err := t.mapping(p)
	if err != nil {
		return err
	}
	return put(out, uint64(a.Access[device]))
}
