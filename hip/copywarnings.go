package hip

import "github.com/gfxsim/gfxsim/sim"

// Below these sizes, what is left out of a copy changes no figure by much.
const (
	manyRows     = 64
	largePeerDMA = sim.MiB
	longPageable = 10 * sim.Millisecond // all of a process's copies together
)

// warnOfPageable follows the part of a pageable copy that its call waits for.
func (c *copying) warnOfPageable(d *device) {
	r := c.r
	if c.Height*c.Depth >= manyRows {
		r.component.Warn(sim.WarnNotModelled, "a pitched copy of pageable memory moves many rows at once here, but ROCm may move them one by one, many times slower")
	}
	if d.config.SharedMemory || r.node.Config.Host.Repin > 0 { // there the costs are fitted
		return
	}
	r.pageableTime += c.hostTime
	if r.pageableTime >= longPageable {
		r.component.Warn(sim.WarnNotModelled, "copies of pageable memory take the host over %v, by estimated values of host.memcpy and host.pin; pinned memory depends on neither", longPageable)
	}
}

// warnOfPeerDMA follows an SDMA step of a copy between two GPUs.
func (c *copying) warnOfPeerDMA(path sim.Path) {
	r, config := c.r, &c.r.node.Config
	if !r.usesSDMA() && !c.noCU {
		r.component.Warn(sim.WarnNotModelled, "a copy between GPUs that goes through the host uses SDMA here, though the runtime is set to use kernels")
	}
	route := r.node.Memory.Links.Route(c.Src.Owner, c.Dst.Owner)
	spare := route.XGMI && route.Width > 1 && config.Links.XGMI.Bandwidth*sim.Rate(route.Width) > config.GPU.SDMA.Bandwidth
	if spare && c.Bytes() >= largePeerDMA && path != sim.PathStaged {
		r.component.Warn(sim.WarnNotModelled, "a copy between GPUs uses one SDMA engine here, which cannot fill their parallel xGMI links; ROCm may use several")
	}
}
