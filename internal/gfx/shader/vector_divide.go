package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// Compilers divide by Newton's method. v_div_scale first brings numerator and denominator into a
// range where no term is denormal, v_div_fmas undoes that in the last step, and v_div_fixup
// handles zeros, infinities and NaNs.
//
// The manuals' pseudocode does not add up to a division: it scales a huge denominator further up,
// has v_div_fmas scale one way only and by half the exponent, and tests the denominator for an
// overflow of the quotient. Those three are corrected here, and a test holds the sequence to IEEE.
func (v vectorTable) division() {
	v.def(divideScale(f32, 96, 64), "v_div_scale_f32")
	v.def(divideScale(f64, 768, 128).costs(CostMul64), "v_div_scale_f64")
	v.def(divideFMA(f32, 64).costs(CostFMA32), "v_div_fmas_f32")
	v.def(divideFMA(f64, 128).costs(CostMul64), "v_div_fmas_f64")
	v.def(divideFixup(f16), "v_div_fixup_f16", "v_div_fixup_legacy_f16")
	v.def(divideFixup(f32), "v_div_fixup_f32")
	v.def(divideFixup(f64).costs(CostMul64), "v_div_fixup_f64")
}

// divideScale scales its first source, which is the denominator or the numerator, by 2 to the
// power of ±step. The mask says that the quotient will need scaling back.
func divideScale(n number, reach, step int) *routine {
	leastNormal := n.Float(1 << n.Mantissa)
	return newRoutine(func(x *lane, a, denominator, numerator uint64) uint64 {
		d, u := math.Abs(n.Float(denominator)), math.Abs(n.Float(numerator))
		hugeDenominator, tinyQuotient := 1/d < leastNormal, u/d < leastNormal
		var scale int
		switch {
		case d == 0 || u == 0:
			return n.NaN()
		case n.Exponent(numerator)-n.Exponent(denominator) >= reach:
			x.out, scale = true, step*int(bit(a == denominator))
		case d < leastNormal:
			scale = step
		case hugeDenominator && tinyQuotient:
			x.out, scale = true, -step*int(bit(a == denominator))
		case hugeDenominator:
			scale = -step
		case tinyQuotient:
			x.out, scale = true, step*int(bit(a == numerator))
		case n.Exponent(numerator) <= n.Mantissa+int(bit(n == f64)):
			scale = step
		}
		if scale == 0 {
			return a
		}
		return n.Scale(n.Float(a), scale, ieee.Nearest)
	}, n, n, n, n)
}

// divideFMA scales a large quotient up and a small one down, in the lanes of VCC.
func divideFMA(n number, step int) *routine {
	return newRoutine(func(x *lane, a, b, quotient uint64) uint64 {
		scale := step * int(bit(x.in))
		if n.Exponent(quotient) <= n.Bias {
			scale = -scale
		}
		return n.ScaledFMA(n.Float(a), n.Float(b), n.Float(quotient), scale, n.rounding(x.mode))
	}, n, n, n, n).withMask().ignoringMode().counts(2)
}

func divideFixup(n number) *routine {
	return newRoutine(func(x *lane, quotient, denominator, numerator uint64) uint64 {
		d, u := n.Float(denominator), n.Float(numerator)
		sign := (denominator ^ numerator) & n.Sign()
		beyond := func(exponent int) uint64 { return n.Scale(n.Float(sign|1), exponent, n.rounding(x.mode)) }
		switch {
		case math.IsNaN(u / d):
			return n.Propagate(u, d, 0)
		case d == 0 || math.IsInf(u, 0):
			return sign | n.Inf()
		case u == 0 || math.IsInf(d, 0):
			return sign
		case n == f16:
		case n.Exponent(numerator)-n.Exponent(denominator) < -n.Bias-n.Mantissa:
			return beyond(-2)
		case quotient&n.Inf() == n.Inf():
			return beyond(4 * n.Bias)
		}
		return sign | quotient&(n.Sign()-1)
	}, n, n, n, n)
}
