//go:build !amd64

package lanes

func scan(o *Offsets, src *Reg, add uint32)            { scanGo(o, src, add) }
func shifted(a, b *Reg, by uint32, mask Mask) bool     { return shiftedGo(a, b, by, mask) }
func gather(o *Offsets, dst []Reg, mem []byte, n int)  { gatherGo(o, dst, mem, n) }
func scatter(o *Offsets, mem []byte, src []Reg, n int) { scatterGo(o, mem, src, n) }
func moveField(dst, src *Reg, mask Mask, f Field)      { moveFieldGo(dst, src, mask, f) }
func pull(dst, src, addr *Reg, add, reach uint32, mask Mask) {
	pullGo(dst, src, addr, add, reach, mask)
}
