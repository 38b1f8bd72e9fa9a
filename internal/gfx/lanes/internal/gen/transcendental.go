//go:build avo

package main

import (
	"math"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

func horner(coefficients []float64, x vec) vec {
	var sum vec
	for _, c := range slices.Backward(coefficients) {
		if sum == nil {
			sum = load(kd(c))
			continue
		}
		ctx.VFMADD213PD(kd(c), x, sum)
	}
	return sum
}

// The functions of package ieee, step for step.

func exp2(a vec) quads {
	a = ps.max(ps.min(a, kf(ieee.Exp2Limit)), kf(-ieee.Exp2Limit))
	return widen(ctx.VCVTPS2PD, a).each(func(x vec) vec {
		n := pd.round(x, nearest)
		return op2(ctx.VPADDQ)(horner(ieee.Exp2Series, pd.sub(x, n)), shl64By(pd.add(n, kd(3<<51)), 52))
	})
}

func log2(a vec) quads {
	n := sarBy(sub(a, kf(ieee.Log2Split)), 23)
	return widen(ctx.VCVTPS2PD, sub(a, shlBy(n, 23))).with(widen(ctx.VCVTDQ2PD, n), func(m, n vec) vec {
		s := pd.div(pd.sub(m, kd(1)), pd.add(m, kd(1)))
		return pd.fma(horner(ieee.Log2Series, pd.mul(s, s)), s, n)
	})
}

func sine(a vec, reduce func(x, magnitude vec) vec) vec {
	return narrow(toSingle, widen(ctx.VCVTPS2PD, ps.sub(a, ps.round(a, nearest))).each(func(x vec) vec {
		x = reduce(x, and(x, k64(math.MaxInt64)))
		return pd.mul(horner(ieee.SinSeries, pd.mul(x, x)), x)
	}))
}

func transcendentalRoutines() {
	notPositiveNormal := func(a vec) vec { return outside(a, 0x00800000, 0x7f7fffff) }
	notFinite := func(a vec) vec { return greater(and(a, k(sign-1)), k(0x7f7fffff)) }
	define := func(prefix string, f func(a vec) (d, left vec)) {
		f32.define(prefix, 1, func(x []vec) (d, _, left vec) { d, left = f(x[0]); return d, nil, left })
	}
	f32.unary("v_rcp_", func(a vec) vec { return flush32(ps.div(kf(1), flush32(a))) })
	f32.unary("v_sqrt_", func(a vec) vec { return ps.sqrt(flush32(a)) })
	f32.unary("v_rsq_", func(a vec) vec {
		x := flush32(a)
		root := ps.sqrt(x)
		y := ps.div(kf(1), root)
		rootError := ps.mul(ps.fnma(root, root, x), y)
		corrected := ps.fma(ps.fma(rootError, ps.mul(y, kf(-0.5)), ps.fnma(root, y, kf(1))), y, y)
		return choose(notPositiveNormal(x), y, corrected)
	})
	define("v_exp_", func(a vec) (d, left vec) {
		return flush32(narrow(toSingle, exp2(a))), ps.compare(a, a, isUnordered)
	})
	f32.unary("v_log_", func(a vec) vec {
		x := flush32(a)
		// Of a negative number, an infinity or a NaN, the square root is what the logarithm is.
		special := choose(ps.compare(x, k(0), isEqual), kf(float32(math.Inf(-1))), ps.sqrt(x))
		return choose(notPositiveNormal(x), special, narrow(toSingle, log2(x)))
	})
	define("v_sin_", func(a vec) (d, left vec) {
		d = sine(a, func(x, magnitude vec) vec {
			return or(pd.min(magnitude, pd.sub(kd(0.5), magnitude)), xor(x, magnitude))
		})
		return choose(ps.compare(a, k(0), isEqual), a, d), notFinite(a)
	})
	define("v_cos_", func(a vec) (d, left vec) {
		return sine(a, func(_, magnitude vec) vec { return pd.sub(kd(0.25), magnitude) }), notFinite(a)
	})
	f64.unary("v_rcp_", func(a vec) vec { return pd.div(kd(1), a) })
	f64.unary("v_sqrt_", pd.sqrt)
	f64.unary("v_rsq_", func(a vec) vec { return pd.div(kd(1), pd.sqrt(a)) })
}
