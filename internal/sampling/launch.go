package sampling

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// way is how a launch is being run.
type way uint8

const (
	timing         way = iota // in full, or in stretches
	fastForwarding            // fast-forwarded, with its time taken from similar launches
	replaying                 // not at all: its outputs are restored when its time is up
	catchingUp                // it was being replayed, and now does the work of the time that has passed
)

// The traits that rule out a way.
const (
	// neverReplayed launches depend on more than their inputs.
	neverReplayed = shader.ReadsClock | shader.Communicates | shader.Polls | shader.Strays
	// alwaysTimed launches do other work when fast-forwarded, or read a clock.
	alwaysTimed = shader.ReadsClock | shader.Communicates | shader.Polls | shader.Retries | shader.Faults
)

const (
	// overrun is how much more work than any sample a launch may do before it is timed after all.
	overrun = 1.25
	// similarPace keeps the clock behind the estimate, since time cannot be taken back.
	similarPace = 0.7
	// longTurn is for when no wave will be timed soon, so that their order does not matter.
	longTurn = 4096
	// costlyEffort is that of a launch which takes the host a second or more, so that it is not worth running just to confirm it.
	costlyEffort = 100_000_000
	// afterSkipBound is the relative error of a timed launch that finds the caches as untimed work left them.
	afterSkipBound = 0.03
	// sharedBound is the relative error of an estimate for time in which the GPU turned out to be shared.
	sharedBound = 0.5
)

// Launch is one launch, from its first workgroup to its end.
type Launch struct {
	sampler *Sampler
	gpu     *gpu
	kernel  Kernel
	desc    Description
	record  *sim.Dispatch
	buffers *launchBuffers // nil once its waves have ended

	state   *kernelState
	similar *history
	repeats *repeats
	own     *history // of those repeats that have its fences
	source  *history // similar or own, unless it is being timed
	attempt *attempt // or nil

	way          way
	began, ends  sim.Time
	stamp        uint64 // of memory, when it began
	shared       bool   // its GPU, at some time
	contested    bool   // at its start, or since by its scheduler
	usage        shader.Usage
	gap          shader.Usage // of the present gap between stretches, by line
	estimate     estimate
	stretches    *stretches // nil until it has gone on for a while
	caughtUp     sim.Time   // how much of its time it spent being replayed, before it had to run
	caughtUpWork float64
}

// Admit takes on a launch. Call Begin next. The record is filled in by End.
func (s *Sampler) Admit(k Kernel, on *hierarchy.GPU, d Description, record *sim.Dispatch) *Launch {
	l := &Launch{sampler: s, gpu: s.gpuOf(on), kernel: k, desc: d, record: record, state: s.stateOf(d.Program)}
	l.similar, l.repeats = s.histories.of(&d)
	l.own = &l.repeats.histories[d.fences()]
	l.buffers = s.buffersFor(l)
	l.buffers.log.Private = d.Private
	l.buffers.log.Exact, l.buffers.log.ByLine = false, false
	return l
}

// Log is where the launch's waves must note their accesses.
func (l *Launch) Log() *shader.AccessLog { return &l.buffers.log }

// Begin chooses the launch's way, and starts it.
func (l *Launch) Begin() {
	s := l.sampler
	l.contested = l.desc.Contested
	if l.contested {
		l.share()
	}
	s.markSharing(l)
	s.stampOthersWrites(l)
	s.running = append(s.running, l)
	l.began, l.stamp = s.now(), l.gpu.memory.System().Stamps
	if !l.shared && l.state.traits&neverReplayed == 0 {
		l.attempt = s.replays.begin(&l.repeats.recordings, &l.state.hashBudget, l.gpu.memory.Agent)
	}
	switch {
	case l.state.timedLaunchesLeft > 0:
		l.time()
	case l.attempt != nil && l.attempt.replayable() && l.estimateExactly(l.attempt.match.work):
		l.way = replaying
		l.buffers.event.After(sim.Time(l.estimate.duration))
		return
	case l.state.traits&alwaysTimed == 0 && l.chooseToSkip():
		l.fastForward()
	default:
		l.time()
	}
	l.buffers.log.Exact = l.attempt != nil && l.attempt.saves()
	l.kernel.Start()
}

// estimateExactly reports whether some history has settled on the time of exactly some work.
func (l *Launch) estimateExactly(w work) bool {
	for _, h := range [...]*history{l.own, l.similar} {
		if h.settled(w, l.gpu.skips) && (h != l.similar || h.holdsForAnyArguments()) {
			l.estimate = h.estimate(w, l.desc.Waves)
			if l.estimate.distance <= agreement {
				l.source = h
				return true
			}
		}
	}
	return false
}

// chooseToSkip reports whether some history lets the launch go untimed.
func (l *Launch) chooseToSkip() bool {
	h := l.similar
	if own := l.own; own.gap > 0 && (own.noise < h.noise/2 || h.gap == 0) {
		h = own
	}
	// Timing one that will be replayed from then on saves more than skipping it.
	if !h.maySkip() || l.attempt != nil && l.attempt.match != nil && !l.estimateExactly(l.attempt.match.work) {
		return false
	}
	h.skipped++
	l.source = h
	return true
}

