//go:build linux && cgo

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// rtcResult is a hiprtcResult.
type rtcResult int32

const (
	rtcSuccess        rtcResult = 0
	rtcCreation       rtcResult = 2
	rtcInvalidInput   rtcResult = 3
	rtcInvalidProgram rtcResult = 4
	rtcCompilation    rtcResult = 6
	rtcNameNotValid   rtcResult = 10
	rtcInternalError  rtcResult = 11
	rtcLinking        rtcResult = 100
)

// rtcProgram is source that the program compiles as it runs, with the clang on the machine.
type rtcProgram struct {
	name, source string
	headers      map[string]string
	expressions  []string
	lowered      map[string]string
	log          string
	code         []byte
	relocatable  bool // the code is LLVM bitcode, for the linker
}

var rtcPrograms table[*rtcProgram]

func withProgram(program handle, valid bool, f func(*rtcProgram)) rtcResult {
	p, err := rtcPrograms.get(program)
	switch {
	case err != nil:
		return rtcInvalidProgram
	case !valid:
		return rtcInvalidInput
	}
	f(p)
	return rtcSuccess
}

func goStrings(array **byte, count int32) (all []string) {
	if array != nil {
		for _, text := range unsafe.Slice(array, max(count, 0)) {
			all = append(all, goString(text))
		}
	}
	return all
}

func hiprtcVersion(major, minor *int32) rtcResult {
	if major == nil || minor == nil {
		return rtcInvalidInput
	}
	*major, *minor = 9, 0
	return rtcSuccess
}

func hiprtcGetErrorString(result int32) unsafe.Pointer {
	name, ok := map[rtcResult]string{rtcSuccess: "SUCCESS", rtcInvalidInput: "ERROR_INVALID_INPUT", rtcInvalidProgram: "ERROR_INVALID_PROGRAM",
		rtcCreation:    "ERROR_PROGRAM_CREATION_FAILURE",
		rtcCompilation: "ERROR_COMPILATION", rtcNameNotValid: "ERROR_NAME_EXPRESSION_NOT_VALID", rtcLinking: "ERROR_LINKING"}[rtcResult(result)]
	if !ok {
		name = "ERROR_INTERNAL_ERROR"
	}
	return cString("HIPRTC_" + name)
}

func hiprtcCreateProgram(program *handle, source, name *byte, count int32, headers, names **byte) rtcResult {
	p := &rtcProgram{name: goString(name), source: goString(source), headers: map[string]string{}}
	texts, paths := goStrings(headers, count), goStrings(names, count)
	if program == nil || source == nil || len(texts) != int(count) || len(paths) != int(count) ||
		slices.ContainsFunc(paths, func(path string) bool { return !filepath.IsLocal(path) }) {
		return rtcInvalidInput
	}
	for i, path := range paths {
		p.headers[path] = texts[i]
	}
	*program = rtcPrograms.handleOf(p)
	return rtcSuccess
}

func hiprtcDestroyProgram(program *handle) rtcResult {
	if program == nil {
		return rtcInvalidInput
	}
	return withProgram(*program, true, rtcPrograms.forget)
}

func hiprtcAddNameExpression(program handle, expression *byte) rtcResult {
	return withProgram(program, expression != nil, func(p *rtcProgram) { p.expressions = append(p.expressions, goString(expression)) })
}

func hiprtcCompileProgram(t *thread, program handle, count int32, options **byte) rtcResult {
	p, err := rtcPrograms.get(program)
	if err != nil {
		return rtcInvalidProgram
	}
	if err := p.compile(t.Node().Config.GPU.Target, goStrings(options, count)); err != nil {
		if _, refused := errors.AsType[*toolchain.CompileError](err); !refused {
			p.log = err.Error()
			warnOnce("hiprtcCompileProgram: " + p.log)
		}
		return rtcCompilation
	}
	return rtcSuccess
}

