package sdma

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// opcode is the low half of a packet's first DW: op, then sub-op.
type opcode uint16

const (
	opNOP       opcode = 0
	opCopy      opcode = 1
	opSubWindow opcode = 1 | 4<<8
	opWrite     opcode = 2
	opFence     opcode = 5
	opTrap      opcode = 6
	opPoll      opcode = 8
	opAtomic    opcode = 10
	opFill      opcode = 11
	opTimestamp opcode = 13 | 2<<8
	opGCR       opcode = 17 | 1<<8
)

// Fields that both the encoder and the engine know.
const (
	pollMemory   = 1 << 31
	pollForever  = 0xfff
	hdpRegister  = 0x8000_0000
	atomicAdd64  = 47
	fillBytes    = 0
	fillDWs      = 2
	gcrWriteBack = 1<<22 | 1<<31
	gcrInvalid   = 1<<23 | 1<<24 | 1<<25 | 1<<30
)

// kind is one packet's definition.
type kind struct {
	name string
	dws  int // without a NOP's or a write's payload
	// overlaps lets the packet start while earlier bursts are in flight. The others wait for them.
	overlaps bool
	execute  func(*Engine, *Queue, packet) error
}

var kinds = map[opcode]kind{
	opNOP:       {"NOP", 1, true, (*Engine).nop},
	opCopy:      {"COPY_LINEAR", 7, true, (*Engine).copyLinear},
	opSubWindow: {"COPY_SUB_WINDOW", 13, true, (*Engine).copySubWindow},
	opFill:      {"CONSTANT_FILL", 5, true, (*Engine).constantFill},
	opWrite:     {"WRITE", 4, true, (*Engine).write},
	opFence:     {"FENCE", 4, false, (*Engine).fence},
	opTrap:      {"TRAP", 2, false, (*Engine).trap},
	opPoll:      {"POLL_REGMEM", 6, false, (*Engine).poll},
	opAtomic:    {"ATOMIC", 8, false, (*Engine).atomic},
	opTimestamp: {"TIMESTAMP", 3, false, (*Engine).timestamp},
	opGCR:       {"GCR", 5, false, (*Engine).gcr},
}

// packet is a packet's DWs.
type packet []uint32

func (p packet) opcode() opcode { return opcode(p[0]) }

func (p packet) bits(dw, high, low int) uint32 { return p[dw] >> low & (1<<(high-low+1) - 1) }

func (p packet) u64(dw int) uint64 { return uint64(p[dw]) | uint64(p[dw+1])<<32 }

func (p packet) address(dw int) memory.VAddr { return memory.VAddr(p.u64(dw)) }

// headDWs is the most DWs that length looks at.
const headDWs = 4

// length returns the DWs of the packet that p begins, or as many as it needs to see to know.
func (f Format) length(p packet) int {
	n := max(kinds[p.opcode()].dws, 1)
	switch {
	case p.opcode() == opNOP:
		n += int(p.bits(0, 29, 16))
	case p.opcode() == opWrite && len(p) >= headDWs:
		n += int(p.bits(3, 19, 0) + f.bias())
	}
	return n
}

// ErrMalformed is wrapped by the Fault of a packet that the engine cannot make sense of.
var ErrMalformed = errors.New("malformed")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Fault is why a queue stopped. A malformed packet stops its whole engine; a
// *memory.PageFault stops only its queue.
type Fault struct {
	Engine string
	Packet string
	Header uint32
	Offset sim.Bytes // in the ring
	Err    error
}

func (f *Fault) Error() string {
	return fmt.Sprintf("%s stopped at %s packet %#08x, ring offset %d: %v", f.Engine, f.Packet, f.Header, uint64(f.Offset), f.Err)
}

func (f *Fault) Unwrap() error { return f.Err }
