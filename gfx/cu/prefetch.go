package cu

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/prefetch"
	"github.com/gfxsim/gfxsim/sim"
)

// A full GPU's waves take tens of megabytes, and each window visits them all in turn, so the host
// would wait for memory at every visit. What a step will touch is known, and is fetched a few steps
// ahead: in stages, since each stage reads the pointers that the one before it fetched.

const (
	// crowd is the resident waves from which that pays.
	crowd = 1024
	// fewRegisters is the most that a wave has if a visit is likely to use a good part of them.
	fewRegisters = 32
	// fewLines is the most that a request has if the host would not overlap their lookups by itself.
	fewLines = 8
)

// lookahead is the groups that a thread has taken and not yet run, the newest first.
type lookahead struct {
	groups [3]*group
	// waves is those of groups[2] that will issue.
	waves []*wave
}

// step runs a group's private step: at once, or on a crowded GPU a few calls later. finish must follow.
func (a *Array) step(t *thread, g *group, end sim.Cycles) {
	if a.resident >= crowd {
		g = t.ahead.push(g, end)
	}
	if g != nil {
		a.next[g.index] = g.run(t, end)
	}
}

// finish runs the groups that step has held back.
func (a *Array) finish(t *thread, end sim.Cycles) {
	for t.ahead.groups != [3]*group{} {
		a.step(t, nil, end)
	}
}

// push takes a group or nil, and returns the oldest.
func (l *lookahead) push(g *group, end sim.Cycles) (oldest *group) {
	oldest, l.groups = l.groups[2], [3]*group{g, l.groups[0], l.groups[1]}
	for _, w := range l.waves {
		prefetch.Between(&w.group.begun, &w.group.count[len(w.group.count)-1])
		if len(w.V) <= fewRegisters {
			prefetch.Slice(w.V)
		}
	}
	l.waves = l.waves[:0]
	if g := l.groups[2]; g != nil {
		l.fetchWaves(g, end)
	}
	if g := l.groups[1]; g != nil {
		prefetch.Slice(g.simds)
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
			prefetch.Between(m.wave, &m.wave.Wave)
			prefetch.Value(&m.wave.completions[m.counter][m.slot])
		}
	}
	for i := range g.simds {
		if g.due[i] >= end {
			continue
		}
		s, due := &g.simds[i], uint(0)
		for slot, ready := range s.ready[:s.count] {
			due |= uint(uint64(ready-end)>>63) << slot // with no branch to mispredict
		}
		for ; due != 0; due &= due - 1 {
			w := s.waves[bits.TrailingZeros(due)]
			prefetch.Between(w, &w.S[32])
			prefetch.Between(&w.S[shader.VCC], &w.completions[shader.VMCnt][1])
			prefetch.Value(&w.completions[shader.LGKMCnt][0])
			l.waves = append(l.waves, w)
		}
	}
	for i := len(g.inbox) - 1; i >= 0 && g.inbox[i].at < end; i-- {
		if a := &g.inbox[i]; a.kind == arriveStart {
			for _, w := range a.workgroup.waves {
				prefetch.Between(w, &w.completions[shader.VMCnt][1])
			}
		}
	}
}

// prefetchMail is called before each letter is delivered.
func (a *Array) prefetchMail() {
	const stage = 4
	if a.resident < crowd || a.sent+3*stage >= len(a.mail) {
		return
	}
	prefetch.Value(a.mail[a.sent+3*stage].message)

	switch l := a.mail[a.sent+2*stage]; {
	case l.kind == waveEnded:
		prefetch.Value(&l.wave.group)
	case l.kind == vectorRequest && l.last > l.first:
		prefetch.Value(&l.from.lines[l.first])
		prefetch.Value(l.from.cus[l.cu].port)
		if l.deferred != nil {
			l.deferred.Prefetch()
		}
	}

	switch l := a.mail[a.sent+stage]; {
	case l.kind == waveEnded:
		prefetch.Value(l.wave.group)
	case l.kind == vectorRequest && l.last-l.first <= fewLines:
		for _, line := range l.from.lines[l.first:l.last] {
			l.from.cus[l.cu].port.Prefetch(line.Addr)
		}
		if l.deferred != nil {
			l.deferred.PrefetchMemory()
		}
	}
}
