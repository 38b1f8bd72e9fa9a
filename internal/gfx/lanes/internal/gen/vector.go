//go:build avo

package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// vec is a host vector, in a register or in memory. The functions on it take operands in the order of
// mathematics, not of the assembler, and return a new register.
type vec = operand.Op

func load(v vec) vec {
	if !operand.IsMem(v) {
		return v
	}
	return clone(v)
}

var constants = map[[4]uint64]vec{}

func table(quads [4]uint64) vec {
	if constants[quads] == nil {
		constants[quads] = data(fmt.Sprint("k", len(constants)), quads[:])
	}
	if wide {
		return apply(ctx.VBROADCASTI64X4, constants[quads])
	}
	return constants[quads]
}

// dwords returns a constant with a value for each of eight lanes.
func dwords(values ...uint64) vec {
	var quads [4]uint64
	for i, v := range values {
		quads[i/2] |= v << (i % 2 * 32)
	}
	return table(quads)
}

func k64(v uint64) vec { return table([4]uint64{v, v, v, v}) }
func k(v uint32) vec   { return k64(uint64(v)<<32 | uint64(v)) }
func kf(v float32) vec { return k(math.Float32bits(v)) }
func kd(v float64) vec { return k64(math.Float64bits(v)) }

const (
	sign = 1 << 31
	ones = 1<<32 - 1
)

func op1(instruction func(...operand.Op)) func(a vec) vec {
	return func(a vec) vec { return apply(instruction, a) }
}

func op2(instruction func(...operand.Op)) func(a, b vec) vec {
	return func(a, b vec) vec {
		d := vector()
		instruction(b, load(a), d)
		return d
	}
}

// fixed adapts an instruction that has a single form.
func fixed(instruction func(b, a, d operand.Op)) func(...operand.Op) {
	return func(ops ...operand.Op) { instruction(ops[0], ops[1], ops[2]) }
}

func withImmediate(instruction func(...operand.Op)) func(a vec, n uint8) vec {
	return func(a vec, n uint8) vec { return op2(instruction)(a, operand.U8(n)) }
}

func op2Immediate(instruction func(...operand.Op)) func(a, b vec, n uint8) vec {
	return func(a, b vec, n uint8) vec {
		d := vector()
		instruction(operand.U8(n), b, load(a), d)
		return d
	}
}

func fused(instruction func(...operand.Op)) func(a, b, c vec) vec {
	return func(a, b, c vec) vec {
		d := clone(c)
		instruction(b, load(a), d)
		return d
	}
}

var (
	add, sub, mul      = op2(ctx.VPADDD), op2(ctx.VPSUBD), op2(ctx.VPMULLD)
	and, or, xor       = op2(either(fixed(ctx.VPAND), ctx.VPANDD)), op2(either(fixed(ctx.VPOR), ctx.VPORD)), op2(either(fixed(ctx.VPXOR), ctx.VPXORD))
	shl, shr, sar      = op2(ctx.VPSLLVD), op2(ctx.VPSRLVD), op2(ctx.VPSRAVD)
	shlBy, shrBy       = withImmediate(ctx.VPSLLD), withImmediate(ctx.VPSRLD)
	sarBy              = withImmediate(ctx.VPSRAD)
	minU, maxU         = op2(ctx.VPMINUD), op2(ctx.VPMAXUD)
	minI, maxI         = op2(ctx.VPMINSD), op2(ctx.VPMAXSD)
	equal, greater     = op2(comparison(ctx.VPCMPEQD, 4)), op2(comparison(ctx.VPCMPGTD, 4))
	shl64By, shr64By   = withImmediate(ctx.VPSLLQ), withImmediate(ctx.VPSRLQ)
	shuffleBytes       = op2(ctx.VPSHUFB)
	shuffle            = op2Immediate(ctx.VSHUFPS)
	permuteQuads       = withImmediate(ctx.VPERMQ)
	toFloat, truncated = op1(ctx.VCVTDQ2PS), op1(ctx.VCVTTPS2DQ)
)

