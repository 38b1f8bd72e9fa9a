package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
)

// An access of one wave comes before another's if a barrier lies between them, or a release and then a poll.
//
// A release is a write that could be a flag. It publishes the earlier accesses that the hardware has
// made visible by then. A poll is a read that could be of a flag. It learns of all that has been
// published, through whichever flag: that can hide a race, but keeps the state small.

// clock counts a wave's accesses.
type clock uint32

// level is how far an access has come.
type level uint8

const (
	issuedLevel level = iota
	completeLevel
	deviceLevel // written back from the L2 of its XCD
	systemLevel
	levels
)

// release is what a workgroup has published.
type release struct {
	at    moment          // of the first
	waves [][levels]clock // the last access of each wave that has come so far
}

type groupSync struct {
	seen     moment // of its last poll
	acquired moment // of the last poll after which it dropped its cache's lines
	release  *release
	// lateWrites says that a write of LDS has been outstanding at a barrier.
	lateWrites bool
}

const (
	mostOutstanding = 64
	barrierMemory   = 4 // waves are never further apart
)

// arrival is a wave's state as it came to a barrier.
type arrival struct {
	clock    clock
	complete [writeClasses]clock
}

type waveSync struct {
	clock            clock
	arrivals, passed uint32 // barriers
	waiting          bool
	arrived          [barrierMemory]arrival
	writes           [writeClasses]uint32

	written     [levels]clock // back, at deviceLevel and systemLevel
	lastRelease clock         // at a barrier or a flag
	lastFlag    clock
	polling     bool // the poll's value has yet to arrive
	hasPolled   bool // since its last barrier
}

func (w *wave) tick(in *inst) {
	w.clock++
	if in.class != notAWrite {
		w.writes[in.class]++
		w.writeClocks[in.class][w.writes[in.class]%mostOutstanding] = w.clock
	}
}

// completeUpTo returns the clock up to which a class's writes are complete, when the last few are not.
func (w *wave) completeUpTo(class writeClass, outstanding uint8) clock {
	if outstanding == 0 {
		return w.clock
	}
	oldest := w.writes[class] - uint32(min(outstanding, mostOutstanding)) + 1
	return w.writeClocks[class][oldest%mostOutstanding] - 1
}

func (w *wave) arrive() {
	w.settlePoll()
	w.arrivals++
	w.lastRelease = w.clock
	a, left := &w.arrived[w.arrivals%barrierMemory], &w.step.writesLeft
	a.clock = w.clock
	for _, class := range [...]writeClass{ldsWrite, transferWrite} {
		a.complete[class] = w.completeUpTo(class, left[class])
		w.group.lateWrites = w.group.lateWrites || left[class] != 0
	}
}

func (w *wave) passBarrier() {
	w.passed++
	w.waiting, w.hasPolled = false, false
}

// arrivalAt returns a wave's state at the nth barrier, or nil if it ended before that.
func (w *wave) arrivalAt(n uint32) *arrival {
	if w.arrivals < n {
		return nil
	}
	return &w.arrived[n%barrierMemory]
}

// clockAt returns the last of a wave's accesses that came before the nth barrier.
func (w *wave) clockAt(n uint32) clock {
	if a := w.arrivalAt(n); a != nil {
		return a.clock
	}
	return w.clock
}

func (w *wave) poll() { w.polling, w.hasPolled = true, true }

// settlePoll follows a poll, at a time when its value has been read.
func (w *wave) settlePoll() {
	if w.polling {
		w.polling, w.group.work.hasPolled = false, true
		q := w.group.work.queue
		w.group.seen, q.afterHost = q.checker.now, q.checker.now
	}
}

func (w *wave) cacheControl(in *inst, request *shader.Access) {
	g := w.group
	if in.invalidates && request.Kind != shader.NoAccess {
		g.acquired = g.seen
	}
	if request.Kind != shader.WriteBackL2 {
		return
	}
	for _, other := range g.waves {
		other.written[deviceLevel] = other.clock
		if request.Scope == memory.ScopeSystem {
			other.written[systemLevel] = other.clock
		}
	}
}

func isOneAddress(mask lanes.Mask, offsets *lanes.Offsets) bool {
	return mask&(mask-1) == 0 || offsets != nil && offsets.Min == offsets.Max
}

func (w *wave) noteGlobalSync(in *inst, request *shader.Access) {
	a := &w.group.work.queue.checker.access
	if request.Mask == 0 || a.region == w.group.work.ScratchMap {
		return
	}
	isFlag := in.isAtomic || in.isStore && in.coherentInGroup
	if in.mayBeAtomic || in.isStore && !in.coherent { // or else every store would be one
		isFlag = isFlag && (w.group.seen != 0 || isOneAddress(request.Mask, a.Offsets))
	}
	if isFlag {
		w.signal(in)
	}
	if in.synchronises && len(in.writes) > 0 {
		w.poll()
	}
}

func (w *wave) noteLDSSync(in *inst, part shader.LDSPart) {
	if !in.isLoad && (in.isAtomic || part.Min == part.Max) {
		w.lastFlag, w.lastRelease = w.clock, w.clock
	}
	if in.polls || in.isAtomic && len(in.writes) > 0 {
		w.hasPolled = true
	}
}

// signal follows a write of a flag in global memory.
func (w *wave) signal(in *inst) {
	g, work := w.group, w.group.work
	w.lastFlag, w.lastRelease = w.clock, w.clock
	if !in.coherent && !in.isGWS {
		return
	}
	if g.release == nil {
		if len(work.queue.unsignalled) > 1 { // the flag also tells that the queue's earlier work has ended
			work.queue.Signal()
		}
		g.release = &release{at: work.queue.checker.tick(), waves: make([][levels]clock, len(g.waves))}
		if work.releases == nil {
			work.releases = map[uint64]*release{}
		}
		work.releases[g.serial] = g.release
	}
	for i, other := range g.waves {
		issued := other.clockAt(w.passed)
		complete := issued
		if other == w {
			issued, complete = w.clock, w.completeBefore(in)
		}
		published := &g.release.waves[i]
		published[issuedLevel] = max(published[issuedLevel], issued)
		published[completeLevel] = max(published[completeLevel], complete)
		for l := deviceLevel; l < levels; l++ {
			published[l] = min(other.written[l], published[issuedLevel])
		}
	}
}

// completeBefore returns the clock up to which the wave's stores were complete as it wrote a flag.
func (w *wave) completeBefore(flag *inst) clock {
	outstanding := w.step.writesLeft[globalWrite]
	if flag.class == globalWrite {
		outstanding++
	}
	return w.completeUpTo(globalWrite, outstanding)
}

// levelNeeded returns how far an earlier access must have come before another workgroup's.
func levelNeeded(earlier *inst, later *access, sameGPU bool) level {
	has := earlier.program.has
	switch {
	case !earlier.isStore, earlier.mayBeAtomic && later.kind != shader.Load:
		return issuedLevel
	case earlier.coherent || !has.Memory.ScopeBits:
		return completeLevel
	case sameGPU:
		return deviceLevel
	}
	return systemLevel
}
