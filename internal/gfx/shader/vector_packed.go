package shader

import (
	"fmt"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/ieee"
)

// sameButForNaNs names the instruction whose AVX2 form another can share, since that leaves NaNs to the definition.
var sameButForNaNs = strings.NewReplacer("_num_", "_", "imum_", "_")

func (v vectorTable) packedMaths() {
	for _, name := range []string{
		"v_pk_add_f16", "v_pk_mul_f16", "v_pk_fma_f16", "v_pk_min_f16", "v_pk_max_f16", "v_pk_minimum3_f16", "v_pk_maximum3_f16",
		"v_pk_min_num_f16", "v_pk_max_num_f16", "v_pk_minimum_f16", "v_pk_maximum_f16",
		"v_pk_add_i16", "v_pk_sub_i16", "v_pk_mad_i16", "v_pk_min_i16", "v_pk_max_i16",
		"v_pk_add_u16", "v_pk_sub_u16", "v_pk_mad_u16", "v_pk_min_u16", "v_pk_max_u16", "v_pk_mul_lo_u16",
		"v_pk_lshlrev_b16", "v_pk_lshrrev_b16", "v_pk_ashrrev_i16",
		"v_pk_add_f32", "v_pk_mul_f32", "v_pk_fma_f32",
	} {
		r := v.routines["v_"+name[len("v_pk_"):]]
		v.routines[name] = bothHalves(r).named(sameButForNaNs.Replace(name))
		v.compose(packed(r, v.routines[name]), name)
	}
	v.compose(v.defs["v_pk_fma_f16"], "v_pk_fmac_f16")
	v.compose(vectorDef{cost: CostPacked32, lower: func(p *planner) {
		for i := range 2 {
			p.write(dword(p.in.Dst, i), p.emit(mov32, p.element(i, b32, p.in.OpSel, false)), 1)
		}
	}}, "v_pk_mov_b32")

	v.mixed(v.routines["v_mad_f32"], "v_mad_mix_f32", "v_mad_mixlo_f16", "v_mad_mixhi_f16")
	v.mixed(v.routines["v_fma_f32"], "v_fma_mix_f32", "v_fma_mixlo_f16", "v_fma_mixhi_f16")
	v.dotProducts()
	v.byteDots()
}

// element returns the half of a packed source that its bit in selects names.
func (p *planner) element(i int, n number, selects uint8, negate bool) ref {
	o, high := p.in.Src[i], int(selects>>i&1)
	if n.bits == 32 {
		o = dword(o, high)
	} else {
		o.Sel = isa.Word0 + isa.Select(high)
	}
	o.Neg, o.NegHi = negate, false
	return p.operand(i, o, n)
}

// pair returns a source of two halves, which op_sel may have rearranged.
func (p *planner) pair(i int) ref {
	o := p.in.Src[i]
	if p.in.Format != isa.VOP3P || p.in.OpSel>>i&1 == 0 && p.in.OpSelHi>>i&1 == 1 {
		o.Type = isa.PackedF16
		return p.operand(i, o, b32)
	}
	lo, hi := p.element(i, b16, p.in.OpSel, o.Neg), p.element(i, b16, p.in.OpSelHi, o.NegHi)
	if o.IsConst() {
		return p.constant(p.constants.firstLane(lo)&0xffff | p.constants.firstLane(hi)&0xffff<<16)
	}
	return p.emit(packHalves, lo, hi)
}

// bothHalves does a 16-bit routine on each half of its registers.
func bothHalves(r *routine) *routine {
	sources := []number{b32, b32, b32}[:1+bit(r.src[1].bits > 0)+bit(r.src[2].bits > 0)]
	return newRoutine(func(x *lane, a, b, c uint64) uint64 {
		return r.each(x, a, b, c) | r.each(x, a>>16, b>>16, c>>16)<<16
	}, b32, sources...)
}

