// Package shaders is the shader store: small kernels in assembly, for tests and
// studies of queues, preemption and coherence.
//
// Each has one source for all generations, and a comment there says what it does.
// Its arguments are two pointers and a 32-bit number; trailing ones may be left out.
package shaders

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle -prelude kernels/macros.inc kernels

//go:embed kernels
var files embed.FS

// Macros is the text that is read before every shader's source.
//
//go:embed kernels/macros.inc
var Macros string

// Names lists the shaders. Each holds a kernel of its own name.
func Names() []string {
	names, _ := fs.Glob(files, "kernels/*.s") // the pattern is well-formed
	for i, file := range names {
		names[i] = strings.TrimSuffix(path.Base(file), ".s")
	}
	return names
}

// Source returns a shader's assembly, without the Macros.
func Source(name string) (string, error) {
	text, err := read(name, ".s")
	return string(text), err
}

// Code returns a shader's offload bundle, which has every target that the shader supports.
func Code(name string) ([]byte, error) { return read(name, ".hsaco") }

func read(name, extension string) ([]byte, error) {
	data, err := files.ReadFile("kernels/" + name + extension)
	if err != nil {
		return nil, suggest.Unknown("shader", name, Names())
	}
	return data, nil
}
