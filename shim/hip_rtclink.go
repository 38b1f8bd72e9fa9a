//go:build linux && cgo

package main

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// Values of hiprtcJIT_option and hiprtcJITInputType.
const (
	jitLinkerOptions     = 10000
	jitLinkerOptionCount = 10001
	jitInputBitcode      = 100
)

// rtcLink is a hiprtcLinkState.
type rtcLink struct {
	options []string
	modules [][]byte
	linked  runtime.Pinner // the program holds pointers to the code objects
}

var rtcLinks table[*rtcLink]

// The bitcode of a program is its code, if it was compiled with -fgpu-rdc.
func hiprtcGetBitcodeSize(program handle, size *int) rtcResult {
	return withBitcode(program, size != nil, func(p *rtcProgram) { *size = len(p.code) })
}

func hiprtcGetBitcode(program handle, dst *byte) rtcResult {
	return withBitcode(program, dst != nil, func(p *rtcProgram) { copy(unsafe.Slice(dst, len(p.code)), p.code) })
}

func withBitcode(program handle, valid bool, f func(*rtcProgram)) rtcResult {
	p, err := rtcPrograms.get(program)
	switch {
	case !valid:
		return rtcInvalidInput
	case err != nil || !p.relocatable:
		return rtcInvalidProgram
	}
	f(p)
	return rtcSuccess
}

func hiprtcLinkCreate(count uint32, options *int32, values *uintptr, link *handle) rtcResult {
	if link == nil || count > 0 && (options == nil || values == nil) {
		return rtcInvalidInput
	}
	given := map[int32]uintptr{}
	for i, option := range unsafe.Slice(options, count) {
		given[option] = unsafe.Slice(values, count)[i]
	}
	texts := (**byte)(unsafe.Add(nil, given[jitLinkerOptions]))
	*link = rtcLinks.handleOf(&rtcLink{options: goStrings(texts, int32(given[jitLinkerOptionCount]))})
	return rtcSuccess
}

func hiprtcLinkAddData(link handle, kind int32, image *byte, size int, _ *byte, _ uint32, _, _ unsafe.Pointer) rtcResult {
	if image == nil || size <= 0 {
		return rtcInvalidInput
	}
	return addModule(link, kind, func() ([]byte, error) { return bytes.Clone(unsafe.Slice(image, size)), nil })
}

func hiprtcLinkAddFile(link handle, kind int32, path *byte, _ uint32, _, _ unsafe.Pointer) rtcResult {
	return addModule(link, kind, func() ([]byte, error) { return os.ReadFile(goString(path)) })
}

// addModule checks the link and the kind before it reads, as ROCm does.
func addModule(link handle, kind int32, read func() ([]byte, error)) rtcResult {
	l, err := rtcLinks.get(link)
	if err != nil {
		return rtcInvalidInput
	}
	if kind != jitInputBitcode {
		warnOnce("hiprtc's linker takes only plain LLVM bitcode here, and no bundle or archive")
		return rtcInvalidInput
	}
	module, err := read()
	if err != nil {
		return rtcCreation
	}
	l.modules = append(l.modules, module)
	return rtcSuccess
}

func hiprtcLinkComplete(t *thread, link handle, code *unsafe.Pointer, size *int) rtcResult {
	l, err := rtcLinks.get(link)
	if err != nil || code == nil || size == nil {
		return rtcInvalidInput
	}
	object, err := toolchain.LinkBitcode(context.Background(), t.Node().Config.GPU.Target, l.modules, l.options)
	if err != nil {
		warnOnce("hiprtcLinkComplete: " + err.Error())
		return rtcLinking
	}
	l.linked.Pin(&object[0])
	*code, *size = unsafe.Pointer(&object[0]), len(object)
	return rtcSuccess
}

func hiprtcLinkDestroy(link handle) rtcResult {
	l, err := rtcLinks.get(link)
	if err != nil {
		return rtcInvalidInput
	}
	l.linked.Unpin()
	rtcLinks.forget(l)
	return rtcSuccess
}
