package session

import (
	"cmp"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// hardware tells package report, which cannot import package machine, what it needs of one.
func hardware(c *machine.Config) report.Hardware {
	g := &c.GPU
	major, minor, stepping := g.Target.Version()
	l3Peak := func(width float64, fabric sim.Rate) sim.Rate {
		if g.Memory.L3.Size == 0 {
			return 0
		}
		clock := cmp.Or(g.Memory.L3Clock, g.Clock)
		return min(sim.Rate(float64(g.Memory.L3.Channels)*width*float64(clock)), fabric*sim.Rate(g.XCDs))
	}
	return report.Hardware{
		GPUs: c.GPUs, Product: g.Product, Clock: g.Clock,
		Target: g.Target.String(), TargetVersion: 10000*major + 100*minor + stepping, RDNA: g.Target.Features().WGP,

		XCDs: g.XCDs, Engines: g.XCDs * g.Engines, Arrays: g.Arrays, CUs: g.TotalCUs(),
		SIMDs: g.CU.SIMDs, Slots: g.CU.Slots, WaveSize: g.Target.DefaultWaveSize(), LDS: g.CU.LDS.Size,

		L3Bandwidth:      l3Peak(g.Memory.L3.ReadWidth, g.Memory.FabricBandwidth),
		L3WriteBandwidth: l3Peak(g.Memory.L3.WriteWidth, g.Memory.FabricWriteBandwidth),
		L2Line:           g.Memory.L2.Line, Memory: g.Memory.DRAM.Size, Bandwidth: g.Memory.DRAM.Bandwidth,

		Queues: g.CP.Slots, SDMAEngines: g.SDMA.Engines, XGMIEngines: g.SDMA.XGMIEngines, SDMAQueues: g.SDMA.Queues,
	}
}
