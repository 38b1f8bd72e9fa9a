// Package matrixtime says how long matrix instructions take, which decides both their timing and their wait states.
package matrixtime

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// The figures below are those of AMD's matrix instruction calculator.

// Cycles returns how long a matrix instruction occupies the matrix unit.
func Cycles(has *isa.Features, m shader.MatrixShape) sim.Cycles {
	rates, rows := &has.Matrix, int(m.Rows)
	switch {
	case m.FactorBits == 64 && rows == 4:
		return sim.Cycles(rates.F64Cycles / 2)
	case m.FactorBits == 64:
		return sim.Cycles(rates.F64Cycles)
	case m.FactorBits < 32 && m.Blocks == 1:
		return narrowCycles(has, m)
	default:
		return sim.Cycles(rows * rates.RowCycles)
	}
}

// narrowCycles is Cycles for one block of factors that are narrower than f32.
func narrowCycles(has *isa.Features, m shader.MatrixShape) sim.Cycles {
	rows, least := int(m.Rows), has.Matrix.NarrowCycles
	width := 1 << (bits.Len8(m.FactorBits) - 1) // 6 bits go at the rate of 4, and xf32's 19 at that of 16
	if width == 4 {
		least = has.Matrix.FourBitCycles
	}
	work := rows * rows * int(m.Depth) * width
	if m.Sparse {
		work /= 2
	}
	return sim.Cycles(max(rows/16*least, work/has.Matrix.BitRate))
}
