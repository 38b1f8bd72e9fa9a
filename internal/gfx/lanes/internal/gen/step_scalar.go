//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	hostOp  = func(source, destination operand.Op)
	setFlag = func(operand.Op)
)

// scalarStep is the handler of a scalar instruction. Its sources are in dx and cx, and it leaves its result in dx.
type scalarStep struct {
	d, a, b int // the bits of each operand, or 0
	body    func()
	scc     setFlag // from the host's flags, if it sets SCC
	onExec  bool    // the result goes to the second source, which is EXEC, and the destination gets what that held
}

func (s scalarStep) emit(name string) {
	handler(name)
	read := func(i, bits int, address, into reg.GPPhysical) {
		switch bits {
		case 32:
			ctx.MOVL(locate(i, sgprs, address), into.As32())
		case 64:
			loadPair(locate(i, sgprs, address), into)
		}
	}
	write := func(from reg.GPPhysical, to operand.Mem) {
		if s.d == 32 {
			ctx.MOVL(from.As32(), to)
		} else {
			ctx.MOVQ(from, to)
		}
	}
	read(1, s.a, ra, dx)
	read(2, s.b, rb, cx)
	if s.d > 0 {
		ctx.MOVQ(stepOperand(0), rd)
	}
	if s.onExec {
		write(cx, at(sgprs, 0).Idx(rd, 1))
	}
	s.body()
	if s.scc != nil {
		ctx.MOVQ(sccField, rc)
		s.scc(at(rc, 0))
	}
	if s.onExec {
		write(dx, execRegister)
		loadExec()
	} else if s.d > 0 {
		write(dx, at(sgprs, 0).Idx(rd, 1))
	}
	nextStep()
}

// sccToCarry sets the host's carry flag to SCC.
func sccToCarry() {
	ctx.MOVQ(sccField, rc)
	ctx.MOVBLZX(at(rc, 0), ax.As32())
	ctx.NEGL(ax.As32())
}

func scalarHandlers() {
	on32 := func(op hostOp) func() { return func() { op(cx.As32(), dx.As32()) } }
	carrying := func(op hostOp) func() { return func() { sccToCarry(); on32(op)() } }
	binary := func(name string, body func(), scc setFlag) {
		scalarStep{d: 32, a: 32, b: 32, body: body, scc: scc}.emit(name)
	}
	binary("s_add_u32", on32(ctx.ADDL), ctx.SETCS)
	binary("s_sub_u32", on32(ctx.SUBL), ctx.SETCS)
	binary("s_add_i32", on32(ctx.ADDL), ctx.SETOS)
	binary("s_sub_i32", on32(ctx.SUBL), ctx.SETOS)
	binary("s_addc_u32", carrying(ctx.ADCL), ctx.SETCS)
	binary("s_subb_u32", carrying(ctx.SBBL), ctx.SETCS)
	binary("s_mul_i32", func() { ctx.IMULL(cx.As32(), dx.As32()) }, nil)
	binary("s_mul_hi_u32", func() { ctx.IMULQ(cx, dx); ctx.SHRQ(imm(32), dx) }, nil)
	binary("s_mul_hi_i32", func() {
		ctx.MOVLQSX(cx.As32(), cx)
		ctx.MOVLQSX(dx.As32(), dx)
		ctx.IMULQ(cx, dx)
		ctx.SHRQ(imm(32), dx)
	}, nil)
	binary("s_min_i32", func() { ctx.CMPL(dx.As32(), cx.As32()); on32(ctx.CMOVLGE)() }, ctx.SETLT)
	binary("s_min_u32", func() { ctx.CMPL(dx.As32(), cx.As32()); on32(ctx.CMOVLCC)() }, ctx.SETCS)
	scalarBitHandlers(32, ctx.TESTL, ctx.SHLXL, ctx.SHRXL, ctx.SARXL)
	scalarBitHandlers(64, ctx.TESTQ, ctx.SHLXQ, ctx.SHRXQ, ctx.SARXQ)

	for _, c := range []struct {
		name             string
		signed, unsigned setFlag
	}{
		{"eq", ctx.SETEQ, ctx.SETEQ}, {"lg", ctx.SETNE, ctx.SETNE}, {"lt", ctx.SETLT, ctx.SETCS},
		{"le", ctx.SETLE, ctx.SETLS}, {"gt", ctx.SETGT, ctx.SETHI}, {"ge", ctx.SETGE, ctx.SETCC},
	} {
		compare := func() { ctx.CMPL(dx.As32(), cx.As32()) }
		scalarStep{a: 32, b: 32, body: compare, scc: c.signed}.emit("s_cmp_" + c.name + "_i32")
		scalarStep{a: 32, b: 32, body: compare, scc: c.unsigned}.emit("s_cmp_" + c.name + "_u32")
		if c.name == "eq" || c.name == "lg" {
			scalarStep{a: 64, b: 64, body: func() { ctx.CMPQ(dx, cx) }, scc: c.unsigned}.emit("s_cmp_" + c.name + "_u64")
		}
	}
}

