package sampling

// Waves may have phases: they load, then compute, then store. When they are timed, a SIMD favours its oldest wave,
// so one wave computes while others wait for memory. A gap moves all waves alike, and may leave them all in one phase.
// A stretch that followed would measure a GPU on which nothing overlaps.
//
// So such a launch is sampled by rounds. A round is over when as many workgroups have ended as the GPU holds.
// A gap of whole rounds leaves the waves as far along as it found them. A stretch of a whole round has all the phases.

const (
	// shortWave is the length, in instructions, up to which a phase counts wherever in the launch it shows.
	shortWave = 8192
	// turnsInLastRound is how many turns a wave takes in the last round of a gap, so that the gap ends close to the round.
	turnsInLastRound = 32
)

// waveLength estimates the instructions of a wave.
func (s *stretches) waveLength(now reading) float64 {
	return s.perWorkgroup(now) * s.resident(now) / float64(max(now.waves, 1))
}

// showsPhases reports whether a slice of a gap is a reason to sample by rounds.
func (s *stretches) showsPhases(from, to reading) bool {
	slice := to.work.plus(-1, from.work)
	return s.roundsAreWorthTiming(to) && slice.shift(s.measures[len(s.measures)-1].mix) > unlike
}

// roundsAreWorthTiming reports whether the phases may be a large part of a round that is not too costly.
// Long waves usually have a brief first and last phase. One that lasted through the timed start is not brief.
func (s *stretches) roundsAreWorthTiming(now reading) bool {
	length := s.waveLength(now)
	longPhase := len(s.measures) == 1 || s.longPhase
	return length <= shortWave || longPhase && length*float64(now.waves) <= costlyEffort
}

// beginRounds ends the gap that showed phases.
func (s *stretches) beginRounds() {
	s.byRounds = true
	s.longPhase = len(s.measures) == 1
	s.stopForwarding()
	for i := max(len(s.slices)-2, 0); i < len(s.slices); i++ { // the phase may have changed in the slice before
		s.slices[i].doubtful = true
	}
	s.doubtWarmUp = true
}

// roundsBetween counts the rounds between two readings, while the GPU is full at the first.
func (s *stretches) roundsBetween(from, to reading) float64 {
	return float64(to.ended-from.ended) / max(s.resident(from), 1)
}

// measuredRound ends a stretch that lasted a round. It begins a gap if a round will be left to time after it.
func (s *stretches) measuredRound(now reading) {
	first := s.readings[0]
	// In the first round all waves began together.
	cold := float64(first.ended) < s.resident(first)/2
	s.addStretch([]reading{first, now}, cold)
	round := s.resident(now)
	done, left := float64(now.ended)/round, float64(now.unplaced)/round
	s.gapRounds = float64(int(min(max(done/2, (done+left)/spread, gapStretches), left-1)))
	if cold || s.gapRounds < 1 {
		s.enter(measuring, now)
		return
	}
	s.beginGap(now)
}

// turnInRounds returns how many instructions a wave may get ahead in the next slice of a gap of rounds.
func (s *stretches) turnInRounds(now reading) int {
	if s.gapRounds-s.roundsBetween(s.readings[0], now) > 2 {
		return 1 + int(s.waveLength(now)/4)
	}
	return 1 + int(s.waveLength(now)/turnsInLastRound)
}

// reportInRounds follows a slice of a gap of rounds. The whole gap is charged as one, since a part of it is mostly one phase.
func (s *stretches) reportInRounds(now reading) {
	if s.roundsBetween(s.readings[0], now) >= s.gapRounds || now.unplaced == 0 || s.launch.usage.Traits&alwaysTimed != 0 {
		s.stopForwarding()
		return
	}
	s.forward(now)
}
