package opencl

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// MemFlags is a cl_mem_flags.
type MemFlags uint64

// The flags.
const (
	ReadWrite MemFlags = 1 << iota
	WriteOnly
	ReadOnly
	UseHostPtr
	AllocHostPtr
	CopyHostPtr
	_
	HostWriteOnly
	HostReadOnly
	HostNoAccess

	deviceAccess = ReadWrite | WriteOnly | ReadOnly
	hostPtr      = UseHostPtr | AllocHostPtr | CopyHostPtr
	hostAccess   = HostWriteOnly | HostReadOnly | HostNoAccess
)

func (f MemFlags) check() error {
	several := func(of MemFlags) bool { return bits.OnesCount64(uint64(f&of)) > 1 }
	if f&^(deviceAccess|hostPtr|hostAccess) != 0 || several(deviceAccess) || several(hostAccess) || f&UseHostPtr != 0 && several(hostPtr) {
		return ErrInvalidValue.Because("the flags %#x are unknown or exclude each other", uint64(f))
	}
	return nil
}

// Buffer is a buffer or a sub-buffer.
type Buffer struct {
	counted
	context      *Context
	parent       *Buffer
	flags        MemFlags
	store        *store
	origin, size sim.Bytes // within the store
	maps         []mapping
	destructors  []func()
}

// CreateBuffer makes a zeroed buffer. With UseHostPtr or CopyHostPtr, host has its size bytes.
func (c *Call) CreateBuffer(x *Context, flags MemFlags, size sim.Bytes, host []byte) (*Buffer, error) {
	if err := flags.check(); err != nil {
		return nil, err
	}
	if limit := x.devices[0].maxAllocation(); size == 0 || size > limit {
		return nil, ErrInvalidBufferSize.Because("a buffer has from 1 to %d bytes, not %d", uint64(limit), uint64(size))
	}
	if (host != nil) != (flags&(UseHostPtr|CopyHostPtr) != 0) || host != nil && sim.Bytes(len(host)) != size {
		return nil, ErrInvalidHostPtr.Because("host memory must be given if the flags use or copy it, and only then")
	}
	s, err := c.newStore(x.devices[0], flags, size, host)
	if err != nil {
		return nil, err
	}
	b := &Buffer{context: retain(x), flags: cmp.Or(flags, ReadWrite), store: s, size: size}
	b.counted = holding(func(c *Call) error { return cmp.Or(s.free(c), b.destroyed(c, x)) })
	return b, nil
}

// CreateSubBuffer makes a view of part of a buffer.
func (c *Call) CreateSubBuffer(parent *Buffer, flags MemFlags, origin, size sim.Bytes) (*Buffer, error) {
	widens := func(group, narrowest MemFlags) bool {
		return parent.flags&group != 0 && flags&group != 0 && flags&group != parent.flags&group && flags&group != narrowest
	}
	switch {
	case parent.parent != nil:
		return nil, ErrInvalidBuffer.Because("a sub-buffer cannot have sub-buffers")
	case flags.check() != nil || flags&hostPtr != 0 || parent.flags&ReadWrite == 0 && widens(deviceAccess, 0) || widens(hostAccess, HostNoAccess):
		return nil, ErrInvalidValue.Because("the flags %#x do not suit a part of a buffer that has %#x", uint64(flags), uint64(parent.flags))
	case size == 0:
		return nil, ErrInvalidBufferSize.Because("the sub-buffer is empty")
	case !parent.holds(origin, size):
		return nil, parent.overrun()
	case origin%baseAlignment != 0:
		return nil, ErrMisalignedSubBuffer.Because("the origin %d is not a multiple of %d", uint64(origin), baseAlignment)
	}
	flags = cmp.Or(flags&deviceAccess, parent.flags&deviceAccess) | cmp.Or(flags&hostAccess, parent.flags&hostAccess) | parent.flags&hostPtr
	b := &Buffer{context: parent.context, parent: retain(parent), flags: flags, store: parent.store, origin: origin, size: size}
	b.counted = holding(func(c *Call) error { return b.destroyed(c, parent) })
	return b, nil
}

// OnDestroy calls f once the buffer is gone, before those that were set earlier.
func (b *Buffer) OnDestroy(f func()) { b.destructors = slices.Insert(b.destructors, 0, f) }

func (b *Buffer) destroyed(c *Call, madeFrom Object) error {
	for _, f := range b.destructors {
		c.Later(f)
	}
	return c.Release(madeFrom)
}

func (b *Buffer) holds(offset, size sim.Bytes) bool { return offset <= b.size && size <= b.size-offset }

func (b *Buffer) overrun() error {
	return ErrInvalidValue.Because("the range is empty, or not within the buffer's %d bytes", uint64(b.size))
}

// usable checks that a command may touch a range. The host's own access is refused if the buffer has a flag of forbidding.
func (b *Buffer) usable(q *Queue, offset, size sim.Bytes, forbidding MemFlags) error {
	switch {
	case b.context != q.context:
		return ErrInvalidContext.Because("the buffer is of another context than the queue")
	case size == 0 || !b.holds(offset, size):
		return b.overrun()
	case b.flags&forbidding != 0:
		return ErrInvalidOperation.Because("the buffer's flags %#x deny the host this access", uint64(b.flags))
	}
	return nil
}

const (
	noHostRead  = HostWriteOnly | HostNoAccess
	noHostWrite = HostReadOnly | HostNoAccess
)

// Info is clGetMemObjectInfo.
func (b *Buffer) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x1100: // CL_MEM_TYPE: CL_MEM_OBJECT_BUFFER
		return clUint(0x10F0)
	case 0x1101: // CL_MEM_FLAGS
		return values(b.flags)
	case 0x1102: // CL_MEM_SIZE
		return values(b.size)
	case 0x1103: // CL_MEM_HOST_PTR
		if b.flags&UseHostPtr == 0 {
			return clPointer(nil)
		}
		return clPointer(b.store.host[b.origin:])
	case 0x1104: // CL_MEM_MAP_COUNT
		return clUint(len(b.maps))
	case 0x1105: // CL_MEM_REFERENCE_COUNT
		return values(b.references)
	case 0x1106: // CL_MEM_CONTEXT
		return handles(b.context)
	case 0x1107: // CL_MEM_ASSOCIATED_MEMOBJECT
		return handles(b.parent)
	case 0x1108: // CL_MEM_OFFSET
		return values(b.origin)
	}
	return unknown(name)
}
