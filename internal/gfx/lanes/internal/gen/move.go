//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mover is a gather or scatter of n bytes a lane, which goes a block at a time.
type mover struct {
	n                  int
	offsets, regs, mem gpr
	mask, next, same   gpr // shifted so that the block's bits are lowest
	loop, advance      operand.LabelRef
}

func newMover(name string, n int) *mover {
	function(fmt.Sprint(name, n, "AVX2"), "(o *Offsets, regs *Reg, mem *byte, next uint64)")
	m := &mover{n: n, offsets: param("o"), regs: param("regs"), mem: param("mem"), next: param("next"),
		mask: ctx.GP64(), same: ctx.GP64(), loop: newLabel("loop"), advance: newLabel("advance")}
	low, heads := ctx.GP64(), ctx.GP64()
	ctx.MOVL(at(m.offsets, minField), low.As32())
	ctx.SUBQ(low, m.mem)
	ctx.MOVQ(at(m.offsets, maskField), m.mask)
	ctx.MOVQ(at(m.offsets, sameField), m.same)
	// A block's first lane need not be related to the block before.
	ctx.MOVQ(operand.U64(0x0101010101010101), heads)
	ctx.ORQ(heads, m.next)
	ctx.ORQ(heads, m.same)
	place(m.loop)
	return m
}

// end goes on to the next block, if any lanes are left.
func (m *mover) end() {
	ctx.ADDQ(imm(blockBytes), m.offsets)
	ctx.ADDQ(imm(blockBytes), m.regs)
	ctx.SHRQ(imm(8), m.next)
	ctx.SHRQ(imm(8), m.same)
	ctx.SHRQ(imm(8), m.mask)
	ctx.JNZ(m.loop)
	finish()
}

// when emits a whole treatment of the block, for when all its bits of a mask are set.
func (m *mover) when(mask gpr, body func()) {
	other := newLabel("other")
	ctx.CMPB(mask.As8(), imm(0xff))
	ctx.JNE(other)
	body()
	m.end()
	place(other)
}

func (m *mover) element(lane int) operand.Mem { return m.elementAt(at(m.offsets, atField+4*lane)) }

func (m *mover) elementAt(offset operand.Mem) operand.Mem {
	return operand.Mem{Base: m.mem, Index: index(offset), Scale: 1}
}

func (m *mover) register(i int) operand.Mem { return at(m.regs, i*regBytes) }

func (m *mover) store(values []ymm) {
	for i, v := range values {
		ctx.VMOVDQU(v, m.register(i))
	}
}

func gather(n int) {
	m := newMover("gather", n)
	if n >= 4 {
		m.when(m.same, func() {
			element := m.element(0)
			for i := range n / 4 {
				ctx.VMOVDQU(apply(ctx.VPBROADCASTD, element.Offset(4*i)), m.register(i))
			}
		})
	}
	if n < 16 {
		m.when(m.next, func() { m.store(m.readAdjacent(m.element(0))) })
	}
	ctx.TESTB(m.mask.As8(), m.mask.As8())
	ctx.JZ(m.advance)
	values := m.readEach()
	m.when(m.mask, func() { m.store(values) })
	active := apply(ctx.VPSLLVD, signShifts, spread(m.mask))
	for i, v := range values {
		ctx.VBLENDVPS(active, v, clone(m.register(i)), v)
	}
	m.store(values)
	place(m.advance)
	m.end()
}

func (m *mover) readAdjacent(first operand.Mem) []ymm {
	switch m.n {
	case 1:
		return []ymm{apply(ctx.VPMOVZXBD, first)}
	case 2:
		return []ymm{apply(ctx.VPMOVZXWD, first)}
	case 4:
		return []ymm{clone(first)}
	}
	return split(join(first, first.Offset(32)), join(first.Offset(16), first.Offset(48)))
}

