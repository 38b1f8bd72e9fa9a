package hierarchy

import (
	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The levels whose requests can be traced.
const (
	LevelL2   = "l2"
	LevelL3   = "l3"
	LevelDRAM = "dram"
)

// Levels lists them.
var Levels = []string{LevelL2, LevelL3, LevelDRAM}

// TraceUnit is how many bytes one traced address stands for.
const TraceUnit sim.Bytes = 64

// Tracer is told of each TraceUnit that a request touches, in the order that requests are made, on any one thread.
type Tracer func(gpu sim.Agent, a memory.PAddr, write bool)

// Watching is what a System records besides counters. The zero value is nothing.
type Watching struct {
	Series *series.Recorder
	// Trace gets the requests that arrive at one Level of each GPU.
	Trace Tracer
	Level string
}

// meter records the traffic of one level. A level that nobody watches has none.
type meter struct {
	reads, writes *series.Lane // or nil
	agent         sim.Agent
	trace         Tracer // or nil
}

// newMeter returns the meter of a level, whose series' names begin with a prefix, or nil.
func (w *Watching) newMeter(agent sim.Agent, level, prefix string) *meter {
	m := &meter{agent: agent}
	m.reads = w.Series.Lane(agent, prefix+"_Read_GBps", series.GBps)
	if level != "" { // a level that takes no writes has no name to be traced by
		m.writes = w.Series.Lane(agent, prefix+"_Write_GBps", series.GBps)
	}
	if level == w.Level && agent != sim.Host {
		m.trace = w.Trace
	}
	if m.reads == nil && m.trace == nil {
		return nil
	}
	return m
}

// served records a request that a cache serves at a time.
func (m *meter) served(at sim.Time, s span, write bool) {
	m.asked(s, write)
	m.moved(at, at, s.sectors.bytes(), write)
}

// asked traces a request.
func (m *meter) asked(s span, write bool) {
	for m.trace != nil && s.sectors != 0 {
		m.trace(m.agent, s.next(TraceUnit).addr, write)
	}
}

// askedRange traces a burst.
func (m *meter) askedRange(a memory.PAddr, n sim.Bytes, write bool) {
	const unit = memory.PAddr(TraceUnit)
	for at := a - a%unit; m.trace != nil && at < a+memory.PAddr(n); at += unit {
		m.trace(m.agent, at, write)
	}
}

// moved records bytes that move during a span.
func (m *meter) moved(from, to sim.Time, n sim.Bytes, write bool) {
	lane := m.reads
	if write {
		lane = m.writes
	}
	if lane != nil {
		lane.Spread(from, to, int64(n))
	}
}

// watch gives each direction of each link a series, which belongs to the agent that sends.
// But both directions of a GPU's link to its socket are the GPU's.
func (l *Links) watch(r *series.Recorder) {
	for _, w := range l.wires {
		w.lane = r.Lane(w.owner, w.name+"_GBps", series.GBps)
	}
}

// name notes a wire for watch.
func (l *Links) name(w *wire, owner sim.Agent, name string) {
	w.owner, w.name = owner, name
	l.wires = append(l.wires, w)
}
