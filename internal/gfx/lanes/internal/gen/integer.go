//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
)

func integerRoutines() {
	bitwiseRoutines()
	arithmeticRoutines()
	wideRoutines()
	dotRoutines()
	orderRoutines("i32", identity, identity, minI, maxI, greater)
	orderRoutines("u32", identity, identity, minU, maxU, func(a, b vec) vec { return below(b, a) })
	orderRoutines("i16", signed16, low16, minI, maxI, greater)
	orderRoutines("u16", low16, identity, minU, maxU, greater)
}

func identity(a vec) vec { return a }

func count(a vec) vec { return and(a, k(31)) }

func bitwiseRoutines() {
	unary("v_mov_b32", identity)
	unary("v_not_b32", not)
	binary("v_and_b32", and)
	binary("v_or_b32", or)
	binary("v_xor_b32", xor)
	binary("v_xnor_b32", func(a, b vec) vec { return not(xor(a, b)) })
	ternary("v_or3_b32", func(a, b, c vec) vec { return or(or(a, b), c) })
	ternary("v_xor3_b32", func(a, b, c vec) vec { return xor(xor(a, b), c) })
	ternary("v_and_or_b32", func(a, b, c vec) vec { return or(and(a, b), c) })
	ternary("and_xor", func(a, b, c vec) vec { return xor(and(a, b), c) })
	ternary("v_bfi_b32", func(a, b, c vec) vec { return or(and(a, b), andNot(c, a)) })
	binary("v_pack_b32_f16", func(a, b vec) vec { return or(low16(a), shlBy(b, 16)) })
	routines["v_cndmask_b32"] = func(g *group) { g.d = choose(g.in(), g.b, g.a) }
	for _, name := range []string{"v_mov", "v_not", "v_and", "v_or", "v_xor", "v_cndmask"} {
		routines[name+"_b16"] = func(g *group) { routines[name+"_b32"](g); g.d = low16(g.d) }
	}
	unary("v_cvt_u32_u16", low16)
	unary("v_cvt_i32_i16", signed16)

	binary("v_lshlrev_b32", func(n, a vec) vec { return shl(a, count(n)) })
	binary("v_lshrrev_b32", func(n, a vec) vec { return shr(a, count(n)) })
	binary("v_ashrrev_i32", func(n, a vec) vec { return sar(a, count(n)) })
	binary("v_lshlrev_b16", func(n, a vec) vec { return low16(shl(a, and(n, k(15)))) })
	binary("v_lshrrev_b16", func(n, a vec) vec { return shr(low16(a), and(n, k(15))) })
	binary("v_ashrrev_i16", func(n, a vec) vec { return low16(sar(signed16(a), and(n, k(15)))) })
	ternary("v_lshl_or_b32", func(a, n, c vec) vec { return or(shl(a, count(n)), c) })

	mask := func(width vec) vec { return not(shl(k(ones), count(width))) }
	binary("v_bfm_b32", func(width, n vec) vec { return shl(mask(width), count(n)) })
	ternary("v_bfe_u32", func(a, n, width vec) vec { return and(shr(a, count(n)), mask(width)) })
	ternary("v_bfe_i32", func(a, n, width vec) vec {
		spare := sub(k(32), count(width))
		return sar(shl(sar(a, count(n)), spare), spare)
	})
	align := func(hi, lo, n vec) vec { return or(shr(lo, n), shl(hi, sub(k(32), n))) }
	ternary("v_alignbit_b32", func(a, b, n vec) vec { return align(a, b, count(n)) })
	ternary("v_alignbyte_b32", func(a, b, n vec) vec { return align(a, b, count(shlBy(n, 3))) })
	routines["v_perm_b32"] = permuteBytes

	binary("v_bcnt_u32_b32", func(a, b vec) vec {
		counts := lookup(0x0302020102010100, 0x0403030203020201)
		return add(sumBytes(add(counts(a), counts(shrBy(a, 4)))), b)
	})
	unary("v_bfrev_b32", func(a vec) vec {
		reversed := lookup(0x0e060a020c040800, 0x0f070b030d050901)
		return shuffleBytes(or(shlBy(reversed(a), 4), reversed(shrBy(a, 4))), twice(0x0405060700010203, 0x0c0d0e0f08090a0b))
	})
	// Converting to f32 finds the highest one, once rounding cannot carry into it.
	leadingZeros := func(a vec) vec {
		exponent := shrBy(toFloat(andNot(a, shrBy(a, 8))), 23)
		return or(maxI(sub(k(158), exponent), k(0)), equal(a, k(0)))
	}
	unary("v_ffbh_u32", leadingZeros)
	unary("v_ffbh_i32", func(a vec) vec { return leadingZeros(xor(a, sarBy(a, 31))) })
	unary("v_ffbl_b32", func(a vec) vec {
		return or(sub(bits(toFloat(and(a, sub(k(0), a))), 23, 8, false), k(127)), equal(a, k(0)))
	})
}

