package lanes

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Offsets says where in memory each lane's element is, and how neighbouring lanes are related.
// Only Scan may fill it, since Gather and Scatter trust it. The generated routines know its layout.
type Offsets struct {
	Mask     Mask   // the lanes that have an element; never empty
	Next     Mask   // those whose element starts where the previous lane's ends
	Same     Mask   // those whose element is the previous lane's
	Min, Max uint32 // over Mask
	Bits     uint32 // the union of the offsets' bits, which tells their alignment
	Size     uint32 // of an element
	// At has the offsets. Other lanes repeat the first one in Mask, so that reading them is safe;
	// the upper half is stale if Mask has no lane there.
	At Reg
}

// Scan sets each lane's offset to src+add, modulo 2^32. The mask must not be empty.
func (o *Offsets) Scan(src *Reg, add uint32, mask Mask, size uint32) {
	o.Mask, o.Size = mask, size
	scan(o, src, add)
	pairs := mask & (mask << 1)
	o.Next &= pairs
	o.Same &= pairs
	if o.Max > math.MaxUint32-size {
		o.Next = 0 // a run must not wrap around
	}
}

func scanGo(o *Offsets, src *Reg, add uint32) {
	first := src[bits.TrailingZeros64(uint64(o.Mask))] + add
	o.Min = first
	o.Max = first
	o.Bits = 0
	o.Next = 0
	o.Same = 0
	n, previous := Max, first
	if o.Mask>>32 == 0 {
		n = 32
	}
	for l := range n {
		at := first
		if o.Mask>>l&1 != 0 {
			at = src[l] + add
		}
		switch at - previous {
		case 0:
			o.Same |= 1 << l
		case o.Size:
			o.Next |= 1 << l
		}
		o.At[l] = at
		o.Min = min(o.Min, at)
		o.Max = max(o.Max, at)
		o.Bits = o.Bits | at
		previous = at
	}
}

// Extent returns the distance from the first byte of the lowest element to the end of the highest.
func (o *Offsets) Extent() uint64 { return uint64(o.Max-o.Min) + uint64(o.Size) }

// Heads returns the lanes that begin a run: the elements of a run leave no gap and never go back.
func (o *Offsets) Heads() Mask { return o.Mask &^ (o.Next | o.Same) }

// Shifted reports whether a is b+by in all lanes of the mask.
func Shifted(a, b *Reg, by uint32, mask Mask) bool { return shifted(a, b, by, mask) }

var zeros Reg

// Holds reports whether r is x in all lanes of the mask.
func (r *Reg) Holds(x uint32, mask Mask) bool { return shifted(r, &zeros, x, mask) }

func shiftedGo(a, b *Reg, by uint32, mask Mask) bool {
	for ; mask != 0; mask &= mask - 1 {
		if l := lowest(mask); a[l] != b[l]+by {
			return false
		}
	}
	return true
}

func lowest(m Mask) int { return bits.TrailingZeros64(uint64(m)) & (Max - 1) }

// Gather reads n bytes for each lane of the mask: 1 or 2, zero-extended, or a dword for each
// register of dst. mem starts at the lowest element.
func (o *Offsets) Gather(dst []Reg, mem []byte, n int) {
	_, _ = mem[uint64(o.Max-o.Min)+uint64(n)-1], dst[(n-1)/4]
	gather(o, dst, mem, n)
}

func gatherGo(o *Offsets, dst []Reg, mem []byte, n int) {
	for m := o.Mask; m != 0; m &= m - 1 {
		l := lowest(m)
		switch element := mem[o.At[l]-o.Min:]; n {
		case 1:
			dst[0][l] = uint32(element[0])
		case 2:
			dst[0][l] = uint32(binary.LittleEndian.Uint16(element))
		default:
			for i := range n / 4 {
				dst[i][l] = binary.LittleEndian.Uint32(element[4*i:])
			}
		}
	}
}

// Scatter is the reverse of Gather. Where elements overlap, the highest lane wins.
func (o *Offsets) Scatter(mem []byte, src []Reg, n int) {
	_, _ = mem[uint64(o.Max-o.Min)+uint64(n)-1], src[(n-1)/4]
	scatter(o, mem, src, n)
}

func scatterGo(o *Offsets, mem []byte, src []Reg, n int) {
	for m := o.Mask; m != 0; m &= m - 1 {
		l := lowest(m)
		switch element := mem[o.At[l]-o.Min:]; n {
		case 1:
			element[0] = byte(src[0][l])
		case 2:
			binary.LittleEndian.PutUint16(element, uint16(src[0][l]))
		default:
			for i := range n / 4 {
				binary.LittleEndian.PutUint32(element[4*i:], src[i][l])
			}
		}
	}
}

// Field moves bytes between their place in a register and the low end of a dword, as loads and
// stores of less than a dword do. The zero value moves the whole dword.
type Field struct {
	Left, Right uint8  // shifts, in that order; the second extends the sign
	Keep        uint32 // the bytes of the destination that stay, as a mask
}

// Move moves the field in the lanes of the mask.
func (f Field) Move(dst, src *Reg, mask Mask) { moveField(dst, src, mask, f) }

func moveFieldGo(dst, src *Reg, mask Mask, f Field) {
	for ; mask != 0; mask &= mask - 1 {
		l := lowest(mask)
		dst[l] = dst[l]&f.Keep | uint32(int32(src[l]<<f.Left)>>f.Right)&^f.Keep
	}
}

// Pull gives each lane of the mask the dword of src at byte addr+add, as if src were memory. Only
// the bits of a lane number in reach, 31 or 63, come from there. Other lanes of dst may change.
func Pull(dst, src, addr *Reg, add, reach uint32, mask Mask) {
	pull(dst, src, addr, add, reach&63, mask)
}

func pullGo(dst, src, addr *Reg, add, reach uint32, mask Mask) {
	for ; mask != 0; mask &= mask - 1 {
		l := lowest(mask)
		dst[l] = src[((addr[l]+add)/4&reach|uint32(l)&^reach)&(Max-1)]
	}
}
