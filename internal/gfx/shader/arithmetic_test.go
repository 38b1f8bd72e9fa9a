package shader

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// LLVM's expansions of v0 / v1, and of v[0:1] / v[2:3].
const (
	divide32 = "v_div_scale_f32 v2, s[4:5], v1, v1, v0; v_rcp_f32 v3, v2; v_div_scale_f32 v4, vcc, v0, v1, v0; " +
		"v_fma_f32 v5, -v2, v3, 1.0; v_fma_f32 v3, v5, v3, v3; v_mul_f32 v5, v4, v3; v_fma_f32 v6, -v2, v5, v4; " +
		"v_fma_f32 v5, v6, v3, v5; v_fma_f32 v2, -v2, v5, v4; v_div_fmas_f32 v2, v2, v3, v5; v_div_fixup_f32 v12, v2, v1, v0"
	divide64 = "v_div_scale_f64 v[4:5], s[4:5], v[2:3], v[2:3], v[0:1]; v_rcp_f64 v[6:7], v[4:5]; " +
		"v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0; v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]; " +
		"v_fma_f64 v[8:9], -v[4:5], v[6:7], 1.0; v_fma_f64 v[6:7], v[6:7], v[8:9], v[6:7]; " +
		"v_div_scale_f64 v[8:9], vcc, v[0:1], v[2:3], v[0:1]; v_mul_f64 v[10:11], v[8:9], v[6:7]; " +
		"v_fma_f64 v[4:5], -v[4:5], v[10:11], v[8:9]; v_div_fmas_f64 v[4:5], v[4:5], v[6:7], v[10:11]; " +
		"v_div_fixup_f64 v[12:13], v[4:5], v[2:3], v[0:1]"
)

func TestDivisionIsCorrectlyRounded(t *testing.T) {
	random := seeded()
	for _, n := range []number{f32, f64} {
		r, width := newRig(t).load(gfx900, pick(n, "", divide32, divide64)), n.registers()
		for range 10 * *trials {
			var operands [2][lanes.Max]uint64
			for i := range 2 * lanes.Max {
				x := awkward(random, n)
				operands[i/64][i%64], r.V[i/64*width][i%64] = x, uint32(x)
				if n == f64 {
					r.V[i/64*width+1][i%64] = uint32(x >> 32)
				}
			}
			r.run()
			for lane, a := range operands[0] {
				b, got := operands[1][lane], join(r.V[12][lane], r.V[13][lane])
				want := math.Float64bits(math.Float64frombits(a) / math.Float64frombits(b))
				if n == f32 {
					want = uint64(math.Float32bits(math.Float32frombits(uint32(a)) / math.Float32frombits(uint32(b))))
				}
				if got != want && (!n.IsNaN(got) || !n.IsNaN(want)) {
					t.Fatalf("%#x / %#x is %#x, and should be %#x", a, b, got, want)
				}
			}
		}
	}
}

func TestTranscendentalsAreWithinOneULP(t *testing.T) {
	random := seeded()
	anyPositive := func() float32 { return math.Float32frombits(0x00800000 + random.Uint32N(0x7e000000)) }
	within := func(limit float32) func() float32 {
		return func() float32 { return (2*random.Float32() - 1) * limit / float32(int(1)<<random.IntN(12)) }
	}
	for _, c := range []struct {
		name  string
		exact func(float64) float64
		draw  func() float32
	}{
		{"v_rcp_f32", func(x float64) float64 { return 1 / x }, anyPositive},
		{"v_rsq_f32", func(x float64) float64 { return math.Pow(x, -0.5) }, anyPositive},
		{"v_sqrt_f32", math.Sqrt, anyPositive},
		{"v_log_f32", math.Log2, anyPositive},
		{"v_log_f32", func(x float64) float64 { return math.Log1p(x-1) / math.Ln2 }, func() float32 { return 1 + within(0.9)() }},
		{"v_exp_f32", math.Exp2, within(125)},
		{"v_sin_f32", func(x float64) float64 { return math.Sin(2 * math.Pi * x) }, within(3)},
		{"v_cos_f32", func(x float64) float64 { return math.Cos(2 * math.Pi * x) }, within(3)},
	} {
		r, worst := newRig(t).load(gfx900, c.name+" v0, v2"), 0.0
		for range 3 * *trials {
			for lane := range r.V[2] {
				r.V[2][lane] = math.Float32bits(c.draw())
			}
			r.run()
			for lane, x := range r.V[2] {
				want := c.exact(float64(math.Float32frombits(x)))
				if _, exponent := math.Frexp(want); math.Abs(want) > 1e-14 || c.name == "v_rcp_f32" || c.name == "v_rsq_f32" {
					worst = max(worst, math.Abs(float64(math.Float32frombits(r.V[0][lane]))-want)/math.Ldexp(1, exponent-24))
				}
			}
		}
		assert.LessOrEqual(t, worst, 1.0, c.name)
		require.Positive(t, worst, "%s was not measured", c.name)
	}
}
