package isa

import (
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// decodeVector applies the modifiers of a vector ALU instruction and adds its implicit operands.
func (d *decoder) decodeVector() {
	if d.Op.Is(Matrix) && !d.Target.rdna() {
		d.decodeMFMA()
		return
	}
	switch {
	case d.hasTruthTable():
		d.OpSel = uint8(d.modifier(encoding.OpSel))
		d.Imm = int32(d.field(encoding.OMod)<<6 | d.field(encoding.Abs)<<3 | d.field(encoding.Neg))
	case d.form.used != (encoding.Words{}):
		d.decodeModifiers()
	}
	if d.Target.Major() >= 11 {
		d.decodeHalves()
	}
	if d.Op.Is(Accumulates) {
		d.Src[2] = d.Dst
	}
	if d.Op.Is(WritesExec) && d.Target.rdna() {
		d.SDst = Operand{Kind: SGPR, Type: Mask, Count: d.WaveSize / 32, Reg: Exec}
	}
	switch d.Ext {
	case SDWA:
		d.decodeSDWA()
	case DPP16, DPP8:
		d.decodeDPP()
	}
	switch {
	case d.Format == VOP3P && !d.Op.Is(Mixed):
		// A source that has no choice feeds its high half to the high result.
		d.OpSelHi |= uint8(^d.uses(encoding.OpSelHi) & 7)
		if d.Op.Is(Matrix) {
			d.decodeWMMA()
		}
	case d.selectsByte() && d.Dst.Type == F32: // whose two bits are the other way round
		d.Src[0].Sel = Byte0 + Select(d.OpSel&1<<1|d.OpSel>>1&1)
	case d.interpolatesHigh() && !strings.HasSuffix(d.Op.Name, "_f16"):
		d.refuse("has no high half")
	case d.Format == VOPD && d.WaveSize != 32:
		d.refuse("needs wave32")
	case d.Format == VOPD && d.Op.Semantic == "v_cndmask_b32":
		d.Src[2] = Operand{Kind: SGPR, Type: Mask, Count: 1, Reg: VCC}
	}
}

// selectsByte reports whether op_sel names a byte of the source or the destination, and prints as byte_sel.
func (in *Inst) selectsByte() bool {
	name := in.Op.Name
	return in.Format == VOP3 && in.Target.Major() >= 12 &&
		(name == "v_cvt_f32_fp8" || name == "v_cvt_f32_bf8" || strings.HasPrefix(name, "v_cvt_sr_"))
}

func (in *Inst) isSWMMAC() bool { return strings.HasPrefix(in.Op.Name, "v_swmmac_") }

// decodeWMMA widens the operands of a wave32 product, since the tables have those of wave64.
func (d *decoder) decodeWMMA() {
	if d.isSWMMAC() {
		d.ABID, d.OpSel = d.OpSel, 0
	}
	if d.WaveSize == 64 {
		return
	}
	d.Dst.Count *= 2
	if !d.isSWMMAC() {
		d.Src[2].Count *= 2
	}
	if d.Target.Major() < 12 { // whose factors are repeated in every 16 lanes
		return
	}
	if d.ABID > 1 || d.ABID > 0 && d.Op.Name == "v_swmmac_i32_16x16x64_iu4" {
		d.refuse("has no such set of indices")
	}
	switch d.Op.Name { // the smallest factors fill only 32 lanes of one register
	case "v_wmma_i32_16x16x16_iu4":
	case "v_swmmac_i32_16x16x32_iu4":
		d.Src[1].Count *= 2
	default:
		d.Src[0].Count *= 2
		d.Src[1].Count *= 2
	}
}

func (in *Inst) hasTruthTable() bool { return strings.HasPrefix(in.Op.Name, "v_bitop3_") }

func (d *decoder) decodeModifiers() {
	d.Clamp, d.OMod = d.flag(encoding.Clamp), OMod(d.modifier(encoding.OMod))
	d.OpSel, d.OpSelHi = uint8(d.modifier(encoding.OpSel)), uint8(d.modifier(encoding.OpSelHi))
	neg := d.modifier(encoding.Neg)
	abs := d.modifier(encoding.Abs)
	negHi := d.modifier(encoding.NegHi)
	sext := d.modifier(encoding.Sext)
	if d.Op.Is(Mixed) {
		abs, negHi = negHi, 0
	}
	for _, f := range d.form.operands {
		if f.field >= encoding.Src0 && f.field <= encoding.Src2 && f.role <= toSrc2 {
			o, bit := &d.Src[f.role], uint32(1)<<(f.field-encoding.Src0)
			if d.Op.Is(Mixed) && uint32(d.OpSelHi)&bit == 0 {
				o.Type = F32
				if o.IsConst() {
					d.decodeSource(o, d.field(f.field))
				}
			}
			o.Neg = neg&bit != 0
			o.Abs = abs&bit != 0
			o.NegHi = negHi&bit != 0
			o.Sext = sext&bit != 0
		}
	}
}

// decodeHalves finds the 16-bit operands that are the high half of a register. From gfx11 on,
// VOP3 has op_sel for all of them, and the short formats use the top bit of the register number.
func (d *decoder) decodeHalves() {
	const high = 128
	for _, f := range d.form.operands {
		if o := d.operand(f.role); f.accepts&encoding.NamesHalf != 0 && d.Format < VOP3 && o.Kind == VGPR && o.Reg >= high {
			o.Reg -= high
			d.OpSel |= 1 << f.role
		}
	}
	if d.Op.Is(Accumulates) && d.Format <= VOP3 {
		d.OpSel |= d.OpSel >> toDst << toSrc2
	}
}

func (d *decoder) decodeSDWA() {
	selects := func(f encoding.Field) Select {
		const encodedDword = 6
		code := d.modifier(f)
		if d.uses(f) == 0 || code == encodedDword {
			return Dword
		}
		if code > encodedDword {
			d.refuse("has a reserved SDWA select")
		}
		return Byte0 + Select(code)
	}
	d.Dst.Sel = selects(encoding.DstSel)
	d.Src[0].Sel = selects(encoding.Src0Sel)
	d.Src[1].Sel = selects(encoding.Src1Sel)
	d.DstUnused = Unused(d.modifier(encoding.DstUnused))
	if d.DstUnused > UnusedPreserve {
		d.refuse("has a reserved dst_unused")
	}
}

func (d *decoder) decodeDPP() {
	d.DPP = DPP{
		Ctrl:          uint16(d.modifier(encoding.DPPCtrl)),
		RowMask:       uint8(d.modifier(encoding.RowMask)),
		BankMask:      uint8(d.modifier(encoding.BankMask)),
		BoundCtrl:     d.flag(encoding.BoundCtrl),
		FetchInactive: d.flag(encoding.FetchInactive),
	}
	for i := range d.DPP.Lanes {
		d.DPP.Lanes[i] = uint8(d.modifier(encoding.DPPLanes) >> (3 * i) & 7)
	}
	if name := d.Target.dppCtrlName(d.DPP.Ctrl); d.Ext == DPP16 && (name == "" || max(d.Src[0].Count, d.Dst.Count) > 1 && name != "row_newbcast") {
		d.refuse("has a reserved dpp_ctrl")
	}
}

// dppCtrlName returns the name of a kind of permutation, or "" if the target lacks it.
func (t Target) dppCtrlName(ctrl uint16) string {
	switch row, amount := ctrl>>4, ctrl&15; {
	case ctrl <= 0xff:
		return "quad_perm"
	case row <= 0x12 && amount != 0:
		return [...]string{"row_shl", "row_shr", "row_ror"}[row-0x10]
	case row == 0x13 && amount%4 == 0 && !t.rdna():
		return [...]string{"wave_shl:1", "wave_rol:1", "wave_shr:1", "wave_ror:1"}[amount/4]
	case row == 0x14 && (amount < 2 || amount < 4 && !t.rdna()):
		return [...]string{"row_mirror", "row_half_mirror", "row_bcast:15", "row_bcast:31"}[amount]
	case row == 0x15 && t.Features().Registers.Unified:
		return "row_newbcast"
	case row == 0x15 && t.rdna():
		return "row_share"
	case row == 0x16 && t.rdna():
		return "row_xmask"
	}
	return ""
}

// decodeMFMA reads the fields that MFMA keeps where other VOP3P instructions have modifiers.
func (d *decoder) decodeMFMA() {
	// The bits of op_sel_hi say that A and B are AGPRs, and complete abid.
	high := d.modifier(encoding.OpSelHi)
	d.CBSZ, d.BLGP = uint8(d.modifier(encoding.NegHi)), uint8(d.modifier(encoding.Neg))
	d.ABID = uint8(d.modifier(encoding.OpSel) | high>>2<<3)
	for i := range 2 {
		if d.Src[i].IsVector() {
			d.Src[i].Kind = VGPR + Kind(high>>i&1)
		}
	}
	if d.choosesFormats() {
		d.fitFactors()
	}
	if d.flag(encoding.Clamp) { // acc_cd
		d.Dst.Kind = AGPR
		// SMFMAC accumulates in Dst; its third source is a narrower index, always a VGPR.
		if d.Src[2].Kind == VGPR && d.Src[2].Count == d.Dst.Count {
			d.Src[2].Kind = AGPR
		}
	}
}
