package check_test

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/machine"
)

// Each piece needs at its | the wait that the manual's section 5.7 gives, or none.
func TestRDNA4NeedsEachWaitForItsALUs(t *testing.T) {
	const read, readVCC = "v_mov_b32 v0, s1; ", "v_cndmask_b32 v0, v1, v2, vcc_lo; "
	needs := map[string]string{
		read + "s_mov_b32 s0, 0x42; | s_mov_b32 s2, s0":                              "0xfffe",
		read + "s_mov_b64 s[0:1], 0; s_nop 7; | v_mov_b32 v1, s1":                    "0xfffe",
		read + "v_readfirstlane_b32 s0, v0; | v_add_f32 v1, s0, v0":                  "0xf1ff",
		read + "s_mov_b32 s0, 0; global_load_b32 v1, v0, s[4:5]; | s_not_b32 s2, s0": "0xfffe",
		readVCC + "v_cmp_eq_u32 vcc_lo, v0, v1; | v_cndmask_b32 v0, v1, v2, vcc_lo":  "0xfffd",
		readVCC + "v_cmp_eq_u32 vcc_lo, v0, v1; | v_div_fmas_f32 v0, v1, v2, v3":     "0xfffd",
		readVCC + "s_mov_b32 vcc_lo, 1; | s_cbranch_vccz 0":                          "0xfffe",
		read + strings.Repeat("ds_nop; ", 3) + "s_mov_b32 s0, 0; | s_not_b32 s2, s0": "0xfffe",

		"s_mov_b32 s0, 0; v_mov_b32 v0, s0; | v_mov_b32 v1, s0":                      "",
		read + "s_mov_b32 s2, 0; | v_mov_b32 v1, s2":                                 "",
		read + "s_mov_b32 s0, 0; | v_mov_b32 v1, s1":                                 "",
		read + "v_readfirstlane_b32 s0, v0; | s_mov_b32 s2, s0; v_mov_b32 v1, s0":    "",
		read + "s_mov_b32 s0, 0; s_load_b32 s8, s[4:5], 0; | s_mov_b32 s2, s0":       "",
		read + strings.Repeat("ds_nop; ", 4) + "s_mov_b32 s0, 0; | s_not_b32 s2, s0": "",
	}
	codes, waits := slices.Sorted(maps.Keys(needs)), []string{"0xffff", "0xfffe", "0xfffd", "0xf1ff"}
	var pieces []string
	for _, code := range codes {
		for _, wait := range waits {
			pieces = append(pieces, strings.Replace(code, "|", "s_wait_alu "+wait+";", 1))
		}
	}
	for i, found := range mistakesIn(t, isa.GFX1201, pieces) {
		needed := needs[codes[i/len(waits)]]
		assert.Equal(t, needed != "" && needed != waits[i%len(waits)], len(found) > 0, pieces[i])
	}
	assert.Empty(t, mistakesIn(t, isa.GFX1100, []string{read + "s_mov_b32 s0, 0x42; s_mov_b32 s2, s0"})[0])
}

func TestOnlyACompilerThatWritesALUWaitsIsHeldToThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "k.cl")
	const source = `kernel void k() { __asm volatile("v_mov_b32 v0, s1\n s_mov_b32 s0, 0\n s_mov_b32 s2, s0" ::: "v0", "s0", "s2"); }`
	require.NoError(t, os.WriteFile(file, []byte(source), 0o600))
	for version, isHeld := range map[string]bool{"19": false, "22": true} {
		tools := must(toolchain.Open(testenv.Tool(t, "clang-"+version)))
		code := must(tools.Compile(t.Context(), toolchain.Job{File: file, Targets: []isa.Target{isa.GFX1201}})).Code
		node := simtest.Node(t, machine.Options{Check: true, Functional: true}, "rx9070xt")
		node.Engine.Log = io.Discard
		r := simtest.Runtime(t, node, hip.Options{})
		require.NoError(t, r.Launch(must(must(r.LoadModule(code)).Kernel("k")), hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: 32}}))
		require.NoError(t, r.DeviceSynchronize())
		if isHeld {
			require.Len(t, node.Findings(), 1)
			assert.Contains(t, node.Findings()[0].Text, "s_wait_alu 0xfffe")
		} else {
			assert.Empty(t, node.Findings())
			require.Len(t, node.Engine.Warnings(), 1)
			assert.Contains(t, node.Engine.Warnings()[0].Text, "clang 19")
		}
	}
}
