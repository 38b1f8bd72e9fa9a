//go:build avo

package main

import (
	"github.com/mmcloughlin/avo/ir"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is as many lanes as a host vector holds, of a routine's operands. A body reads the sources and sets the results.
type group struct {
	a, b, c       vec // low halves
	aHi, bHi, cHi vec
	in            func() vec // all ones where the mask input is set

	d, dHi vec
	out    vec // sign bits
	left   vec // sign bits of the lanes that the plain definition must do
}

type body func(g *group)

var (
	routines = map[string]body{}
	laneMask operand.Mem // expands eight bits to eight bytes
)

// maxUnrolled is the longest body, in instructions, that gets a second form without blending.
const maxUnrolled = 26

func defineLaneMask() {
	var masks [256]uint64
	for bits := range masks {
		for i := range 8 {
			masks[bits] |= uint64(bits>>i&1) * 0xff << (8 * i)
		}
	}
	laneMask = data("laneMask", masks[:])
}

// loop holds the general registers of a routine.
type loop struct {
	d, a, b, c           gpr
	lane                 gpr // the first of the group
	exec                 gpr // shifted right by lane
	in, out, left, table gpr
}

// routine emits a lanes.Func. Each half of the wave that is wholly active takes straight-line
// code; from the first that is not, groups are blended, until no active lane remains.
func routine(name string, b body) {
	function(name, "(d, a, b, c *Reg, exec, in Mask) (out, left Mask)")
	l := loop{
		d: param("d"), a: param("a"), b: param("b"), c: param("c"), exec: param("exec"), in: param("in"),
		lane: zeroed(), out: zeroed(), left: zeroed(), table: ctx.GP64(),
	}
	ctx.LEAQ(laneMask, l.table)

	start := emitted()
	probe := l.compute(b, 0)
	length := emitted() - start
	discardFrom(start)

	if length <= maxUnrolled && probe.left == nil {
		place("half")
		ctx.CMPL(l.exec.As32(), operand.I8(-1))
		ctx.JNE(operand.LabelRef("group"))
		for i := 0; i < 32; i += 8 {
			g := l.compute(b, i)
			l.collect(l.out, g.out, i)
			l.store(g, i, nil)
		}
		ctx.ADDQ(operand.U8(32), l.lane)
		ctx.SHRQ(operand.U8(32), l.exec)
		ctx.JNZ(operand.LabelRef("half"))
		ctx.JMP(operand.LabelRef("done"))
	}
	place("group")
	g := l.compute(b, 0)
	l.collect(l.out, g.out, 0)
	l.collect(l.left, g.left, 0)
	if g.d != nil {
		write := l.expand(l.exec)
		if g.left != nil {
			write = andNot(write, g.left)
		}
		l.store(g, 0, write)
	}
	ctx.ADDQ(operand.U8(8), l.lane)
	ctx.SHRQ(operand.U8(8), l.exec)
	ctx.JNZ(operand.LabelRef("group"))

	place("done")
	ctx.VZEROUPPER()
	if g.left != nil {
		ctx.ANDQ(param("exec"), l.left)
	}
	ctx.Store(l.out, ctx.Return("out"))
	ctx.Store(l.left, ctx.Return("left"))
	ctx.RET()
}

func zeroed() gpr {
	r := ctx.GP64()
	ctx.XORL(r.As32(), r.As32())
	return r
}

func current() *ir.Function {
	file, err := ctx.Result()
	check(err)
	functions := file.Functions()
	return functions[len(functions)-1]
}

func emitted() int { return len(current().Nodes) }

func discardFrom(n int) { current().Nodes = current().Nodes[:n] }

// at addresses the group that begins skip lanes past l.lane. 64 lanes on is the high half.
func (l *loop) at(base reg.Register, skip int) operand.Mem {
	return operand.Mem{Base: base, Index: l.lane, Scale: 4, Disp: 4 * skip}
}

func (l *loop) compute(b body, skip int) *group {
	g := &group{
		a: l.at(l.a, skip), b: l.at(l.b, skip), c: l.at(l.c, skip),
		aHi: l.at(l.a, skip+64), bHi: l.at(l.b, skip+64), cHi: l.at(l.c, skip+64),
	}
	g.in = func() vec {
		bits := ctx.GP64()
		ctx.SHRXQ(l.lane, l.in, bits)
		if skip > 0 {
			ctx.SHRQ(operand.U8(skip), bits)
		}
		return l.expand(bits)
	}
	b(g)
	return g
}

// expand turns the low eight bits into a vector of masks.
func (l *loop) expand(bits gpr) vec {
	index, v := ctx.GP64(), ctx.YMM()
	ctx.MOVBLZX(bits.As8(), index.As32())
	ctx.VPMOVSXBD(operand.Mem{Base: l.table, Index: index, Scale: 8}, v)
	return v
}

// collect puts the sign bits of v, if there is one, in their place in mask.
func (l *loop) collect(mask gpr, v vec, skip int) {
	if v == nil {
		return
	}
	bits := ctx.GP64()
	ctx.VMOVMSKPS(load(v), bits.As32())
	if skip > 0 {
		ctx.SHLL(operand.U8(skip), bits.As32())
	}
	ctx.SHLXQ(l.lane, bits, bits)
	ctx.ORQ(bits, mask)
}

// store writes the results; only in the lanes of write, if there is one.
func (l *loop) store(g *group, skip int, write vec) {
	var halves []vec
	for _, v := range []vec{g.d, g.dHi} {
		if v != nil {
			halves = append(halves, load(v)) // before any store, as d may be a source
		}
	}
	for i, v := range halves {
		d := l.at(l.d, skip+64*i)
		if write != nil {
			v = choose(write, v, d)
		}
		ctx.VMOVDQU(v, d)
	}
}
