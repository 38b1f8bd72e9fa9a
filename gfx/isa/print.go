package isa

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// String returns a decoded instruction as LLVM prints it.
func (in Inst) String() string {
	if in.form == nil {
		return "<not decoded>"
	}
	p := printer{Inst: &in}
	p.print()
	if in.Y != nil {
		p.WriteString(" :: " + in.Y.String())
	}
	return p.String()
}

type printer struct {
	*Inst
	strings.Builder
}

func (p *printer) String() string { return p.Builder.String() }

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

// word prints a modifier that is present or not.
func (p *printer) word(present bool, name string) {
	if present {
		p.WriteString(" " + name)
	}
}

// number prints a modifier that is left out when zero.
func (p *printer) number(name string, value int32) {
	if value != 0 {
		p.printf(" %s:%d", name, value)
	}
}

func (p *printer) print() {
	p.WriteString(p.Op.Name + p.form.suffix)
	separator := " "
	for i := range p.form.operands {
		if text := p.operandText(&p.form.operands[i]); text != "" {
			p.WriteString(separator + text)
			separator = ", "
		}
	}
	switch p.Format {
	case VOP1, VOP2, VOPC, VOP3, VOP3P, VINTERP:
		p.printVectorModifiers()
	case SMEM, DS, FLAT, GLOBAL, SCRATCH, MUBUF, MTBUF:
		p.printMemoryModifiers()
	case MIMG, VSAMPLE:
		p.printImageModifiers()
	case EXP:
		p.printExport()
	case LDSDIR:
		if p.layout.Has(encoding.WaitSources) {
			p.printf(" wait_va_vdst:%d wait_vm_vsrc:%d", p.modifier(encoding.Wait), p.modifier(encoding.WaitSources))
		} else {
			p.printf(" wait_vdst:%d", p.modifier(encoding.Wait))
		}
	}
}

func (p *printer) operandText(f *operandForm) string {
	switch {
	case f.syntax == asScalarOffset && strings.Contains(p.Op.Name, "prefetch"):
		return fmt.Sprintf("%#x", p.Offset)
	case f.syntax == asLength:
		return p.Target.scalarText(p.Target.scalarReg(Reg(p.field(encoding.ScalarOffset)), 1), 1)
	case f.syntax == asScalarOffset:
		return p.scalarOffsetText()
	case f.role == toImm:
		return p.Target.immediateText(f.syntax, p.field(f.field))
	case f.syntax == asLiteral && p.Format != SOPK:
		return fmt.Sprintf("%#x", p.literal)
	case f.role == toAddr && (p.Format == MIMG || p.Format == VSAMPLE):
		return p.imageAddressText()
	}
	o := *p.operand(f.role)
	if f.role == toDst && !o.Present() {
		return "" // an atomic that returns nothing, or a load to LDS
	}
	if o.IsConst() {
		o.Type = p.printedType(f)
	}
	text := p.valueText(o, p.field(f.field))
	if o.Kind == VGPR && f.accepts&encoding.NamesHalf != 0 {
		text += [...]string{".l", ".h"}[p.OpSel>>f.role&1]
	}
	if o.Abs {
		text = "|" + text + "|"
	}
	switch {
	case o.Sext || o.Neg && f.accepts&encoding.NegIsSext != 0:
		return "sext(" + text + ")"
	case !o.Neg || p.Format == VOP3P && !p.Op.Is(Mixed):
		return text
	case o.IsConst() && !o.Abs && !strings.HasPrefix(text, "lit("):
		return "neg(" + text + ")"
	}
	return "-" + text
}

// printedType returns the type by which LLVM prints a constant, which is not always the real one.
func (p *printer) printedType(f *operandForm) Type {
	switch name := p.Op.Name; {
	case name == "v_ldexp_f16", f.typ == B16 && strings.HasPrefix(name, "v_cvt_pk_f32_"):
		return F16
	case p.Format == SOP1 && f.typ == F16:
		return B32
	case p.Format == SOPC && f.typ == F16:
		return B16
	case f.role == toSrc1 && strings.HasSuffix(name, "_class_f16") && f.accepts&encoding.NamesHalf != 0:
		return F16
	case f.role == toSrc1 && strings.HasSuffix(name, "_class_f16"):
		return B32
	case p.Op.Is(Matrix) && p.WaveSize == 32 && p.Target.Major() < 12:
		return F64
	}
	return f.typ
}

