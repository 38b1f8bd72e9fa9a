package shader

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// factor returns the items of A or B, in consecutive temporaries.
func (m *matrix) factor(p *planner, i int) ref {
	o := p.in.Src[i]
	items := m.items
	format := m.in[i]
	if m.sparse && i == 0 {
		items /= 2
	}
	signed := format == "i8" || o.Neg
	if m.out == "i32" {
		o.Neg, o.NegHi = false, false
	}
	if m.out == "f64" {
		o.Neg = p.has().Matrix.NegatesF64 && p.in.BLGP>>i&1 != 0
		return p.read(o, f64)
	}
	d, raw := p.temp(items), m.registers(p, o, i)
	width := int(factorBits[format])
	if format == "xf32" {
		width = 32
	}
	if small := p.smallFloat(format); small != nil {
		scale := m.scale(p, i)
		for item := range items {
			small.widenTo(p, d.plus(item), raw, item*width, scale)
		}
	} else {
		for item := range items {
			m.widen(p, d.plus(item), raw.plus(item*width/32), format, width, item*width%32, signed)
		}
	}
	if m.sparse && i == 0 {
		return m.dense(p, d)
	}
	return d
}

// registers returns those of A or B after their modifiers, with each lane's terms in order.
func (m *matrix) registers(p *planner, o isa.Operand, i int) ref {
	raw, n := p.register(o, 1), int(o.Count)
	if o.Neg || o.NegHi {
		negated := p.temp(n)
		_, flip := signModifiers(o, b32)
		for r := range n {
			p.emitTo(negated.plus(r), xor32, raw.plus(r), p.constant(flip))
		}
		raw = negated
	}
	if from := m.broadcast(&p.in, i); from != nil {
		raw = p.permute(raw, n, from)
	}
	if m.wmma && i == 1 && m.items*int(factorBits[m.in[1]]) > 32*n { // B is in 64 lanes, but A in 32
		both := p.temp(2)
		p.emitTo(both, mov32, raw)
		p.emitTo(both.plus(1), mov32, p.permute(raw, 1, func(lane int) int { return lane ^ 32 }))
		raw = both
	}
	if !m.wmma && n == 2*runRegisters {
		raw = m.joinHalves(p, raw)
	}
	return raw
}

// runRegisters is the most registers of an MFMA factor in which a lane has consecutive terms.
const runRegisters = 4

// joinHalves reorders a factor of eight registers. Its first four hold the first half of
// the terms, spread over all lanes, and the others the second half.
func (m *matrix) joinHalves(p *planner, raw ref) ref {
	d, groups := p.temp(2*runRegisters), lanes.Max/m.size
	p.emitTo(d, &routine{fast: func(d, a, _, _ *lanes.Reg, _, _ lanes.Mask) (_, _ lanes.Mask) {
		to, from := d.Span(2*runRegisters), a.Span(2*runRegisters)
		for run := range 2 * groups {
			for r := range runRegisters {
				copy(to[run%2*runRegisters+r][run/2*m.size:][:m.size], from[run/groups*runRegisters+r][run%groups*m.size:])
			}
		}
		return 0, 0
	}}, raw)
	return d
}

// scale returns the f32 that multiplies a lane's items of A or B.
func (m *matrix) scale(p *planner, i int) ref {
	o := [2]isa.Operand{p.in.Data, p.in.Data1}[i]
	switch {
	case !o.Present():
		return p.constant(oneF32)
	case o.IsConst(): // an f32, of which the exponent counts
		return p.emit(scaleOf, p.constant(o.Value))
	}
	return p.emit(scaleOf, p.emit(lshlrev32, p.constant(uint64(f32.Mantissa)), p.read(o, b32)))
}

// broadcast returns the lane that each lane reads of A, by CBSZ and ABID, or of B, by BLGP; nil if it is its own.
func (m *matrix) broadcast(in *isa.Inst, i int) func(lane int) int {
	switch blgp := int(in.BLGP); {
	case m.sparse, m.mixed, i == 0 && in.CBSZ == 0, i == 1 && blgp == 0:
		return nil
	case i == 0:
		// Each set of 2^CBSZ blocks shares its ABID-th, as the encoding table and AMD's calculator
		// say. The formula in chapter 7 of the CDNA3 manual agrees only when the set is all blocks.
		set := min(1<<in.CBSZ, m.blocks)
		return func(lane int) int { return lane + m.size*(int(in.ABID)%set-lane/m.size%set) }
	case blgp <= 2:
		return func(lane int) int { return lane%32 + 32*(blgp-1) }
	case blgp == 3:
		return func(lane int) int { return (lane + 16) % lanes.Max }
	default:
		return func(lane int) int { return lane%16 + 16*(blgp-4) }
	}
}

// highF16ToF32 saves a step for half of the commonest factors.
var highF16ToF32 = newRoutine(func(x *lane, a, _, _ uint64) uint64 { return exactF16ToF32.each(x, a>>16, 0, 0) }, b32, b32).named("high_f16_to_f32")

// widen converts the field that starts at a bit of a register.
func (m *matrix) widen(p *planner, d, raw ref, format string, width, at int, signed bool) {
	offset := p.constant(uint64(at))
	switch format {
	case "f32":
		p.emitTo(d, mov32, p.flush(raw, f32, modeDenormalIn))
	case "xf32":
		p.emitTo(d, and32, raw, p.constant(0xffffe000))
	case "i8", "iu8", "iu4":
		p.emitTo(d, map[bool]*routine{true: bfeI32, false: bfeU32}[signed], raw, offset, p.constant(uint64(width)))
	default:
		if at > 0 && format == "f16" && !m.flushes(p) {
			p.emitTo(d, highF16ToF32, raw)
			return
		}
		if at > 0 {
			p.emitTo(d, lshrrev32, offset, raw)
			raw = d
		}
		if m.flushes(p) && format == "f16" {
			p.emitTo(d, flushF16, raw)
			raw = d
		}
		p.emitTo(d, wideners[format], raw)
		if m.flushes(p) && format == "bf16" {
			p.emitTo(d, flushF32, d)
		}
	}
}

// dense puts the zeros back in a sparse A. Two bits of the index say where in its four each item goes.
func (m *matrix) dense(p *planner, packed ref) ref {
	items, first := m.items, 0
	if p.in.CBSZ&3 == 0 {
		first = int(p.in.ABID) * items % 32
	}
	d := p.temp(items)
	p.emitTo(d, &routine{fast: func(d, a, index, _ *lanes.Reg, _, _ lanes.Mask) (_, _ lanes.Mask) {
		to := d.Span(items)
		clear(to)
		for item := range items / 2 {
			from := &a.Span(items / 2)[item]
			four := (*[4]lanes.Reg)(to[item/2*4:])
			shift := uint(first+2*item) % 32
			for lane := range from {
				four[index[lane]>>shift&3][lane] = from[lane]
			}
		}
		return 0, 0
	}}, packed, p.register(p.in.Src[2], 1))
	return d
}