// packed does a routine twice, for the low and the high half of the result. If no mode or clamp
// has to come between, and both has an AVX2 form, that does it in one step.
func packed(r, both *routine) vectorDef {
	d := vectorDef{flops: 2 * r.flops, lower: func(p *planner) {
		denormals := f16.modeField(modeDenormalIn | modeDenormalOut)
		if both.fast != nil && !p.in.Clamp && (r.dst != f16 || p.mode(f16.roundingFields()|denormals) == denormals) {
			sources := []ref{p.pair(0), p.pair(1)}
			if r.src[2].bits > 0 {
				sources = append(sources, p.pair(2))
			}
			p.write(p.in.Dst, p.emit(both, sources...), 1)
			return
		}
		if p.in.Format != isa.VOP3P {
			p.in.OpSelHi = 7
		}
		var halves [2]ref
		for half, selects := range [2]uint8{p.in.OpSel, p.in.OpSelHi} {
			var sources []ref
			for i, n := range r.src {
				if o := p.in.Src[i]; n.bits > 0 {
					sources = append(sources, p.element(i, n, selects, [2]bool{o.Neg, o.NegHi}[half]))
				}
			}
			halves[half] = p.clamp(p.apply(r.under(p.in.Clamp), sources...), r.dst)
		}
		if r.dst.bits == 16 {
			p.write(p.in.Dst, p.emit(packHalves, halves[0], halves[1]), 1)
			return
		}
		p.write(dword(p.in.Dst, 0), halves[0], 1)
		p.write(dword(p.in.Dst, 1), halves[1], 1)
	}}
	if r.dst.bits == 32 {
		d.cost = CostPacked32
	}
	return d
}

// mixed defines a multiply-add in f32 whose sources are f16 where op_sel_hi says so, and whose
// result is f32, the low f16 or the high one.
func (v vectorTable) mixed(r *routine, whole, low, high string) {
	for name, part := range map[string]isa.Select{whole: isa.Dword, low: isa.Word0, high: isa.Word1} {
		v.compose(r.as(func(p *planner) {
			var sources [3]ref
			for i, o := range p.in.Src {
				if p.in.OpSelHi>>i&1 != 0 {
					sources[i] = p.apply(f16ToF32, p.source(i, f16))
					continue
				}
				sources[i] = p.operand(i, o, f32)
			}
			d := p.clamp(p.apply(r, sources[:]...), f32)
			if part != isa.Dword {
				d = p.apply(f32ToF16, d)
			}
			p.write(p.in.Dst, p.insert(d, part, isa.UnusedPreserve), 1)
		}), name)
	}
}

//go:noinline
func integerDot(width uint32, aSigned, bSigned bool) func(_ *lane, a, b, c uint64) int64 {
	element := func(v uint64, at uint32, signed bool) int64 {
		if signed {
			return field(int64(v), at, width)
		}
		return int64(field(v, at, width))
	}
	return func(_ *lane, a, b, _ uint64) (sum int64) {
		for at := uint32(0); at < 32; at += width {
			sum += element(a, at, aSigned) * element(b, at, bSigned)
		}
		return sum
	}
}

// accumulating adds a dot product to the third source.
func accumulating[T integer](dot func(_ *lane, a, b, c uint64) int64) *routine {
	return clampable[T](func(x *lane, a, b, c uint64) int64 { return dot(x, a, b, 0) + int64(T(c)) }, b32, b32, b32)
}

// floatDot adds the low product to the third source, and then the high one.
func floatDot(f *ieee.Format) *routine {
	return int3(func(a, b, c uint32) uint32 {
		sum := uint64(c)
		for _, at := range [...]int{0, 16} {
			sum = f32.FMA(f.Float(uint64(a>>at)), f.Float(uint64(b>>at)), f32.Float(sum), ieee.Nearest)
		}
		return uint32(sum)
	}).counts(4)
}

