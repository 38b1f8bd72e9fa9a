//go:build linux && cgo

package main

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

func hipMemcpy(t *thread, dst, src ptr, n sizeT, kind int32) error {
	return t.Memcpy(dst, src, n, hip.MemcpyKind(kind))
}

func hipMemcpyWithStream(t *thread, dst, src ptr, n sizeT, kind int32, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.MemcpyWithStream(dst, src, n, hip.MemcpyKind(kind), s) })
}

func hipMemcpyAsync(t *thread, dst, src ptr, n sizeT, kind int32, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.MemcpyAsync(dst, src, n, hip.MemcpyKind(kind), s) })
}

func hipMemcpyDtoD(t *thread, dst, src ptr, n sizeT) error {
	return t.Memcpy(dst, src, n, hip.MemcpyDefault)
}

func hipMemcpyDtoDAsync(t *thread, dst, src ptr, n sizeT, stream handle) error {
	return hipMemcpyAsync(t, dst, src, n, int32(hip.MemcpyDefault), stream)
}

func hipMemcpyPeer(t *thread, dst ptr, dstDevice int32, src ptr, srcDevice int32, n sizeT) error {
	return t.MemcpyPeer(dst, int(dstDevice), src, int(srcDevice), n)
}

func hipMemcpyPeerAsync(t *thread, dst ptr, dstDevice int32, src ptr, srcDevice int32, n sizeT, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.MemcpyPeerAsync(dst, int(dstDevice), src, int(srcDevice), n, s) })
}

// atSymbol calls f with the address of n bytes at an offset into a registered variable.
// The copy's kind must be withHost, unless it stays on the device or leaves that to the pointers.
func (t *thread) atSymbol(symbol uintptr, offset, n sizeT, kind int32, withHost hip.MemcpyKind, f func(ptr) error) error {
	if k := hip.MemcpyKind(kind); k < hip.MemcpyDeviceToDevice && k != withHost {
		return hip.ErrInvalidMemcpyDirection.Because("the kind of the copy puts the variable on the host")
	}
	base, size, err := t.variable(symbol)
	if err != nil {
		return err
	}
	if offset > size || n > size-offset {
		return hip.ErrInvalidValue.Because("%d bytes at offset %d overrun the %d-byte variable", uint64(n), uint64(offset), uint64(size))
	}
	return f(base.Add(offset))
}

func hipMemcpyToSymbol(t *thread, symbol uintptr, src ptr, n, offset sizeT, kind int32) error {
	return t.atSymbol(symbol, offset, n, kind, hip.MemcpyHostToDevice, func(dst ptr) error { return hipMemcpy(t, dst, src, n, kind) })
}

func hipMemcpyToSymbolAsync(t *thread, symbol uintptr, src ptr, n, offset sizeT, kind int32, stream handle) error {
	return t.atSymbol(symbol, offset, n, kind, hip.MemcpyHostToDevice, func(dst ptr) error { return hipMemcpyAsync(t, dst, src, n, kind, stream) })
}

func hipMemcpyFromSymbol(t *thread, dst ptr, symbol uintptr, n, offset sizeT, kind int32) error {
	return t.atSymbol(symbol, offset, n, kind, hip.MemcpyDeviceToHost, func(src ptr) error { return hipMemcpy(t, dst, src, n, kind) })
}

func hipMemcpyFromSymbolAsync(t *thread, dst ptr, symbol uintptr, n, offset sizeT, kind int32, stream handle) error {
	return t.atSymbol(symbol, offset, n, kind, hip.MemcpyDeviceToHost, func(src ptr) error { return hipMemcpyAsync(t, dst, src, n, kind, stream) })
}

func hipMemcpy2D(t *thread, dst ptr, dstPitch sizeT, src ptr, srcPitch, width sizeT, height int, kind int32) error {
	return t.Memcpy2D(dst, dstPitch, src, srcPitch, width, height, hip.MemcpyKind(kind))
}

