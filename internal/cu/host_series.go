package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// A wave that has no rival issues ALU instructions one after the other, and each has left its port by the time of the next.
// So all but the last of such a series need only be counted, and their cycles added up.

// IssueSeries is IssueALU for a wave that has no rival before the cycle alone, and none for the vector port before keeps.
func (c *cluster) IssueSeries(simd, position uint8, now, alone, keeps sim.Cycles) {
	s := &c.simds[simd]
	w := s.waves[position%scoreboard.MaxWaves]
	if w.op.Straight > 1 && keeps > now && w.waitsOn == notWaiting && !c.observed && s.Free[scoreboard.VectorALU] <= now {
		now = c.passSeries(s, w, now, alone, keeps)
	}
	c.IssueALU(simd, position, now)
}

// passSeries moves a wave to the last instruction of a series, and returns the cycle at which that issues.
func (c *cluster) passSeries(s *simd, w *wave, now, alone, keeps sim.Cycles) sim.Cycles {
	op, tally, timings := w.op, c.tally(w), w.aluTimings
	passed, period := uint32(0), s.Period
	for ; op.Straight > 1; op = op.Next {
		next, t := op.Next, &timings[op.Row%shader.NumRows]
		turn := now + (t.cycles(op, period)+period-1)&-period // in which the next issues
		if turn >= alone && (turn >= keeps || op.Kind != shader.VALU || next.Kind != shader.VALU) {
			break
		}
		// The next must be local: the one after it needs no fetch either.
		if max(op.Carry, next.Carry) > c.codeLineShift && (!c.quiet.has(c.codeLineOf(next)) || !c.quiet.has(c.codeLineOf(next.Next))) {
			break
		}
		if c.interlocks {
			// An instruction that may wait for an operand, or use the unit beside the ALU, ends the series.
			if t.side > t.takes || c.portOf(next) == scoreboard.SideALU {
				break
			}
			w.noteResult(t, now)
			if w.operandsAt(next) > turn {
				w.vectors -= uint8(min(t.result, 1)) // IssueALU will note it
				break
			}
		}
		tally.countALU(op)
		passed++
		now = turn
	}
	c.issued += passed
	w.issued += passed
	w.op, w.codeLine = op, c.codeLineOf(op)
	return now
}
