package cu

import (
	"github.com/gfxsim/gfxsim/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// tally is one thread's counts for a dispatch. They are sums, so it does not matter which thread ran what.
type tally struct {
	issued [shader.NumRows]uint64
	count  sim.Counters
	_      [64]byte // keeps threads out of each other's cache lines
}

// Counters returns the dispatch's counts, which are complete once every workgroup has ended or stopped.
// The owner counts Waves, WavesSaved, WavesRestored and PreemptedCycles.
func (d *Dispatch) Counters() (c sim.Counters) {
	var n [shader.NumRows]uint64
	for i := range d.tallies {
		t := &d.tallies[i]
		c.Add(&t.count)
		for row, k := range &t.issued {
			n[row] += k
			c[sim.Insts] += k
		}
	}
	for cost := range shader.NumCosts {
		row := shader.RowOf(shader.VALU, cost, true)
		flops, all := n[row], n[row]+n[shader.RowOf(shader.VALU, cost, false)]
		if c[sim.InstsVALU] += all; all > 0 && !d.Functional {
			busy := uint64(d.prices.busy[row]) << d.wide()
			c[sim.VALUCycles] += all * busy
			c[sim.FLOPCycles] += flops * busy
		}
	}
	c[sim.InstsVALU] += n[shader.Matrix]
	c[sim.InstsMFMA] += n[shader.Matrix]
	c[sim.InstsSALU] += n[shader.SALU] + n[shader.System]
	c[sim.InstsSMEM] += n[shader.SMEM]
	c[sim.InstsLDS] += n[shader.LDS]
	c[sim.InstsBranch] += n[shader.Branch]
	return c
}

// wide returns 1 for wave64 on RDNA, which takes two passes, and otherwise 0.
func (d *Dispatch) wide() uint8 {
	if d.prices.rdna && d.WaveSize == 64 {
		return 1
	}
	return 0
}

// tally returns where the thread that is running the group counts for a wave.
func (g *group) tally(w *wave) *tally { return &w.tallies[g.thread] }

// countMatrix counts a matrix instruction's time in its unit, and its arithmetic.
func (t *tally) countMatrix(op *shader.Op) {
	t.count[sim.MFMACycles] += uint64(op.Imm)
	t.count[sim.FLOPs] += uint64(op.FLOPs)
	t.count[sim.FLOPCycles] += uint64(op.Imm) * uint64(min(op.FLOPs, 1))
}

// countVector counts a vector memory instruction by its direction.
func (t *tally) countVector(a *shader.Access) {
	if a.Kind == shader.Load {
		t.count[sim.InstsVMEMRead]++
	} else {
		t.count[sim.InstsVMEMWrite]++
	}
}