func hipMemcpy2DAsync(t *thread, dst ptr, dstPitch sizeT, src ptr, srcPitch, width sizeT, height int, kind int32, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error {
		return t.Memcpy2DAsync(dst, dstPitch, src, srcPitch, width, height, hip.MemcpyKind(kind), s)
	})
}

var errArray = hip.ErrNotSupported.Because("arrays and textures are not supported")

func (e extent) box() hip.Extent { return hip.Extent{Width: e.width, Height: e.height, Depth: e.depth} }

func (p pitchedPtr) surface(corner extent) hip.Surface {
	return hip.Surface{Memory: p.ptr, Pitch: p.pitch, Width: p.xsize, Rows: p.ysize, X: corner.width, Y: corner.height, Z: corner.depth}
}

// copyEnd is how the runtime API's structs name one end of a copy.
type copyEnd struct {
	array  handle
	corner extent
	memory pitchedPtr
}

// memcpy3DParms is hipMemcpy3DParms.
type memcpy3DParms struct {
	src, dst copyEnd
	extent   extent
	kind     int32
}

// describedCopy is one of the structs that describe a copy.
type describedCopy interface{ describe() (hip.Copy, error) }

func (p *memcpy3DParms) describe() (hip.Copy, error) {
	switch {
	case p == nil:
		return hip.Copy{}, errNull
	case p.src.array != 0 || p.dst.array != 0:
		return hip.Copy{}, errArray
	case p.src.memory.ptr == 0 || p.dst.memory.ptr == 0:
		return hip.Copy{}, errNull
	case p.src.memory.pitch < p.src.memory.xsize || p.dst.memory.pitch < p.dst.memory.xsize:
		return hip.Copy{}, hip.ErrInvalidPitchValue.Because("a pitch is less than its xsize")
	case max(p.src.memory.pitch, p.dst.memory.pitch) >= math.MaxInt32:
		return hip.Copy{}, hip.ErrInvalidValue.Because("a pitch must be under 2 GiB")
	case p.src.corner.width+p.extent.width > p.src.memory.pitch || p.dst.corner.width+p.extent.width > p.dst.memory.pitch:
		return hip.Copy{}, hip.ErrInvalidValue.Because("the rows end past a pitch")
	}
	return hip.Copy{Dst: p.dst.memory.surface(p.dst.corner), Src: p.src.memory.surface(p.src.corner), Extent: p.extent.box(), Kind: hip.MemcpyKind(p.kind)}, nil
}

// driverMemory is how the driver API's structs name one end of a copy.
type driverMemory struct {
	kind         int32
	host, device ptr
	_            handle // an array
	pitch        sizeT
}

func (m driverMemory) surface(rows int, corner extent, width sizeT) hip.Surface {
	p := pitchedPtr{ptr: m.device, pitch: m.pitch, ysize: rows}
	if m.kind == memoryType(hip.Pinned) {
		p.ptr = m.host
	}
	if p.pitch == 0 {
		p.pitch = corner.width + width
	}
	return p.surface(corner)
}

// driverCopy3D is HIP_MEMCPY3D as HIP 6 lays it out.
type driverCopy3D struct {
	src, dst struct {
		corner extent
		_      uintptr
		driverMemory
		rows int
	}
	extent extent
}

func (p *driverCopy3D) describe() (hip.Copy, error) {
	switch {
	case p == nil:
		return hip.Copy{}, errNull
	case linkedVersion() == 5:
		return hip.Copy{}, hip.ErrNotSupported.Because("the layout of HIP_MEMCPY3D differs among HIP 5 releases; use hipMemcpy3D")
	}
	return p.copy()
}

func (p *driverCopy3D) copy() (hip.Copy, error) {
	if array := map[bool]int32{true: 2, false: 10}[linkedVersion() == 5]; p.src.kind == array || p.dst.kind == array {
		return hip.Copy{}, errArray
	}
	kind := hip.MemcpyDefault
	if onDevice := memoryType(hip.Device); p.src.kind == onDevice && p.dst.kind == onDevice {
		kind = hip.MemcpyDeviceToDevice
	}
	return hip.Copy{Dst: p.dst.surface(p.dst.rows, p.dst.corner, p.extent.width), Src: p.src.surface(p.src.rows, p.src.corner, p.extent.width),
		Extent: p.extent.box(), Kind: kind}, nil
}

