package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// RoomInEachL2 returns how many bytes WarmEachL2 can keep. It is 0 if there is one L2, which Warm fills.
func (g *GPU) RoomInEachL2() sim.Bytes {
	if len(g.xcds) == 1 {
		return 0
	}
	return g.config.L2.Size
}

// WarmEachL2 is Warm for lines that the waves of every XCD have read.
func (g *GPU) WarmEachL2(a memory.PAddr, n sim.Bytes) {
	if !g.isLocal(a) {
		return
	}
	for _, x := range g.xcds {
		x.l2.warm(a, n, false)
		for at := a &^ memory.PAddr(x.l2.line-1); at < a+memory.PAddr(n); at += memory.PAddr(x.l2.line) {
			x.share(at)
		}
	}
}

// DropL2s empties the L2s with no write-back, for lines that were warmed after the fence that would have dropped them.
func (g *GPU) DropL2s() {
	for _, x := range g.xcds {
		x.l2.Invalidate()
	}
}
