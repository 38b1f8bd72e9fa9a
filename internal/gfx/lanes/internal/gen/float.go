//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// arithmetic is the host's instructions for one precision. Like the GPU's, they return the first
// NaN among their operands, made quiet, and a negative NaN for an invalid operation.
type arithmetic struct {
	add, sub, mul, div, min, max func(a, b vec) vec
	sqrt                         func(a vec) vec
	fma, fnma                    func(a, b, c vec) vec
	round                        func(a vec, direction uint8) vec
	compare                      func(a, b vec, predicate uint8) vec
	constant                     func(float64) vec
}

var (
	ps = arithmetic{
		op2(ctx.VADDPS), op2(ctx.VSUBPS), op2(ctx.VMULPS), op2(ctx.VDIVPS), op2(ctx.VMINPS), op2(ctx.VMAXPS),
		op1(ctx.VSQRTPS), fused(ctx.VFMADD231PS), fused(ctx.VFNMADD231PS), withImmediate(either(fixed(ctx.VROUNDPS), ctx.VRNDSCALEPS)),
		op2Immediate(comparison(ctx.VCMPPS, 4)), func(v float64) vec { return kf(float32(v)) },
	}
	pd = arithmetic{
		op2(ctx.VADDPD), op2(ctx.VSUBPD), op2(ctx.VMULPD), op2(ctx.VDIVPD), op2(ctx.VMINPD), op2(ctx.VMAXPD),
		op1(ctx.VSQRTPD), fused(ctx.VFMADD231PD), fused(ctx.VFNMADD231PD), withImmediate(either(fixed(ctx.VROUNDPD), ctx.VRNDSCALEPD)),
		op2Immediate(comparison(ctx.VCMPPD, 8)), kd,
	}
)

// The predicates of compare, and the directions of round.
const (
	isEqual, isLess, isAtMost, isUnordered, isOrdered, isDifferent, isAtLeast = 0, 1, 2, 3, 7, 12, 13

	nearest, down, up, towardZero = 0, 1, 2, 3
)

// precision is how a format's operands become host values, and back.
type precision struct {
	arithmetic
	*ieee.Format
	suffix string
	packed bool // two values to a lane
}

var (
	f16  = precision{ps, ieee.F16, "f16", false}
	f32  = precision{ps, ieee.F32, "f32", false}
	f64  = precision{pd, ieee.F64, "f64", false}
	pk16 = precision{ps, ieee.F16, "f16", true}
)

// values are the host vectors that hold a group of lanes: one of f32, or two of f64 or of packed f16.
type values []vec

func (p precision) read(lo, hi vec) values {
	if p.packed {
		return values{op1(ctx.VCVTPH2PS)(lo), op1(ctx.VCVTPH2PS)(lo.(operand.Mem).Offset(2 * groupLanes()))}
	}
	switch p.Bits {
	case 16:
		return values{fromHalf(lo)}
	case 32:
		return values{load(lo)}
	}
	q := interleave(lo, hi)
	return q[:]
}

func (p precision) write(g *group, v values) {
	if p.packed {
		g.d = joined(func(ops ...operand.Op) { ctx.VCVTPS2PH(operand.U8(nearest), ops[0], ops[1]) }, quads(v))
		return
	}
	switch p.Bits {
	case 16:
		g.d = toHalf(v[0], nearest)
	case 32:
		g.d = v[0]
	default:
		g.set64(quads(v))
	}
}

// signs gathers the results of a comparison.
func (v values) signs() vec {
	if len(v) == 1 {
		return v[0]
	}
	return quads(v).hi()
}

// define adds a routine of n operands, all of this precision. f returns any of a result, a
// comparison's outcome and the lanes that it leaves.
func (p precision) define(prefix string, n int, f func(x []vec) (d, out, left vec)) {
	routines[prefix+p.suffix] = func(g *group) {
		var operands []values
		for _, source := range [][2]vec{{g.a, g.aHi}, {g.b, g.bHi}, {g.c, g.cHi}}[:n] {
			operands = append(operands, p.read(source[0], source[1]))
		}
		var ds, outs, lefts values
		for i := range operands[0] {
			var x []vec
			for _, o := range operands {
				x = append(x, o[i])
			}
			d, out, left := f(x)
			ds = append(ds, d)
			outs = append(outs, out)
			lefts = append(lefts, left)
		}
		if ds[0] != nil {
			p.write(g, ds)
		}
		if outs[0] != nil {
			g.out = outs.signs()
		}
		if lefts[0] != nil {
			g.left = lefts.signs()
		}
	}
}

