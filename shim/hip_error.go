//go:build linux && cgo

package main

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

func hipGetErrorName(code int32) unsafe.Pointer { return cString(hip.Code(code).Error()) }

func hipGetErrorString(code int32) unsafe.Pointer { return cString(hip.Code(code).Meaning()) }

func checkCode(code int32) error {
	if c := hip.Code(code); c != hip.ErrUnknown && c.Error() == hip.ErrUnknown.Error() {
		return hip.ErrInvalidValue.Because("there is no error %d", code)
	}
	return nil
}

func hipDrvGetErrorName(code int32, out *unsafe.Pointer) error {
	*out = hipGetErrorName(code)
	return checkCode(code)
}

func hipDrvGetErrorString(code int32, out *unsafe.Pointer) error {
	*out = hipGetErrorString(code)
	return checkCode(code)
}
