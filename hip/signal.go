package hip

import (
	"github.com/gfxsim/gfxsim/cp"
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
	cp.Signal
	use      uint64
	waitsFor []memory.VAddr
	// pollers completes the work that polls this slot, which cannot be reused before.
	pollers []signal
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

func (s *signalSlot) idle() bool {
	for len(s.pollers) > 0 && s.pollers[0].done() {
		s.pollers = s.pollers[1:]
	}
	return len(s.pollers) == 0 && s.Load() <= 0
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
	region, err := p.space.Alloc(max(memory.PageSize, sim.Bytes(len(pool.slots))*cp.SignalSize), sim.Host, memory.Simulated)
	if err != nil {
		return nil, err
	}
	pool.next = len(pool.slots)
	for at := sim.Bytes(0); at < region.Size; at += cp.SignalSize {
		pool.slots = append(pool.slots, &signalSlot{Signal: cp.SignalAt(p.space, region, region.Base.Add(at))})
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
	if err := r.drive(s.done, mode); err != nil {
		return err
	}
	return r.spend(r.node.Config.Host.Wake)
}
