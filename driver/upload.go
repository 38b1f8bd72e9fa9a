package driver

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// ROCr copies a code object to a GPU with a kernel that runs on every XCD, and then writes back and drops L2.
// So the first launch finds its code in L3, and UTCL2 has the pages of the code and of the runtime's host memory.

// warmCode leaves the caches so for the built-in runtime, which writes its code in place.
func (p *Process) warmCode(base memory.VAddr) {
	r := p.Memory.Find(base)
	if r == nil || r.Home() == sim.Host || r.Foreign() {
		return
	}
	gpu := p.driver.node.GPUs[r.Home().GPU()].Memory
	gpu.WarmL3(r.PA, r.Size)
	for offset := sim.Bytes(0); offset < r.Size; offset += memory.PageSize {
		gpu.WarmUTCL2s(r.Page(uint64(offset)), r.PA)
	}
	gpu.WarmUTCL2s(p.Memory.NextHostPage(), 0)
}
