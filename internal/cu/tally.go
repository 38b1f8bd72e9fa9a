package cu

import (
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// tally is one thread's counts for a dispatch. They are sums, so it does not matter which thread ran what.
type tally struct {
	issued [shader.NumRows]uint64
	count  sim.Counters
	kernel *hierarchy.Kernel // that the memory system's counts for
	// profiled is how much of count the profile has given to instructions, or nil.
	profiled *sim.Counters
	_        cacheLinePad
}

// lendTallies returns zeroed tallies, for a dispatch to keep while it has workgroups.
func (a *Array) lendTallies() []tally {
	if free, ok := pool.Pop(&a.tallies); ok {
		return free
	}
	return make([]tally, len(a.threads)+1)
}

// collect adds a dispatch's tallies to its counters, and takes them back.
func (a *Array) collect(d *Dispatch) {
	a.addTallies(d)
	a.tallies = append(a.tallies, d.tallies)
	d.tallies = nil
}

// addTallies moves what a dispatch's tallies hold to its counters.
func (a *Array) addTallies(d *Dispatch) {
	a.env().Settle()
	a.stepper.Settle() // no wave waits for a line that the instruction cache has prefetched
	c, n := &d.Counters, &d.tallies[0].issued
	earlierFLOPCycles := c[sim.FLOPCycles]
	for i := range d.tallies {
		c.Add(&d.tallies[i].count)
	}
	for i := 1; i < len(a.threads); i++ {
		for row, k := range &d.tallies[i].issued {
			n[row] += k
		}
	}
	n[shader.SALU] += n[shader.SlowScalarRow]
	for _, k := range n[:shader.NumKinds] {
		c[sim.Insts] += k
	}
	var busy, onFLOPs unitCycles
	for cost := range shader.NumCosts {
		row := shader.RowOf(shader.VALU, cost, true)
		flops := n[row]
		all := flops + n[shader.RowOf(shader.VALU, cost, false)]
		c[sim.Insts] += all
		c[sim.InstsVALU] += all
		each := a.parameters.unitCycles(row, d)
		busy.add(all, each)
		onFLOPs.add(flops, each)
	}
	if !d.Functional {
		// So far the tallies' FLOPCycles are the matrix unit's.
		matrix := c[sim.FLOPCycles] - earlierFLOPCycles
		onFLOPs.side += matrix
		if a.parameters.has.Matrix.OnVALU {
			onFLOPs.vector += matrix
		}
		c[sim.VALUCycles] += busy.longer()
		c[sim.FLOPCycles] = earlierFLOPCycles + onFLOPs.longer()
	}
	c[sim.InstsVALU] += n[shader.Matrix]
	c[sim.InstsMFMA] += n[shader.Matrix]
	c[sim.InstsSALU] += n[shader.SALU] + n[shader.System] + n[shader.Signal]
	c[sim.InstsSMEM] += n[shader.SMEM]
	c[sim.InstsLDS] += n[shader.LDS]
	c[sim.InstsBranch] += n[shader.Branch]
	clear(d.tallies)
	d.nameTally()
}

// nameTally tells the memory system's tally whose it is.
func (d *Dispatch) nameTally() { d.tallies[len(d.tallies)-1].kernel = &d.source }

// unitCycles is time in a SIMD's vector ALU, and in the unit beside it.
type unitCycles struct{ vector, side uint64 }

func (u *unitCycles) add(instructions uint64, each unitCycles) {
	u.vector += instructions * each.vector
	u.side += instructions * each.side
}

// longer returns the least time that both take, since they work at once.
func (u *unitCycles) longer() uint64 { return max(u.vector, u.side) }

// unitCycles returns how long a vector instruction keeps the next from each unit. That one can start only at a turn to issue.
func (p *parameters) unitCycles(row shader.Row, d *Dispatch) unitCycles {
	period := uint64(p.IssuePeriod)
	turns := (uint64(p.aluCycles[row])<<p.passShift(d) + period - 1) / period
	if p.ports[row] == scoreboard.SideALU {
		return unitCycles{vector: period << p.passShift(d), side: turns * period}
	}
	return unitCycles{vector: turns * period}
}

// tally returns where the thread that is running the cluster counts for a wave.
func (c *cluster) tally(w *wave) *tally { return &w.tallies[c.step.Thread] }

// memoryTally returns where the memory system counts for a wave.
func (w *wave) memoryTally() *tally { return &w.tallies[len(w.tallies)-1] }

// count records that the wave's next instruction has issued.
func (c *cluster) count(w *wave, now sim.Cycles) {
	c.tally(w).issued[w.op.Row%shader.NumRows]++
	c.issued++
	w.issued++
	if c.observed {
		c.observe(w, now)
	}
}

// countALU is the tally's part of count, with the instruction's arithmetic.
func (t *tally) countALU(op *shader.Op) {
	t.issued[op.Row%shader.NumRows]++
	t.count[sim.FLOPs] += uint64(op.FLOPs)
}

// observe shows that instruction to the profile, the time series and the scheduler, if they want it.
func (c *cluster) observe(w *wave, now sim.Cycles) {
	if c.profile != nil {
		c.sampleIssue(w, now)
	}
	if c.meters != nil {
		c.meters.instructions.Add(c.clock.Time(now), 1)
	}
	if c.usesHistory {
		c.noteIssue(w, now)
	}
}

// countStall charges the wave's next instruction with a wait.
func (c *cluster) countStall(w *wave, cause sim.Counter, cycles sim.Cycles) {
	t := c.tally(w)
	t.count[cause] += uint64(cycles)
	if cause == sim.LGKMWaitCycles && w.inLDS {
		t.count[sim.LDSWaitCycles] += uint64(cycles)
	}
	if c.profile != nil {
		c.sampleStall(w, cause, cycles)
	}
}

// countHeld charges it with the time that the full queue behind its port held it.
func (c *cluster) countHeld(w *wave, port scoreboard.Port, cycles sim.Cycles) {
	cause := sim.MemoryWaitCycles
	if port == scoreboard.LDS {
		cause = sim.LGKMWaitCycles
		w.inLDS = true
	}
	c.countStall(w, cause, cycles)
	c.tally(w).count[sim.QueueWaitCycles] += uint64(cycles)
}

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

// countLines counts what a vector memory instruction asks of L1.
func (t *tally) countLines(a *shader.Access, lines []shader.Line, lookups int) {
	t.count[sim.L1Accesses] += uint64(len(lines))
	t.count[sim.L1Lookups] += uint64(max(lookups, len(lines)))
	if a.Kind != shader.Load {
		t.count[sim.L1Writes] += uint64(len(lines))
	}
	if a.Kind == shader.Store {
		for i := range lines {
			t.count[sim.L1WriteRequests] += lines[i].Sectors.WriteRequests()
		}
	}
}
