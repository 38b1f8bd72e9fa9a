package cu

import (
	"github.com/gfxsim/gfxsim/gfx/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/base/registry"
	"github.com/gfxsim/gfxsim/sim"
)

// This file is the only place that orders waves. Everything else takes a SIMD's positions as it finds them.

// Candidate is what a wave scheduler knows of a wave.
type Candidate struct {
	// Arrival numbers a SIMD's waves as they come to it, so the oldest has the lowest.
	Arrival uint64
	// Issued is how many instructions it has issued there, and LastIssue the cycle of the last, or 0.
	Issued    uint64
	LastIssue sim.Cycles
	// HoldsPort says that its last instruction went to a port, and that no other wave has issued to that port since.
	HoldsPort bool
}

// RegisterScheduler makes an order of waves available as gpu.wave_scheduler. Call it from an
// init function. It panics if the name is taken.
//
// Where two waves of a SIMD are ready for one port, the one of higher priority issues: that of
// its dispatch, then that of s_setprio. Among equals, a issues if before(a, b) is true, and
// the older if neither is before the other. before must depend on nothing but its arguments.
func RegisterScheduler(name string, before func(a, b Candidate) bool) {
	schedulers.Add(name, scheduler{before: before, usesHistory: true})
}

// registerFixedScheduler is RegisterScheduler for an order that needs only Candidate.Arrival.
// It simulates faster, since issuing an instruction cannot change the order.
func registerFixedScheduler(name string, before func(a, b uint64) bool) {
	schedulers.Add(name, scheduler{before: func(a, b Candidate) bool { return before(a.Arrival, b.Arrival) }})
}

type scheduler struct {
	before      func(a, b Candidate) bool
	usesHistory bool
}

var schedulers = registry.New("wave scheduler", map[string]scheduler{})

// priorityLevels is the range of s_setprio.
const priorityLevels = 4

// rank is all that decides a wave's position.
type rank struct {
	priority int
	Candidate
}

// outranks is the order of waves.
func (s scheduler) outranks(a, b *rank) bool {
	switch {
	case a.priority != b.priority:
		return a.priority > b.priority
	case s.before(a.Candidate, b.Candidate):
		return true
	default:
		return a.Arrival < b.Arrival && !s.before(b.Candidate, a.Candidate)
	}
}

// order is what a SIMD remembers in order to rank its waves.
type order struct {
	unsorted bool // some rank has changed in this turn
	arrivals uint64
	// lowest is a rank that outranks none of its waves, as of the last sort or arrival.
	lowest rank
	// lastOnPort is the Arrival of the wave that last issued to each port.
	lastOnPort [scoreboard.NumPorts]uint64
}

// history is what a wave has issued. It is kept only for a scheduler that uses it.
type history struct {
	issued    uint64
	lastIssue sim.Cycles
	lastPort  scoreboard.Port
}

func (c *cluster) rankOf(w *wave) rank {
	r := rank{priority: w.dispatch.Priority*priorityLevels + int(w.Priority)}
	r.Arrival = w.arrival
	if c.scheduler.usesHistory {
		h := &w.history
		r.Issued = h.issued
		r.LastIssue = h.lastIssue
		r.HoldsPort = h.lastPort != scoreboard.NoPort && w.simd.lastOnPort[h.lastPort] == w.arrival
	}
	return r
}

// admit gives a new wave its position.
func (c *cluster) admit(w *wave) {
	s := w.simd
	s.arrivals++
	w.arrival = s.arrivals
	if c.scheduler.usesHistory {
		w.history = history{}
	}
	s.put(s.Count, w, unknown, scoreboard.NoPort)
	s.Count++
	if r := c.rankOf(w); s.Count == 1 || c.scheduler.outranks(&s.lowest, &r) {
		s.lowest = r
	} else {
		c.sort(s)
	}
}

// noteIssue adds a wave's next instruction, which is issuing, to its history.
func (c *cluster) noteIssue(w *wave, now sim.Cycles) {
	h := &w.history
	h.issued++
	h.lastIssue = now
	h.lastPort = c.portOf(w.op)
	w.simd.lastOnPort[h.lastPort] = w.arrival
	w.simd.rankChanged()
}

func (s *simd) rankChanged() {
	s.unsorted = true
	s.Stale = true
}

// Reorder ends a turn in which a wave left or a rank changed.
func (c *cluster) Reorder(simd uint8) {
	s := &c.simds[simd]
	s.closeGaps()
	if s.unsorted && s.Count > 0 {
		c.sort(s)
	}
	s.unsorted = false
	s.Stale = false
}

// sort puts a SIMD's waves in order, by insertion.
func (c *cluster) sort(s *simd) {
	var ranks [scoreboard.MaxWaves]rank
	for from, w := range s.waves[:s.Count] {
		r, ready, needs := c.rankOf(w), s.Ready[from], s.Needs[from]
		to := uint8(from)
		for ; to > 0 && c.scheduler.outranks(&r, &ranks[to-1]); to-- {
			ranks[to] = ranks[to-1]
			s.put(to, s.waves[to-1], s.Ready[to-1], s.Needs[to-1])
		}
		ranks[to] = r
		s.put(to, w, ready, needs)
	}
	s.lowest = ranks[s.Count-1]
}
