// Package ieee is the floating-point arithmetic of instructions, with the same results on every
// host. Values are held in float64, which represents those of every format exactly.
package ieee

import (
	"math"
	"math/big"
	"math/bits"
)

// Format is a binary floating-point format.
type Format struct {
	Bits, Mantissa, Bias int
	Specials             Specials
}

// Specials says which of a format's encodings are not numbers.
type Specials uint8

// The choices. Only the first has infinities.
const (
	InfAndNaN Specials = iota
	NaNForMinusZero
	NaNForLargest // of either sign
	NoSpecials
)

// The formats. The small ones are named for the bits of their exponent and mantissa.
// They are the Open Compute Project's, except for the FNUZ pair of gfx942.
var (
	F16  = &Format{16, 10, 15, InfAndNaN}
	BF16 = &Format{16, 7, 127, InfAndNaN}
	F32  = &Format{32, 23, 127, InfAndNaN}
	F64  = &Format{64, 52, 1023, InfAndNaN}

	E4M3FNUZ = &Format{8, 3, 8, NaNForMinusZero}
	E5M2FNUZ = &Format{8, 2, 16, NaNForMinusZero}
	E4M3     = &Format{8, 3, 7, NaNForLargest}
	E5M2     = &Format{8, 2, 15, InfAndNaN}
	E2M3     = &Format{6, 3, 1, NoSpecials}
	E3M2     = &Format{6, 2, 3, NoSpecials}
	E2M1     = &Format{4, 1, 1, NoSpecials}
)

// Rounding is a direction, numbered as in the MODE register, to which Saturate may be added.
type Rounding uint8

// The roundings.
const (
	Nearest Rounding = iota
	Up
	Down
	TowardZero
	Saturate // an overflow gives the largest finite value
)

// Sign returns the sign bit.
func (f *Format) Sign() uint64 { return 1 << (f.Bits - 1) }

// Inf returns positive infinity, which is also the mask of the exponent.
func (f *Format) Inf() uint64 { return f.Sign() - 1<<f.Mantissa }

// Quiet returns the bit that tells a quiet NaN from a signalling one.
func (f *Format) Quiet() uint64 { return 1 << (f.Mantissa - 1) }

// NaN returns the result of an invalid operation. A format that has no NaN gives its most negative number.
func (f *Format) NaN() uint64 {
	switch f.Specials {
	case InfAndNaN:
		return f.Sign() | f.Inf() | f.Quiet()
	case NaNForMinusZero:
		return f.Sign()
	}
	return 2*f.Sign() - 1
}

// Largest returns the largest finite number.
func (f *Format) Largest() uint64 {
	switch f.Specials {
	case InfAndNaN:
		return f.Inf() - 1
	case NaNForLargest:
		return f.Sign() - 2
	}
	return f.Sign() - 1
}

// IsNaN reports whether the low bits of x are a NaN.
func (f *Format) IsNaN(x uint64) bool {
	switch magnitude := x & (f.Sign() - 1); f.Specials {
	case InfAndNaN:
		return magnitude > f.Inf()
	case NaNForMinusZero:
		return magnitude == 0 && x&f.Sign() != 0
	default:
		return magnitude > f.Largest()
	}
}

// Exponent returns the biased exponent of x.
func (f *Format) Exponent(x uint64) int { return int(x & f.Inf() >> f.Mantissa) }

// Flush turns a denormal into zero of the same sign.
func (f *Format) Flush(x uint64) uint64 {
	if x&f.Inf() == 0 {
		return x & f.Sign()
	}
	return x
}

// Float returns the value of the low bits of x. A NaN keeps its payload.
func (f *Format) Float(x uint64) float64 {
	if f == F64 {
		return math.Float64frombits(x)
	}
	sign, fraction := x&f.Sign()<<(64-f.Bits), x&(1<<f.Mantissa-1)
	exponent := f.Exponent(x) - f.Bias + F64.Bias
	switch {
	case f.Specials != InfAndNaN && f.IsNaN(x):
		return math.Float64frombits(F64.NaN())
	case f.Specials == InfAndNaN && x&f.Inf() == f.Inf():
		exponent = 2047
	case x&f.Inf() == 0:
		unit := math.Float64frombits(sign | uint64(exponent+1-f.Mantissa)<<52)
		return float64(fraction) * unit
	}
	return math.Float64frombits(sign | uint64(exponent)<<52 | fraction<<(52-f.Mantissa))
}

// Round returns v in the format. A NaN becomes quiet and keeps the top of its payload.
func (f *Format) Round(v float64, r Rounding) uint64 {
	if f == F32 && r == Nearest && !math.IsNaN(v) {
		return uint64(math.Float32bits(float32(v)))
	}
	return f.Scale(v, 0, r)
}

// Scale returns v times 2 to the n, rounded once.
func (f *Format) Scale(v float64, n int, r Rounding) uint64 {
	x := math.Float64bits(v)
	negative := x >> 63
	fraction := x & (1<<52 - 1)
	exponent := F64.Exponent(x)
	switch {
	case exponent == 0:
		return f.round(negative, fraction, n-1074, r)
	case exponent < 2047:
		return f.round(negative, fraction|1<<52, n+exponent-1075, r)
	case f.Specials != InfAndNaN && fraction == 0:
		return f.round(negative, 1, 2047, r)
	case f.Specials != InfAndNaN:
		return f.NaN()
	case fraction != 0:
		fraction = fraction>>(52-f.Mantissa) | f.Quiet()
	}
	return negative*f.Sign() | f.Inf() | fraction
}

