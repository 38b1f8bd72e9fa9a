package cu

import (
	"reflect"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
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
	port    scoreboard.Port // that it holds, if it does
	changed bool            // since the last sort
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
	// holders has, for each port, the wave of which HoldsPort is true.
	holders [scoreboard.NumPorts]*wave
}

func (w *wave) setPriority() {
	w.rank.priority = w.dispatch.Priority*priorityLevels + int(w.Priority)
	w.rank.changed = true
}

// admit gives a new wave its position.
func (c *cluster) admit(w *wave) {
	s := w.simd
	s.arrivals++
	w.rank = rank{}
	w.rank.Arrival, w.rank.Workgroup = s.arrivals, w.workgroup.serial
	w.setPriority()
	s.put(s.Count, w, unknown, scoreboard.NoPort)
	s.Count++
	if s.outside == nil && (s.Count == 1 || s.outranks(&s.lowest, &w.rank)) {
		s.lowest = w.rank
	} else {
		s.sort()
	}
}

// noteIssue adds a wave's next instruction, which is issuing, to its rank. It is called only for a scheduler that uses history.
func (c *cluster) noteIssue(w *wave, now sim.Cycles) {
	s, r := w.simd, &w.rank
	r.changed = true
	r.Issued++
	r.LastIssue = now
	if kind := w.op.Kind; kind == shader.VMEM || kind == shader.Flat {
		r.Accesses++
	}
	s.releasePort(w)
	if port := c.portOf(w.op); port != scoreboard.NoPort {
		if last := s.holders[port]; last != nil {
			s.releasePort(last)
		}
		s.holders[port] = w
		r.HoldsPort, r.port = true, port
	}
	s.rankChanged()
	if outside := s.outside; outside != nil && outside.listener != nil {
		outside.issued(&r.Wave, c.clock.Time(now), &c.tally(w).count)
	}
}

func (s *simd) releasePort(w *wave) {
	if w.rank.HoldsPort {
		w.rank.HoldsPort, w.rank.changed = false, true
		s.holders[w.rank.port] = nil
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
		s.sort()
	}
	s.unsorted = false
	s.Stale = false
}

// sort puts a SIMD's waves in order.
func (s *simd) sort() {
	if s.outside != nil {
		s.sortGuarded()
		return
	}
	s.sortByInsertion(false)
	s.lowest = s.waves[s.Count-1].rank
}

// sortByInsertion lets each wave, from the last but one, sink to its place among those after it.
// It moves a wave only once it knows where, so a scheduler that panics loses none.
// Two waves whose ranks have not changed are still in order, unless the scheduler's own state has.
func (s *simd) sortByInsertion(stateChanged bool) {
	waves := s.waves[:s.Count]
	last := len(waves) - 1
	sinksPast := func(r, other *rank) bool { return (stateChanged || r.changed || other.changed) && s.outranks(other, r) }
	for from := last - 1; from >= 0; from-- {
		w := waves[from]
		if !sinksPast(&w.rank, &waves[from+1].rank) {
			continue
		}
		to := from + 1
		if to < last && sinksPast(&w.rank, &waves[last].rank) { // as when waves take turns
			to = last
		}
		for to < last-1 && sinksPast(&w.rank, &waves[to+1].rank) {
			to++
		}
		ready, needs := s.Ready[from], s.Needs[from]
		for i := from; i < to; i++ {
			s.put(uint8(i), waves[i+1], s.Ready[i+1], s.Needs[i+1])
		}
		s.put(uint8(to), w, ready, needs)
	}
	for _, w := range waves {
		w.rank.changed = false
	}
}
