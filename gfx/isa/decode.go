package isa

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"
)

// The reasons why Decode fails.
var (
	ErrTruncated = errors.New("truncated instruction")
	ErrUnknown   = errors.New("unknown instruction")
)

// Decode decodes the instruction at the start of code, for waves of waveSize lanes. Its error
// wraps [ErrTruncated] if code ends within the instruction, and otherwise [ErrUnknown].
//
// It refuses an operand or modifier that the opcode cannot have, and registers past the end of
// their file. Like the hardware, it ignores operand fields that the opcode does not use.
func Decode(t Target, waveSize int, code []byte) (Inst, error) {
	if !t.Valid() || !t.HasWaveSize(waveSize) {
		return Inst{}, fmt.Errorf("%w: target %v has no wave%d", ErrUnknown, t, waveSize)
	}
	d := decoder{Inst: Inst{Target: t, WaveSize: uint8(waveSize)}, code: code}
	for i := 0; i < len(d.words) && 4*i+4 <= len(code); i++ {
		d.words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	set := t.info().generation.Set()
	d.decode(set.Identify(&d.words))
	if d.problem == "" && d.Op.Name == loadScale {
		d.joinScaled(set)
	}
	if d.Format == VOPD && d.problem == "" {
		y := decoder{Inst: Inst{Target: t, WaveSize: d.WaveSize, words: d.words}, code: code}
		y.decode(set.Layouts[encoding.VOPD][encoding.SecondHalf])
		y.Dst.Reg |= ^d.Dst.Reg & 1 // the halves write registers of opposite parity
		if y.problem == "" && y.Op.Is(Accumulates) {
			y.Src[2] = y.Dst
		}
		d.Size = max(d.Size, y.Size)
		y.Size = d.Size
		d.Y, d.problem = &y.Inst, y.problem
	}
	switch {
	case len(code) < d.Size:
		return Inst{}, fmt.Errorf("%w: %d bytes of %d", ErrTruncated, len(code), d.Size)
	case d.problem != "":
		words := d.words // a copy, so that d stays on the stack
		return Inst{}, fmt.Errorf("%w %08x on %v: %s", ErrUnknown, words[:min(d.Size/4, len(words))], t, d.problem)
	}
	return d.Inst, nil
}

// decoder fills in an Inst. Bytes past the end of code read as zero; Decode checks Size afterwards.
type decoder struct {
	Inst
	code    []byte
	problem string
}

func (d *decoder) refuse(problem string) {
	if d.problem == "" {
		d.problem = problem
		if d.Op != nil {
			d.problem = d.Op.Name + " " + problem
		}
	}
}

// field returns a field as encoded.
func (in *Inst) field(f encoding.Field) uint32 { return in.layout.Get(&in.words, f) }

// modifier returns a field, or zero if it means nothing to this opcode.
func (in *Inst) modifier(f encoding.Field) uint32 { return in.layout.Get(&in.modifiers, f) }

func (in *Inst) flag(f encoding.Field) bool { return in.modifier(f) != 0 }

// uses returns the bits of a modifier that this opcode lets a program choose.
func (in *Inst) uses(f encoding.Field) uint32 { return in.layout.Get(&in.form.used, f) }

func (d *decoder) decode(l *encoding.Layout) {
	d.Size = 4
	if l == nil {
		d.refuse("no such format")
		return
	}
	d.layout = l
	d.Format = Format(l.Format)
	d.Size = 4 * l.Size
	d.Op, d.form = d.Target.info().table.lookUp(l, &d.words)
	if d.Op == nil {
		d.refuse("no such " + l.Format.String() + " opcode")
		return
	}
	if l.Variant != encoding.SecondHalf {
		d.Ext = Extension(l.Variant)
	}
	if d.words.And(d.form.fixed) != d.form.fixedValue {
		d.refuse("cannot have these modifiers")
	}
	d.modifiers = d.words.And(d.form.used.Or(d.form.fixed))
	for i := range d.form.operands {
		d.decodeOperand(&d.form.operands[i])
	}
	switch d.Format {
	case SOP2:
		if d.Op.Is(Accumulates) {
			d.Src[2] = d.Dst
		}
	case SOPK, SOPP:
		d.decodeImmediate()
	case VOP1, VOP2, VOPC, VOP3, VOP3P, VOPD, VINTERP:
		d.decodeVector()
	case SMEM, DS, FLAT, GLOBAL, SCRATCH, MUBUF, MTBUF, MIMG, VSAMPLE:
		d.decodeMemory()
	case EXP:
		d.decodeExport()
	}
	for r := range toSampler {
		d.checkRange(d.operand(r))
	}
}

func (d *decoder) checkRange(o *Operand) {
	end := int(o.Reg) + int(o.Count)
	if o.IsVector() && end > 256 || o.Kind == SGPR && !d.Target.scalarRangeExists(o.Reg, end) {
		d.refuse("names registers that do not exist")
	}
}

// readLiteral returns the dword after the instruction. Operands that name it share it.
func (d *decoder) readLiteral() uint32 {
	at := 4 * d.layout.Size
	d.Size = at + 4
	if d.Size <= len(d.code) {
		d.literal = binary.LittleEndian.Uint32(d.code[at:])
	}
	return d.literal
}

func (d *decoder) decodeOperand(f *operandForm) {
	if f.role == toImm {
		d.Imm = int32(d.field(f.field))
		return
	}
	o := d.operand(f.role)
	o.Type, o.Count = f.typ, f.count
	if f.typ == Mask {
		o.Count = d.WaveSize / 32
	}
	code := d.field(f.field)
	switch {
	case f.syntax == asLiteral:
		d.decodeSource(o, encoding.SrcLiteral)
		return
	case f.syntax == asVCC, f.field == encoding.SDst && code >= ScalarRegs:
		o.Kind, o.Reg = SGPR, VCC
		return
	case f.accepts&encoding.AcceptSGPR == 0 && d.layout.Fields[f.field].Width() < 9:
		code += encoding.SrcVGPR
	case f.field == encoding.Base && d.namesNoBase(code):
		*o = Operand{}
		return
	}
	d.decodeSource(o, code)
	need := encoding.AcceptSGPR
	switch o.Kind {
	case VGPR:
		need = encoding.AcceptVGPR | encoding.AcceptAGPR
		if f.accepts&encoding.AcceptAGPR != 0 {
			o.Kind = AGPR
		}
	case SGPR:
		if o.Reg == Null {
			need |= encoding.AcceptInline
		}
	case Inline:
		need = encoding.AcceptInline
	case Literal:
		need = encoding.AcceptLiteral
	case LDSDirect:
		// It stands in for one VGPR, where that is read as a value.
		need = encoding.AcceptVGPR
		if o.Count > 1 || f.accepts&encoding.AcceptSGPR == 0 && d.Dst.Kind != SGPR {
			need = 0
		}
	}
	switch accepted := f.accepts&need != 0; {
	case o.Kind > AGPR && (f.role == toDst || f.role == toSDst), o.Kind > Literal && !accepted:
		d.refuse("cannot have a read-only value there")
	case o.Kind == Literal && (d.Ext != Plain || d.Op.Is(Matrix)):
		d.refuse("has no room for a literal")
	case !accepted:
		d.refuse("cannot have this kind of operand")
	}
}

// decodeImmediate interprets the 16 bits of SOPK and SOPP.
func (d *decoder) decodeImmediate() {
	imm := uint32(d.Imm)
	name := d.Op.Semantic
	if unsigned := d.Format == SOPK && name[len(name)-3:] == "u32"; !unsigned {
		d.Imm = int32(int16(imm))
	}
	count := func(value, largest uint32) uint8 {
		if value&largest == largest {
			return NoWait
		}
		return uint8(value & largest)
	}
	wait := Waitcnt{NoWait, NoWait, NoWait, NoWait, NoWait}
	switch name {
	case "s_waitcnt":
		largest := d.Target.largestCounts()
		vm, exp, lgkm := d.Target.waitcntFields(imm)
		wait.VM = count(vm, largest[0])
		wait.Exp = count(exp, largest[1])
		wait.LGKM = count(lgkm, largest[2])
		if d.Target.Major() >= 12 { // which keeps it only as another s_wait_idle
			wait = Waitcnt{}
		}
	case "s_waitcnt_vmcnt", "s_wait_loadcnt":
		wait.VM = count(imm, 63)
	case "s_waitcnt_expcnt", "s_wait_expcnt":
		wait.Exp = count(imm, 7)
	case "s_waitcnt_lgkmcnt", "s_wait_dscnt":
		wait.LGKM = count(imm, 63)
	case "s_waitcnt_vscnt", "s_wait_storecnt":
		wait.VS = count(imm, 63)
	case "s_wait_kmcnt":
		wait.KM = count(imm, 31)
	case "s_wait_loadcnt_dscnt":
		wait.VM, wait.LGKM = count(imm>>8, 63), count(imm, 63)
	case "s_wait_storecnt_dscnt":
		wait.VS, wait.LGKM = count(imm>>8, 63), count(imm, 63)
	case "s_wait_samplecnt", "s_wait_bvhcnt":
	default:
		return
	}
	d.Wait = wait
}

// waitcntFields splits the immediate of s_waitcnt.
func (t Target) waitcntFields(imm uint32) (vm, exp, lgkm uint32) {
	switch t.Major() {
	case 7, 8:
		return imm & 15, imm >> 4 & 7, imm >> 8 & 15
	case 9:
		return imm&15 | imm>>14&3<<4, imm >> 4 & 7, imm >> 8 & 15
	case 10:
		return imm&15 | imm>>14&3<<4, imm >> 4 & 7, imm >> 8 & 63
	}
	return imm >> 10 & 63, imm & 7, imm >> 4 & 63
}

func (t Target) largestCounts() [3]uint32 {
	vm, exp, lgkm := t.waitcntFields(0xffff)
	return [3]uint32{vm, exp, lgkm}
}
