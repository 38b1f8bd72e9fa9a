package script

import (
	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
)

func init() {
	bind("hip.reserve", func(c *call) (starlark.Value, error) {
		var n, align size
		var ptr hip.Ptr
		if err := c.unpack("size", &n, "align?", &align, "address?", (*uint64)(&ptr)); err != nil {
			return nil, err
		}
		err := c.rt.PlaceAt(ptr, func() (err error) {
			ptr, err = c.rt.MemAddressReserve(n.Bytes, align.Bytes)
			return err
		})
		return c.newPointer(ptr, n.Bytes, err)
	})
	bind("hip.unreserve", func(c *call) (starlark.Value, error) {
		var p pointer
		if err := c.unpack("pointer", &p); err != nil {
			return nil, err
		}
		return nil, c.rt.MemAddressFree(p.ptr)
	})
	bind("hip.physical", func(c *call) (starlark.Value, error) {
		var n size
		if err := c.unpack("size", &n); err != nil {
			return nil, err
		}
		m, err := c.rt.MemCreate(n.Bytes, c.rt.Device())
		return wrap(c, "physical", m, err)
	})
	bind("physical.map", mapPhysical)
	bind("physical.unmap", func(c *call) (starlark.Value, error) {
		var p pointer
		n := size{Bytes: receiver[*hip.PhysicalMemory](c).Size}
		if err := c.unpack("pointer", &p, "size?", &n); err != nil {
			return nil, err
		}
		return nil, c.rt.MemUnmap(p.ptr, n.Bytes)
	})
	bind("physical.release", action((*hip.Runtime).MemRelease))
}

func mapPhysical(c *call) (starlark.Value, error) {
	m := receiver[*hip.PhysicalMemory](c)
	var p pointer
	var readOnly bool
	devices := starlark.NewList([]starlark.Value{starlark.MakeInt(m.Device)})
	n := size{Bytes: m.Size}
	if err := c.unpack("pointer", &p, "devices?", &devices, "read_only?", &readOnly, "size?", &n); err != nil {
		return nil, err
	}
	access := uint32(hip.ReadWrite)
	if readOnly {
		access = hip.ReadOnly
	}
	if err := c.rt.MemMap(p.ptr, n.Bytes, m); err != nil {
		return nil, err
	}
	for item := range devices.Elements() {
		device, err := whole(item)
		if err == nil {
			err = c.rt.MemSetAccess(p.ptr, n.Bytes, device, access)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}
