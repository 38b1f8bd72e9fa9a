package shader

import "github.com/gfxsim/gfxsim/internal/gfx/ieee"

// The fields of Wave.Mode. Those for rounding and denormals have a twin two bits up, for f16 and f64.
const (
	modeRound       = 3 << 0
	modeDenormalIn  = 1 << 4 // denormal sources are kept
	modeDenormalOut = 1 << 5
	modeDX10Clamp   = 1 << 8 // clamp turns a NaN into zero
	modeIEEE        = 1 << 9
	modeF16Overflow = 1 << 23 // an overflow gives the largest finite value
	modeIndexing    = 1 << 27 // gfx8 and gfx9: M0 offsets VGPR numbers
	modeSkip        = 1 << 28
	modeStackShift  = 29 // where the depth of the fork and join stack is
)

// number is the type of a routine's operand. The zero value is no operand.
type number struct {
	bits         int
	*ieee.Format // nil for an integer
}

var (
	b16, b32, b64 = number{bits: 16}, number{bits: 32}, number{bits: 64}
	f16, f32, f64 = number{16, ieee.F16}, number{32, ieee.F32}, number{64, ieee.F64}
)

func (n number) isFloat() bool { return n.Format != nil }

func (n number) registers() int { return (n.bits + 31) / 32 }

// modeField returns the twin of a rounding or denormal field that governs the format.
func (n number) modeField(field uint32) uint32 {
	if n.bits == 32 {
		return field
	}
	return field << 2
}

// roundingFields returns the bits of the mode that decide how a result is rounded.
func (n number) roundingFields() uint32 {
	if n.bits == 16 {
		return n.modeField(modeRound) | modeF16Overflow
	}
	return n.modeField(modeRound)
}

func (n number) rounding(mode uint32) ieee.Rounding {
	mode &= n.roundingFields()
	r := ieee.Rounding((mode | mode>>2) & modeRound)
	if mode&modeF16Overflow != 0 {
		r |= ieee.Saturate
	}
	return r
}

// pick returns the one of three values that goes with the width.
func pick[T any](n number, for16, for32, for64 T) T {
	switch n.bits {
	case 16:
		return for16
	case 32:
		return for32
	}
	return for64
}
