package codeobject_test

import (
	"bytes"
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// FuzzLines puts its input in the place of one DWARF section of a good code object.
func FuzzLines(f *testing.F) {
	testenv.Tool(f, "clang-"+llvm.Version)
	source := filepath.Join(f.TempDir(), "k.cl")
	_, kernels, _ := strings.Cut(inlining, "\n")
	require.NoError(f, os.WriteFile(source, []byte("static int load(global int *p) { return *p + 1; }\n"+kernels), 0o666))
	type place struct {
		file    []byte
		section int
	}
	var places []place
	for _, option := range []string{"-g", "-gdwarf-4"} {
		result, err := toolchain.Compile(f.Context(), toolchain.Job{File: source, Targets: []isa.Target{isa.GFX942}, Options: []string{option}})
		require.NoError(f, err)
		parsed, err := elf.NewFile(bytes.NewReader(result.Code))
		require.NoError(f, err)
		for i, s := range parsed.Sections {
			if strings.HasPrefix(s.Name, ".debug_") && !strings.Contains(s.Name, "frame") && !strings.Contains(s.Name, "loc") {
				f.Add(uint8(len(places)), result.Code[s.Offset:][:s.Size])
				places = append(places, place{result.Code, i})
			}
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		const sectionOffset, sectionSize = 24, 32
		p := places[int(which)%len(places)]
		file := slices.Concat(p.file, data)
		header := file[int(le.Uint64(file[40:]))+64*p.section:]
		le.PutUint64(header[sectionOffset:], uint64(len(p.file)))
		le.PutUint64(header[sectionSize:], uint64(len(data)))
		object, err := codeobject.Parse(file)
		require.NoError(t, err, "bad debug information must not keep a kernel from running")
		table, err := codeobject.ReadLines(file)
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error", "that is a panic")
			return
		}
		for function, code := range object.Functions() {
			for at := function.Offset; at < function.Offset+uint64(len(code)); at += 16 {
				if stack := table.Stack(at); len(stack) > 0 && !slices.Contains(stack, table.At(at)) {
					require.Fail(t, "the line is not one of the stack")
				}
			}
		}
	})
}
