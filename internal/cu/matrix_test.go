package cu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// AMD's matrix instruction calculator gives each instruction's cycles, and whether and when vector instructions may join it.
func TestMatrixAndVectorInstructionsOverlapOnlyWhereAMDSaysSo(t *testing.T) {
	const cdnaVector, rdnaVector = 7 * 4, 7 * 1
	for _, c := range []struct {
		preset, kernel string
		cycles         float64
	}{
		{"mi100", "mix_f16", 8 + cdnaVector},
		{"mi210", "mix_f16", 64},
		{"mi210", "mix_f32", 32},
		{"mi210", "mix_f64", 32 + cdnaVector},
		{"mi300x", "mix_f16", 32},
		{"mi300x", "mix_xf32", 32},
		{"mi300x", "mix_sparse", 8 + cdnaVector},
		{"mi300x", "mix_f32", 32 + cdnaVector},
		{"mi300x", "mix_f64", 32 + cdnaVector},
		{"rx7900xtx", "mix_f16", 32 + rdnaVector},
	} {
		r := newRig(t, c.preset, timed).load("matrix")
		// Each of four SIMDs has two waves, so that one could fill any gap that the other leaves.
		s := shape{groups: 1, items: 8 * r.gpu.Target.DefaultWaveSize()}
		assert.InEpsilon(t, c.cycles, r.perRound(c.kernel, s, 8)/steps/2, 0.02, "%s %s", c.preset, c.kernel)
	}
}

func TestLongMatrixWorkWarnsThatHardwareWouldThrottle(t *testing.T) {
	r := newRig(t, "mi300x", timed, append([]string{"gpu.clock=20MHz"}, oneCU...)...).load("matrix")
	const roundsInAMillisecond = 20_000/(steps*32) + 1
	r.cycles("mix_f16", shape{groups: 1, items: 64}, 2*roundsInAMillisecond) // one SIMD of four
	r.cycles("mix_f16", shape{groups: 1, items: 256}, roundsInAMillisecond/2)
	assert.Empty(t, r.warnings)
	r.cycles("mix_f16", shape{groups: 1, items: 256}, roundsInAMillisecond/2)
	assert.Len(t, r.warnings, 1)
}

func TestEachMatrixKeyScalesItsOwnType(t *testing.T) {
	for _, c := range []struct {
		setting, kernel string
		cycles          float64
	}{
		{"gpu.matrix.f16=0.5", "mix_f16", 64},
		{"gpu.matrix.f32=0.5", "mix_f16", 32},
		{"gpu.matrix.f32=2", "mix_f32", 16 + 7*4},
		{"gpu.matrix.f64=0.25", "mix_f64", 128 + 7*4},
	} {
		r := newRig(t, "mi300x", timed, c.setting).load("matrix")
		assert.InEpsilon(t, c.cycles, r.perRound(c.kernel, shape{groups: 1, items: 512}, 8)/steps/2, 0.02, c.setting)
	}
}
