package cu

import (
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// tally is one thread's counts for a dispatch. They are sums, so it does not matter which thread ran what.
type tally struct {
	issued [shader.NumRows]uint64
	count  sim.Counters
	_      [64]byte // keeps threads out of each other's cache lines
}

// lendTallies returns zeroed tallies, for a dispatch to keep while it has workgroups.
func (a *Array) lendTallies() []tally {
	if free, ok := pool.Pop(&a.tallies); ok {
		return free
	}
	return make([]tally, len(a.workers.threads)+1)
}

// collect adds a dispatch's tallies to its counters, and takes them back.
func (a *Array) collect(d *Dispatch) {
	c, n := &d.Counters, &d.tallies[0].issued
	for i := range d.tallies {
		c.Add(&d.tallies[i].count)
	}
	for i := 1; i < len(a.workers.threads); i++ {
		for row, k := range &d.tallies[i].issued {
			n[row] += k
		}
	}
	for _, k := range n[:shader.NumKinds] {
		c[sim.Insts] += k
	}
	for cost := range shader.NumCosts {
		row := shader.RowOf(shader.VALU, cost, true)
		flops, all := n[row], n[row]+n[shader.RowOf(shader.VALU, cost, false)]
		c[sim.Insts] += all
		if c[sim.InstsVALU] += all; !d.Functional {
			busy := uint64(a.prices.busy[row]) << a.prices.wide(d)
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
	clear(d.tallies)
	a.tallies, d.tallies = append(a.tallies, d.tallies), nil
}

// wide returns 1 for wave64 on RDNA, which takes two passes, and otherwise 0.
func (p *prices) wide(d *Dispatch) uint8 {
	if p.wave32 && d.WaveSize == 64 {
		return 1
	}
	return 0
}

// tally returns where the thread that is running the group counts for a wave.
func (g *group) tally(w *wave) *tally { return &w.tallies[g.thread] }

// countMatrix counts a matrix instruction's time in its unit, and its arithmetic.
func (t *tally) countMatrix(op *shader.Op, busy sim.Cycles) {
	t.count[sim.MFMACycles] += uint64(busy)
	t.count[sim.FLOPs] += uint64(op.FLOPs)
	t.count[sim.FLOPCycles] += uint64(busy) * uint64(min(op.FLOPs, 1))
}

// countFlat counts a flat instruction as an LDS one too if it reached LDS, as AMD's counter does.
func (t *tally) countFlat(use *shader.LDSAccess) {
	if use.Form != shader.LDSUnused {
		t.count[sim.InstsLDS]++
	}
}

// countVector counts a vector memory instruction by its direction.
func (t *tally) countVector(a *shader.Access) {
	if a.Kind == shader.Load {
		t.count[sim.InstsVMEMRead]++
	} else {
		t.count[sim.InstsVMEMWrite]++
	}
}