// driverCopy2D is hip_Memcpy2D.
type driverCopy2D struct {
	src, dst struct {
		x sizeT
		y int
		driverMemory
	}
	width  sizeT
	height int
}

func (p *driverCopy2D) describe() (hip.Copy, error) {
	if p == nil {
		return hip.Copy{}, errNull
	}
	c := driverCopy3D{extent: extent{p.width, p.height, 1}}
	c.src.corner, c.src.driverMemory = extent{p.src.x, p.src.y, 0}, p.src.driverMemory
	c.dst.corner, c.dst.driverMemory = extent{p.dst.x, p.dst.y, 0}, p.dst.driverMemory
	return c.copy()
}

func (t *thread) copy(d describedCopy) error {
	c, err := d.describe()
	if err != nil {
		return err
	}
	return recodePitch(t.Memcpy3D(c))
}

func (t *thread) copyAsync(d describedCopy, stream handle) error {
	c, err := d.describe()
	if err != nil {
		return err
	}
	return t.onStream(stream, func(s *hip.Stream) error { return recodePitch(t.Memcpy3DAsync(c, s)) })
}

// recodePitch follows the calls that take a struct, which give that code only where describe does.
func recodePitch(err error) error { return recode(err, hip.ErrInvalidPitchValue, hip.ErrInvalidValue) }

func hipMemcpy3D(t *thread, p *memcpy3DParms) error { return t.copy(p) }

func hipMemcpy3DAsync(t *thread, p *memcpy3DParms, stream handle) error {
	return t.copyAsync(p, stream)
}

func hipDrvMemcpy3D(t *thread, p *driverCopy3D) error { return t.copy(p) }

func hipDrvMemcpy3DAsync(t *thread, p *driverCopy3D, stream handle) error {
	return t.copyAsync(p, stream)
}

func hipMemcpyParam2D(t *thread, p *driverCopy2D) error { return t.copy(p) }

func hipMemcpyParam2DAsync(t *thread, p *driverCopy2D, stream handle) error {
	return t.copyAsync(p, stream)
}

// peerParms is hipMemcpy3DPeerParms.
type peerParms struct {
	src, dst struct {
		copyEnd
		device int32
	}
	extent extent
}

func (t *thread) withPeerCopy(p *peerParms, f func(describedCopy) error) error {
	if p == nil {
		return errNull
	}
	if err := cmp.Or(t.checkDevice(p.src.device), t.checkDevice(p.dst.device)); err != nil {
		return err
	}
	return f(&memcpy3DParms{src: p.src.copyEnd, dst: p.dst.copyEnd, extent: p.extent, kind: int32(hip.MemcpyDeviceToDevice)})
}

func hipMemcpy3DPeer(t *thread, p *peerParms) error { return t.withPeerCopy(p, t.copy) }

func hipMemcpy3DPeerAsync(t *thread, p *peerParms, stream handle) error {
	return t.withPeerCopy(p, func(d describedCopy) error { return t.copyAsync(d, stream) })
}

// hipMemcpyBatchAsync makes the copies one by one, in stream order, which every attribute allows.
func hipMemcpyBatchAsync(t *thread, dsts, srcs *ptr, sizes *sizeT, count int, _, _ uintptr, _ int, failed *int, stream handle) error {
	if dsts == nil || srcs == nil || sizes == nil || count <= 0 {
		return errNull
	}
	store(failed, -1)
	for i, n := range unsafe.Slice(sizes, count) {
		if err := hipMemcpyDtoDAsync(t, unsafe.Slice(dsts, count)[i], unsafe.Slice(srcs, count)[i], n, stream); err != nil {
			store(failed, i)
			return err
		}
	}
	return nil
}