func (l *Launch) time() {
	l.way = timing
	if l.gpu.warm() && l.desc.Acquire == memory.ScopeSystem && !l.shared {
		l.gpu.memory.DropL2s()
	}
	l.buffers.event.After(l.sampler.clock.Time(firstCheck / sim.Cycles(l.sampler.Limits.Shrink)))
}

func (l *Launch) fastForward() {
	l.way = fastForwarding
	rate, most := math.Inf(1), 0.0
	for _, s := range l.source.samples {
		rate = min(rate, s.duration/s.work[instructions])
		most = max(most, overrun*s.work[instructions])
	}
	// If the launch does overrun, its waves should all have come about as far.
	turn := min(longTurn, 1+int(most)/l.desc.Waves)
	l.kernel.FastForward(Pace{Picoseconds: similarPace * rate, Turn: turn, After: uint64(most), Report: l.timeTheRest})
}

// timeTheRest times the rest of a launch that has turned out to be unlike its history.
func (l *Launch) timeTheRest() {
	l.source.drifted()
	l.way, l.stretches = timing, newStretches(l)
	l.stretches.takeOver(l.source.estimate(l.stretches.read().work, l.desc.Waves).from)
}

// fire handles the launch's event.
func (l *Launch) fire() {
	switch {
	case l.way == replaying:
		l.endReplay()
	case l.stretches == nil:
		l.stretches = newStretches(l)
		fallthrough
	default:
		l.stretches.check()
	}
}

func (l *Launch) endReplay() {
	l.sampler.stampOthersWrites(l)
	r := l.attempt.match
	disturbed := false
	for _, p := range r.inputs {
		disturbed = disturbed || p.region.Stamped > l.stamp
	}
	for _, o := range r.outputs {
		disturbed = disturbed || o.region.Stamped > l.stamp
	}
	if !disturbed && l.attempt.restore(l.desc.Program.Space) {
		l.kernel.Skip()
		return
	}
	l.way, l.attempt = fastForwarding, nil // it runs after all, though its time has passed
	l.kernel.FastForward(Pace{Turn: longTurn, After: uint64(overrun * r.work[instructions]), Report: l.timeTheRest})
	l.kernel.Start()
}

// share notes that the launch does not have its GPU to itself.
func (l *Launch) share() { l.shared, l.state.timedLaunchesLeft = true, launchesAfterSharing }

// Preempted says that the launch's queue is about to be unmapped. The rest of it is timed in full.
func (l *Launch) Preempted() {
	l.contested = true
	l.Disturb()
}

// Disturb says that other work wants the launch's GPU, so that it must be timed.
// It reports whether the launch would still have had waves there.
func (l *Launch) Disturb() bool {
	now := l.sampler.now()
	if l.buffers == nil { // too late: its waves have run ahead of the clock, and ended
		if l.record.Estimate.Method == "" || l.ends <= now {
			return false
		}
		l.share()
		l.record.Estimate.Bound += l.ends - now
		return true
	}
	l.share()
	switch l.way {
	case replaying:
		l.way, l.caughtUp = catchingUp, now-l.began
		l.buffers.event.Cancel()
		done := l.attempt.match.work[instructions] * float64(l.caughtUp) / l.estimate.duration
		l.kernel.FastForward(Pace{Turn: shortTurn, After: uint64(done), Report: l.stopCatchingUp})
		l.kernel.Start()
	case fastForwarding:
		l.timeTheRest()
	case timing:
		if l.stretches != nil {
			l.stretches.stopForwarding()
		}
	}
	return true
}

func (l *Launch) stopCatchingUp() {
	l.caughtUpWork = float64(l.kernel.Progress().Counters[sim.Insts])
	l.time()
	l.buffers.event.Cancel()
	l.kernel.Time()
}

// takeUsage adds what the waves have logged to the launch's usage.
func (l *Launch) takeUsage() { l.addUsage(l.buffers.log.Take()) }

// takeCounts is takeUsage without the sets of bytes and lines, and is cheap enough to call often.
func (l *Launch) takeCounts() { l.addUsage(l.buffers.log.TakeCounts()) }

func (l *Launch) addUsage(u shader.Usage) {
	if l.buffers.log.ByLine {
		l.gap.AddLines(&u)
	}
	l.usage.Add(&u)
}

// skipGap notes, for the caches, what the launch has touched since it was last timed.
func (l *Launch) skipGap() {
	if l.buffers.log.ByLine {
		l.gpu.skip(usedLines(&l.gap))
	} else {
		l.gpu.skip(usedRegions(&l.usage))
	}
	l.gap, l.buffers.log.ByLine = shader.Usage{}, false
}

func (l *Launch) stampWrites() {
	for _, use := range l.usage.Regions {
		if use.Written.Size() > 0 {
			use.Region.Stamp()
		}
	}
}

