package shader

import (
	"math"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// smallFloat is a format of 8, 6 or 4 bits, with the routines that convert it from and to f32.
type smallFloat struct {
	*ieee.Format
	widen      *routine // of a register, the bit at which the item starts, and a factor
	narrowTwo  *routine // of two values, whose items it packs
	stochastic *routine // of a value and random bits
}

var smallFloats = map[string]*smallFloat{
	"e4m3fnuz": newSmallFloat("e4m3fnuz", ieee.E4M3FNUZ), "e5m2fnuz": newSmallFloat("e5m2fnuz", ieee.E5M2FNUZ),
	"e4m3": newSmallFloat("e4m3", ieee.E4M3), "e5m2": newSmallFloat("e5m2", ieee.E5M2),
	"e2m3": newSmallFloat("e2m3", ieee.E2M3), "e3m2": newSmallFloat("e3m2", ieee.E3M2), "e2m1": newSmallFloat("e2m1", ieee.E2M1),
}

// smallFloat returns the format that a mnemonic's name stands for on the target, or nil if it is no small one.
func (p *Program) smallFloat(name string) *smallFloat {
	format := map[string]string{"fp8": "e4m3", "bf8": "e5m2", "fp6": "e2m3", "bf6": "e3m2", "fp4": "e2m1"}[name]
	if strings.HasSuffix(name, "8") && !p.has().ALU.OCPFloats {
		format += "fnuz"
	}
	return smallFloats[format]
}

func newSmallFloat(name string, f *ieee.Format) *smallFloat {
	narrow := func(x *lane, v float64) uint64 {
		saturation := f16.rounding(x.mode) & ieee.Saturate
		if saturation != 0 && math.IsInf(v, 0) {
			v = math.Copysign(math.MaxFloat64, v)
		}
		return f.Round(v, saturation)
	}
	return &smallFloat{
		Format: f,
		widen: int3(func(a, at, factor uint32) uint32 {
			product := f.Float(uint64(a>>(at&31))) * f32.Float(uint64(factor))
			if math.IsNaN(product) {
				return uint32(f32.NaN())
			}
			return uint32(f32.Round(product, ieee.Nearest))
		}).named("widen_" + name),
		narrowTwo: newRoutine(func(x *lane, a, b, _ uint64) uint64 {
			return narrow(x, f32.Float(a)) | narrow(x, f32.Float(b))<<f.Bits
		}, b32, b32, b32).named("narrow_" + name),
		stochastic: newRoutine(func(x *lane, a, random, _ uint64) uint64 {
			return narrow(x, roundStochastically(f, a, random))
		}, b32, b32, b32),
	}
}

// roundStochastically adds random bits to an f32, below the last place that a format keeps, and then truncates.
func roundStochastically(f *ieee.Format, a, random uint64) float64 {
	value := f32.Float(a)
	if a&f32.Inf() == f32.Inf() {
		return value
	}
	lastPlace := max(f32.Exponent(a)-f32.Bias, 1-f.Bias) - f.Mantissa
	dropped := f32.Mantissa - f.Mantissa
	units := math.Ldexp(math.Abs(value), -lastPlace) + math.Ldexp(float64(random>>(32-dropped)), -dropped)
	return math.Copysign(math.Ldexp(math.Floor(units), lastPlace), value)
}

const oneF32 = 0x3f800000

// widenTo converts the item that starts at a bit of some registers, and multiplies it by a factor.
func (f *smallFloat) widenTo(p *planner, d, registers ref, bit int, factor ref) {
	raw, at := registers.plus(bit/32), p.constant(uint64(bit%32))
	if bit%32+f.Bits > 32 {
		p.emitTo(d, alignBit, raw.plus(1), raw, at)
		raw, at = d, p.constant(0)
	}
	p.emitTo(d, f.widen, raw, at, factor)
}

// widened is widenTo with a fresh result and no factor.
func (f *smallFloat) widened(p *planner, register ref, bit int) ref {
	return p.emit(f.widen, register, p.constant(uint64(bit)), p.constant(oneF32))
}

// byteFloats defines v_cvt_f32_*, v_cvt_pk_f32_*, v_cvt_pk_*_f32 and v_cvt_sr_*_f32, for fp8 or bf8.
func (v vectorTable) byteFloats(name string) {
	v.compose(vectorDef{lower: func(p *planner) {
		p.write(p.in.Dst, p.smallFloat(name).widened(p, p.source(0, b32), 0), 1)
	}}, "v_cvt_f32_"+name)
	v.compose(vectorDef{lower: func(p *planner) {
		both := p.source(0, b16)
		for i := range 2 {
			p.write(dword(p.in.Dst, i), p.smallFloat(name).widened(p, both, 8*i), 1)
		}
	}}, "v_cvt_pk_f32_"+name)
	v.compose(vectorDef{lower: func(p *planner) {
		p.writePart(p.emit(p.smallFloat(name).narrowTwo, p.source(0, b32), p.source(1, b32)), 16)
	}}, "v_cvt_pk_"+name+"_f32")
	v.compose(vectorDef{lower: func(p *planner) {
		p.writePart(p.emit(p.smallFloat(name).stochastic, p.source(0, b32), p.source(1, b32)), 8)
	}}, "v_cvt_sr_"+name+"_f32")
}

// byteDots defines the dot products of four fp8 or bf8 items with four others.
func (v vectorTable) byteDots() {
	for _, a := range []string{"fp8", "bf8"} {
		for _, b := range []string{"fp8", "bf8"} {
			v.compose(vectorDef{flops: 8, lower: func(p *planner) {
				p.in.Src[2].Abs, p.in.Src[2].NegHi = p.in.Src[2].NegHi, false
				x := p.source(0, b32)
				y := p.source(1, b32)
				sum := p.source(2, b32)
				for at := 0; at < 32; at += 8 {
					sum = p.emit(nearestFMA32, p.smallFloat(a).widened(p, x, at), p.smallFloat(b).widened(p, y, at), sum)
				}
				p.write(p.in.Dst, sum, 1)
			}}, "v_dot4_f32_"+a+"_"+b)
		}
	}
}

// writePart writes the word or byte of the destination that the top bits of op_sel name, and spares the rest.
func (p *planner) writePart(r ref, bits int) {
	part := isa.Word0 + isa.Select(p.in.OpSel>>3&1)
	if bits == 8 {
		part = isa.Byte0 + isa.Select(p.in.OpSel>>2&3)
	}
	p.write(p.in.Dst, p.insert(r, part, isa.UnusedPreserve), 1)
}
