package lanes

func scan(o *Offsets, src *Reg, add uint32)            { scanGo(o, src, add) }
func shifted(a, b *Reg, by uint32, mask Mask) bool     { return shiftedGo(a, b, by, mask) }
func gather(o *Offsets, dst []Reg, mem []byte, n int)  { gatherGo(o, dst, mem, n) }
func scatter(o *Offsets, mem []byte, src []Reg, n int) { scatterGo(o, mem, src, n) }
