// Package probe is where a checker or a tracer attaches to the compute units.
//
// Setting hooks selects the plain path: one thread, one cycle at a time, and each instruction executed
// as it issues. So the hooks need no locks, and see a timed dispatch's instructions in the order of their
// cycles. In functional mode they see them in the order that they execute. Without hooks nothing is slower.
package probe

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// Site is one instruction of one wave.
type Site struct {
	Wave *shader.Wave // another wave may use the same storage once this one has ended or been saved
	Op   *shader.Op
	// Cycle is when it issues. It is nominal unless the dispatch is timed.
	Cycle sim.Cycles
	Timed bool

	Kernel    string
	Workgroup [3]uint32
	Index     int // of the wave, among those that the workgroup was launched or restored with

	// Skip is the one thing that a hook may set. Unless the dispatch is timed, Instruction is then not called
	// for so many that follow. Only the last of them may be other than an ALU instruction, a wait or a nop.
	Skip int
}

// Hooks are called for each instruction. Any may be nil. They must change nothing, and their arguments last only for the call.
type Hooks struct {
	// Instruction is called before it executes, when the wave's earlier ALU instructions all have.
	Instruction func(*Site)
	// Memory follows a scalar or vector memory instruction, or a cache control, that did not fault.
	// A load may have its data already, but a store has yet to change memory.
	Memory func(*Site, *shader.Access)
	// LDS follows an LDS instruction, or a flat one with lanes in LDS, that did not fault.
	LDS func(*Site, *shader.LDSAccess)
	// Fault follows an instruction that has set Wave.Fault.
	Fault func(*Site)
}
