package isa

import "github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"

// floatConstants are the inline constants from encoding.SrcHalf on.
var floatConstants = [...]struct {
	text      string
	f16, bf16 uint16
	f32       uint32
	f64       uint64
}{
	{"0.5", 0x3800, 0x3f00, 0x3f000000, 0x3fe0000000000000},
	{"-0.5", 0xb800, 0xbf00, 0xbf000000, 0xbfe0000000000000},
	{"1.0", 0x3c00, 0x3f80, 0x3f800000, 0x3ff0000000000000},
	{"-1.0", 0xbc00, 0xbf80, 0xbf800000, 0xbff0000000000000},
	{"2.0", 0x4000, 0x4000, 0x40000000, 0x4000000000000000},
	{"-2.0", 0xc000, 0xc000, 0xc0000000, 0xc000000000000000},
	{"4.0", 0x4400, 0x4080, 0x40800000, 0x4010000000000000},
	{"-4.0", 0xc400, 0xc080, 0xc0800000, 0xc010000000000000},
	{"0.15915494", 0x3118, 0x3e22, 0x3e22f983, 0x3fc45f306dc9c882}, // 1/2π
}

// floatConstant returns the bits that an operand of type t reads for floatConstants[i].
// 16-bit integer operands read the f32 value, whose low half is what they use.
func (t Type) floatConstant(i int) uint64 {
	switch c := &floatConstants[i]; t {
	case F16, PackedF16:
		return uint64(c.f16)
	case BF16, PackedBF16:
		return uint64(c.bf16)
	case B64, I64, F64, Mask:
		return c.f64
	default:
		return uint64(c.f32)
	}
}

func (t Type) is16() bool { return t == B16 || t == F16 || t == BF16 }

func (t Type) is64() bool { return t == B64 || t == I64 || t == F64 || t == Mask }

// hardwareValues are the read-only sources, by operand code.
var hardwareValues = [...]Kind{235: SharedBase, SharedLimit, PrivateBase, PrivateLimit, PopsExitingWaveID,
	251: VCCZ, ExecZ, SCC, LDSDirect}

// decodeSource fills in an operand, whose type and width are set, from a 9-bit source code.
func (d *decoder) decodeSource(o *Operand, code uint32) {
	switch {
	case code >= encoding.SrcVGPR:
		o.Kind, o.Reg = VGPR, Reg(code-encoding.SrcVGPR)
	case code < encoding.SrcZero:
		o.Kind, o.Reg = SGPR, d.Target.scalarReg(Reg(code), o.Count)
	case code < encoding.SrcMinusOne:
		o.Kind, o.Value = Inline, uint64(code-encoding.SrcZero)
	case code < encoding.SrcMinusOne+16:
		o.Kind, o.Value = Inline, ^uint64(code-encoding.SrcMinusOne)
		if !o.Type.is64() {
			o.Value = uint64(uint32(o.Value))
		}
	case code >= encoding.SrcHalf && code < encoding.SrcInvTwoPi, code == encoding.SrcInvTwoPi && d.Target.Major() > 7:
		o.Kind, o.Value = Inline, o.Type.floatConstant(int(code-encoding.SrcHalf))
	case code == encoding.SrcLiteral:
		o.Kind, o.Value = Literal, uint64(d.readLiteral())
		switch o.Type {
		case F64:
			o.Value <<= 32
		case I64:
			o.Value = uint64(int32(o.Value))
		}
	default:
		o.Kind = hardwareValues[code]
	}
	aperture := o.Kind >= SharedBase && o.Kind <= PopsExitingWaveID
	if o.Kind == None || aperture && d.Target.Major() < 9 || code == uint32(Null) && !d.Target.rdna() {
		d.refuse("has a reserved operand")
	}
}

// scalarReg returns the first of the count registers that a scalar operand code names.
func (t Target) scalarReg(code Reg, count uint8) Reg {
	switch {
	case t.Major() >= 11 && (code == M0 || code == Null):
		return code ^ M0 ^ Null // gfx11 swapped them
	case count > 1 && (int(code) < t.sgprs() || code >= t.firstTemporary() && code < M0):
		if count == 2 { // the hardware ignores the bits below a tuple's alignment
			return code &^ 1
		}
		return code &^ 3
	}
	return code
}

// firstTemporary returns the register that the target calls ttmp0.
func (t Target) firstTemporary() Reg {
	if t.Major() <= 8 {
		return TTMP0 + 4
	}
	return TTMP0
}

// scalarRangeExists reports whether registers first to end-1 make one operand.
func (t Target) scalarRangeExists(first Reg, end int) bool {
	switch count := end - int(first); {
	case int(first) < t.sgprs():
		return end <= int(VCC)
	case first >= t.firstTemporary() && first < M0:
		return end <= int(M0)
	case first == Null:
		return true
	default:
		return count == 1 || count == 2 && first%2 == 0 && first != M0
	}
}
