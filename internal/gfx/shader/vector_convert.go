package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// The conversions that other instructions are made of.
var (
	f16ToF32 = reformat(f32, f16).named("v_cvt_f32_f16")
	f32ToF16 = reformat(f16, f32).named("v_cvt_f16_f32")
	fp8ToF32 = fromByte(ieee.FP8).named("v_cvt_f32_fp8")
	bf8ToF32 = fromByte(ieee.BF8).named("v_cvt_f32_bf8")
)

func reformat(to, from number) *routine {
	return newRoutine(func(x *lane, a, _, _ uint64) uint64 { return to.Round(from.Float(a), to.rounding(x.mode)) }, to, from)
}

func fromByte(f *ieee.Format) *routine {
	return int1(func(a uint32) uint32 { return uint32(f32.Round(f.Float(uint64(a)), ieee.Nearest)) })
}

// fromInteger converts some function of an integer, whose value is never denormal.
func fromInteger[T integer](to number, value func(T) float64) *routine {
	return newRoutine(func(x *lane, a, _, _ uint64) uint64 { return to.Round(value(T(a)), to.rounding(x.mode)) },
		to, numberOf[T]()).ignoringMode()
}

func exactly[T integer](a T) float64 { return float64(a) }

// truncate rounds toward zero and saturates. A NaN gives zero.
func truncate[T integer](v float64) T {
	if math.IsNaN(v) {
		return 0
	}
	least, most := limits[T]()
	return T(max(float64(least), min(v, float64(most))))
}

// normalized maps -1 or 0 through 1 onto the range of a type.
func normalized[T integer](v float64) T {
	_, most := limits[T]()
	return truncate[T](math.RoundToEven(max(v, -1) * float64(most)))
}

func toInteger[T integer](from number, convert func(float64) T) *routine {
	return newRoutine(func(_ *lane, a, _, _ uint64) uint64 { return bitsOf(convert(from.Float(a))) }, numberOf[T](), from)
}

// twoHalves converts two sources alike, into the halves of a register.
func twoHalves(r *routine) *routine {
	return newRoutine(func(x *lane, a, b, _ uint64) uint64 { return r.each(x, a, 0, 0) | r.each(x, b, 0, 0)<<16 },
		b32, r.src[0], r.src[0])
}

func (v vectorTable) conversions() {
	v.def(f16ToF32, "v_cvt_f32_f16")
	v.def(f32ToF16, "v_cvt_f16_f32")
	v.def(reformat(f64, f32), "v_cvt_f64_f32")
	v.def(reformat(f32, f64), "v_cvt_f32_f64")

	v.def(fromInteger(f16, exactly[int16]), "v_cvt_f16_i16")
	v.def(fromInteger(f16, exactly[uint16]), "v_cvt_f16_u16")
	v.def(fromInteger(f32, exactly[int32]), "v_cvt_f32_i32")
	v.def(fromInteger(f32, exactly[uint32]), "v_cvt_f32_u32")
	v.def(fromInteger(f64, exactly[int32]), "v_cvt_f64_i32")
	v.def(fromInteger(f64, exactly[uint32]), "v_cvt_f64_u32")
	for i, name := range []string{"v_cvt_f32_ubyte0", "v_cvt_f32_ubyte1", "v_cvt_f32_ubyte2", "v_cvt_f32_ubyte3"} {
		v.def(fromInteger(f32, func(a uint32) float64 { return float64(uint8(a >> (8 * i))) }), name)
	}
	v.def(fromInteger(f32, func(a int32) float64 { return float64(field(a, 0, 4)) / 16 }), "v_cvt_off_f32_i4")

	v.def(toInteger(f16, truncate[int16]), "v_cvt_i16_f16")
	v.def(toInteger(f16, truncate[uint16]), "v_cvt_u16_f16")
	v.def(toInteger(f32, truncate[int32]).ignoringMode(), "v_cvt_i32_f32")
	v.def(toInteger(f32, truncate[uint32]).ignoringMode(), "v_cvt_u32_f32")
	v.def(toInteger(f64, truncate[int32]), "v_cvt_i32_f64")
	v.def(toInteger(f64, truncate[uint32]), "v_cvt_u32_f64")
	v.def(toInteger(f32, func(a float64) int32 { return truncate[int32](math.Floor(a)) }), "v_cvt_flr_i32_f32")
	v.def(toInteger(f32, func(a float64) int32 { return truncate[int32](math.Floor(a + 0.5)) }), "v_cvt_rpi_i32_f32")
	v.def(toInteger(f16, normalized[int16]), "v_cvt_norm_i16_f16")
	v.def(toInteger(f16, normalized[uint16]), "v_cvt_norm_u16_f16")
	v.def(int1(func(a int16) int32 { return int32(a) }), "v_cvt_i32_i16")
	v.def(int1(func(a uint16) uint32 { return uint32(a) }), "v_cvt_u32_u16")

	v.packingConversions()
	v.byteFloats("fp8", ieee.FP8, fp8ToF32)
	v.byteFloats("bf8", ieee.BF8, bf8ToF32)
}

