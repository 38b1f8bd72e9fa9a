package cu

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/matrixtime"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
	"math"
)

// issueMatrix gives a wave's next instruction to the matrix unit, and returns when the wave may issue again.
func (c *cluster) issueMatrix(s *simd, w *wave, now sim.Cycles) sim.Cycles {
	busy, holds := matrixtime.Cycles(c.has, w.op.Shape), matrixHoldsVALU(c.has, w.op.Shape)
	if speed := c.matrixSpeed(w.op.Shape); speed != 1 {
		scaled := sim.Cycles(math.Ceil(float64(busy) / speed))
		if sharesVALU(c.has, w.op.Shape) {
			holds = scaled
		}
		busy, holds = scaled, min(holds, scaled)
	}
	c.tally(w).countMatrix(w.op, busy)
	s.Free[scoreboard.SideALU] = now + max(busy, c.IssuePeriod)
	s.Free[scoreboard.VectorALU] = now + max(holds, c.IssuePeriod)
	if c.has.Matrix.OnVALU {
		return s.Free[scoreboard.VectorALU]
	}
	return now + c.IssuePeriod
}

// matrixSpeed returns how many times as fast as the target's the machine's unit is for an instruction.
func (c *Config) matrixSpeed(m shader.MatrixShape) float64 {
	switch bits := m.FactorBits; {
	case bits > 32:
		return c.Matrix.F64
	case bits > 16:
		return c.Matrix.F32
	case bits > 8:
		return c.Matrix.F16
	case bits > 6:
		return c.Matrix.F8
	}
	return c.Matrix.F4
}

// matrixHoldsVALU returns how long a matrix instruction keeps vector instructions, of any wave, from issuing.
func matrixHoldsVALU(has *isa.Features, m shader.MatrixShape) sim.Cycles {
	switch {
	case sharesVALU(has, m):
		return matrixtime.Cycles(has, m)
	case m.Sparse:
		return sim.Cycles(has.Matrix.SparseIssueCycles)
	default:
		return sim.Cycles(has.Matrix.IssueCycles)
	}
}

// sharesVALU reports whether a matrix instruction keeps vector ones out until it ends.
func sharesVALU(has *isa.Features, m shader.MatrixShape) bool {
	return has.Matrix.OnVALU || m.FactorBits == 64 || m.FactorBits == 32 && has.Matrix.F32OnVALU
}
