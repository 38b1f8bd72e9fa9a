package script

import (
	"cmp"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/scenarios/internal/array"
	"github.com/gfxsim/gfxsim/sim"
)

// pointer is an address as a value. It is also an argument.
type pointer struct {
	opaque
	owner    *process
	ptr, end hip.Ptr // end is that of its allocation
}

// newPointer returns the start of n bytes, and passes on the error of the call that allocated them.
func (p *process) newPointer(ptr hip.Ptr, n sim.Bytes, err error) (starlark.Value, error) {
	return pointer{owner: p, ptr: ptr, end: ptr.Add(n)}, err
}

// size returns how many bytes lie between the pointer and the end of its allocation.
func (p pointer) size() sim.Bytes { return sim.Bytes(max(p.end, p.ptr) - p.ptr) }

func (p pointer) String() string        { return p.ptr.String() }
func (p pointer) Type() string          { return "pointer" }
func (p pointer) Truth() starlark.Bool  { return p.ptr != 0 }
func (p pointer) Hash() (uint32, error) { return uint32(p.ptr>>12) ^ uint32(p.ptr), nil }
func (p pointer) AttrNames() []string   { return append(namesOf("pointer"), "address", "nbytes") }

func (p pointer) Attr(name string) (starlark.Value, error) {
	switch name {
	case "address":
		return starlark.MakeUint64(uint64(p.ptr)), nil
	case "nbytes":
		return byteCount(p.size()), nil
	}
	return p.owner.function("pointer", name, p), nil
}

func (p pointer) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(p.ptr, other.(pointer).ptr), nil
}

// Binary moves a pointer by a number of bytes.
func (p pointer) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	var n int64
	switch {
	case starlark.AsInt(other, &n) != nil:
		return nil, nil //nolint:nilerr // Starlark words the error for operands that do not fit
	case op == syntax.PLUS:
		p.ptr += hip.Ptr(n)
	case op == syntax.MINUS && side == starlark.Left:
		p.ptr -= hip.Ptr(n)
	default:
		return nil, nil
	}
	return p, nil
}

func (p *pointer) Unpack(v starlark.Value) error {
	var ok bool
	if *p, ok = v.(pointer); !ok {
		return fmt.Errorf("got %s, want pointer", v.Type())
	}
	return nil
}

// memoryArg is an argument that is one end of a copy: a pointer or an array.
type memoryArg struct {
	hip.Memory
	size    sim.Bytes
	isArray bool
}

func (m *memoryArg) Unpack(v starlark.Value) error {
	switch v := v.(type) {
	case pointer:
		*m = memoryArg{v.ptr, v.size(), false}
	case *hostArray:
		*m = memoryArg{hip.Host(v.Data), sim.Bytes(len(v.Data)), true}
	default:
		return fmt.Errorf("got %s, want pointer or array", v.Type())
	}
	return nil
}

// unsized is the value of an optional size that was not given.
const unsized = ^sim.Bytes(0)

// copySize returns n if it was given, or else the size of the array, or else all that the source has.
func copySize(dst, src memoryArg, n size) sim.Bytes {
	switch {
	case n.Bytes != unsized:
		return n.Bytes
	case dst.isArray && !src.isArray:
		return dst.size
	}
	return src.size
}

func allocator(allocate func(*hip.Runtime, sim.Bytes) (hip.Ptr, error)) binding {
	return func(c *call) (starlark.Value, error) {
		var n size
		var ptr hip.Ptr
		if err := c.unpack("size", &n, "address?", (*uint64)(&ptr)); err != nil {
			return nil, err
		}
		err := c.rt.PlaceAt(ptr, func() (err error) {
			ptr, err = allocate(c.rt, n.Bytes)
			return err
		})
		return c.newPointer(ptr, n.Bytes, err)
	}
}

