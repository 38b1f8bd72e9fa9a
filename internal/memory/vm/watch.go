package vm

import (
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Watch stands in for polling: it calls back when an 8-byte word is written. A
// blocked poller thus costs no events, and a deadlock leaves the engine idle.
type Watch struct {
	// Wake is called once for each Start, during the write. It should only schedule an event.
	Wake func()

	space *Space
	addr  memory.VAddr
	was   uint64 // the word at the start: see WakeChanged
}

// Start watches the word at a, in place of any that was watched.
func (w *Watch) Start(s *Space, a memory.VAddr) {
	w.Stop()
	w.space, w.addr = s, a
	s.watches = append(s.watches, w)
	if s.hasForeign {
		w.was = w.word()
	}
}

// Stop ends the watch, if there is one.
func (w *Watch) Stop() {
	if s := w.space; s != nil {
		i := slices.Index(s.watches, w)
		s.watches, w.space = slices.Delete(s.watches, i, i+1), nil
	}
}

// Wrote must follow every write of n bytes at a that a poller could be waiting for, or that a kernel could read.
// Those who watch the same bytes through another region wake too.
func (s *Space) Wrote(a memory.VAddr, n sim.Bytes) {
	if s.twin.owner != nil {
		s.twin.owner.Wrote(a, n)
	}
	if s.OnWrite != nil {
		s.OnWrite(a, n)
	}
	if s.system.StampsWrites {
		if r := s.Find(a); r != nil {
			r.Stamp()
		}
	}
	s.WaveWrote(a, n)
}

// WaveWrote is Wrote for a wave. It stamps no region, since a launch's writes are stamped all at once.
func (s *Space) WaveWrote(a memory.VAddr, n sim.Bytes) {
	s.wake(a, n)
	if s.shared > 0 {
		s.wakeSharers(a, n)
	}
}

func (s *Space) wakeSharers(a memory.VAddr, n sim.Bytes) {
	r := s.Find(a)
	if r == nil {
		return
	}
	for _, other := range r.backing.regions {
		there := other.Base + (a - r.Base) + memory.VAddr(r.first-other.first)*memory.VAddr(memory.PageSize)
		start, end := max(int64(there), int64(other.Base)), min(int64(there.Add(n)), int64(other.end()))
		if other != r && start < end {
			other.space.wake(memory.VAddr(start), sim.Bytes(end-start))
		}
	}
}

func (s *Space) wake(a memory.VAddr, n sim.Bytes) {
	for i := 0; i < len(s.watches); {
		if w := s.watches[i]; w.addr < a.Add(n) && a < w.addr+8 {
			w.Stop()
			w.Wake()
		} else {
			i++
		}
	}
}
