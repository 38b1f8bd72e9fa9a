package script

import (
	"cmp"
	"slices"

	"go.starlark.net/starlark"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	bind("hip.memcpy_async", func(c *call) (starlark.Value, error) {
		var dst, src memoryArg
		var s streamRef
		var noCU bool
		n := size{unsized}
		if err := c.unpack("dst", &dst, "src", &src, "size??", &n, "stream??", &s, "no_cu?", &noCU); err != nil {
			return nil, err
		}
		kind := hip.MemcpyDefault
		if noCU {
			kind = hip.MemcpyDeviceToDeviceNoCU
		}
		return nil, c.rt.MemcpyAsync(dst.Memory, src.Memory, copySize(dst, src, n), kind, s.value)
	})
	bind("hip.memcpy_2d", func(c *call) (starlark.Value, error) { return nil, memcpyBox(c, false) })
	bind("hip.memcpy_2d_async", func(c *call) (starlark.Value, error) { return nil, memcpyBox(c, true) })
	bind("hip.memcpy_3d", bindings["hip"]["memcpy_2d"])
	bind("hip.memcpy_3d_async", bindings["hip"]["memcpy_2d_async"])
	bind("hip.memset", func(c *call) (starlark.Value, error) { return nil, memset(c, false) })
	bind("hip.memset_async", func(c *call) (starlark.Value, error) { return nil, memset(c, true) })
	bind("hip.malloc_pitch", mallocPitch)
	bind("hip.copy_ext", copyExt)
	bind("hip.staging", func(c *call) (starlark.Value, error) {
		var strategy string
		if err := c.unpack("strategy??", &strategy); err != nil {
			return nil, err
		}
		return nil, c.rt.SetStagingStrategy(staging.Strategy(strategy))
	})

	bind("hip.can_access_peer", func(c *call) (starlark.Value, error) {
		var device, peer int
		if err := c.unpack("device", &device, "peer", &peer); err != nil {
			return nil, err
		}
		can, err := c.rt.DeviceCanAccessPeer(device, peer)
		return starlark.Bool(can), err
	})
	bind("hip.enable_peer_access", func(c *call) (starlark.Value, error) {
		var peer int
		var flags uint32
		if err := c.unpack("peer", &peer, "flags?", &flags); err != nil {
			return nil, err
		}
		return nil, c.rt.DeviceEnablePeerAccess(peer, flags)
	})
	bind("hip.disable_peer_access", func(c *call) (starlark.Value, error) {
		var peer int
		if err := c.unpack("peer", &peer); err != nil {
			return nil, err
		}
		return nil, c.rt.DeviceDisablePeerAccess(peer)
	})
	bind("hip.link", func(c *call) (starlark.Value, error) {
		var device, peer int
		if err := c.unpack("device", &device, "peer", &peer); err != nil {
			return nil, err
		}
		route, err := c.rt.DeviceLink(device, peer)
		kind := "pcie"
		if route.XGMI {
			kind = "xgmi"
		} else if route.Hops == 0 {
			kind = "none"
		}
		return record(starlark.StringDict{"kind": starlark.String(kind), "hops": starlark.MakeInt(route.Hops), "width": starlark.MakeInt(route.Width)}), err
	})

	bind("hip.transfers", plain(func(c *call) (starlark.Value, error) {
		steps := new([]sim.Transfer)
		c.session.Node.Engine.Observe(sim.Observer(func(r sim.Record) {
			if t, ok := r.(*sim.Transfer); ok {
				*steps = append(*steps, *t)
			}
		}))
		return wrap(c, "transfers", steps, nil)
	}))
	bind("transfers.take", plain(takeTransfers))
}

func takeTransfers(c *call) (starlark.Value, error) {
	steps := receiver[*[]sim.Transfer](c)
	slices.SortStableFunc(*steps, func(a, b sim.Transfer) int { return cmp.Compare(a.Start, b.Start) })
	var taken []starlark.Value
	for _, t := range *steps {
		taken = append(taken, record(starlark.StringDict{
			"path": starlark.String(t.Path), "engine": starlark.String(t.Engine), "buffer": starlark.MakeInt(t.Buffer),
			"bytes": byteCount(t.Bytes), "start": nanoseconds(t.Start), "end": nanoseconds(t.End),
		}))
	}
	*steps = nil
	return starlark.NewList(taken), nil
}

