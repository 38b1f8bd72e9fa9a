package check

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Two accesses race if they share a byte, one of them changes it, and nothing orders them (see sync.go and queue.go).

// waveKey is a workgroup's serial number and a wave's index in it.
type waveKey uint64

const (
	waveBits = 5
	siteBits = 19
)

func keyOf(serial uint64, wave int) waveKey { return waveKey(serial<<waveBits | uint64(wave)) }
func (k waveKey) serial() uint64            { return uint64(k >> waveBits) }
func (k waveKey) wave() int                 { return int(k % (1 << waveBits)) }

// who is a wave and one of its instructions.
type who uint64

func (w who) key() waveKey { return waveKey(w >> siteBits) }
func (w who) site() int    { return int(w % (1 << siteBits)) }

// slot is an earlier access to some of a granule's bytes.
type slot struct {
	dwords uint64
	who    who
	clock  clock
	within uint8
	// cached says that another workgroup had read a line of this write's, and so may keep the old bytes.
	cached bool
}

// racer is an access as the slots see it.
type racer struct {
	*access
	checker *Checker
	own     slot
	horizon who // slots below it come before the access
	last    who // with which it was last found to race
}

func (c *Checker) checkRaces(a *access) {
	w, g := a.wave, a.wave.group
	r := racer{access: a, checker: c, own: slot{who: who(w.key) << siteBits, clock: w.clock}}
	if a.in != nil {
		r.own.who |= who(a.in.site)
	}
	horizon, isLDS := g.work.horizon, a.shadow.space == inLDS
	if isLDS {
		if len(g.waves) == 1 && !g.lateWrites && a.in.class != transferWrite && w.writes[transferWrite] == 0 {
			return
		}
		horizon = g.serial
		if a.kind != shader.Load {
			c.keepDeferred(w)
		}
	}
	r.horizon = who(keyOf(horizon, 0)) << siteBits
	for _, t := range a.touches {
		granule := a.shadow.granule(t.granule)
		r.own.dwords, r.own.within = t.dwords, t.within
		if isLDS && !w.mayMeetWrite(granule) {
			granule.write.dwords, granule.used = 0, 0
		}
		r.meet(&granule.write, t.granule, true)
		for i := range granule.used {
			r.meet(&granule.more[i], t.granule, true)
		}
		if a.kind == shader.Load {
			r.keepRead(granule)
			continue
		}
		if isLDS {
			granule.writtenAt = max(granule.writtenAt, w.arrivals+1)
		} else {
			r.own.cached = r.isCached(&granule.reads[0]) || r.isCached(&granule.reads[1])
		}
		r.meet(&granule.reads[0], t.granule, false)
		r.meet(&granule.reads[1], t.granule, false)
		r.keepWrite(granule)
	}
	if a.kind == shader.Store && a.in != nil && a.shadow.space == inGlobal && c.stores.timed {
		c.stores.add(a)
	}
}

// meet compares the access with an earlier one.
func (r *racer) meet(s *slot, granule uint64, wrote bool) {
	if s.dwords&r.own.dwords != 0 && s.who >= r.horizon && s.within&r.own.within != 0 {
		r.overlap(s, granule, wrote)
	}
}

func (r *racer) overlap(s *slot, granule uint64, wrote bool) {
	if s.who != r.last {
		if why := r.whyUnordered(s, wrote); why != "" && (!wrote || !r.repeats(s, granule)) {
			r.last = s.who
			r.reportRace(s, offsetOf(granule, s.dwords&r.own.dwords, s.within&r.own.within), wrote, why)
		}
	}
	if r.kind != shader.Load && s.within&^r.own.within == 0 {
		s.dwords &^= r.own.dwords
	}
}

// Why two accesses are not in order.
const (
	noBarrier    = "no barrier lies between them"
	lateWrite    = "no wait has completed the write"
	noSync       = "nothing orders the two workgroups"
	noRelease    = "no release fence of a wide enough scope lies between the write and the flag that follows it"
	noAcquire    = "no acquire fence follows the flag, so the read may find an old line in its cache"
	noStreamSync = "no event or synchronisation orders the two"
)