// andNot returns a &^ b.
func andNot(a, b vec) vec { return op2(either(fixed(ctx.VPANDN), ctx.VPANDND))(b, a) }

func not(a vec) vec { return xor(a, k(ones)) }

// choose returns a where the sign bit of mask is set, and b elsewhere.
func choose(mask, a, b vec) vec {
	if wide {
		b = load(b)
		return apply(ctx.VPBLENDMD, a, b, signsOf(mask))
	}
	d := ctx.YMM()
	ctx.VBLENDVPS(load(mask), a, load(b), d)
	return d
}

// below compares unsigned integers.
func below(a, b vec) vec {
	if wide {
		return op2Immediate(comparison(ctx.VPCMPUD, 4))(a, b, isLess)
	}
	return greater(xor(b, k(sign)), xor(a, k(sign)))
}

// outside is set where a, unsigned, is not from lo to hi.
func outside(a vec, lo, hi uint32) vec { return greater(add(a, k(sign-lo)), k(hi-lo+sign)) }

// bits extracts a field, sign-extended or not.
func bits(a vec, offset, width uint8, signed bool) vec {
	if !signed && offset == 0 {
		return and(a, k(1<<width-1))
	}
	if offset+width < 32 {
		a = shlBy(a, 32-offset-width)
	}
	if signed {
		return sarBy(a, 32-width)
	}
	return shrBy(a, 32-width)
}

func low16(a vec) vec    { return bits(a, 0, 16, false) }
func signed16(a vec) vec { return bits(a, 0, 16, true) }

// quads is a 64-bit value for each lane: lanes 0, 1, 4, 5 and so on, and then lanes 2, 3, 6, 7 and so on.
type quads [2]vec

func interleave(lo, hi vec) quads {
	lo, hi = load(lo), load(hi)
	return quads{op2(ctx.VPUNPCKLDQ)(lo, hi), op2(ctx.VPUNPCKHDQ)(lo, hi)}
}

func (q quads) lo() vec { return shuffle(q[0], q[1], 0x88) }
func (q quads) hi() vec { return shuffle(q[0], q[1], 0xdd) }

func (q quads) each(f func(vec) vec) quads { return quads{f(q[0]), f(q[1])} }

func (q quads) with(r quads, f func(a, b vec) vec) quads { return quads{f(q[0], r[0]), f(q[1], r[1])} }

func (g *group) a64() quads    { return interleave(g.a, g.aHi) }
func (g *group) set64(q quads) { g.d, g.dHi = q.lo(), q.hi() }

// halves splits a vector in two.
func halves(a vec) (lo, hi vec) {
	whole, upper := clone(a), lowerHalf(vector())
	either(fixed(ctx.VEXTRACTI128), ctx.VEXTRACTI64X4)(operand.U8(1), whole, upper)
	return lowerHalf(whole), upper
}

// widen converts 32-bit values to f64.
func widen(convert func(...operand.Op), a vec) quads {
	lo, hi := halves(evenQuadsFirst(a))
	return quads{op1(convert)(lo), op1(convert)(hi)}
}

// narrow converts f64 values to 32 bits.
func narrow(convert func(...operand.Op), q quads) vec { return alternateQuads(joined(convert, q)) }

// joined converts two vectors to half their size, and puts them side by side.
func joined(convert func(...operand.Op), q quads) vec {
	lo := vector()
	hi := lowerHalf(vector())
	d := vector()
	convert(q[0], lowerHalf(lo))
	convert(q[1], hi)
	if wide {
		ctx.VINSERTI64X4(operand.U8(1), hi, lo, d)
	} else {
		ctx.VINSERTI128(operand.U8(1), hi, lo, d)
	}
	return d
}

func unary(name string, f func(a vec) vec)     { routines[name] = func(g *group) { g.d = f(g.a) } }
func binary(name string, f func(a, b vec) vec) { routines[name] = func(g *group) { g.d = f(g.a, g.b) } }
func ternary(name string, f func(a, b, c vec) vec) {
	routines[name] = func(g *group) { g.d = f(g.a, g.b, g.c) }
}
