package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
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
	function(fmt.Sprint(name, n), "(o, regs *uint32, mem *byte, next uint64)")
	m := &mover{n: n, offsets: param("o"), regs: param("regs"), mem: param("mem"), next: param("next"),
		mask: b.GP64(), same: b.GP64(), loop: newLabel("loop"), advance: newLabel("advance")}
	low, heads := b.GP64(), b.GP64()
	b.MOVL(at(m.offsets, minField), low.As32())
	b.SUBQ(low, m.mem)
	b.MOVQ(at(m.offsets, maskField), m.mask)
	b.MOVQ(at(m.offsets, sameField), m.same)
	// A block's first lane need not be related to the block before.
	b.MOVQ(operand.U64(0x0101010101010101), heads)
	b.ORQ(heads, m.next)
	b.ORQ(heads, m.same)
	place(m.loop)
	return m
}

// end goes on to the next block, if any lanes are left.
func (m *mover) end() {
	b.ADDQ(imm(blockBytes), m.offsets)
	b.ADDQ(imm(blockBytes), m.regs)
	b.SHRQ(imm(8), m.next)
	b.SHRQ(imm(8), m.same)
	b.SHRQ(imm(8), m.mask)
	b.JNZ(m.loop)
	ret()
}

// when emits a whole treatment of the block, for when all its bits of a mask are set.
func (m *mover) when(mask gpr, body func()) {
	other := newLabel("other")
	b.CMPB(mask.As8(), imm(0xff))
	b.JNE(other)
	body()
	m.end()
	place(other)
}

func (m *mover) element(lane int) operand.Mem { return m.elementAt(at(m.offsets, atField+4*lane)) }

func (m *mover) elementAt(offset operand.Mem) operand.Mem {
	index := b.GP64()
	b.MOVL(offset, index.As32())
	return operand.Mem{Base: m.mem, Index: index, Scale: 1}
}

func (m *mover) register(i int) operand.Mem { return at(m.regs, i*regBytes) }

func (m *mover) store(values []vec) {
	for i, v := range values {
		b.VMOVDQU(v, m.register(i))
	}
}

func gather(n int) {
	m := newMover("gather", n)
	if n >= 4 {
		m.when(m.same, func() {
			element := m.element(0)
			for i := range n / 4 {
				b.VMOVDQU(apply(b.VPBROADCASTD, element.Offset(4*i)), m.register(i))
			}
		})
	}
	if n < 16 {
		m.when(m.next, func() { m.store(m.readAdjacent(m.element(0))) })
	}
	b.TESTB(m.mask.As8(), m.mask.As8())
	b.JZ(m.advance)
	values := m.readEach()
	m.when(m.mask, func() { m.store(values) })
	active := apply(b.VPSLLVD, signShifts, broadcast(m.mask))
	for i, v := range values {
		b.VBLENDVPS(active, v, load(m.register(i)), v)
	}
	m.store(values)
	place(m.advance)
	m.end()
}

func (m *mover) readAdjacent(first operand.Mem) []vec {
	switch m.n {
	case 1:
		return []vec{apply(b.VPMOVZXBD, first)}
	case 2:
		return []vec{apply(b.VPMOVZXWD, first)}
	case 4:
		return []vec{load(first)}
	}
	return split(join(first, first.Offset(32)), join(first.Offset(16), first.Offset(48)))
}

func (m *mover) readEach() []vec {
	// blend reads an element for each of the lanes, side by side.
	blend := func(spread func(...operand.Op), lanes ...int) vec {
		v, width := apply(spread, m.element(lanes[0])), 8/len(lanes)
		for i, lane := range lanes[1:] {
			b.VPBLENDD(imm((1<<width-1)<<(width*(i+1))), apply(spread, m.element(lane)), v, v)
		}
		return v
	}
	switch m.n {
	case 1, 2:
		v := zero()
		for lane := range 8 {
			if m.n == 1 {
				b.VPINSRB(imm(lane), m.element(lane), v.AsX(), v.AsX())
			} else {
				b.VPINSRW(imm(lane), m.element(lane), v.AsX(), v.AsX())
			}
		}
		if m.n == 1 {
			return []vec{apply(b.VPMOVZXBD, v.AsX())}
		}
		return []vec{apply(b.VPMOVZXWD, v.AsX())}
	case 4:
		return []vec{blend(b.VPBROADCASTD, 0, 1, 2, 3, 4, 5, 6, 7)}
	case 8:
		return split(blend(b.VPBROADCASTQ, 0, 1, 4, 5), blend(b.VPBROADCASTQ, 2, 3, 6, 7))
	}
	rows := make([]vec, 4)
	for i := range rows {
		rows[i] = join(m.element(i), m.element(i+4))
	}
	return transpose(rows)
}

func join(low, high operand.Mem) vec {
	v := b.YMM()
	b.VMOVDQU(low, v.AsX())
	b.VINSERTI128(imm(1), high, v, v)
	return v
}

// split separates the even dwords from the odd ones.
func split(x, y vec) []vec {
	return []vec{apply(b.VSHUFPS, imm(0x88), y, x), apply(b.VSHUFPS, imm(0xdd), y, x)}
}

// transpose works on the 4 by 4 dwords in each 128-bit half.
func transpose(rows []vec) []vec {
	upper, lower := split(rows[0], rows[1]), split(rows[2], rows[3])
	even, odd := split(upper[0], lower[0]), split(upper[1], lower[1])
	return []vec{even[0], odd[0], even[1], odd[1]}
}

func scatter(n int) {
	m := newMover("scatter", n)
	if n == 4 {
		m.when(m.next, func() { b.VMOVDQU(load(m.register(0)), m.element(0)) })
	}
	m.when(m.mask, m.writeEach)
	lanes, lane, loop := b.GP32(), b.GP64(), newLabel("lane")
	b.MOVBLZX(m.mask.As8(), lanes)
	b.TESTL(lanes, lanes)
	b.JZ(m.advance)
	place(loop)
	b.TZCNTL(lanes, lane.As32())
	m.writeOne(m.register(0).Idx(lane, 4), m.elementAt(at(m.offsets, atField).Idx(lane, 4)))
	b.BLSRL(lanes, lanes)
	b.JNZ(loop)
	place(m.advance)
	m.end()
}

func (m *mover) writeOne(from, to operand.Mem) {
	for i := range (m.n + 3) / 4 {
		value := b.GP32()
		b.MOVL(from.Offset(i*regBytes), value)
		switch m.n {
		case 1:
			b.MOVB(value.As8(), to)
		case 2:
			b.MOVW(value.As16(), to)
		default:
			b.MOVL(value, to.Offset(4*i))
		}
	}
}

// writeEach writes all the block's lanes, in order.
func (m *mover) writeEach() {
	half := func(v vec, upper bool) reg.Register {
		if !upper {
			return v.AsX()
		}
		x := b.XMM()
		b.VEXTRACTI128(imm(1), v, x)
		return x
	}
	switch m.n {
	case 8:
		low, high := load(m.register(0)), load(m.register(1))
		pairs := []vec{apply(b.VUNPCKLPS, high, low), apply(b.VUNPCKHPS, high, low)}
		for lane := 0; lane < 8; lane += 2 {
			x := half(pairs[lane/2%2], lane >= 4)
			b.VMOVQ(x, m.element(lane))
			b.VMOVHPS(x, m.element(lane+1))
		}
	case 16:
		rows := transpose([]vec{load(m.register(0)), load(m.register(1)), load(m.register(2)), load(m.register(3))})
		for lane := range 8 {
			b.VMOVDQU(half(rows[lane%4], lane >= 4), m.element(lane))
		}
	default:
		for lane := range 8 {
			m.writeOne(m.register(0).Offset(4*lane), m.element(lane))
		}
	}
}
