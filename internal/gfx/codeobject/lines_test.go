package codeobject_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/llvm"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

const inlining = `#include "include/hip/builtin.h"
static int twice(global int *p, int i) {
	return load(p + i) *
	       load(p + 2 * i);
}
kernel void first(global int *p, int n) {
	for (int i = 0; i < n; i++)
		p[i] = twice(p, i + n);
}
kernel void second(global int *p) {
	p[1] = twice(p, p[0]);
}
`

func TestLinesAreThoseOfLLVMsSymbolizer(t *testing.T) {
	symbolizer := testenv.Tool(t, "llvm-symbolizer-"+llvm.Version)
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("include/hip", 0o777))
	require.NoError(t, os.WriteFile("include/hip/builtin.h", []byte("static int load(global int *p) { return *p + 1; }\n"), 0o666))
	require.NoError(t, os.WriteFile("k.cl", []byte(inlining), 0o666))
	for _, option := range []string{"-g", "-gdwarf-4", "-gline-tables-only", "-g0"} {
		result, err := toolchain.Compile(t.Context(), toolchain.Job{File: "k.cl", Targets: []isa.Target{isa.GFX942}, Options: []string{option}})
		require.NoError(t, err)
		object, err := codeobject.Parse(result.Code)
		require.NoError(t, err)
		table, err := codeobject.ReadLines(result.Code)
		require.NoError(t, err)
		require.Equal(t, option != "-g0", object.HasLines)
		if !object.HasLines {
			assert.Empty(t, table.At(object.Kernels[0].Entry()).String())
			continue
		}
		require.NoError(t, os.WriteFile("k.hsaco", result.Code, 0o666))
		var offsets []uint64
		args := []string{"--obj=k.hsaco", "--output-style=JSON"}
		for f, code := range object.Functions() {
			for at := f.Offset; at < f.Offset+uint64(len(code)); at += 4 {
				offsets, args = append(offsets, at), append(args, fmt.Sprint(at))
			}
		}
		out, err := exec.Command(symbolizer, args...).Output()
		require.NoError(t, err)
		var answers []struct {
			Symbol []struct {
				FileName string
				Line     int
			}
		}
		require.NoError(t, json.Unmarshal(out, &answers))
		deepest := 0
		for i, at := range offsets {
			var want, got []string
			for _, s := range answers[i].Symbol {
				if s.Line != 0 {
					want = append(want, fmt.Sprint(filepath.Clean(s.FileName), s.Line))
				}
			}
			for _, p := range table.Stack(at) {
				got = append(got, fmt.Sprint(p.Path(), p.Line))
			}
			assert.Equal(t, want, got, "%s at %#x", option, at)
			if len(got) > 1 && strings.Contains(got[0], "builtin.h") {
				assert.Contains(t, []string{"k.cl:3", "k.cl:4"}, table.At(at).String())
			}
			deepest = max(deepest, len(got))
		}
		assert.GreaterOrEqual(t, deepest, 3)
	}
}
