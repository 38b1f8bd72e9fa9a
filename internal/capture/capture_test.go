package capture_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/scenarios"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

const program = `
machine.prefer("mi210")
module = hip.module(%q)
data = hip.upload(array.arange("u32", 128))
out = hip.host_malloc(512)
unused = hip.malloc(64 * MiB)
table = hip.upload(array.of("u64", [data.address, out.address]))
hip.launch(module.kernel("remember"), grid = 1, block = 1, args = [1000])
hip.launch(module.kernel("follow"), grid = 1, block = 64, offset = [64], args = [table, hip.local(256), hip.local(256), 2])
`

const check = `
check_equal(m1.read("u32")[64:], array.of("u32", [2 * (127 - i) + 1000 for i in range(64)]))
`

func run(t *testing.T, script, text string, o scenarios.Options) {
	require.NoError(t, os.WriteFile(script, []byte(text), 0o666))
	s, err := scenarios.Find(script)
	require.NoError(t, err)
	_, err = s.Run(t.Context(), o)
	require.NoError(t, err)
}

func TestACapturedDispatchComputesWhatItDidInItsProgram(t *testing.T) {
	dir := t.TempDir()
	code, err := filepath.Abs("testdata/follow.hsaco")
	require.NoError(t, err)
	var first, second scenarios.Options
	first.Out, first.Capture, second.Out = filepath.Join(dir, "first"), "follow", filepath.Join(dir, "second")
	run(t, filepath.Join(dir, "program.star"), fmt.Sprintf(program, code), first)

	saved, err := filepath.Glob(filepath.Join(first.Out, "capture", "m*.npy"))
	require.NoError(t, err)
	require.Len(t, saved, 2, "memory that is all zeros needs no file")

	script := filepath.Join(first.Out, "capture", "capture.star")
	text, err := os.ReadFile(script)
	require.NoError(t, err)
	run(t, script, string(text)+check, second)
}
