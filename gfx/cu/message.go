package cu

import (
	"github.com/gfxsim/gfxsim/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

type messageKind uint8

const (
	vectorRequest messageKind = iota // lines[first:last] leave L1; there may be none
	scalarRequest                    // lines[first:last] bypass the scalar cache
	cacheRequest                     // an invalidation or write-back beyond the CU
	fillRequest                      // fills[first] is fetched
	scalarWait                       // a scalar load needs the fills in waits[first:last]
	fetchWait                        // the next instruction does
	waveEnded
	workgroupStopped
	faulted
)

// message is something that leaves a group, for the shared step to act on.
type message struct {
	at          sim.Cycles // of issue, which orders it
	start       sim.Cycles // when its pipeline gets to it
	wave        *wave
	deferred    *shader.Deferred
	first, last int32
	busy, data  int32 // cycles in the address unit, and on the return path
	credit      uint32
	kind        messageKind
	access      shader.AccessKind
	scope       memory.Scope
	returns     bool
	counter     shader.Counter
	slot        uint8 // in the counter
}

func (g *group) post(m message) { g.outbox = append(g.outbox, m) }

// deliver is the shared step for one message. Whatever it tells the group lies beyond the window's end.
func (a *Array) deliver(g *group, m *message) {
	w := m.wave
	switch m.kind {
	case vectorRequest:
		cu := w.simd.cu
		var back sim.Cycles
		if m.last > m.first {
			back = a.sendLines(g, m, cu.port, g.L1.Line)
			cu.inFlight.at(m.credit).done = a.inbound(m, back)
		}
		a.complete(g, m, g.vectorDone(cu, m, back))
	case scalarRequest:
		a.complete(g, m, a.inbound(m, a.sendLines(g, m, g.port, g.Scalar.Line)+g.Scalar.Latency))
	case cacheRequest:
		t := a.Now()
		if m.access == shader.InvalidateGL1 {
			g.port.InvalidateGL1()
		} else {
			t = g.port.WriteBack(t, m.scope, &w.group.Dispatch.Counters)
		}
		a.complete(g, m, a.inbound(m, a.clock.Cycle(t)))
	case fillRequest:
		f := &g.fills[m.first]
		back := a.clock.Cycle(g.port.Read(a.Now(), f.addr, f.cache.Line, memory.ScopeNone, &w.group.Dispatch.Counters))
		f.ready = a.inbound(m, back+f.cache.Latency) - f.cache.Latency // every user adds the latency
		if f.tag.Ready == int64(unknown)+int64(m.first) {              // unless it was evicted meanwhile
			f.tag.Ready = int64(f.ready)
		}
	case scalarWait:
		a.complete(g, m, max(m.start, g.filled(m))+g.Scalar.Latency)
	case fetchWait:
		w.fetched = g.filled(m) + g.Code.Latency
		a.unblock(g, w)
	case waveEnded:
		w.group.waveEnded(w.index)
	case workgroupStopped:
		w.group.stopped()
	case faulted:
		w.group.Dispatch.Owner.Faulted(w.group, w.index, w.Fault)
	}
}

// inbound delays an answer that would reach the group sooner than anything can.
func (a *Array) inbound(m *message, t sim.Cycles) sim.Cycles {
	return max(t, m.at+a.config.InboundLatency)
}

// sendLines passes a request's lines to the memory system, spread over its time in the address unit.
func (a *Array) sendLines(g *group, m *message, port *memory.Port, size sim.Bytes) sim.Cycles {
	lines, count := g.lines[m.first:m.last], &m.wave.group.Dispatch.Counters
	at := a.clock.Time(m.start)
	var step sim.Time
	if len(lines) > 1 {
		step = a.clock.Time(sim.Cycles(m.busy)) / sim.Time(len(lines))
	}
	back := at
	for _, line := range lines {
		switch m.access {
		case shader.Load:
			back = max(back, port.Read(at, line.Addr, size, m.scope, count))
		case shader.Store:
			back = max(back, port.Write(at, line.Addr, sim.Bytes(line.Bytes), count))
		default:
			back = max(back, port.Atomic(at, line.Addr, sim.Bytes(line.Bytes), int(line.Rounds), count))
		}
		at += step
	}
	return a.clock.Cycle(back)
}

func (g *group) filled(m *message) sim.Cycles {
	var t sim.Cycles
	for _, i := range g.waits[m.first:m.last] {
		t = max(t, g.fills[i].ready)
	}
	return t
}

// complete makes a request take effect, and tells its wave when it is done.
func (a *Array) complete(g *group, m *message, done sim.Cycles) {
	w := m.wave
	if m.deferred != nil {
		m.deferred.Commit()
		if m.returns {
			g.receive(arrival{at: done, kind: arriveResult, wave: w, result: m.deferred})
			a.activate(g, done)
		}
	}
	w.completions[m.counter][m.slot] = done
	a.unblock(g, w)
}

// unblock reconsiders a wave whose ready cycle was unknown.
func (a *Array) unblock(g *group, w *wave) {
	if w.state == running && w.simd.ready[w.position] == unknown {
		g.schedule(w)
		a.activate(g, g.wake(w))
	}
}
