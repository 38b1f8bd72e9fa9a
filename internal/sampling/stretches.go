package sampling

import (
	"github.com/gfxsim/gfxsim/sim"
)

// A long launch is timed at its start. From then on gaps, in which all its waves are fast-forwarded, alternate with
// timed stretches. A stretch first lets queues and private caches fill, and then measures the rate of work.
// A gap ends when it has gone on for long enough, when the work in it becomes unlike any that was measured,
// or when the tail is near.

// The lengths of things. A stretch must reach all of its three.
const (
	firstCheck sim.Cycles = 8000 // shorter launches are never checked
	checkEvery sim.Cycles = 500

	stretchCycles  = 8000
	stretchPerWave = 224 // of effort
	stretchEffort  = 100_000
	warmUpShare    = 0.4 // of a stretch, before it

	startStretches = 2 // that the start is at least as long as
	startEffort    = 4_000_000
	// briefEffort is that below which a launch that the GPU holds all at once is timed in full, if its length is known.
	// Gaps would save it little, and suit it least.
	briefEffort = 4 * startEffort

	gapStretches  = 8 // that a gap is at least as long as
	tailStretches = 2
	// spread is how many stretches a launch of known length gets, if they are that far apart.
	spread = 8
	// unlike is the distance at which work needs a stretch of its own.
	unlike = 0.25
	// mostTimed is the share of instructions past which a change of mix is not worth a stretch.
	mostTimed = 0.2

	shortTurn = 128 // instructions that a wave may get ahead
	// turnsInGap is how many turns of each wave must fit in the rest of a gap. Longer turns are quicker, since a wave's
	// registers leave the host's cache between them. They shorten as the gap ends, which brings the waves level again.
	turnsInGap = 16
	// aligningTurns is how many turns make up one in the last slice of a gap.
	aligningTurns = 8
	// forwardPace keeps the clock a little behind the estimate, which later stretches may lower.
	forwardPace = 0.9
	// oneRoundBound is the further error of gaps in a launch that the GPU holds all at once.
	// Such a launch ends with its slowest wave, and a gap changes which waves run in step.
	oneRoundBound = 0.05
)

type phase uint8

const (
	starting phase = iota
	forwarding
	warming
	measuring
)

// reading is a launch's progress at one time.
type reading struct {
	at              sim.Time
	work            work
	waves           int
	unplaced, ended uint64
}

// stretches decides when a launch is timed.
type stretches struct {
	launch *Launch
	shrink float64
	phase  phase
	gaps

	readings []reading // of the phase, from its beginning
	length   float64   // of the last stretch, in instructions
	gapEnds  float64   // instructions
	turn     int       // of the last slice, in instructions
	aligning bool      // the gap is in its last slice, whose fine turns bring the waves level
	oneRound bool      // all workgroups were resident before the first gap
	inTail   bool      // the last stretch was followed by none, since the end seemed near

	byRounds  bool    // see rounds.go
	longPhase bool    // the first gap showed phases
	gapRounds float64 // of the present gap
}

func newStretches(l *Launch) *stretches {
	return &stretches{launch: l, shrink: float64(l.sampler.Limits.Shrink), turn: shortTurn, readings: []reading{{at: l.began}}}
}

func (s *stretches) read() reading {
	l := s.launch
	p := l.kernel.Progress()
	l.takeCounts()
	return reading{l.sampler.now(), workOf(&p.Counters, &l.usage), p.Waves, p.Unplaced, p.Ended}
}

func (s *stretches) last() reading { return s.readings[len(s.readings)-1] }

func (s *stretches) enter(p phase, now reading) {
	s.phase, s.readings = p, append(s.readings[:0], now)
}

// stretchesSince returns how many stretches' worth of time and work lie between two readings.
func (s *stretches) stretchesSince(from, now reading) float64 {
	cycles := float64(s.launch.sampler.clock.Cycle(now.at - from.at))
	enough := max(stretchEffort, stretchPerWave*float64(now.waves))
	return s.shrink * min(cycles/stretchCycles, (now.work.effort()-from.work.effort())/enough)
}

