package vm

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Overrun is an instruction's access past the end of a region that has slack: a write past its size, or
// a read past its last page. A read within that page is none, since compilers widen loads.
//
// On hardware such an access reaches a neighbouring allocation. Here it reaches bytes of its own.
type Overrun struct {
	PC    memory.VAddr
	Base  memory.VAddr
	Size  sim.Bytes
	Write bool
}

// overrunLog is a set, so it does not matter which thread notes what first.
type overrunLog struct {
	any  atomic.Bool
	mu   sync.Mutex
	seen map[Overrun]bool
}

func (l *overrunLog) note(r *Region, pc memory.VAddr, write bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen == nil {
		l.seen = map[Overrun]bool{}
	}
	l.seen[Overrun{pc, r.Base, r.Size, write}] = true
	l.any.Store(true)
}

// TakeOverruns returns those since the last call, by instruction and then by region.
func (s *Space) TakeOverruns() []Overrun {
	l := &s.overruns
	if !l.any.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	seen := l.seen
	l.seen = nil
	l.any.Store(false)
	return slices.SortedFunc(maps.Keys(seen), func(a, b Overrun) int {
		return cmp.Or(cmp.Compare(a.PC, b.PC), cmp.Compare(a.Base, b.Base))
	})
}

func (r *Region) overrunBy(a memory.VAddr, n sim.Bytes) bool {
	return r.slack != 0 && sim.Bytes(a-r.Base)+n > r.Size
}

func (r *Region) slackHolds(a memory.VAddr, n sim.Bytes) bool {
	limit := sim.Bytes(len(r.Data)) + r.slack
	offset := sim.Bytes(a - r.Base)
	return r.slack != 0 && offset < limit && n <= limit-offset
}

// slackFrame returns a physical address in the region's memory, but far from every frame in use.
func (r *Region) slackFrame(a memory.VAddr) memory.PAddr {
	const upperHalf = 1 << (memory.HomeShift - 1)
	return (r.PA + memory.PAddr(a-r.Base)) ^ upperHalf
}
