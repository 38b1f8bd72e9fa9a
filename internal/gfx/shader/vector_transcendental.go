package shader

import (
	"math"
	"math/big"
	"sync"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

func reciprocal(a float64) float64     { return 1 / a }
func reciprocalRoot(a float64) float64 { return 1 / math.Sqrt(a) }

// transcendental32 takes and gives no denormals, in any mode.
func transcendental32(f func(float64) float64) *routine {
	return float1(f32, func(a float64) float64 { return f32.flushed(f(f32.flushed(a))) }).
		ignoringMode().costs(CostTrans).counts(1)
}

func transcendental64(f func(float64) float64) *routine {
	return float1(f64, f).costs(CostTrans64).counts(1)
}

// bounded replaces the infinities of a function.
func bounded(f func(float64) float64, limit float64) func(float64) float64 {
	return func(a float64) float64 {
		a = f(a)
		if math.IsInf(a, 0) {
			return math.Copysign(limit, a)
		}
		return a
	}
}

func (v vectorTable) transcendentals() {
	v.def(transcendental32(reciprocal), "v_rcp_f32", "v_rcp_iflag_f32")
	v.def(transcendental32(ieee.Rsq32), "v_rsq_f32")
	v.def(transcendental32(math.Sqrt), "v_sqrt_f32")
	v.def(transcendental32(ieee.Exp2), "v_exp_f32", "v_exp_legacy_f32")
	v.def(transcendental32(ieee.Log2), "v_log_f32", "v_log_legacy_f32")
	v.def(float1(f32, ieee.SinTurns).costs(CostTrans).counts(1), "v_sin_f32")
	v.def(float1(f32, ieee.CosTurns).costs(CostTrans).counts(1), "v_cos_f32")
	v.def(transcendental64(reciprocal), "v_rcp_f64")
	v.def(transcendental64(reciprocalRoot), "v_rsq_f64")
	v.def(transcendental64(math.Sqrt), "v_sqrt_f64")

	// v_rcp_f16, v_rsq_f16, v_sqrt_f16, v_exp_f16, v_log_f16, v_sin_f16 and v_cos_f16 go through f32.
	for _, prefix := range []string{"v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_"} {
		r := v.routines[prefix+"f32"]
		v.compose(r.as(func(p *planner) {
			p.result(p.apply(f32ToF16, p.emit(r, p.apply(f16ToF32, p.source(0, f16)))), f16)
		}), prefix+"f16")
	}

	v.def(transcendental32(bounded(reciprocal, math.MaxFloat32)), "v_rcp_clamp_f32")
	v.def(transcendental32(bounded(ieee.Rsq32, math.MaxFloat32)), "v_rsq_clamp_f32")
	v.def(transcendental32(bounded(ieee.Log2, math.MaxFloat32)), "v_log_clamp_f32")
	v.def(transcendental32(bounded(reciprocal, 0)), "v_rcp_legacy_f32")
	v.def(transcendental32(bounded(ieee.Rsq32, 0)), "v_rsq_legacy_f32")
	v.def(transcendental64(bounded(reciprocal, math.MaxFloat64)), "v_rcp_clamp_f64")
	v.def(transcendental64(bounded(reciprocalRoot, math.MaxFloat64)), "v_rsq_clamp_f64")

	v.def(newRoutine(trigSegment, f64, f64, b32).costs(CostTrans64), "v_trig_preop_f64")
}

// trigSegment returns the b-th run of 53 bits of 2/π that matter in reducing the angle a.
func trigSegment(_ *lane, a, b, _ uint64) uint64 {
	exponent := f64.Exponent(a)
	skip := 53*int(b&31) + max(exponent-1077, 0)
	return trigSegments()[min(skip, twoOverPiBits)][bit(exponent >= 1968)]
}

const twoOverPiBits = 1201

// trigSegments has the run that follows each number of bits: as it is, and times 2 to the 128 for the largest angles.
var trigSegments = sync.OnceValue(func() *[twoOverPiBits + 1][2]uint64 {
	const length = 53
	var segments [twoOverPiBits + 1][2]uint64
	digits, run := twoOverPi(), uint64(0)
	for skip := twoOverPiBits - 1; skip >= 0; skip-- {
		run = run>>1 | uint64(digits.Bit(twoOverPiBits-1-skip))<<(length-1)
		for i, scale := range [...]int{0, 128} {
			segments[skip][i] = f64.Scale(float64(run), scale-length-skip, ieee.TowardZero)
		}
	}
	return &segments
})

// twoOverPi returns hardware's table of the bits of 2/π, here from Machin's formula.
func twoOverPi() *big.Int {
	const precision = twoOverPiBits + 64
	arccot := func(x, factor int64) *big.Int {
		sum, power := new(big.Int), new(big.Int).Lsh(big.NewInt(factor*x), precision)
		for n := int64(1); power.Sign() != 0; n += 2 {
			power.Quo(power, big.NewInt(-x*x))
			sum.Sub(sum, new(big.Int).Quo(power, big.NewInt(n)))
		}
		return sum
	}
	pi := new(big.Int).Sub(arccot(5, 16), arccot(239, 4))
	return pi.Quo(new(big.Int).Lsh(big.NewInt(2), precision+twoOverPiBits), pi)
}
