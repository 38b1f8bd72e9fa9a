package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// LateLoad is a load whose bytes the host is fetching while it does other work. It changes
// no result if Finish comes before anything uses the wave's registers or writes to memory.
type LateLoad struct {
	into []lanes.Reg
	footprint
}

// Begin starts a load and returns the registers that it will write, or none if it is of a kind that must be carried out at once.
func (l *LateLoad) Begin(a *Access, w *Wave, pending *Pending) Registers {
	if !a.inst.direct || a.reached != a.exec || !a.together() || pending.lastOverlap(a) >= 0 {
		return 0
	}
	prefetch.Slice(a.bytes())
	l.into = w.V[a.inst.dst:]
	l.copyFrom(&a.footprint)
	return w.Program.registers(a.inst.dst, dwordsOf(a.size))
}

// Finish writes the wave's registers.
func (l *LateLoad) Finish() { l.read(l.into) }

// MayNeed reports whether some registers that are being loaded may be used from here through
// the next instruction that cannot be deferred. After a wait, any may.
func (op *Op) MayNeed(loaded Registers) bool {
	return op.Ahead&loaded != 0 || op.Straight != op.Deferrable || op.Straight == math.MaxUint8 || !op.closed
}
