//go:build avo

package main

import (
	"github.com/mmcloughlin/avo/operand"
)

// A block is the 8 lanes of a YMM register.
const (
	blockBytes = 32
	halfBytes  = 128
	regBytes   = 256
)

// Tables of a dword for each lane of a block.
var signShifts, rotation, unpacked, laneNumbers vec

// addressRoutines emits those behind lanes.Offsets, lanes.Field, lanes.Shifted and lanes.Pull.
func addressRoutines() {
	signShifts = dwords(31, 30, 29, 28, 27, 26, 25, 24)
	rotation = dwords(7, 0, 1, 2, 3, 4, 5, 6)
	unpacked = dwords(0, 4, 1, 5, 2, 6, 3, 7)
	laneNumbers = dwords(0, 1, 2, 3, 4, 5, 6, 7)
	scan()
	shifted()
	moveField()
	pull()
	for _, n := range []int{1, 2, 4, 8, 16} {
		gather(n)
	}
	for _, n := range []int{1, 2, 4, 8, 12, 16} {
		scatter(n)
	}
}

func zero() ymm {
	v := ctx.YMM()
	ctx.VPXOR(v, v, v)
	return v
}

func spread(x gpr) ymm {
	v := ctx.YMM()
	ctx.VMOVD(x.As32(), v.AsX())
	ctx.VPBROADCASTD(v.AsX(), v)
	return v
}

// eachHalf emits body for the lower 32 lanes and, if the mask has any, for the upper 32; each twice,
// for when all the lanes are active and when some are. In the second case, active returns
// the next block's bits of the mask as signs. In the first it is nil.
func eachHalf(mask gpr, body func(half int, active func() ymm)) {
	done := newLabel("done")
	for half := range 2 {
		partial, joined := newLabel("partial"), newLabel("joined")
		ctx.CMPL(mask.As32(), operand.I8(-1))
		ctx.JNE(partial)
		body(half, nil)
		ctx.JMP(joined)
		place(partial)
		bits := spread(mask)
		body(half, func() ymm {
			signs := apply(ctx.VPSLLVD, signShifts, bits)
			ctx.VPSRLD(imm(8), bits, bits)
			return signs
		})
		place(joined)
		if half == 0 {
			ctx.SHRQ(imm(32), mask)
			ctx.JZ(done)
		}
	}
	place(done)
}

// The fields of lanes.Offsets.
const (
	maskField = 8 * iota
	nextField
	sameField
	minField
	maxField  = minField + 4
	bitsField = minField + 8
	sizeField = minField + 12
	atField   = minField + 16
)

func scan() {
	function("scanAVX2", "(o *Offsets, src *Reg, add uint32)")
	o := param("o")
	src := param("src")
	mask := ctx.GP64()
	lane := ctx.GP64()
	add := spread(param32("add"))
	first := ctx.YMM()
	size := ctx.YMM()
	ctx.MOVQ(at(o, maskField), mask)
	ctx.TZCNTQ(mask, lane)
	ctx.VPBROADCASTD(operand.Mem{Base: src, Index: lane, Scale: 4}, first)
	ctx.VPADDD(add, first, first)
	ctx.VPBROADCASTD(at(o, sizeField), size)
	low := clone(first)
	high := clone(first)
	union := clone(first)
	before := clone(first)
	rotate := clone(rotation)
	next, same := ctx.GP64(), ctx.GP64()
	eachHalf(mask, func(half int, active func() ymm) {
		var steps [4]ymm
		for i := range steps {
			offset := half*halfBytes + i*blockBytes
			v := apply(ctx.VPADDD, at(src, offset), add)
			if active != nil {
				ctx.VBLENDVPS(active(), v, first, v)
			}
			ctx.VMOVDQU(v, at(o, atField+offset))
			ctx.VPMINUD(v, low, low)
			ctx.VPMAXUD(v, high, high)
			ctx.VPOR(v, union, union)
			rotated := apply(ctx.VPERMD, v, rotate)
			ctx.VPBLENDD(imm(1), before, rotated, before)
			steps[i] = apply(ctx.VPSUBD, before, v)
			ctx.VMOVDQU(rotated, before)
		}
		// Saturating the steps to bytes keeps those that matter, which are 0 to 16.
		packed := apply(ctx.VPACKSSWB, apply(ctx.VPACKSSDW, steps[3], steps[2]), apply(ctx.VPACKSSDW, steps[1], steps[0]))
		ctx.VPERMD(packed, clone(unpacked), packed)
		sizes := ctx.YMM()
		ctx.VPBROADCASTB(size.AsX(), sizes)
		collect(half, next, apply(ctx.VPCMPEQB, sizes, packed))
		collect(half, same, apply(ctx.VPCMPEQB, zero(), packed))
	})
	ctx.MOVQ(next, at(o, nextField))
	ctx.MOVQ(same, at(o, sameField))
	reduce(ctx.VPMINUD, low, at(o, minField))
	reduce(ctx.VPMAXUD, high, at(o, maxField))
	reduce(fixed(ctx.VPOR), union, at(o, bitsField))
	finish()
}

