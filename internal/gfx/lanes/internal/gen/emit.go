//go:build avo

package main

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	gpr = reg.GPVirtual
	ymm = reg.VecVirtual
)

var (
	ctx   = build.NewContext()
	stubs bytes.Buffer // the Go declarations
	// avo cannot see the package's types, and needs only their layout.
	builtinTypes = strings.NewReplacer("*Reg", "*uint32", "*Offsets", "*uint32", "*Machine", "*uint32", "[]Tile", "[]int32", "Mask", "uint64")
)

// function begins a routine, and declares it to Go.
func function(name, signature string) {
	fmt.Fprintf(&stubs, "\n//go:noescape\nfunc %s%s\n", name, signature)
	ctx.Function(name)
	ctx.Attributes(attr.NOSPLIT)
	ctx.SignatureExpr("func" + builtinTypes.Replace(signature))
}

func finish() {
	ctx.VZEROUPPER()
	ctx.RET()
}

func param(name string) gpr   { return ctx.Load(ctx.Param(name), ctx.GP64()).(gpr) }
func param32(name string) gpr { return ctx.Load(ctx.Param(name), ctx.GP32()).(gpr) }

// index loads a 32-bit index.
func index(from operand.Mem) gpr {
	r := ctx.GP64()
	ctx.MOVL(from, r.As32())
	return r
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func imm(x int) operand.U8 { return operand.U8(x) }

// apply returns the result of an instruction in a new register. The operands are in the assembler's order.
func apply(instruction func(...operand.Op), operands ...operand.Op) ymm {
	v := vector()
	instruction(append(operands, v)...)
	return v
}

func clone(from operand.Op) ymm { return apply(move, from) }

func data(name string, quads []uint64) operand.Mem {
	mem := ctx.StaticGlobal(name)
	ctx.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, q := range quads {
		ctx.AppendDatum(operand.U64(q))
	}
	return mem
}

var labels int

// newLabel returns a label that no other has the name of.
func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func place(l operand.LabelRef) { ctx.Label(string(l)) }
