//go:build linux && cgo

package main

import (
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/opencl"
)

func clCreateBuffer(c *opencl.Call, a *struct {
	context clContext
	flags   opencl.MemFlags
	size    sizeT
	host    ptr
}) (*opencl.Buffer, error) {
	var host []byte
	if a.host != 0 {
		host = bytesAt(a.host, min(a.size, 1<<46)) // a larger size is refused before the bytes are looked at
	}
	return c.CreateBuffer(a.context.get(), a.flags, a.size, host)
}

func clCreateSubBuffer(c *opencl.Call, a *struct {
	buffer clMem
	flags  opencl.MemFlags
	kind   uint32
	region *struct{ origin, size sizeT }
}) (*opencl.Buffer, error) {
	const region = 0x1220
	parent := a.buffer.get()
	insist(a.kind == region && a.region != nil, opencl.ErrInvalidValue, "a sub-buffer is described by a region")
	return c.CreateSubBuffer(parent, a.flags, a.region.origin, a.region.size)
}

func clSetMemObjectDestructorCallback(_ *opencl.Call, a *struct {
	buffer clMem
	notify clNotify
}) error {
	b := a.buffer.get()
	h := a.buffer
	notify := a.notify
	insist(notify.function != 0, opencl.ErrInvalidValue, "the callback is null")
	b.OnDestroy(func() { callC(notify.function, uintptr(h), notify.data) })
	return nil
}

func clGetSupportedImageFormats(_ *opencl.Call, a *struct {
	context     clContext
	_, _, _, _  uintptr
	formatCount *uint32
}) error {
	a.context.get()
	store(a.formatCount, 0)
	return nil
}

// hostTransfer enqueues a read or a write between a buffer and the program's memory.
func hostTransfer(c *opencl.Call, o opencl.Order, kind opencl.CommandType, buffer, host opencl.Place, at ptr, box opencl.Region) error {
	if at != 0 {
		host.Host = at
	}
	if kind == opencl.CommandRead || kind == opencl.CommandReadRect {
		return c.Transfer(o, kind, host, buffer, box)
	}
	return c.Transfer(o, kind, buffer, host, box)
}

func movesLine(name string, kind opencl.CommandType) clEntry {
	return does(name, func(c *opencl.Call, a *struct {
		queue        clQueue
		buffer       clMem
		blocking     uint32
		offset, size sizeT
		host         ptr
		clOrder
	}) error {
		return a.enqueue(a.queue, a.blocking, func(o opencl.Order) error {
			return hostTransfer(c, o, kind, linePlace(a.buffer, a.offset), opencl.Place{}, a.host, opencl.Region{a.size, 1, 1})
		})
	})
}

func linePlace(buffer clMem, offset sizeT) opencl.Place {
	return opencl.Place{Buffer: buffer.get(), Origin: opencl.Region{offset}}
}

// clBox is the seven arguments that place a box at both ends of a transfer.
type clBox struct {
	origins [2]*opencl.Region
	region  *opencl.Region
	pitches [2]struct{ row, slice sizeT }
}

func (b *clBox) place(end int, buffer *opencl.Buffer) opencl.Place {
	insist(b.origins[end] != nil && b.region != nil, opencl.ErrInvalidValue, "an origin or the region is null")
	return opencl.Place{Buffer: buffer, Origin: *b.origins[end], RowPitch: b.pitches[end].row, SlicePitch: b.pitches[end].slice}
}

func movesBox(name string, kind opencl.CommandType) clEntry {
	return does(name, func(c *opencl.Call, a *struct {
		queue    clQueue
		buffer   clMem
		blocking uint32
		clBox
		host ptr
		clOrder
	}) error {
		return a.enqueue(a.queue, a.blocking, func(o opencl.Order) error {
			buffer, host := a.place(0, a.buffer.get()), a.place(1, nil)
			return hostTransfer(c, o, kind, buffer, host, a.host, *a.region)
		})
	})
}

func clEnqueueCopyBuffer(c *opencl.Call, a *struct {
	queue          clQueue
	src, dst       clMem
	from, to, size sizeT
	clOrder
}) error {
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		return c.Transfer(o, opencl.CommandCopy, linePlace(a.dst, a.to), linePlace(a.src, a.from), opencl.Region{a.size, 1, 1})
	})
}

func clEnqueueCopyBufferRect(c *opencl.Call, a *struct {
	queue    clQueue
	src, dst clMem
	clBox
	clOrder
}) error {
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		src, dst := a.place(0, a.src.get()), a.place(1, a.dst.get())
		return c.Transfer(o, opencl.CommandCopyRect, dst, src, *a.region)
	})
}

func clEnqueueFillBuffer(c *opencl.Call, a *struct {
	queue                clQueue
	buffer               clMem
	pattern              ptr
	period, offset, size sizeT
	clOrder
}) error {
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		b := a.buffer.get()
		insist(a.pattern != 0 && a.period <= 1<<20, opencl.ErrInvalidValue, "the pattern is null or too long")
		return c.Fill(o, b, bytesAt(a.pattern, a.period), a.offset, a.size)
	})
}

func clEnqueueMapBuffer(c *opencl.Call, a *struct {
	queue        clQueue
	buffer       clMem
	blocking     uint32
	flags        opencl.MapFlags
	offset, size sizeT
	clOrder
}) (uintptr, error) {
	var data []byte
	err := a.enqueue(a.queue, a.blocking, func(o opencl.Order) (err error) {
		data, err = c.Map(o, a.buffer.get(), a.flags, a.offset, a.size)
		return err
	})
	return raw.Address(data), err
}

func clEnqueueUnmapMemObject(c *opencl.Call, a *struct {
	queue   clQueue
	buffer  clMem
	address uintptr
	clOrder
}) error {
	return a.enqueue(a.queue, 0, func(o opencl.Order) error { return c.Unmap(o, a.buffer.get(), a.address) })
}

func clEnqueueMigrateMemObjects(c *opencl.Call, a *struct {
	queue   clQueue
	buffers clList[*opencl.Buffer]
	flags   uint64
	clOrder
}) error {
	const toHost, discard = 1, 2
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		insist(a.flags&^(toHost|discard) == 0, opencl.ErrInvalidValue, "a migration flag is unknown")
		return c.Migrate(o, a.buffers.nonEmpty(), a.flags&discard != 0)
	})
}