// prelude includes the headers that ROCm's hiprtc has built in, besides hip_runtime.h.
func (p *rtcProgram) prelude() string {
	names := []string{"fp16", "bfloat16", "complex", "math_constants"}
	if !p.relocatable || strings.Contains(p.source, "cooperative_groups") { // HIP 5's defines a function that two modules cannot both have
		names = append(names, "cooperative_groups")
	}
	var text string
	for _, name := range names {
		text += fmt.Sprintf("#if __has_include(<hip/hip_%[1]s.h>)\n#include <hip/hip_%[1]s.h>\n#endif\n", name)
	}
	return text + "#line 1\n"
}

func (p *rtcProgram) compile(target isa.Target, options []string) error {
	dir, err := os.MkdirTemp("", "gfxsim-rtc-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for name, text := range p.headers {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	// The machine decides the target.
	options = slices.DeleteFunc(options, func(o string) bool {
		return strings.HasPrefix(o, "--gpu-architecture") || strings.HasPrefix(o, "--offload-arch")
	})
	if slices.Contains(options, "-D__HIPRTC_PTRDIFF_T_IS_LONG_LONG__=1") || slices.Contains(options, "-D__HIPRTC_PTRDIFF_T_IS_LONG_LONG__") {
		options = append(options, "-U__PTRDIFF_TYPE__", "-D__PTRDIFF_TYPE__=long long")
	}
	p.relocatable = slices.Contains(options, "-fgpu-rdc")
	if p.relocatable {
		options = append(options, "-c", "-emit-llvm", "-fuse-cuid=random") // each module's own symbols need names of their own
	}
	// A pointer to each named expression instantiates it, and leads to its symbol.
	source := p.prelude() + p.source + "\n"
	for i, expression := range p.expressions {
		source += fmt.Sprintf("extern \"C\" { __device__ void *__gfxsim_name%d = (void *)(%s); }\n", i, expression)
	}
	result, err := toolchain.Compile(context.Background(), toolchain.Job{File: p.name, Source: source, Language: toolchain.HIP,
		Targets: []isa.Target{target}, Options: append([]string{"-std=c++17", "-I", dir}, options...)})
	p.log, p.code = result.Log, result.Code
	if err != nil {
		return err
	}
	if p.relocatable {
		return nil
	}
	return p.lowerNames()
}

func (p *rtcProgram) lowerNames() error {
	object, err := codeobject.Parse(p.code)
	if err != nil {
		return err
	}
	image := make([]byte, object.DataSize())
	p.lowered = map[string]string{}
	err = object.WriteImage(image, 0)
	for i, expression := range p.expressions {
		pointer, ok := object.Symbol(fmt.Sprint("__gfxsim_name", i))
		for _, s := range object.Symbols {
			if ok && pointer.Offset+8 <= uint64(len(image)) && s.Offset == binary.LittleEndian.Uint64(image[pointer.Offset:]) && s.Size > 0 {
				p.lowered[expression] = strings.TrimSuffix(s.Name, ".kd")
			}
		}
	}
	return err
}

func hiprtcGetLoweredName(program handle, expression *byte, name *unsafe.Pointer) rtcResult {
	found := true
	result := withProgram(program, name != nil, func(p *rtcProgram) {
		var lowered string
		lowered, found = p.lowered[goString(expression)]
		*name = cString(lowered)
	})
	if !found {
		return rtcNameNotValid
	}
	return result
}

// The log's size leaves out its terminator, as in ROCm, so that an empty one is 0.
func hiprtcGetProgramLogSize(program handle, size *int) rtcResult {
	return withProgram(program, size != nil, func(p *rtcProgram) { *size = len(p.log) })
}

func hiprtcGetProgramLog(program handle, dst *byte) rtcResult {
	return withProgram(program, dst != nil, func(p *rtcProgram) { putString(unsafe.Slice(dst, len(p.log)), p.log) })
}

func hiprtcGetCodeSize(program handle, size *int) rtcResult {
	return withProgram(program, size != nil, func(p *rtcProgram) { *size = len(p.code) })
}

func hiprtcGetCode(program handle, dst *byte) rtcResult {
	return withProgram(program, dst != nil, func(p *rtcProgram) { copy(unsafe.Slice(dst, len(p.code)), p.code) })
}
