package isa

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// decodeImage sizes an image instruction's operands, which depend on its modifiers.
func (d *decoder) decodeImage() {
	if !d.tracesRay() {
		d.dataOperand().Count = uint8(d.imageDataCount())
	}
	if !d.Target.rdna() {
		return
	}
	groups := d.imageAddresses()
	if d.layout.Has(encoding.MoreAddrs) {
		d.decodeImageAddresses(groups)
		return
	}
	extra := int(d.modifier(encoding.NSA))
	if extra == 0 {
		d.Addr.Count = sum(groups)
		if d.Addr.Count > 12 {
			d.Addr.Count = 16
		}
		return
	}
	copy(d.moreAddrs[:4*extra], d.code[min(d.Size, len(d.code)):])
	d.Size += 4 * extra
	d.Addr.Count = groups[0]
	if (len(groups)+2)/4 != extra {
		d.refuse("has the wrong number of address registers")
		return
	}
	for i, count := range groups[1:] {
		d.checkRange(&Operand{Kind: VGPR, Reg: Reg(d.moreAddrs[i]), Count: count})
	}
}

// decodeImageAddresses reads gfx12's address operands, each of which has a field of its own.
func (d *decoder) decodeImageAddresses(groups []uint8) {
	binary.LittleEndian.PutUint32(d.moreAddrs[:], d.field(encoding.MoreAddrs)|d.field(encoding.FifthAddr)<<24)
	d.Addr.Count = groups[0]
	if slices.Max(d.moreAddrs[len(groups)-1:]) != 0 {
		d.refuse("has the wrong number of address registers")
	}
	for i, count := range groups[1:] {
		d.checkRange(&Operand{Kind: VGPR, Reg: Reg(d.moreAddrs[i]), Count: count})
	}
}

func (in *Inst) tracesRay() bool { return strings.HasSuffix(in.Op.Name, "_intersect_ray") }

func (d *decoder) imageDataCount() int {
	mask := d.modifier(encoding.DMask)
	count := max(bits.OnesCount32(mask), 1)
	gathers := strings.Contains(d.Op.Name, "gather4") || d.Op.Name == "image_msaa_load" && d.Target.Major() >= 11
	if gathers {
		count = 4
	}
	if d.flag(encoding.D16) && d.Target.Major() >= 9 {
		count = (count + 1) / 2
	}
	if d.TFE {
		count++
	}
	narrow, wide := uint32(1), uint32(3)
	if strings.Contains(d.Op.Name, "cmpswap") {
		narrow, wide = 3, 15
	}
	if d.Op.Is(Atomic) && mask != narrow && mask != wide || gathers && bits.OnesCount32(mask) != 1 {
		d.refuse("cannot have this dmask")
	}
	return count
}

func sum(counts []uint8) (total uint8) {
	for _, n := range counts {
		total += n
	}
	return total
}

// imageAddresses returns the widths of an RDNA image instruction's address operands, were each
// named on its own.
func (in *Inst) imageAddresses() []uint8 {
	groups := slices.Repeat([]uint8{1}, in.imageAddressCount())
	if in.tracesRay() {
		groups = []uint8{1, 1, 3, 3, 3} // node, extent, origin, direction and its inverse
		if strings.Contains(in.Op.Name, "bvh64") {
			groups[0] = 2
		}
		if last, ok := map[string]uint8{"image_bvh8_intersect_ray": 1, "image_bvh_dual_intersect_ray": 2}[in.Op.Name]; ok {
			return []uint8{2, 2, 3, 3, last}
		}
		if in.flag(encoding.A16) {
			groups = groups[:4]
		}
		if in.Target.Major() == 10 {
			groups = slices.Repeat([]uint8{1}, int(sum(groups)))
		}
	}
	// gfx11 has room for five, and VSAMPLE for four, of which the last takes the rest.
	last := 4
	if in.Format == VSAMPLE {
		last = 3
	}
	if in.Target.Major() >= 11 && len(groups) > last {
		groups = append(groups[:last], sum(groups[last:]))
	}
	return groups
}

// imageDims has the coordinates and gradients of each kind of RDNA image.
var imageDims = [8]struct {
	name              string
	coords, gradients int
}{{"1D", 1, 2}, {"2D", 2, 4}, {"3D", 3, 6}, {"CUBE", 3, 4}, {"1D_ARRAY", 2, 2}, {"2D_ARRAY", 3, 4},
	{"2D_MSAA", 3, 4}, {"2D_MSAA_ARRAY", 4, 4}}

// imageAddressCount adds up the registers that the parts of an RDNA image mnemonic ask for.
func (in *Inst) imageAddressCount() int {
	dim := imageDims[in.modifier(encoding.Dim)]
	whole := 0
	coords := dim.coords
	gradients := 0
	for part := range strings.SplitSeq(in.Op.Name, "_") {
		switch part {
		case "o", "b", "c":
			whole++
		case "l", "cl", "mip":
			coords++
		case "resinfo":
			coords = 1
		case "d", "cd":
			gradients = dim.gradients
		case "g16":
			gradients = (dim.gradients/2 + 1) &^ 1
		}
	}
	if in.flag(encoding.A16) {
		coords = (coords + 1) / 2
	}
	return whole + coords + gradients
}

// interpolatesHigh reports whether a VOP3 interpolation reads the high half of its attribute.
func (in *Inst) interpolatesHigh() bool {
	return in.Format == VOP3 && in.Op.Is(Graphics) && in.field(encoding.Src0)>>8 != 0
}

func (d *decoder) decodeExport() {
	fields := [...]encoding.Field{encoding.Src0, encoding.Src1, encoding.Src2, encoding.Data}
	for i, o := range [...]*Operand{&d.Src[0], &d.Src[1], &d.Src[2], &d.Data} {
		f := fields[i]
		if d.flag(encoding.Compr) {
			f = fields[i/2]
		}
		if d.modifier(encoding.Enable)>>i&1 != 0 {
			*o = Operand{Kind: VGPR, Count: 1, Reg: Reg(d.field(f))}
		}
	}
}
