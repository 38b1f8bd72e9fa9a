package shader

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// LateLoad is a load whose bytes the host is fetching while it does other work. It changes
// no result if Finish comes before anything uses the wave's registers or writes to memory.
type LateLoad struct {
	into []lanes.Reg
	footprint
}

// Begin starts a load and reports true, unless the load is of a kind that must be carried out at once.
func (l *LateLoad) Begin(a *Access, w *Wave, pending *Pending) bool {
	if !a.inst.direct || a.reached != a.exec || !a.together() || pending.lastOverlap(a) >= 0 {
		return false
	}
	prefetch.Slice(a.bytes())
	l.into = w.V[a.inst.dst:]
	l.copyFrom(&a.footprint)
	return true
}

// Finish writes the wave's registers.
func (l *LateLoad) Finish() { l.read(l.into) }
