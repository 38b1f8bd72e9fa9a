//go:build linux && cgo

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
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
	rtcInvalidOption  rtcResult = 5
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

// rtcErrors are the names of the errors from 1 on, but for rtcLinking.
var rtcErrors = []string{"OUT_OF_MEMORY", "PROGRAM_CREATION_FAILURE", "INVALID_INPUT", "INVALID_PROGRAM", "INVALID_OPTION", "COMPILATION", "BUILTIN_OPERATION_FAILURE",
	"NO_NAME_EXPRESSIONS_AFTER_COMPILATION", "NO_LOWERED_NAMES_BEFORE_COMPILATION", "NAME_EXPRESSION_NOT_VALID", "INTERNAL_ERROR"}

func hiprtcGetErrorString(result int32) unsafe.Pointer {
	switch r := rtcResult(result); {
	case r == rtcSuccess:
		return cString("HIPRTC_SUCCESS")
	case r == rtcLinking:
		return cString("HIPRTC_ERROR_LINKING")
	case r > 0 && int(r) <= len(rtcErrors):
		return cString("HIPRTC_ERROR_" + rtcErrors[r-1])
	}
	return cString("Invalid HIPRTC error code") // as the manual says; clr returns null
}

func hiprtcCreateProgram(program *handle, source, name *byte, count int32, headers, names **byte) rtcResult {
	if program == nil {
		return rtcInvalidProgram
	}
	p := &rtcProgram{name: goString(name), source: goString(source), headers: map[string]string{}}
	texts, paths := goStrings(headers, count), goStrings(names, count)
	if source == nil || len(texts) != int(count) || len(paths) != int(count) ||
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
		source += fmt.Sprintf("extern \"C\" { __attribute__((weak)) __device__ void *%s = (void *)(%s); }\n", p.pointerName(i), expression)
	}
	result, err := toolchain.Compile(context.Background(), toolchain.Job{File: p.name, Source: source, Language: toolchain.HIP,
		Targets: []isa.Target{target}, Options: append([]string{"-std=c++17", "-I", dir}, options...)})
	p.log, p.code = result.Log, result.Code
	if err != nil {
		return err
	}
	if p.relocatable {
		return p.lowerNamesInBitcode(target)
	}
	return p.lowerNames()
}

// pointerName is the symbol that points to an expression. In a link, only modules of one source share it.
func (p *rtcProgram) pointerName(expression int) string {
	return fmt.Sprintf("__gfxsim_name%d_%08x", expression, crc32.ChecksumIEEE([]byte(p.source+p.expressions[expression])))
}

func (p *rtcProgram) lowerNamesInBitcode(target isa.Target) error {
	if len(p.expressions) == 0 {
		return nil
	}
	text, err := toolchain.BitcodeText(context.Background(), target, p.code)
	p.lowered = map[string]string{}
	for i, expression := range p.expressions {
		definition := regexp.MustCompile(`(?m)^@` + p.pointerName(i) + ` = [^@\n]*@"?([\w.$]+)`)
		if match := definition.FindStringSubmatch(text); match != nil {
			p.lowered[expression] = match[1]
		}
	}
	return err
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
		pointer, ok := object.Symbol(p.pointerName(i))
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
