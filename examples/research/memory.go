package research

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	ext.Register("two-tier", "a share of the pages lies in a slow, far memory", twoTier{
		Far: 10, FarLatency: 600 * sim.Nanosecond, FarBandwidth: 256 * sim.GBps,
	})
}

// twoTier is the machine's own memory, as a latency and a bandwidth, beside one behind a link such as CXL.
type twoTier struct {
	Far          uint64      `yaml:"far" range:"0..100" doc:"percent of the pages that are far"`
	FarLatency   sim.Time    `yaml:"far_latency" range:"0..1ms" doc:"of the far memory"`
	FarBandwidth sim.Rate    `yaml:"far_bandwidth" range:"1GB/s..100TB/s" doc:"of the far memory"`
	FarBytes     ext.Counter `counter:"far_bytes" doc:"bytes read from it or written to it"`

	near, far tier
}

type tier struct {
	latency sim.Time
	rate    sim.Rate
	bus     ext.Calendar
}

const page, line = 4096, 128

func (m *twoTier) Init(s ext.Site) {
	rate := sim.Rate(float64(s.DRAM.Bandwidth) * s.DRAM.Efficiency)
	m.near = tier{s.DRAM.Latency, rate, s.NewCalendar(rate.Time(line))}
	m.far = tier{m.FarLatency, m.FarBandwidth, s.NewCalendar(m.FarBandwidth.Time(line))}
}

func (m *twoTier) Serve(r ext.Request) sim.Time {
	t := &m.near
	if r.Offset/page%100 < m.Far {
		t = &m.far
		m.FarBytes += ext.Counter(r.Bytes)
	}
	moved := t.bus.Reserve(r.Now, r.At, t.rate.Time(r.Bytes))
	if r.Write {
		return moved
	}
	return moved + t.latency
}
