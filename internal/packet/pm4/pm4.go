// Package pm4 has the type-3 packets that a compute queue takes from gfx9 on, and the registers that they set.
// The numbers are those of the Linux driver's soc15d.h and gc_9_0_offset.h.
package pm4

import (
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
)

// Opcode says what a packet does.
type Opcode uint8

// The opcodes that are modelled.
const (
	OpNOP            Opcode = 0x10
	OpDispatchDirect Opcode = 0x15
	OpPredExec       Opcode = 0x23
	OpWriteData      Opcode = 0x37
	OpWaitRegMem     Opcode = 0x3c
	OpIndirectBuffer Opcode = 0x3f
	OpEventWrite     Opcode = 0x46
	OpReleaseMem     Opcode = 0x49
	OpAcquireMem     Opcode = 0x58
	OpSetShReg       Opcode = 0x76
)

var names = map[Opcode]string{
	OpNOP: "NOP", OpDispatchDirect: "DISPATCH_DIRECT", OpPredExec: "PRED_EXEC", OpWriteData: "WRITE_DATA", OpWaitRegMem: "WAIT_REG_MEM",
	OpIndirectBuffer: "INDIRECT_BUFFER", OpEventWrite: "EVENT_WRITE", OpReleaseMem: "RELEASE_MEM", OpAcquireMem: "ACQUIRE_MEM", OpSetShReg: "SET_SH_REG",
	0x16: "DISPATCH_INDIRECT", 0x1e: "ATOMIC_MEM", 0x22: "COND_EXEC", 0x40: "COPY_DATA", 0x50: "DMA_DATA", 0x79: "SET_UCONFIG_REG", 0x93: "WAIT_REG_MEM64",
}

func (o Opcode) String() string {
	if name, ok := names[o]; ok {
		return name
	}
	return fmt.Sprintf("%#02x", uint8(o))
}

// Packet is a packet's DWs.
type Packet []uint32

const (
	type3      = 3
	typeShift  = 30
	countShift = 16
	countMask  = 0x3fff
	opShift    = 8
	// uncounted is the DWs that a header's count leaves out.
	uncounted = 2
)

// New puts a header before a body.
func New(op Opcode, body ...uint32) Packet {
	return append(Packet{type3<<typeShift | uint32(len(body)+1-uncounted)<<countShift | uint32(op)<<opShift}, body...)
}

// Length returns the DWs of the packet that a header begins, or false if it is not of type 3.
func Length(header uint32) (int, bool) {
	count := header >> countShift & countMask
	if count == countMask && Opcode(header>>opShift) == OpNOP {
		return 1, true
	}
	return int(count) + uncounted, header>>typeShift == type3
}

// Missing returns how many DWs the last of some packets lacks. It is 0 if a header is not of type 3.
func Missing(dws []uint32) int {
	end := 0
	for end < len(dws) {
		n, ok := Length(dws[end])
		if !ok {
			return 0
		}
		end += n
	}
	return end - len(dws)
}

// Opcode returns what kind of packet it is.
func (p Packet) Opcode() Opcode { return Opcode(p[0] >> opShift) }

// Bits returns a field of a DW.
func (p Packet) Bits(dw, high, low int) uint32 { return p[dw] >> low & (1<<(high-low+1) - 1) }

// Address returns two DWs as the address of a DW.
func (p Packet) Address(dw int) memory.VAddr {
	return memory.VAddr(p[dw]&^3) | memory.VAddr(p[dw+1])<<32
}

// Jump returns an INDIRECT_BUFFER packet.
func Jump(to memory.VAddr, dws int) Packet {
	const valid = 1 << 23
	return New(OpIndirectBuffer, uint32(to), uint32(to>>32), uint32(dws)|valid)
}

// ToMemory is WRITE_DATA's usual destination.
const ToMemory = 5

// Write returns a WRITE_DATA packet.
func Write(to memory.VAddr, data ...uint32) Packet {
	return New(OpWriteData, append([]uint32{ToMemory << 8, uint32(to), uint32(to >> 32)}, data...)...)
}

// The compute registers, as SET_SH_REG numbers them.
const (
	FirstRegister = 0x200
	StartX        = 0x204
	NumThreadX    = 0x207
	PgmLo         = 0x20c
	PgmHi         = 0x20d
	ScratchBase   = 0x210
	PgmRsrc1      = 0x212
	PgmRsrc2      = 0x213
	TmpringSize   = 0x218
	PgmRsrc3      = 0x228 // on RDNA
	PgmRsrc3CDNA  = 0x22d
	UserData      = 0x240
	EndOfRegister = 0x250
)
