package cu

import "github.com/gfxsim/gfxsim/sim"

// reachBarrier makes a wave wait for the others of its workgroup.
func (c *cluster) reachBarrier(w *wave, now sim.Cycles) {
	w.state = atBarrier
	w.earliest = now + c.IssuePeriod
	w.simd.Ready[w.position] = unknown
	w.simd.AtBarrier++
	w.workgroup.arrived++
	c.checkBarrier(w.workgroup, now)
}

// checkBarrier lets the waves go once all that have not ended are at the barrier.
func (c *cluster) checkBarrier(wg *Workgroup, now sim.Cycles) {
	if wg.arrived == 0 || wg.arrived < wg.running {
		return
	}
	wg.arrived = 0
	after := now + c.IssuePeriod
	for _, w := range wg.waves {
		if w == nil || w.state != atBarrier {
			continue
		}
		c.countStall(w, sim.BarrierCycles, after-w.earliest)
		if c.profile != nil {
			c.sample(w, now, 0)
		}
		w.leaveBarrier()
		c.advance(w, w.op.Next, now, after)
		c.wake(w)
	}
}

func (w *wave) leaveBarrier() {
	w.state = running
	w.simd.AtBarrier--
}
