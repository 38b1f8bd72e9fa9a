package isa

import (
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// decodeMemory reads the modifiers of a memory instruction, and fits its operands to them.
func (d *decoder) decodeMemory() {
	d.GLC = d.flag(encoding.GLC)
	d.SLC = d.flag(encoding.SLC)
	d.DLC = d.flag(encoding.DLC)
	d.SC1 = d.flag(encoding.SC1)
	d.LDS = d.flag(encoding.LDS)
	d.GDS = d.flag(encoding.GDS)
	d.TFE = d.flag(encoding.TFE)
	d.Scope, d.TH = uint8(d.modifier(encoding.Scope)), uint8(d.modifier(encoding.TH))
	d.GLC = d.GLC || d.Op.Is(Atomic) && d.TH&1 != 0
	d.Offset = int32(d.modifier(encoding.Offset))
	switch d.Format {
	case SMEM:
		d.decodeScalarOffset()
		if r := d.dataOperand().Reg; r == M0 || r >= Exec {
			d.refuse("cannot move m0 or exec")
		}
	case DS:
		d.Offset1 = int32(d.modifier(encoding.Offset1))
		if !d.Op.Is(TwoOffsets) {
			d.Offset, d.Offset1 = d.Offset|d.Offset1<<8, 0
		}
	case FLAT, GLOBAL, SCRATCH:
		d.decodeFlatAddress()
	case MUBUF, MTBUF:
		d.decodeBufferAddress()
	case MIMG, VSAMPLE:
		d.decodeImage()
	}
	if d.Target.Major() >= 12 && d.Base.Count == 4 && signExtend(d.Offset, 24) < 0 {
		d.refuse("cannot have a negative offset into a buffer")
	}
	if d.LDS && (d.TFE || d.flag(encoding.Acc)) {
		d.refuse("cannot have these modifiers")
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
		d.Dst = d.Data
		if strings.Contains(d.Op.Semantic, "cmpswap") {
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
	immediate := d.flag(encoding.OffsetIsImm) || d.Target.rdna()
	switch {
	case d.Target.Major() == 7 && immediate:
		d.Offset *= 4
	case d.Target.Major() == 7 && d.Offset == encoding.SrcLiteral:
		d.Offset = int32(d.readLiteral() * 4)
	case d.Target.Major() == 7 && d.Offset >= ScalarRegs:
		d.refuse("has a reserved offset")
	case d.Target.rdna() || d.flag(encoding.ScalarOffsetEn):
		register(d.field(encoding.ScalarOffset))
		if !immediate {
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
		d.Offset = signExtend(d.Offset, d.layout.Fields[encoding.Offset].Width())
	}
}

// namesNoBase reports whether code, in the base field, means "off".
func (d *decoder) namesNoBase(code uint32) bool {
	if d.Format != GLOBAL && d.Format != SCRATCH {
		return false
	}
	// On gfx1030, this second code turns off the vector address too.
	return code == d.Target.info().generation.NoBase() || d.Format == SCRATCH && d.Target == GFX1030 && code == uint32(ExecHi)
}

func (d *decoder) decodeFlatAddress() {
	if strings.Contains(d.Op.Name, "_load_tr_") && d.WaveSize == 32 {
		d.Dst.Count *= 2
	}
	if d.Format != FLAT || d.Target.Major() >= 12 {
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
	d.OffEn = d.flag(encoding.OffEn)
	d.IdxEn = d.flag(encoding.IdxEn)
	d.Addr64 = d.flag(encoding.Addr64)
	d.BufFormat = uint8(d.modifier(encoding.BufFormat))
	switch {
	case d.Addr64 && (d.OffEn || d.IdxEn):
		d.refuse("cannot have addr64 with offen or idxen")
	case d.Addr64 || d.OffEn && d.IdxEn:
		d.Addr.Count = 2
	case !d.OffEn && !d.IdxEn:
		d.Addr = Operand{}
	}
	if d.TFE && !d.Dst.Present() {
		d.refuse("has no result for tfe to extend")
	} else if d.TFE {
		d.Dst.Count++
	}
}

// dataOperand returns the operand in the field that loads and stores share.
func (in *Inst) dataOperand() *Operand {
	if in.Data.Present() {
		return &in.Data
	}
	return &in.Dst
}
