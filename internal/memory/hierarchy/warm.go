package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Warm leaves n bytes at a in the caches that the whole GPU shares, as if waves had just used them, and returns
// the size of the largest. It takes no time and counts nothing. It stands in for work that ran with no timing model.
func (g *GPU) Warm(a memory.PAddr, n sim.Bytes, written bool) (capacity sim.Bytes) {
	h := g.home
	if g.isLocal(a) {
		h = g.homeOf(a)
	} else {
		n = 0
	}
	if len(g.xcds) == 1 { // with several, who knows which held the lines
		g.xcds[0].l2.warm(a, n, written)
		capacity = g.config.L2.Size
	}
	if l3 := h.l3; l3 != nil {
		l3.warm(a, n, written)
		capacity = max(capacity, g.config.L3.Size)
	}
	return capacity
}

// FillTime returns how long the GPU's memory takes to supply n bytes, at its usual rate.
func (g *GPU) FillTime(n sim.Bytes) sim.Time {
	dram := &g.config.DRAM
	return sim.Time(float64(dram.Bandwidth.Time(n)) / dram.Efficiency)
}

func (b *banked) warm(a memory.PAddr, n sim.Bytes, written bool) {
	for at := a &^ memory.PAddr(b.line-1); n > 0 && at < a+memory.PAddr(n); at += memory.PAddr(b.line) {
		tag, present, _ := b.lookUp(at, Keep)
		if !present {
			tag.fill(0)
		}
		if written {
			b.markDirty(tag, wholeLine(at, b.line), Keep)
		}
	}
}
