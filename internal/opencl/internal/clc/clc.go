// Package clc is OpenCL's online compiler and linker, on the machine's clang.
package clc

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// Compiler builds for one target.
type Compiler struct {
	Target isa.Target
	saved  atomic.Int32 // builds whose temporary files were kept
}

// Output is a code object or LLVM bitcode, and the compiler's messages, which a failure has too.
type Output struct {
	Code []byte
	Log  string
}

// IsBitcode tells a compiled object or a library from an executable.
func IsBitcode(binary []byte) bool { return bytes.HasPrefix(binary, []byte("BC\xc0\xde")) }

// bitcodeFlags leave all passes to the link, so that printf's formats are numbered once.
var bitcodeFlags = []string{"-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"}

// Build makes an executable of a source.
func (c *Compiler) Build(source string, o Options) (Output, error) { return c.run(source, o, ".so") }

// Compile makes an object of a source, which may include headers by their names.
func (c *Compiler) Compile(source string, headers map[string]string, o Options) (Output, error) {
	return withFiles(headers, func(dir string) (Output, error) {
		// Each object may define the function that keeps printf's library code, so it needs a name of its own.
		rename := fmt.Sprintf("-D__gfxsim_link_printf=__gfxsim_link_printf_%.8x", sha256.Sum256([]byte(source+o.Text)))
		return c.run(source, o, ".bc", append([]string{"-I" + dir, rename}, bitcodeFlags...)...)
	})
}

// Link joins objects and libraries into an executable, or a library if the options say so.
func (c *Compiler) Link(inputs [][]byte, o Options) (Output, error) {
	files := map[string]string{}
	for i, input := range inputs {
		files[fmt.Sprint(i, ".bc")] = string(input)
	}
	return withFiles(files, func(dir string) (Output, error) {
		var flags []string
		for i := range inputs {
			flags = append(flags, "-Xclang", "-mlink-bitcode-file", "-Xclang", filepath.Join(dir, fmt.Sprint(i, ".bc")))
		}
		if o.Library {
			return c.run("", o, ".bc", append(flags, bitcodeFlags...)...)
		}
		return c.run("", o, ".so", flags...)
	})
}

func withFiles(files map[string]string, use func(dir string) (Output, error)) (Output, error) {
	dir, err := os.MkdirTemp("", "gfxsim-cl-")
	if err != nil {
		return Output{}, err
	}
	defer os.RemoveAll(dir)
	for name, text := range files {
		if !filepath.IsLocal(name) {
			return Output{}, fmt.Errorf("a header's name must be a relative path that does not start with .., unlike %q", name)
		}
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return Output{}, err
		}
	}
	return use(dir)
}

var refusedOption = lazy.Regexp(`(?m)^(clang\S*: )?error: (unknown argument|unsupported option|invalid value .* in '-)`)

func (c *Compiler) run(source string, o Options, extension string, extra ...string) (Output, error) {
	clang, err := toolchain.Find()
	if err != nil {
		return Output{}, err
	}
	device := []string{"-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-D__AMD__=1", "-D" + c.Target.String() + "=1",
		"-Xclang", "-cl-ext=-cl_khr_3d_image_writes,-cl_khr_mipmap_image,-cl_khr_mipmap_image_writes"}
	result, err := clang.CompileCached(context.Background(), toolchain.Job{File: "program.cl", Source: source + "\n",
		Language: toolchain.OpenCL, Targets: []isa.Target{c.Target}, Options: slices.Concat(device, extra, o.flags)})
	if err != nil && refusedOption().MatchString(result.Log) {
		err = fmt.Errorf("%w: %w", ErrOptions, err)
	}
	if o.Temps != "" && len(result.Commands) > 0 {
		err = errors.Join(err, c.saveTemps(source, o, result, extension))
	}
	return Output{result.Code, result.Log}, err
}

// saveTemps keeps the source, under a comment with both sets of options, and what was built of it.
func (c *Compiler) saveTemps(source string, o Options, result toolchain.Result, extension string) error {
	stem := fmt.Sprintf("%s_%d_%v", o.Temps, c.saved.Add(1)-1, c.Target)
	inComment := strings.NewReplacer("*/", "* /", "/*", "/ *").Replace
	text := fmt.Sprintf("/* Options of the program: %s\n   Sent to clang: %s\n*/\n%s", inComment(o.Text), inComment(result.Commands[0][1:].String()),
		strings.TrimPrefix(source, "\uFEFF"))
	err := os.WriteFile(stem+".cl", []byte(text), 0o666)
	if err == nil && result.Code != nil {
		err = os.WriteFile(stem+extension, result.Code, 0o666)
	}
	if err != nil {
		return fmt.Errorf("-save-temps: %w", err)
	}
	return nil
}
