// Gen writes the loops of package prefetch.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const line = 64

func main() {
	function("one", "func(start *byte)")
	b.PREFETCHT0(operand.Mem{Base: param("start")})
	b.RET()

	function("span", "func(start *byte, n uintptr)")
	fetch(param("start"), param("n"))
	b.RET()

	function("rows", "func(start *byte, mask uint64, stride, n uintptr)")
	start := param("start")
	mask := param("mask")
	stride := param("stride")
	n := param("n")
	at := b.GP64()
	left := b.GP64()
	b.Label("row")
	b.BSFQ(mask, at)
	b.JEQ(operand.LabelRef("done"))
	b.BTRQ(at, mask)
	b.IMULQ(stride, at)
	b.ADDQ(start, at)
	b.MOVQ(n, left)
	fetch(at, left)
	b.JMP(operand.LabelRef("row"))
	b.Label("done")
	b.RET()
	b.Generate()
}

func function(name, signature string) {
	b.TEXT(name, attr.NOSPLIT, signature)
	b.Pragma("noescape")
}

func param(name string) reg.Register { return b.Load(b.Param(name), b.GP64()) }

// fetch asks for n bytes, and changes both registers.
func fetch(at, n reg.Register) {
	b.ADDQ(at, n)
	b.ANDQ(operand.I8(-line), at)
	b.Label("next")
	b.PREFETCHT0(operand.Mem{Base: at})
	b.ADDQ(operand.I8(line), at)
	b.CMPQ(at, n)
	b.JCS(operand.LabelRef("next"))
}
