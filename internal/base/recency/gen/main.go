// Gen writes the vector loops of package recency.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	length    = 16
	listShift = 7 // log2 of a list's bytes
)

// touch moves the keys of a list down a place, up to the one that is found or else all, and puts that key first.
// It sets a bit of found for the place where the key was.
type touch func(list, key operand.Mem, found reg.GPVirtual)

func main() {
	loop("touchEachAVX512", withAVX512)
	loop("touchEachAVX2", withAVX2)
	b.Generate()
}

func loop(name string, prepare func() touch) {
	b.TEXT(name, attr.NOSPLIT, "func(lists *uint64, in *uint8, keys *uint64, stride uintptr, n int) (absent uint64)")
	b.Pragma("noescape")
	lists, in, keys, stride, n := param("lists"), param("in"), param("keys"), param("stride"), param("n")
	touch := prepare()
	absent, i := b.GP64(), b.GP64()
	b.XORQ(absent, absent)
	b.XORQ(i, i)

	b.Label("key")
	list, found := b.GP64(), b.GP64()
	b.MOVBQZX(operand.Mem{Base: in, Index: i, Scale: 1}, list)
	b.SHLQ(operand.U8(listShift), list)
	touch(operand.Mem{Base: lists, Index: list, Scale: 1}, operand.Mem{Base: keys}, found)

	// The answers enter at the top, and so end up in order.
	b.DECQ(found)
	b.SHRQ(operand.U8(63), found)
	b.SHRQ(operand.U8(1), found, absent)
	b.ADDQ(stride, keys)
	b.INCQ(i)
	b.CMPQ(i, n)
	b.JLT(operand.LabelRef("key"))

	b.NEGQ(n)
	b.MOVQ(n, reg.RCX)
	b.SHRQ(reg.CL, absent)
	b.VZEROUPPER()
	b.Store(absent, b.ReturnIndex(0))
	b.RET()
}

func withAVX512() touch {
	const half = length / 2 // keys in a vector
	const shiftByOne = operand.U8(half - 1)
	one, number := b.ZMM(), b.GP64()
	b.MOVQ(operand.U32(1), number)
	b.VPBROADCASTQ(number, one)
	return func(first, at operand.Mem, found reg.GPVirtual) {
		key, newer, older := b.ZMM(), b.ZMM(), b.ZMM()
		second := first.Offset(8 * half)
		b.VPORQ_BCST(at, one, key)
		b.VMOVDQU64(first, newer)
		b.VMOVDQU64(second, older)

		inNewer, inOlder, moving := b.K(), b.K(), b.GP32()
		b.VPCMPEQQ(key, newer, inNewer)
		b.VPCMPEQQ(key, older, inOlder)
		b.KUNPCKBW(inNewer, inOlder, inNewer)
		b.KMOVW(inNewer, found.As32())
		b.BLSMSKL(found.As32(), moving)
		b.KMOVW(moving, inNewer)
		b.KSHIFTRW(operand.U8(half), inNewer, inOlder)
		b.VALIGNQ(shiftByOne, newer, older, inOlder, older)
		b.VALIGNQ(shiftByOne, key, newer, inNewer, newer)
		b.VMOVDQU64(newer, first)
		b.VMOVDQU64(older, second)
	}
}

func withAVX2() touch {
	const quarter = length / 4 // keys in a vector
	const rotateByOne, firstKey = operand.U8(0x93), operand.U8(3)
	// Read from place n on, the table has ones for all but the last n keys of a list.
	table := b.GLOBL("moving", attr.RODATA|attr.NOPTR)
	for i := range 2 * length {
		b.DATA(8*i, operand.I64(i/length-1))
	}
	one, masks := b.YMM(), b.GP64()
	b.VPCMPEQQ(one, one, one)
	b.VPSRLQ(operand.U8(63), one, one)
	b.LEAQ(table.Offset(8*(length-1)), masks)
	return func(list, at operand.Mem, found reg.GPVirtual) {
		key := b.YMM()
		b.VPBROADCASTQ(at, key)
		b.VPOR(one, key, key)
		b.XORL(found.As32(), found.As32())
		var parts [length / quarter]reg.VecVirtual
		for i := range parts {
			equal, bits := b.YMM(), b.GP32()
			parts[i] = b.YMM()
			b.VMOVDQU(list.Offset(8*quarter*i), parts[i])
			b.VPCMPEQQ(key, parts[i], equal)
			b.VMOVMSKPD(equal, bits)
			b.SHLL(operand.U8(quarter*i), bits)
			b.ORL(bits, found.As32())
		}

		last := b.GP64() // that moves
		b.MOVL(found.As32(), last.As32())
		b.ORL(operand.U32(1<<(length-1)), last.As32())
		b.TZCNTL(last.As32(), last.As32())
		b.NEGQ(last)
		before := key
		for i, part := range parts {
			rotated, moved, moving := b.YMM(), b.YMM(), b.YMM()
			b.VPERMQ(rotateByOne, part, rotated)
			b.VPBLENDD(firstKey, before, rotated, moved)
			b.VMOVDQU(operand.Mem{Base: masks, Index: last, Scale: 8, Disp: 8 * quarter * i}, moving)
			b.VBLENDVPD(moving, moved, part, moved)
			b.VMOVDQU(moved, list.Offset(8*quarter*i))
			before = rotated
		}
	}
}

func param(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }
