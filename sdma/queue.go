package sdma

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// QueueOptions describes a new queue. Its ring and read pointer are the caller's, and lie in the given regions.
type QueueOptions struct {
	Space                         *vm.Space
	Checked                       *check.Queue // or nil
	Ring, ReadPointer             memory.VAddr
	RingRegion, ReadPointerRegion *vm.Region // the second may be nil
	RingSize                      sim.Bytes

	// Ticks, if set, turns an instant into a timestamp, which is otherwise in picoseconds.
	Ticks func(sim.Time) uint64
	// OnTrap receives the context of each trap packet.
	OnTrap func(context uint32)
	// OnFault receives the *Fault that stops the queue.
	OnFault func(error)
	// OnMark receives each Mark that the engine passes, with when data began
	// to move since the one before, dependencies met, and when the last arrived.
	OnMark func(position sim.Bytes, span sim.Span)
}

// Queue is an engine's registers for one ring.
type Queue struct {
	options QueueOptions
	engine  *Engine
	space   *vm.Space
	size    sim.Bytes // of the ring
	stopped bool

	// Positions are bytes since the ring was made: read <= fetched <= doorbell.
	read, fetched, doorbell sim.Bytes
	starved                 bool // the next packet ends past the doorbell

	blocked bool // by a poll
	watch   vm.Watch
	timeout *sim.Event
	giveUp  sim.Time // when the failing poll runs out of retries, or 0

	marks []sim.Bytes
	span  sim.Span // of the data moved since the last mark
}

// ErrNoQueue means that all of an engine's queues are in use.
var ErrNoQueue = errors.New("no SDMA queue is free")

// NewQueue maps a ring whose size is a power of two, from a page up.
func (e *Engine) NewQueue(o QueueOptions) (*Queue, error) {
	if size := o.RingSize; size < memory.PageSize || size&(size-1) != 0 {
		return nil, fmt.Errorf("a ring of %v is not a power of two of at least %v", size, memory.PageSize)
	}
	if len(e.queues) == e.config.Queues {
		return nil, fmt.Errorf("%w: %s has %d", ErrNoQueue, e.Name(), e.config.Queues)
	}
	q := &Queue{options: o, engine: e, space: o.Space, size: o.RingSize}
	q.watch.Wake = q.unblock
	q.timeout = e.NewEvent(q.unblock)
	e.queues = append(e.queues, q)
	return q, nil
}

// Halt stops the queue for good, and drops the work that it has left.
func (q *Queue) Halt() {
	q.stopped = true
	q.engine.drop(q)
}

// Destroy halts and unmaps the queue. An engine that a malformed packet has stopped works again once it has no queue.
func (q *Queue) Destroy() {
	e := q.engine
	q.Halt()
	q.options.Checked.Close()
	e.queues = slices.DeleteFunc(e.queues, func(other *Queue) bool { return other == q })
	if len(e.queues) == 0 {
		e.fault = nil
	}
}

// Read returns the bytes that the engine has consumed since the ring was made.
func (q *Queue) Read() sim.Bytes { return q.read }

// Mark asks for OnMark once the engine has executed the packets before a position.
func (q *Queue) Mark(position sim.Bytes) { q.marks = append(q.marks, position) }

// Doorbell lets the engine run up to a write pointer, and no further.
func (q *Queue) Doorbell(pointer uint64) {
	e := q.engine
	ahead := sim.Bytes(pointer - e.format.Pointer(q.doorbell, q.size))
	if e.format.WrapsPointers() {
		ahead %= q.size
	}
	switch {
	case q.stopped:
	case e.fault != nil:
		q.fail(e.fault)
	case ahead%4 != 0 || ahead >= q.size-(q.doorbell-q.read):
		e.stop(q, q.read, malformed("the doorbell's %d is not a DW within the ring's free space", pointer))
	default:
		q.doorbell += ahead
		q.options.Checked.Doorbell(uint64(q.doorbell))
		q.starved = false
		e.rung()
	}
}

func (q *Queue) fail(f *Fault) {
	q.Halt()
	q.options.OnFault(f)
}

// slot returns the address of a position.
func (q *Queue) slot(position sim.Bytes) memory.VAddr {
	return q.options.Ring.Add(position & (q.size - 1))
}

func (q *Queue) runnable() bool {
	return q.read < q.doorbell && !q.starved && !q.blocked && !q.stopped
}

func (q *Queue) dw(position sim.Bytes) uint32 {
	return binary.LittleEndian.Uint32(q.options.RingRegion.Bytes(q.slot(position), 4))
}

// peek reads the next n DWs into buffer.
func (q *Queue) peek(buffer sdmapkt.Packet, n int) sdmapkt.Packet {
	buffer = buffer[:0]
	for i := range sim.Bytes(n) {
		buffer = append(buffer, q.dw(q.read+4*i))
	}
	return buffer
}

// consume passes n DWs.
func (q *Queue) consume(n int) {
	q.options.Checked.Reached(uint64(q.read), uint64(q.read)+4*uint64(n))
	q.read += 4 * sim.Bytes(n)
	if o := &q.options; o.ReadPointerRegion != nil {
		binary.LittleEndian.PutUint64(o.ReadPointerRegion.Bytes(o.ReadPointer, 8), q.engine.format.Pointer(q.read, q.size))
	}
	for len(q.marks) > 0 && q.marks[0] <= q.read {
		q.options.OnMark(q.marks[0], q.span)
		q.marks, q.span = q.marks[1:], sim.Span{}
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
		return fmt.Sprintf("polls address %v", q.peek(nil, 3).Address(1))
	case !q.runnable():
		return "waits for a doorbell"
	}
	return "is copying"
}
