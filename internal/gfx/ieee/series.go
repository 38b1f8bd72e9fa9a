package ieee

import "math"

// Hardware promises its transcendentals only to 1 ULP of f32. Package math differs between hosts
// in the last bit, so these are Taylor series, good to 1e-10, in steps that AVX2 repeats exactly.

// The coefficients of each series, lowest power first.
var (
	// Exp2Series gives 2^x for |x| <= 1/2.
	Exp2Series = series(10, 1, func(last, n float64) float64 { return last * math.Ln2 / n })
	// Log2Series, in s², gives log2((1+s)/(1-s))/s for |s| <= 0.172.
	Log2Series = series(6, 2/math.Ln2, func(_, n float64) float64 { return 2 / math.Ln2 / (2*n + 1) })
	// SinSeries, in x², gives sin(2πx)/x for |x| <= 1/4.
	SinSeries = series(8, 2*math.Pi, func(last, n float64) float64 {
		return last * (-4 * math.Pi * math.Pi) / (2 * n * (2*n + 1))
	})
)

func series(terms int, first float64, next func(last, n float64) float64) []float64 {
	s := []float64{first}
	for n := 1; n < terms; n++ {
		s = append(s, next(s[n-1], float64(n)))
	}
	return s
}

func horner(coefficients []float64, x float64) float64 {
	sum := coefficients[len(coefficients)-1]
	for i := len(coefficients) - 2; i >= 0; i-- {
		sum = math.FMA(sum, x, coefficients[i])
	}
	return sum
}

// Exp2Limit is an exponent past the range of f32, in both directions.
const Exp2Limit = 200

// Exp2 returns 2^x, for a result that is then rounded to f32 or less.
func Exp2(x float64) float64 {
	x = max(-Exp2Limit, min(x, Exp2Limit))
	n := math.RoundToEven(x)
	return math.Ldexp(horner(Exp2Series, x-n), int(n))
}

// Log2Split is just over the square root of 1/2, in f32. Log2 reduces its argument to between this and twice this.
const Log2Split = 0x1.6a09e8p-1

// Log2 returns the base 2 logarithm.
func Log2(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	case math.IsInf(x, 1):
		return x
	}
	m, n := math.Frexp(x)
	if m < Log2Split {
		m, n = m+m, n-1
	}
	s := (m - 1) / (m + 1)
	return math.FMA(horner(Log2Series, s*s), s, float64(n))
}

// SinTurns returns sin(2πx).
func SinTurns(x float64) float64 {
	if x == 0 {
		return x
	}
	x -= math.RoundToEven(x)
	return quarterSine(math.Copysign(min(math.Abs(x), 0.5-math.Abs(x)), x))
}

// CosTurns returns cos(2πx).
func CosTurns(x float64) float64 { return quarterSine(0.25 - math.Abs(x-math.RoundToEven(x))) }

func quarterSine(x float64) float64 { return horner(SinSeries, x*x) * x }

// Rsq32 returns 1/sqrt(x) within 1 ULP of f32: the quotient in f32, corrected for both its roundings.
func Rsq32(x float64) float64 {
	root := float64(float32(math.Sqrt(x)))
	y := float64(float32(1 / root))
	if !(x > 0) || math.IsInf(x, 1) {
		return y
	}
	fma := func(a, b, c float64) float64 { return F32.Float(F32.FMA(a, b, c, Nearest)) }
	rootError := float64(float32(fma(-root, root, x) * y))
	return fma(fma(rootError, -0.5*y, fma(-root, y, 1)), y, y)
}
