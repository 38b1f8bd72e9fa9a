//go:build linux && cgo

package main

import "github.com/gfxsim/gfxsim/hip"

func (t *thread) fillAsync(f hip.Fill, stream handle) error {
	return t.onStream(stream, func(s *hip.Stream) error { return t.Memset3DAsync(f, s) })
}

func hipMemsetD8(t *thread, dst ptr, value uint8, n int) error {
	return t.Memset3D(hip.LinearFill(dst, uint32(value), 1, n))
}

func hipMemsetD8Async(t *thread, dst ptr, value uint8, n int, stream handle) error {
	return t.fillAsync(hip.LinearFill(dst, uint32(value), 1, n), stream)
}

func hipMemsetD16(t *thread, dst ptr, value uint16, n int) error {
	return t.Memset3D(hip.LinearFill(dst, uint32(value), 2, n))
}

func hipMemsetD16Async(t *thread, dst ptr, value uint16, n int, stream handle) error {
	return t.fillAsync(hip.LinearFill(dst, uint32(value), 2, n), stream)
}

func hipMemsetD32(t *thread, dst ptr, value uint32, n int) error {
	return t.Memset3D(hip.LinearFill(dst, value, 4, n))
}

func hipMemsetD32Async(t *thread, dst ptr, value uint32, n int, stream handle) error {
	return t.fillAsync(hip.LinearFill(dst, value, 4, n), stream)
}

func boxFill(dst pitchedPtr, value int32, e extent) hip.Fill {
	return hip.Fill{Dst: dst.surface(extent{}), Extent: e.box(), Value: uint32(value), Element: 1}
}

func hipMemset3D(t *thread, dst pitchedPtr, value int32, e extent) error {
	return t.Memset3D(boxFill(dst, value, e))
}

func hipMemset3DAsync(t *thread, dst pitchedPtr, value int32, e extent, stream handle) error {
	return t.fillAsync(boxFill(dst, value, e), stream)
}

func hipMemset2D(t *thread, dst ptr, pitch sizeT, value int32, width sizeT, height int) error {
	return hipMemset3D(t, pitchedPtr{ptr: dst, pitch: pitch}, value, extent{width, height, 1})
}

func hipMemset2DAsync(t *thread, dst ptr, pitch sizeT, value int32, width sizeT, height int, stream handle) error {
	return hipMemset3DAsync(t, pitchedPtr{ptr: dst, pitch: pitch}, value, extent{width, height, 1}, stream)
}

func hipMemset(t *thread, dst ptr, value int32, n int) error {
	return hipMemsetD8(t, dst, uint8(value), n)
}

func hipMemsetAsync(t *thread, dst ptr, value int32, n int, stream handle) error {
	return hipMemsetD8Async(t, dst, uint8(value), n, stream)
}

// planarFill has a width in bytes, whatever its element.
func planarFill(dst ptr, pitch sizeT, value uint32, element, width sizeT, height int) hip.Fill {
	return hip.Fill{Dst: hip.Surface{Memory: dst, Pitch: pitch}, Extent: extent{width, height, 1}.box(), Value: value, Element: element}
}

func hipMemsetD2D8(t *thread, dst ptr, pitch sizeT, value uint8, width sizeT, height int) error {
	return t.Memset3D(planarFill(dst, pitch, uint32(value), 1, width, height))
}

func hipMemsetD2D8Async(t *thread, dst ptr, pitch sizeT, value uint8, width sizeT, height int, stream handle) error {
	return t.fillAsync(planarFill(dst, pitch, uint32(value), 1, width, height), stream)
}

func hipMemsetD2D16(t *thread, dst ptr, pitch sizeT, value uint16, width sizeT, height int) error {
	return t.Memset3D(planarFill(dst, pitch, uint32(value), 2, width, height))
}

func hipMemsetD2D16Async(t *thread, dst ptr, pitch sizeT, value uint16, width sizeT, height int, stream handle) error {
	return t.fillAsync(planarFill(dst, pitch, uint32(value), 2, width, height), stream)
}

func hipMemsetD2D32(t *thread, dst ptr, pitch sizeT, value uint32, width sizeT, height int) error {
	return t.Memset3D(planarFill(dst, pitch, value, 4, width, height))
}

func hipMemsetD2D32Async(t *thread, dst ptr, pitch sizeT, value uint32, width sizeT, height int, stream handle) error {
	return t.fillAsync(planarFill(dst, pitch, value, 4, width, height), stream)
}
