package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// checkAtomic reports an atomic that the kind of its memory has lost.
func (c *Checker) checkAtomic(w *wave, request *shader.Access) {
	if lost, why := request.Lost(); lost != 0 {
		c.report(lostAtomic, w, w.step.last, nil, func() (lanes.Mask, string) {
			_, text := why.Warning(w.group.work.Kernel)
			return lost, text
		})
	}
}
