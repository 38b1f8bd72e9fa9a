package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/internal/tests/asmtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// mistakesIn returns the kinds found in each of some pieces of code, whose instructions are parted by "; ".
func mistakesIn(t *testing.T, target isa.Target, pieces []string) (found [][]string) {
	const stride = 256
	text := strings.Join(pieces, "; s_endpgm; .p2align 8; ") + "; s_endpgm"
	code := asmtest.Assemble(t, target, target.DefaultWaveSize(), strings.ReplaceAll(text, "; ", "\n"))
	space := vm.NewSpace(simtest.Node(t, machine.Options{}, "kaveri").Memory)
	defer space.Close()
	region, err := space.Alloc(sim.Bytes(len(code)), sim.Host, vm.Simulated)
	require.NoError(t, err)
	copy(region.Data, code)
	kernel := shader.Kernel{Target: target, WaveSize: target.DefaultWaveSize(), Registers: 128, AccumOffset: 64}
	program := shader.NewProgram(kernel, space, sim.GPUAgent(0))
	for i := range pieces {
		found = append(found, check.Mistakes(program, region.Base+memory.VAddr(i*stride)))
	}
	return found
}

type pair struct {
	first, second string
	waitStates    int
}

// The counts are those of the manuals' tables.
var waitStates = map[isa.Target][]pair{
	isa.GFX900: {
		{"s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", 2},
		{"v_readfirstlane_b32 s4, v0", "v_readlane_b32 s5, v1, s4", 4},
		{"v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v0, v1, v2, v3", 4},
		{"v_cmp_eq_u32 vcc, v0, v1", "v_mov_b32 v0, vccz", 5},
		{"global_store_dwordx4 v[0:1], v[4:7], off", "v_mov_b32 v5, 0", 1},
		{"global_store_dwordx2 v[0:1], v[4:5], off", "v_mov_b32 v5, 0", 0},
		{"buffer_store_dwordx4 v[4:7], off, s[0:3], s4", "v_mov_b32 v5, 0", 0},
		{"v_readfirstlane_b32 s4, v0", "global_load_dword v1, v0, s[4:5]", 5},
		{"s_mov_b32 m0, 0", "s_movrels_b32 s0, s1", 1},
		{"v_mov_b32 v1, 0", "v_mov_b32_dpp v2, v1 row_shr:1", 2},
		{"v_cmpx_eq_u32 vcc, v0, v1", "v_mov_b32_dpp v2, v1 row_shr:1", 5},
		{"v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", 0},
	},
	isa.GFX908: {
		{"v_mov_b32 v0, 0", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", 2},
		{"v_mfma_f32_16x16x4f32 a[0:3], v0, v1, a[0:3]", "v_accvgpr_read_b32 v2, a1", 10},
		{"v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]", "v_accvgpr_write_b32 a1, v5", 15},
		{"v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[16:31]", "v_accvgpr_write_b32 a17, v5", 13},
		{"v_accvgpr_write_b32 a1, v5", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]", 1},
		{"v_accvgpr_write_b32 a1, v5", "v_accvgpr_read_b32 v2, a1", 3},
	},
	isa.GFX90A: {
		{"v_mfma_f64_16x16x4f64 v[0:7], v[8:9], v[10:11], 0", "v_mov_b32 v20, v1", 11},
		{"v_mfma_f64_4x4x4f64 v[0:1], v[8:9], v[10:11], 0", "v_mfma_f64_4x4x4f64 v[0:1], v[8:9], v[10:11], v[0:1]", 4},
		{"v_dot2_f32_f16 v0, v1, v2, v0", "v_dot2_f32_f16 v0, v1, v2, v0", 0},
		{"v_dot2_f32_f16 v0, v1, v2, v0", "v_mov_b32 v3, v0", 3},
	},
	isa.GFX942: {
		{"global_store_dwordx4 v[0:1], v[4:7], off", "v_mov_b32 v5, 0", 2},
		{"v_exp_f32 v1, v0", "v_add_f32 v2, v1, v1", 1},
		{"v_exp_f32 v1, v0", "v_log_f32 v2, v1", 0},
		{"v_readfirstlane_b32 s4, v0", "v_add_f32 v2, s4, v1", 2},
		{"v_add_co_u32 v0, vcc, v1, v2", "v_addc_co_u32 v3, vcc, v4, v5, vcc", 0},
		{"v_mov_b32 v1, 0", "v_readlane_b32 s0, v1, 3", 1},
		{"v_mov_b32_sdwa v1, v0 dst_sel:WORD_1", "v_mov_b32 v2, v1", 1},
		{"v_cmpx_eq_u32 vcc, v0, v1", "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], 0", 4},
		{"v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], 0", "v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], v[4:7]", 0},
		{"v_mfma_f32_16x16x16_f16 v[4:7], v[8:9], v[10:11], 0", "v_mfma_f32_16x16x16_f16 v[12:15], v[8:9], v[10:11], v[2:5]", 5},
		{"v_mfma_f32_32x32x8_f16 v[16:31], v[8:9], v[10:11], 0", "v_mfma_f32_16x16x16_f16 v[4:7], v[16:17], v[10:11], 0", 11},
		{"v_mfma_f32_32x32x8_f16 v[16:31], v[8:9], v[10:11], 0", "global_store_dword v[0:1], v20, off", 11},
		{"v_mfma_f32_32x32x8_f16 v[16:31], v[8:9], v[10:11], v[32:47]", "v_mov_b32 v33, 0", 7},
		{"v_mfma_f32_16x16x4_f32 v[4:7], v0, v1, 0", "v_mov_b32 v8, v4", 10},
		{"v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], 0", "ds_write_b32 v20, v1", 18},
	},
	isa.GFX950: {
		{"v_mov_b32 v1, 0", "v_permlane32_swap_b32 v1, v2", 2},
		{"v_mfma_f64_16x16x4_f64 v[0:7], v[8:9], v[10:11], 0", "v_mov_b32 v20, v1", 19},
	},
	isa.GFX1030: {{"v_mov_b32 v1, 0", "v_mov_b32_dpp v2, v1 row_shr:1", 0}},
}

func TestOneWaitStateTooFewIsFoundAndEnoughAreNot(t *testing.T) {
	for target, pairs := range waitStates {
		var pieces []string
		for _, p := range pairs {
			for _, n := range []int{p.waitStates, max(p.waitStates-1, 0)} {
				pieces = append(pieces, p.first+"; "+strings.Repeat("s_nop 3; ", n/4)+strings.Repeat("s_mov_b32 s20, 0; ", n%4)+p.second)
			}
		}
		found := mistakesIn(t, target, pieces)
		for i, p := range pairs {
			assert.Empty(t, found[2*i], "%v: %v", target, p)
			assert.Equal(t, p.waitStates > 0, len(found[2*i+1]) > 0, "%v: %v", target, p)
		}
	}
}

func TestWaitsFollowTheCounters(t *testing.T) {
	const (
		loads   = "global_load_dword v1, v0, s[0:1]; global_load_dword v2, v0, s[0:1]; "
		scalars = "s_load_dword s4, s[0:1], 0; s_load_dword s5, s[0:1], 4; "
		wmma    = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]; %s v_wmma_f32_16x16x16_f16 v[24:31], v[0:7], v[16:23], v[24:31]"
		store   = "global_load_dword v1, v0, s[0:1]; global_store_dword v0, v0, s[0:1]; s_waitcnt vmcnt(1); v_mov_b32 v3, v1"
	)
	for target, cases := range map[isa.Target]map[string]bool{
		isa.GFX90A: {
			loads + "s_waitcnt vmcnt(1); v_mov_b32 v3, v1":                              false,
			loads + "s_waitcnt vmcnt(1); v_mov_b32 v3, v2":                              true,
			loads + "s_waitcnt lgkmcnt(0); v_mov_b32 v1, 0":                             true,
			loads + "global_load_dword v1, v0, s[0:1]":                                  false,
			loads + "ds_read_b32 v1, v0":                                                true,
			scalars + "s_waitcnt lgkmcnt(1); s_mov_b32 s6, s4":                          true,
			scalars + "s_waitcnt lgkmcnt(0); s_mov_b32 s6, s4":                          false,
			"ds_read_b32 v1, v0; " + scalars + "s_waitcnt lgkmcnt(1); v_mov_b32 v2, v1": true,
			store: false,
		},
		isa.GFX1030: {store: true},
		isa.GFX1100: {fmt.Sprintf(wmma, "s_nop 7;"): true, fmt.Sprintf(wmma, "v_nop;"): false},
		isa.GFX1201: {
			"s_load_b32 s4, s[0:1], 0; s_wait_dscnt 0; s_mov_b32 s6, s4": true,
			"s_load_b32 s4, s[0:1], 0; s_wait_kmcnt 0; s_mov_b32 s6, s4": false,
		},
	} {
		var pieces []string
		for code := range cases {
			pieces = append(pieces, code)
		}
		for i, found := range mistakesIn(t, target, pieces) {
			assert.Equal(t, cases[pieces[i]], len(found) > 0, "%v: %s", target, pieces[i])
		}
	}
}
