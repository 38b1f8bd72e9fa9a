package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

func toolOutput(t *testing.T, line string) (string, error) {
	var out strings.Builder
	root := newRoot()
	root.SetArgs(strings.Fields(line))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestDisasmListsOneKernelOfAWorkload(t *testing.T) {
	out, err := toolOutput(t, "disasm kmeans --machine rx7900xtx --kernel assign")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^// gfx1100.*kernel assign\n//   wave32.*int features.*\nassign:\n.*s_endpgm[^\n]*\n$`, out)
	assert.NotContains(t, out, "by_feature")
	assert.NotContains(t, out, ".long")

	_, err = toolOutput(t, "disasm kmeans --kernel other")
	assert.ErrorContains(t, err, `"by_feature", "assign"`)
}

func TestCCBuildsWhatDisasmLists(t *testing.T) {
	testenv.Need(t, toolchain.Check(toolchain.OpenCL))
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("k.cl", []byte("kernel void k(global int *x) { *x = A + B; }"), 0o600))

	out, err := toolOutput(t, "cc -v -D A=0x1200 k.cl -DB=0x34 --target gfx900,gfx1030")
	require.NoError(t, err)
	assert.Contains(t, out, "-D A=0x1200 -DB=0x34")
	out, err = toolOutput(t, "disasm k.hsaco -m mi25")
	require.NoError(t, err)
	assert.Contains(t, out, ", 0x1234 ")

	for line, want := range map[string]string{
		"disasm k.hsaco":          "no code for gfx942: built for gfx900, gfx1030",
		"cc k.cl":                 "k.cl:1:37: error",
		"cc k.cl -o ./k.cl":       "would overwrite an input",
		"cc k.cl k.cl":            "from one source file",
		"cc k.txt":                "must end in .hip",
		"cc k.cl --target gfx600": "the targets are gfx700",
	} {
		_, err := toolOutput(t, line)
		assert.ErrorContains(t, err, want, line)
	}
}