var hardwareValueNames = [...]string{None: "off", SCC: "src_scc", VCCZ: "src_vccz", ExecZ: "src_execz",
	SharedBase: "src_shared_base", SharedLimit: "src_shared_limit", PrivateBase: "src_private_base",
	PrivateLimit: "src_private_limit", PopsExitingWaveID: "src_pops_exiting_wave_id", LDSDirect: "src_lds_direct"}

// valueText prints an operand, encoded as code, without its modifiers.
func (p *printer) valueText(o Operand, code uint32) string {
	switch o.Kind {
	case VGPR:
		return registerText("v", o.Reg, o.Count)
	case AGPR:
		return registerText("a", o.Reg, o.Count)
	case SGPR:
		return p.Target.scalarText(o.Reg, o.Count)
	case Inline:
		if code < encoding.SrcHalf {
			return strconv.Itoa(int(int32(o.Value)))
		}
		if o.Type == B16 {
			return fmt.Sprintf("%#x", floatConstants[code-encoding.SrcHalf].f16)
		}
		return o.Type.floatText(int(code - encoding.SrcHalf))
	case Literal:
		return p.literalText(o.Type)
	}
	return hardwareValueNames[o.Kind]
}

func (t Type) floatText(i int) string {
	if t.is64() && i == encoding.SrcInvTwoPi-encoding.SrcHalf {
		return "0.15915494309189532"
	}
	return floatConstants[i].text
}

// literalText prints a literal. One that equals an inline constant is marked, so that it stays a literal.
func (p *printer) literalText(t Type) string {
	switch inline := p.inlineText(t); {
	case inline != "" && (t == F64 || p.Format == SOPK):
		return inline
	case inline != "" && p.Op.Name != "v_pk_fmac_f16":
		return fmt.Sprintf("lit(%#x)", p.literal)
	case t == F16 || t == B16:
		return fmt.Sprintf("%#x", uint16(p.literal))
	}
	return fmt.Sprintf("%#x", p.literal)
}

// inlineText returns the inline constant that the literal equals, or "".
func (p *printer) inlineText(t Type) string {
	value, integer := uint64(p.literal), int64(int32(p.literal))
	switch t {
	case F16, BF16:
		value, integer = uint64(uint16(value)), int64(int16(value))
	case F64:
		value <<= 32
		integer = int64(value)
	case B64, I64, Mask:
		integer = int64(value)
	}
	if integer >= -16 && integer <= 64 {
		return strconv.Itoa(int(integer))
	}
	for i := range floatConstants {
		if value == t.floatConstant(i) && (p.Target.Major() > 7 || i < encoding.SrcInvTwoPi-encoding.SrcHalf) {
			return t.floatText(i)
		}
	}
	return ""
}

func registerText(file string, first Reg, count uint8) string {
	if count == 1 {
		return file + strconv.Itoa(int(first))
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+Reg(count)-1)
}

func (t Target) scalarText(r Reg, count uint8) string {
	var pair string
	switch {
	case int(r) < t.sgprs():
		return registerText("s", r, count)
	case r == M0:
		return "m0"
	case r == Null:
		return "null"
	case r >= Exec:
		pair = "exec"
	case r >= t.firstTemporary():
		return registerText("ttmp", r-t.firstTemporary(), count)
	case r >= TTMP0:
		pair = [...]string{"tba", "tma"}[(r-TTMP0)/2]
	case r >= VCC:
		pair = "vcc"
	default:
		pair = [...]string{"flat_scratch", "xnack_mask"}[(int(r)-t.sgprs())/2]
	}
	if count == 1 {
		return pair + [...]string{"_lo", "_hi"}[r%2]
	}
	return pair
}

// bitList prints a modifier with one element for each of n bits, unless they are all as in usual.
func (p *printer) bitList(name string, bits, usual uint8, n int) {
	if (bits^usual)&(1<<n-1) == 0 {
		return
	}
	p.WriteString(" " + name)
	separator := ":["
	for i := range n {
		p.printf("%s%d", separator, bits>>i&1)
		separator = ","
	}
	p.WriteByte(']')
}