func (v vectorTable) dotProducts() {
	v.def(accumulating[int32](integerDot(8, true, true)), "v_dot4_i32_i8", "v_dot4c_i32_i8")
	v.def(accumulating[int32](integerDot(4, true, true)), "v_dot8_i32_i4", "v_dot8c_i32_i4")
	v.def(accumulating[uint32](integerDot(8, false, false)), "v_dot4_u32_u8")
	v.def(accumulating[uint32](integerDot(4, false, false)), "v_dot8_u32_u4")
	v.dot2(accumulating[int32](integerDot(16, true, true)), b32, "v_dot2_i32_i16", "v_dot2c_i32_i16")
	v.dot2(accumulating[uint32](integerDot(16, false, false)), b32, "v_dot2_u32_u16")
	v.dot2(floatDot(ieee.F16), f32, "v_dot2_f32_f16", "v_dot2c_f32_f16")
	v.dot2(floatDot(ieee.BF16), f32, "v_dot2_f32_bf16", "v_dot2c_f32_bf16")

	// In these, neg says whether a source is signed.
	for name, width := range map[string]uint32{"v_dot4_i32_iu8": 8, "v_dot8_i32_iu4": 4} {
		mixed := func(aSigned bool, pattern string) *routine {
			name := fmt.Sprintf(pattern, width)
			v.routines[name] = accumulating[int32](integerDot(width, aSigned, !aSigned)).named(name)
			return v.routines[name]
		}
		bySigns := [4]*routine{
			accumulating[int32](integerDot(width, false, false)).named(fmt.Sprintf("v_dot%d_u32_u%d", 32/width, width)),
			mixed(true, "dot_i%[1]d_u%[1]d"), mixed(false, "dot_u%[1]d_i%[1]d"),
			v.routines[fmt.Sprintf("v_dot%d_i32_i%d", 32/width, width)],
		}
		v.compose(vectorDef{lower: func(p *planner) {
			r := bySigns[bit(p.in.Src[0].Neg)|bit(p.in.Src[1].Neg)<<1]
			for i := range p.in.Src {
				p.in.Src[i].Neg, p.in.Src[i].NegHi = false, false
			}
			r.lower(p)
		}}, name)
	}

	narrowDot := func(dot, widen, narrow *routine) vectorDef {
		return dot.as(func(p *planner) {
			sum := p.emit(dot, p.source(0, b32), p.source(1, b32), p.emit(widen, p.source(2, b16)))
			p.result(p.emit(narrow, sum), b16)
		})
	}
	v.compose(narrowDot(v.routines["v_dot2_f32_f16"], f16ToF32, f32ToF16), "v_dot2_f16_f16")
	v.compose(narrowDot(v.routines["v_dot2_f32_bf16"], bf16ToF32, f32ToBF16), "v_dot2_bf16_bf16")
}

var (
	flushHalves = bothHalves(flushF16).named("flush_halves")
	bf16ToF32   = int1(func(a uint16) uint32 { return uint32(a) << 16 }).named("bf16_to_f32")
	f32ToBF16   = int1(func(a uint32) uint16 { return uint16(ieee.BF16.Round(f32.Float(uint64(a)), ieee.Nearest)) }).named("bf16_from_f32")
)

// dot2 defines a dot product of two pairs of halves, which op_sel may rearrange.
func (v vectorTable) dot2(r *routine, sum number, names ...string) {
	v.routines[names[0]] = r.named(names[0])
	v.compose(r.as(func(p *planner) {
		p.in.Src[2].NegHi = false
		a := p.pair(0)
		b := p.pair(1)
		c := p.source(2, b32)
		if sum.isFloat() && p.has().ALU.FlushesProducts {
			p.result(p.emit(flushF32, p.emit(r, p.emit(flushHalves, a), p.emit(flushHalves, b), p.emit(flushF32, c))), sum)
			return
		}
		p.result(p.emit(r.under(p.in.Clamp), a, b, c), sum)
	}), names...)
}
