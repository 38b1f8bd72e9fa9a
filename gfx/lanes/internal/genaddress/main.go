// Genaddress writes the AVX2 routines behind lanes.Offsets, lanes.Field, lanes.Shifted and lanes.Pull.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/attr"
	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block is the 8 lanes of a YMM register.
const (
	blockBytes = 32
	halfBytes  = 128
	regBytes   = 256
)

type (
	gpr = reg.GPVirtual
	vec = reg.VecVirtual
)

// Tables of a dword for each lane of a block.
var signShifts, rotation, interleave, laneNumbers operand.Mem

func main() {
	signShifts = table("addressSignShifts", 31, 30, 29, 28, 27, 26, 25, 24)
	rotation = table("addressRotation", 7, 0, 1, 2, 3, 4, 5, 6)
	interleave = table("addressInterleave", 0, 4, 1, 5, 2, 6, 3, 7)
	laneNumbers = table("addressLaneNumbers", 0, 1, 2, 3, 4, 5, 6, 7)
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
	b.Generate()
}

func table(name string, values ...uint32) operand.Mem {
	mem := b.GLOBL(name, attr.RODATA|attr.NOPTR)
	for i, v := range values {
		b.DATA(4*i, operand.U32(v))
	}
	return mem
}

func function(name, signature string) {
	b.TEXT(name+"AVX2", attr.NOSPLIT, "func"+signature)
	b.Pragma("noescape")
}

func ret() {
	b.VZEROUPPER()
	b.RET()
}

func param(name string) gpr {
	r := b.GP64()
	b.Load(b.Param(name), r)
	return r
}

func param32(name string) gpr {
	r := b.GP32()
	b.Load(b.Param(name), r)
	return r
}

func at(base reg.Register, offset int) operand.Mem { return operand.Mem{Base: base, Disp: offset} }

func imm(x int) operand.U8 { return operand.U8(x) }

func load(from operand.Op) vec {
	v := b.YMM()
	b.VMOVDQU(from, v)
	return v
}

func zero() vec {
	v := b.YMM()
	b.VPXOR(v, v, v)
	return v
}

func broadcast(x gpr) vec {
	v := b.YMM()
	b.VMOVD(x.As32(), v.AsX())
	b.VPBROADCASTD(v.AsX(), v)
	return v
}

// apply returns the result of a three-operand instruction in a new register.
func apply(instruction func(...operand.Op), operands ...operand.Op) vec {
	v := b.YMM()
	instruction(append(operands, v)...)
	return v
}

var labels int

func newLabel(name string) operand.LabelRef {
	labels++
	return operand.LabelRef(fmt.Sprint(name, labels))
}

func place(l operand.LabelRef) { b.Label(string(l)) }

