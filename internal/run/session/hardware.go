package session

import (
	"cmp"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// hardware tells package report, which cannot import package machine, what it needs of one.
func hardware(whole *machine.Config) report.Hardware {
	c := new(whole.Devices())
	g := &c.GPU
	major, minor, stepping := g.Target.Version()
	l3Peak := func(width float64, fabric sim.Rate) sim.Rate {
		if g.Memory.L3.Size == 0 {
			return 0
		}
		clock := cmp.Or(g.Memory.L3Clock, g.Clock)
		return min(sim.Rate(float64(g.Memory.L3.Channels)*width*float64(clock)), fabric*sim.Rate(g.XCDs))
	}
	l3Reads := l3Peak(g.Memory.L3.ReadWidth, g.Memory.FabricBandwidth)
	l3Writes := l3Peak(g.Memory.L3.WriteWidth, g.Memory.FabricWriteBandwidth)
	return report.Hardware{
		GPUs: c.GPUs, Product: g.Product, Clock: g.Clock,
		Target: g.Target.String(), TargetVersion: 10000*major + 100*minor + stepping, RDNA: g.Target.Features().WGP,

		XCDs: g.XCDs, Engines: g.XCDs * g.Engines, Arrays: g.Arrays, CUs: g.TotalCUs(),
		SIMDs: g.CU.SIMDs, Slots: g.CU.Slots, WaveSize: g.Target.DefaultWaveSize(), LDS: g.CU.LDS.Size,

		L3Bandwidth:      l3Reads,
		L3WriteBandwidth: l3Writes,
		L2Line:           g.Memory.L2.Line, Memory: g.Memory.DRAM.Size, Bandwidth: g.Memory.DRAM.Bandwidth,
		Peaks: peaks(c, whole.GPUs, l3Reads, l3Writes), Units: units(c),

		Queues: g.CP.Slots, SDMAEngines: g.SDMA.Engines, XGMIEngines: g.SDMA.XGMIEngines, SDMAQueues: g.SDMA.Queues,
	}
}

// peaks returns the most that each level of one device can move, in a node of some packages.
func peaks(c *machine.Config, packages int, l3Reads, l3Writes sim.Rate) report.Peaks {
	const bankBytes = 4
	g, m := &c.GPU, &c.GPU.Memory
	rate := func(units int, bytesPerCycle float64) sim.Rate {
		return sim.Rate(float64(units) * bytesPerCycle * float64(g.Clock))
	}
	lds := g.Target.Features().LDS
	banks := cmp.Or(g.CU.LDS.Banks, max(lds.Banks, lds.ReadBanks))
	l2Channels := g.XCDs * m.L2.Channels
	p := report.Peaks{
		LDS:  report.Peak{Read: rate(g.TotalCUs(), float64(banks*bankBytes))},
		L1:   report.Peak{Read: rate(g.TotalCUs(), float64(g.CU.L1.Width)), Write: rate(g.TotalCUs(), float64(g.CU.L1.StoreWidth))},
		L2:   report.Peak{Read: rate(l2Channels, m.L2.ReadWidth), Write: rate(l2Channels, m.L2.WriteWidth)},
		L3:   report.Peak{Read: l3Reads, Write: l3Writes, Duplex: true},
		DRAM: report.Peak{Read: m.DRAM.Bandwidth, Write: m.DRAM.Bandwidth},
	}
	if m.GL1.Size > 0 {
		p.GL1.Read = rate(g.XCDs*g.Engines*g.Arrays, m.GL1Width)
	}
	if !g.SharedMemory || packages > 1 {
		p.PCIe = report.Peak{Read: c.Links.PCIe.Bandwidth, Write: c.Links.PCIe.Bandwidth, Duplex: true}
	}
	xgmi := c.Links.XGMI.Bandwidth * sim.Rate(mostLinks(c, packages))
	p.XGMI = report.Peak{Read: xgmi, Write: xgmi, Duplex: true}
	return p
}

// units returns the sizes and speeds of one GPU's parts.
func units(c *machine.Config) report.Units {
	g, m := &c.GPU, &c.GPU.Memory
	l1 := &g.CU.L1
	toMemory := sim.NewClock(g.Clock).Time(m.L2.Latency+m.TLB.L2Latency) + m.DRAM.Latency + m.DRAM.RowMiss + m.DRAM.Refresh
	if m.L3.Size > 0 {
		toMemory += sim.NewClock(cmp.Or(m.L3Clock, g.Clock)).Time(m.L3.Latency)
	}
	return report.Units{
		IssuePeriod: g.CU.IssuePeriod, LDSPort: g.CU.LDS.Port, L1Line: l1.Line, L1Width: l1.Width, L1Fill: l1.FillWidth, L1Misses: l1.Misses,
		CodeLines: int(g.CU.Code.Size / g.CU.Code.Line), CUsSharingCode: g.CU.Sharing,
		L2Channels: g.XCDs * m.L2.Channels, L3Channels: m.L3.Channels, FabricWrite: m.FabricWriteBandwidth * sim.Rate(g.XCDs),
		DRAMChannels: m.DRAM.Channels, DRAMBanks: m.DRAM.Channels * m.DRAM.Banks, RowCycle: m.DRAM.RowCycle,
		Walkers: g.XCDs * m.TLB.Walkers, Walk: m.TLB.Walk, UncontendedAtomic: toMemory, AtomicsInMemory: m.MemoryAtomic > 0,
		WaveCycles: g.CP.WaveCycles, WorkgroupCycles: g.CP.WorkgroupCycles, Starting: g.CP.DispatchLatency, Ending: g.CP.CompletionLatency,
	}
}

// mostLinks returns how many xGMI links the best-connected GPU has.
func mostLinks(c *machine.Config, packages int) (most int) {
	wiring, _ := c.Links.Wiring() // the machine is valid
	present := min(packages, len(wiring))
	for _, widths := range wiring[:present] {
		links := 0
		for _, width := range widths[:present] {
			links += width
		}
		most = max(most, links)
	}
	return most
}
