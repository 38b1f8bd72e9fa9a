//go:build avo

package main

import "math"

func conversionRoutines() {
	unary("v_cvt_f32_i32", toFloat)
	unary("v_cvt_f32_u32", func(a vec) vec { return ps.fma(toFloat(shrBy(a, 16)), kf(1<<16), toFloat(low16(a))) })
	for i := range uint8(4) {
		unary("v_cvt_f32_ubyte"+string('0'+rune(i)), func(a vec) vec { return toFloat(bits(a, 8*i, 8, false)) })
	}
	// The host gives the least integer for whatever is out of range.
	toSigned := func(a vec) vec {
		return and(xor(truncated(a), ps.compare(a, kf(1<<31), isAtLeast)), ps.compare(a, a, isOrdered))
	}
	f32.unary("v_cvt_i32_", toSigned)
	f32.unary("v_cvt_flr_i32_", func(a vec) vec { return toSigned(ps.round(a, down)) })
	f32.unary("v_cvt_u32_", func(a vec) vec {
		a = ps.max(a, k(0))
		low := truncated(a)
		return or(or(low, and(truncated(ps.sub(a, kf(1<<31))), sarBy(low, 31))), ps.compare(a, kf(1<<32), isAtLeast))
	})

	unary("bf16_to_f32", func(a vec) vec { return shlBy(a, 16) })
	toBF16 := func(a vec) vec { return shrBy(add(add(a, k(0x7fff)), bits(a, 16, 1, false)), 16) }
	f32.define("bf16_from_", 1, func(x []vec) (d, _, left vec) { return toBF16(x[0]), nil, ps.compare(x[0], x[0], isUnordered) })
	f32.define("v_cvt_pk_bf16_", 2, func(x []vec) (d, _, left vec) {
		return or(toBF16(x[0]), shlBy(toBF16(x[1]), 16)), nil, ps.compare(x[0], x[1], isUnordered)
	})
	f32.define("v_cvt_pk_f16_", 2, func(x []vec) (d, _, left vec) {
		const largest = 65504 // what lies beyond depends on the mode
		beyond := func(a vec) vec { return greater(and(a, k(sign-1)), kf(largest)) }
		return or(toHalf(x[0], nearest), shlBy(toHalf(x[1], nearest), 16)), nil, or(beyond(x[0]), beyond(x[1]))
	})
	unary("v_cvt_f32_f16", fromHalf)
	unary("high_f16_to_f32", func(a vec) vec { return fromHalf(shrBy(a, 16)) })
	unary("v_cvt_f16_f32", func(a vec) vec { return toHalf(a, nearest) })
	binary("v_cvt_pkrtz_f16_f32", func(a, b vec) vec { return or(toHalf(a, towardZero), shlBy(toHalf(b, towardZero), 16)) })
	unary("v_cvt_f16_u16", func(a vec) vec { return toHalf(toFloat(low16(a)), nearest) })
	unary("v_cvt_f16_i16", func(a vec) vec { return toHalf(toFloat(signed16(a)), nearest) })
	smallFloatRoutines()
	for letter, limit := range map[string][2]float32{"i": {math.MinInt16, math.MaxInt16}, "u": {0, math.MaxUint16}} {
		toWord := func(a vec) vec {
			return low16(truncated(ps.min(ps.max(and(a, ps.compare(a, a, isOrdered)), kf(limit[0])), kf(limit[1]))))
		}
		unary("v_cvt_"+letter+"16_f16", func(a vec) vec { return toWord(fromHalf(a)) })
		binary("v_cvt_pk_"+letter+"16_f32", func(a, b vec) vec { return or(toWord(a), shlBy(toWord(b), 16)) })
	}

	routines["v_cvt_f64_f32"] = func(g *group) { g.set64(widen(ctx.VCVTPS2PD, g.a)) }
	routines["v_cvt_f32_f64"] = func(g *group) { g.d = narrow(toSingle, g.a64()) }
	routines["v_cvt_f64_i32"] = func(g *group) { g.set64(widen(ctx.VCVTDQ2PD, g.a)) }
	// The low dword of 2^52 + n is n.
	routines["v_cvt_f64_u32"] = func(g *group) {
		g.set64(interleave(g.a, k(0x43300000)).each(func(x vec) vec { return pd.sub(x, kd(1<<52)) }))
	}
	toInteger := func(least, most float64) body {
		return func(g *group) {
			g.d = g.a64().each(func(x vec) vec {
				x = and(x, pd.compare(x, x, isOrdered))
				return pd.add(pd.round(pd.min(pd.max(x, kd(least)), kd(most)), towardZero), kd(3<<51))
			}).lo()
		}
	}
	routines["v_cvt_i32_f64"] = toInteger(math.MinInt32, math.MaxInt32)
	routines["v_cvt_u32_f64"] = toInteger(0, math.MaxUint32)
}
