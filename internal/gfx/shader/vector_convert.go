package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// The conversions that other instructions are made of.
var (
	f16ToF32 = reformat(f32, f16).named("v_cvt_f32_f16")
	f32ToF16 = reformat(f16, f32).named("v_cvt_f16_f32")

	// wideners convert a 16-bit float exactly, and packers round two f32 to nearest, in every mode.
	wideners = map[string]*routine{"f16": exactF16ToF32, "bf16": bf16ToF32}
	packers  = map[string]*routine{
		"f16": twoHalves(newRoutine(func(x *lane, a, _, _ uint64) uint64 {
			return f16.Round(f32.Float(a), f16.rounding(x.mode)&ieee.Saturate)
		}, b16, f32)).named("v_cvt_pk_f16_f32"),
		"bf16": twoHalves(newRoutine(f32ToBF16.each, b16, f32)).named("v_cvt_pk_bf16_f32"),
	}
)

func reformat(to, from number) *routine {
	return newRoutine(func(x *lane, a, _, _ uint64) uint64 { return to.Round(from.Float(a), to.rounding(x.mode)) }, to, from)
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
	v.def(newRoutine(bf16ToF32.each, f32, b16).ignoringMode().named("bf16_to_f32"), "v_cvt_f32_bf16")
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
	v.byteFloats("fp8")
	v.byteFloats("bf8")
	v.scaledConversions()
}

// shiftAndPack shifts two integers right, and saturates each to a byte.
func shiftAndPack[T int8 | uint8]() *routine {
	return int3(func(a, b int32, n uint32) uint16 {
		return uint16(bitsOf(saturate[T](int64(a>>(n&31)))) | bitsOf(saturate[T](int64(b>>(n&31))))<<8)
	})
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
	v.def(shiftAndPack[int8](), "v_ashr_pk_i8_i32")
	v.def(shiftAndPack[uint8](), "v_ashr_pk_u8_i32")
	for name, f := range map[string]*ieee.Format{"f16": ieee.F16, "bf16": ieee.BF16} {
		v.def(packers[name], "v_cvt_pk_"+name+"_f32")
		v.def(newRoutine(func(x *lane, a, random, _ uint64) uint64 {
			return f.Round(roundStochastically(f, a, random), f16.rounding(x.mode)&ieee.Saturate)
		}, b16, f32, b32), "v_cvt_sr_"+name+"_f32")
	}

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
