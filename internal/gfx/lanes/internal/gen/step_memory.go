//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of lanes.Window, which is a memory step's last operand.
var (
	windowBase, windowSize, windowHost = at(rc, 0), at(rc, 8), at(rc, 16)
	windowLow, windowHigh              = at(rc, 24), at(rc, 32)
	windowBytes, windowLines           = at(rc, 40), at(rc, 48)
	windowTrace, windowTraceEnd        = at(rc, 56), at(rc, 64)
)

// The fields of lanes.Record.
const (
	recordHost, recordAddr, recordExtent, recordMask = 0, 8, 16, 24
	recordSize, recordMin, recordDense, recordBytes  = 32, 36, 40, 64
)

// groupMasks hold EXEC during a memory step.
var groupMasks = [4]reg.Register{reg.K4, reg.K5, reg.K6, reg.K7}

const declined = operand.LabelRef("declined")

// addressing is how a vector access forms its addresses. All add the step's X.
type addressing string

const (
	inLDS    addressing = "lds"
	withBase addressing = "based" // a pair of scalar registers, and an offset in each lane
	absolute addressing = "flat"  // two registers in each lane
)

func memoryHandlers() {
	for _, how := range []addressing{inLDS, withBase, absolute} {
		for _, n := range []int{1, 2, 4, 8, 12, 16} {
			access{how: how, n: n}.emit("load")
			if n != 12 || how != inLDS {
				access{how: how, n: n, stores: true}.emit("store")
			}
		}
	}
	access{how: inLDS, n: 4, stores: true, adds: true}.emit("add")
	for n := 4; n <= 64; n *= 2 {
		scalarLoad(n)
	}
}

// access is the handler of a vector load or store of n bytes a lane. Its operands are offsets in the wave:
// of the data, the address and the scalar base. A store's Y has the bit of its pending range.
// It stops, with nothing done, unless all lanes are in LDS or in its window.
type access struct {
	how    addressing
	n      int
	stores bool
	adds   bool // it is an atomic sum in LDS that returns nothing
}

// emit has two paths: for lanes whose elements lie as the lanes do, and for any others.
// On each, dx gets the lowest offset and ex the extent. Then check makes rb the host's address of offset 0.
func (a access) emit(verb string) {
	handler(fmt.Sprint(a.how, "_", verb, a.n))
	ctx.TZCNTQ(exec, cx)
	ctx.JCS(operand.LabelRef("idle"))
	ctx.KMOVQ(exec, groupMasks[0])
	for i := 1; i < 4; i++ {
		ctx.KSHIFTRQ(imm(16*i), groupMasks[0], groupMasks[i])
	}
	for i, r := range []reg.GPPhysical{rd, ra} {
		ctx.MOVQ(stepOperand(i), r)
		ctx.ADDQ(vgprs, r)
	}
	a.base()
	ctx.MOVL(at(ra, 0).Idx(cx, 4), dx.As32())

	if !a.adds {
		a.inOrder()
	}
	place("scattered")
	a.scattered()

	place(declined)
	stop()
	place("idle")
	nextStep()
}

// base sets rb to what the lanes' offsets are added to. cx is the first lane.
func (a access) base() {
	switch a.how {
	case inLDS:
		ctx.MOVL(stepX, rb.As32())
		return
	case withBase:
		ctx.MOVQ(stepOperand(2), rb)
		loadPair(at(sgprs, 0).Idx(rb, 1), rb)
	case absolute:
		ctx.MOVL(at(ra, regBytes).Idx(cx, 4), rb.As32())
		high := apply(ctx.VPBROADCASTD, at(ra, regBytes).Idx(cx, 4))
		unlessEqual(regBytes, func(int) vec { return high }, declined)
		ctx.SHLQ(imm(32), rb)
	}
	ctx.MOVLQSX(stepX, ax)
	ctx.ADDQ(ax, rb)
}

// unlessEqual jumps if the register at an offset from ra differs from some values in an active lane.
func unlessEqual(offset int, values func(group int) vec, to operand.LabelRef) {
	const isNot = 4
	for i, active := range groupMasks {
		ctx.VPCMPD(imm(isNot), at(ra, offset+i*groupBytes), values(i), active, []reg.Register{reg.K1, reg.K2, reg.K2, reg.K2}[i])
		if i == 1 || i == 2 {
			ctx.KORW(reg.K2, reg.K1, reg.K1)
		}
	}
	ctx.KORTESTW(reg.K1, reg.K2)
	ctx.JNZ(to)
}