func init() {
	bind("hip.malloc", allocator((*hip.Runtime).Malloc))
	bind("hip.malloc_managed", allocator((*hip.Runtime).MallocManaged))
	bind("hip.malloc_fine_grained", allocator((*hip.Runtime).MallocFineGrained))
	bind("hip.host_malloc", allocator(func(rt *hip.Runtime, n sim.Bytes) (hip.Ptr, error) { return rt.HostMalloc(n, 0) }))
	bind("hip.free", func(c *call) (starlark.Value, error) {
		var p pointer
		if err := c.unpack("pointer", &p); err != nil {
			return nil, err
		}
		return nil, c.rt.Free(p.ptr)
	})
	bind("hip.pointer", func(c *call) (starlark.Value, error) {
		var address uint64
		err := c.unpack("address", &address)
		return c.newPointer(hip.Ptr(address), 0, err)
	})
	bind("hip.host_register", func(c *call) (starlark.Value, error) {
		var a *hostArray
		if err := c.unpack("array", &a); err != nil {
			return nil, err
		}
		ptr, err := c.rt.HostRegister(a.Data, 0)
		return c.newPointer(ptr, sim.Bytes(len(a.Data)), err)
	})
	bind("hip.host_unregister", func(c *call) (starlark.Value, error) {
		var m memoryArg
		if err := c.unpack("memory", &m); err != nil {
			return nil, err
		}
		return nil, c.rt.HostUnregister(m.Memory)
	})
	bind("hip.mem_info", plain(func(c *call) (starlark.Value, error) {
		free, total, err := c.rt.MemGetInfo()
		return record(starlark.StringDict{"free": byteCount(free), "total": byteCount(total)}), err
	}))

	bind("hip.memcpy", func(c *call) (starlark.Value, error) {
		var dst, src memoryArg
		n := size{unsized}
		if err := c.unpack("dst", &dst, "src", &src, "size??", &n); err != nil {
			return nil, err
		}
		return nil, c.rt.Memcpy(dst.Memory, src.Memory, copySize(dst, src, n), hip.MemcpyDefault)
	})
	bind("hip.upload", func(c *call) (starlark.Value, error) {
		var a *hostArray
		if err := c.unpack("array", &a); err != nil {
			return nil, err
		}
		ptr, err := hip.ToDevice(c.rt, a.Data)
		return c.newPointer(ptr, sim.Bytes(len(a.Data)), err)
	})
	bind("hip.download", func(c *call) (starlark.Value, error) {
		var p pointer
		var t elementType
		n := count(-1)
		if err := c.unpack("pointer", &p, "type", &t, "n??", &n); err != nil {
			return nil, err
		}
		a, err := p.arrayFor(t, n)
		if err != nil {
			return nil, err
		}
		return a, c.rt.Memcpy(hip.Host(a.Data), p.ptr, sim.Bytes(len(a.Data)), hip.MemcpyDefault)
	})

	// The host reaches pinned and managed memory directly. A view would dangle once it is freed, so these copy.
	bind("pointer.read", func(c *call) (starlark.Value, error) {
		var t elementType
		p, n := c.self.(pointer), count(-1)
		if err := c.unpack("type", &t, "n??", &n); err != nil {
			return nil, err
		}
		a, err := p.arrayFor(t, n)
		if err != nil {
			return nil, err
		}
		view, err := hip.Slice[byte](c.rt, p.ptr, len(a.Data))
		copy(a.Data, view)
		return a, err
	})
	bind("pointer.write", func(c *call) (starlark.Value, error) {
		var a *hostArray
		if err := c.unpack("array", &a); err != nil {
			return nil, err
		}
		view, err := hip.Slice[byte](c.rt, c.self.(pointer).ptr, len(a.Data))
		copy(view, a.Data)
		return nil, err
	})
}

// arrayFor returns n zeros or, if n is -1, as many as the rest of the allocation holds.
func (p pointer) arrayFor(t elementType, n count) (*hostArray, error) {
	if n == -1 {
		n = count(p.size()) / count(t.Size)
	}
	return p.owner.newArray(array.New(t.Type, int(n)))
}
