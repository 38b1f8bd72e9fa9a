package lanes

import "cmp"

// Steps are threaded code: each names a handler, which ends by jumping to the next step's.
// A run of instructions then costs no calls, and EXEC and the wave's addresses stay in host registers.
// Package shader makes the steps, and does in Go whatever a handler declines.
//
// The handlers know the layout of these types. The addresses in them keep nothing alive.

// Step is one operation. The generator's step_*.go files say what its fields mean to each handler.
type Step struct {
	Handler uintptr
	// Operands are the addresses of the result and three sources. If its InWave is -1, one is an offset
	// from the wave's vector or scalar registers.
	Operands   [4]uintptr
	InWave     [4]int8
	X, Y, Z, W uint32
	// Note identifies the step to its maker. It is never 0.
	Note uint32
}

// Handler is the code of a kind of step.
type Handler struct {
	Address uintptr // 0 if there is none
	// ReadsMask and WritesMask say whether a vector handler has a lane mask as a source, and as a result.
	ReadsMask, WritesMask bool
	// KeepsResult says that it never stops, and that until the next vector step or stop a handler
	// named NAME_from_a, NAME_from_b or NAME_from_c can take that source from host registers.
	KeepsResult bool
}

// HandlerOf returns the handler of a routine, a scalar instruction or another kind of step.
// Only AVX-512 has handlers for memory, and those that keep their results.
func HandlerOf(name string) Handler {
	host := "/avx2"
	if AVX512 {
		host = "/avx512"
	}
	return cmp.Or(findHandler(name), findHandler(name+host))
}

// PendingRanges is how many ranges of addresses describe a machine's pending stores.
const PendingRanges = 8

// Machine runs steps for one wave at a time.
type Machine struct {
	// Lows and Highs bound the addresses of the stores in the journal. A load that overlaps a range is declined.
	Lows, Highs [PendingRanges]uint64
	_           Reg    // the steps' room for a load's or store's offsets
	_           [4]Reg // and for its bytes

	Step         uintptr // the first to run
	V, S, SCC    uintptr // the wave's
	LDS, LDSSize uintptr // Overread more bytes must be readable
	All          Mask    // the wave's lanes
	// Budget is the instructions that are left. Once it is spent, a branch follows no link.
	Budget int
	// Journal is where the next Record goes. A store is declined if that is past JournalEnd.
	Journal, JournalEnd uintptr
	Out, Left           Mask // as a Func returns them, if a vector step has stopped the run

	Stopped  uint32 // the Note of the step that stopped the run
	Counted  uint32 // the Note of the last step whose count left 0; that step's Y has the one before
	Logging  bool   // keep Window.Lines
	Accessed bool   // set by any access through a Window
}

// Run runs steps until one stops. It needs AVX2.
func (m *Machine) Run() { runSteps(m) }

// Overread is how far past an element a load may read.
const Overread = 64

// Window is the memory that one instruction may access with no other check, and what it has done there.
type Window struct {
	Base, Size uint64  // virtual addresses; a Size of 0 lets nothing through
	Host       uintptr // where Base is
	Low, High  uint64  // bound the offsets that were touched
	Bytes      uint64
	Lines      uint64 // of 128 bytes, estimated from the runs of lanes
	// Trace, unless 0, is where the numbers of the lines that are touched go, as dwords. It needs Machine.Logging.
	// An access is declined if it is past TraceEnd, which MaxTraced more dwords must follow.
	Trace, TraceEnd uintptr
}

// MaxTraced is the most that one access writes to a trace.
const MaxTraced = 2 * Max
