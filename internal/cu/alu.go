package cu

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/cu/internal/runahead"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// trackedResults is how many of a wave's vector instructions a later one can still have to wait for.
const trackedResults = 4

// aluTiming is how long an instruction of the vector or scalar ALU, or one that only waits, holds things up.
// The cycles count from its issue.
type aluTiming struct {
	takes  int32  // until its wave may issue again
	holds  int32  // until its port is free
	side   int32  // until the unit beside the vector ALU is
	result uint16 // until a dependent instruction may issue, where there are interlocks; otherwise 0
	port   scoreboard.Port
}

// aluTimings has the timing of each shader.Row.
type aluTimings [shader.NumRows]aluTiming

// newALUTimings returns them for waves whose vector instructions take 1<<passShift passes.
func (p *parameters) newALUTimings(passShift uint8) (t aluTimings) {
	const notHeld = math.MinInt32
	period := int32(p.IssuePeriod)
	for row := range t {
		switch shader.Row(row).Kind() {
		case shader.VALU:
			finished := int32(p.aluCycles[row]) << passShift
			takes := finished
			if p.ports[row] == scoreboard.SideALU { // it holds the vector port only to issue
				takes = period << passShift
			}
			t[row] = aluTiming{takes: takes, holds: takes, side: max(finished, takes), port: scoreboard.VectorALU}
			if p.interlocks {
				t[row].result = uint16(finished + int32(p.ALU.Dependent))
			}
		case shader.SALU:
			t[row] = aluTiming{takes: period, holds: period, side: notHeld, port: scoreboard.Scalar}
		default:
			t[row] = aluTiming{takes: period, holds: notHeld, side: notHeld, port: scoreboard.NoPort}
		}
	}
	t[shader.SlowScalarRow].takes = int32(p.ALU.SlowScalar)
	return t
}

// cycles returns how long after an instruction its wave may issue the next. Of these instructions only s_nop has an Imm.
func (t *aluTiming) cycles(op *shader.Op, period sim.Cycles) sim.Cycles {
	return max(sim.Cycles(t.takes), sim.Cycles(op.Imm)*period)
}

// IssueALU is Issue for an instruction of the vector or scalar ALU, s_nop or s_waitcnt.
func (c *cluster) IssueALU(simd, position uint8, now sim.Cycles) {
	s := &c.simds[simd]
	w := s.waves[position%scoreboard.MaxWaves]
	if w.waitsOn != notWaiting {
		c.endWait(s, w)
	}
	if c.observed {
		c.observe(w, now)
	}
	op, p := w.op, c.parameters
	c.tally(w).countALU(op)
	c.issued++
	w.issued++

	t := &w.aluTimings[op.Row%shader.NumRows]
	after := now + t.cycles(op, s.Period)
	s.Free[t.port%scoreboard.NumPorts] = now + sim.Cycles(t.holds)
	s.Free[scoreboard.SideALU] = max(s.Free[scoreboard.SideALU], now+sim.Cycles(t.side))
	if p.interlocks {
		w.noteResult(t, now)
	}

	next := op.Next
	if p.waitsOnCounters[next.Row%shader.NumRows] || max(op.Carry, next.Carry) > p.codeLineShift {
		c.advance(w, next, now, after)
		return
	}
	// This is all that advance would do.
	w.op, w.earliest = next, after
	s.Set(position, max(after, w.operandsAt(next)), p.marks[next.Row%shader.NumRows]|runahead.Series(next))
}

// noteResult records when a vector instruction's result can be used.
func (w *wave) noteResult(t *aluTiming, now sim.Cycles) {
	if t.result != 0 {
		w.results[w.vectors%trackedResults] = now + sim.Cycles(t.result)
		w.vectors++
	}
}

// operandsAt returns when the result that an instruction reads can be used. Only RDNA notes those.
func (w *wave) operandsAt(op *shader.Op) sim.Cycles {
	if op.Producer == 0 {
		return 0
	}
	return w.results[(w.vectors-op.Producer)%trackedResults]
}
