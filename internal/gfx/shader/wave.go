// Package shader is what instructions do: a wave's state, and one definition of
// each mnemonic for all targets. It knows nothing of time. Package cu drives it
// in both modes: it sets w.PC to op.Next and then calls op.Run.
package shader

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Special registers in Wave.S, in package isa's numbering.
const (
	FlatScratch = 102
	VCC         = 106
	TTMP        = 108
	M0          = 124
	Exec        = 126
)

// Wave is the architectural state of a wavefront.
type Wave struct {
	PC      *Op
	V       []lanes.Reg // VGPRs, then AGPRs from Kernel.AccumOffset
	Env     *Env
	Program *Program
	// Fault is set by an instruction that cannot complete, never by a pure one:
	// a *vm.PageFault, a *Trap or an illegal instruction. It has no other effect.
	Fault   error
	SCC     bool
	Barrier BarrierState
	// Priority is the level that s_setprio has set.
	Priority uint8
	// Mode is the MODE register: rounding, denormals, clamp and IEEE.
	Mode uint32
	LDS  []byte // the workgroup's
	// Scratch is the wave's scratch base where hardware holds it: from launch on
	// gfx942 and gfx11, through s_setreg on gfx10.
	Scratch memory.VAddr
	HWID    uint32 // HW_ID, or HW_ID1
	XCC     uint32
	Tag     uint32 // what hooks know it by

	// Accesses, if set, hears of every access to memory.
	Accesses *AccessLog
	lastRead lastCoherentRead

	S [128]uint32
}

// Exec returns the EXEC mask.
func (w *Wave) Exec() lanes.Mask {
	return (lanes.Mask(w.S[Exec]) | lanes.Mask(w.S[Exec+1])<<32) & w.Program.allLanes
}

// Env is the working space that the waves of one host thread share.
type Env struct {
	// Cycle is the shader clock at issue, for any instruction that is not pure.
	Cycle sim.Cycles
	Clock sim.Clock
	// RealTime is the rate of the counter that s_memrealtime reads.
	RealTime sim.Freq
	// OverPCIe reports whether a GPU reaches an agent's memory over PCIe.
	OverPCIe func(gpu, home sim.Agent) bool
	// Caveat is set by an instruction that the user should hear of. Whoever reports it clears it.
	Caveat Caveat
	// Interrupts has the payload of each s_sendmsg that is for the host. Whoever passes them on clears it.
	Interrupts []uint32

	// Barrier is the workgroup's, for a Signal instruction.
	Barrier BarrierCounts
	// Sleep is how long the last s_sleep_var asked for.
	Sleep sim.Cycles

	// Access is what the last SMEM, VMEM, Flat or Cache instruction asks of memory.
	Access Access
	// LDS is what the last LDS or Flat instruction did there.
	LDS LDSAccess

	// Held is set by an access that an isolated wave must wait for. Whoever completes it clears it.
	Held Held

	working *untimed             // made when first needed
	temps   *[maxTemps]lanes.Reg // for the steps of a plan; made when first needed
	lane    lane
}
