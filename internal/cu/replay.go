package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// An access to a page that is absent has no effect. If the process has a handler for such faults, as
// with XNACK, the wave is parked at the instruction while the others go on, and issues it again when told.

// retriedAt tells one execution of an instruction from the next.
type retriedAt struct {
	op         *shader.Op
	issued     uint32
	workgroup  *Workgroup
	generation uint64
}

// takeRetry reports whether the wave's fault is one to retry, and if so moves it from Fault to retry.
func (w *wave) takeRetry() bool {
	fault, ok := w.Fault.(*vm.PageFault) //nolint:errorlint // one that is wrapped is of a fetch, which is never retried
	if !ok || !fault.Retry || w.Program.Space.OnRetry == nil {
		return false
	}
	at := retriedAt{w.PC, w.issued, w.workgroup, w.workgroup.generation}
	if w.retry != nil && w.retriedAt == at {
		fault.Retries = w.retry.Retries + 1
	}
	w.retry, w.retriedAt = fault, at
	w.Fault = nil
	w.state = parked
	return true
}

// park takes a wave out of its SIMD's turns.
func (c *cluster) park(w *wave, now sim.Cycles) {
	w.earliest = now + c.IssuePeriod
	w.simd.Ready[w.position] = unknown
	c.notify(retryWanted, w, now)
}

// unpark lets the wave issue its instruction again.
func (c *cluster) unpark(w *wave, now sim.Cycles) {
	waited := max(now-w.earliest, 0)
	c.countStall(w, sim.MemoryWaitCycles, waited)
	c.tally(w).count[sim.RetryCycles] += uint64(waited)
	w.earliest = max(w.earliest, now)
	w.state = running
	c.updateReady(w)
	c.wake(w)
}

// askForRetry hands a parked wave's fault to the process's handler.
func (g *Workgroup) askForRetry(w *wave) {
	generation := g.generation
	waiting := true
	starts := g.starts
	w.Program.Space.OnRetry(w.Program.Agent, w.retry, func() {
		if waiting && g.generation == generation && g.starts == starts { // if it was stopped, it faults anew once it runs again
			g.replay(w)
		}
		waiting = false
	})
}

func (g *Workgroup) replay(w *wave) {
	a := g.Unit.gpu.array
	if !g.functional {
		a.send(g, arriveReplay, w, a.Now())
		return
	}
	if !g.stopping {
		w.state = running
		g.wake()
	}
}

// waitsForReplay reports whether no wave of a functional workgroup can go on until one is replayed.
func (g *Workgroup) waitsForReplay() bool {
	waits := false
	for _, w := range g.waves {
		if w != nil && w.state == running {
			return false
		}
		waits = waits || w != nil && w.state == parked
	}
	return waits
}
