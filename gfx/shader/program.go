package shader

import (
	"errors"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Kernel is what decoding must know of a kernel's descriptor.
type Kernel struct {
	Target      isa.Target
	WaveSize    int
	Registers   int // len(Wave.V): the VGPRs and AGPRs granted
	AccumOffset int // where the AGPRs begin; Registers if there are none
}

// Program is the code that one kernel reaches on one GPU, decoded from simulated memory as it is first needed.
type Program struct {
	Kernel
	Space *memory.Space
	Agent sim.Agent

	allLanes lanes.Mask
}

// NewProgram returns a program with nothing decoded.
func NewProgram(k Kernel, space *memory.Space, agent sim.Agent) *Program {
	return &Program{Kernel: k, Space: space, Agent: agent, allLanes: 1<<k.WaveSize - 1}
}

// At returns the instruction at an address, decoding all that direct branches reach from it.
// What cannot be fetched or decoded becomes an Op that faults. Threads may call it at once.
func (p *Program) At(a memory.VAddr) *Op {
	return &Op{Addr: a, Kind: System, Run: func(w *Wave, _ *Op) { w.Fault = errors.New("no instruction is implemented") }}
}
