package shader

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// ops lists the loaded instructions, up to the end.
func (r *rig) ops() (ops []*Op) {
	for op := r.start; op.Kind != End; op = op.Next {
		ops = append(ops, op)
	}
	return ops
}

func TestProducerIsTheNearestWriterOfASource(t *testing.T) {
	r := newRig(t).load(gfx1100, "v_mov_b32 v0, 0; v_cmp_eq_u32 vcc_lo, 0, v0; s_nop 0; v_lshlrev_b64 v[2:3], 0, v[8:9]; "+
		"v_cndmask_b32 v4, v8, v0, vcc_lo; v_dual_mov_b32 v6, v8 :: v_dual_mov_b32 v7, v3; v_not_b32 v10, v0; "+
		"v_not_b32 v10, v7; s_cbranch_scc0 0; v_not_b32 v10, v10")
	var producers []uint8
	for _, op := range r.ops() {
		producers = append(producers, op.Producer)
	}
	assert.Equal(t, []uint8{0, 1, 0, 0, 2, 2, 0, 2, 0, 0}, producers)
}

func TestCosts(t *testing.T) {
	for text, cost := range map[string]Cost{
		"v_add_f32 v0, v0, v0":                   CostPlain,
		"v_fmac_f32 v0, v0, v0":                  CostFMA32,
		"v_pk_mul_f32 v[0:1], v[0:1], v[0:1]":    CostPacked32,
		"v_mad_u64_u32 v[0:1], vcc, v0, v0, 0":   CostMul32,
		"v_cmp_gt_u64 vcc, 0, v[0:1]":            CostInt64,
		"v_exp_f16 v0, v0":                       CostTrans,
		"v_cvt_f32_f64 v0, v[0:1]":               CostAdd64,
		"v_fma_f64 v[0:1], v[0:1], v[0:1], -1.0": CostMul64,
		"v_rsq_f64 v[0:1], v[0:1]":               CostTrans64,
		"s_or_saveexec_b64 s[0:1], -1":           CostSlowScalar,
	} {
		assert.Equal(t, cost, newRig(t).load(gfx942, text).start.Cost, text)
	}
}

func TestCodeThatCannotRunFaultsOnlyWhenReached(t *testing.T) {
	r := newRig(t).load(gfx942, "s_cbranch_scc0 1; .long 0xffffffff")
	r.run()
	require.NoError(t, r.Fault)
	r.SCC = true
	r.run()
	assert.ErrorIs(t, r.Fault, isa.ErrUnknown)

	// Zeros are instructions, up to the end of the allocation.
	r.reset()
	r.start = r.Program.At(r.code.Base + 2048)
	r.run()
	var fault *vm.PageFault
	require.ErrorAs(t, r.Fault, &fault)
	assert.Equal(t, r.code.Base.Add(memory.PageSize), fault.Addr)
}

func TestAJumpIntoEndlessZerosFaults(t *testing.T) {
	r := newRig(t).load(gfx942, "s_nop 0")
	zeros, err := r.Program.Space.Alloc(sim.GiB, sim.Host, vm.Simulated)
	require.NoError(t, err)
	r.start = r.Program.At(zeros.Base)
	r.run()
	assert.ErrorContains(t, r.Fault, "runs on for more than")
}

// Threads share a program while it decodes a callee and makes plans for other modes.
func TestThreadsShareAProgram(t *testing.T) {
	r := newRig(t).load(gfx900, "s_setpc_b64 s[2:3]; v_add_f32 v0, 1.0, v2")
	var threads sync.WaitGroup
	for rounding, want := range []uint32{0x3f800000, 0x3f800001, 0x3f800000, 0x3f800000} {
		r.reset()
		own, w := *r, *r.Wave
		own.Wave, w.Env, w.Mode = &w, new(Env), usualMode|uint32(rounding)
		w.S[2], w.S[3], w.V[2][9] = uint32(r.code.Base+4), uint32(r.code.Base>>32), 1
		threads.Go(func() {
			own.run()
			assert.Equal(t, want, w.V[0][9])
		})
	}
	threads.Wait()
}
