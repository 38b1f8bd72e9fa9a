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
	matrixProducts("AVX2")
}

func matrixProducts(suffix string) {
	matrixProduct("productF32"+suffix, func(a, b, sum vec) { ctx.VFMADD231PS(b, a, sum) })
	matrixProduct("productI32"+suffix, func(a, b, sum vec) { ctx.VPADDD(mul(a, b), sum, sum) })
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
	d := operand.Mem{Base: param("d")}
	a := operand.Mem{Base: param("a")}
	table := operand.Mem{Base: param("table")}
	for at := 0; at < 256; at += 32 {
		sources := load(table.Offset(at))
		from := func(parity int) vec { return op2(ctx.VPERMD)(sources, a.Idx(index(table.Offset(256+at+4*parity)), 1)) }
		ctx.VMOVDQU(choose(shlBy(sources, 28), from(1), from(0)), d.Offset(at))
	}
	finish()
}

// matrixProduct keeps eight vectors of sums in registers: one tile of 4 by 16, or with AVX-512 two.
func matrixProduct(name string, multiplyAdd func(a, b, sum vec)) {
	const tileBytes, rows, columns = 12, 4, 16
	function(name, "(d, a, b, c *Reg, tiles []Tile, ks []int32, rowStep int)")
	slice := func(name string) (operand.Mem, reg.Register) {
		return operand.Mem{Base: ctx.Load(ctx.Param(name).Base(), ctx.GP64())}, ctx.Load(ctx.Param(name).Len(), ctx.GP64())
	}
	plus := func(base reg.Register, lanes reg.Register) operand.Mem {
		r := ctx.GP64()
		ctx.LEAQ(operand.Mem{Base: base, Index: lanes, Scale: 4}, r)
		return operand.Mem{Base: r}
	}
	tileRow := func(first operand.Mem) (row []vec) {
		for lane := 0; lane < columns; lane += groupLanes() {
			row = append(row, load(first.Offset(4*lane)))
		}
		return row
	}
	tile, tiles := slice("tiles")
	step, threeSteps := param("rowStep"), ctx.GP64()
	ctx.LEAQ(at(step, 0).Idx(step, 2), threeSteps)
	operandOf := func(name string, t, field int) operand.Mem {
		return plus(param(name), index(tile.Offset(t*tileBytes+4*field)))
	}

	place("tile")
	sums := make([][rows][]vec, groupLanes()/8)
	var as, bs []operand.Mem
	for t := range sums {
		c := operandOf("c", t, 0)
		for row := range rows {
			sums[t][row] = tileRow(c.Offset(regBytes * row))
		}
		as, bs = append(as, operandOf("a", t, 1)), append(bs, operandOf("b", t, 2))
	}
	term, terms := slice("ks")

	place("term")
	distance := index(term)
	for t := range sums {
		a, b := plus(as[t].Base, distance), tileRow(bs[t].Idx(distance, 4))
		for row, from := range [rows]operand.Mem{a, a.Idx(step, 4), a.Idx(step, 8), a.Idx(threeSteps, 4)} {
			element := op1(ctx.VBROADCASTSS)(from)
			for i, column := range b {
				multiplyAdd(element, column, sums[t][row][i])
			}
		}
	}
	ctx.ADDQ(operand.U8(4), term.Base)
	ctx.DECQ(terms)
	ctx.JNZ(operand.LabelRef("term"))

	for t := range sums {
		d := operandOf("d", t, 0)
		for row := range rows {
			for i, sum := range sums[t][row] {
				move(sum, d.Offset(regBytes*row+blockBytes*i))
			}
		}
	}
	ctx.ADDQ(imm(tileBytes*len(sums)), tile.Base)
	ctx.SUBQ(imm(len(sums)), tiles)
	ctx.JG(operand.LabelRef("tile"))
	finish()
}