func (a access) inOrder() {
	// The active lanes must be one run. Some forms need all lanes.
	if a.stores && a.how == inLDS || !a.stores && a.n > 4 {
		ctx.CMPQ(exec, allLanes)
	} else {
		ctx.SHRXQ(cx, exec, ax)
		ctx.LEAQ(at(ax, 1), ex)
		ctx.TESTQ(ax, ex)
	}
	ctx.JNZ(operand.LabelRef("scattered"))
	ctx.IMUL3L(imm(a.n), cx.As32(), ex.As32())
	ctx.MOVL(dx.As32(), ax.As32())
	ctx.SUBL(ex.As32(), ax.As32())
	origin := apply(ctx.VPBROADCASTD, ax.As32())
	unlessEqual(0, func(i int) vec { return add(origin, wideTable(func(lane int) int { return a.n * (16*i + lane) })) }, "scattered")
	ctx.POPCNTQ(exec, ex)
	ctx.IMUL3L(imm(a.n), ex.As32(), ex.As32())
	ctx.LEAQ(at(dx, -1).Idx(ex, 1), ax)
	ctx.SHRQ(imm(32), ax)
	ctx.JNZ(declined) // the offsets wrap around
	a.check(nil)

	switch {
	case a.how != inLDS && a.stores:
		a.record(true)
		for line := 0; line < 64*a.n; line += groupBytes {
			ctx.PREFETCHT1(at(rb, line)) // for when the journal is committed
		}
		a.image(at(ra, recordBytes))
	case a.stores:
		ctx.ADDQ(dx, rb)
		a.image(at(rb, 0))
	default:
		ctx.TZCNTQ(exec, cx)
		ctx.IMUL3L(imm(a.n), cx.As32(), cx.As32())
		ctx.SUBQ(cx, dx)
		ctx.ADDQ(dx, rb)
		eachGroup(a.readInOrder)
	}
	nextStep()
}

// eachGroup emits body for the lower 32 lanes and, if any of them is active, for the upper 32.
func eachGroup(body func(i int)) {
	done := newLabel("done")
	for i := range groupMasks {
		if i == 2 {
			ctx.KORTESTD(groupMasks[2], groupMasks[2])
			ctx.JZ(done)
		}
		body(i)
	}
	place(done)
}

func (a access) scattered() {
	// Inactive lanes take the first one's offset.
	first := apply(ctx.VPBROADCASTD, dx.As32())
	var offsets []vec
	for i, active := range groupMasks {
		offsets = append(offsets, apply(ctx.VPBLENDMD, at(ra, i*groupBytes), first, active))
		move(offsets[i], spareOffsets.Offset(i*groupBytes))
	}
	if a.adds {
		union := or(or(or(offsets[0], offsets[1]), or(offsets[2], offsets[3])), apply(ctx.VPBROADCASTD, rb.As32()))
		ctx.VPTESTMD(k(3), union, reg.K1)
		ctx.KORTESTW(reg.K1, reg.K1)
		ctx.JNZ(declined) // it may not be aligned
	}
	extreme := func(instruction func(...operand.Op), into reg.GPPhysical) {
		f := op2(instruction)
		v := f(f(offsets[0], offsets[1]), f(offsets[2], offsets[3]))
		v = f(v, apply(ctx.VSHUFI32X4, imm(0x4e), v, v))
		v = f(v, apply(ctx.VSHUFI32X4, imm(0xb1), v, v))
		v = f(v, apply(ctx.VPSHUFD, imm(0x4e), v))
		ctx.VMOVD(f(v, apply(ctx.VPSHUFD, imm(0xb1), v)).(ymm).AsX(), into.As32())
	}
	extreme(ctx.VPMINUD, dx)
	extreme(ctx.VPMAXUD, ex)
	ctx.SUBL(dx.As32(), ex.As32())
	ctx.JS(declined) // too far apart for a signed index
	ctx.ADDQ(imm(a.n), ex)
	a.check(offsets)

	switch {
	case a.how != inLDS && a.stores:
		for i := range groupMasks {
			ctx.MOVL(spareOffsets.Offset(i*groupBytes), ax.As32())
			ctx.PREFETCHT1(at(rb, 0).Idx(ax, 1))
		}
		a.record(false)
		for i, v := range offsets {
			move(v, at(ra, recordBytes+64*a.n+i*groupBytes))
		}
		a.image(at(ra, recordBytes))
	case a.stores:
		a.writeEach()
	default:
		ctx.CMPQ(ex, imm(a.n))
		ctx.JNE(operand.LabelRef("several"))
		a.readOne()
		nextStep()
		place("several")
		eachGroup(func(i int) { a.readEach(i, offsets[i]) })
	}
	nextStep()
}

