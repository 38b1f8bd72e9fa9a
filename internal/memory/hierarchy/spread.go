package hierarchy

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/sim"
)

// spread deals consecutive blocks to n sets, channels or banks.
type spread struct {
	n, reciprocal uint64
	rotate        uint64 // multiplier of the hash; 0 deals plainly
}

// Each round of n blocks starts at a hashed place, so that a power-of-two stride
// does not camp on one channel, while a contiguous range is still dealt evenly.
const goldenRatio = 0x9e3779b97f4a7c15

func newSpread(n int, hashed bool) spread {
	s := spread{n: uint64(n), reciprocal: (1<<63 + uint64(n) - 1) / uint64(n)}
	if hashed {
		s.rotate = goldenRatio
	}
	return s
}

// of returns where a block goes, and in which round. It multiplies instead of dividing.
func (s *spread) of(block uint64) (place, round uint64) {
	round, _ = bits.Mul64(block<<1, s.reciprocal)
	place = block - round*s.n
	if int64(place) < 0 { // the reciprocal is rounded up
		round, place = round-1, place+s.n
	}
	start, _ := bits.Mul64(round*s.rotate, s.n)
	place += start
	return min(place, place-s.n), round
}

// pace is the time that a byte takes, in picoseconds with 16 fractional bits.
type pace uint64

const paceBits = 16

func paceOf(bytesPerSecond float64) pace {
	return pace(float64(sim.Second) * (1 << paceBits) / bytesPerSecond)
}

// time rounds up, so that no unit passes its peak, however small its requests.
func (p pace) time(n sim.Bytes) sim.Time {
	return sim.Time((uint64(n)*uint64(p) + 1<<paceBits - 1) >> paceBits)
}

// bus is a channel that carries both reads and writes.
type bus struct {
	Calendar
	writing bool
}

func buses(n int, service sim.Time) []bus {
	all := make([]bus, n)
	for i := range all {
		all[i].Calendar = NewCalendar(service)
	}
	return all
}

// turn returns the time that the bus loses before a request: cost, if it changes direction.
func (b *bus) turn(write bool, cost sim.Time) sim.Time {
	if b.writing == write {
		cost = 0
	}
	b.writing = write
	return cost
}
