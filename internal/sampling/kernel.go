package sampling

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Kernel is a launch as the command processor runs it.
type Kernel interface {
	// Start begins to launch its workgroups. They are timed unless FastForward has been called.
	Start()
	// Skip ends a kernel that was never started.
	Skip()
	// FastForward makes its waves, present and future, run with no timing model. Call it again to change the pace.
	FastForward(Pace)
	// Time makes them run timed again.
	Time()
	// Progress says how far it has come.
	Progress() Progress
}

// Pace is how waves are fast-forwarded.
type Pace struct {
	// Picoseconds pass for each instruction.
	Picoseconds float64
	// Turn is how many instructions a wave may get ahead of the others.
	Turn int
	// Speed, unless 0, is the instructions in a cycle of an average wave when it was last timed. A workgroup
	// that was then faster or slower, by a ratio above Chance, stays so. Otherwise all waves are equally fast.
	Speed, Chance float64
	// Report is called once, after so many more instructions.
	After  uint64
	Report func()
}

// Progress is the state of a running kernel.
type Progress struct {
	Counters        sim.Counters // so far
	Waves           int          // that hold a slot
	Unplaced, Ended uint64       // workgroups
}

// Shape is what launches must share to be compared.
type Shape struct {
	Program      *shader.Program
	Units        *[][]bool // those that its queue may use
	Workgroup    [3]uint16
	LDS, Scratch uint32
}

// fences is which of a launch's two fences have system scope. They change its time, but not its results.
type fences uint8

const numFences = 4

func (d *Description) fences() (f fences) {
	for i, scope := range [...]memory.Scope{d.Acquire, d.Release} {
		if scope == memory.ScopeSystem {
			f |= 1 << i
		}
	}
	return f
}

// Description is what is known of a launch before it runs.
type Description struct {
	Shape
	Acquire, Release memory.Scope
	Grid             [3]uint32
	Arguments        []byte
	Workgroups       uint64
	// Waves is how many the GPU holds at once, or all of them if that is fewer.
	Waves   int
	Private [3]shader.PrivateRange
	// Contested says that it may have to share its GPU.
	Contested bool
}