// withStream adds the stream to the arguments of an asynchronous call.
func withStream(async bool, s *streamRef, pairs ...any) []any {
	if async {
		return append(pairs, "stream??", s)
	}
	return pairs
}

func memcpyBox(c *call, async bool) error {
	var dst, src memoryArg
	var dstPitch, srcPitch, width size
	var s streamRef
	box := hip.Copy{Kind: hip.MemcpyDefault, Extent: hip.Extent{Depth: 1}}
	err := c.unpack(withStream(async, &s, "dst", &dst, "dst_pitch", &dstPitch, "src", &src, "src_pitch", &srcPitch,
		"width", &width, "height", &box.Extent.Height, "depth?", &box.Extent.Depth, "dst_rows?", &box.Dst.Rows, "src_rows?", &box.Src.Rows)...)
	if err != nil {
		return err
	}
	box.Extent.Width = width.Bytes
	box.Dst = hip.Surface{Memory: dst.Memory, Pitch: dstPitch.Bytes, Rows: cmp.Or(box.Dst.Rows, box.Extent.Height)}
	box.Src = hip.Surface{Memory: src.Memory, Pitch: srcPitch.Bytes, Rows: cmp.Or(box.Src.Rows, box.Extent.Height)}
	switch planar := box.Extent.Depth == 1; {
	case planar && async:
		return c.rt.Memcpy2DAsync(dst.Memory, dstPitch.Bytes, src.Memory, srcPitch.Bytes, width.Bytes, box.Extent.Height, box.Kind, s.value)
	case planar:
		return c.rt.Memcpy2D(dst.Memory, dstPitch.Bytes, src.Memory, srcPitch.Bytes, width.Bytes, box.Extent.Height, box.Kind)
	case async:
		return c.rt.Memcpy3DAsync(box, s.value)
	}
	return c.rt.Memcpy3D(box)
}

func memset(c *call, async bool) error {
	var dst pointer
	var value uint8
	var s streamRef
	n := size{unsized}
	if err := c.unpack(withStream(async, &s, "dst", &dst, "value", &value, "size??", &n)...); err != nil {
		return err
	}
	if n.Bytes == unsized {
		n.Bytes = dst.size()
	}
	if async {
		return c.rt.MemsetAsync(dst.ptr, value, n.Bytes, s.value)
	}
	return c.rt.Memset(dst.ptr, value, n.Bytes)
}

func mallocPitch(c *call) (starlark.Value, error) {
	width := 0
	height := 0
	depth := 1
	element := size{1}
	if err := c.unpack("width", &width, "height", &height, "depth?", &depth, "element?", &element); err != nil {
		return nil, err
	}
	p, err := c.rt.MallocPitch(element.Bytes, width, height, depth)
	ptr, err := c.newPointer(p.Ptr, p.Size(), err)
	return record(starlark.StringDict{"pointer": ptr, "pitch": byteCount(p.RowPitch()), "row_elements": starlark.MakeInt(p.RowElements)}), err
}

// copyExt asks the runtime what the pointers are, as hipMemcpy did before it called copy_ext.
func copyExt(c *call) (starlark.Value, error) {
	var src, dst memoryArg
	var s streamRef
	var force bool
	n := size{unsized}
	if err := c.unpack("src", &src, "dst", &dst, "size??", &n, "force_host?", &force, "stream??", &s); err != nil {
		return nil, err
	}
	srcInfo, srcErr := c.rt.PointerAttributes(src.Memory)
	dstInfo, dstErr := c.rt.PointerAttributes(dst.Memory)
	if err := cmp.Or(srcErr, dstErr); err != nil {
		return nil, err
	}
	direction := map[[2]bool]hip.MemcpyKind{
		{false, true}: hip.MemcpyHostToDevice, {true, false}: hip.MemcpyDeviceToHost, {true, true}: hip.MemcpyDeviceToDevice,
	}[[2]bool{srcInfo.Kind == hip.Device, dstInfo.Kind == hip.Device}]
	return nil, c.rt.CopyExt(src.Memory, dst.Memory, copySize(dst, src, n), direction, srcInfo, dstInfo, force, s.value)
}
