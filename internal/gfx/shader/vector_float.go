package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// The routines that plans also use for modifiers and modes.
var (
	flushF16, flushF32, flushF64 = flushing(f16, "flush_f16"), flushing(f32, "flush_f32"), flushing(f64, "flush_f64")
	clampF16, clampF32, clampF64 = clamping(f16, "clamp_f16"), clamping(f32, "clamp_f32"), clamping(f64, "clamp_f64")

	addF16, addF32, addF64 = floatSum(f16, "v_add_f16"), floatSum(f32, "v_add_f32"), floatSum(f64, "v_add_f64")
	mulF16, mulF32, mulF64 = floatProduct(f16, "v_mul_f16"), floatProduct(f32, "v_mul_f32"), floatProduct(f64, "v_mul_f64").costs(CostMul64)
)

// own drops the bits of a source that are not the number's.
func (n number) own(a uint64) uint64 { return a & (1<<n.bits - 1) }

func flushing(n number, name string) *routine {
	bare := number{bits: n.bits} // so that no rounding mode keeps it from its fast form
	return newRoutine(func(_ *lane, a, _, _ uint64) uint64 { return n.Flush(n.own(a)) }, bare, bare).named(name)
}

func clamping(n number, name string) *routine {
	return newRoutine(func(x *lane, a, _, _ uint64) uint64 {
		if !n.IsNaN(a) {
			return n.Round(min(max(n.Float(a), 0), 1), ieee.Nearest)
		}
		return n.own(a) * uint64(bit(x.mode&modeDX10Clamp == 0))
	}, n, n).named(name)
}

// floatOp makes a routine of a function that does its own rounding.
func floatOp(n number, sources int, f func(a, b, c float64, r ieee.Rounding) uint64) *routine {
	each := func(x *lane, a, b, c uint64) uint64 {
		return f(n.Float(a), n.Float(b), n.Float(c), n.rounding(x.mode))
	}
	if n == f32 { // by the host's conversion, as CPUs without AVX2 spend their time here
		value := func(x uint64) float64 { return float64(math.Float32frombits(uint32(x))) }
		each = func(x *lane, a, b, c uint64) uint64 {
			return f(value(a), value(b), value(c), ieee.Rounding(x.mode&modeRound))
		}
	}
	return newRoutine(each, n, []number{n, n, n}[:sources]...)
}

// float1 makes a routine of a function whose result is exact or approximate, and so in no rounding mode.
func float1(n number, f func(float64) float64) *routine {
	return floatOp(n, 1, func(a, _, _ float64, _ ieee.Rounding) uint64 {
		if math.IsNaN(a) {
			return n.Round(a, ieee.Nearest)
		}
		if v := f(a); !math.IsNaN(v) {
			return n.Round(v, ieee.Nearest)
		}
		return n.NaN()
	})
}

func floatSum(n number, name string) *routine {
	return floatOp(n, 2, func(a, b, _ float64, r ieee.Rounding) uint64 { return n.Add(a, b, r) }).counts(1).named(name)
}

func floatDifference(n number) *routine {
	return floatOp(n, 2, func(a, b, _ float64, r ieee.Rounding) uint64 { return subtract(n, a, b, r) }).counts(1)
}

func subtract(n number, a, b float64, r ieee.Rounding) uint64 {
	if !math.IsNaN(b) { // which keeps its sign
		b = -b
	}
	return n.Add(a, b, r)
}

func floatProduct(n number, name string) *routine {
	return floatOp(n, 2, func(a, b, _ float64, r ieee.Rounding) uint64 { return n.Mul(a, b, r) }).counts(1).named(name)
}

func fused(n number) *routine { return floatOp(n, 3, n.FMA).counts(2) }

// flushed returns a value as an instruction that never takes denormals sees it.
func (n number) flushed(v float64) float64 { return n.Float(n.Flush(n.Round(v, ieee.Nearest))) }