func (v vectorTable) packingConversions() {
	v.def(twoHalves(toInteger(f16, normalized[int16])), "v_cvt_pknorm_i16_f16")
	v.def(twoHalves(toInteger(f16, normalized[uint16])), "v_cvt_pknorm_u16_f16")
	v.def(twoHalves(toInteger(f32, normalized[int16])), "v_cvt_pknorm_i16_f32")
	v.def(twoHalves(toInteger(f32, normalized[uint16])), "v_cvt_pknorm_u16_f32")
	v.def(twoHalves(toInteger(f32, truncate[int16])), "v_cvt_pk_i16_f32")
	v.def(twoHalves(toInteger(f32, truncate[uint16])), "v_cvt_pk_u16_f32")
	v.def(twoHalves(int1(func(a int32) int16 { return saturate[int16](int64(a)) })), "v_cvt_pk_i16_i32")
	v.def(twoHalves(int1(func(a uint32) uint16 { return saturate[uint16](int64(a)) })), "v_cvt_pk_u16_u32")
	v.def(twoHalves(toInteger(f32, func(a float64) uint16 { return uint16(f16.Round(a, ieee.TowardZero)) })), "v_cvt_pkrtz_f16_f32")
	v.def(int1(func(a int32) uint16 {
		return uint16(max(0, min(field(a, 0, 16), 255)) | max(0, min(a>>16, 255))<<8)
	}), "v_sat_pk_u8_i16")

	intoByte := newRoutine(func(_ *lane, a, which, c uint64) uint64 {
		at := which & 3 * 8
		return c&^(0xff<<at) | uint64(min(truncate[uint16](f32.Float(a)), 255))<<at
	}, b32, f32, b32, b32)
	v.def(intoByte, "v_cvt_pk_u8_f32")
	v.compose(intoByte.as(func(p *planner) {
		p.in.Src[2] = p.in.Dst
		intoByte.lower(p)
	}), "v_cvt_pkaccum_u8_f32")
}

// byteFloats defines v_cvt_f32_*, v_cvt_pk_f32_*, v_cvt_pk_*_f32 and v_cvt_sr_*_f32, for fp8 or bf8.
func (v vectorTable) byteFloats(name string, f *ieee.Format, widen *routine) {
	v.def(widen, "v_cvt_f32_"+name)
	v.compose(vectorDef{lower: func(p *planner) {
		both := p.source(0, b32)
		p.write(dword(p.in.Dst, 0), p.emit(widen, both), 1)
		p.write(dword(p.in.Dst, 1), p.emit(widen, p.emit(lshrrev32, p.constant(8), both)), 1)
	}}, "v_cvt_pk_f32_"+name)

	narrow := func(x *lane, v float64) uint64 { return f.Round(v, f16.rounding(x.mode)&ieee.Saturate) }
	into := func(r *routine, part func(opSel uint8) isa.Select) vectorDef {
		return vectorDef{lower: func(p *planner) {
			d := p.emit(r, p.source(0, b32), p.source(1, b32))
			p.write(p.in.Dst, p.insert(d, part(p.in.OpSel), isa.UnusedPreserve), 1)
		}}
	}
	pair, pairName := newRoutine(func(x *lane, a, b, _ uint64) uint64 {
		return narrow(x, f32.Float(a)) | narrow(x, f32.Float(b))<<8
	}, b32, b32, b32), "v_cvt_pk_"+name+"_f32"
	v.routines[pairName] = pair.named(pairName)
	v.compose(into(pair, func(opSel uint8) isa.Select { return isa.Word0 + isa.Select(opSel>>3&1) }), pairName)

	// Stochastic rounding adds random bits below the last place that is kept, and then truncates.
	v.compose(into(newRoutine(func(x *lane, a, random, _ uint64) uint64 {
		value := f32.Float(a)
		if f32.Exponent(a) < 255 {
			lastPlace := max(f32.Exponent(a)-f32.Bias, 1-f.Bias) - f.Mantissa
			dropped := f32.Mantissa - f.Mantissa
			units := math.Ldexp(math.Abs(value), -lastPlace) + math.Ldexp(float64(random>>(32-dropped)), -dropped)
			value = math.Copysign(math.Ldexp(math.Floor(units), lastPlace), value)
		}
		return narrow(x, value)
	}, b32, b32, b32), func(opSel uint8) isa.Select { return isa.Byte0 + isa.Select(opSel>>2&3) }), "v_cvt_sr_"+name+"_f32")
}
