//go:build avo

package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These move an access's data between memory at rb and the registers at rd.

func (a access) dwords() int { return (a.n + 3) / 4 }

func register(n, group int) operand.Mem { return at(rd, n*regBytes+group*groupBytes) }

// copyBytes copies 1, 2, 4, 8 or 16 bytes, and may change ax.
func copyBytes(n int, from, to operand.Mem) {
	switch n {
	case 1:
		ctx.MOVBLZX(from, ax.As32())
		ctx.MOVB(ax.As8(), to)
	case 2:
		ctx.MOVWLZX(from, ax.As32())
		ctx.MOVW(ax.As16(), to)
	case 4:
		ctx.MOVL(from, ax.As32())
		ctx.MOVL(ax.As32(), to)
	case 8:
		ctx.MOVQ(from, ax)
		ctx.MOVQ(ax, to)
	default:
		v := ctx.XMM()
		ctx.VMOVDQU(from, v)
		ctx.VMOVDQU(v, to)
	}
}

// pickFrom gives each lane a dword of x and y together.
func pickFrom(x, y vec, source func(lane int) int) vec {
	v := clone(wideTable(source))
	ctx.VPERMI2D(y, load(x), v)
	return v
}

// pickFromThree gives each lane of three results a dword of three parts together.
func pickFromThree(parts []vec, source func(result, lane int) int) (results []vec) {
	for result := range parts {
		firstTwo := pickFrom(parts[0], parts[1], func(lane int) int { return source(result, lane) % 32 })
		results = append(results, pickFrom(firstTwo, parts[2], func(lane int) int {
			if from := source(result, lane); from >= 32 {
				return from - 16
			}
			return lane
		}))
	}
	return results
}

// unzip turns consecutive elements of up to 4 dwords into a vector for each dword.
func unzip(parts []vec) []vec {
	if len(parts) == 3 {
		return pickFromThree(parts, func(dword, lane int) int { return 3*lane + dword })
	}
	for n := 1; n < len(parts); n *= 2 {
		var even, odd []vec
		for i := 0; i < len(parts); i += 2 {
			even = append(even, pickFrom(parts[i], parts[i+1], func(lane int) int { return 2 * lane }))
			odd = append(odd, pickFrom(parts[i], parts[i+1], func(lane int) int { return 2*lane + 1 }))
		}
		parts = append(even, odd...)
	}
	return parts
}

// zip undoes unzip.
func zip(parts []vec) []vec {
	if len(parts) == 3 {
		return pickFromThree(parts, func(part, lane int) int {
			dword := 16*part + lane
			return dword%3*16 + dword/3
		})
	}
	for n := 1; n < len(parts); n *= 2 {
		var zipped []vec
		for i := range len(parts) / 2 {
			for half := range 2 {
				zipped = append(zipped, pickFrom(parts[i], parts[i+len(parts)/2], func(lane int) int { return 8*half + lane/2 + lane%2*16 }))
			}
		}
		parts = zipped
	}
	return parts
}

// wavesAhead is how far loads prefetch. Later waves are likely to read what follows.
const wavesAhead = 8

// readInOrder reads a group whose lane 0 would be at rb.
func (a access) readInOrder(i int) {
	from := at(rb, 16*i*a.n)
	for line := 0; line < 16*a.n && a.how != inLDS; line += groupBytes {
		ctx.PREFETCHT0(from.Offset(line + wavesAhead*64*a.n))
	}
	if a.n <= 4 {
		v := clone(register(0, i))
		map[int]func(...operand.Op){1: ctx.VPMOVZXBD, 2: ctx.VPMOVZXWD, 4: ctx.VMOVDQU32}[a.n](from, groupMasks[i], v)
		move(v, register(0, i))
		return
	}
	var parts []vec
	for n := range a.dwords() {
		parts = append(parts, clone(from.Offset(n*groupBytes)))
	}
	for n, v := range unzip(parts) {
		move(v, register(n, i))
	}
}

// narrowed clears what a dword has beyond an element.
func (a access) narrowed(v vec) vec {
	if a.n < 4 {
		return and(v, k(1<<(8*a.n)-1))
	}
	return v
}

// readOne gives all lanes the element at the offset dx.
func (a access) readOne() {
	for n := range a.dwords() {
		v := a.narrowed(apply(ctx.VPBROADCASTD, at(rb, 4*n).Idx(dx, 1)))
		for i, active := range groupMasks {
			merge(v, active, register(n, i))
		}
	}
}

// element returns where a lane's is, and changes cx.
func element(lane int) operand.Mem {
	ctx.MOVL(spareOffsets.Offset(4*lane), cx.As32())
	return at(rb, 0).Idx(cx, 1)
}

