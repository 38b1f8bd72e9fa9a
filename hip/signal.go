package hip

import (
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// signal is one use of a pooled completion signal: 1 until its work ends, then 0.
// Nobody releases it: once its slot is reused it just stays done. The zero value is done.
type signal struct {
	slot *signalSlot
	use  uint64
}

type signalSlot struct {
	aql.Signal
	use      uint64
	waitsFor []memory.VAddr
	// pollers completes the work that polls this slot, which cannot be reused before.
	pollers  []signal
	sleepers int // threads that wait for it, which must see it at 0

	index uint32         // in the pool, which is its event id
	ended func(sim.Span) // what its interrupt calls, or nil
}

func (s signal) done() bool { return s.slot == nil || s.slot.use != s.use || s.slot.Load() <= 0 }

// addr returns the handle for a packet. It and waitsFor are valid until the signal is done.
func (s signal) addr() memory.VAddr {
	if s.slot == nil {
		return 0
	}
	return s.slot.Addr
}

// waitsFor returns the handles that this signal's work must first see at 0.
func (s signal) waitsFor() []memory.VAddr { return s.slot.waitsFor }

// complete ends work that the host does itself.
func (s signal) complete() {
	if !s.done() {
		s.slot.Store(0)
	}
}

// onCompletion makes the packet that completes the signal interrupt the host, which then calls ended.
func (s signal) onCompletion(ended func(sim.Span)) {
	s.slot.ended = ended
	s.slot.SetInterrupt(s.slot.index)
}

func (pool *signalPool) interrupted(event uint64) {
	if event >= uint64(len(pool.slots)) || pool.slots[event].ended == nil {
		return // a stray store has changed a signal
	}
	slot := pool.slots[event]
	ended := slot.ended
	slot.ended = nil
	slot.ClearInterrupt()
	ended(slot.Span())
}

func (s *signalSlot) idle() bool {
	for len(s.pollers) > 0 && s.pollers[0].done() {
		s.pollers = s.pollers[1:]
	}
	return len(s.pollers) == 0 && s.sleepers == 0 && s.ended == nil && s.Load() <= 0
}

// signalPool reuses slots in turn, and grows only to the most work ever in flight.
type signalPool struct {
	slots []*signalSlot
	next  int
}

func (p *process) idleSlot() (*signalSlot, error) {
	const probes = 8
	pool := &p.signals
	for range min(probes, len(pool.slots)) {
		slot := pool.slots[pool.next]
		pool.next = (pool.next + 1) % len(pool.slots)
		if slot.idle() {
			return slot, nil
		}
	}
	size := max(memory.PageSize, sim.Bytes(len(pool.slots))*aql.SignalSize)
	base, data, err := p.allocateRaw(size, sim.Host)
	if err != nil {
		return nil, err
	}
	pool.next = len(pool.slots)
	for at := sim.Bytes(0); at < size; at += aql.SignalSize {
		pool.slots = append(pool.slots, &signalSlot{Signal: aql.SignalAt(p.space, base.Add(at), data[at:]), index: uint32(len(pool.slots))})
	}
	return p.idleSlot()
}

// newSignal returns the signal of new work, which must wait for those of after that are not done yet.
func (p *process) newSignal(after ...signal) (signal, error) {
	if p.failure != nil {
		return signal{}, p.failure
	}
	slot, err := p.idleSlot()
	if err != nil {
		return signal{}, err
	}
	slot.use++
	slot.Store(1)
	slot.waitsFor = slot.waitsFor[:0]
	s := signal{slot, slot.use}
	for _, earlier := range after {
		if !earlier.done() {
			slot.waitsFor = append(slot.waitsFor, earlier.addr())
			earlier.slot.pollers = append(earlier.slot.pollers, s)
		}
	}
	if p.debugging(DebugSignal) {
		p.debugf(DebugSignal, "signal %v is armed, and follows %v", s.addr(), s.waitsFor())
	}
	return s, nil
}

// wait blocks the thread until a signal is done. No other thread's call comes in between.
func (r *Runtime) wait(s signal) error { return r.waitAs(s, 0) }

func (r *Runtime) waitAs(s signal, mode waitMode) error {
	if r.failure != nil || s.done() {
		return r.failure
	}
	if r.debugging(DebugSignal) {
		r.debugf(DebugSignal, "the host waits for signal %v", s.addr())
	}
	s.slot.sleepers++
	err := r.drive(driver.Wait{For: driver.WordAtMost, Addr: s.addr() + aql.SignalValue}, mode)
	s.slot.sleepers--
	if err != nil {
		return err
	}
	wake := r.node.Config.Host.Wake
	if r.launched {
		wake += r.config.SyncResidual
		r.launched = false
	}
	return r.spend(wake)
}
