// Package aql has the layouts that a runtime and the command processor share in memory:
// HSA's packets, and AMD's signals and queues.
package aql

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/memory"
)

var le = binary.LittleEndian

// PacketSize is the size and alignment of an AQL packet.
const PacketSize = 64

// PacketType is the low byte of a packet's header.
type PacketType uint8

// The types. A queue stalls on Invalid until the header is rewritten, and faults on AgentDispatch.
const (
	VendorSpecific PacketType = iota
	Invalid
	KernelDispatch
	BarrierAnd
	AgentDispatch
	BarrierOr
)

// Packet is a decoded AQL packet.
type Packet struct {
	Type PacketType
	// Barrier holds the packet until all earlier ones of its queue have completed.
	Barrier          bool
	Acquire, Release memory.Scope
	// Completion is the signal that is decremented at the end, or 0.
	Completion memory.VAddr

	// Of a KernelDispatch:
	Dimensions int
	Workgroup  [3]uint16
	Grid       [3]uint32 // in work-items
	Scratch    uint32    // bytes for each work-item, with any dynamic stack
	LDS        uint32    // bytes for each workgroup, static and dynamic
	Descriptor memory.VAddr
	Kernarg    memory.VAddr
	// Cooperative sets global wave sync up as a barrier for the whole grid. A process's cooperative
	// kernels run one at a time, and after their queues' earlier packets. This bit is reserved in HSA:
	// it stands for the queue that ROCm sets aside for them, and the kernel that it runs before each.
	Cooperative bool

	// Depends are the signals that a BarrierAnd or BarrierOr waits to see at 0. Unused ones are 0.
	Depends [5]memory.VAddr
}

// Fields of the header, and of a dispatch's setup word.
const (
	barrierBit     = 1 << 8
	acquireShift   = 9
	releaseShift   = 11
	scopeMask      = 3
	dimensionsMask = 3
	cooperativeBit = 1 << 15
)

// Header returns a packet's type and its barrier bit.
func Header(b *[PacketSize]byte) (t PacketType, barrier bool) {
	header := le.Uint16(b[:])
	return PacketType(header), header&barrierBit != 0
}

// Invalidate marks a ring's slot as holding no packet.
func Invalidate(b *[PacketSize]byte) { le.PutUint16(b[:], uint16(Invalid)) }

// Encode writes the packet as the hardware reads it.
func (p *Packet) Encode(b *[PacketSize]byte) {
	clear(b[:])
	if p.Type == KernelDispatch {
		setup := uint16(p.Dimensions)
		if p.Cooperative {
			setup |= cooperativeBit
		}
		le.PutUint16(b[2:], setup)
		for i := range 3 {
			le.PutUint16(b[4+2*i:], p.Workgroup[i])
			le.PutUint32(b[12+4*i:], p.Grid[i])
		}
		le.PutUint32(b[24:], p.Scratch)
		le.PutUint32(b[28:], p.LDS)
		le.PutUint64(b[32:], uint64(p.Descriptor))
		le.PutUint64(b[40:], uint64(p.Kernarg))
	} else {
		for i, s := range p.Depends {
			le.PutUint64(b[8+8*i:], uint64(s))
		}
	}
	le.PutUint64(b[56:], uint64(p.Completion))
	header := uint16(p.Type) | uint16(p.Acquire&scopeMask)<<acquireShift | uint16(p.Release&scopeMask)<<releaseShift
	if p.Barrier {
		header |= barrierBit
	}
	le.PutUint16(b[:], header)
}

// Decode is the reverse of Encode.
func (p *Packet) Decode(b *[PacketSize]byte) {
	header := le.Uint16(b[:])
	*p = Packet{
		Type: PacketType(header), Barrier: header&barrierBit != 0,
		Acquire: memory.Scope(header >> acquireShift & scopeMask), Release: memory.Scope(header >> releaseShift & scopeMask),
		Completion: memory.VAddr(le.Uint64(b[56:])),
	}
	if p.Type != KernelDispatch {
		for i := range p.Depends {
			p.Depends[i] = memory.VAddr(le.Uint64(b[8+8*i:]))
		}
		return
	}
	setup := le.Uint16(b[2:])
	p.Dimensions, p.Cooperative = int(setup&dimensionsMask), setup&cooperativeBit != 0
	for i := range 3 {
		p.Workgroup[i], p.Grid[i] = le.Uint16(b[4+2*i:]), le.Uint32(b[12+4*i:])
	}
	p.Scratch, p.LDS = le.Uint32(b[24:]), le.Uint32(b[28:])
	p.Descriptor, p.Kernarg = memory.VAddr(le.Uint64(b[32:])), memory.VAddr(le.Uint64(b[40:]))
}
