package shader

import "math/bits"

// The routines that plans also use for modifiers and moves.
var (
	mov32      = int1(func(a uint32) uint32 { return a }).named("v_mov_b32")
	mov64      = int1(func(a uint64) uint64 { return a }).named("v_mov_b64")
	and32      = int2(func(a, b uint32) uint32 { return a & b }).named("v_and_b32")
	xor32      = int2(func(a, b uint32) uint32 { return a ^ b }).named("v_xor_b32")
	shiftOr    = int3(func(a, n, c uint32) uint32 { return a<<(n&31) | c }).named("v_lshl_or_b32")
	alignBit   = int3(func(hi, lo uint32, n uint16) uint32 { return uint32(join(lo, hi) >> (n & 31)) }).named("v_alignbit_b32")
	lshlrev32  = int2(func(n, a uint32) uint32 { return a << (n & 31) }).named("v_lshlrev_b32")
	lshrrev32  = int2(func(n, a uint32) uint32 { return a >> (n & 31) }).named("v_lshrrev_b32")
	bfeU32     = int3(func(a, n, width uint32) uint32 { return field(a, n&31, width&31) }).named("v_bfe_u32")
	bfeI32     = int3(func(a int32, n, width uint32) int32 { return field(a, n&31, width&31) }).named("v_bfe_i32")
	bfi        = int3(func(mask, a, b uint32) uint32 { return mask&a | ^mask&b }).named("v_bfi_b32")
	packHalves = int2(func(lo, hi uint16) uint32 { return uint32(lo) | uint32(hi)<<16 }).named("v_pack_b32_f16")
	andXor     = int3(func(a, b, c uint32) uint32 { return a&b ^ c }).named("and_xor")
	andXorHigh = int3(func(a uint64, b, c uint32) uint64 { return a&join(^uint32(0), b) ^ join(0, c) }).named("and_xor_high")
)

func (v vectorTable) bitwise() {
	v.def(mov32, "v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32")
	v.def(mov64, "v_mov_b64")
	v.def(int1(func(a uint16) uint16 { return a }), "v_mov_b16")
	v.def(conditional[uint32](), "v_cndmask_b32")
	v.def(conditional[uint16](), "v_cndmask_b16")

	v.def(and32, "v_and_b32")
	v.def(int2(func(a, b uint32) uint32 { return a | b }), "v_or_b32")
	v.def(xor32, "v_xor_b32")
	v.def(int2(func(a, b uint32) uint32 { return ^(a ^ b) }), "v_xnor_b32")
	v.def(int1(func(a uint32) uint32 { return ^a }), "v_not_b32")
	v.def(int2(func(a, b uint16) uint16 { return a & b }), "v_and_b16")
	v.def(int2(func(a, b uint16) uint16 { return a | b }), "v_or_b16")
	v.def(int2(func(a, b uint16) uint16 { return a ^ b }), "v_xor_b16")
	v.def(int1(func(a uint16) uint16 { return ^a }), "v_not_b16")
	v.def(int3(func(a, b, c uint32) uint32 { return a | b | c }), "v_or3_b32")
	v.def(int3(func(a, b, c uint32) uint32 { return a ^ b ^ c }), "v_xor3_b32")
	v.def(int3(func(a, b, c uint32) uint32 { return a&b | c }), "v_and_or_b32")
	v.def(shiftOr, "v_lshl_or_b32")
	for name, n := range map[string]number{"v_bitop3_b16": b16, "v_bitop3_b32": b32} {
		v.compose(vectorDef{lower: func(p *planner) {
			p.result(p.logic(uint32(p.in.Imm), p.source(0, n), p.source(1, n), p.source(2, n)), n)
		}}, name)
	}

	v.def(lshlrev32, "v_lshlrev_b32")
	v.def(lshrrev32, "v_lshrrev_b32")
	v.def(int2(func(n uint32, a int32) int32 { return a >> (n & 31) }), "v_ashrrev_i32")
	v.def(int2(func(n, a uint16) uint16 { return a << (n & 15) }), "v_lshlrev_b16")
	v.def(int2(func(n, a uint16) uint16 { return a >> (n & 15) }), "v_lshrrev_b16")
	v.def(int2(func(n uint16, a int16) int16 { return a >> (n & 15) }), "v_ashrrev_i16")
	v.def(int2(func(n uint32, a uint64) uint64 { return a << (n & 63) }), "v_lshlrev_b64")
	v.def(int2(func(n uint32, a uint64) uint64 { return a >> (n & 63) }), "v_lshrrev_b64")
	v.def(int2(func(n uint32, a int64) int64 { return a >> (n & 63) }), "v_ashrrev_i64")
	v.swapped("v_lshl_b32", "v_lshlrev_b32")
	v.swapped("v_lshr_b32", "v_lshrrev_b32")
	v.swapped("v_ashr_i32", "v_ashrrev_i32")
	v.swapped("v_lshl_b64", "v_lshlrev_b64")
	v.swapped("v_lshr_b64", "v_lshrrev_b64")
	v.swapped("v_ashr_i64", "v_ashrrev_i64")

	v.def(bfeU32, "v_bfe_u32")
	v.def(bfeI32, "v_bfe_i32")
	v.def(bfi, "v_bfi_b32")
	v.def(int2(fieldMask[uint32]), "v_bfm_b32")
	v.def(alignBit, "v_alignbit_b32")
	v.def(int3(func(hi, lo uint32, n uint16) uint32 { return uint32(join(lo, hi) >> (n & 3 * 8)) }), "v_alignbyte_b32")
	v.def(int3(permuteBytes), "v_perm_b32")
	v.def(packHalves, "v_pack_b32_f16")
	v.def(int1(bits.Reverse32), "v_bfrev_b32")
	v.def(int2(func(a, b uint32) uint32 { return uint32(bits.OnesCount32(a)) + b }), "v_bcnt_u32_b32")
	v.def(int1(lowestOne[uint32]), "v_ffbl_b32")
	v.def(int1(leadingBits[uint32]), "v_ffbh_u32")
	v.def(int1(leadingBits[int32]), "v_ffbh_i32")
}