func (m *mover) readEach() []ymm {
	// blend reads an element for each of the lanes, side by side.
	blend := func(fill func(...operand.Op), lanes ...int) ymm {
		v, width := apply(fill, m.element(lanes[0])), 8/len(lanes)
		for i, lane := range lanes[1:] {
			ctx.VPBLENDD(imm((1<<width-1)<<(width*(i+1))), apply(fill, m.element(lane)), v, v)
		}
		return v
	}
	switch m.n {
	case 1, 2:
		v := zero()
		for lane := range 8 {
			if m.n == 1 {
				ctx.VPINSRB(imm(lane), m.element(lane), v.AsX(), v.AsX())
			} else {
				ctx.VPINSRW(imm(lane), m.element(lane), v.AsX(), v.AsX())
			}
		}
		if m.n == 1 {
			return []ymm{apply(ctx.VPMOVZXBD, v.AsX())}
		}
		return []ymm{apply(ctx.VPMOVZXWD, v.AsX())}
	case 4:
		return []ymm{blend(ctx.VPBROADCASTD, 0, 1, 2, 3, 4, 5, 6, 7)}
	case 8:
		return split(blend(ctx.VPBROADCASTQ, 0, 1, 4, 5), blend(ctx.VPBROADCASTQ, 2, 3, 6, 7))
	}
	rows := make([]ymm, 4)
	for i := range rows {
		rows[i] = join(m.element(i), m.element(i+4))
	}
	return transpose(rows)
}

func join(low, high operand.Mem) ymm {
	v := ctx.YMM()
	ctx.VMOVDQU(low, v.AsX())
	ctx.VINSERTI128(imm(1), high, v, v)
	return v
}

// split separates the even dwords from the odd ones.
func split(x, y ymm) []ymm {
	return []ymm{apply(ctx.VSHUFPS, imm(0x88), y, x), apply(ctx.VSHUFPS, imm(0xdd), y, x)}
}

// transpose works on the 4 by 4 dwords in each 128-bit half.
func transpose(rows []ymm) []ymm {
	upper, lower := split(rows[0], rows[1]), split(rows[2], rows[3])
	even, odd := split(upper[0], lower[0]), split(upper[1], lower[1])
	return []ymm{even[0], odd[0], even[1], odd[1]}
}

func scatter(n int) {
	m := newMover("scatter", n)
	if n == 4 {
		m.when(m.next, func() { ctx.VMOVDQU(clone(m.register(0)), m.element(0)) })
	}
	m.when(m.mask, m.writeEach)
	lanes := ctx.GP32()
	lane := ctx.GP64()
	loop := newLabel("lane")
	ctx.MOVBLZX(m.mask.As8(), lanes)
	ctx.TESTL(lanes, lanes)
	ctx.JZ(m.advance)
	place(loop)
	ctx.TZCNTL(lanes, lane.As32())
	m.writeOne(m.register(0).Idx(lane, 4), m.elementAt(at(m.offsets, atField).Idx(lane, 4)))
	ctx.BLSRL(lanes, lanes)
	ctx.JNZ(loop)
	place(m.advance)
	m.end()
}

func (m *mover) writeOne(from, to operand.Mem) {
	for i := range (m.n + 3) / 4 {
		value := ctx.GP32()
		ctx.MOVL(from.Offset(i*regBytes), value)
		switch m.n {
		case 1:
			ctx.MOVB(value.As8(), to)
		case 2:
			ctx.MOVW(value.As16(), to)
		default:
			ctx.MOVL(value, to.Offset(4*i))
		}
	}
}

// writeEach writes all the block's lanes, in order.
func (m *mover) writeEach() {
	half := func(v ymm, upper bool) reg.Register {
		if !upper {
			return v.AsX()
		}
		x := ctx.XMM()
		ctx.VEXTRACTI128(imm(1), v, x)
		return x
	}
	switch m.n {
	case 8:
		low, high := clone(m.register(0)), clone(m.register(1))
		pairs := []ymm{apply(ctx.VUNPCKLPS, high, low), apply(ctx.VUNPCKHPS, high, low)}
		for lane := 0; lane < 8; lane += 2 {
			x := half(pairs[lane/2%2], lane >= 4)
			ctx.VMOVQ(x, m.element(lane))
			ctx.VMOVHPS(x, m.element(lane+1))
		}
	case 16:
		rows := transpose([]ymm{clone(m.register(0)), clone(m.register(1)), clone(m.register(2)), clone(m.register(3))})
		for lane := range 8 {
			ctx.VMOVDQU(half(rows[lane%4], lane >= 4), m.element(lane))
		}
	default:
		for lane := range 8 {
			m.writeOne(m.register(0).Offset(4*lane), m.element(lane))
		}
	}
}
