package sdma

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/sim"
)

// kind is one packet's definition.
type kind struct {
	name string
	// overlaps lets the packet start while earlier bursts are in flight. The others wait for them.
	overlaps bool
	execute  func(*Engine, *Queue, sdmapkt.Packet) error
}

var kinds = map[sdmapkt.Opcode]kind{
	sdmapkt.OpNOP:       {"NOP", true, (*Engine).nop},
	sdmapkt.OpCopy:      {"COPY_LINEAR", true, (*Engine).copyLinear},
	sdmapkt.OpSubWindow: {"COPY_SUB_WINDOW", true, (*Engine).copySubWindow},
	sdmapkt.OpFill:      {"CONSTANT_FILL", true, (*Engine).constantFill},
	sdmapkt.OpWrite:     {"WRITE", true, (*Engine).write},
	sdmapkt.OpFence:     {"FENCE", false, (*Engine).fence},
	sdmapkt.OpTrap:      {"TRAP", false, (*Engine).trap},
	sdmapkt.OpPoll:      {"POLL_REGMEM", false, (*Engine).poll},
	sdmapkt.OpAtomic:    {"ATOMIC", false, (*Engine).atomic},
	sdmapkt.OpTimestamp: {"TIMESTAMP", false, (*Engine).timestamp},
	sdmapkt.OpGCR:       {"GCR", false, (*Engine).gcr},
}

// ErrMalformed is wrapped by the Fault of a packet that the engine cannot make sense of.
var ErrMalformed = errors.New("malformed")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrMalformed, fmt.Sprintf(format, args...))
}

// Fault is why a queue stopped. A malformed packet stops its whole engine; a
// *vm.PageFault stops only its queue.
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
