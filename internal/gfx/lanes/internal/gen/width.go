//go:build avo

package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// wide chooses AVX-512 for what is emitted next. This file has what differs from AVX2.
var wide bool

func groupLanes() int {
	if wide {
		return 16
	}
	return 8
}

func vector() ymm {
	if wide {
		return ctx.ZMM()
	}
	return ctx.YMM()
}

func lowerHalf(v ymm) reg.Register {
	if wide {
		return v.AsY()
	}
	return v.AsX()
}

// either returns the instruction that suits the width when it is used.
func either(avx2, avx512 func(...operand.Op)) func(...operand.Op) {
	return func(ops ...operand.Op) {
		if wide {
			avx512(ops...)
		} else {
			avx2(ops...)
		}
	}
}

var (
	move     = either(func(ops ...operand.Op) { ctx.VMOVDQU(ops[0], ops[1]) }, ctx.VMOVDQU32)
	toSingle = either(ctx.VCVTPD2PSY, ctx.VCVTPD2PS)
)

// inK1 is the vector whose signs are in K1, or nil.
var inK1 vec

// comparison makes a comparison of elements of some bytes give a vector. In AVX-512 it gives a mask register.
func comparison(instruction func(...operand.Op), bytes int) func(...operand.Op) {
	return either(instruction, func(ops ...operand.Op) {
		last := len(ops) - 1
		instruction(append(ops[:last:last], reg.K1)...)
		map[int]func(k, v operand.Op){1: ctx.VPMOVM2B, 2: ctx.VPMOVM2W, 4: ctx.VPMOVM2D, 8: ctx.VPMOVM2Q}[bytes](reg.K1, ops[last])
		inK1 = nil
		if bytes == 4 {
			inK1 = ops[last]
		}
	})
}

// signsOf returns a mask register that has the signs of v, until the next comparison.
func signsOf(v vec) reg.Register {
	if v != inK1 {
		ctx.VPMOVD2M(load(v), reg.K1)
		inK1 = v
	}
	return reg.K1
}

var wideTables = map[[16]uint32]vec{}

// wideTable returns a constant with a value for each of 16 lanes.
func wideTable(value func(lane int) int) vec {
	var values [16]uint32
	quads := make([]uint64, 8)
	for i := range values {
		values[i] = uint32(value(i))
		quads[i/2] |= uint64(values[i]) << (i % 2 * 32)
	}
	if wideTables[values] == nil {
		wideTables[values] = data(fmt.Sprint("w", len(wideTables)), quads)
	}
	return wideTables[values]
}

// evenQuadsFirst moves the even 64-bit parts to the lower half, and the odd ones to the upper.
func evenQuadsFirst(a vec) vec {
	if wide {
		return op2(ctx.VPERMD)(wideTable(func(i int) int { return i%8/2*4 + i/8*2 + i%2 }), a)
	}
	return permuteQuads(a, 0xd8)
}

// alternateQuads undoes evenQuadsFirst.
func alternateQuads(a vec) vec {
	if wide {
		return op2(ctx.VPERMD)(wideTable(func(i int) int { return i/4*2 + i/2%2*8 + i%2 }), a)
	}
	return permuteQuads(a, 0xd8)
}