// check declines an access that is out of bounds or must wait, and notes any other in its window. It leaves
// in cx the virtual address of the lowest element. offsets is nil if the lanes are one run.
func (a access) check(offsets []vec) {
	ctx.LEAQ(at(rb, 0).Idx(dx, 1), cx)
	if a.how == inLDS {
		ctx.ADDQ(ex, cx)
		ctx.CMPQ(cx, ldsSize)
		ctx.JHI(declined)
		ctx.ADDQ(ldsBase, rb)
		return
	}
	passWindow(a.stores)

	unlogged := newLabel("unlogged")
	ctx.CMPB(loggingField, imm(0))
	ctx.JEQ(unlogged)
	ctx.POPCNTQ(exec, ax)
	ctx.IMUL3Q(imm(a.n), ax, ax)
	ctx.CMPQ(ax, ex)
	ctx.CMOVQHI(ex, ax)
	ctx.ADDQ(ax, windowBytes)
	if offsets != nil {
		ctx.SHRQ(imm(7), ax)
		a.countRuns(offsets)
		ctx.ADDQ(ra, ax)
	}
	ctx.LEAQ(at(ex, 127), ra)
	ctx.SHRQ(imm(7), ra)
	if offsets != nil {
		ctx.CMPQ(ra, ax)
		ctx.CMOVQHI(ax, ra)
	}
	ctx.ADDQ(ra, windowLines)
	if offsets == nil {
		traceRun(unlogged)
	} else {
		a.traceEach(offsets, unlogged)
	}
	place(unlogged)
}

// beginTrace puts the end of the window's trace in ra, or jumps if it keeps none.
func beginTrace(none operand.LabelRef) {
	ctx.MOVQ(windowTrace, ra)
	ctx.TESTQ(ra, ra)
	ctx.JZ(none)
}

// traceRun adds the lines of the ex bytes at the address cx to the window's trace.
func traceRun(none operand.LabelRef) {
	beginTrace(none)
	ctx.MOVQ(cx, ax)
	ctx.SUBQ(windowBase, ax)
	ctx.LEAQ(at(ax, -1).Idx(ex, 1), reg.R15)
	ctx.SHRQ(imm(7), ax)
	ctx.SHRQ(imm(7), reg.R15)
	loop := newLabel("line")
	place(loop)
	ctx.MOVL(ax.As32(), at(ra, 0))
	ctx.ADDQ(imm(4), ra)
	ctx.INCQ(ax)
	ctx.CMPQ(ax, reg.R15)
	ctx.JLS(loop)
	ctx.MOVQ(ra, windowTrace)
}

// traceEach adds the line of each element's first byte and of its last, but none twice in a row.
func (a access) traceEach(offsets []vec, none operand.LabelRef) {
	const isNot = 4
	beginTrace(none)
	ctx.MOVQ(cx, ax)
	ctx.SUBQ(windowBase, ax)
	ctx.RORQ(imm(7), ax)
	lowestLine := apply(ctx.VPBROADCASTD, ax.As32())
	ctx.SHRQ(imm(64-7), ax)
	ctx.SUBL(dx.As32(), ax.As32())
	intoLine := apply(ctx.VPBROADCASTD, ax.As32())
	keep := func(lines, unless vec) {
		ctx.VPCMPD(imm(isNot), unless, lines, reg.K1)
		kept := clone(lines)
		ctx.VPCOMPRESSD(lines, reg.K1, kept)
		move(kept, at(ra, 0))
		ctx.KMOVW(reg.K1, ax.As32())
		ctx.POPCNTL(ax.As32(), ax.As32())
		ctx.LEAQ(at(ra, 0).Idx(ax, 4), ra)
	}
	before := k(ones)
	for _, v := range offsets {
		v = add(v, intoLine)
		lines := add(shrBy(v, 7), lowestLine)
		keep(lines, apply(ctx.VALIGND, imm(15), before, lines))
		keep(add(shrBy(add(v, k(uint32(a.n-1))), 7), lowestLine), lines)
		before = lines
	}
	ctx.MOVQ(ra, windowTrace)
}

