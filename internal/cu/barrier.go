package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// reachBarrier makes a wave wait for the others of its workgroup.
func (c *cluster) reachBarrier(w *wave, now sim.Cycles) {
	w.earliest = now + c.IssuePeriod
	if !w.arrive() {
		c.passBarrier(w, now, max(w.earliest, w.workgroup.released))
		return
	}
	w.simd.Ready[w.position] = unknown
	w.simd.AtBarrier++
	c.checkBarrier(w.workgroup, now)
}

// checkBarrier lets the waves go once all that have not ended are at the barrier.
func (c *cluster) checkBarrier(wg *Workgroup, now sim.Cycles) {
	if wg.arrived == 0 || wg.arrived < wg.running {
		return
	}
	wg.completeBarrier()
	after := now + max(c.Barrier.Latency, c.IssuePeriod)
	if wg.Dispatch.WGPMode {
		after += c.Barrier.WGPLatency
	}
	wg.released = after
	for _, w := range wg.waves {
		if w == nil || w.state != atBarrier {
			continue
		}
		w.leaveBarrier()
		c.passBarrier(w, now, after)
		c.wake(w)
	}
}

// passBarrier lets a wave issue again at a cycle, and charges the barrier with its wait.
func (c *cluster) passBarrier(w *wave, now, after sim.Cycles) {
	c.countStall(w, sim.BarrierCycles, after-w.earliest)
	if c.profile != nil {
		c.sampleRelease(w, after-c.IssuePeriod)
	}
	c.advance(w, w.op.Next, now, after)
}

// arrive begins a wait for the barrier, and signals it unless the wave has. It reports false if the wait is over already.
func (w *wave) arrive() bool {
	switch w.Barrier {
	case shader.AllSignalled:
		w.Barrier = shader.NotSignalled
		return false
	case shader.NotSignalled:
		w.workgroup.arrived++
	}
	w.state = atBarrier
	return true
}

// signal runs an instruction that reads the barrier's counts, or signals it without waiting.
func (w *wave) signal(run func()) {
	g, before := w.workgroup, w.Barrier
	w.Env.Barrier = shader.BarrierCounts{Signalled: g.arrived, Members: g.running}
	run()
	if w.Barrier != before {
		g.arrived++
	}
}

// completeBarrier starts the next barrier. The waves that signalled, but do not wait yet, will not have to.
func (g *Workgroup) completeBarrier() {
	g.arrived = 0
	for _, w := range g.waves {
		switch {
		case w == nil || w.Barrier != shader.Signalled:
		case w.state == atBarrier:
			w.Barrier = shader.NotSignalled
		default:
			w.Barrier = shader.AllSignalled
		}
	}
}

func (w *wave) leaveBarrier() {
	w.state = running
	w.simd.AtBarrier--
}

// withdrawSignal is for a wave that ends: the others no longer wait for it, so its signal must not count.
func (w *wave) withdrawSignal() {
	if w.Barrier == shader.Signalled && !w.workgroup.stopping {
		w.workgroup.arrived--
	}
	w.Barrier = shader.NotSignalled
}

// countSignals is for a workgroup that starts again. Its waves may have signalled before they stopped.
func (g *Workgroup) countSignals() {
	g.arrived = 0
	for _, w := range g.waves {
		if w != nil && w.Barrier == shader.Signalled {
			g.arrived++
		}
	}
}
