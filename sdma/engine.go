package sdma

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/sim"
)

// New returns a GPU's engines, named like "GPU[0].SDMA[1]": those for the host link, then those for xGMI.
func New(engine *sim.Engine, c Config, target isa.Target, gpu *hierarchy.GPU) []*Engine {
	engines := make([]*Engine, c.Engines+c.XGMIEngines)
	for i := range engines {
		e := &Engine{config: &c, format: sdmapkt.FormatOf(target), gpu: gpu, system: gpu.System()}
		e.Component = engine.NewComponent(fmt.Sprintf("GPU[%d].SDMA[%d]", gpu.Agent.GPU(), i))
		e.event = e.NewEvent(e.run)
		e.pages.event = e.NewEvent(e.copyPages)
		engines[i] = e
	}
	return engines
}

// Diagnose says what each queue with work left is waiting for.
func (e *Engine) Diagnose() (lines []string) {
	for _, q := range e.queues {
		if q.read < q.doorbell && !q.stopped {
			lines = append(lines, e.Name()+" "+q.waitsFor())
		}
	}
	return lines
}

// Engine is one SDMA engine. It executes one packet at a time, and changes queue
// when one blocks, empties or has had its turn at moving data.
type Engine struct {
	*sim.Component
	config *Config
	format sdmapkt.Format
	gpu    *hierarchy.GPU
	system *hierarchy.System
	event  *sim.Event
	fault  *Fault

	queues  []*Queue
	turn    int
	hasMove bool // the queue has moved data in this turn

	busy    sim.Time       // nothing starts before this
	current *Queue         // whose packet is executing, or nil
	packet  sdmapkt.Packet // its DWs
	begun   uint64         // packets so far
	finish  func() error   // what it does at busy, or nil
	pipeline
	pages pageQueue
}

// fetchSize is the most of a ring that an engine reads at once.
const fetchSize = 512

// rung wakes the engine once a doorbell has crossed the link.
func (e *Engine) rung() {
	at := e.Now() + e.system.Links.Latency(sim.Host, e.gpu.Agent)
	if !e.event.Pending() {
		at += e.config.Wake
		e.busy = max(e.busy, at)
	}
	e.event.By(at)
}

func (e *Engine) run() {
	for e.fault == nil {
		// Within one packet's bursts nothing happens that a host could be waiting for.
		moving, begun := e.current != nil, e.begun
		next := e.step()
		switch {
		case next == sim.Forever || e.fault != nil:
			return
		case !moving || e.begun != begun || e.move.done():
			e.event.By(next)
			return
		case !e.event.Continue(next):
			return
		}
	}
}

// step does all that is due and returns when to look again.
func (e *Engine) step() sim.Time {
	for now := e.Now(); e.fault == nil; {
		landing := e.land(now)
		switch q := e.current; {
		case now < e.busy:
			return min(e.busy, landing)
		case q == nil:
			if !e.begin(now) {
				return landing
			}
		case !e.move.done():
			if !e.issue(now) {
				return landing
			}
		case e.move.next != nil:
			e.move = *e.move.next
		default:
			e.end(q)
		}
	}
	return sim.Forever
}

// begin starts on the next packet. It returns false if nothing can be done until a burst lands or a queue wakes.
func (e *Engine) begin(now sim.Time) bool {
	q := e.choose()
	if q == nil {
		return false
	}
	rung := int((q.doorbell - q.read) / 4)
	e.packet = q.peek(e.packet, min(rung, sdmapkt.HeadDWs))
	n := e.format.Length(e.packet)
	k, known := kinds[e.packet.Opcode()]
	switch end := q.read + 4*sim.Bytes(n); {
	case end-q.read >= q.size:
		e.stop(q, q.read, malformed("its %d DWs are more than the ring holds", n))
	case n > rung:
		q.starved = true
	case e.packet[0] == 0: // padding goes by as fast as it is fetched
		for n < rung && q.dw(q.read+4*sim.Bytes(n)) == 0 {
			n++
		}
		q.consume(n)
		q.fetched = max(q.fetched, q.read)
	case end > q.fetched:
		offset := q.fetched % q.size
		size := min(q.doorbell-q.fetched, fetchSize, q.size-offset)
		e.busy = e.system.Read(now, e.gpu.Agent, q.options.RingRegion.Physical(q.slot(q.fetched)), size)
		q.fetched += size
	case !known:
		e.stop(q, q.read, malformed("op %d, sub-op %d is not a packet", e.packet.Bits(0, 7, 0), e.packet.Bits(0, 15, 8)))
	case !k.overlaps && e.inFlight > 0:
		return false
	default:
		e.packet, e.current = q.peek(e.packet, n), q
		e.begun++
		e.busy = now + e.config.Packet
		if err := k.execute(e, q, e.packet); err != nil {
			e.stop(q, q.read, err)
		}
	}
	return true
}

// choose returns the queue whose turn it is, or nil if none can run.
func (e *Engine) choose() *Queue {
	for range len(e.queues) + 1 {
		if e.turn < len(e.queues) {
			q := e.queues[e.turn]
			if q.runnable() && (!e.hasMove || !moves(sdmapkt.Opcode(q.dw(q.read)))) {
				return q
			}
		}
		e.turn, e.hasMove = (e.turn+1)%max(len(e.queues), 1), false
	}
	return nil
}

func moves(op sdmapkt.Opcode) bool {
	return op == sdmapkt.OpCopy || op == sdmapkt.OpSubWindow || op == sdmapkt.OpFill
}

// end completes the current packet. A poll that blocked stays in the ring.
func (e *Engine) end(q *Queue) {
	finish := e.finish
	e.current, e.finish = nil, nil
	if finish != nil {
		if err := finish(); err != nil {
			e.stop(q, q.read, err)
			return
		}
	}
	if !q.blocked {
		q.consume(len(e.packet))
	}
}

// drop forgets a queue's work.
func (e *Engine) drop(q *Queue) {
	q.watch.Stop()
	q.timeout.Cancel()
	if e.current == q {
		e.current = nil
		e.finish = nil
		if e.move.stalled {
			e.event.By(e.Now()) // for the other queues
		}
		e.move = move{}
	}
	for i := range e.bursts {
		if b := &e.bursts[i]; b.queue == q {
			b.queue = nil
		}
	}
}

// stop records the fault of the packet at a position.
func (e *Engine) stop(q *Queue, position sim.Bytes, err error) {
	f := &Fault{Engine: e.Name(), Packet: "unknown", Header: q.dw(position), Offset: position % q.size, Err: err}
	if k, known := kinds[sdmapkt.Opcode(f.Header)]; known {
		f.Packet = k.name
	}
	stopped := []*Queue{q}
	if errors.Is(err, ErrMalformed) {
		e.fault, stopped = f, slices.Clone(e.queues)
	}
	for _, q := range stopped {
		q.fail(f)
	}
}
