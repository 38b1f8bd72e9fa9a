package sampling

import (
	"math"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// way is how a launch is being run.
type way uint8

const (
	timing     way = iota // in full, or in stretches
	following             // fast-forwarded, on the word of similar launches
	replaying             // not at all: its outputs are restored when its time is up
	catchingUp            // it was being replayed, and now does the work of the time that has passed
)

// The traits that rule out a way.
const (
	// neverReplayed launches depend on more than their inputs.
	neverReplayed = shader.ReadsClock | shader.Communicates | shader.Polls | shader.Strays
	// alwaysTimed launches do other work when fast-forwarded, or tell the time.
	alwaysTimed = shader.ReadsClock | shader.Communicates | shader.Polls | shader.Retries | shader.Faults
)

const (
	// overrun is how much more work than any sample a launch may do before it is timed after all.
	overrun = 1.25
	// followingPace keeps the clock behind the estimate, since time cannot be taken back.
	followingPace = 0.7
	// longTurn is for when no wave will be timed again, so that their order does not matter.
	longTurn = 1024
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
	tools   *launchTools // nil once its waves have ended

	state   *kernelState
	family  *history
	repeats *repeats
	own     *history // of those repeats that have its fences
	trusted *history // family or own, unless it is being timed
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
	l.family, l.repeats = s.histories.of(&d)
	l.own = &l.repeats.histories[d.fences()]
	l.tools = s.lendTools(l)
	l.tools.log.Private = d.Private
	l.tools.log.Exact, l.tools.log.ByLine = false, false
	return l
}

// Log is where the launch's waves must note their accesses.
func (l *Launch) Log() *shader.AccessLog { return &l.tools.log }

// Begin chooses the launch's way, and starts it.
func (l *Launch) Begin() {
	s := l.sampler
	if l.contested = l.desc.Contested; l.contested {
		l.share()
	}
	s.meetOthers(l)
	s.stampOthersWrites(l)
	s.running = append(s.running, l)
	l.began, l.stamp = s.now(), l.gpu.memory.System().Stamps
	if !l.shared && l.state.traits&neverReplayed == 0 {
		l.attempt = s.replays.begin(&l.repeats.recordings, &l.state.thrift, l.gpu.memory.Agent)
	}
	switch {
	case l.state.wary > 0:
		l.time()
	case l.attempt != nil && l.attempt.replayable() && l.trustFor(l.attempt.match.work):
		l.way = replaying
		l.tools.event.After(sim.Time(l.estimate.duration))
		return
	case l.state.traits&alwaysTimed == 0 && l.trustToSkip():
		l.follow()
	default:
		l.time()
	}
	l.tools.log.Exact = l.attempt != nil && l.attempt.saves()
	l.kernel.Start()
}

// trustFor reports whether some history has settled on the time of exactly some work.
func (l *Launch) trustFor(w work) bool {
	for _, h := range [...]*history{l.own, l.family} {
		// A replayed launch is never timed again, so other arguments speak for it only if they hardly matter.
		if h.settled(w, l.gpu.skips) && (h != l.family || h.noise <= agreement && h.timed > blendedCount) {
			if l.estimate = h.estimate(w, l.desc.Waves); l.estimate.distance <= agreement {
				l.trusted = h
				return true
			}
		}
	}
	return false
}

// trustToSkip reports whether some history lets the launch go untimed.
func (l *Launch) trustToSkip() bool {
	h := l.family
	if own := l.own; own.gap > 0 && (own.noise < h.noise/2 || h.gap == 0) {
		h = own
	}
	// Timing one that will be replayed from then on is the better buy.
	if !h.maySkip() || l.attempt != nil && l.attempt.match != nil && !l.trustFor(l.attempt.match.work) {
		return false
	}
	h.skipped++
	l.trusted = h
	return true
}

func (l *Launch) time() {
	l.way = timing
	l.gpu.warm()
	l.tools.event.After(l.sampler.clock.Time(firstLook / sim.Cycles(l.sampler.Limits.Shrink)))
}

func (l *Launch) follow() {
	l.way = following
	rate, most := math.Inf(1), 0.0
	for _, s := range l.trusted.samples {
		rate = min(rate, s.duration/s.work[instructions])
		most = max(most, overrun*s.work[instructions])
	}
	// If the launch does overrun, its waves should all have come about as far.
	turn := min(longTurn, 1+int(most)/l.desc.Waves)
	l.kernel.FastForward(Pace{Picoseconds: followingPace * rate, Turn: turn, After: uint64(most), Report: l.stopFollowing})
}

// stopFollowing times the rest of a launch that has turned out to be unlike its history.
func (l *Launch) stopFollowing() {
	l.trusted.drifted()
	l.way, l.stretches = timing, newStretches(l)
	l.stretches.takeOver(l.trusted.estimate(l.stretches.read().work, l.desc.Waves).from)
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
		l.stretches.look()
	}
}