// collect sets one half of a mask from the signs of 32 bytes.
func collect(half int, mask gpr, bytes ymm) {
	if half == 0 {
		ctx.VPMOVMSKB(bytes, mask.As32())
		return
	}
	upper := ctx.GP64()
	ctx.VPMOVMSKB(bytes, upper.As32())
	ctx.SHLQ(imm(32), upper)
	ctx.ORQ(upper, mask)
}

func reduce(instruction func(...operand.Op), v ymm, into operand.Mem) {
	other := ctx.XMM()
	ctx.VEXTRACTI128(imm(1), v, other)
	instruction(other, v.AsX(), v.AsX())
	for _, shuffle := range []int{0x4e, 0xb1} {
		ctx.VPSHUFD(imm(shuffle), v.AsX(), other)
		instruction(other, v.AsX(), v.AsX())
	}
	ctx.VMOVD(v.AsX(), into)
}

func shifted() {
	function("shiftedAVX2", "(x, y *Reg, by uint32, mask Mask) bool")
	x := param("x")
	y := param("y")
	by := spread(param32("by"))
	wrong := zero()
	eachHalf(param("mask"), func(half int, active func() ymm) {
		for i := range 4 {
			offset := half*halfBytes + i*blockBytes
			v := apply(ctx.VPADDD, at(y, offset), by)
			ctx.VPXOR(at(x, offset), v, v)
			if active != nil {
				ctx.VPAND(apply(ctx.VPSRAD, imm(31), active()), v, v)
			}
			ctx.VPOR(v, wrong, wrong)
		}
	})
	result := ctx.GP8()
	ctx.VPTEST(wrong, wrong)
	ctx.SETEQ(result)
	ctx.Store(result, ctx.ReturnIndex(0))
	finish()
}

func moveField() {
	function("moveFieldAVX2", "(dst, src *Reg, mask Mask, left, right, keep uint32)")
	dst, src := param("dst"), param("src")
	left := spread(param32("left"))
	right := spread(param32("right"))
	keep := spread(param32("keep"))
	eachHalf(param("mask"), func(half int, active func() ymm) {
		for i := range 4 {
			offset := half*halfBytes + i*blockBytes
			old, v := clone(at(dst, offset)), apply(ctx.VPSLLVD, left, clone(at(src, offset)))
			ctx.VPSRAVD(right, v, v)
			ctx.VPBLENDVB(keep, old, v, v)
			if active != nil {
				ctx.VBLENDVPS(active(), v, old, v)
			}
			ctx.VMOVDQU(v, at(dst, offset))
		}
	})
	finish()
}

func pull() {
	function("pullAVX2", "(dst, src, addr *Reg, add, reach uint32, mask Mask)")
	dst := param("dst")
	src := param("src")
	addr := param("addr")
	mask := param("mask")
	add := spread(param32("add"))
	reach := spread(param32("reach"))
	own := clone(laneNumbers)
	eight := ctx.GP32()
	ctx.MOVL(operand.U32(8), eight)
	step, loop := spread(eight), newLabel("loop")
	place(loop)
	index := apply(ctx.VPSRLD, imm(2), apply(ctx.VPADDD, at(addr, 0), add))
	ctx.VPAND(reach, index, index)
	half := ctx.YMM()
	ctx.VPANDN(own, reach, half)
	ctx.VPOR(half, index, index)
	// Each of the index's bits 3 to 5 halves the blocks that may hold the lane.
	var pick func(first, bit int) ymm
	pick = func(first, bit int) ymm {
		if bit == 2 {
			return apply(ctx.VPERMD, at(src, first*blockBytes), index)
		}
		low, high := pick(first, bit-1), pick(first+1<<(bit-3), bit-1)
		ctx.VBLENDVPS(apply(ctx.VPSLLD, imm(31-bit), index), high, low, low)
		return low
	}
	ctx.VMOVDQU(pick(0, 5), at(dst, 0))
	ctx.VPADDD(step, own, own)
	ctx.ADDQ(imm(blockBytes), addr)
	ctx.ADDQ(imm(blockBytes), dst)
	ctx.SHRQ(imm(8), mask)
	ctx.JNZ(loop)
	finish()
}
