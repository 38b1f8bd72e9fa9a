//go:build avo

// Gen writes the loop of package prefetch.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const line = 64

func main() {
	b.TEXT("span", attr.NOSPLIT, "func(start *byte, n uintptr)")
	b.Pragma("noescape")
	at, end := b.Load(b.Param("start"), b.GP64()), b.Load(b.Param("n"), b.GP64())
	b.ADDQ(at, end)
	b.ANDQ(operand.I8(-line), at)
	b.Label("next")
	b.PREFETCHT1(operand.Mem{Base: at})
	b.ADDQ(operand.I8(line), at)
	b.CMPQ(at, end)
	b.JCS(operand.LabelRef("next"))
	b.RET()
	b.Generate()
}
