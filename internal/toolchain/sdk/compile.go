package sdk

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// compilers gives the conventions of each compiler of an SDK, by its path there.
var compilers = map[string]toolchain.Driver{
	"bin/hipcc":           toolchain.HIPCC,
	"bin/amdclang":        toolchain.Clang,
	"bin/amdclang++":      toolchain.ClangXX,
	"llvm/bin/clang":      toolchain.Clang,
	"llvm/bin/clang++":    toolchain.ClangXX,
	"llvm/bin/amdclang":   toolchain.Clang,
	"llvm/bin/amdclang++": toolchain.ClangXX,
}

// Compile does the work of one of an SDK's compilers, and returns its messages. The targets are the SDK's own.
func Compile(ctx context.Context, compiler string, targets, args []string, streams toolchain.Streams) (string, error) {
	driver, known := compilers[compiler]
	if !known {
		return "", fmt.Errorf("an SDK has no compiler %s; run `gfxsim sdk` again", compiler)
	}
	tools, err := toolchain.Find()
	if err != nil {
		return "", err
	}
	p := toolchain.Program{Driver: driver, Options: args, Streams: streams}
	for _, name := range targets {
		id, err := codeobject.ParseTargetID(name)
		if err != nil {
			return "", err
		}
		p.Native = append(p.Native, id)
	}
	if driver == toolchain.HIPCC {
		p.Options = withHIPCCVariables(args)
		if slices.Contains(args, "--version") {
			if err := printHIPVersion(tools, streams); err != nil {
				return "", err
			}
		}
	}
	result, err := tools.Build(ctx, p)
	return result.Log, err
}

// withHIPCCVariables adds the options that hipcc takes from the environment.
func withHIPCCVariables(args []string) []string {
	parsed := toolchain.ParseArguments(args)
	args = slices.Concat(args, strings.Fields(os.Getenv("HIPCC_COMPILE_FLAGS_APPEND")))
	if parsed.Links() {
		args = append(args, strings.Fields(os.Getenv("HIPCC_LINK_FLAGS_APPEND"))...)
	}
	namesTargets := parsed.HasPrefix("--offload-arch") || parsed.HasPrefix("--amdgpu-target")
	if targets := os.Getenv("HCC_AMDGPU_TARGET"); targets != "" && !namesTargets {
		args = append(args, "--offload-arch="+targets)
	}
	return args
}

// printHIPVersion prints the line that hipcc puts before clang's own, and that build scripts look for.
func printHIPVersion(tools *toolchain.Toolchain, streams toolchain.Streams) error {
	root, err := tools.HIPRoot()
	if err != nil {
		return err
	}
	version, err := toolchain.ReadHIPVersion(root)
	if err == nil {
		_, err = fmt.Fprintln(streams.Stdout, "HIP version:", version)
	}
	return err
}
