package cu

import (
	"math/bits"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// A full GPU's waves take tens of megabytes, and each window visits many of them, so the host would
// wait for memory at every visit. What a step will touch is mostly known, and is fetched a few steps
// ahead: in stages, since each stage reads the pointers that the one before it fetched.

const (
	// crowd is the size of the resident waves from which that pays.
	crowd = 2 * sim.MiB
	// fewLines is the most that a request has if it is quicker to look them up than to fetch all of L1's tags.
	fewLines = 8
)

// footprint is what one of the dispatch's waves takes of the host's memory.
func (d *Dispatch) footprint() sim.Bytes {
	return sim.Bytes(unsafe.Sizeof(shader.Wave{})) + sim.Bytes(4*d.WaveSize*d.Registers)
}

// lookahead is the groups that a thread has taken and not yet run, the newest first.
type lookahead struct {
	groups [4]*group
	// waves is those of groups[2] that will issue.
	waves []*wave
}

// step runs a group's private step: at once, or on a crowded GPU a few calls later. finish must follow.
func (a *Array) step(t *thread, g *group) {
	crowded := a.resident >= crowd
	if crowded {
		g = t.ahead.push(g, a.end)
	}
	if g != nil {
		g.crowded = crowded
		a.run(t, g)
	}
}

// finish runs the groups that step has held back.
func (a *Array) finish(t *thread) {
	for t.ahead.groups != [4]*group{} {
		a.step(t, nil)
	}
}

// push takes a group or nil, and returns the oldest.
func (l *lookahead) push(g *group, end sim.Cycles) (oldest *group) {
	oldest, l.groups = l.groups[3], [4]*group{g, l.groups[0], l.groups[1], l.groups[2]}
	for _, w := range l.waves {
		if w.op.Kind > shader.SALU { // or else it may not get as far as to execute anything
			w.fetchRegisters(end)
		}
	}
	l.waves = l.waves[:0]
	if g := l.groups[2]; g != nil {
		l.fetchWaves(g, end)
	}
	if g := l.groups[1]; g != nil {
		for i := range g.simds {
			if s := &g.simds[i]; g.due[i] < end || len(g.outbox)+len(g.late) > 0 {
				prefetch.Between(s, &s.held)
			}
		}
		prefetch.Slice(g.cus)
		prefetch.Slice(g.late)
		prefetch.Slice(g.outbox)
		prefetch.Slice(g.inbox)
	}
	if g != nil {
		prefetch.Value(g)
	}
	return oldest
}

func (l *lookahead) fetchWaves(g *group, end sim.Cycles) {
	for _, messages := range [...][]message{g.late, g.outbox} {
		for i := range messages {
			if m := &messages[i]; m.kind < waveEnded {
				prefetch.Between(m.wave, &m.wave.Wave)
				prefetch.Line(&m.wave.few[min(int(m.slot), len(m.wave.few)-1)])
			}
		}
	}
	for i := range g.simds {
		if g.due[i] >= end {
			continue
		}
		s, due := &g.simds[i], uint(0)
		for slot, ready := range s.ready[:s.count] {
			due |= uint(uint64(max(ready, s.free[s.class[slot]%numClasses])-end)>>63) << slot // with no branch to mispredict
		}
		for ; due != 0; due &= due - 1 {
			w := s.waves[bits.TrailingZeros(due)]
			prefetch.Between(w, &w.S[32])
			prefetch.Between(&w.S[shader.VCC], &w.few[2])
			l.waves = append(l.waves, w)
		}
	}
	for i := range g.cus {
		g.cus[i].l1.PrefetchSets()
	}
	for i := len(g.inbox) - 1; i >= 0 && g.inbox[i].at < end; i-- {
		if a := &g.inbox[i]; a.kind == arriveStart {
			for _, w := range a.workgroup.waves {
				prefetch.Between(w, &w.few[2])
			}
		}
	}
}

// fetchRegisters asks at once for all that the wave is about to use, so that the host's misses overlap.
func (w *wave) fetchRegisters(end sim.Cycles) {
	if w.warmUntil != end {
		w.warm, w.warmUntil = 0, end
	}
	if cold := w.PC.Ahead &^ w.warm; cold != 0 {
		w.warm |= cold
		w.Prefetch(cold)
	}
}

// prefetchMail is called before each letter is delivered.
func (a *Array) prefetchMail() {
	const stage = 4
	if a.resident < crowd || a.sent+3*stage >= len(a.mail) {
		return
	}
	prefetch.Value(a.mail[a.sent+3*stage].message)
	if l := a.mail[a.sent+2*stage]; l.kind == waveEnded {
		prefetch.Value(l.workgroup)
	} else if l.deferred != nil {
		l.deferred.Prefetch()
	}
	if l := a.mail[a.sent+stage]; l.kind == waveEnded {
		prefetch.Line(&l.workgroup.waves[l.slot])
		prefetch.Line(&l.workgroup.places[l.slot])
		prefetch.Value(l.workgroup.Unit)
	} else if l.deferred != nil {
		l.deferred.PrefetchMemory()
	}
}

// irregular guesses whether lines lie at random, so that their tags are far apart on the host too.
func irregular(lines []shader.Line) bool {
	return len(lines) > fewLines && lines[1].Addr-lines[0].Addr != lines[2].Addr-lines[1].Addr
}

// prefetch prepares for the letters from one on, and returns the first that it has not prepared for.
func (c *courier) prefetch(i int) int {
	const batch, stage = 128, 8
	for ; i < len(c.mail) && c.scout.Len() < batch; i++ {
		if i+2*stage < len(c.mail) {
			prefetch.Value(c.mail[i+2*stage].message)
			if l := c.mail[i+stage]; len(l.lines) > 0 {
				prefetch.Slice(l.lines)
				prefetch.Value(l.port)
			}
		}
		l := c.mail[i]
		for _, line := range l.lines {
			c.scout.Add(l.port, line.Addr)
		}
	}
	c.scout.Run()
	return i
}
