package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// WarmL3 leaves n bytes of the GPU's own memory in L3, as if L2 had written them back. It takes no time.
func (g *GPU) WarmL3(a memory.PAddr, n sim.Bytes) {
	if g.isLocal(a) && g.homeOf(a).l3 != nil {
		g.homeOf(a).l3.warm(a, n, true)
	}
}

// WarmUTCL2s gives every XCD the translation of a page, whose frame is at an address. It takes no time.
func (g *GPU) WarmUTCL2s(page VirtualPage, a memory.PAddr) {
	entry := g.entryOf(&Request{Addr: a, Page: page})
	for _, x := range g.xcds {
		if tag, hit := x.tlb.entries.Touch(memory.PAddr(entry)); !hit {
			tag.Ready = 0
		}
	}
}
