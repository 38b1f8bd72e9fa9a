package sdma

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// RingSize is the size of the rings that ROCm makes.
const RingSize = sim.MiB

// Queue is a ring of packets in host memory, and the engine's registers for it.
type Queue struct {
	// OnTrap, if set, receives the context of each trap packet.
	OnTrap func(context uint32)
	// OnFault, if set, is called when the queue stops.
	OnFault func(*Fault)

	engine *Engine
	space  *memory.Space
	ring   *memory.Region
	fault  *Fault

	// Positions are bytes since the ring was made: read <= fetched <= doorbell <= written.
	read, fetched, doorbell, written sim.Bytes
	starved                          bool // the next packet ends past the doorbell

	blocked bool // by a poll
	watch   memory.Watch
	timeout *sim.Event
	giveUp  sim.Time // when the failing poll runs out of retries, or 0

	marks []mark
	span  sim.Span // of the data moved since the last mark
}

// mark is a submission's end.
type mark struct {
	position sim.Bytes
	done     func(sim.Span)
}

// ErrNoQueue means that all of an engine's queues are in use.
var ErrNoQueue = errors.New("no SDMA queue is free")

// NewQueue maps a ring whose size is a power of two, from a page up.
func (e *Engine) NewQueue(space *memory.Space, size sim.Bytes) (*Queue, error) {
	if size < memory.PageSize || size&(size-1) != 0 {
		return nil, fmt.Errorf("a ring of %v is not a power of two of at least %v", size, memory.PageSize)
	}
	if len(e.queues) == e.config.Queues {
		return nil, fmt.Errorf("%w: %s has %d", ErrNoQueue, e.Name(), e.config.Queues)
	}
	ring, err := space.Alloc(size, sim.Host, memory.Simulated)
	if err != nil {
		return nil, err
	}
	q := &Queue{engine: e, space: space, ring: ring}
	q.watch.Wake, q.timeout = q.unblock, e.NewEvent(q.unblock)
	e.queues = append(e.queues, q)
	return q, nil
}

// Close unmaps the queue and drops the work that it has left. An engine that
// a malformed packet has stopped works again once its last queue is closed.
func (q *Queue) Close() {
	q.engine.drop(q)
	q.engine.queues = slices.DeleteFunc(q.engine.queues, func(other *Queue) bool { return other == q })
	q.space.Free(q.ring)
	if len(q.engine.queues) == 0 {
		q.engine.fault = nil
	}
}

// Engine returns the engine that serves the queue.
func (q *Queue) Engine() *Engine { return q.engine }

// Err returns the *Fault that stopped the queue or its engine, or nil.
func (q *Queue) Err() error {
	switch {
	case q.fault != nil:
		return q.fault
	case q.engine.fault != nil:
		return q.engine.fault
	}
	return nil
}

// Idle reports whether the engine has consumed all that was written.
func (q *Queue) Idle() bool { return q.read == q.written }

// ReadPointer returns how far the engine has read, as the generation's register holds it.
func (q *Queue) ReadPointer() uint64 { return q.pointer(q.read) }

// WritePointer returns how far the ring has been written, as the generation's doorbell takes it.
func (q *Queue) WritePointer() uint64 { return q.pointer(q.written) }

func (q *Queue) pointer(position sim.Bytes) uint64 {
	if q.engine.format.wrapsPointers() {
		position %= q.ring.Size
	}
	return uint64(position)
}

// place returns how many DWs of c, in whole packets, go into the ring at once, and between which positions.
func (q *Queue) place(c *Commands) (dws int, start, end sim.Bytes) {
	rest, size := c.dws[c.sent:], q.ring.Size
	for most := int(size / 4 / 4); dws < len(rest); {
		n := c.format.length(rest[dws:])
		if dws+n > most && dws > 0 {
			break
		}
		dws = min(dws+n, len(rest), 3*most/2) // a packet that is longer yet goes in pieces
		if dws > most {
			break
		}
	}
	n := (4 * sim.Bytes(dws)).RoundUp(c.format.align)
	if start = q.written; start%size+n >= size {
		start = start.RoundUp(size)
	}
	return dws, start, start + n
}

// HasRoom reports whether the ring can take the next part of c. It stays one byte short of full.
func (q *Queue) HasRoom(c *Commands) bool {
	_, _, end := q.place(c)
	return end-q.read < q.ring.Size
}

// Write puts the next part of c in the ring, which must have room, between any NOPs
// that wrapping and alignment need. The part is all of c unless that is over a quarter of the ring.
//
// If that empties c, done, unless nil, is called once the engine has executed its last
// packet. It receives when data began to move, dependencies met, and when the last arrived.
func (q *Queue) Write(c *Commands, done func(sim.Span)) {
	dws, start, end := q.place(c)
	size := q.ring.Size
	clear(q.ring.Data[q.written%size:][:start-q.written])
	out := q.ring.Data[start%size:][:end-start]
	clear(out[4*dws:])
	for i, dw := range c.dws[c.sent:][:dws] {
		binary.LittleEndian.PutUint32(out[4*i:], dw)
	}
	q.written = end
	if c.sent += dws; c.sent == len(c.dws) {
		c.dws, c.sent = c.dws[:0], 0
		q.marks = append(q.marks, mark{start + 4*sim.Bytes(dws), done})
	}
}

// Doorbell lets the engine run up to a write pointer, and no further.
func (q *Queue) Doorbell(pointer uint64) {
	ahead := sim.Bytes(pointer - q.pointer(q.doorbell))
	if q.engine.format.wrapsPointers() {
		ahead %= q.ring.Size
	}
	if ahead%4 != 0 || ahead > q.written-q.doorbell {
		q.engine.stop(q, q.read, malformed("the doorbell's %d is not a DW between the last doorbell and the write pointer", pointer))
		return
	}
	q.doorbell, q.starved = q.doorbell+ahead, false
	q.engine.rung()
}

// Submit is Write, and then the doorbell.
func (q *Queue) Submit(c *Commands, done func(sim.Span)) {
	q.Write(c, done)
	q.Doorbell(q.WritePointer())
}

func (q *Queue) runnable() bool {
	return q.read < q.doorbell && !q.starved && !q.blocked && q.fault == nil
}

func (q *Queue) dw(position sim.Bytes) uint32 {
	return binary.LittleEndian.Uint32(q.ring.Data[position&(q.ring.Size-1):])
}

// peek reads the next n DWs into buffer.
func (q *Queue) peek(buffer packet, n int) packet {
	buffer = buffer[:0]
	for i := range sim.Bytes(n) {
		buffer = append(buffer, q.dw(q.read+4*i))
	}
	return buffer
}

// consume passes n DWs.
func (q *Queue) consume(n int) {
	q.read += 4 * sim.Bytes(n)
	for len(q.marks) > 0 && q.marks[0].position <= q.read {
		done, span := q.marks[0].done, q.span
		q.marks, q.span = q.marks[1:], sim.Span{}
		if done != nil {
			done(span)
		}
	}
}

func (q *Queue) unblock() {
	q.watch.Stop()
	q.timeout.Cancel()
	q.blocked = false
	q.engine.event.By(q.engine.Now())
}

func (q *Queue) waitsFor() string {
	switch {
	case q.blocked:
		return fmt.Sprintf("polls address %v", q.peek(nil, 3).address(1))
	case !q.runnable():
		return "waits for a doorbell"
	}
	return "is copying"
}
