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

func groups() int { return 64 / groupLanes() }

func vectorBytes() int { return 4 * groupLanes() }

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

// signBits puts the signs of v in a general register.
func signBits(v vec, into reg.Register) {
	if wide {
		ctx.KMOVW(signsOf(v), into)
	} else {
		ctx.VMOVMSKPS(load(v), into)
	}
}

// everyLane gives each lane the value of a general register.
func everyLane(from reg.Register) vec {
	if !wide {
		first := ctx.XMM()
		ctx.VMOVD(from, first)
		from = first
	}
	return apply(ctx.VPBROADCASTD, from)
}

// ownBitToSign moves bit i of lane i to its sign, in AVX2.
func ownBitToSign(v vec) vec { return shl(v, dwords(31, 30, 29, 28, 27, 26, 25, 24)) }

// expandMask returns all ones in the lanes whose bits are set.
func expandMask(bits operand.Mem) vec {
	if !wide {
		return sarBy(ownBitToSign(apply(ctx.VPBROADCASTB, bits)), 31)
	}
	mask := vector()
	ctx.KMOVW(bits, reg.K1)
	ctx.VPMOVM2D(reg.K1, mask)
	inK1 = mask
	return mask
}

// A step's loop keeps the active lanes that remain in K2, or in AVX2 in R15.

func beginLanes(active reg.Register) {
	if wide {
		ctx.KMOVQ(active, reg.K2)
	} else {
		ctx.MOVQ(active, reg.R15)
	}
}

// activeLanes returns those of this group, for merge. It leaves out any whose sign is set in but, which may be nil.
func activeLanes(but vec) vec {
	switch {
	case wide && but == nil:
		return reg.K2
	case wide:
		ctx.KANDNW(reg.K2, signsOf(but), reg.K3)
		return reg.K3
	}
	active := ownBitToSign(everyLane(reg.R15L))
	if but != nil {
		active = andNot(active, but)
	}
	return active
}

// nextLanes goes on to the next group, and sets the zero flag if no lane remains.
func nextLanes() {
	if wide {
		ctx.KSHIFTRQ(imm(groupLanes()), reg.K2, reg.K2)
		ctx.KORTESTQ(reg.K2, reg.K2)
	} else {
		ctx.SHRQ(imm(groupLanes()), reg.R15)
	}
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
