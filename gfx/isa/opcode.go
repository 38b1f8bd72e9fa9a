package isa

import "github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"

// Format is an instruction encoding.
type Format uint8

// The formats. SMEM includes gfx7's SMRD, VOP3P includes the matrix instructions, and MIMG is gfx12's VIMAGE.
const (
	SOP1    = Format(encoding.SOP1)
	SOP2    = Format(encoding.SOP2)
	SOPK    = Format(encoding.SOPK)
	SOPC    = Format(encoding.SOPC)
	SOPP    = Format(encoding.SOPP)
	SMEM    = Format(encoding.SMEM)
	VOP1    = Format(encoding.VOP1)
	VOP2    = Format(encoding.VOP2)
	VOPC    = Format(encoding.VOPC)
	VOP3    = Format(encoding.VOP3)
	VOP3P   = Format(encoding.VOP3P)
	VOPD    = Format(encoding.VOPD)
	DS      = Format(encoding.DS)
	FLAT    = Format(encoding.FLAT)
	GLOBAL  = Format(encoding.GLOBAL)
	SCRATCH = Format(encoding.SCRATCH)
	MUBUF   = Format(encoding.MUBUF)
	MTBUF   = Format(encoding.MTBUF)
	MIMG    = Format(encoding.MIMG)
	VSAMPLE = Format(encoding.VSAMPLE)
	EXP     = Format(encoding.EXP)
	VINTRP  = Format(encoding.VINTRP)
	VINTERP = Format(encoding.VINTERP)
	LDSDIR  = Format(encoding.LDSDIR)
)

func (f Format) String() string { return encoding.Format(f).String() }

// Flags are facts about an opcode.
type Flags uint16

// The flags.
const (
	Branch      Flags = 1 << iota // Imm is a distance in dwords from the next instruction
	Graphics                      // an image, export or interpolation instruction
	Atomic                        // a scalar, flat or buffer atomic
	Matrix                        // MFMA, SMFMAC, WMMA or SWMMAC
	TwoOffsets                    // DS with offset0 and offset1
	Accumulates                   // Dst is also Src[2]
	Mixed                         // v_mad_mix and v_fma_mix, whose OpSelHi marks the sources that are f16
	WritesExec                    // v_cmpx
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
