package shader

import (
	"github.com/gfxsim/gfxsim/memory"
)

// Op is a decoded instruction, with its operands resolved. Ops are shared by
// all threads, and never change once Program.At has returned them.
type Op struct {
	// Run is nil for the kinds from Waitcnt to End, which a compute unit carries out itself.
	// A Sleep has one if its cycles are in a register, and it sets Env.Sleep to them.
	Run  func(w *Wave, op *Op)
	Next *Op // the instruction that follows in memory; nil where control cannot fall through
	Addr memory.VAddr

	Kind Kind
	Cost Cost // of a VALU or SALU instruction
	// Imm is a Nop's wait states, a Sleep's cycles, or SetPrio's level.
	Imm   uint16
	Shape MatrixShape // of a Matrix instruction
	// Wait is how many operations Waitcnt lets remain, by counter; 255 does not wait.
	Wait [NumCounters]uint8
	// Producer says how many VALU instructions back, 1 to 4, the nearest one is that wrote a
	// source of this VALU instruction, in straight-line code; otherwise it is 0. RDNA stalls on it.
	Producer uint8
	// Row stands for Kind, and for a VALU instruction Cost and whether it has FLOPs, so that one lookup times or counts it.
	Row Row
	// Carry is how many low bits of the address change from here to Next: it tells whether they share a cache line.
	Carry uint8
	// Deferrable counts the instructions from here that come before the next one that must execute as it issues, up to 255.
	Deferrable uint8
	// Straight counts those of them that come before the next that is not VALU, SALU or Nop.
	Straight      uint8
	polls, closed bool
	// FLOPs counts the floating-point additions, multiplications and transcendentals of all the wave's lanes.
	FLOPs uint32
	// Ahead is the vector registers that a wave uses from here until it is likely to pause.
	Ahead Registers

	parts *opParts // nil if it cannot be in a block
}

// Polls reports whether it is a scalar load that passes the cache by, as a wait for a word to change does.
func (op *Op) Polls() bool { return op.polls }

// Closed reports whether it lies in its program's ClosedCode.
func (op *Op) Closed() bool { return op.closed }

// Kind says how a compute unit treats an instruction.
type Kind uint8

// The kinds.
const (
	// Pure instructions touch only the wave's registers, cannot fault and fall through, so
	// they may run after their issue cycle, as long as they run in order.

	VALU Kind = iota
	Matrix
	SALU

	Waitcnt
	Nop // also hints, such as s_clause and s_delay_alu, whose Imm is 0
	Sleep
	SetPrio
	Barrier
	End

	Branch // conditional or not; Run sets the PC if it is taken
	System // a scalar instruction that reads Env.Cycle or may set Fault: timers, s_trap, anything illegal
	Signal // Run reads Env.Barrier, and may set Wave.Barrier to Signalled
	SMEM   // Run fills Env.Access
	VMEM   // likewise
	Flat   // likewise for lanes outside the LDS aperture, and Env.LDS for those in it
	Cache  // Run fills Env.Access with an Invalidate or WriteBack
	LDS    // Run does it all, and fills Env.LDS

	NumKinds
)

// Cost is a class of ALU instructions that occupy their unit equally long.
type Cost uint8

// The classes.
const (
	CostPlain      Cost = iota
	CostFMA16           // v_fma_f16, which gfx9 runs at half rate
	CostFMA32           // fused; slow on early consumer parts
	CostPacked32        // v_pk_*_f32
	CostMul32           // 32-bit integer multiply
	CostInt64           // 64-bit shifts, adds and compares
	CostTrans           // f16 and f32 transcendentals
	CostAdd64           // f64 add, min, max, compare, convert
	CostMul64           // f64 multiply and FMA
	CostTrans64         // f64 transcendentals
	CostDual            // VOPD
	CostSlowScalar      // saveexec, setreg

	NumCosts
)

// Row is a class of instructions that are timed and counted alike.
type Row uint8

// NumRows bounds them.
const NumRows = 64

// SlowScalarRow is that of SALU instructions with CostSlowScalar.
const SlowScalarRow = Row(NumKinds)

// RowOf returns an instruction's row.
func RowOf(kind Kind, cost Cost, flops bool) Row {
	if kind == SALU && cost == CostSlowScalar {
		return SlowScalarRow
	}
	if kind != VALU {
		return Row(kind)
	}
	return NumRows/2 + 2*Row(cost) + Row(bit(flops))
}

// Kind returns that of the row's instructions.
func (r Row) Kind() Kind {
	if r >= NumRows/2 {
		return VALU
	}
	if r == SlowScalarRow {
		return SALU
	}
	return Kind(r)
}

// Counter is one of a wave's counts of operations in flight.
type Counter uint8

// The counters.
const (
	VMCnt Counter = iota
	LGKMCnt
	VSCnt // stores, on RDNA
	KMCnt // scalar loads, from gfx12 on

	NumCounters
)
