// Package encoding says where each field of each instruction format lies. The decoder reads
// instructions with it, and the table generator and the tests build them.
package encoding

// Words holds an instruction up to its literal.
type Words [3]uint32

// Field names a field, whatever the format.
type Field uint8

// The fields that hold operands.
const (
	NoField Field = iota
	Opcode
	Dst
	SDst
	Src0
	Src1
	Src2
	Imm
	Addr
	Data
	Data1
	Base
	SOffset
	Sampler
	Attr
)

// The fields that hold modifiers. Neg to OpSelHi have a bit for each operand.
const (
	Neg Field = iota + Attr + 1
	Abs
	NegHi
	Sext
	OpSel
	OpSelHi
	Clamp
	OMod
	DstSel
	DstUnused
	Src0Sel
	Src1Sel
	DPPCtrl
	RowMask
	BankMask
	BoundCtrl
	FetchInactive
	DPPLanes
	Offset
	Offset1
	OffsetIsImm
	ScalarOffset // SMEM's soffset
	ScalarOffsetEn
	GLC
	SLC
	DLC
	SC1
	Scope
	TH
	OffEn
	IdxEn
	Addr64
	LDS
	GDS
	TFE
	Acc
	AddrEn // SCRATCH's sve
	BufFormat
	DMask
	Unorm
	DA
	R128
	A16
	D16
	LWE
	Dim
	NSA
	MoreAddrs // the second to the fourth address register of an image instruction
	FifthAddr
	Enable
	ExportTarget
	Compr
	Done
	VM
	RowEn
	Wait
	WaitSources
	Fields // their number
)

// IsOperand reports whether f holds an operand rather than a modifier.
func (f Field) IsOperand() bool { return f > Opcode && f <= Attr }

// PerOperand reports whether f has one bit for each operand.
func (f Field) PerOperand() bool { return f >= Neg && f <= OpSelHi }

// The values of a source field. Lower ones are scalar registers.
const (
	SrcZero      = 128 // to 192: 0 to 64
	SrcMinusOne  = 193 // to 208: -1 to -16
	SrcDPP8      = 233
	SrcDPP8Fetch = 234
	SrcHalf      = 240 // to 248: floating-point constants
	SrcInvTwoPi  = 248
	SrcSDWA      = 249
	SrcDPP16     = 250
	SrcLiteral   = 255
	SrcVGPR      = 256
)

// Bits locates a field, which is in at most two pieces. The zero value is an absent field, which
// reads as zero.
type Bits struct {
	pos, width, highPos, highWidth uint8
	shift                          uint8  // low bits of the value that are not stored
	flip                           uint16 // bits of the value that are stored inverted
}

func bits(high, low uint8) Bits { return Bits{pos: low, width: high - low + 1} }

func bit(pos uint8) Bits { return bits(pos, pos) }

// and continues the field, above its present bits, at pos.
func (b Bits) and(pos uint8) Bits { b.highPos, b.highWidth = pos, 1; return b }

// andNot is like and for a bit that is stored inverted.
func (b Bits) andNot(pos uint8) Bits { b.flip = 1 << b.width; return b.and(pos) }

func (b Bits) shifted(n uint8) Bits { b.shift = n; return b }

// Width returns the number of bits in the field's value.
func (b Bits) Width() int { return int(b.width + b.highWidth + b.shift) }

// Get returns the field's value.
func (b Bits) Get(w *Words) uint32 {
	low := w[b.pos/32] >> (b.pos % 32) & (1<<b.width - 1)
	high := w[b.highPos/32] >> (b.highPos % 32) & (1<<b.highWidth - 1)
	return (low | high<<b.width ^ uint32(b.flip)) << b.shift
}

// Set returns w with the field set to v.
func (b Bits) Set(w Words, v uint32) Words {
	v = v>>b.shift ^ uint32(b.flip)
	put := func(pos, width uint8, v uint32) {
		mask := uint32(1<<width-1) << (pos % 32)
		w[pos/32] = w[pos/32]&^mask | v<<(pos%32)&mask
	}
	put(b.pos, b.width, v)
	put(b.highPos, b.highWidth, v>>b.width)
	return w
}

// Mask returns where the given bits of the field's value are stored.
func (b Bits) Mask(valueBits uint32) Words {
	b.flip = 0
	return b.Set(Words{}, valueBits)
}

// And returns the bits that are in both.
func (w Words) And(x Words) Words { return Words{w[0] & x[0], w[1] & x[1], w[2] & x[2]} }

// Or returns the bits that are in either.
func (w Words) Or(x Words) Words { return Words{w[0] | x[0], w[1] | x[1], w[2] | x[2]} }

// Xor returns the bits that differ.
func (w Words) Xor(x Words) Words { return Words{w[0] ^ x[0], w[1] ^ x[1], w[2] ^ x[2]} }
