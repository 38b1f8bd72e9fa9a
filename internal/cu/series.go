package cu

import (
	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/sim"
)

// meters is where one cluster records its part of a GPU's time series.
type meters struct {
	waves, instructions, lds, l1Reads, l1Writes *series.Lane
}

// newMeters returns nil unless the run has an interval.
func (g *GPU) newMeters() *meters {
	r, agent := g.Memory.System().Watching.Series, g.Memory.Agent
	if r == nil {
		return nil
	}
	cus := float64(g.Layout.XCDs * g.Layout.CUs)
	slots := cus * float64(g.Config.SIMDs*g.Config.Slots)
	ofSlots := func(waveTime float64, length sim.Time) float64 { return 100 * waveTime / float64(length) / slots }
	perCycle := func(n float64, length sim.Time) float64 {
		return n / cus / (length.Seconds() * float64(g.Clock.Freq()))
	}
	return &meters{
		waves:        r.Lane(agent, "OccupancyPercent", ofSlots),
		instructions: r.Lane(agent, "IPC", perCycle),
		lds:          r.Lane(agent, "LDS_GBps", series.GBps),
		l1Reads:      r.Lane(agent, "L1_Read_GBps", series.GBps),
		l1Writes:     r.Lane(agent, "L1_Write_GBps", series.GBps),
	}
}

func (m *meters) l1(load bool) *series.Lane {
	if load {
		return m.l1Reads
	}
	return m.l1Writes
}