// End is called when the last wave has ended and the record has its counters. It is given when the release fence
// ends, and returns when the launch is estimated to. It completes the record.
func (l *Launch) End(released sim.Time) sim.Time {
	s, counters := l.sampler, &l.record.Counters
	if l.way == replaying {
		r := l.attempt.match
		*counters = r.counters
		l.gpu.skip(r.used)
		l.endByHistory(sim.Replayed, r.work)
	} else {
		l.endRun(released)
	}
	l.ends = max(l.ends, s.now())
	switch e := &l.record.Estimate; {
	case e.Method == "" && s.estimated:
		e.Bound = sim.Time(afterSkipBound*float64(l.ends-l.record.Start)) + jitter
	case e.Method != "" && l.record.ID == 0: // the runtime's own
		s.shortcut(sim.Span{Start: l.began, End: l.ends}, *e)
	case e.Method != "":
		s.estimated = true
	}
	if !l.shared {
		l.state.timedLaunchesLeft = max(l.state.timedLaunchesLeft-1, 0)
	}
	l.gpu.last = l
	s.retire(l)
	return l.ends
}

// endRun ends a launch whose waves ran.
func (l *Launch) endRun(released sim.Time) {
	counters := &l.record.Counters
	l.takeUsage()
	l.state.traits |= l.usage.Traits &^ shader.Faults
	faulted := l.usage.Traits&shader.Faults != 0
	if faulted { // it shared its time with migrations, which the next launch may not need
		l.share()
	}
	w := workOf(counters, &l.usage)
	l.gpu.allowFor(w)
	if l.way == fastForwarding {
		l.estimate = l.source.estimate(w, l.desc.Waves)
		if l.estimate.distance > alike {
			l.source.drifted()
		}
		if faulted {
			l.estimate.bound += float64(l.sampler.now() - l.began)
		}
		l.endByHistory(sim.Similar, w)
	} else {
		l.endByClock(released, w)
	}
	if l.way != timing || l.buffers.log.ByLine {
		l.skipGap()
	}

	l.sampler.stampOthersWrites(l)
	disturbed := l.shared
	for _, use := range l.usage.Regions {
		disturbed = disturbed || use.Region.Stamped > l.stamp
	}
	l.stampWrites()
	if l.attempt != nil && !disturbed && l.usage.Traits&neverReplayed == 0 {
		l.attempt.record(&l.usage, w, counters, l.costly(w))
	}
}

// endByHistory gives the launch the time and counters of its estimate.
func (l *Launch) endByHistory(how sim.Method, w work) {
	e := &l.estimate
	l.gpu.skips++
	l.ends = l.began + sim.Time(e.duration)
	late := max(l.sampler.now()-l.ends, 0)
	l.record.Estimate = sim.Estimate{Method: how, Bound: sim.Time(e.bound) + late}
	scaleTimed(&l.record.Counters, &e.from.counters, w[instructions]/max(e.from.work[instructions], 1))
}

// endByClock ends a launch that was timed, in whole or in part.
func (l *Launch) endByClock(released sim.Time, w work) {
	l.ends = released
	var bound float64
	timed := w[instructions] - l.caughtUpWork
	if l.way == catchingUp {
		timed = 0
	}
	if l.stretches != nil && l.stretches.forwarded() {
		extra, gapBound, untimed := l.stretches.finish(w)
		l.ends = max(released+sim.Time(extra), l.sampler.now())
		bound = gapBound
		timed = timed - untimed
		if l.shared { // the other work saw this launch further on than it was
			bound += sharedBound * max(extra, 0)
		}
	}
	if timed < w[instructions] {
		bound += alike * float64(l.caughtUp)
		l.record.Estimate = sim.Estimate{Method: sim.Stretches, Bound: sim.Time(bound), TimedInstructions: uint64(max(timed, 0))}
		scaleTimed(&l.record.Counters, &l.record.Counters, w[instructions]/max(timed, 1))
	}
	const useless = 0.25 // the bound at which it says little about others
	if duration := float64(l.ends - l.began); !l.shared && bound < useless*duration {
		s := &sample{work: w, waves: l.desc.Waves, duration: duration, bound: bound / duration, counters: l.record.Counters, skips: l.gpu.skips}
		s.sufficient = l.costly(w) && float64(l.gpu.coldCost(&l.usage)) < agreement*duration
		if s.sufficient {
			s.bound += float64(l.gpu.coldCost(&l.usage)) / duration
		}
		l.similar.add(s)
		l.repeats.add(l.desc.fences(), s)
	}
}

func (l *Launch) costly(w work) bool {
	return w.effort()*float64(l.sampler.Limits.Shrink) >= costlyEffort
}

// Abandon forgets a launch that will not end, once no wave of it can run. Its record is marked if any of it was skipped.
func (l *Launch) Abandon() {
	if l.buffers == nil {
		return
	}
	if l.way != timing || l.caughtUp > 0 || l.stretches != nil && l.stretches.forwarded() {
		l.record.Estimate = sim.Estimate{Method: sim.Stretches, Bound: l.sampler.now() - l.began}
	}
	l.takeUsage()
	l.stampWrites()
	l.sampler.retire(l)
}

// Killed says that the launch's waves are being killed, so that it must start or change nothing more.
func (l *Launch) Killed() {
	if l.buffers != nil {
		l.buffers.event.Cancel()
	}
}
