package lanes

import "unsafe"

//go:generate go run ./internal/genaddress -out address_avx2_amd64.s -stubs address_avx2_amd64.go -pkg lanes

func (o *Offsets) fields() *uint32 { return (*uint32)(unsafe.Pointer(o)) }

// adjacent returns the lanes whose n bytes follow the previous lane's.
func (o *Offsets) adjacent(n int) uint64 {
	if n != int(o.Size) {
		return 0
	}
	return uint64(o.Next)
}

func scan(o *Offsets, src *Reg, add uint32) {
	if !AVX2 {
		scanGo(o, src, add)
		return
	}
	scanAVX2(o.fields(), &src[0], add)
}

func shifted(a, b *Reg, by uint32, mask Mask) bool {
	if !AVX2 {
		return shiftedGo(a, b, by, mask)
	}
	return shiftedAVX2(&a[0], &b[0], by, uint64(mask))
}

func gather(o *Offsets, dst []Reg, mem []byte, n int) {
	if !AVX2 {
		gatherGo(o, dst, mem, n)
		return
	}
	switch regs, first, next := &dst[0][0], &mem[0], o.adjacent(n); n {
	case 4:
		gather4AVX2(o.fields(), regs, first, next)
	case 8:
		gather8AVX2(o.fields(), regs, first, next)
	case 16:
		gather16AVX2(o.fields(), regs, first, next)
	case 1:
		gather1AVX2(o.fields(), regs, first, next)
	case 2:
		gather2AVX2(o.fields(), regs, first, next)
	case 12:
		gather8AVX2(o.fields(), regs, first, 0)
		gather4AVX2(o.fields(), &dst[2][0], &mem[8], 0)
	}
}

func scatter(o *Offsets, mem []byte, src []Reg, n int) {
	if !AVX2 {
		scatterGo(o, mem, src, n)
		return
	}
	switch regs, first, next := &src[0][0], &mem[0], o.adjacent(n); n {
	case 4:
		scatter4AVX2(o.fields(), regs, first, next)
	case 8:
		scatter8AVX2(o.fields(), regs, first, next)
	case 16:
		scatter16AVX2(o.fields(), regs, first, next)
	case 1:
		scatter1AVX2(o.fields(), regs, first, next)
	case 2:
		scatter2AVX2(o.fields(), regs, first, next)
	case 12:
		scatter12AVX2(o.fields(), regs, first, next)
	}
}

func moveField(dst, src *Reg, mask Mask, f Field) {
	if !AVX2 {
		moveFieldGo(dst, src, mask, f)
		return
	}
	moveFieldAVX2(&dst[0], &src[0], uint64(mask), uint32(f.Left), uint32(f.Right), f.Keep)
}

func pull(dst, src, addr *Reg, add, reach uint32, mask Mask) {
	if !AVX2 {
		pullGo(dst, src, addr, add, reach, mask)
		return
	}
	pullAVX2(&dst[0], &src[0], &addr[0], add, reach, uint64(mask))
}
