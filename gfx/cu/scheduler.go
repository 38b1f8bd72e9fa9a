package cu

import (
	"reflect"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/gfx/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// This file is the only place that orders waves. Everything else takes a SIMD's positions as it finds them.

var schedulers = extension.NewKind("wave scheduler", reflect.TypeFor[ext.WaveScheduler]())

// bundledScheduler is an order that needs no state of its own. ext.WaveScheduler describes before.
type bundledScheduler struct {
	before func(a, b *ext.Wave) bool
	// isFixed says that it reads only Arrival. It then simulates faster, since issuing an instruction cannot change the order.
	isFixed bool
}

// usesHistory reports whether the scheduler of a name must hear of each instruction.
func usesHistory(name string) bool {
	e, err := schedulers.Find(name)
	if err != nil {
		panic("cu: " + err.Error())
	}
	bundled, _ := e.Value.(bundledScheduler)
	return !bundled.isFixed
}

// priorityLevels is the range of s_setprio.
const priorityLevels = 4

// rank is all that decides a wave's position.
type rank struct {
	priority int
	ext.Wave
}

// outranks is the order of waves.
func (o *order) outranks(a, b *rank) bool {
	switch {
	case a.priority != b.priority:
		return a.priority > b.priority
	case a.Arrival < b.Arrival:
		return !o.before(&b.Wave, &a.Wave)
	default:
		return o.before(&a.Wave, &b.Wave)
	}
}

// order is what a SIMD remembers in order to rank its waves.
type order struct {
	unsorted bool // some rank has changed in this turn
	arrivals uint64
	// lowest is a rank that outranks none of its waves, as of the last sort or arrival.
	lowest  rank
	before  func(a, b *ext.Wave) bool
	outside *outsideScheduler // nil for a bundled scheduler
	// lastOnPort is the Arrival of the wave that last issued to each port.
	lastOnPort [scoreboard.NumPorts]uint64
}

// history is what a wave has issued. It is kept only for a scheduler that uses it.
type history struct {
	issued, accesses uint64
	lastIssue        sim.Cycles
	lastPort         scoreboard.Port
}

// setRank fills in a wave's rank.
func (c *cluster) setRank(r *rank, w *wave) {
	r.priority = w.dispatch.Priority*priorityLevels + int(w.Priority)
	r.Arrival = w.arrival
	if c.usesHistory {
		h := &w.history
		r.Workgroup = w.workgroup.serial
		r.Issued, r.Accesses = h.issued, h.accesses
		r.LastIssue = h.lastIssue
		r.HoldsPort = h.lastPort != scoreboard.NoPort && w.simd.lastOnPort[h.lastPort] == w.arrival
	}
}

// ranks returns the working space of the thread that is running the cluster.
func (c *cluster) ranks() *[scoreboard.MaxWaves]rank { return &c.host.threads[c.step.Thread].ranks }

// admit gives a new wave its position.
func (c *cluster) admit(w *wave) {
	s := w.simd
	s.arrivals++
	w.arrival = s.arrivals
	if c.usesHistory {
		w.history = history{}
	}
	s.put(s.Count, w, unknown, scoreboard.NoPort)
	s.Count++
	r := &c.ranks()[0]
	c.setRank(r, w)
	if s.outside == nil && (s.Count == 1 || s.outranks(&s.lowest, r)) {
		s.lowest = *r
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
	if kind := w.op.Kind; kind == shader.VMEM || kind == shader.Flat {
		h.accesses++
	}
	if outside := w.simd.outside; outside != nil && outside.listener != nil {
		c.setRank(&outside.shown, w)
		outside.issued(c.clock.Time(now), &c.tally(w).count)
	}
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

// sort puts a SIMD's waves in order.
func (c *cluster) sort(s *simd) {
	ranks := c.ranks()[:s.Count]
	var order [scoreboard.MaxWaves]uint8 // the old position of the wave for each new one
	for position, w := range s.waves[:s.Count] {
		c.setRank(&ranks[position], w)
	}
	if s.outside == nil {
		s.sortRanks(ranks, &order)
	} else if !s.sortGuarded(ranks, &order) {
		return
	}
	s.lowest = ranks[order[s.Count-1]]
	first := uint8(0) // that changes
	for first < s.Count && order[first] == first {
		first++
	}
	if first == s.Count {
		return
	}
	waves := s.waves
	ready, needs := s.Ready, s.Needs
	for to := first; to < s.Count; to++ {
		from := order[to]
		s.put(to, waves[from], ready[from], needs[from])
	}
}

// sortRanks finds the order of some ranks, by insertion.
func (s *simd) sortRanks(ranks []rank, order *[scoreboard.MaxWaves]uint8) {
	for from := range ranks {
		to := from
		for ; to > 0 && s.outranks(&ranks[from], &ranks[order[to-1]]); to-- {
			order[to] = order[to-1]
		}
		order[to] = uint8(from)
	}
}
