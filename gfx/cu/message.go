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
	answer      sim.Cycles // from the shared step: when its data is back
	wave        *wave
	dispatch    *Dispatch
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
	cu          uint8 // in the group
}

func (g *group) post(m message) {
	m.dispatch = m.wave.dispatch
	g.outbox = append(g.outbox, m)
}

// deliver is the shared step for one message. It runs on one thread, so it only finds
// the answer, which lies beyond the window's end; the group absorbs it when it next runs.
func (a *Array) deliver(g *group, m *message) {
	count := &m.dispatch.tallies[0].count
	var soonest sim.Cycles // that the answer can matter to a wave
	switch m.kind {
	case vectorRequest:
		if m.last > m.first {
			m.answer = a.sendLines(g, m, g.cus[m.cu].port, g.L1.Line)
		}
		soonest = max(m.start, m.answer) + g.L1.Latency
	case scalarRequest:
		m.answer = a.inbound(m, a.sendLines(g, m, g.port, g.Scalar.Line)+g.Scalar.Latency)
	case cacheRequest:
		t := a.Now()
		if m.access == shader.InvalidateGL1 {
			g.port.InvalidateGL1()
		} else {
			t = g.port.WriteBack(t, m.scope, count)
		}
		m.answer = a.inbound(m, a.clock.Cycle(t))
	case fillRequest:
		f := &g.fills[m.first]
		back := a.clock.Cycle(g.port.Read(a.Now(), f.addr, f.cache.Line, memory.ScopeNone, count))
		f.ready = a.inbound(m, back+f.cache.Latency) - f.cache.Latency // every user adds the latency
		return
	case scalarWait:
		m.answer = max(m.start, g.filled(m)) + g.Scalar.Latency
	case fetchWait:
		m.answer = g.filled(m) + g.Code.Latency
	case waveEnded:
		m.wave.group.waveEnded(m.wave.index)
		return
	case workgroupStopped:
		m.wave.group.stopped()
		return
	case faulted:
		m.dispatch.Owner.Faulted(m.wave.group, m.wave.index, m.wave.Fault)
		return
	}
	if m.deferred != nil {
		m.deferred.Commit()
	}
	a.activate(g, max(soonest, m.answer))
}

// inbound delays an answer that would reach the group sooner than anything can.
func (a *Array) inbound(m *message, t sim.Cycles) sim.Cycles {
	return max(t, m.at+a.config.InboundLatency)
}

// sendLines passes a request's lines to the memory system, spread over its time in the address unit.
func (a *Array) sendLines(g *group, m *message, port *memory.Port, size sim.Bytes) sim.Cycles {
	lines, count := g.lines[m.first:m.last], &m.dispatch.tallies[0].count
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

// absorb takes in the answers to the last window's messages, and empties the outbox.
func (g *group) absorb() {
	for i, f := range g.fills {
		if f.tag.Ready == int64(unknown)+int64(i) { // unless it was evicted meanwhile
			f.tag.Ready = int64(f.ready)
		}
	}
	for i := range g.outbox {
		m := &g.outbox[i]
		w, done := m.wave, m.answer
		switch m.kind {
		case vectorRequest:
			cu := &g.cus[m.cu]
			if m.last > m.first {
				// Its lines leave the queue at the pace that they entered, so the next may follow the first.
				cu.inFlight.at(m.credit).done = max(done+g.L1.Latency-sim.Cycles(m.busy), m.at+g.InboundLatency)
			}
			done, cu.unresolved = g.vectorDone(cu, m, done), false
			fallthrough
		case scalarRequest, cacheRequest, scalarWait:
			if m.deferred != nil && m.returns {
				g.receive(arrival{at: done, kind: arriveResult, wave: w, result: m.deferred})
			}
			w.completions[m.slot][m.counter] = done
		case fetchWait:
			w.fetched = done
		default: // its wave may be another group's by now
			continue
		}
		if w.state == running && w.simd.ready[w.position] == unknown {
			g.schedule(w)
			g.wake(w)
		}
	}
	g.outbox, g.lines, g.fills, g.waits = g.outbox[:0], g.lines[:0], g.fills[:0], g.waits[:0]
	g.pending.Reset()
}
