package isa

import "github.com/gfxsim/gfxsim/gfx/isa/internal/encoding"

// Extension is an extra dword that changes how a vector ALU instruction reads its sources.
type Extension uint8

// The extensions.
const (
	Plain = Extension(encoding.Plain)
	SDWA  = Extension(encoding.SDWA)
	DPP16 = Extension(encoding.DPP16)
	DPP8  = Extension(encoding.DPP8)
)

// Unused says what SDWA does with the destination bits that it does not select.
type Unused uint8

// The values of dst_unused.
const (
	UnusedPad Unused = iota
	UnusedSext
	UnusedPreserve
)

// OMod is the output multiplier.
type OMod uint8

// The values of omod.
const (
	OModNone OMod = iota
	OModMul2
	OModMul4
	OModDiv2
)

// DPP describes the lane permutation applied to the first source.
type DPP struct {
	Ctrl              uint16 // DPP16: dpp_ctrl as encoded
	RowMask, BankMask uint8  // DPP16
	BoundCtrl         bool   // DPP16: an invalid source lane reads zero instead of disabling the write
	FetchInactive     bool
	Lanes             [8]uint8 // DPP8: the source of each lane in a group of eight
}

// NoWait is the value of a [Waitcnt] field that the instruction does not wait on.
const NoWait = 0xff

// Waitcnt gives the counts at or below which a wave goes on. A field that is encoded as all ones
// is NoWait. gfx12's loadcnt is VM, its storecnt VS, and its dscnt LGKM.
type Waitcnt struct{ VM, Exp, LGKM, VS, KM uint8 }

// Inst is a decoded instruction. Fields that its opcode and encoding lack are zero.
//
// Implicit operands are filled in:
//   - VCC, as the SDst or Src[2] of 32-bit vector encodings;
//   - the accumulator of v_mac, v_fmac and v_dot*c, as Src[2] (the same register as Dst);
//   - K, as Src[1] of v_madmk and v_fmamk and Src[2] of v_madak and v_fmaak, so that all of
//     these compute Src[0]*Src[1] + Src[2];
//   - Exec, as the SDst of v_cmpx on RDNA. Earlier v_cmpx write Exec as well as their SDst.
//
// SCC, M0, Exec as the lane mask, and the VCC that v_div_fmas reads are not listed.
type Inst struct {
	Op       *Opcode
	Target   Target
	WaveSize uint8
	Format   Format // the encoding used: VOP3 for a VOP2 opcode in its 64-bit form
	Ext      Extension
	Size     int // in bytes, with any literal

	// Dst is the result, in any register file: of scalar and vector ALU instructions
	// (v_readlane's too), of loads, and of atomics that return a value.
	Dst Operand
	// SDst is the lane mask that a vector instruction writes: a comparison's result or a carry.
	SDst Operand
	// Src are the ALU sources. The register of a SOPK instruction that only reads it (s_cmpk,
	// s_setreg, s_waitcnt_vscnt, s_cbranch_i_fork) is Src[0], and otherwise Dst;
	// s_setreg_imm32_b32 has its literal in Src[0]. An export's fourth source is Data.
	Src [3]Operand

	// Imm is the 16-bit immediate of SOPK and SOPP, sign-extended except for s_cmpk_*_u32.
	// It is also the truth table of v_bitop3.
	Imm int32
	// Wait is set for s_waitcnt, s_waitcnt_*cnt and s_wait_*cnt.
	Wait Waitcnt

	Clamp bool
	OMod  OMod
	// OpSel has bit i set if Src[i] reads its high half, and bit 3 if Dst writes its high half.
	// It includes the halves that gfx11's short formats put in the register number.
	// In VOP3P, OpSel feeds the low result and OpSelHi the high one.
	OpSel, OpSelHi uint8
	DstUnused      Unused // SDWA; the selects are in the operands
	DPP            DPP
	// CBSZ, ABID and BLGP are the MFMA broadcast controls. For f64 on gfx942, BLGP holds the
	// negation of A, B and C in bits 0 to 2. In an f8f6f4 product, CBSZ and BLGP are the formats of A and B.
	// ABID is also the index_key of SWMMAC.
	CBSZ, ABID, BLGP uint8

	// Addr is the vector address: DS addr; FLAT, GLOBAL and SCRATCH vaddr (one register beside a
	// Base or for SCRATCH, else two); a buffer's index and then offset, or its addr64 pair.
	Addr Operand
	// Data is what a store or atomic sends, and Data1 is the second value of DS.
	// In v_mfma_scale they are the scales of A and B, with their bytes in Sel.
	Data, Data1 Operand
	// Base is the scalar address or descriptor: sbase, saddr (None if off) or srsrc.
	Base Operand
	// SOffset is the scalar byte offset of SMEM and buffer instructions, added to Offset.
	SOffset Operand
	// Offset is in bytes and sign-extended, gfx7's scalar loads included. For the DS
	// instructions with two addresses, Offset and Offset1 are offset0 and offset1, unscaled.
	Offset, Offset1 int32
	// GLC, SLC and DLC are the cache policy. gfx942's sc0 is GLC, nt is SLC and sc1 is SC1, as is
	// gfx90a's scc. On an atomic, GLC asks for the old value.
	GLC, SLC, DLC, SC1 bool
	// Scope and TH are gfx12's cache policy, as encoded. An atomic's lowest bit of TH is also in GLC.
	Scope, TH            uint8
	OffEn, IdxEn, Addr64 bool
	LDS                  bool // the load writes LDS and has no Dst
	GDS                  bool
	TFE                  bool
	// BufFormat is MTBUF's format: dfmt | nfmt<<4 before RDNA, and the unified format there.
	BufFormat uint8

	// Y is the second half of a VOPD instruction, whose first half is this Inst. Both read their
	// sources before either writes.
	Y *Inst

	// What only printing needs.
	form       *form
	layout     *encoding.Layout
	words      encoding.Words
	modifiers  encoding.Words // the bits of words that are modifiers of this opcode
	literal    uint32
	scaleCodes [2]uint16
	moreAddrs  [12]uint8 // an image instruction's non-sequential address registers
}

// BranchTarget returns where a branch or s_call_b64 at address pc goes.
func (in *Inst) BranchTarget(pc uint64) (uint64, bool) {
	if !in.Op.Is(Branch) {
		return 0, false
	}
	return pc + 4 + uint64(int64(in.Imm)*4), true
}
