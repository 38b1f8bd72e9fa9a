package isa

// Reg is a register's number within its file.
type Reg uint16

// The scalar file has one numbering on all targets. Ordinary SGPRs start at 0. Before RDNA they
// are followed by FLAT_SCRATCH and, on gfx8 and gfx9, XNACK_MASK.
const (
	VCC   Reg = 106
	VCCHi Reg = 107
	// TTMP0 starts the 16 trap temporaries. On gfx7 and gfx8 the first four are TBA and TMA.
	TTMP0 Reg = 108
	M0    Reg = 124
	// Null reads as zero and discards writes, whatever the operand's width.
	Null   Reg = 125
	Exec   Reg = 126
	ExecHi Reg = 127
	// ScalarRegs is the size of the scalar file.
	ScalarRegs = 128
)

// Kind says where an operand's value is.
type Kind uint8

// The kinds of operand. Those after Literal are read-only hardware values.
const (
	None Kind = iota // absent, or "off"
	SGPR             // anything in the scalar file: SGPRs, VCC, M0, Null, Exec, ...
	VGPR
	AGPR
	Inline  // a constant chosen by the operand field
	Literal // a constant that follows the instruction
	SCC
	VCCZ
	ExecZ
	SharedBase
	SharedLimit
	PrivateBase
	PrivateLimit
	PopsExitingWaveID
	LDSDirect
)

// Type is how an instruction reads an operand, as far as that decides what a constant means.
type Type uint8

// The operand types. Anything that is not floating point is B. An operand of more than two
// registers has the type of its elements.
const (
	B32 Type = iota
	B16
	B64
	I64 // signed: a literal is sign-extended
	F16
	BF16
	F32
	F64
	PackedB16
	PackedF16
	PackedBF16
	PackedF32 // two registers
	Mask      // a bit per lane: one register in wave32, two in wave64
)

// Select is the part of a register that SDWA reads or writes.
type Select uint8

// The selects. The zero value is the whole register, so these are not the encoded values.
const (
	Dword Select = iota
	Byte0
	Byte1
	Byte2
	Byte3
	Word0
	Word1
)

// Operand is a source or destination with the modifiers that belong to it.
type Operand struct {
	Kind  Kind
	Type  Type
	Count uint8 // width in 32-bit registers, for constants too
	Sel   Select
	Reg   Reg // the first register

	// Neg and Abs are the VOP3, SDWA and DPP modifiers. In VOP3P Neg is neg_lo; for the
	// mixed-precision v_mad_mix and v_fma_mix, whose neg_hi bit means absolute value, that bit
	// is in Abs and not in NegHi, and Type is F16 or F32 as op_sel_hi chooses.
	Neg, Abs, NegHi bool
	Sext            bool // SDWA sign-extends the selected part

	// Value holds a constant's bits as the operand's type reads them: 1.0 is 0x3c00 for F16 and
	// 0x3ff0000000000000 for F64, an F64 literal fills the high half, and integers are
	// sign-extended to 32 bits, or to 64 for the 64-bit types. A packed type's inline constant
	// fills the low element only (integers: as a 32-bit value).
	Value uint64
}

// Present reports whether the instruction has this operand.
func (o Operand) Present() bool { return o.Kind != None }

// IsConst reports whether Value holds the operand's value.
func (o Operand) IsConst() bool { return o.Kind == Inline || o.Kind == Literal }

// IsVector reports whether the operand is a VGPR or an AGPR.
func (o Operand) IsVector() bool { return o.Kind == VGPR || o.Kind == AGPR }
