package sampling

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// work counts what waves did. The counts are the same with and without the timing model.
type work [numFeatures]float64

const (
	instructions = iota
	vectorAccesses
	ldsAccesses
	matrixProducts
	cacheLines
	remoteLines
	numFeatures
)

func workOf(c *sim.Counters, u *shader.Usage) work {
	return work{
		instructions:   float64(c[sim.Insts]),
		vectorAccesses: float64(c[sim.InstsVMEMRead] + c[sim.InstsVMEMWrite]),
		ldsAccesses:    float64(c[sim.InstsLDS]),
		matrixProducts: float64(c[sim.InstsMFMA]),
		cacheLines:     float64(u.Lines),
		remoteLines:    float64(u.RemoteLines),
	}
}

// plus returns w + factor * other.
func (w work) plus(factor float64, other work) work {
	for i := range w {
		w[i] += float64(factor * other[i]) // the conversion forbids fusing, which only some hosts do
	}
	return w
}

// effort is about what it costs to time the work, in instructions.
func (w work) effort() float64 { return w[instructions] + w[cacheLines] }

// load is the unit in which a gap is charged: instructions, and what cache lines take of a CU's time beside them.
// With it a stretch can stand for work that has somewhat more or fewer lines for each instruction.
func (w work) load() float64 { return w[instructions] + float64(lineLoad*w[cacheLines]) }

const lineLoad = 4

// shift is distance, over the units that bear much of the load in either work: memory, LDS or the matrix unit.
func (w work) shift(other work) (largest float64) {
	const much = 0.25
	w, other = w.mix(), other.mix()
	for feature, weight := range (work{cacheLines: lineLoad, ldsAccesses: 1, matrixProducts: 1}) {
		if weight*w[feature] > much*w.load() || weight*other[feature] > much*other.load() {
			largest = max(largest, difference(w[feature], other[feature]))
		}
	}
	return largest
}

// mix returns the work of an average instruction.
func (w work) mix() work { return work{}.plus(1/max(w[instructions], 1), w) }

// distance returns the largest relative difference in any feature, from 0 to 1.
func (w work) distance(other work) (largest float64) {
	// A feature that is this rare for an instruction cannot matter much, however it changes.
	const rare = 0.01
	floor := rare * max(w[instructions], other[instructions], math.SmallestNonzeroFloat32)
	for i := range w {
		largest = max(largest, math.Abs(w[i]-other[i])/max(w[i], other[i], floor))
	}
	return largest
}

// difference returns how far apart two positive numbers are, as a share of the larger.
func difference(a, b float64) float64 {
	if a == b {
		return 0
	}
	return math.Abs(a-b) / max(a, b)
}

// scaleTimed sets the counters that only the timing model counts to a multiple of some that it counted.
func scaleTimed(c, measured *sim.Counters, factor float64) {
	for i := range sim.NumCounters {
		if i.Info().Timed {
			c[i] = uint64(math.Round(float64(measured[i]) * factor))
		}
	}
}
