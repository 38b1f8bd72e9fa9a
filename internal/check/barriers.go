package check

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// Hardware lets work-items return before a barrier, and kernels rely on that. A barrier is
// divergent only if those that missed it go on to write memory or to reach another.

// divergence is what a wave has done around barriers.
type divergence struct {
	missed      lanes.Mask // lanes that were inactive at missedAt
	missedAt    *inst
	lastBarrier *inst
	lastWrite   *inst // since lastBarrier
}

func (c *Checker) checkLanesAtBarrier(w *wave, exec lanes.Mask) {
	c.checkMissed(w, exec)
	w.lastBarrier, w.lastWrite = w.step.last, nil
	if missing := w.launched &^ exec; missing&^w.missed != 0 {
		w.missed, w.missedAt = missing, w.step.last
	}
}

func (c *Checker) checkLanesAtWrite(a *access) {
	a.wave.lastWrite = a.in
	if a.wave.missed != 0 && a.hardware != nil {
		c.checkMissed(a.wave, a.hardware.Exec())
	}
}

func (c *Checker) checkMissed(w *wave, exec lanes.Mask) {
	if late := w.missed & exec; late != 0 {
		w.missed = 0
		c.report(divergentBarrier, w, w.missedAt, w.step.last, func() (lanes.Mask, string) {
			return late, "the work-item skips a barrier that others of its wave reach, and then goes on"
		})
	}
}

// checkBarrierCounts follows a workgroup's end. Waves that finish with the same write should have passed as many barriers.
func (c *Checker) checkBarrierCounts(g *group) {
	most := g.waves[0]
	for _, w := range g.waves {
		if w.passed > most.passed {
			most = w
		}
	}
	for _, w := range g.waves {
		if w.passed < most.passed && w.lastWrite != nil && w.lastWrite == most.lastWrite {
			c.report(divergentBarrier, w, most.lastBarrier, w.lastWrite, func() (lanes.Mask, string) {
				return w.launched, fmt.Sprintf("the work-item's wave reaches the same last write as wave %d, but after %d barriers instead of %d",
					most.index, w.passed, most.passed)
			})
			return
		}
	}
}