// check follows a launch while it is timed.
func (s *stretches) check() {
	l, now := s.launch, s.read()
	if l.contested || (l.state.traits|l.usage.Traits)&alwaysTimed != 0 {
		return
	}
	s.readings = append(s.readings, now)
	first := s.readings[0]
	done := s.stretchesSince(first, now)
	s.byRounds = s.byRounds && s.roundsAreWorthTiming(now)
	switch {
	case !l.sampler.alone(l): // nothing measured now says how fast it is alone
		s.enter(s.phase, now)
	case s.phase == warming && done >= warmUpShare:
		s.endGap(first, now)
		s.enter(measuring, now)
	case s.phase == starting && done >= startStretches && s.shrink*now.work.effort() >= startEffort:
		s.readings = s.readings[len(s.readings)/2:]
		s.measured(now)
	case s.phase == measuring && s.byRounds:
		if done >= 1 && s.roundsBetween(first, now) >= 1 {
			s.measuredRound(now)
		}
	case s.phase == measuring && done >= 1:
		s.measured(now)
	}
	if s.phase != forwarding {
		l.buffers.event.After(max(l.sampler.clock.Time(checkEvery)/sim.Time(s.shrink), (now.at-first.at)/16))
	}
}

// measured ends a stretch, and begins a gap if enough work is left.
func (s *stretches) measured(now reading) {
	first := s.readings[0]
	s.addStretch(s.readings, s.phase == starting)
	s.length = (now.work[instructions] - first.work[instructions]) / max(s.stretchesSince(first, now), 1)
	s.length = max(s.length, 1)
	done := now.work[instructions]
	left, known := s.left(now)
	const worthwhile = 3 // stretches
	draining := now.unplaced == 0 && difference(float64(first.waves), float64(now.waves)) > alike
	outlasted := s.inTail && now.unplaced == 0 // it was thought to be ending at the last stretch too
	if draining || s.brief(now) || known && left < worthwhile*s.length && !outlasted {
		s.inTail = now.unplaced == 0
		s.enter(measuring, now)
		return
	}
	gap := max(done/2, gapStretches*s.length)
	if known && left >= worthwhile*s.length { // the last gap leaves the tail to be timed
		gap = min(gap, max((done+left)/spread, gapStretches*s.length), left-tailStretches*s.length)
	}
	s.inTail, s.gapEnds = false, done+gap
	s.oneRound = s.oneRound || !s.forwarded() && now.unplaced == 0
	s.beginGap(now)
}

func (s *stretches) beginGap(now reading) {
	s.enter(forwarding, now)
	s.launch.buffers.log.ByLine = true
	s.forward(now)
}

// brief reports whether the launch should have no gap. See briefEffort.
func (s *stretches) brief(now reading) bool {
	earlier := s.launch.repeats.latest
	if earlier == nil || now.unplaced > 0 || s.forwarded() {
		return false
	}
	return s.shrink*max(earlier.work.effort(), now.work.effort()) < briefEffort
}

// left estimates the instructions still to come, from the last launch of its kind or the workgroups that have ended.
func (s *stretches) left(now reading) (n float64, known bool) {
	if earlier := s.launch.repeats.latest; earlier != nil {
		if n = earlier.work[instructions] - now.work[instructions]; n >= 0 {
			return n, true
		}
	}
	return s.perWorkgroup(now) * (float64(now.unplaced) + s.resident(now)/2), now.ended > 0
}

func (s *stretches) resident(now reading) float64 {
	return float64(s.launch.desc.Workgroups - now.unplaced - now.ended)
}

// perWorkgroup takes those that are resident to be half done.
func (s *stretches) perWorkgroup(now reading) float64 {
	return now.work[instructions] / max(float64(now.ended)+s.resident(now)/2, 1)
}

