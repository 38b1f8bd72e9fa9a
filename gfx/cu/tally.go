package cu

import (
	"github.com/gfxsim/gfxsim/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// tally is one thread's counts for a dispatch. They are sums, so it does not matter which thread ran what.
type tally struct {
	issued [shader.NumKinds]uint64
	count  sim.Counters
	_      [64]byte // keeps threads out of each other's cache lines
}

// Counters returns the dispatch's counts, which are complete once every workgroup has ended or stopped.
// The owner counts Waves, WavesSaved, WavesRestored and PreemptedCycles.
func (d *Dispatch) Counters() (c sim.Counters) {
	for i := range d.tallies {
		t := &d.tallies[i]
		c.Add(&t.count)
		n := &t.issued
		for _, k := range n {
			c[sim.Insts] += k
		}
		c[sim.InstsVALU] += n[shader.VALU] + n[shader.Matrix]
		c[sim.InstsMFMA] += n[shader.Matrix]
		c[sim.InstsSALU] += n[shader.SALU] + n[shader.System]
		c[sim.InstsSMEM] += n[shader.SMEM]
		c[sim.InstsLDS] += n[shader.LDS]
		c[sim.InstsBranch] += n[shader.Branch]
	}
	return c
}

// tally returns where the thread that is running the group counts for a wave.
func (g *group) tally(w *wave) *tally { return &w.tallies[g.thread] }

// occupy counts a vector instruction's time in its unit, and its arithmetic.
func (t *tally) occupy(unit sim.Counter, op *shader.Op, busy sim.Cycles) {
	t.count[unit] += uint64(busy)
	t.count[sim.FLOPs] += uint64(op.FLOPs)
	t.count[sim.FLOPCycles] += uint64(busy) * uint64(min(op.FLOPs, 1))
}

// countVector counts a vector memory instruction by its direction.
func (t *tally) countVector(a *shader.Access) {
	if a.Kind == shader.Load {
		t.count[sim.InstsVMEMRead]++
	} else {
		t.count[sim.InstsVMEMWrite]++
	}
}
