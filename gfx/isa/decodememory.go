package isa

import (
	"math/bits"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// decodeMemory reads the modifiers of a memory instruction, and fits its operands to them.
func (d *decoder) decodeMemory() {
	d.GLC, d.SLC, d.DLC, d.SC1 = d.flag(encoding.GLC), d.flag(encoding.SLC), d.flag(encoding.DLC), d.flag(encoding.SC1)
	d.LDS, d.GDS, d.TFE = d.flag(encoding.LDS), d.flag(encoding.GDS), d.flag(encoding.TFE)
	d.Offset = int32(d.modifier(encoding.Offset))
	switch d.Format {
	case SMEM:
		d.decodeScalarOffset()
	case DS:
		if d.Offset1 = int32(d.modifier(encoding.Offset1)); !d.Op.Is(TwoOffsets) {
			d.Offset, d.Offset1 = d.Offset|d.Offset1<<8, 0
		}
	case FLAT, GLOBAL, SCRATCH:
		d.decodeFlatAddress()
	case MUBUF, MTBUF:
		d.decodeBufferAddress()
	case MIMG:
		d.decodeImage()
	}
	if d.flag(encoding.Acc) {
		for _, o := range [...]*Operand{&d.Dst, &d.Data, &d.Data1} {
			if o.Kind == VGPR {
				o.Kind = AGPR
			}
		}
	}
	switch {
	case d.LDS, d.Op.Is(Atomic) && !d.GLC:
		d.Dst = Operand{}
	case d.Op.Is(Atomic) && !d.layout.Has(encoding.Dst):
		// The old value replaces the data, but not the value that it was compared with.
		if d.Dst = d.Data; strings.Contains(d.Op.Semantic, "cmpswap") {
			d.Dst.Count /= 2
		}
	}
	if !d.Dst.Present() && !d.Data.Present() && strings.Contains(d.Op.Name, "_lds") {
		d.LDS = true
	}
}

func signExtend(value int32, width int) int32 { return value << (32 - width) >> (32 - width) }

func (d *decoder) decodeScalarOffset() {
	if d.uses(encoding.Offset) == 0 {
		return
	}
	register := func(code uint32) {
		d.SOffset = Operand{Count: 1}
		d.decodeSource(&d.SOffset, code)
	}
	immediate := d.flag(encoding.OffsetIsImm) || d.Target.RDNA()
	switch {
	case d.Target.Major() == 7 && immediate:
		d.Offset *= 4
	case d.Target.Major() == 7 && d.Offset == encoding.SrcLiteral:
		d.Offset = int32(d.readLiteral() * 4)
	case d.Target.RDNA() || d.flag(encoding.ScalarOffsetEn):
		if register(d.field(encoding.ScalarOffset)); !immediate {
			d.Offset = 0
		}
		if d.SOffset.Reg == Null {
			d.SOffset = Operand{}
		}
	case !immediate:
		register(uint32(d.Offset) % ScalarRegs)
		d.Offset = 0
	}
	if d.Target.Major() >= 9 {
		d.Offset = signExtend(d.Offset, 21)
	}
}

func (d *decoder) decodeFlatAddress() {
	if d.Format != FLAT {
		d.Offset = signExtend(d.Offset, d.layout.Fields[encoding.Offset].Width())
	}
	switch {
	case !d.Addr.Present() || d.Format == FLAT:
	case d.Format == GLOBAL && d.Base.Present():
		d.Addr.Count = 1
	case d.Format == GLOBAL:
		d.Addr.Count = 2
	case d.layout.Has(encoding.AddrEn):
		if d.field(encoding.AddrEn) == 0 {
			d.Addr = Operand{}
		}
	case d.field(encoding.Base) != d.Target.info().generation.NoBase():
		d.Addr = Operand{}
	}
}

func (d *decoder) decodeBufferAddress() {
	d.OffEn, d.IdxEn, d.Addr64 = d.flag(encoding.OffEn), d.flag(encoding.IdxEn), d.flag(encoding.Addr64)
	d.BufFormat = uint8(d.modifier(encoding.BufFormat))
	switch {
	case d.Addr64 && (d.OffEn || d.IdxEn):
		d.refuse("cannot have addr64 with offen or idxen")
	case d.Addr64 || d.OffEn && d.IdxEn:
		d.Addr.Count = 2
	case !d.OffEn && !d.IdxEn:
		d.Addr = Operand{}
	}
	if data := d.vectorData(); d.TFE && data.Present() {
		data.Count++
	}
}

// vectorData returns the operand in the vdata field of a buffer or image instruction.
func (in *Inst) vectorData() *Operand {
	if in.Data.Present() {
		return &in.Data
	}
	return &in.Dst
}

func (d *decoder) decodeImage() {
	if extra := 4 * int(d.modifier(encoding.NSA)); extra > 0 {
		copy(d.moreAddrs[:extra], d.code[min(d.Size, len(d.code)):])
		d.Size += extra
	}
	if d.uses(encoding.DMask) == 0 && !strings.Contains(d.Op.Name, "gather4") {
		return
	}
	count := max(bits.OnesCount32(d.modifier(encoding.DMask)), 1)
	if strings.Contains(d.Op.Name, "gather4") || d.Op.Name == "image_msaa_load" && d.Target.Major() >= 11 {
		count = 4
	}
	if d.flag(encoding.D16) && d.Target.Major() >= 9 {
		count = (count + 1) / 2
	}
	if d.TFE {
		count++
	}
	d.vectorData().Count = uint8(count)
	if d.Target.RDNA() {
		d.Addr.Count = uint8(d.imageAddressCount())
	}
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
	whole, coords, gradients := 0, dim.coords, 0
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
