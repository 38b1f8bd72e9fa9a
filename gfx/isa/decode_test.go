package isa

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests cover what printing cannot show: the meaning that Decode gives to an encoding.

// place is where an operand is, without its type or modifiers.
type place struct {
	kind  Kind
	reg   Reg
	count uint8
}

func at(o Operand) place { return place{o.Kind, o.Reg, o.Count} }

func TestSemanticNamesAreGFX9s(t *testing.T) {
	for _, c := range []struct {
		target         Target
		name, semantic string
	}{
		{GFX700, "v_add_i32", "v_add_co_u32"}, {GFX803, "v_add_u32", "v_add_co_u32"}, {GFX900, "v_add_u32", "v_add_u32"},
		{GFX803, "v_addc_u32", "v_addc_co_u32"}, {GFX1030, "v_add_co_ci_u32", "v_addc_co_u32"},
		{GFX803, "v_mad_f16", "v_mad_legacy_f16"}, {GFX1100, "v_add_nc_u32", "v_add_u32"},
		{GFX1100, "s_load_b128", "s_load_dwordx4"}, {GFX1100, "global_load_b32", "global_load_dword"},
		{GFX1100, "ds_load_2addr_b32", "ds_read2_b32"}, {GFX1100, "s_and_not1_b32", "s_andn2_b32"},
		{GFX1100, "v_dual_cndmask_b32", "v_cndmask_b32"}, {GFX90A, "v_mfma_f32_32x32x8f16", "v_mfma_f32_32x32x8_f16"},
	} {
		op := decodeCase(t, c.target, c.name).Op
		assert.Equal(t, [2]string{c.name, c.semantic}, [2]string{op.Name, op.Semantic})
	}
}

func TestOpcodesAreListedOnceEach(t *testing.T) {
	for _, target := range Targets() {
		all := Opcodes(target)
		require.Greater(t, len(all), 800)
		for i, op := range all[1:] {
			assert.Less(t, all[i].Name, op.Name)
		}
	}
}

func TestScalarRegistersHaveOneNumbering(t *testing.T) {
	assert.Equal(t, M0, decodeCase(t, GFX1030, "s_mov_b32 m0").Dst.Reg)
	in := decodeCase(t, GFX1100, "s_mov_b32 m0, null")
	assert.Equal(t, []Reg{M0, Null}, []Reg{in.Dst.Reg, in.Src[0].Reg})
	for _, target := range []Target{GFX700, GFX803} {
		want := Reg(target.sgprs())
		assert.Equal(t, want, decodeCase(t, target, "s_mov_b32 flat_scratch_lo").Dst.Reg)
	}
}

func TestImplicitOperands(t *testing.T) {
	in := decodeCase(t, GFX803, "v_addc_u32")
	assert.Equal(t, []place{{SGPR, VCC, 2}, {SGPR, VCC, 2}}, []place{at(in.SDst), at(in.Src[2])})
	in = decodeCase(t, GFX1030, "v_add_co_ci_u32")
	assert.Equal(t, []place{{SGPR, VCC, 1}, {SGPR, VCC, 1}}, []place{at(in.SDst), at(in.Src[2])})

	assert.Equal(t, place{SGPR, VCC, 2}, at(decodeCase(t, GFX900, "v_cmpx_eq_u32").SDst))
	assert.Equal(t, place{SGPR, Exec, 1}, at(decodeCase(t, GFX1030, "v_cmpx_eq_u32").SDst))
	assert.Equal(t, place{VGPR, 1, 1}, at(decodeCase(t, GFX906, "v_fmac_f32").Src[2]))

	pi := uint64(math.Float32bits(math.Pi))
	in = decodeCase(t, GFX900, "v_madmk_f32")
	assert.Equal(t, pi, in.Src[1].Value)
	assert.Equal(t, place{VGPR, 2, 1}, at(in.Src[2]))
	assert.Equal(t, pi, decodeCase(t, GFX900, "v_madak_f32").Src[2].Value)

	in = decodeCase(t, GFX1100, "v_dual_cndmask_b32")
	assert.Equal(t, []place{{SGPR, VCC, 1}, {VGPR, 5, 1}}, []place{at(in.Src[2]), at(in.Y.Dst)})
	assert.Equal(t, pi, in.Y.Src[2].Value)
}

func TestConstantsFollowTheOperandType(t *testing.T) {
	assert.EqualValues(t, 0x3c00, decodeCase(t, GFX900, "v_add_f16").Src[0].Value)
	assert.Equal(t, math.Float64bits(1), decodeCase(t, GFX900, "v_add_f64").Src[1].Value)
	assert.Equal(t, math.Float64bits(3.125), decodeCase(t, GFX900, "v_rcp_f64").Src[0].Value)
	assert.EqualValues(t, math.Float32bits(1), decodeCase(t, GFX90A, "v_pk_fma_f32").Src[1].Value)
	assert.EqualValues(t, uint64(0x80000000), decodeCase(t, GFX900, "s_mov_b64").Src[0].Value)

	in := decodeCase(t, GFX900, "s_ashr_i64")
	assert.Equal(t, []uint64{0xffffffff80000000, 0xfffffffe}, []uint64{in.Src[0].Value, in.Src[1].Value})
	in = decodeCase(t, GFX900, "v_mad_mix_f32")
	assert.Equal(t, []uint64{0x3c00, 0x3f800000}, []uint64{in.Src[1].Value, in.Src[2].Value})

	assert.EqualValues(t, 0x8000, decodeCase(t, GFX900, "s_cmpk_lt_u32").Imm)
	assert.EqualValues(t, -0x8000, decodeCase(t, GFX900, "s_cmpk_lt_i32").Imm)
}

