package cu

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// What leaves a cluster is posted to its outbox. It is then delivered, which is when it
// takes effect, and answered, which says when it is done. The cluster then receives the answer.

// message is a request with its cycle of issue, and the port and lines that it uses.
type message = window.Message[request]

type requestKind uint8

const (
	vectorRequest requestKind = iota // lines leave L1; there may be none
	scalarRequest                    // lines bypass the scalar cache
	cacheRequest                     // an invalidation or write-back beyond the CU
	fillRequest                      // fills[first] is fetched
	scalarWait                       // a scalar load needs the fills in awaitedFills[first:last]
	fetchWait                        // the next instruction does

	// The rest are notices for the dispatcher, and get no answer.

	waveEnded
	workgroupStopped
	faulted
	retryWanted
	caveatMet
	interruptSent // with the payload in first

	firstNotice = waveEnded
)

// request is something that leaves a cluster.
type request struct {
	wave      *wave
	cluster   *cluster
	workgroup *Workgroup       // of a notice
	deferred  *shader.Deferred // the data to move when it is delivered, if any
	tally     *tally           // for the memory system to count in

	pc     memory.VAddr // of the instruction
	start  sim.Cycles   // when its pipeline gets to it
	answer sim.Cycles   // when its data is back

	first, last      int32
	busy, onDataPath int32  // cycles in the address unit, and on the return path
	miss, places     uint16 // its number in the miss queue, modulo more than that holds, and how much of it it takes

	kind    requestKind
	access  shader.AccessKind
	scope   memory.Scope
	hints   hierarchy.Hints
	returns bool
	counter shader.Counter
	slot    uint8 // in that counter; or for a notice the wave, in its workgroup
	cu      uint8 // in the cluster
	caveat  shader.Caveat
}

// post starts a message, which is the caller's to fill in before the next.
func (c *cluster) post(kind requestKind, w *wave, now sim.Cycles) *message {
	m := c.outbox.Post(now)
	m.Port = c.port
	m.Body.kind = kind
	m.Body.wave = w
	m.Body.cluster = c
	m.Body.tally = w.memoryTally()
	if kind != vectorRequest && kind < firstNotice {
		c.outbox.Urgent(now)
	}
	return m
}

// notify tells the dispatcher of something that a wave did.
func (c *cluster) notify(kind requestKind, w *wave, now sim.Cycles) *request {
	r := &c.post(kind, w, now).Body
	r.workgroup = w.workgroup
	r.slot = w.index
	return r
}

// request posts the wave's access, and raises a counter until the answer.
func (c *cluster) request(kind requestKind, w *wave, now sim.Cycles, counter shader.Counter, deferred bool) *message {
	a, m := &c.env.Access, c.post(kind, w, now)
	r := &m.Body
	r.pc = w.op.Addr
	r.access = a.Kind
	r.scope = a.Scope
	r.hints = a.Hints
	r.returns = a.Returns
	r.counter = counter
	r.slot = w.push(counter, now, unknown)
	if deferred {
		r.deferred = c.pending.Defer(a, &w.Wave)
		if r.returns {
			w.deferred++
		}
	}
	return m
}

// linesOf coalesces an access into lines, in storage that lasts until they are answered.
func (c *cluster) linesOf(a *shader.Access, lineShift uint8) []shader.Line {
	first := len(c.outbox.Lines)
	c.outbox.Lines = a.Lines(c.outbox.Lines, lineShift)
	return c.outbox.Lines[first:]
}

// coalesce is linesOf for the vector L1. It also gives what the access costs in the banks.
func (c *cluster) coalesce(a *shader.Access) (lines []shader.Line, cycles, lookups int) {
	first := len(c.outbox.Lines)
	c.outbox.Lines, cycles, lookups = c.patterns.Coalesce(a, &c.l1Banks, c.outbox.Lines)
	return c.outbox.Lines[first:], cycles, lookups
}

// releaseLines gives back the storage of the last n lines, which will not leave the cluster.
func (c *cluster) releaseLines(n int) { c.outbox.Lines = c.outbox.Lines[:len(c.outbox.Lines)-n] }

// outside is the rest of the machine, as clusters meet it.
type outside struct{ *parameters }

// Deliver makes a message take effect.
func (outside) Deliver(m *message) {
	switch r := &m.Body; r.kind {
	case waveEnded:
		r.workgroup.waveEnded(int(r.slot))
	case workgroupStopped:
		r.workgroup.stopped()
	case faulted:
		r.workgroup.Dispatch.Owner.Faulted(r.workgroup, int(r.slot), r.wave.Fault)
	case retryWanted:
		r.workgroup.askForRetry(r.wave)
	case caveatMet:
		r.workgroup.warnOf(r.caveat)
	case interruptSent:
		r.workgroup.interrupt(uint32(r.first))
	default:
		if r.deferred != nil {
			r.deferred.Commit()
		}
	}
}

// Answer times a message in the memory system, and returns the soonest that the answer can matter to a wave.
func (o outside) Answer(m *message) sim.Cycles {
	r := &m.Body
	switch r.kind {
	case vectorRequest:
		if len(m.Lines) > 0 {
			r.answer = o.sendLines(m, o.L1.Line)
			r.tally.count[sim.MissLineCycles] += uint64(r.places) * uint64(r.answer+o.L1.Latency-m.At)
			if r.access == shader.Atomic && m.Lines[0].Addr.Home() == r.wave.Program.Agent {
				r.tally.count[sim.Atomics]++
				r.tally.count[sim.AtomicCycles] += uint64(r.answer - r.start)
			}
		}
		return max(r.start, r.answer) + o.L1.Latency
	case scalarRequest:
		r.answer = o.inbound(m, o.sendLines(m, o.Scalar.Line)+o.Scalar.Latency)
	case cacheRequest:
		r.answer = o.inbound(m, o.sendCacheControl(m))
	case fillRequest:
		o.sendFill(m, &r.cluster.fills[r.first])
		return unknown
	case scalarWait:
		r.answer = max(r.start, r.cluster.filledAt(r)) + o.Scalar.Latency
	case fetchWait:
		r.answer = r.cluster.filledAt(r) + o.Code.Latency
	default:
		return unknown
	}
	return r.answer
}

// inbound delays an answer that would reach the cluster sooner than anything can.
func (o outside) inbound(m *message, at sim.Cycles) sim.Cycles { return max(at, m.At+o.InboundLatency) }

// sendLines passes a request's lines to the memory system, spread over its time in the address unit.
func (o outside) sendLines(m *message, size sim.Bytes) sim.Cycles {
	r := &m.Body
	a := hierarchy.Access{
		Operation: hierarchy.Operation(r.access), Hints: r.hints,
		Lines: m.Lines, LineSize: size, Start: o.clock.Time(r.start),
	}
	if m.Port.IsExtended() {
		a.Source = r.source(r.operation())
	}
	if len(m.Lines) > 1 {
		a.Step = o.clock.Time(sim.Cycles(r.busy)) / sim.Time(len(m.Lines))
	}
	return o.clock.Cycle(m.Port.Send(o.clock.Time(m.At), &a, &r.tally.count))
}

func (o outside) sendCacheControl(m *message) sim.Cycles {
	r := &m.Body
	if r.access == shader.InvalidateGL1 {
		m.Port.InvalidateGL1()
		return m.At
	}
	done := o.clock.Cycle(m.Port.WriteBack(o.clock.Time(m.At), r.scope, &r.tally.count))
	r.tally.count[sim.FenceCycles] += uint64(done - m.At)
	return done
}

func (o outside) sendFill(m *message, f *fill) {
	now := o.clock.Time(m.At)
	a := hierarchy.Access{Operation: hierarchy.Read, Lines: f.line[:], LineSize: f.cache.Line, Start: now}
	if m.Port.IsExtended() {
		a.Source = m.Body.source(ext.ScalarLoad)
		if f.cache == &o.Code {
			a.Source.Operation = ext.Fetch
		}
	}
	if f.cache == &o.Code {
		m.Body.tally.count[sim.CodeFills]++
	}
	back := o.clock.Cycle(m.Port.Send(now, &a, &m.Body.tally.count))
	f.ready = o.inbound(m, back+f.cache.Latency) - f.cache.Latency // every user adds the latency
}

// source describes a request to the caches' extensions.
func (r *request) source(operation ext.Operation) hierarchy.Source {
	return hierarchy.Source{Kernel: r.tally.kernel, PC: r.pc, Operation: operation}
}

func (r *request) operation() ext.Operation {
	switch {
	case r.access == shader.Store:
		return ext.Store
	case r.access == shader.Atomic:
		return ext.Atomic
	case r.kind == scalarRequest:
		return ext.ScalarLoad
	}
	return ext.Load
}

// receive takes in an answer, and readies the wave if it was waiting for that.
func (c *cluster) receive(m *message) {
	r := &m.Body
	w, done := r.wave, r.answer
	switch r.kind {
	case vectorRequest:
		done = c.vectorAnswered(m)
		fallthrough
	case scalarRequest, cacheRequest, scalarWait:
		if r.deferred != nil && r.returns {
			c.expect(arrival{at: done, kind: arriveResult, wave: w, result: r.deferred})
		}
		w.completions[r.slot][r.counter] = done
	case fetchWait:
		w.fetched = done
	default: // its wave may be another cluster's by now
		return
	}
	if w.state == running && w.simd.Ready[w.position] == unknown {
		c.updateReady(w)
		c.wake(w)
	}
}
