//go:build linux

package turns

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/sim"
)

// A thread that spins on a flag reaches no hook and never sleeps, so time would stand still for ever.
// One that computes looks the same from outside, and time must stand still for it. The watchdog
// samples the thread's registers: only a spin is in the same few states again and again.
const (
	firstSampling   = 20 * time.Millisecond // of processor time since the thread's last hook
	samplingPeriod  = 500 * time.Millisecond
	samplesInARound = 64
	mostSpinStates  = 16
	// longestComputation catches the spins that sampling does not, such as one that counts its rounds.
	longestComputation = 20 * time.Second
	// laterPatience is for a thread that has spun before. The run has its warning by then.
	laterPatience = time.Millisecond
	// spinStep is how far the node runs before the scheduler looks whether a spin has ended.
	spinStep = 2 * sim.Microsecond
)

type watchdog struct {
	spinning bool // time passes though it runs
	hasSpun  bool

	timed     bool
	from      time.Duration // its processor time when it was first found running
	nextRound time.Duration
	asked     bool
	samples   int
	states    map[uint64]bool
}

func (w *watchdog) resetWatchdog() {
	w.spinning = false
	w.timed = false
	w.asked = false
}

// ExpectSpin says that a spin from now on is one for which no time passes, and needs no warning. It returns whether there is one.
func (s *Scheduler) ExpectSpin() (found func() bool) {
	s.expectsSpin = true
	return func() bool { return s.spinners > 0 }
}

// computed returns the processor time that a running thread has used since its last hook, roughly.
func (t *Thread) computed() time.Duration {
	now := t.task.processorTime()
	if !t.timed {
		t.timed = true
		t.from = now
		t.nextRound = firstSampling
		t.samples = 0
	}
	return now - t.from
}

// isSpinning is asked again and again of a thread that is running.
func (s *Scheduler) isSpinning(t *Thread) bool {
	if t.task == nil || !s.isHeldUpBy(t) {
		return false
	}
	switch computed := t.computed(); {
	case computed > longestComputation, t.hasSpun && computed > laterPatience:
		t.spinning = true
	case computed > t.nextRound:
		s.sampling = true
		if t.sample() {
			t.spinning = len(t.states) <= mostSpinStates
			t.nextRound, t.samples = computed+min(computed, samplingPeriod), 0
		}
	}
	t.hasSpun = t.hasSpun || t.spinning
	return t.spinning
}

// sample collects the last sample and asks for another. It reports whether the round is complete.
func (t *Thread) sample() bool {
	if t.samples == 0 {
		t.states = map[uint64]bool{}
	}
	if t.asked {
		state := t.slot.sample.Load()
		if state == 0 {
			return false
		}
		t.asked = false
		t.states[state] = true
		t.samples++
		return t.samples == samplesInARound || len(t.states) > mostSpinStates // and it runs on until the next look
	}
	t.asked = true
	t.slot.sample.Store(0)
	t.slot.flags.Or(sampled)
	_ = unix.Tgkill(t.Process.Pid, int(t.task.tid), unix.SIGURG) // if it has gone, the next look finds that
	return false
}

// isHeldUpBy reports whether anything could happen that a thread may be spinning for.
func (s *Scheduler) isHeldUpBy(spinner *Thread) bool {
	for _, t := range s.threads {
		state := t.slot.state.Load()
		switch {
		case t.slot.has(watching|callbacks) && (!s.isIdle() || s.server.HasMail()):
		case t == spinner:
			continue
		case state == arriving, state == waiting && (!t.slot.has(service) || t.over()):
		case state != ahead && t.slot.due.Load() != never:
		default:
			continue
		}
		return true
	}
	return false
}

// runAhead lets threads that are ready compute beside a holder that is taking long. Each stops at its next hook
// until its turn comes, so the order is unchanged. They start one by one, so that work which
// they share out with atomics is very likely to be shared alike in every run.
func (s *Scheduler) runAhead(holder *Thread) {
	const headStart = 2 * time.Millisecond
	last := s.lastAhead
	if last == nil || s.bySlot[last.index] != last || last.slot.state.Load() != ahead {
		last = holder
	}
	if k := last.kernelTask(); k == nil || last.computed() < headStart && k.look(&s.streams) == active {
		s.sampling = s.sampling || s.nextAhead() != nil
		return
	}
	if t := s.nextAhead(); t != nil && t.slot.state.CompareAndSwap(parked, ahead) {
		t.releasedAt = t.slot.ticket.Load()
		s.lastAhead = t
		s.sampling = true
		t.resetWatchdog()
		wake(&t.slot.state)
	}
}

func (s *Scheduler) nextAhead() (first *Thread) {
	for _, t := range s.threads {
		slot := t.slot
		ready := slot.state.Load() == parked && slot.due.Load() <= int64(s.now) && slot.key.Load() == 0
		if ready && slot.ticket.Load() != t.releasedAt && (first == nil || slot.ticket.Load() < first.slot.ticket.Load()) {
			first = t
		}
	}
	return first
}