func TestWaitCounts(t *testing.T) {
	assert.Equal(t, Waitcnt{3, NoWait, NoWait, NoWait, NoWait}, decodeCase(t, GFX700, "s_waitcnt").Wait)
	assert.Equal(t, Waitcnt{40, NoWait, 0, NoWait, NoWait}, decodeCase(t, GFX900, "s_waitcnt").Wait)
	assert.Equal(t, Waitcnt{5, NoWait, 2, NoWait, NoWait}, decodeCase(t, GFX1100, "s_waitcnt").Wait)
	assert.Equal(t, Waitcnt{NoWait, NoWait, NoWait, 0, NoWait}, decodeCase(t, GFX1030, "s_waitcnt_vscnt").Wait)
}

func TestVectorModifiers(t *testing.T) {
	in := decodeCase(t, GFX900, "v_add_u32_sdwa")
	assert.Equal(t, Operand{Kind: SGPR, Count: 1, Reg: 2, Sel: Byte2, Sext: true}, in.Src[0])
	assert.Equal(t, []Select{Word1, Dword}, []Select{in.Dst.Sel, in.Src[1].Sel})
	assert.Equal(t, UnusedPreserve, in.DstUnused)

	assert.Equal(t, DPP{Ctrl: 0x111, RowMask: 0xa, BankMask: 3, BoundCtrl: true}, decodeCase(t, GFX900, "v_add_f32_dpp").DPP)

	in = decodeCase(t, GFX900, "v_pk_add_f16")
	assert.Equal(t, []uint8{0b01, 0b10}, []uint8{in.OpSel, in.OpSelHi & 3})
	assert.Equal(t, []bool{false, true}, []bool{in.Src[0].NegHi, in.Src[1].NegHi})
	assert.EqualValues(t, 0b111, decodeCase(t, GFX942, "v_dot2_f32_f16").OpSelHi)
	assert.EqualValues(t, 0b1010, decodeCase(t, GFX900, "v_mad_u16").OpSel)
}

// The RDNA3 manual, "16-bit Math and VGPRs": bit 7 of a short format's register is the half.
func TestGFX11HalfRegisters(t *testing.T) {
	in, err := Decode(GFX1100, 32, dwords(0x650a0581))
	require.NoError(t, err)
	assert.Equal(t, "v_add_f16_e32 v5.h, v1.h, v2.l", in.String())
	assert.EqualValues(t, 0b1001, in.OpSel)
}

func TestMatrixOperands(t *testing.T) {
	in := decodeCase(t, GFX908, "v_mfma_f32_4x4x1f32")
	assert.Equal(t, []uint8{1, 9, 3, 0, 0}, []uint8{in.CBSZ, in.ABID, in.BLGP, in.OpSel, in.OpSelHi})
	assert.False(t, in.Clamp || in.Src[0].Neg || in.Src[0].NegHi)
}

func TestMemoryOperands(t *testing.T) {
	assert.EqualValues(t, 9*4, decodeCase(t, GFX700, "s_load_dwordx2").Offset)
	assert.EqualValues(t, 0x12345*4, decodeCase(t, GFX700, "s_load_dword s1").Offset)
	assert.False(t, decodeCase(t, GFX1030, "s_load_dword").SOffset.Present())

	in := decodeCase(t, GFX900, "global_load_dwordx2")
	assert.Equal(t, []place{{VGPR, 0, 2}, {VGPR, 2, 1}, {SGPR, 4, 2}}, []place{at(in.Dst), at(in.Addr), at(in.Base)})
	assert.EqualValues(t, -8, in.Offset)

	in = decodeCase(t, GFX900, "global_atomic_add")
	assert.Equal(t, []place{{}, {VGPR, 4, 1}, {}}, []place{at(in.Dst), at(in.Data), at(in.Base)})
	in = decodeCase(t, GFX900, "buffer_atomic_cmpswap")
	assert.Equal(t, []place{{VGPR, 4, 1}, {VGPR, 4, 2}, {VGPR, 0, 2}}, []place{at(in.Dst), at(in.Data), at(in.Addr)})
	assert.Equal(t, place{VGPR, 3, 1}, at(decodeCase(t, GFX900, "ds_gws_barrier").Data))

	for _, in := range []Inst{decodeCase(t, GFX900, "buffer_load_dword"), decodeCase(t, GFX942, "global_load_lds_dword")} {
		assert.True(t, in.LDS && !in.Dst.Present(), in.String())
	}
}

func TestBufferFormatsSplitAlike(t *testing.T) {
	const format32, float = 4, 7
	for _, target := range []Target{GFX700, GFX1100} {
		data, number := target.SplitBufferFormat(decodeCase(t, target, "tbuffer_load_format_x").BufFormat)
		assert.Equal(t, []uint8{format32, float}, []uint8{data, number})
	}
}
