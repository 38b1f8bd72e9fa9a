package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/sim"
)

// tracedCU is the compute unit whose every instruction is kept.
type tracedCU struct {
	*wavetrace.Trace
	cu *computeUnit
	// until is the end of the window in which the trace filled up. Within a window, the order of issue is the host's.
	until sim.Cycles
}

// tracedAmong returns the CU that is traced if it is in the cluster of some units, or nil.
func (a *Array) tracedAmong(units []*Unit, c *cluster) *tracedCU {
	t, g := a.waveTrace, units[0].gpu
	if t == nil || g.Memory.Agent != sim.GPUAgent(t.GPU) {
		return nil
	}
	u := g.Units[t.CU/units[0].CUs]
	if !slices.Contains(units, u) {
		return nil
	}
	return &tracedCU{Trace: t, cu: &c.cus[u.firstCU+t.CU%u.CUs], until: unknown}
}

// traceIssue adds a step for the instruction that is issuing, if its wave is on the traced CU.
func (c *cluster) traceIssue(w *wave, s *sample, now sim.Cycles) {
	t, p := c.traced, w.profiled
	if w.simd.cu != t.cu || w.dispatch.ID == 0 { // the runtime's own kernels have no id
		return
	}
	if now >= t.until {
		t.Full = true
		p.traced = nil
		return
	}
	if p.traced == nil {
		g := w.workgroup
		p.traced = &wavetrace.Wave{
			Number: t.Waves, Kernel: w.dispatch.Name, Dispatch: w.dispatch.ID, Workgroup: g.ID, Index: int(w.index),
			SIMD: int(w.simd.index) % c.SIMDs, Slot: int(g.places[w.index].slot),
		}
		t.Waves++
	}
	if len(t.Steps) == cap(t.Steps) { // append alone grows a long slice by a quarter, and so copies it five times over
		t.Steps = slices.Grow(t.Steps, len(t.Steps))
	}
	p.lastStep = len(t.Steps)
	t.Steps = append(t.Steps, wavetrace.Step{Wave: p.traced, Instruction: &s.InstructionProfile, Start: p.sampled, End: now, Wait: p.wait})
	if len(t.Steps) == wavetrace.Limit {
		t.until = c.step.End
	}
}

// traceRelease stretches the step of a wave's barrier to its opening.
func (c *cluster) traceRelease(w *wave, now sim.Cycles) {
	p := w.profiled
	if p.traced == nil {
		return
	}
	step := &c.traced.Steps[p.lastStep]
	if p.wait.Cycles > step.Cycles {
		step.Wait = p.wait
		step.From = step.End
	}
	step.End = now
}
