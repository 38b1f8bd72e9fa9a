package sim

import (
	"math"
	"math/bits"
)

// Time is an instant or a duration, in picoseconds.
type Time int64

// Durations.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond

	// Forever is later than any event, yet safe to add a duration to.
	Forever Time = math.MaxInt64 / 2
)

// Nanoseconds rounds t down to whole nanoseconds, the unit of every CSV timestamp.
func (t Time) Nanoseconds() int64 { return int64(t / Nanosecond) }

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// Cycles is an instant or a duration, in periods of a Clock.
type Cycles int64

// Bytes is a size.
type Bytes uint64

// Sizes.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// RoundUp returns the least multiple of unit that is at least b.
func (b Bytes) RoundUp(unit Bytes) Bytes { return (b + unit - 1) / unit * unit }

// Log2 returns the exponent of a power of two.
func (b Bytes) Log2() uint8 { return uint8(bits.TrailingZeros64(uint64(b))) }

// Rate is a bandwidth in bytes per second.
type Rate uint64

// GBps is 10^9 bytes per second.
const GBps Rate = 1e9

// Time returns how long n bytes take at this rate, to the nearest picosecond.
func (r Rate) Time(n Bytes) Time { return Time(float64(n)*float64(Second)/float64(r) + 0.5) }

// Freq is a frequency in hertz.
type Freq uint64

// MHz is 10^6 hertz.
const MHz Freq = 1e6

// Clock converts between cycles and time. Cycle 0 begins at time 0.
type Clock struct {
	freq Freq
	// period is in picoseconds with 32 fractional bits, so that a conversion is one multiply.
	period uint64
}

// NewClock returns a clock of at least 1 kHz.
func NewClock(f Freq) Clock {
	hi, lo := bits.Mul64(uint64(Second), 1<<32)
	period, rest := bits.Div64(hi, lo, uint64(f))
	if rest != 0 {
		period++
	}
	return Clock{f, period}
}

// Freq returns the clock's frequency.
func (c Clock) Freq() Freq { return c.freq }

// Time returns when cycle n begins, which is also how long n cycles take.
func (c Clock) Time(n Cycles) Time {
	hi, lo := bits.Mul64(uint64(n), c.period)
	return Time(hi<<32 | lo>>32)
}

// Cycle returns the first cycle that begins at or after t.
func (c Clock) Cycle(t Time) Cycles {
	n, rest := bits.Div64(uint64(t)>>32, uint64(t)<<32, c.period)
	if rest != 0 {
		n++
	}
	return Cycles(n)
}