// countRuns sets ra to the number of lanes that Offsets.Heads would return.
func (a access) countRuns(offsets []vec) {
	for i, v := range offsets {
		distance := sub(v, apply(ctx.VALIGND, imm(15), offsets[max(i-1, 0)], v))
		ctx.VPTESTNMD(distance, distance, reg.K1)
		ctx.VPCMPEQD(k(uint32(a.n)), distance, reg.K2)
		ctx.KORW(reg.K1, reg.K2, reg.K1)
		ctx.KSHIFTLQ(imm(16*i), reg.K1, reg.K1)
		ctx.KORQ(reg.K1, []reg.Register{reg.K1, reg.K3}[min(i, 1)], reg.K3)
	}
	ctx.KSHIFTLQ(imm(1), groupMasks[0], reg.K1)
	ctx.KANDQ(reg.K1, reg.K3, reg.K3)
	ctx.KMOVQ(reg.K3, ra)
	ctx.ANDNQ(exec, ra, ra)
	ctx.POPCNTQ(ra, ra)
}

// passWindow lets through ex bytes at the address cx, and turns rb from a virtual address into the host's. It changes ax and ra.
func passWindow(stores bool) {
	ctx.MOVQ(stepOperand(3), rc)
	ctx.MOVQ(windowTrace, ax)
	ctx.CMPQ(ax, windowTraceEnd)
	ctx.JHI(declined)
	ctx.MOVQ(cx, ax)
	ctx.SUBQ(windowBase, ax)
	ctx.CMPQ(ax, windowSize)
	ctx.JCC(declined)
	ctx.LEAQ(at(ax, 0).Idx(ex, 1), ra)
	ctx.CMPQ(ra, windowSize)
	ctx.JHI(declined)

	low := apply(ctx.VPBROADCASTQ, cx)
	high := apply(ctx.VPADDQ, apply(ctx.VPBROADCASTQ, ex), low)
	if stores {
		ctx.MOVQ(journal, rc)
		ctx.CMPQ(rc, journalEnd)
		ctx.JHI(declined)
		ctx.MOVQ(stepOperand(3), rc)
		ctx.KMOVW(stepY, reg.K1)
		lows, highs := clone(pendingLows), clone(pendingHighs)
		ctx.VPMINUQ(low, lows, reg.K1, lows)
		ctx.VPMAXUQ(high, highs, reg.K1, highs)
		move(lows, pendingLows)
		move(highs, pendingHighs)
	} else {
		const isAbove = 6
		ctx.VPCMPUQ(imm(isLess), pendingHighs, low, reg.K1)
		ctx.VPCMPUQ(imm(isAbove), pendingLows, high, reg.K2)
		ctx.KTESTB(reg.K1, reg.K2)
		ctx.JNZ(declined)
	}

	ctx.CMPQ(ax, windowLow)
	ctx.CMOVQHI(windowLow, ax)
	ctx.MOVQ(ax, windowLow)
	ctx.CMPQ(ra, windowHigh)
	ctx.CMOVQCS(windowHigh, ra)
	ctx.MOVQ(ra, windowHigh)
	ctx.MOVB(imm(1), accessedField)
	ctx.SUBQ(windowBase, rb)
	ctx.ADDQ(windowHost, rb)
}

// record adds a store's Record to the journal, and points ra at it.
func (a access) record(dense bool) {
	length, flag := recordBytes+64*a.n+regBytes, 0
	if dense {
		length, flag = length-regBytes, 1
	}
	ctx.MOVQ(journal, ra)
	ctx.ADDQ(operand.I32(length), journal)
	ctx.ADDQ(dx, rb)
	ctx.MOVQ(rb, at(ra, recordHost))
	ctx.MOVQ(cx, at(ra, recordAddr))
	ctx.MOVQ(ex, at(ra, recordExtent))
	ctx.MOVQ(exec, at(ra, recordMask))
	ctx.MOVL(operand.U32(a.n), at(ra, recordSize))
	ctx.MOVL(dx.As32(), at(ra, recordMin))
	ctx.MOVB(imm(flag), at(ra, recordDense))
}

// scalarLoad reads n bytes at a pair of registers, plus a register or constant, plus X.
func scalarLoad(n int) {
	handler(fmt.Sprint("scalar_load", n))
	loadPair(locate(1, sgprs, ra), rb)
	ctx.MOVL(locate(2, sgprs, ra), ax.As32())
	ctx.MOVLQSX(stepX, cx)
	ctx.ADDQ(ax, rb)
	ctx.ADDQ(cx, rb)
	ctx.ANDQ(operand.I8(-4), rb)
	ctx.MOVQ(rb, cx)
	ctx.MOVL(operand.U32(n), ex.As32())
	passWindow(false)
	ctx.ADDQ(ex, windowBytes)
	traceRun("copy")
	place("copy")
	ctx.MOVQ(stepOperand(0), rd)
	for offset := 0; offset < n; offset += 16 {
		copyBytes(min(n, 16), at(rb, offset), at(sgprs, offset).Idx(rd, 1))
	}
	nextStep()
	place(declined)
	stop()
}
