package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/cachedir"
	"github.com/gfxsim/gfxsim/internal/llvm"
)

// checkTargets refuses a target that the compiler is too old for.
func (t *Toolchain) checkTargets(targets []isa.Target) error {
	for _, target := range targets {
		// ROCm's compilers learn a target a release before LLVM does.
		if oldest := target.Features().OldestClang; t.Version < oldest && t.ROCm == "" {
			return &MissingError{fmt.Sprintf("clang %d or later, which %v needs (%s is %d)", oldest, target, t.Clang, t.Version),
				"install the packages clang-" + llvm.Version + " and lld-" + llvm.Version + ", or ROCm"}
		}
	}
	return nil
}

// The releases of clang that changed how it compiles OpenCL.
const (
	firstWithKernelCopies = 21 // it also emits each kernel as a function, which other kernels may call
	firstWithBareGeneric  = 22 // a generic pointer's mangled name has no address space
	firstWithStrictCasts  = 22 // mixing pointer types is an error, and no longer a warning
)

const (
	olderGeneric, newerGeneric = "PU3AS0", "P"
	librariesFlag              = "--rocm-device-lib-path="
)

// adaptOpenCL returns arguments with which a new clang compiles OpenCL as the older ones do.
func (t *Toolchain) adaptOpenCL(ctx context.Context, args Command, w workspace) (Command, error) {
	if t.Version >= firstWithKernelCopies { // those that nothing calls are dropped
		args = slices.Concat(Command{"-mllvm", "-amdgpu-internalize-symbols"}, args)
	}
	if t.Version >= firstWithStrictCasts {
		args = slices.Concat(Command{"-Wno-error=incompatible-pointer-types"}, args)
	}
	if t.Version < firstWithBareGeneric || t.ROCm != "" {
		return args, nil
	}
	for i, arg := range args {
		if dir, ok := strings.CutPrefix(arg, librariesFlag); ok {
			dir, err := t.renamedLibraries(ctx, dir, w)
			if err != nil {
				return nil, fmt.Errorf("adapting the device libraries to clang %d: %w", t.Version, err)
			}
			args[i] = librariesFlag + dir
		}
	}
	return args, nil
}

var renaming sync.Mutex

// renamedLibraries returns device libraries whose built-in functions have the names that the compiler calls.
// If those in dir have older names, that is a copy in the cache.
func (t *Toolchain) renamedLibraries(ctx context.Context, dir string, w workspace) (string, error) {
	const builtins = "opencl.bc"
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	bitcode, _ := os.ReadFile(filepath.Join(dir, builtins)) // clang reports a missing library
	if !bytes.Contains(bitcode, []byte(olderGeneric)) {
		return dir, nil
	}
	cache, err := cachedir.Path()
	if err != nil || os.MkdirAll(cache, 0o777) != nil {
		cache = string(w) // without a cache, builds are only slower
	}
	renamed := filepath.Join(cache, fmt.Sprintf("libraries-%d-%.8x", t.Version, sha256.Sum256(append(bitcode, dir...))))
	renaming.Lock()
	defer renaming.Unlock()
	if exists(renamed) {
		return renamed, nil
	}

	draft, err := os.MkdirTemp(cache, "libraries-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, os.DirFS(dir)); err != nil {
		return "", err
	}
	if err := t.renameBuiltins(ctx, filepath.Join(dir, builtins), filepath.Join(draft, builtins)); err != nil {
		return "", err
	}
	if err := os.Rename(draft, renamed); err != nil && !exists(renamed) { // another process may have been first
		return "", err
	}
	return renamed, nil
}

// renameBuiltins turns bitcode into text, gives its functions their newer names, and turns it back.
func (t *Toolchain) renameBuiltins(ctx context.Context, from, to string) error {
	text := to + ".ll"
	defer os.Remove(text)
	convert := func(mode, from, to string) error {
		_, err := Command{t.Clang, "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-Xclang", "-disable-llvm-passes",
			"-emit-llvm", mode, "-x", "ir", from, "-o", to}.run(ctx, "converting "+from)
		return err
	}
	if err := convert("-S", from, text); err != nil {
		return err
	}
	module, err := os.ReadFile(text)
	if err != nil {
		return err
	}
	if err := os.WriteFile(text, bytes.ReplaceAll(module, []byte(olderGeneric), []byte(newerGeneric)), 0o666); err != nil {
		return err
	}
	if err := os.Remove(to); err != nil { // it may be a link to the original
		return err
	}
	return convert("-c", text, to)
}