// unfused rounds the product before it adds, and flushes every denormal.
func unfused(n number, multiply func(a, b float64, r ieee.Rounding) uint64) *routine {
	return floatOp(n, 3, func(a, b, c float64, r ieee.Rounding) uint64 {
		product := n.Flush(multiply(n.flushed(a), n.flushed(b), r))
		return n.Flush(n.Add(n.Float(product), n.flushed(c), r))
	}).counts(2).ignoringMode()
}

// legacyProduct is DX9's, in which zero times anything is zero.
func legacyProduct(a, b float64, r ieee.Rounding) uint64 {
	if a == 0 || b == 0 {
		return 0
	}
	return f32.Mul(a, b, r)
}

func (v vectorTable) floats() {
	v.def(addF16, "v_add_f16")
	v.def(addF32, "v_add_f32")
	v.def(addF64, "v_add_f64")
	v.def(floatDifference(f16), "v_sub_f16")
	v.def(floatDifference(f32), "v_sub_f32")
	v.swapped("v_subrev_f16", "v_sub_f16")
	v.swapped("v_subrev_f32", "v_sub_f32")
	v.def(mulF16, "v_mul_f16")
	v.def(mulF32, "v_mul_f32")
	v.def(mulF64, "v_mul_f64")
	v.def(fused(f16).costs(CostFMA16), "v_fma_f16")
	v.def(fused(f16), "v_fma_legacy_f16", "v_fmac_f16", "v_fmaak_f16", "v_fmamk_f16")
	v.def(fused(f32).costs(CostFMA32), "v_fma_f32", "v_fmac_f32", "v_fmaak_f32", "v_fmamk_f32")
	v.def(fused(f64).costs(CostMul64), "v_fma_f64", "v_fmac_f64")
	v.def(unfused(f16, f16.Mul), "v_mad_f16", "v_mad_legacy_f16", "v_mac_f16", "v_madak_f16", "v_madmk_f16")
	v.def(unfused(f32, f32.Mul), "v_mad_f32", "v_mac_f32", "v_madak_f32", "v_madmk_f32")

	for suffix, n := range map[string]number{"f16": f16, "f32": f32, "f64": f64} {
		v.def(float1(n, math.Floor), "v_floor_"+suffix)
		v.def(float1(n, math.Ceil), "v_ceil_"+suffix)
		v.def(float1(n, math.Trunc), "v_trunc_"+suffix)
		v.def(float1(n, math.RoundToEven), "v_rndne_"+suffix)
		v.def(fraction(n), "v_fract_"+suffix)
		v.def(float1(n, func(a float64) float64 { m, _ := math.Frexp(a); return m }), "v_frexp_mant_"+suffix)
		v.def(loadExponent(n), "v_ldexp_"+suffix)
		v.floatOrder(n, suffix)
	}
	v.def(exponentOf(f16, b16), "v_frexp_exp_i16_f16")
	v.def(exponentOf(f32, b32), "v_frexp_exp_i32_f32")
	v.def(exponentOf(f64, b32), "v_frexp_exp_i32_f64")

	v.division()
	v.transcendentals()
	v.graphicsMaths()
}

func fraction(n number) *routine {
	almostOne := n.Round(1, ieee.Nearest) - 1
	return floatOp(n, 1, func(a, _, _ float64, r ieee.Rounding) uint64 {
		d := n.Add(a, -math.Floor(a), r)
		if d == almostOne+1 {
			return almostOne
		}
		return d
	})
}

func loadExponent(n number) *routine {
	exponent := pick(n, b16, b32, b32)
	return newRoutine(func(x *lane, a, b, _ uint64) uint64 {
		return n.Scale(n.Float(a), int(field(int32(b), 0, uint32(exponent.bits))), n.rounding(x.mode))
	}, n, n, exponent)
}

func exponentOf(n, dst number) *routine {
	return newRoutine(func(_ *lane, a, _, _ uint64) uint64 {
		_, exponent := math.Frexp(n.Float(a))
		return dst.own(uint64(exponent))
	}, dst, n)
}
