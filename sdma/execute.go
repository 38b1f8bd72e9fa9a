package sdma

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Each packet's method runs when the packet starts. It may push busy back, and leave a move or a finish.

func (e *Engine) nop(*Queue, sdmapkt.Packet) error { return nil }

func (e *Engine) copyLinear(q *Queue, p sdmapkt.Packet) error {
	n := sim.Bytes(p[1]) + sim.Bytes(e.format.Bias())
	if n == 0 || p[1]>>e.format.CountBits != 0 {
		return malformed("%d bytes is not a count that its %d bits hold", uint64(n), e.format.CountBits)
	}
	if p[2] != 0 {
		return malformed("byte swapping (%#x) is not modelled", p[2])
	}
	m := move{src: pitched.Surface{Addr: p.Address(3)}, dst: pitched.Surface{Addr: p.Address(5)}, box: pitched.Line(n)}
	if p[0]&sdmapkt.Broadcast != 0 {
		e.Warn(sim.WarnNotModelled, "an SDMA copy has two destinations; it is timed as two copies, though hardware reads its source once")
		m.next = &move{src: m.src, dst: pitched.Surface{Addr: p.Address(7)}, box: m.box}
	}
	e.start(q, m)
	return nil
}

func (e *Engine) copySubWindow(q *Queue, p sdmapkt.Packet) error {
	shift := p.Bits(0, 31, 29)
	if shift > 4 {
		return malformed("an element of %d bytes is over 16", 1<<shift)
	}
	field := e.format.Window
	point := func(dw int) (x sim.Bytes, y, z int) {
		return sim.Bytes(p.Bits(dw, field.Side-1, 0)), int(p.Bits(dw, 15+field.Side, 16)), int(p.Bits(dw+1, field.Depth-1, 0))
	}
	x, y, z := point(11)
	m := move{box: pitched.Box{Width: (x + 1) << shift, Height: y + 1, Depth: z + 1}}
	for i, s := range []*pitched.Surface{&m.src, &m.dst} {
		dw := 1 + 5*i
		pitch, slice := sim.Bytes(p.Bits(dw+3, 31, 32-field.Pitch)), sim.Bytes(p.Bits(dw+4, field.Slice-1, 0))
		*s = pitched.Surface{Addr: p.Address(dw), Pitch: (pitch + 1) << shift, Slice: (slice + 1) << shift}
		if s.Addr%4 != 0 || s.Pitch%4 != 0 {
			return malformed("base %v and pitch %d must be multiples of 4", s.Addr, uint64(s.Pitch))
		}
		x, y, z := point(dw + 2)
		s.Addr = s.Row(y, z).Add(x << shift)
	}
	e.start(q, m)
	return nil
}

func (e *Engine) constantFill(q *Queue, p sdmapkt.Packet) error {
	m := move{dst: pitched.Surface{Addr: p.Address(1)}, box: pitched.Line(sim.Bytes(p[4] + e.format.Bias())), fill: true, pattern: p[3]}
	switch size := p.Bits(0, 31, 30); {
	case p[4]>>22 != 0 || m.box.Width == 0:
		return malformed("%d bytes is not a count that its 22 bits hold", uint64(m.box.Width))
	case size == sdmapkt.FillBytes:
		m.pattern = uint32(byte(p[3])) * 0x01010101
	case size != sdmapkt.FillDWs:
		return malformed("fill size %d is neither bytes (0) nor DWs (2)", size)
	case m.dst.Addr%4 != 0:
		return malformed("address %v is not a multiple of 4", m.dst.Addr)
	default:
		m.box.Width = m.box.Width.RoundUp(4)
	}
	e.start(q, m)
	return nil
}

// store makes the packet end by letting change write n aligned bytes, when they reach memory.
func (e *Engine) store(q *Queue, a memory.VAddr, n, align sim.Bytes, change func([]byte)) error {
	if sim.Bytes(a)%align != 0 {
		return malformed("address %v is not a multiple of %d", a, uint64(align))
	}
	r, err := q.space.Resolve(e.gpu.Agent, a, n, true)
	if err != nil {
		return err
	}
	e.busy = e.system.Write(e.busy, e.gpu.Agent, r.Physical(a), n)
	e.finish = func() error {
		r, err := q.space.Resolve(e.gpu.Agent, a, n, true)
		if err == nil {
			change(r.Bytes(a, n))
			q.options.Checked.Signal()
			q.space.Wrote(a, n)
		}
		return err
	}
	return nil
}

