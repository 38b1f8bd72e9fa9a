//go:build avo

package main

import (
	"maps"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	groupBytes = 64 // in AVX-512
	// maxStraight is the longest body, in instructions, that gets a second form for a full EXEC.
	maxStraight = 28
)

// A GPU's instruction usually needs the last one's result, and a host is slow to read back a vector that it
// has just stored. So under a full EXEC an AVX-512 handler also leaves its result, or the low half, in lastResult.
// The chainable routines have a handler NAME_from_a, and so on, that takes that source from there.
var (
	lastResult = [4]vec{reg.Z28, reg.Z29, reg.Z30, reg.Z31}
	chainable  = []string{
		"add_u64", "and_xor", "scale_add_u64", "v_add3_u32", "v_add_co_u32", "v_add_f32", "v_add_u32", "v_and_b32", "v_ashrrev_i32",
		"v_bfe_u32", "v_cmp_eq_u32", "v_cmp_lt_f32", "v_cmp_lt_i32", "v_cmp_lt_u32", "v_cndmask_b32", "v_cvt_f32_f16", "v_fma_f32",
		"v_lshl_add_u32", "v_lshl_or_b32", "v_lshlrev_b32", "v_lshrrev_b32", "v_mul_f32", "v_mul_lo_u32", "v_or_b32", "v_sub_f32",
		"v_sub_u32", "v_xor_b32",
	}
)

func vectorHandlers() {
	for _, name := range slices.Sorted(maps.Keys(routines)) {
		v := vectorStep{entry: handler(name), body: routines[name]}
		v.emit()
		if wide && slices.Contains(chainable, name) {
			v.emitChained(name)
		}
	}

	// splat fills the result with source >> X & Y ^ Z, unless it holds that already.
	handler("splat")
	ctx.MOVQ(stepOperand(0), rd)
	ctx.MOVQ(stepOperand(1), ra)
	ctx.MOVL(stepX, cx.As32())
	ctx.SHRXL(cx.As32(), at(sgprs, 0).Idx(ra, 1), ax.As32())
	ctx.ANDL(stepY, ax.As32())
	ctx.XORL(stepZ, ax.As32())
	ctx.CMPL(ax.As32(), at(rd, 0))
	ctx.JNE(operand.LabelRef("fill"))
	nextStep()
	place("fill")
	v := everyLane(ax.As32())
	for i := range groups() {
		move(v, at(rd, i*vectorBytes()))
	}
	nextStep()
}

// vectorStep is the handler of a routine. X is the offset of the scalar register with its mask source.
// Its mask result is xored with W, extended, and goes to the scalar registers at the offsets Y and Z.
// If it leaves lanes it stops instead.
//
// cx counts lanes, dx gathers the mask result, and ex the lanes that are left.
type vectorStep struct {
	entry    *handlerEntry
	body     body
	operands [4]reg.GPPhysical // those that it uses
	shape    *group            // tells which results there are
	chained  reg.GPPhysical    // the source that is in lastResult, or nil
}

func (v *vectorStep) emit() {
	start := emitted()
	v.shape = v.compute(0, false)
	v.store(v.shape, 0, nil)
	v.entry.writesMask = v.shape.out != nil
	length, used := emitted()-start, map[reg.ID]bool{}
	for _, instruction := range current().Instructions() {
		for _, r := range instruction.Registers() {
			used[r.ID()] = true
		}
	}
	discardFrom(start)
	for i, r := range []reg.GPPhysical{rd, ra, rb, rc} {
		if used[r.ID()] {
			v.operands[i] = r
		}
	}
	v.begin()
	if length <= maxStraight && v.shape.left == nil {
		v.entry.keepsResult = wide && v.shape.d != nil
		v.straight()
	}
	v.loop()
}

func (v *vectorStep) begin() {
	for i, r := range v.operands {
		if r != nil {
			locate(i, vgprs, r)
		}
	}
	if v.shape.out != nil {
		ctx.XORL(dx.As32(), dx.As32())
	}
}

// emitChained follows emit.
func (v *vectorStep) emitChained(name string) {
	usual := *v.entry
	for i, source := range []string{"a", "b", "c"} {
		v.chained = v.operands[i+1]
		if v.chained == nil {
			continue
		}
		v.entry = handler(name + "_from_" + source)
		v.entry.writesMask, v.entry.keepsResult = usual.writesMask, usual.keepsResult
		v.begin()
		v.straight()
		jump(operand.NewDataAddr(operand.NewStaticSymbol(handlerSymbol(name+handlersFor)), 0))
	}
}