// readEach reads a group at any offsets.
func (a access) readEach(i int, offsets vec) {
	apart, done := newLabel("apart"), newLabel("done")
	a.readNear(i, offsets, apart)
	ctx.JMP(done)
	place(apart)
	if a.n > 4 {
		a.readRows(i)
	} else {
		distance := sub(offsets, apply(ctx.VPBROADCASTD, spareOffsets.Offset(i*groupBytes)))
		v := clone(distance)
		ctx.LEAQ(element(16*i), ax)
		ctx.KMOVW(groupMasks[i], reg.K1)
		ctx.VPGATHERDD(at(ax, 0).Idx(distance.(reg.Register), 1), reg.K1, v)
		merge(a.narrowed(v), groupMasks[i], register(0, i))
	}
	place(done)
}

// readNear reads a group whose elements all lie in two vectors of memory, as a tile's do, or else jumps.
// One vector begins at the first lane's element, and the other at the first element that is not in that one.
func (a access) readNear(i int, offsets vec, otherwise operand.LabelRef) {
	const isAbove = 6
	unit := min(a.n, 4)
	// within returns each element's place in units, which is huge if it is not whole, and sets K1 to those that are outside.
	within := func(first operand.Mem, among reg.Register) vec {
		place := sub(offsets, apply(ctx.VPBROADCASTD, first))
		place = withImmediate(ctx.VPRORD)(place, uint8(unit/2))
		ctx.VPCMPUD(imm(isAbove), k(uint32((groupBytes-a.n)/unit)), place, among, reg.K1)
		return place
	}
	first := spareOffsets.Offset(i * groupBytes)
	places := within(first, groupMasks[i])
	ctx.KMOVW(reg.K1, reg.K2)
	ctx.KMOVW(reg.K1, ax.As32())
	ctx.TZCNTL(ax.As32(), ax.As32())
	ctx.ANDL(imm(15), ax.As32())
	second := first.Idx(ax, 4)
	others := within(second, reg.K2)
	ctx.KORTESTW(reg.K1, reg.K1)
	ctx.JNZ(otherwise)
	ctx.VPADDD(k(uint32(groupBytes/unit)), others, reg.K2, places)

	ctx.MOVL(second, ax.As32())
	low, high := clone(element(16*i)), clone(at(rb, 0).Idx(ax, 1))
	if a.how != inLDS {
		ctx.PREFETCHT1(at(rb, wavesAhead*groupBytes).Idx(cx, 1))
		ctx.PREFETCHT1(at(rb, wavesAhead*groupBytes).Idx(ax, 1))
	}
	for n := range a.dwords() {
		var v vec
		if a.n < 4 {
			v = shrBy(places, uint8(2/unit))
		} else {
			v = add(places, k(uint32(n)))
		}
		ctx.VPERMI2D(high, low, v)
		if a.n < 4 {
			v = a.narrowed(shr(v, count(shlBy(places, uint8(2+unit)))))
		}
		merge(v, groupMasks[i], register(n, i))
	}
}

// readRows reads 16 bytes for each lane, and keeps what is asked for.
func (a access) readRows(i int) {
	rows := make([]ymm, 4)
	for row := range rows {
		rows[row] = apply(ctx.VBROADCASTI32X4, element(16*i+row))
		for quarter := 1; quarter < 4; quarter++ {
			ctx.VINSERTI32X4(imm(quarter), element(16*i+4*quarter+row), rows[row], rows[row])
		}
	}
	for n, v := range transpose(rows)[:a.dwords()] {
		merge(v, groupMasks[i], register(n, i))
	}
}

// image writes the lanes' elements one after another.
func (a access) image(to operand.Mem) {
	eachGroup(func(i int) {
		to := to.Offset(16 * i * a.n)
		var parts []vec
		for n := range a.dwords() {
			parts = append(parts, clone(register(n, i)))
		}
		write := map[int]func(...operand.Op){1: ctx.VPMOVDB, 2: ctx.VPMOVDW, 4: move}[min(a.n, 4)]
		for n, v := range zip(parts) {
			write(v, to.Offset(n*groupBytes))
		}
	})
}

// writeEach writes the lanes in order, so that the highest wins.
func (a access) writeEach() {
	from, scale := at(rd, 0), uint8(4)
	if a.n > 4 {
		a.image(spareImage)
		from, scale = spareImage, 8
	}
	ctx.MOVQ(exec, ex)
	place("lane")
	ctx.TZCNTQ(ex, dx)
	ctx.MOVL(spareOffsets.Idx(dx, 4), cx.As32())
	if a.n == 16 {
		ctx.ADDL(dx.As32(), dx.As32())
	}
	if to := at(rb, 0).Idx(cx, 1); a.adds {
		ctx.MOVL(from.Idx(dx, scale), ax.As32())
		ctx.ADDL(ax.As32(), to)
	} else {
		copyBytes(a.n, from.Idx(dx, scale), to)
	}
	ctx.BLSRQ(ex, ex)
	ctx.JNZ(operand.LabelRef("lane"))
}
