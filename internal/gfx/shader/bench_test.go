package shader

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// aluFamily is a typical instruction of a family. Sources are v[0:15], and results start at v16.
type aluFamily struct {
	name string
	variant
	text       string
	operations int // for each lane of a wave64; a multiply-add is one
	setup      func(*rig)
}

func halfActive(r *rig) { r.activate(0x5555_aaaa_0ff0_f00f) }

func flushingMode(r *rig) {
	r.Program.Mode = 0x3c0
	r.Program = NewProgram(r.Program.Kernel, r.Program.Space, 1)
	r.Mode, r.start = r.Program.Mode, r.Program.At(r.code.Base)
}

var aluFamilies = []aluFamily{
	{"fma_f32", gfx942, "v_fma_f32 v16, v0, v1, v2", 1, nil},
	{"partial_exec", gfx942, "v_fma_f32 v16, v0, v1, v2", 1, halfActive},
	{"wave32", gfx1100, "v_fma_f32 v16, v0, v1, v2", 1, nil},
	{"vopd", gfx1100, "v_dual_fmac_f32 v16, v0, v1 :: v_dual_mul_f32 v17, v2, v3", 2, nil},
	{"sgpr_source", gfx942, "v_fma_f32 v16, s0, v1, v2", 1, nil},
	{"neg", gfx942, "v_fma_f32 v16, -v0, v1, v2", 1, nil},
	{"clamp", gfx942, "v_fma_f32 v16, v0, v1, v2 clamp", 1, nil},
	{"flushing", gfx900, "v_fma_f32 v16, v0, v1, v2", 1, flushingMode},
	{"round_up", gfx942, "v_fma_f32 v16, v0, v1, v2", 1, func(r *rig) { r.Mode |= 1 }},
	{"mad_f32", gfx900, "v_mad_f32 v16, v0, v1, v2", 1, nil},
	{"max_f32", gfx942, "v_max_f32 v16, v0, v1", 1, nil},
	{"scalar", gfx942, "s_add_i32 s2, s0, 4", 1, nil},
	{"add_u32", gfx942, "v_add_u32 v16, 4, v1", 1, nil},
	{"carry", gfx942, "v_addc_co_u32 v16, vcc, v0, v1, vcc", 1, nil},
	{"lshl_add_u64", gfx942, "v_lshl_add_u64 v[16:17], v[0:1], 2, s[0:1]", 1, nil},
	{"lshlrev_b64", gfx942, "v_lshlrev_b64 v[16:17], 2, v[0:1]", 1, nil},
	{"mad_u64_u32", gfx942, "v_mad_u64_u32 v[16:17], vcc, v0, v1, v[2:3]", 1, nil},
	{"compare", gfx942, "v_cmp_gt_i32 vcc, s0, v1", 1, nil},
	{"cndmask", gfx942, "v_cndmask_b32 v16, v0, v1, vcc", 1, nil},
	{"convert", gfx942, "v_cvt_u32_f32 v16, v0", 1, nil},
	{"perm", gfx942, "v_perm_b32 v16, v0, v1, 7", 1, nil},
	{"fma_f64", gfx942, "v_fma_f64 v[16:17], v[0:1], v[2:3], v[4:5]", 1, nil},
	{"pk_fma_f32", gfx942, "v_pk_fma_f32 v[16:17], v[0:1], v[2:3], v[4:5]", 2, nil},
	{"fma_f16", gfx942, "v_fma_f16 v16, v0, v1, v2", 1, nil},
	{"pk_fma_f16", gfx942, "v_pk_fma_f16 v16, v0, v1, v2", 2, nil},
	{"mix", gfx942, "v_fma_mix_f32 v16, v0, v1, v2 op_sel_hi:[1,1,0]", 1, nil},
	{"dot4", gfx942, "v_dot4_i32_i8 v16, v0, v1, v2", 4, nil},
	{"dot2_f16", gfx942, "v_dot2_f32_f16 v16, v0, v1, v2", 2, nil},
	{"to_fp8", gfx942, "v_cvt_pk_fp8_f32 v16, v0, v1", 2, nil},
	{"rsq_f32", gfx942, "v_rsq_f32 v16, v0", 1, nil},
	{"exp_f32", gfx942, "v_exp_f32 v16, v0", 1, nil},
	{"log_f32", gfx942, "v_log_f32 v16, v0", 1, nil},
	{"sin_f32", gfx942, "v_sin_f32 v16, v0", 1, nil},
	{"rsq_f64", gfx942, "v_rsq_f64 v[16:17], v[0:1]", 1, nil},
	{"div_scale", gfx942, "v_div_scale_f32 v16, vcc, v0, v1, v0", 1, nil},
	{"div_fixup", gfx942, "v_div_fixup_f32 v16, v0, v1, v2", 1, nil},
	{"sdwa", gfx942, "v_add_u32_sdwa v16, v0, v1 src0_sel:BYTE_1", 1, nil},
	{"dpp", gfx942, "v_add_f32_dpp v16, v0, v1 row_shr:1 bound_ctrl:1", 1, nil},
	{"dpp_partial", gfx942, "v_add_f32_dpp v16, v0, v1 row_shr:1 bound_ctrl:1", 1, halfActive},
	{"permlane", gfx1100, "v_permlanex16_b32 v16, v0, s0, s1", 1, nil},
	{"readlane", gfx942, "v_readfirstlane_b32 s2, v0", 1, nil},
	{"mfma_f16", gfx942, "v_mfma_f32_32x32x8_f16 v[16:31], v[0:1], v[2:3], v[16:31]", 128, nil},
	{"mfma_f32", gfx942, "v_mfma_f32_16x16x4_f32 v[16:19], v0, v1, v[16:19]", 16, nil},
	{"mfma_4x4", gfx942, "v_mfma_f32_4x4x4_16b_f16 v[16:19], v[0:1], v[2:3], v[16:19]", 16, nil},
	{"mfma_f64", gfx942, "v_mfma_f64_16x16x4_f64 v[16:23], v[0:1], v[2:3], v[16:23]", 16, nil},
	{"mfma_i8", gfx942, "v_mfma_i32_32x32x16_i8 v[16:31], v[0:1], v[2:3], v[16:31]", 256, nil},
	{"smfmac", gfx942, "v_smfmac_f32_16x16x32_f16 v[16:19], v[0:1], v[4:7], v2", 128, nil},
	{"wmma", gfx1100, "v_wmma_f32_16x16x16_f16 v[16:23], v[0:7], v[8:15], v[16:23]", 128, nil},
}