func twice(lo, hi uint64) vec { return table([4]uint64{lo, hi, lo, hi}) }

// lookup maps the low nibble of each byte through a table of 16 bytes.
func lookup(lo, hi uint64) func(vec) vec {
	return func(a vec) vec { return shuffleBytes(twice(lo, hi), and(a, k(0x0f0f0f0f))) }
}

func sumBytes(a vec) vec {
	return op2(ctx.VPMADDWD)(op2(ctx.VPMADDUBSW)(a, k(0x01010101)), k(0x00010001))
}

// permuteBytes leaves the selectors that replicate a sign, 8 to 11.
func permuteBytes(g *group) {
	equalBytes := op2(comparison(ctx.VPCMPEQB, 1))
	selector := op2(ctx.VPMINUB)(g.c, k(0x0d0d0d0d))
	index := or(and(selector, k(0x03030303)), twice(0x0404040400000000, 0x0c0c0c0c08080808))
	source := and(selector, k(0x0c0c0c0c))
	from := func(v vec, which uint32) vec { return and(shuffleBytes(v, index), equalBytes(source, k(which))) }
	g.d = or(or(from(g.b, 0), from(g.a, 0x04040404)), equalBytes(selector, k(0x0d0d0d0d)))
	g.left = not(equal(equalBytes(source, k(0x08080808)), k(0)))
}

// carry has the sign bit set where sum, of a and b and any carry in, overflowed.
func carry(a, b, sum vec) vec { return or(and(a, b), andNot(or(a, b), sum)) }

func borrow(a, b, difference vec) vec { return or(andNot(b, a), andNot(difference, xor(a, b))) }

// product returns both halves of a×b.
func product(multiply func(...operand.Op), a, b vec) (lo, hi vec) {
	a, b = load(a), load(b)
	even, odd := op2(multiply)(a, b), op2(multiply)(shr64By(a, 32), shr64By(b, 32))
	weave := func(even, odd vec) vec {
		if wide {
			return choose(k64(sign<<32), odd, even)
		}
		d := ctx.YMM()
		ctx.VPBLENDD(operand.U8(0xaa), odd, even, d)
		return d
	}
	return weave(even, shl64By(odd, 32)), weave(shr64By(even, 32), odd)
}

