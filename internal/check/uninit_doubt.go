package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// Libraries leave the items past the end of a tile unset, and let those lanes branch on them and add zero
// to whichever counter in LDS they select. So where an unset variable decides a branch or an address in LDS,
// the finding waits for the lanes' next write, and is dropped if that changes nothing.

// doubt is such a finding.
type doubt struct {
	lanes   lanes.Mask
	at      *inst
	from    *origin
	decided string
}

// doubtOrReport makes a finding of a value from memory, and a doubt of one from a register. Only active lanes can settle that.
func (c *Checker) doubtOrReport(w *wave, d doubt, active lanes.Mask) {
	if d.from.load != nil {
		c.reportOrigin(w, d.at, d.from, d.lanes, d.decided)
		return
	}
	if w.doubt.lanes == 0 {
		w.doubt = d
		w.doubt.lanes = 0
	}
	w.doubt.lanes |= d.lanes & active
}

// settleDoubt follows a write.
func (c *Checker) settleDoubt(a *access) {
	d := &a.wave.doubt
	involved := d.lanes & a.mask
	d.lanes &^= involved
	if a.kind == shader.Store {
		involved &= a.changes()
	}
	if involved != 0 {
		c.reportOrigin(a.wave, d.at, d.from, involved, d.decided)
	}
}
