package cu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/matrixtime"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// The cycles are those of AMD's matrix instruction calculator.
func TestAProductTakesItsDocumentedCycles(t *testing.T) {
	for _, c := range []struct {
		target                    isa.Target
		rows, depth, blocks, bits uint8
		cycles                    int
	}{
		{isa.GFX908, 16, 16, 1, 16, 32},
		{isa.GFX90A, 32, 8, 1, 8, 64},
		{isa.GFX942, 16, 16, 1, 16, 16},
		{isa.GFX942, 32, 8, 1, 16, 32},
		{isa.GFX942, 32, 2, 1, 32, 64},
		{isa.GFX942, 16, 4, 4, 16, 32},
		{isa.GFX942, 4, 1, 16, 32, 8},
		{isa.GFX942, 4, 4, 4, 64, 16},
		{isa.GFX942, 16, 32, 1, 8, 16},
		{isa.GFX950, 16, 16, 1, 16, 16}, // table 28 of the CDNA4 manual
		{isa.GFX950, 32, 16, 1, 16, 32},
		{isa.GFX950, 16, 128, 1, 8, 32},
		{isa.GFX950, 16, 128, 1, 6, 16},
		{isa.GFX950, 32, 64, 1, 8, 64},
		{isa.GFX950, 32, 64, 1, 4, 32},
		{isa.GFX950, 16, 4, 1, 64, 64},
		{isa.GFX1100, 16, 16, 1, 16, 32},
		{isa.GFX1100, 16, 16, 1, 4, 16},
		{isa.GFX1201, 16, 16, 1, 16, 16},
		{isa.GFX1201, 16, 16, 1, 8, 8},
		{isa.GFX1201, 16, 16, 1, 4, 8},
		{isa.GFX1201, 16, 32, 1, 4, 8},
	} {
		shape := shader.MatrixShape{Rows: c.rows, Depth: c.depth, Blocks: c.blocks, FactorBits: c.bits}
		assert.EqualValues(t, c.cycles, matrixtime.Cycles(c.target.Features(), shape), "%+v", c)
	}
}
