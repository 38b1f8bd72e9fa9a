//go:build linux && cgo

package main

import (
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

const (
	hip6            = 600
	perThreadStream = 2 // the flag that asks for NAME_spt
)

// The values of hipDriverProcAddressQueryResult.
const symbolFound, symbolNotFound = 0, 1

// hipGetProcAddress gives a function in the form that a version of HIP has, such as 602 for 6.2.
func hipGetProcAddress(symbol *byte, out *unsafe.Pointer, version int32, flags uint64, status *int32) error {
	name := goString(symbol)
	if version >= hip6 && (name == "hipGetDeviceProperties" || name == "hipChooseDevice") {
		name += "R0600"
	}
	if flags == perThreadStream && exported(name+"_spt") != nil {
		name += "_spt"
	}
	*out = nil
	if strings.HasPrefix(strings.TrimLeft(name, "_"), "hip") { // the library's handle also finds libc's
		*out = exported(name)
	}
	if *out == nil {
		store(status, symbolNotFound)
		return hip.ErrInvalidValue.Because("there is no function %q", name)
	}
	store(status, symbolFound)
	return nil
}

func hipGetProcAddress_spt(symbol *byte, out *unsafe.Pointer, version int32, flags uint64, status *int32) error {
	if flags == 0 {
		flags = perThreadStream
	}
	return hipGetProcAddress(symbol, out, version, flags, status)
}

func hipGetDriverEntryPoint(symbol *byte, out *unsafe.Pointer, flags uint64, status *int32) error {
	return hipGetProcAddress(symbol, out, hip6, flags, status)
}

func hipGetDriverEntryPoint_spt(symbol *byte, out *unsafe.Pointer, flags uint64, status *int32) error {
	return hipGetProcAddress_spt(symbol, out, hip6, flags, status)
}