func (e *Engine) storeDWs(q *Queue, a memory.VAddr, dws []uint32) error {
	return e.store(q, a, 4*sim.Bytes(len(dws)), 4, func(b []byte) {
		for i, dw := range dws {
			binary.LittleEndian.PutUint32(b[4*i:], dw)
		}
	})
}

func (e *Engine) write(q *Queue, p sdmapkt.Packet) error {
	if len(p) == sdmapkt.HeadDWs {
		return malformed("it carries no data")
	}
	return e.storeDWs(q, p.Address(1), p[sdmapkt.HeadDWs:])
}

func (e *Engine) fence(q *Queue, p sdmapkt.Packet) error { return e.storeDWs(q, p.Address(1), p[3:]) }

func (e *Engine) atomic(q *Queue, p sdmapkt.Packet) error {
	if !e.format.Atomics {
		return malformed("this generation has no platform atomics")
	}
	if operation := p.Bits(0, 31, 25); operation != sdmapkt.AtomicAdd64 || p.Bits(0, 16, 16) != 0 {
		return malformed("operation %d is not modelled, nor is looping: only add64 (%d) is", operation, sdmapkt.AtomicAdd64)
	}
	return e.store(q, p.Address(1), 8, 8, func(b []byte) {
		binary.LittleEndian.PutUint64(b, binary.LittleEndian.Uint64(b)+p.U64(3))
	})
}

func (e *Engine) timestamp(q *Queue, p sdmapkt.Packet) error {
	now := uint64(e.Now())
	if q.options.Ticks != nil {
		now = q.options.Ticks(e.Now())
	}
	return e.store(q, p.Address(1), 8, 32, func(b []byte) { binary.LittleEndian.PutUint64(b, now) })
}

func (e *Engine) trap(q *Queue, p sdmapkt.Packet) error {
	e.busy += e.system.Links.Latency(e.gpu.Agent, sim.Host)
	e.finish = func() error {
		q.options.OnTrap(p.Bits(1, 27, 0))
		return nil
	}
	return nil
}

func (e *Engine) gcr(_ *Queue, p sdmapkt.Packet) error {
	if !e.format.HasGCR() {
		return malformed("it needs gfx10 or later")
	}
	var unattributed sim.Counters
	switch {
	case p[2]&sdmapkt.GCRInvalid != 0:
		e.busy = e.gpu.Acquire(e.busy, memory.ScopeSystem, &unattributed)
	case p[2]&sdmapkt.GCRWriteBack != 0:
		e.busy = e.gpu.Release(e.busy, memory.ScopeSystem, &unattributed)
	}
	return nil
}

func (e *Engine) poll(q *Queue, p sdmapkt.Packet) error {
	a, how := p.Address(1), sdmapkt.Comparison(p.Bits(0, 30, 28))
	switch {
	case p[0]&sdmapkt.PollMemory == 0 && p[2] == sdmapkt.HDPRegister: // the CPU's writes have landed by the time that it rings
		return nil
	case p[0]&sdmapkt.PollMemory == 0:
		return malformed("it polls a register, and only memory is modelled")
	case how > sdmapkt.Greater:
		return malformed("function %d is not a comparison", how)
	case a%4 != 0:
		return malformed("address %v is not a multiple of 4", a)
	}
	r, err := q.space.Resolve(e.gpu.Agent, a, 4, false)
	if err != nil {
		return err
	}
	began := e.Now()
	e.busy = e.system.Read(e.busy, e.gpu.Agent, r.Physical(a), 4) + e.config.Poll
	if retries := p.Bits(5, 27, 16); retries != sdmapkt.PollForever && q.giveUp == 0 {
		q.giveUp = e.busy + sim.Time(retries)*(e.busy-began)
	}
	e.finish = func() error {
		r, err := q.space.Resolve(e.gpu.Agent, a, 4, false)
		if err != nil {
			return err
		}
		if how.Holds(binary.LittleEndian.Uint32(r.Bytes(a, 4))&p[4], p[3]) || q.giveUp != 0 && q.giveUp <= e.Now() {
			q.giveUp = 0
			q.options.Checked.Waited()
			return nil
		}
		q.blocked = true
		q.watch.Start(q.space, a&^7)
		if q.giveUp != 0 {
			q.timeout.At(q.giveUp)
		}
		return nil
	}
	return nil
}