func (p precision) unary(prefix string, f func(a vec) vec) {
	p.define(prefix, 1, func(x []vec) (d, _, _ vec) { return f(x[0]), nil, nil })
}

func (p precision) binary(prefix string, f func(a, b vec) vec) {
	p.define(prefix, 2, func(x []vec) (d, _, _ vec) { return f(x[0], x[1]), nil, nil })
}

func (p precision) ternary(prefix string, f func(a, b, c vec) vec) {
	p.define(prefix, 3, func(x []vec) (d, _, _ vec) { return f(x[0], x[1], x[2]), nil, nil })
}

// top returns the dword of an operand that has the sign and exponent.
func (p precision) top(lo, hi vec) vec {
	if p.Bits == 64 {
		return hi
	}
	return lo
}

// inTop moves a mask of the format's bits to their place in that dword.
func (p precision) inTop(mask uint64) uint32 { return uint32(mask >> max(p.Bits-32, 0)) }

func (p precision) exponent(top vec) vec {
	return bits(top, uint8(p.Mantissa%32), uint8(p.Bits-1-p.Mantissa), false)
}

// setTop makes the result the first source with another top dword.
func (p precision) setTop(g *group, top vec) {
	switch p.Bits {
	case 16:
		g.d = low16(top)
	case 32:
		g.d = top
	default:
		g.d, g.dHi = g.a, top
	}
}

func fromHalf(a vec) vec {
	if wide {
		packed := ctx.YMM()
		ctx.VPMOVDW(load(a), packed)
		return op1(ctx.VCVTPH2PS)(packed)
	}
	packed := permuteQuads(shuffleBytes(a, twice(0x0d0c090805040100, 0)), 0x08)
	lo := ctx.YMM()
	ctx.VMOVDQU(packed, lo)
	return op1(ctx.VCVTPH2PS)(lo.AsX())
}

func toHalf(a vec, direction uint8) vec {
	packed := lowerHalf(vector())
	ctx.VCVTPS2PH(operand.U8(direction), load(a), packed)
	return op1(ctx.VPMOVZXWD)(packed)
}

func flush32(a vec) vec {
	a = load(a)
	return andNot(a, shrBy(equal(and(a, k(0x7f800000)), k(0)), 1))
}

func flush16(a vec) vec { return andNot(a, shrBy(equal(and(a, k(0x7c00)), k(0)), 17)) }

func floatRoutines() {
	for _, p := range []precision{f16, f32, f64} {
		p.basicRoutines()
		p.orderRoutines()
		p.exponentRoutines()
		p.classRoutine()
	}
	f32.divisionRoutines(96)
	f64.divisionRoutines(768)
	multiplyAddRoutines()
	transcendentalRoutines()
	conversionRoutines()
}

func (p precision) basicRoutines() {
	// f32 has over twice the digits of f16, so rounding a sum or product twice does no harm.
	p.binary("v_add_", p.add)
	p.binary("v_mul_", p.mul)
	if p.Bits < 64 {
		p.binary("v_sub_", p.sub)
	}
	for prefix, direction := range map[string]uint8{"v_rndne_": nearest, "v_floor_": down, "v_ceil_": up, "v_trunc_": towardZero} {
		p.unary(prefix, func(a vec) vec { return p.round(a, direction) })
	}
	almostOne := p.Float(p.Round(1, ieee.Nearest) - 1)
	p.unary("v_fract_", func(a vec) vec { return p.min(p.constant(almostOne), p.sub(a, p.round(a, down))) })
	routines["flush_"+p.suffix] = func(g *group) {
		top := load(p.top(g.a, g.aHi))
		denormal := equal(and(top, k(p.inTop(p.Inf()))), k(0))
		p.setTop(g, andNot(top, and(denormal, k(p.inTop(p.Sign()-1)))))
		if p.Bits == 64 {
			g.d = andNot(g.a, denormal)
		}
	}
}