func (p *printer) printVectorModifiers() {
	switch {
	case p.Op.Is(Matrix) && !p.Target.rdna():
		if p.Data.Present() {
			p.printScales()
		}
		p.number("cbsz", int32(p.CBSZ))
		p.number("abid", int32(p.ABID))
		if p.Target.Features().Matrix.NegatesF64 && p.Dst.Type == F64 {
			p.bitList("neg", p.BLGP, 0, 3)
		} else {
			p.number("blgp", int32(p.BLGP))
		}
	case p.selectsByte() && p.Dst.Type == F32:
		p.number("byte_sel", int32(p.Src[0].Sel-Byte0))
	case p.selectsByte():
		p.number("byte_sel", int32(p.OpSel>>2))
	case p.Format == VOP3P:
		p.number("index_key", int32(p.ABID))
		p.printPackedModifiers()
	case p.Format == VOP3 && strings.HasSuffix(p.Op.Name, "_swap_b32"):
		p.word(p.OpSel&2 != 0, "bound_ctrl:1")
		p.word(p.OpSel&1 != 0, "fi:1")
	case p.Format == VOP3:
		if p.hasTruthTable() && p.Imm > 10 {
			p.printf(" bitop3:%#x", p.Imm)
		} else if p.hasTruthTable() {
			p.number("bitop3", p.Imm)
		}
		p.word(p.interpolatesHigh(), "high")
		if !p.Op.Is(Graphics) {
			p.printOpSel()
		}
	}
	p.word(p.Clamp, "clamp")
	p.word(p.OMod != OModNone, [...]string{"", "mul:2", "mul:4", "div:2"}[p.OMod])
	if p.Op.Is(Graphics) {
		p.printOpSel()
	}
	if p.Format == VINTERP {
		p.printf(" wait_exp:%d", p.modifier(encoding.Wait))
	}
	switch p.Ext {
	case SDWA:
		p.printSDWA()
	case DPP16:
		p.printDPP16()
	case DPP8:
		l := p.DPP.Lanes
		p.printf(" dpp8:[%d,%d,%d,%d,%d,%d,%d,%d]", l[0], l[1], l[2], l[3], l[4], l[5], l[6], l[7])
	}
	p.word(p.DPP.FetchInactive, "fi:1")
}

// printOpSel prints VOP3's op_sel, whose last element is the destination's if it has one.
func (p *printer) printOpSel() {
	const dst = 3
	n, bits := int(p.form.opSelLen), uint8(p.modifier(encoding.OpSel))
	if n > 0 && p.uses(encoding.OpSel)>>dst != 0 {
		bits = bits&(1<<(n-1)-1) | bits>>dst<<(n-1)
	}
	p.bitList("op_sel", bits, 0, n)
}

func (p *printer) printPackedModifiers() {
	n := 2
	if p.Src[2].Present() {
		n = 3
	}
	p.bitList("op_sel", p.OpSel, 0, n)
	if p.Op.Is(Mixed) {
		p.bitList("op_sel_hi", p.OpSelHi, 0, n)
		return
	}
	p.bitList("op_sel_hi", p.OpSelHi, 7, n)
	p.bitList("neg_lo", uint8(p.modifier(encoding.Neg)), 0, n)
	p.bitList("neg_hi", uint8(p.modifier(encoding.NegHi)), 0, n)
}

func (s Select) String() string {
	return [...]string{"DWORD", "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1"}[s]
}

func (p *printer) printSDWA() {
	p.word(p.uses(encoding.DstSel) != 0, "dst_sel:"+p.Dst.Sel.String())
	p.word(p.uses(encoding.DstUnused) != 0, "dst_unused:UNUSED_"+[...]string{"PAD", "SEXT", "PRESERVE"}[p.DstUnused])
	p.word(p.uses(encoding.Src0Sel) != 0, "src0_sel:"+p.Src[0].Sel.String())
	p.word(p.uses(encoding.Src1Sel) != 0, "src1_sel:"+p.Src[1].Sel.String())
}

func (p *printer) printDPP16() {
	ctrl := p.DPP.Ctrl
	p.WriteString(" " + p.Target.dppCtrlName(ctrl))
	if ctrl <= 0xff {
		p.printf(":[%d,%d,%d,%d]", ctrl&3, ctrl>>2&3, ctrl>>4&3, ctrl>>6)
	} else if ctrl < 0x130 || ctrl >= 0x150 {
		p.printf(":%d", ctrl&15)
	}
	p.printf(" row_mask:%#x bank_mask:%#x", p.DPP.RowMask, p.DPP.BankMask)
	p.word(p.DPP.BoundCtrl, "bound_ctrl:1")
}
