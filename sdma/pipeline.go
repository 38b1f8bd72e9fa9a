package sdma

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// move is a copy or fill packet, and how far it has been issued.
type move struct {
	dst, src pitched.Surface
	box      pitched.Box
	fill     bool
	pattern  uint32
	next     *move // of the same packet, or nil

	x    sim.Bytes
	y, z int

	stalled bool // until a page is there
	retries int  // of its next burst
}

func (m *move) done() bool { return m.z == m.box.Depth }

// burst is contiguous data in flight. Its bytes move when it lands.
type burst struct {
	queue    *Queue    // nil once dropped
	position sim.Bytes // of its packet
	dst, src memory.VAddr
	n        sim.Bytes
	fill     bool
	pattern  uint32
	lands    sim.Time
}

// pipeline is an engine's data path. Bursts land in order, and those of consecutive packets overlap.
type pipeline struct {
	move     move
	bursts   []burst
	landed   int // of bursts
	inFlight sim.Bytes
}

// leastRequest is what the shortest row costs of an engine's bandwidth and buffers.
const leastRequest = 64

func (e *Engine) start(q *Queue, m move) {
	q.options.Checked.Reached(uint64(q.read), uint64(q.read))
	if q.span.Start == 0 {
		q.span.Start = e.Now()
	}
	if e.inFlight == 0 {
		e.busy += e.config.Setup
	}
	e.move, e.hasMove = m, true
}

// issue books the move's next burst, unless too much is in flight.
func (e *Engine) issue(now sim.Time) bool {
	m := &e.move
	q := e.current
	b := burst{queue: q, position: q.read, n: min(m.box.Width-m.x, e.config.Burst), fill: m.fill}
	cost := max(b.n, leastRequest)
	if m.stalled || e.inFlight+cost > e.config.InFlight {
		return false
	}
	b.dst, b.src = m.dst.Row(m.y, m.z).Add(m.x), m.src.Row(m.y, m.z).Add(m.x)
	b.pattern = bits.RotateLeft32(m.pattern, -8*int(m.x%4))
	dst, src, err := e.resolve(&b, q.space.Reach)
	if err != nil {
		return e.stall(q, err)
	}
	var from memory.PAddr
	if !b.fill {
		from, b.n = src.Physical(b.src), src.InOneRun(b.src, b.n)
	}
	b.n = dst.InOneRun(b.dst, b.n)
	cost = max(b.n, leastRequest)
	took := e.config.Bandwidth.Time(cost)
	b.lands = e.book(now, took, dst.Physical(b.dst), from, b.n, b.fill)

	if e.landed > len(e.bursts)/2 {
		e.bursts, e.landed = e.bursts[:copy(e.bursts, e.bursts[e.landed:])], 0
	}
	e.bursts = append(e.bursts, b)
	e.inFlight = e.inFlight + cost
	e.busy = now + took
	m.retries = 0
	m.x += b.n
	if m.x == m.box.Width {
		m.x, m.y = 0, m.y+1
		if m.y == m.box.Height {
			m.y, m.z = 0, m.z+1
		}
	}
	return true
}

// book returns when a burst that takes the engine some time has landed. Data streams from source to destination,
// so it takes the latencies of both and the time of the slowest: the source, the engine or the destination.
func (e *Engine) book(at, took sim.Time, dst, src memory.PAddr, n sim.Bytes, fill bool) (lands sim.Time) {
	self := e.gpu.Agent
	var there sim.Time
	if !fill {
		there = 2*e.system.Links.Latency(self, src.Home()) + e.system.Latency(src.Home())
		lands = e.system.Read(at, self, src, n)
	}
	onward := e.system.Links.Latency(self, dst.Home())
	return max(max(lands, at+there+took)+onward, e.system.Write(at+there, self, dst, n))
}

// stall holds the engine until an absent page is there, or else stops the queue. It reports whether the engine can go on.
func (e *Engine) stall(q *Queue, err error) bool {
	fault, ok := errors.AsType[*vm.PageFault](err)
	if !ok || !fault.Retry || q.space.OnRetry == nil {
		e.stop(q, q.read, err)
		return true
	}
	m := &e.move
	fault.Retries = m.retries
	m.retries++
	m.stalled = true
	packet := e.begun
	q.space.OnRetry(e.gpu.Agent, fault, func() {
		if e.begun == packet {
			m.stalled = false
			e.event.By(e.Now())
		}
	})
	return false
}

type resolver func(by sim.Agent, a memory.VAddr, n sim.Bytes, write bool) (*vm.Region, error)

func (e *Engine) resolve(b *burst, find resolver) (dst, src *vm.Region, err error) {
	if !b.fill {
		if src, err = find(e.gpu.Agent, b.src, b.n, false); err != nil {
			return nil, nil, err
		}
	}
	dst, err = find(e.gpu.Agent, b.dst, b.n, true)
	return dst, src, err
}

// land moves the bytes of the bursts that are due, and returns when the next is.
func (e *Engine) land(now sim.Time) sim.Time {
	for ; e.landed < len(e.bursts); e.landed++ {
		b := &e.bursts[e.landed]
		if b.lands > now {
			return b.lands
		}
		e.inFlight -= max(b.n, leastRequest)
		q := b.queue
		if q == nil {
			continue
		}
		dst, src, err := e.resolve(b, q.space.Resolve) // again: memory may have been freed meanwhile
		switch {
		case err != nil:
			e.stop(q, b.position, err)
			continue
		case b.fill:
			repeat(dst.Bytes(b.dst, b.n), b.pattern)
		default:
			copy(dst.Bytes(b.dst, b.n), src.Bytes(b.src, b.n))
		}
		q.span.End = now
		q.options.Checked.Copied(q.space, dst, src, b.dst, b.src, b.n)
	}
	return sim.Forever
}

// repeat fills data with a little-endian pattern.
func repeat(data []byte, pattern uint32) {
	var first [4]byte
	binary.LittleEndian.PutUint32(first[:], pattern)
	for n := copy(data, first[:]); n < len(data); {
		n += copy(data[n:], data[:n])
	}
}
