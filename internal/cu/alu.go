package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/runahead"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// trackedResults is how many of a wave's vector instructions a later one can still have to wait for.
const trackedResults = 4

// IssueVector issues a wave's vector ALU instruction. If the caller knows that the wave wins the
// port in every turn before the cycle until, it also issues those that follow back to back.
func (c *cluster) IssueVector(simd, position uint8, now, until sim.Cycles) {
	s := &c.simds[simd]
	w := s.waves[position%scoreboard.MaxWaves]
	if w.waitsOn != notWaiting {
		c.endWait(s, w)
	}
	p, tally := c.parameters, c.tally(w)
	for {
		op, next := w.op, w.op.Next
		row := op.Row % shader.NumRows
		tally.issued[row]++
		tally.count[sim.FLOPs] += uint64(op.FLOPs)
		c.issued++
		w.issued++
		if c.observed {
			c.observe(w, now)
		}

		after := now + p.aluCycles[row]<<(w.passShift%2) // when the unit has finished
		ready := after
		if p.interlocks {
			w.results[w.vectors%trackedResults] = after + p.ALU.Dependent
			w.vectors++
			if p.ports[row] == scoreboard.SideALU { // which holds the vector port only to issue
				s.Free[scoreboard.SideALU] = after
				after = now + p.IssuePeriod<<(w.passShift%2)
			}
			ready = max(after, w.operandsAt(next))
		}
		s.Free[scoreboard.VectorALU] = after
		s.Free[scoreboard.SideALU] = max(s.Free[scoreboard.SideALU], after)

		if next.Kind > shader.SALU || op.Carry > p.codeLineShift {
			c.advance(w, next, now, after)
			return
		}
		// It is another ALU instruction in the same line, so all that advance would do is this.
		w.op = next
		w.earliest = after
		needs := p.needs(next)
		backToBack := needs == runahead.LocalVector && ready == after && s.TurnAt(after) == after
		if after >= until || !backToBack {
			s.Set(position, ready, needs)
			return
		}
		now = after
	}
}

// operandsAt returns when the result that an instruction reads can be used. Only RDNA notes those.
func (w *wave) operandsAt(op *shader.Op) sim.Cycles {
	if op.Producer == 0 {
		return 0
	}
	return w.results[(w.vectors-op.Producer)%trackedResults]
}