func (l *Launch) endReplay() {
	l.sampler.stampOthersWrites(l)
	r := l.attempt.match
	met := false
	for _, p := range r.inputs {
		met = met || p.region.Stamped > l.stamp
	}
	for _, o := range r.outputs {
		met = met || o.region.Stamped > l.stamp
	}
	if !met && l.attempt.restore(l.desc.Program.Space) {
		l.kernel.Skip()
		return
	}
	l.way, l.attempt = following, nil // it runs after all, though its time has passed
	l.kernel.FastForward(Pace{Turn: longTurn, After: uint64(overrun * r.work[instructions]), Report: l.stopFollowing})
	l.kernel.Start()
}

// share notes that the launch does not have its GPU to itself.
func (l *Launch) share() { l.shared, l.state.wary = true, waryLaunches }

// Preempted says that the launch's queue is about to be unmapped. The rest of it is timed in full.
func (l *Launch) Preempted() {
	l.contested = true
	l.Disturb()
}

// Disturb says that other work wants the launch's GPU, so that it must be timed.
// It reports whether the launch would still have had waves there.
func (l *Launch) Disturb() bool {
	now := l.sampler.now()
	if l.tools == nil { // too late: its waves have run ahead of the clock, and ended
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
		l.tools.event.Cancel()
		done := l.attempt.match.work[instructions] * float64(l.caughtUp) / l.estimate.duration
		l.kernel.FastForward(Pace{Turn: shortTurn, After: uint64(done), Report: l.stopCatchingUp})
		l.kernel.Start()
	case following:
		l.stopFollowing()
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
	l.tools.event.Cancel()
	l.kernel.Time()
}

// takeUsage adds what the waves have logged to the launch's usage.
func (l *Launch) takeUsage() {
	u := l.tools.log.Take()
	if l.tools.log.ByLine {
		l.gap.AddLines(&u)
	}
	l.usage.Add(&u)
}

// skipGap notes, for the caches, what the launch has touched since it was last timed.
func (l *Launch) skipGap() {
	if l.tools.log.ByLine {
		l.gpu.skip(usedLines(&l.gap))
	} else {
		l.gpu.skip(usedRegions(&l.usage))
	}
	l.gap, l.tools.log.ByLine = shader.Usage{}, false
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
		l.state.wary = max(l.state.wary-1, 0)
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
	l.gpu.earn(w)
	if l.way == following {
		l.estimate = l.trusted.estimate(w, l.desc.Waves)
		if l.estimate.distance > alike {
			l.trusted.drifted()
		}
		if faulted {
			l.estimate.bound += float64(l.sampler.now() - l.began)
		}
		l.endByHistory(sim.Similar, w)
	} else {
		l.endByClock(released, w)
	}
	if l.way != timing || l.tools.log.ByLine {
		l.skipGap()
	}

	l.sampler.stampOthersWrites(l)
	met := l.shared
	for _, use := range l.usage.Regions {
		met = met || use.Region.Stamped > l.stamp
	}
	l.stampWrites()
	if l.attempt != nil && !met && l.usage.Traits&neverReplayed == 0 {
		l.attempt.record(&l.usage, w, counters)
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
		owed, gapBound, untimed := l.stretches.settle(w)
		l.ends, bound, timed = max(released+sim.Time(owed), l.sampler.now()), gapBound, timed-untimed
		if l.shared { // the other work saw this launch further on than it was
			bound += sharedBound * max(owed, 0)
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
		l.family.add(s)
		l.repeats.add(l.desc.fences(), s)
	}
}

// Abandon forgets a launch that will not end, once no wave of it can run. Its record is marked if any of it was skipped.
func (l *Launch) Abandon() {
	if l.tools == nil {
		return
	}
	if l.way != timing || l.caughtUp > 0 || l.stretches != nil && l.stretches.forwarded() {
		l.record.Estimate = sim.Estimate{Method: sim.Stretches, Bound: l.sampler.now() - l.began}
	}
	l.takeUsage()
	l.stampWrites()
	l.sampler.retire(l)
}

// Doomed says that the launch's waves are being killed, so that it must start or change nothing more.
func (l *Launch) Doomed() {
	if l.tools != nil {
		l.tools.event.Cancel()
	}
}