// straight does a wave whose lanes are all active.
func (v *vectorStep) straight() {
	ctx.CMPQ(exec, allLanes)
	ctx.JNE(operand.LabelRef("some"))
	for i := range groups() {
		if i == groups()/2 {
			ctx.TESTQ(exec, exec)
			ctx.JNS(operand.LabelRef("done")) // a wave of 32
		}
		g := v.compute(i, false)
		if g.out != nil {
			signBits(g.out, ax.As32())
			ctx.SHLQ(imm(groupLanes()*i), ax)
			ctx.ORQ(ax, dx)
		}
		if g.d != nil {
			g.d = load(g.d)
		}
		v.store(g, i, nil)
		if v.entry.keepsResult {
			move(g.d, lastResult[i])
		}
	}
	place("done")
	v.end()
	place("some")
}

// loop does a group at a time, until no active lane remains.
func (v *vectorStep) loop() {
	collect := func(signs vec, mask reg.GPPhysical) {
		signBits(signs, ax.As32())
		ctx.SHLXQ(cx, ax, ax)
		ctx.ORQ(ax, mask)
	}
	ctx.XORL(cx.As32(), cx.As32())
	if v.shape.left != nil {
		ctx.XORL(ex.As32(), ex.As32())
	}
	beginLanes(exec)
	place("group")
	g := v.compute(0, true)
	if g.out != nil {
		collect(g.out, dx)
	}
	active := activeLanes(g.left)
	if g.left != nil {
		collect(g.left, ex)
	}
	v.store(g, 0, active)
	for _, r := range v.operands {
		if r != nil {
			ctx.ADDQ(imm(vectorBytes()), r)
		}
	}
	ctx.ADDL(imm(groupLanes()), cx.As32())
	nextLanes()
	ctx.JNZ(operand.LabelRef("group"))
	if g.left == nil {
		v.end()
		return
	}
	ctx.ANDQ(exec, ex)
	ctx.JNZ(operand.LabelRef("left"))
	v.end()
	place("left")
	ctx.MOVQ(dx, outField)
	ctx.MOVQ(ex, leftField)
	stop()
}

func (v *vectorStep) end() {
	if v.shape.out != nil {
		ctx.MOVLQSX(stepW, ax)
		ctx.XORQ(ax, dx)
		ctx.ANDQ(exec, dx)
		for _, offset := range []operand.Mem{stepY, stepZ} {
			ctx.MOVL(offset, ax.As32())
			ctx.MOVL(dx.As32(), at(sgprs, 0).Idx(ax, 1))
			ctx.SHRQ(imm(32), dx)
		}
	}
	nextStep()
}

func (v *vectorStep) compute(i int, inLoop bool) *group {
	low, high := i*vectorBytes(), i*vectorBytes()+regBytes
	g := &group{a: at(ra, low), b: at(rb, low), c: at(rc, low), aHi: at(ra, high), bHi: at(rb, high), cHi: at(rc, high)}
	if source := map[reg.GPPhysical]*vec{ra: &g.a, rb: &g.b, rc: &g.c}[v.chained]; source != nil {
		*source = clone(lastResult[i])
	}
	g.in = func() vec {
		v.entry.readsMask = true
		if inLoop {
			ctx.MOVL(cx.As32(), ax.As32())
			ctx.SHRL(imm(3), ax.As32())
			ctx.ADDL(stepX, ax.As32())
		} else {
			ctx.MOVL(stepX, ax.As32())
		}
		return expandMask(at(sgprs, groupLanes()/8*i).Idx(ax, 1))
	}
	v.body(g)
	return g
}

// store writes the results; only in the active lanes, if there is a mask of them.
func (v *vectorStep) store(g *group, i int, active vec) {
	var halves []vec
	for _, half := range []vec{g.d, g.dHi} {
		if half != nil {
			halves = append(halves, load(half)) // before any store, as d may be a source
		}
	}
	for n, half := range halves {
		merge(half, active, at(rd, i*vectorBytes()+n*regBytes))
	}
}

// merge stores a whole vector, so that the next load can be forwarded from it.
func merge(v, active vec, into operand.Mem) {
	switch {
	case active == nil:
	case wide:
		v = apply(ctx.VPBLENDMD, v, clone(into), active)
	default:
		v = choose(active, v, into)
	}
	move(v, into)
}