func (p precision) orderRoutines() {
	// The host returns its second operand for two zeros, so both orders together settle the sign.
	least := func(a, b vec) vec { return or(p.min(a, b), p.min(b, a)) }
	most := func(a, b vec) vec { return and(p.max(a, b), p.max(b, a)) }
	nan := func(a, b vec) vec { return p.compare(a, b, isUnordered) }
	p.define("v_min_", 2, func(x []vec) (d, _, left vec) { return least(x[0], x[1]), nil, nan(x[0], x[1]) })
	p.define("v_max_", 2, func(x []vec) (d, _, left vec) { return most(x[0], x[1]), nil, nan(x[0], x[1]) })
	p.define("clamp_", 1, func(x []vec) (d, _, left vec) {
		return p.min(p.max(x[0], k(0)), p.constant(1)), nil, nan(x[0], x[0])
	})
	for prefix, predicate := range map[string]uint8{
		"v_cmp_lt_": isLess, "v_cmp_eq_": isEqual, "v_cmp_le_": isAtMost, "v_cmp_lg_": isDifferent, "v_cmp_o_": isOrdered,
	} {
		p.define(prefix, 2, func(x []vec) (_, out, _ vec) { return nil, p.compare(x[0], x[1], predicate), nil })
	}
	if p.Bits == 64 {
		return
	}
	three := ofThree(least, most)
	three["v_med3_"] = func(a, b, c vec) vec { // by the manual's cases, which tell in the sign of a zero
		largest := p.max(p.max(a, b), c)
		isA := p.compare(largest, a, isEqual)
		return most(choose(isA, b, a), choose(or(isA, p.compare(largest, b, isEqual)), c, b))
	}
	for prefix, f := range three {
		p.define(prefix, 3, func(x []vec) (d, _, left vec) {
			return f(x[0], x[1], x[2]), nil, or(nan(x[0], x[1]), nan(x[2], x[2]))
		})
	}
}

// isZero tests an operand's bits.
func (p precision) isZero(lo, hi vec) vec {
	magnitude := and(p.top(lo, hi), k(p.inTop(p.Sign()-1)))
	if p.Bits == 64 {
		magnitude = or(magnitude, lo)
	}
	return equal(magnitude, k(0))
}

// exponentRoutines work on the bits of zeros and normal numbers, and leave the rest.
func (p precision) exponentRoutines() {
	shift, largest := uint8(p.Mantissa%32), uint32(2*p.Bias)
	routines["v_ldexp_"+p.suffix] = func(g *group) {
		top := p.top(g.a, g.aHi)
		n := g.b
		zero := p.isZero(g.a, g.aHi)
		if p.Bits == 16 {
			n = signed16(n)
		}
		e := p.exponent(top)
		g.left = andNot(or(outside(e, 1, largest), outside(add(e, n), 1, largest)), zero)
		p.setTop(g, add(andNot(shlBy(n, shift), zero), top))
	}
	routines["v_frexp_mant_"+p.suffix] = func(g *group) {
		top, zero := p.top(g.a, g.aHi), p.isZero(g.a, g.aHi)
		g.left = andNot(outside(p.exponent(top), 1, largest), zero)
		p.setTop(g, or(and(top, k(^p.inTop(p.Inf()))), andNot(k(uint32(p.Bias-1)<<shift), zero)))
	}
	routines[fmt.Sprintf("v_frexp_exp_i%d_%s", min(p.Bits, 32), p.suffix)] = func(g *group) {
		e, zero := p.exponent(p.top(g.a, g.aHi)), p.isZero(g.a, g.aHi)
		g.d, g.left = andNot(sub(e, k(uint32(p.Bias-1))), zero), andNot(outside(e, 1, largest), zero)
		if p.Bits == 16 {
			g.d = low16(g.d)
		}
	}
	if p.Bits == 32 {
		// exp underflows often, so this goes through f64 and leaves nothing.
		binary("v_ldexp_f32", func(a, n vec) vec {
			scale := interleave(k(0), shlBy(add(minI(maxI(n, k(1<<32-400)), k(400)), k(1023)), 20))
			return narrow(toSingle, widen(ctx.VCVTPS2PD, a).with(scale, pd.mul))
		})
	}
}

// classRoutine leaves NaNs. From zero to infinity, a positive class is bit 6 to 9 and a negative one bit 5 to 2.
func (p precision) classRoutine() {
	routines["v_cmp_class_"+p.suffix] = func(g *group) {
		top := p.top(g.a, g.aHi)
		e, x := p.exponent(top), p.read(g.a, g.aHi)
		rank := sub(add(add(k(2), p.isZero(g.a, g.aHi)), equal(e, k(0))), equal(e, k(uint32(2*p.Bias+1))))
		negative := bits(top, uint8((p.Bits-1)%32), 1, true)
		g.out = shl(g.b, sub(k(31-6), xor(rank, negative)))
		for i, v := range x {
			x[i] = p.compare(v, v, isUnordered)
		}
		g.left = x.signs()
	}
}

