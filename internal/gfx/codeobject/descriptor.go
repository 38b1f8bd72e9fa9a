package codeobject

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/gfx/isa"
)

// DescriptorSize is the size and alignment of a kernel descriptor.
const DescriptorSize = 64

// preloadSkip is the prologue that loads kernel arguments on firmware that does not preload them.
const preloadSkip = 256

// Descriptor is a kernel descriptor: what the command processor needs to start a kernel's waves.
type Descriptor struct {
	GroupSegmentSize   uint32 // static LDS bytes of a workgroup
	PrivateSegmentSize uint32 // static scratch bytes of a work-item
	KernargSize        uint32
	// EntryOffset leads from the descriptor to the kernel's symbol. Waves start at StartOffset.
	EntryOffset int64

	// Rsrc1, Rsrc2 and Rsrc3 are the COMPUTE_PGM_RSRC registers, which the other fields decode.
	Rsrc1, Rsrc2, Rsrc3 uint32

	Priority uint8
	// FloatMode is the low byte of the MODE register: two bits each for f32 rounding, f16/f64
	// rounding, f32 denormals and f16/f64 denormals.
	FloatMode    uint8
	DX10Clamp    bool
	IEEE         bool
	FP16Overflow bool // gfx9 and later
	WGPMode      bool // gfx10 and later
	TGSplit      bool // from gfx90a on
	Wave32       bool
	DynamicStack bool

	// The user SGPRs, in the order in which the enabled ones are packed from s0.
	PrivateSegmentBuffer   bool // 4 SGPRs
	DispatchPtr            bool // 2
	QueuePtr               bool // 2
	KernargSegmentPtr      bool // 2
	DispatchID             bool // 2
	FlatScratchInit        bool // 2
	PrivateSegmentSizeSGPR bool // 1
	// PreloadLength dwords of the kernel arguments follow, from dword PreloadOffset on.
	PreloadLength, PreloadOffset int

	// The system SGPRs, in order. The enabled ones are packed from UserSGPRs on.
	UserSGPRs      int
	WorkgroupID    [3]bool
	WorkgroupInfo  bool
	PrivateSegment bool // scratch is on; an SGPR has the wave's offset, unless flat scratch is architected

	// WorkitemIDs is how many dimensions of the work-item id a wave receives, from 1 to 3.
	WorkitemIDs int
}

// ParseDescriptor decodes a descriptor. Like the hardware, it accepts any bytes.
func ParseDescriptor(raw [DescriptorSize]byte) Descriptor {
	le := binary.LittleEndian
	rsrc3 := le.Uint32(raw[44:])
	rsrc1 := le.Uint32(raw[48:])
	rsrc2 := le.Uint32(raw[52:])
	properties, preload := uint32(le.Uint16(raw[56:])), int(le.Uint16(raw[58:]))
	bit := func(word uint32, n int) bool { return word>>n&1 != 0 }
	return Descriptor{
		GroupSegmentSize:   le.Uint32(raw[0:]),
		PrivateSegmentSize: le.Uint32(raw[4:]),
		KernargSize:        le.Uint32(raw[8:]),
		EntryOffset:        int64(le.Uint64(raw[16:])),
		Rsrc1:              rsrc1,
		Rsrc2:              rsrc2,
		Rsrc3:              rsrc3,

		Priority:     uint8(rsrc1 >> 10 & 3),
		FloatMode:    uint8(rsrc1 >> 12),
		DX10Clamp:    bit(rsrc1, 21),
		IEEE:         bit(rsrc1, 23),
		FP16Overflow: bit(rsrc1, 26),
		WGPMode:      bit(rsrc1, 29),
		TGSplit:      bit(rsrc3, 16),
		Wave32:       bit(properties, 10),
		DynamicStack: bit(properties, 11),

		PrivateSegmentBuffer:   bit(properties, 0),
		DispatchPtr:            bit(properties, 1),
		QueuePtr:               bit(properties, 2),
		KernargSegmentPtr:      bit(properties, 3),
		DispatchID:             bit(properties, 4),
		FlatScratchInit:        bit(properties, 5),
		PrivateSegmentSizeSGPR: bit(properties, 6),
		PreloadLength:          preload & 0x7f,
		PreloadOffset:          preload >> 7,

		UserSGPRs:      int(rsrc2 >> 1 & 31),
		WorkgroupID:    [3]bool{bit(rsrc2, 7), bit(rsrc2, 8), bit(rsrc2, 9)},
		WorkgroupInfo:  bit(rsrc2, 10),
		PrivateSegment: bit(rsrc2, 0),
		WorkitemIDs:    min(int(rsrc2>>11&3)+1, 3),
	}
}

// StartOffset leads from the descriptor to the first instruction that a wave runs.
func (d *Descriptor) StartOffset() int64 {
	if d.PreloadLength != 0 {
		return d.EntryOffset + preloadSkip
	}
	return d.EntryOffset
}

// WaveSize returns the lanes of a wave.
func (d *Descriptor) WaveSize() int {
	if d.Wave32 {
		return 32
	}
	return 64
}

// VGPRs returns the vector registers that a wave asks for. From gfx90a on, that includes its
// AGPRs; on gfx908 it gets as many AGPRs again.
func (d *Descriptor) VGPRs(t isa.Target) int {
	blocks := int(d.Rsrc1&63) + 1
	if t.Features().Registers.Unified || d.Wave32 {
		return 8 * blocks
	}
	return 4 * blocks
}

// AccumOffset returns how many of a wave's VGPRs come before its AGPRs.
func (d *Descriptor) AccumOffset(t isa.Target) int {
	if t.Features().Registers.Unified {
		return min(4*(int(d.Rsrc3&63)+1), d.VGPRs(t))
	}
	return d.VGPRs(t)
}

// AGPRs returns the accumulation registers that a wave is granted.
func (d *Descriptor) AGPRs(t isa.Target) int {
	if r := t.Features().Registers; r.AGPRs && !r.Unified {
		return d.VGPRs(t)
	}
	return d.VGPRs(t) - d.AccumOffset(t)
}

// SGPRs returns the scalar registers that a wave is granted, VCC and FLAT_SCRATCH included.
func (d *Descriptor) SGPRs(t isa.Target) int {
	const all, fieldUnit = 128, 8
	block := t.Features().Registers.SGPRBlock
	if block == 0 {
		return all
	}
	asked := fieldUnit * (int(d.Rsrc1>>6&15) + 1)
	return (asked + block - 1) / block * block
}
