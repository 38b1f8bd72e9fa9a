package session

import (
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// hardware tells package report, which cannot import package machine, what it needs of one.
func hardware(c *machine.Config) report.Hardware {
	g := &c.GPU
	major, minor, stepping := g.Target.Version()
	var l3 sim.Rate
	if cache := &g.Memory.L3; cache.Size > 0 {
		l3 = min(sim.Rate(float64(cache.Channels)*cache.ReadWidth*float64(g.Clock)), g.Memory.FabricBandwidth*sim.Rate(g.XCDs))
	}
	return report.Hardware{
		GPUs: c.GPUs, Product: g.Product, Target: g.Target.String(), TargetVersion: 10000*major + 100*minor + stepping, Clock: g.Clock,
		XCDs: g.XCDs, Engines: g.XCDs * g.Engines, CUs: g.TotalCUs(), Arrays: g.Arrays, SIMDs: g.CU.SIMDs, Slots: g.CU.Slots,
		WaveSize: g.Target.DefaultWaveSize(), LDS: g.CU.LDS.Size, Memory: g.Memory.DRAM.Size, Bandwidth: g.Memory.DRAM.Bandwidth,
		RDNA:        g.Target.Features().WGP,
		L3Bandwidth: l3, Queues: g.CP.Slots, SDMAEngines: g.SDMA.Engines, XGMIEngines: g.SDMA.XGMIEngines, SDMAQueues: g.SDMA.Queues,
	}
}