// divisionRoutines cover operands that need no scaling, and a numerator of zero. The exponents of
// numerator and denominator must differ by less than reach.
func (p precision) divisionRoutines(reach uint32) {
	unusual := func(g *group, zero vec) vec {
		d, n := p.exponent(p.top(g.b, g.bHi)), p.exponent(p.top(g.c, g.cHi))
		far := or(outside(n, uint32(p.Mantissa+2), uint32(2*p.Bias)), outside(sub(n, d), 1-reach, reach-1))
		return or(outside(d, 1, uint32(2*p.Bias-2)), andNot(far, zero))
	}
	routines["v_div_scale_"+p.suffix] = func(g *group) {
		zero := p.isZero(g.c, g.cHi)
		g.out, g.left = k(0), unusual(g, zero)
		p.setTop(g, choose(zero, k(p.inTop(p.NaN())), p.top(g.a, g.aHi)))
		if p.Bits == 64 {
			g.d = andNot(g.a, zero)
		}
	}
	routines["v_div_fixup_"+p.suffix] = func(g *group) {
		zero := p.isZero(g.c, g.cHi)
		magnitude := andNot(and(p.top(g.a, g.aHi), k(sign-1)), zero)
		g.left = or(unusual(g, zero), greater(magnitude, k(p.inTop(p.Inf())-1)))
		p.setTop(g, or(magnitude, and(xor(p.top(g.b, g.bHi), p.top(g.c, g.cHi)), k(sign))))
		if p.Bits == 64 {
			g.d = andNot(g.a, zero)
		}
	}
	routines["v_div_fmas_"+p.suffix] = func(g *group) {
		routines["v_fma_"+p.suffix](g)
		g.left = g.in()
	}
}

func multiplyAddRoutines() {
	f32.ternary("v_fma_", ps.fma)
	f64.ternary("v_fma_", pd.fma)
	halfFMA := func(a, b, c vec) vec {
		// The product is exact in f32. Rounding the sum to odd makes the second rounding right.
		sum, product := ps.fma(a, b, c), ps.mul(a, b)
		part := ps.sub(sum, product)
		lost := ps.add(ps.sub(product, ps.sub(sum, part)), ps.sub(c, part))
		inexact := ps.compare(lost, k(0), isDifferent)
		return or(sub(sum, shrBy(and(xor(sum, lost), inexact), 31)), shrBy(inexact, 31))
	}
	f16.ternary("v_fma_", halfFMA)
	pk16.ternary("v_pk_fma_", halfFMA)
	pk16.binary("v_pk_add_", ps.add)
	pk16.binary("v_pk_mul_", ps.mul)
	ternary("v_mad_f32", func(a, b, c vec) vec {
		return flush32(ps.add(flush32(ps.mul(flush32(a), flush32(b))), flush32(c)))
	})
	read16 := func(a vec) vec { return fromHalf(flush16(a)) }
	ternary("v_mad_f16", func(a, b, c vec) vec {
		return flush16(toHalf(ps.add(read16(toHalf(ps.mul(read16(a), read16(b)), nearest)), read16(c)), nearest))
	})
	routines["v_div_fixup_f16"] = func(g *group) {
		magnitude := func(a vec) vec { return and(a, k(0x7fff)) }
		g.left = or(outside(magnitude(g.b), 1, 0x7bff), outside(magnitude(g.c), 0, 0x7bff))
		g.d = or(andNot(magnitude(g.a), equal(magnitude(g.c), k(0))), and(xor(g.b, g.c), k(0x8000)))
	}
	unary("flush_halves", func(a vec) vec {
		return andNot(a, and(op2(comparison(ctx.VPCMPEQW, 2))(and(a, k(0x7c007c00)), k(0)), k(0x7fff7fff)))
	})
	binary("v_mul_legacy_f32", func(a, b vec) vec {
		return andNot(ps.mul(a, b), or(ps.compare(a, k(0), isEqual), ps.compare(b, k(0), isEqual)))
	})
	for name, read := range map[string]func(vec) vec{"v_dot2_f32_f16": fromHalf, "v_dot2_f32_bf16": func(a vec) vec { return shlBy(a, 16) }} {
		ternary(name, func(a, b, c vec) vec {
			return ps.fma(read(shrBy(a, 16)), read(shrBy(b, 16)), ps.fma(read(a), read(b), c))
		})
	}
}
