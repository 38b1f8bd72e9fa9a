// Gen writes the AVX-512 loop of package recency.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	listShift  = 7 // log2 of a list's bytes
	half       = 8 // keys in a vector
	shiftByOne = operand.U8(half - 1)
)

func main() {
	b.TEXT("touchEach", attr.NOSPLIT, "func(lists *uint64, in *uint8, keys *uint64, stride uintptr, n int) (absent uint64)")
	b.Pragma("noescape")
	lists, in, keys, stride, n := param("lists"), param("in"), param("keys"), param("stride"), param("n")
	absent, i, one := b.GP64(), b.GP64(), b.ZMM()
	b.MOVQ(operand.U32(1), i)
	b.VPBROADCASTQ(i, one)
	b.XORQ(absent, absent)
	b.XORQ(i, i)

	b.Label("key")
	list, key, newer, older := b.GP64(), b.ZMM(), b.ZMM(), b.ZMM()
	b.MOVBQZX(operand.Mem{Base: in, Index: i, Scale: 1}, list)
	b.SHLQ(operand.U8(listShift), list)
	first := operand.Mem{Base: lists, Index: list, Scale: 1}
	second := first.Offset(8 * half)
	b.VPORQ_BCST(operand.Mem{Base: keys}, one, key)
	b.VMOVDQU64(first, newer)
	b.VMOVDQU64(second, older)

	// The keys up to the one that is found, or else all, move down a place.
	inNewer, inOlder, found, moving := b.K(), b.K(), b.GP64(), b.GP32()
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
	b.Generate()
}

func param(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }
