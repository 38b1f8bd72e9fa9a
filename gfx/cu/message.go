package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

type messageKind uint8

const (
	vectorRequest messageKind = iota // lines leave L1; there may be none
	scalarRequest                    // lines bypass the scalar cache
	cacheRequest                     // an invalidation or write-back beyond the CU
	fillRequest                      // fills[first] is fetched
	scalarWait                       // a scalar load needs the fills in waits[first:last]
	fetchWait                        // the next instruction does

	// These are for the dispatcher, and get no answer.

	waveEnded
	workgroupStopped
	faulted
	atomicLost
)

// message is something that leaves a group, for the shared step to act on.
type message struct {
	at          sim.Cycles // of issue, which orders it
	start       sim.Cycles // when its pipeline gets to it
	answer      sim.Cycles // from the courier: when its data is back
	wave        *wave
	workgroup   *Workgroup
	tally       *tally // the courier's
	port        *memory.Port
	deferred    *shader.Deferred
	lines       []shader.Line
	first, last int32
	busy, data  int32 // cycles in the address unit, and on the return path
	credit      uint32
	group       int32
	kind        messageKind
	access      shader.AccessKind
	scope       memory.Scope
	hints       memory.Hints
	returns     bool
	counter     shader.Counter
	slot        uint8 // in the counter; or the wave, in its workgroup
	cu          uint8 // in the group
	lost        shader.Loss
}

// box is a window's messages, and the lines that they name.
type box struct {
	outbox []message
	lines  []shader.Line
}

// post starts a message, which is the caller's to fill in before the next.
func (g *group) post(kind messageKind, w *wave, now sim.Cycles) *message {
	g.outbox = append(g.outbox, message{})
	m := &g.outbox[len(g.outbox)-1]
	m.kind, m.at, m.wave, m.tally, m.port, m.group = kind, now, w, &w.tallies[len(w.tallies)-1], g.port, int32(g.index)
	if kind >= waveEnded {
		m.workgroup, m.slot = w.group, w.index
	} else if kind != vectorRequest {
		g.cut = now + 1
	}
	return m
}

// absorb takes in the answers that the group has not seen, and empties the outbox. Messages
// from the cut on may still be with the courier, and are kept for the next time.
func (g *group) absorb(cut sim.Cycles) {
	for i, f := range g.fills {
		if f.tag.Ready == int64(unknown)+int64(i) { // unless it was evicted meanwhile
			f.tag.Ready = int64(f.ready)
		}
	}
	for i := range g.late {
		g.take(&g.late[i])
	}
	g.late = nil
	for i := range g.outbox {
		if g.outbox[i].at >= cut {
			g.late, g.box, g.spare = g.outbox[i:], g.spare, g.box
			break
		}
		g.take(&g.outbox[i])
	}
	g.outbox, g.lines, g.fills, g.waits, g.cut = g.outbox[:0], g.lines[:0], g.fills[:0], g.waits[:0], 0
	g.pending.Reset()
}

func (g *group) take(m *message) {
	w, done := m.wave, m.answer
	switch m.kind {
	case vectorRequest:
		cu := &g.cus[m.cu]
		if len(m.lines) > 0 {
			// Its lines leave the queue at the pace that they entered, so the next may follow the first.
			cu.inFlight.at(m.credit).done = max(done+g.L1.Latency-sim.Cycles(m.busy), m.at+g.InboundLatency)
		}
		done = max(m.start+sim.Cycles(m.busy), done) + g.L1.Latency
		if m.returns {
			done = cu.deliver(done, sim.Cycles(m.data))
			cu.unresolved--
		}
		fallthrough
	case scalarRequest, cacheRequest, scalarWait:
		if m.deferred != nil && m.returns {
			g.receive(arrival{at: done, kind: arriveResult, wave: w, result: m.deferred})
		}
		w.completions[m.slot][m.counter] = done
	case fetchWait:
		w.fetched = done
	default: // its wave may be another group's by now
		return
	}
	if w.state == running && w.simd.ready[w.position] == unknown {
		g.schedule(w)
		g.wake(w)
	}
}