func arithmeticRoutines() {
	binary("v_add_u32", add)
	binary("v_sub_u32", sub)
	binary("v_add_i32", add)
	binary("v_sub_i32", sub)
	binary("v_add_u32_clamp", func(a, b vec) vec { return add(minU(a, not(b)), b) })
	binary("v_sub_u32_clamp", func(a, b vec) vec { return sub(maxU(a, b), b) })
	// After a signed overflow, the result's sign is the opposite of the limit's.
	saturated := func(overflow, d vec) vec { return choose(overflow, xor(sarBy(d, 31), k(sign)), d) }
	binary("v_add_i32_clamp", func(a, b vec) vec { d := add(a, b); return saturated(andNot(xor(d, a), xor(a, b)), d) })
	binary("v_sub_i32_clamp", func(a, b vec) vec { d := sub(a, b); return saturated(and(xor(d, a), xor(a, b)), d) })
	ternary("v_add3_u32", func(a, b, c vec) vec { return add(add(a, b), c) })
	ternary("v_xad_u32", func(a, b, c vec) vec { return add(xor(a, b), c) })
	ternary("v_lshl_add_u32", func(a, n, c vec) vec { return add(shl(a, count(n)), c) })
	ternary("v_add_lshl_u32", func(a, b, n vec) vec { return shl(add(a, b), count(n)) })
	routines["v_add_co_u32"] = func(g *group) { g.d = add(g.a, g.b); g.out = below(g.d, g.b) }
	routines["v_sub_co_u32"] = func(g *group) { g.d, g.out = sub(g.a, g.b), below(g.a, g.b) }
	routines["v_addc_co_u32"] = func(g *group) {
		a, b := load(g.a), load(g.b)
		g.d = sub(add(a, b), g.in())
		g.out = carry(a, b, g.d)
	}
	routines["v_subb_co_u32"] = func(g *group) {
		a, b := load(g.a), load(g.b)
		g.d = add(sub(a, b), g.in())
		g.out = borrow(a, b, g.d)
	}
	binary("v_mul_lo_u32", mul)
	binary("v_mul_lo_u16", func(a, b vec) vec { return low16(mul(a, b)) })
	for _, t := range []struct {
		letter             string
		signed             bool
		multiply           func(...operand.Op)
		addWords, subWords func(...operand.Op)
	}{
		{"u", false, ctx.VPMULUDQ, ctx.VPADDUSW, ctx.VPSUBUSW},
		{"i", true, ctx.VPMULDQ, ctx.VPADDSW, ctx.VPSUBSW},
	} {
		name := func(pattern string) string { return fmt.Sprintf(pattern, t.letter) }
		low := func(a vec, width uint8) vec { return bits(a, 0, width, t.signed) }
		high := func(a, b vec) vec { _, hi := product(t.multiply, a, b); return hi }
		binary(name("v_mul_hi_%s32"), high)
		binary(name("v_mul_hi_%[1]s32_%[1]s24"), func(a, b vec) vec { return high(low(a, 24), low(b, 24)) })
		binary(name("v_mul_%[1]s32_%[1]s24"), func(a, b vec) vec { return mul(low(a, 24), low(b, 24)) })
		ternary(name("v_mad_%[1]s32_%[1]s24"), func(a, b, c vec) vec { return add(mul(low(a, 24), low(b, 24)), c) })
		ternary(name("v_mad_%[1]s32_%[1]s16"), func(a, b, c vec) vec { return add(mul(low(a, 16), low(b, 16)), c) })
		ternary(name("v_mad_%s16"), func(a, b, c vec) vec { return low16(add(mul(a, b), c)) })
		binary(name("v_add_%s16"), func(a, b vec) vec { return low16(add(a, b)) })
		binary(name("v_sub_%s16"), func(a, b vec) vec { return low16(sub(a, b)) })
		binary(name("v_add_%s16_clamp"), func(a, b vec) vec { return low16(op2(t.addWords)(a, b)) })
		binary(name("v_sub_%s16_clamp"), func(a, b vec) vec { return low16(op2(t.subWords)(a, b)) })
		routines[name("v_mad_%[1]s64_%[1]s32")] = func(g *group) {
			lo, hi := product(t.multiply, g.a, g.b)
			g.d, g.dHi = add64(lo, hi, g.c, g.cHi)
			g.out = carry(hi, g.cHi, g.dHi)
			if t.signed {
				g.out = xor(g.out, xor(hi, g.cHi))
			}
		}
	}
	for name, instruction := range map[string]func(...operand.Op){
		"add_u16": ctx.VPADDW, "add_i16": ctx.VPADDW, "sub_u16": ctx.VPSUBW, "sub_i16": ctx.VPSUBW, "mul_lo_u16": ctx.VPMULLW,
		"min_u16": ctx.VPMINUW, "min_i16": ctx.VPMINSW, "max_u16": ctx.VPMAXUW, "max_i16": ctx.VPMAXSW,
	} {
		binary("v_pk_"+name, op2(instruction))
	}
	for _, name := range []string{"v_pk_mad_u16", "v_pk_mad_i16"} {
		ternary(name, func(a, b, c vec) vec { return op2(ctx.VPADDW)(op2(ctx.VPMULLW)(a, b), c) })
	}
	distance := func(a, b vec) vec { return or(op2(ctx.VPSUBUSB)(a, b), op2(ctx.VPSUBUSB)(b, a)) }
	ternary("v_sad_u8", func(a, b, c vec) vec { return add(sumBytes(distance(a, b)), c) })
	ternary("v_sad_u32", func(a, b, c vec) vec { return add(sub(maxU(a, b), minU(a, b)), c) })
}

func add64(a, aHi, b, bHi vec) (lo, hi vec) {
	lo = add(a, b)
	return lo, sub(add(aHi, bHi), below(lo, b))
}

// shift64 shifts the value whose halves are from and to, in the direction that moves bits from one
// to the other. A 32-bit shift by a count out of range gives zero.
func shift64(forward, back func(a, n vec) vec, from, to, n vec) (newFrom, newTo vec) {
	from, n = load(from), and(n, k(63))
	return forward(from, n), or(forward(to, n), or(back(from, sub(k(32), n)), forward(from, sub(n, k(32)))))
}

