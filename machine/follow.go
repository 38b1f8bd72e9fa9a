package machine

import (
	"math"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// followMemory keeps what programs read of the memory in step with what some settings made of it, unless they set that too.
// The bus is as much wider as there are more channels, and the clock makes up the rest of the bandwidth.
func (g *GPUConfig) followMemory(before *GPUConfig, settings []setting) {
	const narrowestBus, widestBus, slowestClock, fastestClock = 32, 65536, sim.MHz, 20000 * sim.MHz
	was, is := &before.Memory.DRAM, &g.Memory.DRAM
	if was.Channels == is.Channels && was.Bandwidth == is.Bandwidth {
		return
	}
	if !setsAny(settings, "gpu.memory_bus") {
		g.MemoryBus = min(max(before.MemoryBus*is.Channels/was.Channels, narrowestBus), widestBus)
	}
	if !setsAny(settings, "gpu.memory_clock") {
		faster := float64(is.Bandwidth) / float64(was.Bandwidth) * float64(before.MemoryBus) / float64(g.MemoryBus)
		megahertz := math.Round(float64(before.MemoryClock) * faster / float64(sim.MHz))
		g.MemoryClock = min(max(sim.Freq(megahertz)*sim.MHz, slowestClock), fastestClock)
	}
}

// followPinning lets the costs of pinning that some settings give apply to copies, which a preset's host.repin would prevent.
func (c *Config) followPinning(settings []setting) {
	if setsAny(settings, "host.pin", "host.pin_page", "host.unpin", "host.unpin_page") && !setsAny(settings, "host.repin") {
		c.Host.Repin = 0
	}
}

func setsAny(settings []setting, keys ...string) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return slices.Contains(keys, s.key) })
}