// forward runs the next slice of a gap: about one turn of every wave.
func (s *stretches) forward(now reading) {
	const leastSlice = 20_000
	if !s.aligning {
		s.turn = s.turnAt(now)
	}
	p := Pace{
		Picoseconds: forwardPace * s.presentRate(), Turn: s.turn,
		After: uint64(max(leastSlice/s.shrink, float64(s.turn*now.waves))), Report: s.report,
	}
	if s.readings[0].unplaced == 0 { // until then every unit is full, and no workgroup stays slow
		m := &s.measures[len(s.measures)-1]
		p.Speed = float64(s.launch.sampler.clock.Time(1)) / m.instructionTime() / m.waves
		p.Chance = m.chance()
	}
	if s.aligning {
		p.Turn /= aligningTurns
	}
	s.launch.kernel.FastForward(p)
}

// turnAt returns how many instructions a wave may get ahead in the next slice.
func (s *stretches) turnAt(now reading) int {
	if s.byRounds {
		return s.turnInRounds(now)
	}
	left := s.gapEnds - now.work[instructions]
	if now.unplaced > 0 { // the tail ends the gap too
		left = min(left, s.perWorkgroup(now)*float64(now.unplaced))
	}
	// A workgroup must have many turns too, or all would come to start together.
	left = min(left, s.perWorkgroup(now)*s.resident(now))
	turn := int(left / turnsInGap / float64(max(now.waves, 1)))
	return min(max(turn, shortTurn), longTurn)
}

// report follows each slice of a gap.
func (s *stretches) report() {
	l, now := s.launch, s.read()
	if s.byRounds {
		s.reportInRounds(now)
		return
	}
	if s.showsPhases(s.last(), now) {
		s.beginRounds()
		return
	}
	first, done := s.readings[0], now.work[instructions]
	mix := s.addSlice(s.last(), now)
	s.readings = append(s.readings[:1], now)
	aligned := s.aligning
	withinTimedShare := done-s.untimed < mostTimed*done
	// There must be enough workgroups to keep the GPU full while the tail's stretch warms up.
	tailNear := first.unplaced > 0 && s.perWorkgroup(now)*float64(now.unplaced) < s.length
	emptying := difference(float64(now.waves), float64(first.waves)) > unlike && (withinTimedShare || now.unplaced == 0)
	s.aligning = !s.aligning && (done >= s.gapEnds || mix > unlike && withinTimedShare)
	if aligned || tailNear || emptying || l.usage.Traits&alwaysTimed != 0 {
		s.resume(now)
		return
	}
	s.forward(now)
}

// resume times the launch again.
func (s *stretches) resume(now reading) {
	l := s.launch
	l.takeUsage()
	l.skipGap()
	l.gpu.allowOnce()
	l.gpu.warm()
	s.aligning = false
	s.enter(warming, now)
	l.kernel.Time()
	l.buffers.event.After(l.sampler.clock.Time(checkEvery) / sim.Time(s.shrink))
}

// stopForwarding ends the gap at once, if there is one.
func (s *stretches) stopForwarding() {
	if s.phase == forwarding {
		now := s.read()
		s.addSlice(s.last(), now)
		s.resume(now)
	}
}

// takeOver treats all that a launch has done as a gap. Until it has a stretch of its own, a similar launch stands in.
func (s *stretches) takeOver(similar *sample) {
	s.measures = append(s.measures, measure{
		mix: similar.work.mix(), waves: float64(similar.waves), rate: similar.duration / similar.work.load(), cold: true,
	})
	s.phase, s.readings[0].waves = forwarding, similar.waves
	s.stopForwarding()
}

// forwarded reports whether the launch has had a gap.
func (s *stretches) forwarded() bool { return len(s.slices) > 0 || s.phase == forwarding }

// finish is given all the work of a launch that has ended. It returns how much more time the gaps
// should have taken than they did and the bound of that, in picoseconds, and their untimed instructions.
func (s *stretches) finish(all work) (extra, bound, untimed float64) {
	if s.phase == forwarding {
		last := s.last()
		s.addSlice(last, reading{at: s.launch.sampler.now(), work: all, waves: last.waves})
	}
	if s.phase != forwarding && len(s.readings) > 2 { // what there is of the last stretch
		s.addStretch(s.readings, true)
	}
	duration, bound := s.gapTime()
	if s.oneRound {
		bound += float64(oneRoundBound * duration)
	}
	return duration - s.passed, bound, s.untimed
}
