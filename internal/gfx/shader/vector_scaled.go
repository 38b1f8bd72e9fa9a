package shader

import "github.com/gfxsim/gfxsim/gfx/isa"

// A block's scale is an E8M0 number: the exponent of an f32, and nothing else.
var (
	scaleOf   = int1(func(a uint32) uint32 { return powerOfTwo(a >> 23 & 0xff) }).named("scale_of")
	unscaleOf = int1(func(a uint32) uint32 { return powerOfTwo((2*127 - a>>23) & 0xff) }).named("unscale_of")

	nearestMul32 = mulF32.nearest()
	// pseudoRandom is one step of a linear-feedback shift register.
	pseudoRandom = int1(func(a uint32) uint32 { return a<<1 ^ a>>31*197 }).named("v_prng_b32")
)

// powerOfTwo returns an E8M0 number as an f32. The least is a denormal there, and the greatest is a NaN.
func powerOfTwo(exponent uint32) uint32 {
	const half = 1 << 22
	return exponent<<23 | half*bit(exponent == 0 || exponent == 0xff)
}

// scaledConversion is a v_cvt_scalef32 instruction, which moves items between a small format and a wide one.
type scaledConversion struct {
	small, wide string
	items       int
	stochastic  bool
	interleaved bool // the items come from two sources in turn
}

// scaledConversions defines the v_cvt_scalef32 instructions.
func (v vectorTable) scaledConversions() {
	v.def(pseudoRandom, "v_prng_b32")
	for _, wide := range []string{"f32", "f16", "bf16"} {
		add := func(prefix, small string, items int) {
			c := scaledConversion{small: small, wide: wide, items: items}
			v.compose(vectorDef{lower: c.widen}, "v_cvt_scalef32_"+prefix+wide+"_"+small)
			c.interleaved = wide == "f32"
			if c.interleaved && items == 32 {
				prefix = "2xpk16_"
			}
			v.compose(vectorDef{lower: c.narrow}, "v_cvt_scalef32_"+prefix+small+"_"+wide)
		}
		addStochastic := func(prefix, small string, items int) {
			c := scaledConversion{small: small, wide: wide, items: items, stochastic: true}
			v.compose(vectorDef{lower: c.narrow}, "v_cvt_scalef32_sr_"+prefix+small+"_"+wide)
		}
		for _, small := range []string{"fp8", "bf8"} {
			add("pk_", small, 2)
			addStochastic("", small, 1)
			if wide != "bf16" {
				v.compose(vectorDef{lower: scaledConversion{small: small, wide: wide, items: 1}.widen}, "v_cvt_scalef32_"+wide+"_"+small)
			}
		}
		for _, small := range []string{"fp6", "bf6"} {
			add("pk32_", small, 32)
			addStochastic("pk32_", small, 32)
		}
		add("pk_", "fp4", 2)
		addStochastic("pk_", "fp4", 2)
	}
}

// widen multiplies each small item by the scale. op_sel names the byte or word that holds them.
func (c scaledConversion) widen(p *planner) {
	f := p.smallFloat(c.small)
	raw, scale := p.read(p.in.Src[0], b32), p.emit(scaleOf, p.read(p.in.Src[1], b32))
	first := int(p.in.OpSel&3) * c.items * f.Bits % 32
	item := func(i int) ref {
		d := p.temp(1)
		f.widenTo(p, d, raw, first+i*f.Bits, scale)
		return d
	}
	switch pack := packers[c.wide]; {
	case c.items == 32 && !p.in.Src[0].IsVector():
		p.refuse("its items must be in vector registers")
	case c.wide == "f32":
		for i := range c.items {
			p.write(dword(p.in.Dst, i), item(i), 1)
		}
	case c.items == 1:
		p.writePart(p.emit(pack, item(0), p.constant(0)), 16)
	default:
		for i := range c.items / 2 {
			p.write(dword(p.in.Dst, i), p.emit(pack, item(2*i), item(2*i+1)), 1)
		}
	}
}

// wideItem returns one of the items to narrow, as an f32.
func (c scaledConversion) wideItem(p *planner, i int) ref {
	o := p.in.Src[0]
	switch {
	case c.interleaved:
		return p.flush(p.read(dword(p.in.Src[i%2], i/2), b32), f32, modeDenormalIn)
	case c.wide == "f32":
		return p.flush(p.read(dword(o, i), b32), f32, modeDenormalIn)
	case c.items == 1:
		return p.emit(wideners[c.wide], p.source(0, b16))
	}
	o = dword(o, i/2)
	o.Sel = isa.Word0 + isa.Select(i%2)
	return p.emit(wideners[c.wide], p.read(o, b16))
}

// narrow divides each wide item by the scale, and packs the results from bit 0 up.
func (c scaledConversion) narrow(p *planner) {
	f, scaleAt := p.smallFloat(c.small), 1
	if c.stochastic || c.interleaved {
		scaleAt = 2
	}
	if c.items == 32 && (!p.in.Src[0].IsVector() || c.interleaved && !p.in.Src[1].IsVector()) {
		p.refuse("its items must be in vector registers")
		return
	}
	factor := p.emit(unscaleOf, p.read(p.in.Src[scaleAt], b32))
	item := func(i int) ref { return p.emit(nearestMul32, c.wideItem(p, i), factor) }

	packed := bitPacker{planner: p}
	if c.stochastic {
		random := p.read(p.in.Src[1], b32)
		for i := range c.items {
			if i > 0 {
				random = p.emit(pseudoRandom, random)
			}
			packed.add(p.emit(f.stochastic, item(i), random), f.Bits)
		}
	} else {
		for i := 0; i < c.items; i += 2 {
			packed.add(p.emit(f.narrowTwo, item(i), item(i+1)), 2*f.Bits)
		}
	}
	if packed.bits < 32 {
		p.writePart(packed.registers[0], packed.bits)
		return
	}
	for i, r := range packed.registers {
		p.write(dword(p.in.Dst, i), r, 1)
	}
}

// bitPacker joins fields into registers, from bit 0 up.
type bitPacker struct {
	*planner
	registers []ref
	bits      int
}

// add appends a field, which must be a temporary with no other bits.
func (b *bitPacker) add(field ref, width int) {
	at := b.bits % 32
	b.bits += width
	if at == 0 {
		b.registers = append(b.registers, field)
		return
	}
	last := b.registers[len(b.registers)-1]
	b.emitTo(last, shiftOr, field, b.constant(uint64(at)), last)
	if at+width > 32 {
		b.registers = append(b.registers, b.emit(lshrrev32, b.constant(uint64(32-at)), field))
	}
}
