package ieee

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/x448/float16"
)

func TestF16AgreesWithPackageFloat16(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for x := range uint64(1 << 16) {
		if F16.IsNaN(x) != float16.Frombits(uint16(x)).IsNaN() {
			t.Fatalf("%#x is taken for the wrong kind of value", x)
		}
		if F16.IsNaN(x) {
			continue
		}
		v := float16.Frombits(uint16(x)).Float32()
		near := math.Float32frombits(math.Float32bits(v) + random.Uint32N(5)<<11 + random.Uint32N(2))
		if F16.Float(x) != float64(v) || !math.IsNaN(float64(near)) && F16.Round(float64(near), Nearest) != uint64(float16.Fromfloat32(near).Bits()) {
			t.Fatalf("%#x, or %g near it, converts wrongly", x, near)
		}
	}
}

func TestSmallFormats(t *testing.T) {
	// The largest value, the least normal and the least denormal, from the CDNA3 and CDNA4 manuals.
	for f, want := range map[*Format][]float64{
		E4M3FNUZ: {240, 0x1p-7, 0x1p-10}, E5M2FNUZ: {57344, 0x1p-15, 0x1p-17},
		E4M3: {448, 0x1p-6, 0x1p-9}, E5M2: {57344, 0x1p-14, 0x1p-16},
		E2M3: {7.5, 1, 0.125}, E3M2: {28, 0.25, 0.0625}, E2M1: {6, 1, 0.5},
	} {
		assert.Equal(t, want, []float64{f.Float(f.Largest()), f.Float(1 << f.Mantissa), f.Float(1)})
		for x := range uint64(1) << f.Bits {
			back := f.Round(f.Float(x), Nearest)
			require.True(t, back == x || f.IsNaN(x) && f.IsNaN(back), "%v: %#x", f, x)
		}
	}
}

// A result must be on the right side of the exact value, with no number of the format between the two.
func TestFMARoundsOnceInEveryDirection(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	exact := func(v float64) *big.Float { return new(big.Float).SetPrec(4400).SetFloat64(v) }
	for _, f := range []*Format{F16, F32, F64} {
		draw := func() float64 {
			spread := []int{2, f.Mantissa, f.Bias}[random.IntN(3)]
			exponent := max(f.Bias+random.IntN(2*spread)-spread, 0)
			return f.Float(random.Uint64()<<random.IntN(f.Mantissa)&^f.Inf() | uint64(exponent)<<f.Mantissa)
		}
		for range 5000 {
			a, b, c := draw(), draw(), draw()
			sum := exact(a)
			sum.Add(sum.Mul(sum, exact(b)), exact(c))
			if sum.Sign() == 0 {
				continue
			}
			inner, outer := f.FMA(a, b, c, TowardZero), f.FMA(a, b, c, Up)
			other := f.FMA(a, b, c, Down)
			if sum.Sign() < 0 {
				outer, other = other, outer
			}
			below, above := exact(f.Float(inner)), exact(f.Float(outer))
			below.Abs(below.Sub(sum, below))
			above.Abs(above.Sub(above, sum))
			brackets := exact(f.Float(inner)).Cmp(sum)*sum.Sign() <= 0 && exact(f.Float(outer)).Cmp(sum)*sum.Sign() >= 0
			nearest := inner
			if order := above.Cmp(below); order < 0 || order == 0 && inner&1 == 1 {
				nearest = outer
			}
			overflows := math.IsInf(f.Float(outer), 0)
			if !brackets || other != inner || outer-inner != uint64(below.Sign()) || !overflows && f.FMA(a, b, c, Nearest) != nearest {
				t.Fatalf("%g * %g + %g in %d bits rounds to %#x and %#x", a, b, c, f.Bits, inner, outer)
			}
		}
	}
}
