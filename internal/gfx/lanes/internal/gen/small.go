//go:build avo

package main

import "github.com/gfxsim/gfxsim/internal/gfx/ieee"

// smallFloatRoutines converts the formats of 8, 6 and 4 bits, and their scales.
func smallFloatRoutines() {
	for name, f := range map[string]*ieee.Format{
		"e4m3fnuz": ieee.E4M3FNUZ, "e5m2fnuz": ieee.E5M2FNUZ, "e4m3": ieee.E4M3, "e5m2": ieee.E5M2,
		"e2m3": ieee.E2M3, "e3m2": ieee.E3M2, "e2m1": ieee.E2M1,
	} {
		routines["widen_"+name] = widenSmall(f)
		routines["narrow_"+name] = narrowSmall(f)
	}
	powerOfTwo := func(exponent vec) vec {
		extreme := or(equal(exponent, k(0)), equal(exponent, k(0xff)))
		return or(shlBy(exponent, 23), and(extreme, k(1<<22)))
	}
	unary("scale_of", func(a vec) vec { return powerOfTwo(bits(a, 23, 8, false)) })
	unary("unscale_of", func(a vec) vec { return powerOfTwo(and(sub(k(2*127), shrBy(a, 23)), k(0xff))) })
	unary("v_prng_b32", func(a vec) vec { return xor(shlBy(a, 1), and(sarBy(a, 31), k(197))) })
}

// widenSmall multiplies the item at a bit of a register by a factor, and leaves infinities and NaNs.
func widenSmall(f *ieee.Format) body {
	return func(g *group) {
		item := shr(g.a, and(g.b, k(31)))
		magnitude := and(item, k(uint32(f.Sign()-1)))
		normal := add(shlBy(magnitude, uint8(23-f.Mantissa)), k(uint32(127-f.Bias)<<23))
		v := choose(greater(k(1<<f.Mantissa), magnitude), ps.mul(toFloat(magnitude), ps.constant(f.Float(1))), normal)
		g.d = ps.mul(or(v, and(shlBy(item, uint8(32-f.Bits)), k(sign))), g.c)
		g.left = ps.compare(g.d, g.d, isUnordered)
		switch f.Specials {
		case ieee.NaNForMinusZero:
			g.left = or(g.left, equal(bits(item, 0, 8, false), k(0x80)))
		case ieee.InfAndNaN, ieee.NaNForLargest:
			g.left = or(g.left, greater(magnitude, k(uint32(f.Largest()))))
		}
	}
}

// narrowSmall packs two f32 as items. It leaves NaNs, and overflows if the mode decides them.
func narrowSmall(f *ieee.Format) body {
	dropped, largest := uint8(23-f.Mantissa), uint32(f.Largest())
	convert := func(a vec) (d, left vec) {
		magnitude := and(a, k(sign-1))
		rounded := shrBy(add(add(magnitude, k(1<<(dropped-1)-1)), bits(a, dropped, 1, false)), dropped)
		// Adding this leaves a denormal's units in the last bits.
		anchor := ps.constant(f.Float(1) * (1 << 23))
		d = choose(greater(ps.constant(f.Float(1<<f.Mantissa)), magnitude),
			sub(ps.add(magnitude, anchor), anchor), sub(rounded, k(uint32(127-f.Bias)<<f.Mantissa)))
		negative := shlBy(shrBy(a, 31), uint8(f.Bits-1))
		switch f.Specials {
		case ieee.NoSpecials:
			return or(minI(d, k(largest)), negative), ps.compare(a, a, isUnordered)
		case ieee.NaNForMinusZero:
			negative = andNot(negative, equal(d, k(0)))
		}
		return or(d, negative), greater(d, k(largest))
	}
	return func(g *group) {
		lo, loLeft := convert(g.a)
		hi, hiLeft := convert(g.b)
		g.d, g.left = or(lo, shlBy(hi, uint8(f.Bits))), or(loLeft, hiLeft)
	}
}