// round encodes significand times 2 to the exponent, with a sign.
func (f *Format) round(negative, significand uint64, exponent int, r Rounding) uint64 {
	direction := r &^ Saturate
	away := direction == Up && negative == 0 || direction == Down && negative == 1
	var magnitude uint64
	if significand != 0 {
		zeros := bits.LeadingZeros64(significand)
		significand <<= zeros
		biased := min(exponent-zeros+63+f.Bias, 1<<(f.Bits-1-f.Mantissa))
		dropped := 63 - f.Mantissa + max(1-biased, 0)
		kept, rest := significand>>dropped, uint64(1)
		if dropped <= 64 {
			rest = significand << (64 - dropped)
		}
		if away && rest != 0 || direction == Nearest && rest > 1<<63-kept&1 {
			kept++
		}
		// The leading one of a normal number carries into the exponent.
		magnitude = uint64(max(biased-1, 0))<<f.Mantissa + kept
	}
	largest := f.Largest()
	switch {
	case magnitude == 0 && f.Specials == NaNForMinusZero:
		return 0
	case magnitude <= largest:
	case r&Saturate != 0 || direction != Nearest && !away || f.Specials == NoSpecials:
		magnitude = largest
	default:
		magnitude = largest + 1 // infinity, or else a NaN
	}
	return negative*f.Sign() | magnitude
}

// Propagate returns the first NaN of a, b and c, made quiet, or else the NaN of an invalid operation.
func (f *Format) Propagate(a, b, c float64) uint64 {
	for _, v := range [...]float64{a, b, c} {
		if math.IsNaN(v) {
			return f.Round(v, Nearest)
		}
	}
	return f.NaN()
}

// Add returns a+b.
func (f *Format) Add(a, b float64, r Rounding) uint64 { return f.FMA(a, 1, b, r) }

// Mul returns a*b.
func (f *Format) Mul(a, b float64, r Rounding) uint64 {
	// Adding a zero of the product's own sign changes nothing, in any direction.
	return f.FMA(a, b, math.Float64frombits((math.Float64bits(a)^math.Float64bits(b))&(1<<63)), r)
}

// FMA returns a*b+c, rounded once. The operands must fit the format, or f32 if it is narrower.
func (f *Format) FMA(a, b, c float64, r Rounding) uint64 {
	if f == F32 && r == Nearest {
		// Rounding twice is harmless, unless the first gives a tie or the second a denormal.
		const dropped = 1<<29 - 1
		if sum := math.FMA(a, b, c); math.Abs(sum) >= 0x1p-126 && math.Float64bits(sum)&dropped != dropped/2+1 {
			return uint64(math.Float32bits(float32(sum)))
		}
	}
	return f.ScaledFMA(a, b, c, 0, r)
}

// ScaledFMA returns a*b+c times 2 to the n, rounded once.
func (f *Format) ScaledFMA(a, b, c float64, n int, r Rounding) uint64 {
	sum := math.FMA(a, b, c)
	switch {
	case math.IsNaN(sum):
		return f.Propagate(a, b, c)
	case math.IsInf(a, 0) || math.IsInf(b, 0) || math.IsInf(c, 0):
		return f.Round(sum, r)
	case f == F64 && n == 0 && r == Nearest:
		return math.Float64bits(sum)
	case f == F64:
		if x, ok := exactFMA(a, b, c, n, r); ok {
			return x
		}
	default:
		sum = roundToOdd(float64(a*b), c, sum)
	}
	if sum == 0 && r&^Saturate == Down {
		sum = -math.FMA(-a, b, -c) // opposite values cancel to -0
	}
	if n == 0 {
		return f.Round(sum, r)
	}
	return f.Scale(sum, n, r)
}

// roundToOdd marks the last bit of sum, which is x+y rounded, if that was inexact. Rounding it
// again to a narrower format then gives what rounding the exact sum would.
func roundToOdd(x, y, sum float64) float64 {
	part := sum - x
	lost := (x - (sum - part)) + (y - part)
	if lost == 0 {
		return sum
	}
	raw := math.Float64bits(sum)
	return math.Float64frombits((raw - (raw^math.Float64bits(lost))>>63) | 1)
}

// exactFMA is ScaledFMA in f64, for finite operands. It declines a sum of exactly zero. Only
// directed rounding and division at the ends of the range come here, so it may allocate.
func exactFMA(a, b, c float64, n int, r Rounding) (uint64, bool) {
	product := new(big.Float).SetPrec(106).Mul(big.NewFloat(a), big.NewFloat(b))
	sum := new(big.Float).SetPrec(64).SetMode(big.ToZero).Add(product, big.NewFloat(c))
	if sum.Sign() == 0 {
		return 0, false
	}
	var negative, sticky uint64
	if sum.Signbit() {
		negative = 1
	}
	if sum.Acc() != big.Exact {
		sticky = 1
	}
	exponent := sum.MantExp(sum)
	significand, _ := sum.SetMantExp(sum.Abs(sum), 64).Uint64()
	return F64.round(negative, significand|sticky, exponent-64+n, r), true
}