// logic computes a truth table of some inputs, bit by bit. The first input is the top bit of a row's number.
func (p *planner) logic(table uint32, inputs ...ref) ref {
	if len(inputs) == 0 {
		return p.constant(uint64(-table))
	}
	rows := 1 << (len(inputs) - 1)
	always := uint32(1)<<rows - 1
	first, rest := inputs[0], inputs[1:]
	switch ifClear, ifSet := table&always, table>>rows; {
	case ifClear == ifSet:
		return p.logic(ifSet, rest...)
	case ifClear == 0 && ifSet == always:
		return first
	case ifClear^ifSet == always:
		return p.emit(xor32, first, p.logic(ifClear, rest...))
	default:
		return p.emit(bfi, first, p.logic(ifSet, rest...), p.logic(ifClear, rest...))
	}
}

func conditional[T integer]() *routine {
	n := numberOf[T]()
	return newRoutine(func(x *lane, a, b, _ uint64) uint64 {
		if x.in {
			a = b
		}
		return bitsOf(T(a))
	}, n, n, n).withMask()
}

// field extracts bits, and extends their sign if the type has one.
func field[T integer](a T, offset, width uint32) T {
	if width == 0 {
		return 0
	}
	spare := max(widthOf[T]()-int(width), 0)
	return a >> offset << spare >> spare
}

// shiftCount keeps the bits of n that a shift of the type looks at.
func shiftCount[T integer](n T) uint32 { return uint32(n) & uint32(widthOf[T]()-1) }

func fieldMask[T integer](width, offset T) T {
	return (T(1)<<shiftCount(width) - 1) << shiftCount(offset)
}

// lowestOne returns the number of the lowest set bit, or -1.
func lowestOne[T integer](a T) T {
	if a == 0 {
		return ^T(0)
	}
	return T(bits.TrailingZeros64(uint64(a)))
}

// leadingBits counts leading zeros, or the copies of a signed type's sign, and returns -1 if there is nothing else.
func leadingBits[T integer](a T) T {
	if a < 0 {
		a = ^a
	}
	if a == 0 {
		return ^T(0)
	}
	return T(widthOf[T]() - bits.Len64(uint64(a)))
}

func permuteBytes(hi, lo, selectors uint32) (d uint32) {
	source := join(lo, hi)
	for at := 0; at < 32; at += 8 {
		var b uint8
		switch selector := uint8(selectors >> at); {
		case selector < 8:
			b = uint8(source >> (8 * selector))
		case selector < 12:
			b = -uint8(source >> (16*(selector-8) + 15) & 1)
		case selector > 12:
			b = 0xff
		}
		d |= uint32(b) << at
	}
	return d
}
