package cu

import (
	"math/bits"
	"unsafe"

	"github.com/gfxsim/gfxsim/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/prefetch"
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
func (a *Array) step(t *thread, g *group, end sim.Cycles) {
	crowded := a.resident >= crowd
	if crowded {
		g = t.ahead.push(g, end)
	}
	if g != nil {
		g.crowded = crowded
		a.next[g.index] = g.run(t, end)
	}
}

// finish runs the groups that step has held back.
func (a *Array) finish(t *thread, end sim.Cycles) {
	for t.ahead.groups != [4]*group{} {
		a.step(t, nil, end)
	}
}

// push takes a group or nil, and returns the oldest.
func (l *lookahead) push(g *group, end sim.Cycles) (oldest *group) {
	oldest, l.groups = l.groups[3], [4]*group{g, l.groups[0], l.groups[1], l.groups[2]}
	for _, w := range l.waves {
		w.fetchRegisters(end)
	}
	l.waves = l.waves[:0]
	if g := l.groups[2]; g != nil {
		l.fetchWaves(g, end)
	}
	if g := l.groups[1]; g != nil {
		for i := range g.simds {
			if s := &g.simds[i]; g.due[i] < end || len(g.outbox) > 0 {
				prefetch.Between(s, &s.held)
			}
		}
		prefetch.Slice(g.cus)
		prefetch.Slice(g.outbox)
		prefetch.Slice(g.inbox)
	}
	if g != nil {
		prefetch.Value(g)
	}
	return oldest
}

func (l *lookahead) fetchWaves(g *group, end sim.Cycles) {
	for i := range g.outbox {
		if m := &g.outbox[i]; m.kind < waveEnded {
			prefetch.Between(m.wave, &m.wave.dispatch)
			prefetch.Line(&m.wave.completions[m.slot][m.counter])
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
			prefetch.Between(&w.S[shader.VCC], &w.completions[2])
			l.waves = append(l.waves, w)
		}
	}
	for i := range g.cus {
		g.cus[i].l1.PrefetchSets()
	}
	for i := len(g.inbox) - 1; i >= 0 && g.inbox[i].at < end; i-- {
		if a := &g.inbox[i]; a.kind == arriveStart {
			for _, w := range a.workgroup.waves {
				prefetch.Between(w, &w.completions[2])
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
	const batch = 128
	if a.sent < a.scouted || a.resident < crowd {
		return
	}
	for ; a.scouted < len(a.mail) && a.scout.Len() < batch; a.scouted++ {
		if i := a.scouted + 16; i < len(a.mail) {
			prefetch.Value(a.mail[i].message)
		}
		if i := a.scouted + 8; i < len(a.mail) {
			switch l := a.mail[i]; l.kind {
			case waveEnded:
				prefetch.Line(&l.wave.group)
			case vectorRequest:
				prefetch.Slice(l.from.lines[l.first:l.last])
				prefetch.Value(l.from.cus[l.cu].port)
				if l.deferred != nil {
					l.deferred.Prefetch()
				}
			}
		}
		switch l := a.mail[a.scouted]; l.kind {
		case waveEnded:
			prefetch.Value(l.wave.group)
		case vectorRequest:
			port := l.from.cus[l.cu].port
			for _, line := range l.from.lines[l.first:l.last] {
				a.scout.Add(port, line.Addr)
			}
			if l.deferred != nil {
				l.deferred.PrefetchMemory()
			}
		}
	}
	a.scout.Run()
}