// eachHalf emits body for the lower 32 lanes and, if the mask has any, for the upper 32; each twice,
// for when all the lanes are active and when some are. In the second case, active returns
// the next block's bits of the mask as signs. In the first it is nil.
func eachHalf(mask gpr, body func(half int, active func() vec)) {
	done := newLabel("done")
	for half := range 2 {
		partial, joined := newLabel("partial"), newLabel("joined")
		b.CMPL(mask.As32(), operand.I8(-1))
		b.JNE(partial)
		body(half, nil)
		b.JMP(joined)
		place(partial)
		bits := broadcast(mask)
		body(half, func() vec {
			signs := apply(b.VPSLLVD, signShifts, bits)
			b.VPSRLD(imm(8), bits, bits)
			return signs
		})
		place(joined)
		if half == 0 {
			b.SHRQ(imm(32), mask)
			b.JZ(done)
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
	function("scan", "(o, src *uint32, add uint32)")
	o, src, mask, lane := param("o"), param("src"), b.GP64(), b.GP64()
	add, first, size := broadcast(param32("add")), b.YMM(), b.YMM()
	b.MOVQ(at(o, maskField), mask)
	b.TZCNTQ(mask, lane)
	b.VPBROADCASTD(operand.Mem{Base: src, Index: lane, Scale: 4}, first)
	b.VPADDD(add, first, first)
	b.VPBROADCASTD(at(o, sizeField), size)
	low, high, union, before, rotate := load(first), load(first), load(first), load(first), load(rotation)
	next, same := b.GP64(), b.GP64()
	eachHalf(mask, func(half int, active func() vec) {
		var steps [4]vec
		for i := range steps {
			offset := half*halfBytes + i*blockBytes
			v := apply(b.VPADDD, at(src, offset), add)
			if active != nil {
				b.VBLENDVPS(active(), v, first, v)
			}
			b.VMOVDQU(v, at(o, atField+offset))
			b.VPMINUD(v, low, low)
			b.VPMAXUD(v, high, high)
			b.VPOR(v, union, union)
			rotated := apply(b.VPERMD, v, rotate)
			b.VPBLENDD(imm(1), before, rotated, before)
			steps[i] = apply(b.VPSUBD, before, v)
			b.VMOVDQU(rotated, before)
		}
		// Saturating the steps to bytes keeps those that matter, which are 0 to 16.
		packed := apply(b.VPACKSSWB, apply(b.VPACKSSDW, steps[3], steps[2]), apply(b.VPACKSSDW, steps[1], steps[0]))
		b.VPERMD(packed, load(interleave), packed)
		sizes := b.YMM()
		b.VPBROADCASTB(size.AsX(), sizes)
		collect(half, next, apply(b.VPCMPEQB, sizes, packed))
		collect(half, same, apply(b.VPCMPEQB, zero(), packed))
	})
	b.MOVQ(next, at(o, nextField))
	b.MOVQ(same, at(o, sameField))
	reduce(b.VPMINUD, low, at(o, minField))
	reduce(b.VPMAXUD, high, at(o, maxField))
	reduce(func(ops ...operand.Op) { b.VPOR(ops[0], ops[1], ops[2]) }, union, at(o, bitsField))
	ret()
}

// collect sets one half of a mask from the signs of 32 bytes.
func collect(half int, mask gpr, bytes vec) {
	if half == 0 {
		b.VPMOVMSKB(bytes, mask.As32())
		return
	}
	upper := b.GP64()
	b.VPMOVMSKB(bytes, upper.As32())
	b.SHLQ(imm(32), upper)
	b.ORQ(upper, mask)
}

func reduce(instruction func(...operand.Op), v vec, into operand.Mem) {
	other := b.XMM()
	b.VEXTRACTI128(imm(1), v, other)
	instruction(other, v.AsX(), v.AsX())
	for _, shuffle := range []int{0x4e, 0xb1} {
		b.VPSHUFD(imm(shuffle), v.AsX(), other)
		instruction(other, v.AsX(), v.AsX())
	}
	b.VMOVD(v.AsX(), into)
}

func shifted() {
	function("shifted", "(x, y *uint32, by uint32, mask uint64) bool")
	x, y, by, wrong := param("x"), param("y"), broadcast(param32("by")), zero()
	eachHalf(param("mask"), func(half int, active func() vec) {
		for i := range 4 {
			offset := half*halfBytes + i*blockBytes
			v := apply(b.VPADDD, at(y, offset), by)
			b.VPXOR(at(x, offset), v, v)
			if active != nil {
				b.VPAND(apply(b.VPSRAD, imm(31), active()), v, v)
			}
			b.VPOR(v, wrong, wrong)
		}
	})
	result := b.GP8()
	b.VPTEST(wrong, wrong)
	b.SETEQ(result)
	b.Store(result, b.ReturnIndex(0))
	ret()
}

func moveField() {
	function("moveField", "(dst, src *uint32, mask uint64, left, right, keep uint32)")
	dst, src := param("dst"), param("src")
	left, right, keep := broadcast(param32("left")), broadcast(param32("right")), broadcast(param32("keep"))
	eachHalf(param("mask"), func(half int, active func() vec) {
		for i := range 4 {
			offset := half*halfBytes + i*blockBytes
			old, v := load(at(dst, offset)), apply(b.VPSLLVD, left, load(at(src, offset)))
			b.VPSRAVD(right, v, v)
			b.VPBLENDVB(keep, old, v, v)
			if active != nil {
				b.VBLENDVPS(active(), v, old, v)
			}
			b.VMOVDQU(v, at(dst, offset))
		}
	})
	ret()
}

func pull() {
	function("pull", "(dst, src, addr *uint32, add, reach uint32, mask uint64)")
	dst, src, addr, mask := param("dst"), param("src"), param("addr"), param("mask")
	add, reach, own, eight := broadcast(param32("add")), broadcast(param32("reach")), load(laneNumbers), b.GP32()
	b.MOVL(operand.U32(8), eight)
	step, loop := broadcast(eight), newLabel("loop")
	place(loop)
	index := apply(b.VPSRLD, imm(2), apply(b.VPADDD, at(addr, 0), add))
	b.VPAND(reach, index, index)
	half := b.YMM()
	b.VPANDN(own, reach, half)
	b.VPOR(half, index, index)
	// Each of the index's bits 3 to 5 halves the blocks that may hold the lane.
	var pick func(first, bit int) vec
	pick = func(first, bit int) vec {
		if bit == 2 {
			return apply(b.VPERMD, at(src, first*blockBytes), index)
		}
		low, high := pick(first, bit-1), pick(first+1<<(bit-3), bit-1)
		b.VBLENDVPS(apply(b.VPSLLD, imm(31-bit), index), high, low, low)
		return low
	}
	b.VMOVDQU(pick(0, 5), at(dst, 0))
	b.VPADDD(step, own, own)
	b.ADDQ(imm(blockBytes), addr)
	b.ADDQ(imm(blockBytes), dst)
	b.SHRQ(imm(8), mask)
	b.JNZ(loop)
	ret()
}
