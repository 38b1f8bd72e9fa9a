package sampling

import (
	"math"
)

// measure is what a timed stretch showed.
type measure struct {
	mix   work
	waves float64
	rate  float64 // picoseconds for a unit of work.load
	// middle is how many instructions the launch had issued halfway through it.
	middle float64
	// cold marks one that is used only where no other fits, such as that of the launch's start.
	cold bool
}

// slice is a part of a gap in which the waves did one kind of work.
type slice struct {
	work   work
	waves  float64
	middle float64
	// doubtful marks one whose work would have overlapped with other work, and so may have taken no time.
	doubtful bool
}

// gaps works out what the untimed parts of a launch would have taken.
type gaps struct {
	measures []measure
	slices   []slice
	passed   float64 // picoseconds, on the clock, during the slices
	untimed  float64 // instructions
	// doubtWarmUp says that the next warm-up follows a doubtful slice, and is one too.
	doubtWarmUp bool
}

// addStretch measures the rate of work over some readings.
func (g *gaps) addStretch(readings []reading, cold bool) {
	first, last := readings[0], readings[len(readings)-1]
	m := measure{
		mix:    last.work.plus(-1, first.work).mix(),
		middle: (first.work[instructions] + last.work[instructions]) / 2, cold: cold,
	}
	// Waves that run in step issue in bursts. A fitted line is less sensitive than the two ends to where those fall.
	var meanTime, meanWork float64
	n := float64(len(readings))
	for _, r := range readings {
		meanTime += float64(r.at-first.at) / n
		meanWork += r.work.load() / n
		m.waves += float64(r.waves) / n
	}
	var variance, covariance float64
	for _, r := range readings {
		t := float64(r.at-first.at) - meanTime
		variance += float64(t * t)
		covariance += float64(t * (r.work.load() - meanWork))
	}
	if covariance <= 0 { // too few readings
		variance, covariance = float64(last.at), max(last.work.load(), 1)
	}
	m.rate = variance / covariance
	g.measures = append(g.measures, m)
}

// addSlice notes untimed work, and returns how far it is from anything that has been measured.
func (g *gaps) addSlice(from, to reading) float64 {
	g.untimed += to.work[instructions] - from.work[instructions]
	return g.add(from, to)
}

// endGap notes the work of a stretch's warm-up, whose own time is not typical.
func (g *gaps) endGap(from, to reading) {
	g.add(from, to)
	if g.doubtWarmUp {
		g.slices[len(g.slices)-1].doubtful, g.doubtWarmUp = true, false
	}
}

func (g *gaps) add(from, to reading) float64 {
	s := slice{work: to.work.plus(-1, from.work), waves: float64(from.waves+to.waves) / 2, middle: (from.work[instructions] + to.work[instructions]) / 2}
	g.passed += float64(to.at - from.at)
	nearest := g.nearest(&s)
	// Slices that are alike are joined, as long as they stay short beside the launch.
	const same, longest = 0.02, 1.0 / 64
	if n := len(g.slices); n > 0 {
		last := &g.slices[n-1]
		if s.distance(last.work.mix(), last.waves) < same && s.middle-last.middle < longest*s.middle {
			last.middle += s.work[instructions] / 2
			last.work = last.work.plus(1, s.work)
			return nearest
		}
	}
	g.slices = append(g.slices, s)
	return nearest
}

func (s *slice) distance(mix work, waves float64) float64 {
	return max(s.work.mix().distance(mix), difference(s.waves, waves))
}

// distanceFrom counts a cold measure as further off than it is.
func (s *slice) distanceFrom(m *measure) float64 {
	const coldness = 0.1
	if m.cold {
		return s.distance(m.mix, m.waves) + coldness
	}
	return s.distance(m.mix, m.waves)
}

func (g *gaps) nearest(s *slice) float64 {
	least := math.Inf(1)
	for i := range g.measures {
		least = min(least, s.distanceFrom(&g.measures[i]))
	}
	return least
}

// rateOf returns a slice's picoseconds for a unit of load, and the relative bound of that.
// Of the stretches that did the most similar work, it takes the last before the slice and the first after it.
func (g *gaps) rateOf(s *slice) (rate, bound float64) {
	const slack = 0.05
	nearest := g.nearest(s)
	var before, after *measure
	for i := range g.measures {
		switch m := &g.measures[i]; {
		case s.distanceFrom(m) > nearest+slack:
		case m.middle <= s.middle:
			before = m
		case after == nil:
			after = m
		}
	}
	const base, perDistance = 0.03, 0.5
	bound = base + perDistance*nearest
	switch {
	case before == nil:
		return after.rate, bound + base
	case after == nil:
		return before.rate, bound + base
	}
	along := (s.middle - before.middle) / (after.middle - before.middle)
	return before.rate + float64(along*(after.rate-before.rate)), bound + difference(before.rate, after.rate)/2
}

// instructionTime returns the picoseconds for an instruction of the stretch's own mix.
func (m *measure) instructionTime() float64 { return m.rate * m.mix.load() }

// chance returns the ratio up to which a difference between the speeds of workgroups in the stretch does not last.
func (m *measure) chance() float64 {
	const fewLines = 0.01 // for an instruction
	if m.mix[cacheLines] < fewLines {
		return 1 // only the SIMDs' schedulers set them apart, and will go on doing so
	}
	// The leader takes the cache misses for those that follow, which evens out a small difference.
	// If some workgroups are twice as fast as others, one kind is at least this far from the mean.
	return 1.4
}

// presentRate is the picoseconds to let pass for each instruction of a gap.
func (g *gaps) presentRate() float64 {
	rate := g.measures[len(g.measures)-1].instructionTime()
	if n := len(g.slices); n > 0 {
		fitting, _ := g.rateOf(&g.slices[n-1])
		rate = min(rate, fitting*g.slices[n-1].work.mix().load())
	}
	return rate
}

// gapTime returns the picoseconds that all slices would have taken, and the bound of that.
func (g *gaps) gapTime() (duration, bound float64) {
	for i := range g.slices {
		rate, relative := g.rateOf(&g.slices[i])
		if g.slices[i].doubtful {
			relative = 2 // its own time, and as much again that the waves lost by falling into step
		}
		t := float64(rate * g.slices[i].work.load())
		duration += t
		bound += float64(t * relative)
	}
	return duration, bound
}