// whyUnordered returns "" unless the accesses race.
func (r *racer) whyUnordered(s *slot, wrote bool) string {
	g, other := r.wave.group, r.checker.sites[s.who.site()]
	switch {
	case s.who.key().serial() != g.serial:
		if r.areAtomic(other, false) || wrote && g.work.isInferred {
			return ""
		}
		return r.whyUnorderedBetweenGroups(s, other)
	case other == nil: // a copy and itself
		return ""
	case s.who.key() == r.wave.key:
		own := r.shadow.space == inLDS && r.kind == shader.Load && other.class == transferWrite
		if own && s.clock > r.wave.completeUpTo(transferWrite, r.wave.step.writesLeft[transferWrite]) {
			return lateWrite
		}
		return ""
	case r.areAtomic(other, true):
		return ""
	}
	first := g.waves[s.who.key().wave()]
	arrival := first.arrivalAt(r.wave.passed)
	switch {
	case arrival == nil, r.wave.hasPolled && s.clock <= first.lastFlag:
		return ""
	case s.clock > arrival.clock:
		return noBarrier
	case r.shadow.space == inLDS && other.class >= ldsWrite && s.clock > arrival.complete[other.class]:
		return lateWrite
	}
	return ""
}

// areAtomic reports whether both accesses may be atomic ones. A nil instruction is a copy's.
func (r *racer) areAtomic(other *inst, inGroup bool) bool {
	own := r.in
	switch {
	case own == nil:
		return other != nil && other.synchronises
	case other == nil:
		return own.synchronises
	case r.shadow.space == inLDS:
		return own.isAtomic && other.isAtomic || own.polls || other.polls || own.exchanges || other.exchanges
	case own.guesses && other.isAtomic, own.isAtomic && other.guesses:
		return true
	case own.isStore && other.isStore && (own.mayBeAtomic || !own.coherent):
		return false
	case inGroup:
		return own.coherentInGroup && other.coherentInGroup
	}
	return own.coherent && other.coherent
}

func (r *racer) whyUnorderedBetweenGroups(s *slot, other *inst) string {
	c, g, serial := r.checker, r.wave.group, s.who.key().serial()
	i := c.indexOf(serial)
	if i < 0 {
		return ""
	}
	work, knows := c.works[i], max(g.work.knows, g.seen)
	release := work.releases[serial]
	switch {
	case work.precedes(g.work, knows), other == nil && work.copier == nil:
		return ""
	case g.work.isInferred && work.mayHaveAwaited(g.work):
		return ""
	case release != nil && release.at <= knows && s.clock <= release.waves[s.who.key().wave()][issuedLevel]:
	case work != g.work:
		return noStreamSync
	default:
		return noSync
	}
	switch level := levelNeeded(other, r.access, work.queue.agent == g.work.queue.agent); {
	case s.clock > release.waves[s.who.key().wave()][level]:
		return noRelease
	case s.cached && r.kind == shader.Load && r.in != nil && !r.in.coherent && max(g.acquired, g.work.knows) < release.at:
		return noAcquire
	}
	return ""
}

func (r *racer) reportRace(s *slot, offset uint64, wrote bool, why string) {
	c, kind, other := r.checker, globalRace, r.checker.sites[s.who.site()]
	if why == lateWrite {
		kind = missingWait
	} else if r.shadow.space == inLDS {
		kind = ldsRace
	}
	c.report(kind, r.wave, r.in, other, func() (lanes.Mask, string) {
		did := "read"
		if wrote {
			did = "wrote"
		}
		return r.laneAt(offset), fmt.Sprintf("it %s %s, which %s %s, and %s", verbOf(r.kind), r.shadow.describe(offset), r.name(s.who.key()), did, why)
	})
}

