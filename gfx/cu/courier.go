package cu

import (
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// courier takes letters through the memory system, in order, and finds their answers. Those lie
// beyond the window's end, and a group absorbs them when it next runs. Any one thread may be the
// courier, even during the next private step, since it touches no group for a letter past the cut.
type courier struct {
	_        [64]byte
	released atomic.Int64 // counts the letters that it may take, of all windows
	_        [64]byte
	done     atomic.Int64
	_        [64]byte

	*prices
	clock   sim.Clock
	mail    []letter
	base    int64 // letters before this window's
	cut     sim.Cycles
	crowded bool
	// When an answer can first matter to a group: one to a letter before the cut, or to another.
	early, late []sim.Cycles
	_           [64]byte

	mu      sync.Mutex
	_       [64]byte
	scout   memory.Scout
	scouted int
	_       [64]byte
}

func (c *courier) release(n int) { c.released.Store(c.base + int64(n)) }

func (c *courier) answered() int { return int(c.done.Load() - c.base) }

func (c *courier) behind() bool { return c.released.Load() > c.done.Load() }

// carry answers the letters that have been released, unless another thread is doing so.
func (c *courier) carry() {
	if !c.mu.TryLock() {
		return
	}
	defer c.mu.Unlock()
	for c.behind() {
		i, n := c.answered(), int(c.released.Load()-c.base)
		early := c.mail[i].at < c.cut
		soonest := c.late
		if early {
			soonest = c.early
		}
		for ; i < n && early == (c.mail[i].at < c.cut); i++ {
			if i >= c.scouted && (c.crowded || irregular(c.mail[i].lines)) {
				c.scouted = c.prefetch(i)
			}
			if l := c.mail[i]; l.kind < waveEnded {
				soonest[l.group] = min(soonest[l.group], c.answer(l.from, l.message))
			}
		}
		c.done.Store(c.base + int64(i))
	}
}

// answer returns the soonest that its answer can matter to a wave.
func (c *courier) answer(g *group, m *message) sim.Cycles {
	now := c.clock.Time(m.at)
	switch m.kind {
	case vectorRequest:
		if len(m.lines) > 0 {
			m.answer = c.sendLines(now, m, c.L1.Line)
		}
		return max(m.start, m.answer) + c.L1.Latency
	case scalarRequest:
		m.answer = c.inbound(m, c.sendLines(now, m, c.Scalar.Line)+c.Scalar.Latency)
	case cacheRequest:
		if m.access == shader.InvalidateGL1 {
			m.port.InvalidateGL1()
		} else {
			now = m.port.WriteBack(now, m.scope, &m.tally.count)
		}
		m.answer = c.inbound(m, c.clock.Cycle(now))
	case fillRequest:
		f := &g.fills[m.first]
		miss := memory.Access{Operation: memory.Read, Lines: f.line[:], LineSize: f.cache.Line, Start: now}
		back := c.clock.Cycle(m.port.Send(now, &miss, &m.tally.count))
		f.ready = c.inbound(m, back+f.cache.Latency) - f.cache.Latency // every user adds the latency
		return unknown
	case scalarWait:
		m.answer = max(m.start, g.filled(m)) + c.Scalar.Latency
	case fetchWait:
		m.answer = g.filled(m) + c.Code.Latency
	}
	return m.answer
}

// inbound delays an answer that would reach the group sooner than anything can.
func (c *courier) inbound(m *message, t sim.Cycles) sim.Cycles {
	return max(t, m.at+c.InboundLatency)
}

// sendLines passes a request's lines to the memory system, spread over its time in the address unit.
func (c *courier) sendLines(now sim.Time, m *message, size sim.Bytes) sim.Cycles {
	a := memory.Access{
		Operation: memory.Operation(m.access), Hints: m.hints,
		Lines: m.lines, LineSize: size, Start: c.clock.Time(m.start),
	}
	if len(m.lines) > 1 {
		a.Step = c.clock.Time(sim.Cycles(m.busy)) / sim.Time(len(m.lines))
	}
	return c.clock.Cycle(m.port.Send(now, &a, &m.tally.count))
}

func (g *group) filled(m *message) sim.Cycles {
	var t sim.Cycles
	for _, i := range g.waits[m.first:m.last] {
		t = max(t, g.fills[i].ready)
	}
	return t
}