// ready returns a wave whose registers are ordinary numbers as f16, f32 and f64 alike.
func (f aluFamily) ready(t testing.TB) *rig {
	r := newMatrixRig(t).load(f.variant, f.text)
	for i := range 16 * lanes.Max {
		r.V[i/64][i%64] = math.Float32bits(1.5) + 0x3800 + uint32(i)
	}
	if f.setup != nil {
		f.setup(r)
	}
	r.start.Run(r.Wave, r.start)
	return r
}

func (r *rig) repeat(n int) time.Duration {
	start, op := time.Now(), r.start
	for range n {
		op.Run(r.Wave, op)
	}
	return time.Since(start)
}

// BenchmarkALU reports what a lane operation of each family costs, in those of v_fma_f32 timed
// alongside. Each time is that of the best short batch, which other processes did not interrupt.
func BenchmarkALU(b *testing.B) {
	for _, f := range aluFamilies {
		b.Run(f.name, func(b *testing.B) {
			r, reference := f.ready(b), aluFamilies[0].ready(b)
			const batch = 100
			best, bestReference := time.Hour, time.Hour
			for b.Loop() {
				best, bestReference = min(best, r.repeat(batch)), min(bestReference, reference.repeat(batch))
			}
			b.ReportMetric(float64(best.Nanoseconds())/batch, "ns/op")
			b.ReportMetric(best.Seconds()/bestReference.Seconds()*lanes.Max/float64(f.operations*f.lanes), "fma/lane-op")
		})
	}
}

func TestALUInstructionsDoNotAllocate(t *testing.T) {
	for _, f := range aluFamilies {
		r := f.ready(t)
		assert.Zero(t, testing.AllocsPerRun(3, func() { r.repeat(1) }), f.name)
	}
}

// BenchmarkDecode times turning one instruction of mixed gfx942 code into an Op.
func BenchmarkDecode(b *testing.B) {
	r := newMatrixRig(b)
	var code []byte
	count := 0
	for _, f := range aluFamilies {
		if f.variant == gfx942 && f.operations <= 2 {
			code, count = append(code, f.assemble(b, f.text)...), count+1
		}
	}
	r.loadCode(gfx942, append(bytes.Repeat(code, 10), gfx942.assemble(b, "s_endpgm")...))
	for b.Loop() {
		NewProgram(r.Program.Kernel, r.Program.Space, 1).At(r.code.Base)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*10*count), "ns/instruction")
}