func wideRoutines() {
	routines["v_mov_b64"] = func(g *group) { g.d, g.dHi = g.a, g.aHi }
	routines["and_xor_high"] = func(g *group) { g.d, g.dHi = g.a, xor(and(g.aHi, g.b), g.c) }
	routines["v_lshlrev_b64"] = func(g *group) { g.d, g.dHi = shift64(shl, shr, g.b, g.bHi, g.a) }
	routines["v_lshrrev_b64"] = func(g *group) { g.dHi, g.d = shift64(shr, shl, g.bHi, g.b, g.a) }
	routines["v_ashrrev_i64"] = func(g *group) {
		negative := sarBy(g.bHi, 31)
		hi, lo := shift64(shr, shl, xor(negative, g.bHi), xor(negative, g.b), g.a)
		g.d, g.dHi = xor(lo, negative), xor(hi, negative)
	}
	// These two are v_lshl_add_u64 for a shift that is known to be 0, and to be at most 4.
	routines["add_u64"] = func(g *group) { g.d, g.dHi = add64(g.a, g.aHi, load(g.c), g.cHi) }
	routines["scale_add_u64"] = func(g *group) {
		a, n := load(g.a), load(g.b)
		g.d, g.dHi = add64(shl(a, n), or(shl(g.aHi, n), shr(a, sub(k(32), n))), load(g.c), g.cHi)
	}
	routines["v_lshl_add_u64"] = func(g *group) {
		n := and(g.b, k(7))
		g.b = andNot(n, greater(n, k(4)))
		routines["scale_add_u64"](g)
	}
	for letter, less := range map[string]func(a, b vec) vec{"u": below, "i": func(a, b vec) vec { return greater(b, a) }} {
		routines["v_cmp_eq_"+letter+"64"] = func(g *group) { g.out = and(equal(g.a, g.b), equal(g.aHi, g.bHi)) }
		routines["v_cmp_lt_"+letter+"64"] = func(g *group) {
			g.out = or(less(g.aHi, g.bHi), and(equal(g.aHi, g.bHi), below(g.a, g.b)))
		}
	}
}

func dotRoutines() {
	dot := func(name string, width uint8, aSigned, bSigned bool) {
		ternary(name, func(a, b, sum vec) vec {
			a, b = load(a), load(b)
			for at := uint8(0); at < 32; at += width {
				sum = add(mul(bits(a, at, width, aSigned), bits(b, at, width, bSigned)), sum)
			}
			return sum
		})
	}
	for _, width := range []uint8{16, 8, 4} {
		dot(fmt.Sprintf("v_dot%d_i32_i%d", 32/width, width), width, true, true)
		dot(fmt.Sprintf("v_dot%d_u32_u%d", 32/width, width), width, false, false)
		if width < 16 {
			dot(fmt.Sprintf("dot_i%[1]d_u%[1]d", width), width, true, false)
			dot(fmt.Sprintf("dot_u%[1]d_i%[1]d", width), width, false, true)
		}
	}
}

// orderRoutines adds what depends on the order of an integer type, which read extends to 32 bits.
func orderRoutines(suffix string, read, write func(vec) vec, least, most, above func(a, b vec) vec) {
	binary("v_min_"+suffix, func(a, b vec) vec { return write(least(read(a), read(b))) })
	binary("v_max_"+suffix, func(a, b vec) vec { return write(most(read(a), read(b))) })
	for name, f := range ofThree(least, most) {
		ternary(name+suffix, func(a, b, c vec) vec { return write(f(read(a), read(b), read(c))) })
	}
	routines["v_cmp_lt_"+suffix] = func(g *group) { g.out = above(read(g.b), read(g.a)) }
	routines["v_cmp_eq_"+suffix] = func(g *group) { g.out = equal(read(g.a), read(g.b)) }
}

func ofThree(least, most func(a, b vec) vec) map[string]func(a, b, c vec) vec {
	return map[string]func(a, b, c vec) vec{
		"v_min3_":   func(a, b, c vec) vec { return least(least(a, b), c) },
		"v_max3_":   func(a, b, c vec) vec { return most(most(a, b), c) },
		"v_med3_":   func(a, b, c vec) vec { return most(least(a, b), least(most(a, b), c)) },
		"v_minmax_": func(a, b, c vec) vec { return most(least(a, b), c) },
		"v_maxmin_": func(a, b, c vec) vec { return least(most(a, b), c) },
	}
}
