package sampling

import (
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/gfxsim/gfxsim/sim"
)

const (
	// agreement is how closely the times of repeats must agree.
	agreement = 0.02
	// alike is the distance within which two launches did the same work.
	alike = 0.1
	// leastBound is the error bound of an estimate from samples that agree exactly.
	leastBound = 0.015
	// jitter is how much chance, such as meeting a DRAM refresh, adds to the bound of any launch.
	jitter = 50 * sim.Nanosecond

	longestGap   = 64 // launches between two that are timed
	keptSamples  = 24
	blendedCount = 4 // of the samples that an estimate averages
	maxKinds     = 1 << 15
)

// sample is a launch that was timed, alone on its GPU.
type sample struct {
	work     work
	waves    int
	duration float64 // picoseconds, from its first workgroup to the end of its release fence
	bound    float64 // relative, if only stretches of it were timed
	counters sim.Counters
	skips    uint64 // its GPU's count of them, when it was taken
	// stale marks one that later ones have shown not to be typical, such as a first launch on cold caches.
	stale bool
	// sufficient marks one that needs no repeat: it was costly, and so long that cold caches cannot have mattered.
	sufficient bool
}

// history is the timed launches of one kind, and how well each predicted the next.
type history struct {
	samples []*sample // the latest last
	timed   int       // ever
	// noise is the recent root mean square of the relative error with which a timed launch was predicted.
	noise float64
	// gap is how many launches may go untimed after a timed one; skipped is how many have.
	gap, skipped int
}

// estimate is what a launch is taken to have taken.
type estimate struct {
	duration, bound float64 // picoseconds
	distance        float64 // from the nearest sample
	from            *sample
}

// estimate averages the latest of the samples that are nearest to some work. There must be a sample.
func (h *history) estimate(w work, waves int) estimate {
	e := estimate{distance: math.Inf(1)}
	for _, s := range h.samples {
		e.distance = min(e.distance, w.distance(s.work))
	}
	const slack = 0.02
	var count, inherited float64
	for _, s := range slices.Backward(h.samples) {
		if count == blendedCount || w.distance(s.work) > e.distance+slack || s.stale && count > 0 {
			continue
		}
		if count++; e.from == nil {
			e.from = s
		}
		// Waves that run side by side add no time.
		perWave := w[instructions] / float64(waves) / max(s.work[instructions]/float64(s.waves), 1)
		e.duration += s.duration * perWave
		inherited += s.bound
	}
	e.duration /= count
	// At worst the time follows the feature that differs most, or does not change at all.
	unlike := e.distance / max(1-e.distance, leastBound)
	e.bound = e.duration*(max(leastBound, 2*h.noise)+inherited/count+unlike) + float64(jitter)
	return e
}

// add notes a timed launch, and decides how long to trust the samples.
func (h *history) add(s *sample) {
	h.timed++
	h.skipped = 0
	if h.timed > 1 {
		h.compare(s)
	}
	if len(h.samples) == keptSamples { // the oldest that is like the new one makes room, so that rare kinds stay
		i := slices.IndexFunc(h.samples[:keptSamples-blendedCount], func(old *sample) bool { return old.work.distance(s.work) < alike })
		h.samples = slices.Delete(h.samples, max(i, 0), max(i, 0)+1)
	}
	h.samples = append(h.samples, s)
}

// compare compares a timed launch with what would have been estimated for it.
func (h *history) compare(s *sample) {
	e := h.estimate(s.work, s.waves)
	miss := difference(e.duration, s.duration)
	const warmUps, weight = 2, 0.25
	switch {
	case e.distance > alike && h.timed > warmUps+1: // new work says nothing of how well known work is predicted
	case h.timed <= warmUps+1 && h.gap == 0: // the first launches say nothing of the noise once caches are warm
		h.noise = miss
		if miss > agreement && h.timed == warmUps {
			first := *h.samples[0] // another history may share it
			first.stale, h.samples[0] = true, &first
		}
	default:
		h.noise = math.Sqrt(float64((1-weight)*h.noise*h.noise) + float64(weight*miss*miss))
	}
	// The error of a total falls with the root of the number of samples, so noisier launches are timed more often.
	steadiness := agreement / h.noise
	allowed := min(longestGap, longestGap*steadiness*steadiness)
	const enoughForAMean = 6
	if e.distance > alike || h.noise > agreement+s.bound/2 && h.timed < enoughForAMean {
		allowed = 0
	}
	h.gap = min(2*h.gap+1, int(allowed))
}

// settled reports whether the samples are good enough to stand for a launch of the same work, for good.
// Cheap launches get more samples, but only until any launch is skipped: they would then find caches that it had not disturbed.
func (h *history) settled(w work, skips uint64) bool {
	const cheap = 300_000 // the effort at which more samples than two are worth having
	if h.timed == 0 {
		return false
	}
	last := h.samples[len(h.samples)-1]
	if last.sufficient || h.timed >= 2*blendedCount {
		return true
	}
	return h.gap > 0 && (h.timed > blendedCount || w.effort() > cheap || last.skips != skips)
}

// holdsForAnyArguments reports whether a history of similar launches may stand for one that is replayed, and so never timed again.
// Either arguments hardly matter, or there are so many sets of them that their differences average out.
func (h *history) holdsForAnyArguments() bool {
	const many = 64
	return h.noise <= agreement && h.timed > blendedCount || h.noise <= alike && h.timed > many
}

// maySkip reports whether the next launch may go untimed.
func (h *history) maySkip() bool {
	// The gaps vary, lest they keep in step with a program's own period.
	return h.skipped < h.gap-h.gap*(h.timed*h.timed%7)/16
}

// drifted makes the next launches be timed.
func (h *history) drifted() { h.gap = 0 }

// similarKey groups the launches of one shape whose grids are about as large.
type similarKey struct {
	Shape
	fences fences
	size   int
}

// repeatKey groups those that also have the same grid and arguments.
type repeatKey struct {
	Shape
	grid      [3]uint32
	arguments xxh3.Uint128
}

// repeats are launches with the same arguments.
type repeats struct {
	histories [numFences]history
	latest    *sample // with any fences, or nil
	recordings
}

// add notes a timed launch. A long one also counts for those with other fences.
func (r *repeats) add(f fences, s *sample) {
	const long = 300 * sim.Microsecond
	r.latest = s
	for i := range r.histories {
		if fences(i) == f || s.duration > float64(long) {
			r.histories[i].add(s)
		}
	}
}

// histories finds a launch's history.
type histories struct {
	similar map[similarKey]*history
	repeats map[repeatKey]*repeats
}

func (h *histories) of(d *Description) (*history, *repeats) {
	if len(h.repeats) == maxKinds || h.repeats == nil {
		h.repeats = map[repeatKey]*repeats{}
	}
	if len(h.similar) == maxKinds || h.similar == nil {
		h.similar = map[similarKey]*history{}
	}
	const sizesPerDoubling = 12
	f := similarKey{d.Shape, d.fences(), int(sizesPerDoubling * math.Log2(float64(d.Workgroups)))}
	if h.similar[f] == nil {
		h.similar[f] = &history{}
	}
	r := repeatKey{d.Shape, d.Grid, xxh3.Hash128(d.Arguments)}
	if h.repeats[r] == nil {
		h.repeats[r] = &repeats{}
	}
	return h.similar[f], h.repeats[r]
}
