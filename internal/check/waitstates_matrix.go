package check

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/matrixtime"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// These are the tables of required NOPs in the CDNA manuals' chapters on matrix instructions.

const (
	cyclesPerPass     = 4
	longestMatrixWait = 20
)

func (in *inst) isMatrix() bool { return in.op.Kind == shader.Matrix }
func (in *inst) passes() int {
	return int(matrixtime.Cycles(in.program.has, in.op.Shape)) / cyclesPerPass
}

// The manuals' classes: DGEMM is f64, SGEMM is f32 where that runs on the vector ALU, and XDL is the rest.
func (in *inst) isDGEMM() bool { return in.op.Shape.FactorBits == 64 }
func (in *inst) isSGEMM() bool {
	return in.op.Shape.FactorBits == 32 && in.program.has.Matrix.F32OnVALU
}
func (in *inst) isXDL() bool { return !in.isDGEMM() && !in.isSGEMM() }

// factors returns the registers of A and B, and of a sparse instruction's index.
func (in *inst) factors() registers {
	if in.op.Shape.Sparse {
		return in.registersOf(in.Src[:]...)
	}
	return in.registersOf(in.Src[0], in.Src[1])
}

// addend returns the registers of C.
func (in *inst) addend() registers {
	if in.op.Shape.Sparse {
		return in.writes
	}
	return in.registersOf(in.Src[2])
}

// apart reports whether the matrix unit has a register file of its own, as on CDNA 1.
func (in *inst) apart() bool {
	r := in.program.has.Registers
	return r.AGPRs && !r.Unified
}

func valuThenMatrix(a, b *inst) int {
	const toVGPR, toAddend, toAGPR, toExec = 2, 1, 3, 4
	inMatrixUnit := b.isMatrix() || b.apart() && b.named("v_accvgpr_write")
	feeds := a.writes.meets(b.reads.vectors())
	switch {
	case !a.isVALU():
		return 0
	case a.writesExec:
		return when(inMatrixUnit, toExec)
	case !feeds:
		return 0
	case !a.apart() || !a.named("v_accvgpr_write"):
		return when(inMatrixUnit, toVGPR)
	case b.isMatrix() && !a.writes.meets(b.factors()):
		return toAddend
	}
	return toAGPR
}

func afterDotProduct(a, b *inst) int {
	const waitStates = 3
	switch {
	case !a.program.has.Registers.Unified || !a.named("v_dot") || b.isMatrix():
		return 0
	case a.Op == b.Op:
		return when(a.writes.meets(b.factors()), waitStates)
	}
	return when(a.writes.meets(b.reads) || b.isVALU() && a.writes.meets(b.writes), waitStates)
}

func afterMatrixWrite(a, b *inst) int {
	if !a.isMatrix() {
		return 0
	}
	waits := resultWaits(a)
	switch reads := a.writes.meets(b.reads); {
	case b.isMatrix() && a.writes.meets(b.factors()):
		return waits.factor
	case b.isMatrix():
		return when(a.writes.meets(b.addend()), addendWait(a, b))
	case b.isMemory():
		return when(reads, waits.memory)
	case reads:
		return waits.read
	}
	return when(a.writes.meets(b.writes), waits.write)
}

// matrixWaits are the wait states before a result is a factor, is read or written by the VALU, or goes to memory.
type matrixWaits struct{ factor, read, write, memory int }

func resultWaits(a *inst) matrixWaits {
	passes := a.passes()
	all := func(n int) matrixWaits { return matrixWaits{n, n, n, n} }
	switch {
	case a.apart():
		return matrixWaits{factor: 4, read: passes + 2, write: passes - 1}
	case a.isDGEMM() && a.op.Shape.Rows == 4:
		return matrixWaits{factor: 6, read: 6, write: 6, memory: 9}
	case a.isDGEMM():
		return matrixWaits{factor: passes + 3, read: passes + 3, write: passes + 3, memory: 18}
	case a.isSGEMM():
		return all(passes + 2)
	}
	return all(passes + 3 + lateBy(a))
}

// lateBy is the extra wait state that CDNA 4's XDL results take, but for those of two passes.
func lateBy(a *inst) int { return when(a.program.has.WaitStates.LateXDL && a.passes() > 2, 1) }

// addendWait is for a result that the next matrix instruction adds to.
func addendWait(a, b *inst) int {
	has, passes := a.program.has, a.passes()
	same := slices.Equal(a.writes, b.addend())
	switch {
	case a.apart():
		return when(!same, 2)
	case a.isDGEMM() && a.op.Shape.Rows == 4:
		return when(b.isDGEMM(), 4)
	case same:
		return when(has.Matrix.F32OnVALU && passes == 2 && a.isXDL(), 2)
	case a.isDGEMM():
		return when(b.isDGEMM(), passes+1)
	case a.isSGEMM():
		return when(!has.WaitStates.LateXDL || !b.isXDL(), passes)
	case !has.Matrix.F32OnVALU:
		return passes + when(b.isDGEMM(), 1)
	case b.isXDL():
		return passes + 1 + when(has.WaitStates.LateXDL, 1)
	}
	return passes + 1 + lateBy(a)
}

func afterMatrixRead(a, b *inst) int {
	switch {
	case !a.isMatrix() || !a.isXDL() || !b.isVALU() || !a.addend().meets(b.writes):
		return 0
	case a.apart():
		return a.passes() - 3
	}
	return a.passes() - 1
}

// missingVNop is RDNA's one rule.
func (h *history) missingVNop(in *inst) []mistake {
	if len(h.recent) == 0 || !in.isMatrix() || !h.recent[0].writes.meets(in.factors()) {
		return nil
	}
	const text = "a WMMA instruction and one that takes its result as A or B need a VALU instruction, such as v_nop, between them"
	return []mistake{{missingWaitState, in, h.recent[0].inst, text}}
}
