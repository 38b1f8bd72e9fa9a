// Package wavetrace holds what the waves of one compute unit did, between the model that records it and the report.
package wavetrace

import "github.com/gfxsim/gfxsim/sim"

// Limit is about how many instructions a trace keeps, which bounds its memory.
const Limit = 500_000

// Trace is the instructions of one CU.
type Trace struct {
	// GPU and CU choose it. CUs count through the XCDs, then their shader engines and arrays.
	GPU, CU int

	Steps []Step // each wave's in order
	Waves int    // how many have been numbered
	// Full says that the trace reached its Limit, and lacks what came later.
	Full bool
}

// Wave is one stay of a wave on the CU.
type Wave struct {
	Number     int // from 0, within the trace
	Kernel     string
	Dispatch   uint64 // its id
	Workgroup  [3]uint32
	Index      int // in its workgroup
	SIMD, Slot int
}

// Step is one instruction of a wave.
type Step struct {
	Wave *Wave
	// Instruction gives the offset, text and source.
	Instruction *sim.InstructionProfile
	// Start is when the previous instruction issued, and End when this one did, or its barrier opened.
	Start, End sim.Cycles
	Wait
}

// Wait is the part of a Step in which the wave could not issue.
type Wait struct {
	From, Cycles sim.Cycles
	// On is the counter of that kind of wait. LDSWaitCycles stands apart from LGKMWaitCycles here.
	On sim.Counter
	// Cause is the instruction that it waited for longest.
	Cause *sim.InstructionProfile
}
