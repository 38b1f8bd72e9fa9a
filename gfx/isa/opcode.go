package isa

// Format is an instruction encoding.
type Format uint8

// The formats. SMEM includes gfx7's SMRD, and VOP3P includes the matrix instructions.
const (
	SOP1 Format = iota + 1
	SOP2
	SOPK
	SOPC
	SOPP
	SMEM
	VOP1
	VOP2
	VOPC
	VOP3
	VOP3P
	VOPD
	DS
	FLAT
	GLOBAL
	SCRATCH
	MUBUF
	MTBUF
	MIMG
	EXP
	VINTRP
	VINTERP
	LDSDIR
	formatEnd
)

var formatNames = [formatEnd]string{"", "SOP1", "SOP2", "SOPK", "SOPC", "SOPP", "SMEM", "VOP1", "VOP2", "VOPC",
	"VOP3", "VOP3P", "VOPD", "DS", "FLAT", "GLOBAL", "SCRATCH", "MUBUF", "MTBUF", "MIMG", "EXP", "VINTRP",
	"VINTERP", "LDSDIR"}

func (f Format) String() string {
	if f >= formatEnd {
		return ""
	}
	return formatNames[f]
}

// Flags are facts about an opcode.
type Flags uint16

// The flags.
const (
	Branch     Flags = 1 << iota // Imm is a distance in dwords from the next instruction
	Graphics                     // an image, export or interpolation instruction
	Atomic                       // a scalar, flat or buffer atomic
	Matrix                       // MFMA, SMFMAC or WMMA
	TwoOffsets                   // DS with offset0 and offset1
)

// Opcode is an instruction of a target, in all its encodings. Targets may share an Opcode.
type Opcode struct {
	// Name is the target's mnemonic, without _e32, _e64, _sdwa or _dpp.
	Name string
	// Semantic names the operation alike on all targets. It is gfx9's mnemonic (gfx942's for
	// MFMA) where gfx9 has the operation: gfx11's global_load_b32 is global_load_dword, gfx8's
	// v_add_u32 is v_add_co_u32, and v_dual_mul_f32 is v_mul_f32.
	Semantic string
	// Format is the shortest encoding that the opcode has.
	Format Format
	Flags  Flags
}

// Is reports whether the opcode has any of the flags.
func (op *Opcode) Is(f Flags) bool { return op.Flags&f != 0 }

func (op *Opcode) String() string { return op.Name }