func scalarBitHandlers(bits int, test hostOp, left, right, signedRight func(n, a, d operand.Op)) {
	x, y := dx.As64(), cx.As64()
	if bits == 32 {
		x, y = dx.As32(), cx.As32()
	}
	name := func(pattern string) string { return fmt.Sprintf(pattern, bits) }
	scalarStep{d: bits, a: bits, body: func() {}}.emit(name("s_mov_b%d"))
	scalarStep{d: bits, a: bits, b: bits, body: func() { sccToCarry(); ctx.CMOVQCC(cx, dx) }}.emit(name("s_cselect_b%d"))
	scalarStep{d: bits, a: bits, scc: ctx.SETNE, body: func() { ctx.NOTQ(dx); test(x, x) }}.emit(name("s_not_b%d"))
	scalarStep{d: 32, a: bits, scc: ctx.SETNE, body: func() { ctx.POPCNTQ(dx, dx) }}.emit(name("s_bcnt1_i32_b%d"))
	scalarStep{d: 32, a: bits, body: func() {
		ctx.TZCNTQ(dx, dx)
		ctx.SBBQ(ax, ax) // all ones if there was no bit
		ctx.ORQ(ax, dx)
	}}.emit(name("s_ff1_i32_b%d"))
	logic := func(verb string, op hostOp, invert bool) {
		s := scalarStep{d: bits, a: bits, b: bits, scc: ctx.SETNE, body: func() {
			if invert {
				ctx.NOTQ(cx)
			}
			op(cx, dx)
			test(x, x)
		}}
		s.emit(name(verb + "_b%d"))
		s.onExec = true
		s.emit(name(verb + "_saveexec_b%d"))
	}
	logic("s_and", ctx.ANDQ, false)
	logic("s_or", ctx.ORQ, false)
	logic("s_xor", ctx.XORQ, false)
	logic("s_andn2", ctx.ANDQ, true)
	logic("s_orn2", ctx.ORQ, true)
	shift := func(pattern string, op func(n, a, d operand.Op)) {
		scalarStep{d: bits, a: bits, b: 32, scc: ctx.SETNE, body: func() { op(y, x, x); test(x, x) }}.emit(name(pattern))
	}
	shift("s_lshl_b%d", left)
	shift("s_lshr_b%d", right)
	shift("s_ashr_i%d", signedRight)
}

// laneHandlers move a dword between a scalar register and a lane. The operands are the scalar result, the scalar
// value, the lane's number and the vector register. X masks the lane's number.
func laneHandlers() {
	numbered := func() {
		ctx.MOVL(locate(2, sgprs, rb), cx.As32())
		ctx.ANDL(stepX, cx.As32())
	}
	lane := func() operand.Mem {
		ctx.MOVQ(stepOperand(3), rc)
		ctx.ADDQ(vgprs, rc)
		return at(rc, 0).Idx(cx, 4)
	}
	read := func() {
		ctx.MOVL(lane(), dx.As32())
		ctx.MOVQ(stepOperand(0), rd)
		ctx.MOVL(dx.As32(), at(sgprs, 0).Idx(rd, 1))
		nextStep()
	}
	handler("read_lane")
	numbered()
	read()

	handler("read_first_lane")
	ctx.TZCNTQ(exec, cx)
	ctx.ANDL(stepX, cx.As32()) // lane 0, if none is active
	read()

	handler("write_lane")
	numbered()
	ctx.MOVL(locate(1, sgprs, ra), dx.As32())
	ctx.MOVL(dx.As32(), lane())
	nextStep()
}

// A block ends in one of these steps. X is its instructions, and the last operand counts its runs.
// The first operand links to the block that follows, and the second to a branch's target. The next two
// steps stop the run, and are what the links hold until there are such blocks.
func branchHandlers() {
	handler("end_block")
	countBlock()
	ctx.MOVQ(stepOperand(0), step)
	dispatch()

	scc := func() {
		ctx.MOVQ(sccField, rc)
		ctx.CMPB(at(rc, 0), imm(0))
	}
	vcc := func() {
		loadPair(vccRegister, dx)
		ctx.ANDQ(allLanes, dx)
	}
	anyLane := func() { ctx.TESTQ(exec, exec) }
	branch("s_branch", func() {}, ctx.JMP)
	branch("s_cbranch_scc0", scc, ctx.JZ)
	branch("s_cbranch_scc1", scc, ctx.JNZ)
	branch("s_cbranch_vccz", vcc, ctx.JZ)
	branch("s_cbranch_vccnz", vcc, ctx.JNZ)
	branch("s_cbranch_execz", anyLane, ctx.JZ)
	branch("s_cbranch_execnz", anyLane, ctx.JNZ)
}

func countBlock() {
	ctx.CMPQ(stepOperand(3), imm(0))
	ctx.JNE(operand.LabelRef("listed"))
	ctx.MOVL(countedField, ax.As32())
	ctx.MOVL(ax.As32(), stepY)
	ctx.MOVL(stepNote, ax.As32())
	ctx.MOVL(ax.As32(), countedField)
	place("listed")
	ctx.INCQ(stepOperand(3))
	ctx.MOVL(stepX, ax.As32())
	ctx.SUBQ(ax, budget)
}

func branch(name string, test func(), jumpIfTaken func(operand.Op)) {
	handler(name)
	countBlock()
	test()
	jumpIfTaken(operand.LabelRef("taken"))
	for link := range 2 {
		if link == 1 {
			place("taken")
		}
		spent := newLabel("spent")
		ctx.CMPQ(budget, imm(0))
		ctx.JLE(spent)
		ctx.MOVQ(stepOperand(link), step)
		dispatch()
		place(spent)
		ctx.LEAQ(at(step, (1+link)*stepBytes), step)
		dispatch()
	}
}