// name says whose an earlier access was.
func (r *racer) name(key waveKey) string {
	g := r.wave.group
	if key.serial() == g.serial {
		return fmt.Sprintf("wave %d of the workgroup", key.wave())
	}
	work := r.checker.works[r.checker.indexOf(key.serial())]
	id := work.idOf(key.serial())
	switch {
	case work == g.work:
		return fmt.Sprintf("workgroup (%d, %d, %d)", id[0], id[1], id[2])
	case work.copier != nil:
		return work.Kernel[1 : len(work.Kernel)-1]
	}
	return fmt.Sprintf("kernel %s (dispatch %d, stream %d)", work.Kernel, work.Dispatch, work.Stream)
}

// isSpent reports whether a slot can race with nothing that the wave's work will do.
func (r *racer) isSpent(s *slot) bool {
	g := r.wave.group
	if s.dwords == 0 || s.who < r.horizon {
		return true
	}
	return r.shadow.space == inLDS && !g.lateWrites && s.clock <= g.waves[s.who.key().wave()].clockAt(r.wave.passed)
}

// isSpentWrite needs no look at barriers, since checkRaces drops the writes of LDS that came before one.
func (r *racer) isSpentWrite(s *slot) bool { return s.dwords == 0 || s.who < r.horizon }

// join adds the access to a slot of the same instruction, if no release lies between them.
func (r *racer) join(s *slot) bool {
	same := s.dwords != 0 && s.who == r.own.who && s.within == r.own.within && s.clock > r.wave.lastRelease
	if same {
		s.dwords |= r.own.dwords
	}
	return same
}

// keepRead keeps the reads of two waves, so that any writer meets one that is not its own.
func (r *racer) keepRead(g *granule) {
	s := &g.reads[0]
	if other := &g.reads[1]; s.who.key() != r.wave.key && (other.who.key() == r.wave.key || !r.isSpent(s)) {
		s = other
	}
	if !r.join(s) {
		*s = r.own
	}
}

func (r *racer) keepWrite(g *granule) {
	switch {
	case r.join(&g.write):
		return
	case r.isSpentWrite(&g.write):
		g.write = r.own
		return
	case g.more == nil:
		g.more = new([moreWrites]slot)
	}
	for i := range g.used {
		if s := &g.more[i]; r.join(s) {
			return
		} else if r.isSpentWrite(s) {
			*s = r.own
			return
		}
	}
	if g.used == moreWrites {
		g.more[(uint64(r.own.clock)+uint64(r.wave.key))%moreWrites] = r.own
		return
	}
	g.more[g.used] = r.own
	g.used++
}

// isCached reports whether a read by another workgroup has brought a line of the write's into its cache.
func (r *racer) isCached(read *slot) bool {
	if read.who < r.horizon || read.who.key().serial() == r.wave.group.serial {
		return false
	}
	const lowLine = 1<<(granuleDwords/2) - 1
	in := r.checker.sites[read.who.site()]
	sameLine := read.dwords&lowLine != 0 && r.own.dwords&lowLine != 0 || read.dwords&^lowLine != 0 && r.own.dwords&^lowLine != 0
	return sameLine && in != nil && !in.coherent
}

// copied checks bytes that a copy reads or writes.
func (c *Checker) copied(work *Work, region *vm.Region, at memory.VAddr, n sim.Bytes, kind shader.AccessKind) {
	const mostAtOnce = 256 * granuleBytes
	if !isProgramData(region) {
		return
	}
	a := &c.access
	a.wave, a.in, a.kind = work.copier, nil, kind
	a.mask, a.pieces = 0, nil
	s, start := c.shadowOf(region), uint64(at-region.Base)
	for end := min(start+uint64(n), s.size); start < end; start += mostAtOnce {
		a.within(s, 0)
		a.touchRange(start, min(start+mostAtOnce, end))
		if kind == shader.Store {
			a.define()
			a.noteWritten()
			c.coverTouched(a)
		}
		c.checkRaces(a)
	}
	c.give()
}
