package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// CPU times what host threads do to memory. Each thread has a core of its own;
// they share the memory channels and links with everything else.
type CPU struct {
	config memory.HostConfig
	system *System
}

// NewCPU returns the host's CPU.
func NewCPU(s *System, c memory.HostConfig) *CPU { return &CPU{c, s} }

// CPUBurst is the most that Copy should be given at once, so that others get their turns.
const CPUBurst = 32 * sim.KiB

// Pageable returns a physical address that stands for an offset into unpinned memory, which has no frames.
func (c *CPU) Pageable(offset sim.Bytes) memory.PAddr {
	return memory.PAddr(c.system.homes[sim.Host].agent)<<memory.HomeShift + memory.PAddr(offset)
}

// Copy books a thread's copy of n bytes from host memory and returns when the
// thread can go on. Loads are prefetched and stores posted, so latency does not show.
func (c *CPU) Copy(at sim.Time, dst, src memory.PAddr, n sim.Bytes) sim.Time {
	rate, host := c.config.Memcpy, c.system.homes[sim.Host].agent
	if dst.Home() != host {
		rate = c.config.BARWrite
	}
	return max(at+rate.Time(n), c.system.Burst(at, src, n), c.system.Write(at, sim.Host, dst, n)-c.system.Links.Latency(host, dst.Home()))
}

// Fence returns when the stores made so far to an address are known to have landed, which takes a read.
func (c *CPU) Fence(at sim.Time, a memory.PAddr) sim.Time { return c.system.Read(at, sim.Host, a, 4) }
