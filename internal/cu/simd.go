package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/sim"
)

// simd holds waves in the order that they get to issue, which scheduler.go defines.
type simd struct {
	scoreboard.Table
	waves [scoreboard.MaxWaves]*wave // by position; nil for one that has left in this turn
	cu    *computeUnit
	index uint8 // in its cluster

	// A full queue behind a port holds its waves, which counts as waiting, not as issuing.
	held      [scoreboard.NumPorts]bool
	heldUntil [scoreboard.NumPorts]sim.Cycles

	ldsPortFree sim.Cycles // which may be between two turns

	order
}

// put gives a wave a position.
func (s *simd) put(position uint8, w *wave, ready sim.Cycles, needs scoreboard.Port) {
	s.waves[position] = w
	s.Set(position, ready, needs)
	w.position = position
}

func (s *simd) remove(w *wave) {
	s.waves[w.position] = nil
	s.Ready[w.position] = unknown
	s.Stale = true
}

// closeGaps drops the positions of the waves that have left.
func (s *simd) closeGaps() {
	kept := uint8(0)
	for position, w := range s.waves[:s.Count] {
		if w == nil {
			continue
		}
		if int(kept) != position {
			s.put(kept, w, s.Ready[position], s.Needs[position])
		}
		kept++
	}
	s.Count = kept
}
