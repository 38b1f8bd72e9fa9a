package shader

import (
	"math"
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

func (v vectorTable) integers() {
	v.sums()
	v.products()
	v.differences()
	// v_min, v_max, v_min3, v_max3 and v_med3, of each type; v_minmax and v_maxmin, of 32 bits.
	defineOrder[int16](v, "i16")
	defineOrder[uint16](v, "u16")
	defineOrder[int32](v, "i32")
	defineOrder[uint32](v, "u32")
}

// addition is a + sign×b.
func addition[T integer](sign int64) *routine {
	n := numberOf[T]()
	return clampable[T](func(_ *lane, a, b, _ uint64) int64 { return int64(T(a)) + sign*int64(T(b)) }, n, n)
}

// carrying is a + sign×(b + carry), with a carry or borrow out.
func carrying(sign int64, carryIn bool) *routine {
	r := clampable[uint32](func(x *lane, a, b, _ uint64) int64 {
		exact := int64(a) + sign*(int64(b)+int64(bit(carryIn && x.in)))
		x.out = exact>>32 != 0
		return exact
	}, b32, b32)
	r.maskIn = carryIn
	return r
}

func (v vectorTable) sums() {
	v.def(addition[uint32](+1), "v_add_u32")
	v.def(addition[uint32](-1), "v_sub_u32")
	v.def(addition[int32](+1), "v_add_i32")
	v.def(addition[int32](-1), "v_sub_i32")
	v.def(addition[uint16](+1), "v_add_u16")
	v.def(addition[uint16](-1), "v_sub_u16")
	v.def(addition[int16](+1), "v_add_i16")
	v.def(addition[int16](-1), "v_sub_i16")
	v.def(carrying(+1, false), "v_add_co_u32")
	v.def(carrying(-1, false), "v_sub_co_u32")
	v.def(carrying(+1, true), "v_addc_co_u32")
	v.def(carrying(-1, true), "v_subb_co_u32")
	v.swapped("v_subrev_u32", "v_sub_u32")
	v.swapped("v_subrev_u16", "v_sub_u16")
	v.swapped("v_subrev_co_u32", "v_sub_co_u32")
	v.swapped("v_subbrev_co_u32", "v_subb_co_u32")
	v.def(int3(func(a, b, c uint32) uint32 { return a + b + c }), "v_add3_u32")
	v.def(int3(func(a, b, c uint32) uint32 { return a ^ b + c }), "v_xad_u32")
	v.def(int3(func(a, n, c uint32) uint32 { return a<<(n&31) + c }), "v_lshl_add_u32")
	v.def(int3(func(a, b, n uint32) uint32 { return (a + b) << (n & 31) }), "v_add_lshl_u32")
	v.def(int3(func(a uint64, n uint32, c uint64) uint64 { return a<<(n&7*bit(n&7 <= 4)) + c }), "v_lshl_add_u64")
}

// multiplyAdd multiplies the low bits of two sources and, if it has a third, adds that.
func multiplyAdd[T integer](width uint32, sources int) *routine {
	factor := numberOf[T]()
	if width == 16 {
		factor = b16
	}
	return clampable[T](func(_ *lane, a, b, c uint64) int64 {
		product := int64(field(T(a), 0, width)) * int64(field(T(b), 0, width))
		return product + int64(T(c))*int64(sources-2)
	}, []number{factor, factor, numberOf[T]()}[:sources]...)
}

func highProduct[T integer](width uint32) *routine {
	return int2(func(a, b T) T { return T(int64(field(a, 0, width)) * int64(field(b, 0, width)) >> 32) })
}

// wideMultiplyAdd is 32 by 32 bits plus 64. The mask result is bit 64.
func wideMultiplyAdd[T integer]() *routine {
	wrapping := func(x *lane, a, b, c uint64) uint64 {
		product := uint64(int64(T(a)) * int64(T(b)))
		sum, carry := bits.Add64(product, c, 0)
		if isSigned[T]() {
			carry ^= (product ^ c) >> 63
		}
		x.out = carry != 0
		return sum
	}
	r := newRoutine(wrapping, b64, b32, b32, b64).costs(CostMul32)
	r.clamped = newRoutine(func(x *lane, a, b, c uint64) uint64 {
		switch sum := wrapping(x, a, b, c); {
		case !isSigned[T]() && x.out:
			return math.MaxUint64
		case isSigned[T]() && x.out != (int64(sum) < 0):
			return math.MaxInt64 + uint64(bit(x.out))
		default:
			return sum
		}
	}, b64, b32, b32, b64)
	return r
}

func (v vectorTable) products() {
	v.def(int2(func(a, b uint32) uint32 { return a * b }).costs(CostMul32), "v_mul_lo_u32", "v_mul_lo_i32")
	v.def(highProduct[uint32](32).costs(CostMul32), "v_mul_hi_u32")
	v.def(highProduct[int32](32).costs(CostMul32), "v_mul_hi_i32")
	v.def(highProduct[uint32](24), "v_mul_hi_u32_u24")
	v.def(highProduct[int32](24), "v_mul_hi_i32_i24")
	v.def(multiplyAdd[uint32](24, 2), "v_mul_u32_u24")
	v.def(multiplyAdd[int32](24, 2), "v_mul_i32_i24")
	v.def(multiplyAdd[uint32](24, 3), "v_mad_u32_u24")
	v.def(multiplyAdd[int32](24, 3), "v_mad_i32_i24")
	v.def(multiplyAdd[uint32](16, 3), "v_mad_u32_u16")
	v.def(multiplyAdd[int32](16, 3), "v_mad_i32_i16")
	v.def(multiplyAdd[uint16](16, 2), "v_mul_lo_u16")
	v.def(multiplyAdd[uint16](16, 3), "v_mad_u16", "v_mad_legacy_u16")
	v.def(multiplyAdd[int16](16, 3), "v_mad_i16", "v_mad_legacy_i16")
	v.def(wideMultiplyAdd[uint32](), "v_mad_u64_u32")
	v.def(wideMultiplyAdd[int32](), "v_mad_i64_i32")
}

func defineOrder[T integer](v vectorTable, suffix string) {
	v.def(int2(func(a, b T) T { return min(a, b) }), "v_min_"+suffix)
	v.def(int2(func(a, b T) T { return max(a, b) }), "v_max_"+suffix)
	v.def(int3(func(a, b, c T) T { return min(a, b, c) }), "v_min3_"+suffix)
	v.def(int3(func(a, b, c T) T { return max(a, b, c) }), "v_max3_"+suffix)
	v.def(int3(func(a, b, c T) T { return max(min(a, b), min(max(a, b), c)) }), "v_med3_"+suffix)
	if widthOf[T]() == 32 {
		v.def(int3(func(a, b, c T) T { return max(min(a, b), c) }), "v_minmax_"+suffix)
		v.def(int3(func(a, b, c T) T { return min(max(a, b), c) }), "v_maxmin_"+suffix)
	}
}

// distance sums the absolute differences of the fields of two dwords. If masked, it skips b's zeros.
func distance(a, b uint64, width uint32, masked bool) (sum int64) {
	for at := uint32(0); at < 32; at += width {
		if x, y := field(a, at, width), field(b, at, width); y != 0 || !masked {
			sum += int64(max(x, y) - min(x, y))
		}
	}
	return sum
}

func (v vectorTable) differences() {
	sad := func(width uint32, masked bool, shift int) *routine {
		return clampable[uint32](func(_ *lane, a, b, c uint64) int64 {
			return distance(a, b, width, masked)<<shift + int64(c)
		}, b32, b32, b32)
	}
	v.def(sad(8, false, 0), "v_sad_u8")
	v.def(sad(8, false, 16), "v_sad_hi_u8")
	v.def(sad(16, false, 0), "v_sad_u16")
	v.def(sad(32, false, 0), "v_sad_u32")
	v.def(sad(8, true, 0), "v_msad_u8")

	// The quad forms slide a window of four bytes along the first source.
	quad := func(masked bool) *routine {
		with := func(narrow func(int64) uint16) *routine {
			return int3(func(a uint64, b uint32, c uint64) (d uint64) {
				for i := range 4 {
					d |= uint64(narrow(distance(a>>(8*i), uint64(b), 8, masked)+int64(uint16(c>>(16*i))))) << (16 * i)
				}
				return d
			})
		}
		r := with(func(v int64) uint16 { return uint16(v) })
		r.clamped = with(saturate[uint16])
		return r
	}
	v.def(quad(false), "v_qsad_pk_u16_u8")
	v.def(quad(true), "v_mqsad_pk_u16_u8")
	v.compose(vectorDef{cost: CostInt64, lower: func(p *planner) {
		a, b := p.source(0, b64), p.source(1, b32)
		for i := range 4 {
			window := p.emit(v.routines["v_lshrrev_b64"], p.constant(uint64(8*i)), a)
			sum := p.emit(v.routines["v_msad_u8"].under(p.in.Clamp), window, b, p.read(dword(p.in.Src[2], i), b32))
			p.write(dword(p.in.Dst, i), sum, 1)
		}
	}}, "v_mqsad_u32_u8")

	v.def(int3(func(a, b, c uint32) (d uint32) {
		for at := uint32(0); at < 32; at += 8 {
			d |= (field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) / 2 << at
		}
		return d
	}), "v_lerp_u8")
}

// dword returns one register of a wider operand.
func dword(o isa.Operand, i int) isa.Operand {
	o.Count = 1
	if o.Kind != isa.SGPR || o.Reg != isa.Null {
		o.Reg += isa.Reg(i)
	}
	o.Value >>= 32 * i
	return o
}
