//go:build linux && cgo

package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// Values of hiprtcJIT_option.
const (
	jitInfoLog           = 3
	jitErrorLog          = 5
	jitOptimization      = 7
	jitSymbolNames       = 17
	jitSymbolAddresses   = 18
	jitLinkerOptions     = 10000
	jitLinkerOptionCount = 10001
)

// Values of hiprtcJITInputType.
const (
	jitInputLastOfCUDA = 5
	jitInputBitcode    = 100
	jitInputBundle     = 101
	jitInputArchive    = 102
	jitInputSPIRV      = 103
)

// rtcLink is a hiprtcLinkState.
type rtcLink struct {
	options []string
	inputs  []linkInput
	linked  runtime.Pinner // the program holds pointers to the code objects
}

type linkInput struct {
	kind int32
	data []byte
}

func (in linkInput) modules(target isa.Target) ([][]byte, error) {
	switch in.kind {
	case jitInputBundle:
		return toolchain.Unbundle(in.data, target)
	case jitInputArchive:
		return toolchain.UnbundleArchive(in.data, target)
	}
	return [][]byte{in.data}, nil
}

func (l *rtcLink) link(target isa.Target) ([]byte, error) {
	var all [][]byte
	for i, in := range l.inputs {
		modules, err := in.modules(target)
		if err != nil {
			return nil, fmt.Errorf("input %d: %w", i+1, err)
		}
		all = append(all, modules...)
	}
	return toolchain.LinkBitcode(context.Background(), target, all, l.options)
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
	pointers := []int32{jitInfoLog, jitErrorLog, jitSymbolNames, jitSymbolAddresses, jitLinkerOptions}
	given := map[int32]uintptr{jitOptimization: 3}
	for i, option := range unsafe.Slice(options, count) {
		given[option] = unsafe.Slice(values, count)[i]
		// HIP 7 refuses a number that is 0 too. The profile is not asked, since this call starts no simulation.
		if given[option] == 0 && (slices.Contains(pointers, option) || linkedVersion() >= 7) {
			warnOnce(fmt.Sprintf("hiprtcLinkCreate: the value of option %d is null", option))
			return rtcInvalidOption
		}
	}
	level := fmt.Sprint("-O", uint32(given[jitOptimization]))
	texts := (**byte)(unsafe.Add(nil, given[jitLinkerOptions]))
	*link = rtcLinks.handleOf(&rtcLink{options: append([]string{level}, goStrings(texts, int32(given[jitLinkerOptionCount]))...)})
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
	if kind < jitInputBitcode || kind > jitInputArchive {
		warnOnce(fmt.Sprintf("hiprtc's linker takes LLVM bitcode, a bundle of it or an archive of bundles, and not type %d", kind))
		if kind >= 0 && kind <= jitInputLastOfCUDA || kind == jitInputSPIRV {
			return rtcInvalidInput
		}
		return rtcCreation
	}
	data, err := read()
	if err != nil {
		return rtcCreation
	}
	l.inputs = append(l.inputs, linkInput{kind, data})
	return rtcSuccess
}

func hiprtcLinkComplete(t *thread, link handle, code *unsafe.Pointer, size *int) rtcResult {
	l, err := rtcLinks.get(link)
	if err != nil || code == nil || size == nil {
		return rtcInvalidInput
	}
	object, err := l.link(t.Node().Config.GPU.Target)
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
