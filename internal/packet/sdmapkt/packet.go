// Package sdmapkt has the packets of the SDMA engines, and the producer's side of a ring.
package sdmapkt

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Opcode is the low half of a packet's first DW: op, then sub-op.
type Opcode uint16

// The opcodes.
const (
	OpNOP       Opcode = 0
	OpCopy      Opcode = 1
	OpSubWindow Opcode = 1 | 4<<8
	OpWrite     Opcode = 2
	OpFence     Opcode = 5
	OpTrap      Opcode = 6
	OpPoll      Opcode = 8
	OpAtomic    Opcode = 10
	OpFill      Opcode = 11
	OpTimestamp Opcode = 13 | 2<<8
	OpGCR       Opcode = 17 | 1<<8
)

// Fields that both the encoder and the engine know.
const (
	Broadcast    = 1 << 27 // a linear copy has a second destination
	PollMemory   = 1 << 31
	PollForever  = 0xfff
	HDPRegister  = 0x8000_0000
	AtomicAdd64  = 47
	FillBytes    = 0
	FillDWs      = 2
	GCRWriteBack = 1<<22 | 1<<31
	GCRInvalid   = 1<<23 | 1<<24 | 1<<25 | 1<<30
)

// sizes has each packet's DWs, without a NOP's or a write's payload.
var sizes = map[Opcode]int{
	OpNOP: 1, OpCopy: 7, OpSubWindow: 13, OpFill: 5, OpWrite: 4, OpFence: 4,
	OpTrap: 2, OpPoll: 6, OpAtomic: 8, OpTimestamp: 3, OpGCR: 5,
}

// Packet is a packet's DWs.
type Packet []uint32

// Opcode returns what kind of packet it is.
func (p Packet) Opcode() Opcode { return Opcode(p[0]) }

// Bits returns a field of a DW.
func (p Packet) Bits(dw, high, low int) uint32 { return p[dw] >> low & (1<<(high-low+1) - 1) }

// U64 returns two DWs.
func (p Packet) U64(dw int) uint64 { return uint64(p[dw]) | uint64(p[dw+1])<<32 }

// Address returns two DWs as an address.
func (p Packet) Address(dw int) memory.VAddr { return memory.VAddr(p.U64(dw)) }

// HeadDWs is the most DWs that length looks at.
const HeadDWs = 4

// Length returns the DWs of the packet that p begins, or as many as it needs to see to know.
func (f Format) Length(p Packet) int {
	n := max(sizes[p.Opcode()], 1)
	switch {
	case p.Opcode() == OpNOP:
		n += int(p.Bits(0, 29, 16))
	case p.Opcode() == OpCopy && p[0]&Broadcast != 0:
		n += 2
	case p.Opcode() == OpWrite && len(p) >= HeadDWs:
		n += int(p.Bits(3, 19, 0) + f.Bias())
	}
	return n
}

// CopyDWs is the most DWs that CopyOf looks at.
const CopyDWs = 13

// CopyOf returns the surfaces and the bytes of a copy packet, or false for any other.
func (f Format) CopyOf(p Packet) (from, to memory.VAddr, size sim.Bytes, ok bool) {
	switch p.Opcode() {
	case OpCopy:
		return p.Address(3), p.Address(5), sim.Bytes(p[1]) + sim.Bytes(f.Bias()), true
	case OpSubWindow:
		width, height, depth := p.Bits(11, f.Window.Side-1, 0), p.Bits(11, 15+f.Window.Side, 16), p.Bits(12, f.Window.Depth-1, 0)
		return p.Address(1), p.Address(6), sim.Bytes(width+1) * sim.Bytes(height+1) * sim.Bytes(depth+1) << p.Bits(0, 31, 29), true
	default:
		return 0, 0, 0, false
	}
}

// AwaitsData reports whether such a packet ends some work: it says so once the data of those before it has arrived.
func (o Opcode) AwaitsData() bool {
	return o == OpFence || o == OpAtomic || o == OpTrap || o == OpTimestamp
}
