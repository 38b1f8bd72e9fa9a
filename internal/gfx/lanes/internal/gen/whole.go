//go:build avo

package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wholeRegisterRoutines emits those that ignore EXEC, whose plain forms are in package lanes.
func wholeRegisterRoutines() {
	broadcast()
	permute()
	matrixProduct("productF32AVX2", func(a, b, sum vec) { ctx.VFMADD231PS(b, a, sum) })
	matrixProduct("productI32AVX2", func(a, b, sum vec) { ctx.VPADDD(mul(a, b), sum, sum) })
}

func broadcast() {
	function("broadcastAVX2", "(d *Reg, v uint32)")
	d := operand.Mem{Base: param("d")}
	argument, err := ctx.Param("v").Resolve()
	check(err)
	v := op1(ctx.VBROADCASTSS)(argument.Addr)
	for at := 0; at < 256; at += 32 {
		ctx.VMOVDQU(v, d.Offset(at))
	}
	finish()
}

func permute() {
	function("permuteAVX2", "(d, a, table *Reg)")
	d, a, table := operand.Mem{Base: param("d")}, operand.Mem{Base: param("a")}, operand.Mem{Base: param("table")}
	for at := 0; at < 256; at += 32 {
		sources := load(table.Offset(at))
		from := func(parity int) vec { return op2(ctx.VPERMD)(sources, a.Idx(index(table.Offset(256+at+4*parity)), 1)) }
		ctx.VMOVDQU(choose(shlBy(sources, 28), from(1), from(0)), d.Offset(at))
	}
	finish()
}

// matrixProduct keeps a tile of 4 by 16 sums in eight registers.
func matrixProduct(name string, multiplyAdd func(a, b, sum vec)) {
	function(name, "(d, a, b, c *Reg, tiles []Tile, ks []int32, rowStep int)")
	slice := func(name string) (operand.Mem, reg.Register) {
		return operand.Mem{Base: ctx.Load(ctx.Param(name).Base(), ctx.GP64())}, ctx.Load(ctx.Param(name).Len(), ctx.GP64())
	}
	plus := func(base reg.Register, lanes reg.Register) operand.Mem {
		r := ctx.GP64()
		ctx.LEAQ(operand.Mem{Base: base, Index: lanes, Scale: 4}, r)
		return operand.Mem{Base: r}
	}
	tile, tiles := slice("tiles")
	step := param("rowStep")

	place("tile")
	var sums [4][2]vec
	c := plus(param("c"), index(tile))
	for row := range sums {
		sums[row] = [2]vec{load(c.Offset(256 * row)), load(c.Offset(256*row + 32))}
	}
	rows := []operand.Mem{plus(param("a"), index(tile.Offset(4)))}
	for len(rows) < len(sums) {
		rows = append(rows, plus(rows[len(rows)-1].Base, step))
	}
	b := plus(param("b"), index(tile.Offset(8)))
	term, terms := slice("ks")

	place("term")
	at := index(term)
	columns := [2]vec{load(b.Idx(at, 4)), load(b.Idx(at, 4).Offset(32))}
	for row, a := range rows {
		element := op1(ctx.VBROADCASTSS)(a.Idx(at, 4))
		for i, column := range columns {
			multiplyAdd(element, column, sums[row][i])
		}
	}
	ctx.ADDQ(operand.U8(4), term.Base)
	ctx.DECQ(terms)
	ctx.JNZ(operand.LabelRef("term"))

	d := plus(param("d"), index(tile))
	for row := range sums {
		for i, sum := range sums[row] {
			ctx.VMOVDQU(sum, d.Offset(256*row+32*i))
		}
	}
	ctx.ADDQ(operand.U8(12), tile.Base)
	ctx.DECQ(tiles)
	ctx.JNZ(operand.LabelRef("tile"))
	finish()
}
