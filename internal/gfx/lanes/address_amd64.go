package lanes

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
	scanAVX2(o, src, add)
}

func shifted(a, b *Reg, by uint32, mask Mask) bool {
	if !AVX2 {
		return shiftedGo(a, b, by, mask)
	}
	return shiftedAVX2(a, b, by, mask)
}

func gather(o *Offsets, dst []Reg, mem []byte, n int) {
	if !AVX2 {
		gatherGo(o, dst, mem, n)
		return
	}
	switch regs, first, next := &dst[0], &mem[0], o.adjacent(n); n {
	case 4:
		gather4AVX2(o, regs, first, next)
	case 8:
		gather8AVX2(o, regs, first, next)
	case 16:
		gather16AVX2(o, regs, first, next)
	case 1:
		gather1AVX2(o, regs, first, next)
	case 2:
		gather2AVX2(o, regs, first, next)
	case 12:
		gather8AVX2(o, regs, first, 0)
		gather4AVX2(o, &dst[2], &mem[8], 0)
	}
}

func scatter(o *Offsets, mem []byte, src []Reg, n int) {
	if !AVX2 {
		scatterGo(o, mem, src, n)
		return
	}
	switch regs, first, next := &src[0], &mem[0], o.adjacent(n); n {
	case 4:
		scatter4AVX2(o, regs, first, next)
	case 8:
		scatter8AVX2(o, regs, first, next)
	case 16:
		scatter16AVX2(o, regs, first, next)
	case 1:
		scatter1AVX2(o, regs, first, next)
	case 2:
		scatter2AVX2(o, regs, first, next)
	case 12:
		scatter12AVX2(o, regs, first, next)
	}
}

func moveField(dst, src *Reg, mask Mask, f Field) {
	if !AVX2 {
		moveFieldGo(dst, src, mask, f)
		return
	}
	moveFieldAVX2(dst, src, mask, uint32(f.Left), uint32(f.Right), f.Keep)
}

func pull(dst, src, addr *Reg, add, reach uint32, mask Mask) {
	if !AVX2 {
		pullGo(dst, src, addr, add, reach, mask)
		return
	}
	pullAVX2(dst, src, addr, add, reach, mask)
}
