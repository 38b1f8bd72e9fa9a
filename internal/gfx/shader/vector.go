package shader

import "github.com/gfxsim/gfxsim/gfx/isa"

// vectorDef is the definition of a vector ALU mnemonic.
type vectorDef struct {
	lower    lowering
	cost     Cost
	flops    int  // for each lane
	relative bool // lower offsets registers by M0
}

// vectorTable fills a table with vector ALU instructions.
type vectorTable struct {
	table    table
	defs     map[string]vectorDef
	routines map[string]*routine
}

func defineVector(t table) vectorTable {
	v := vectorTable{t, make(map[string]vectorDef, 1024), make(map[string]*routine, 512)}
	v.bitwise()
	v.integers()
	v.floats()
	v.conversions()
	v.comparisons()
	v.packedMaths()
	v.crossLane()
	v.matrices()
	v.scalarFloats()
	return v
}

// def defines the names as a routine on their operands. The first also names its AVX2 form.
func (v vectorTable) def(r *routine, names ...string) {
	v.routines[names[0]] = r.named(names[0])
	v.compose(r.as(r.lower), names...)
}

// as returns a definition that costs what the routine does.
func (r *routine) as(lower lowering) vectorDef {
	return vectorDef{lower: lower, cost: r.cost, flops: r.flops}
}

// swapped defines a name as another with its first two sources exchanged.
func (v vectorTable) swapped(name, original string) {
	r := v.routines[original]
	v.compose(r.as(func(p *planner) {
		b, a := p.source(0, r.src[1]), p.source(1, r.src[0])
		if r.maskIn {
			p.plan.in = p.scalar(p.in.Src[2])
		}
		p.result(p.apply(r.under(p.in.Clamp), a, b), r.dst)
	}), name)
}

// compose defines the names as any sequence of routines.
func (v vectorTable) compose(d vectorDef, names ...string) {
	for _, name := range names {
		v.defs[name] = d
	}
	v.table.add(func(b *binder) {
		d := d
		if b.in.Y != nil {
			d = dual(d, v.defs[b.in.Y.Op.Semantic], b.in.Y)
		}
		b.op.Kind = VALU
		b.op.Cost = d.cost
		b.op.FLOPs = uint32(d.flops * b.WaveSize)
		b.vectorOp(d.lower, d.relative)
	}, names...)
}

// dual joins the halves of a VOPD instruction. As writes come last, both read the old values.
func dual(x, y vectorDef, second *isa.Inst) vectorDef {
	return vectorDef{cost: CostDual, flops: x.flops + y.flops, lower: func(p *planner) {
		x.lower(p)
		p.in = *second
		y.lower(p)
	}}
}
