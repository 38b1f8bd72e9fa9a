package check

import (
	"bytes"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The host's own stores run natively, so they can only be inferred. Whenever it submits work or waits, its
// pinned and managed memory is compared with a copy. What has changed, and not by a GPU or a copy, the host has
// written since the last look. That races with work which was submitted by then and has waited for nothing since.

const (
	largestMirror = 64 * sim.MiB
	// scanBudget bounds what a run spends on comparing. A look at a region costs at least leastScan.
	scanBudget = 2 * sim.GiB
	leastScan  = 256
)

// Host follows what the host does to a process's memory. Without --check it is nil, and its methods do nothing.
type Host struct {
	queue    *Queue
	space    *vm.Space
	lastLook moment
	lastNews moment // see Accessed
}

// mirror is a region's bytes at the last look.
type mirror struct {
	data    []byte
	written map[uint64]bool // the granules that a GPU or a copy has written since
}

// Watch starts to follow a process.
func (c *Checker) Watch(space *vm.Space) *Host {
	if c == nil {
		return nil
	}
	q := c.NewQueue(sim.Host)
	space.OnWrite = func(a memory.VAddr, n sim.Bytes) {
		if r := space.Find(a); r != nil && isProgramData(r) && !c.copying {
			q.Waited()
			c.copied(q.beginCopy("(a copy by the host)"), r, a, n, shader.Store)
			q.Signal()
		}
	}
	return &Host{queue: q, space: space}
}

// Look must precede each doorbell and wait.
func (h *Host) Look() {
	if h == nil {
		return
	}
	c := h.queue.checker
	var stores *Work
	for r := range h.space.Regions() {
		if c.scanned > scanBudget {
			return
		}
		c.scanned += leastScan
		if r.Use != vm.ProgramData || r.Home() != sim.Host && !r.FineGrained || r.Size > largestMirror || r.Shared() {
			continue
		}
		c.scanned += r.Size
		a := &c.access
		a.in, a.kind, a.mask, a.pieces = nil, shader.Store, 0, nil
		a.within(c.shadowOf(r), 0)
		a.touchChanges()
		if len(a.touches) == 0 {
			continue
		}
		if stores == nil {
			stores = h.beginStores()
		}
		a.wave = stores.copier
		c.checkRaces(a)
	}
	// A doorbell that follows has this moment, and whatever comes after that a later one.
	h.lastLook = c.tick()
}

// beginStores returns work that knows the most that the host can have known, and ended the earliest that it can have.
func (h *Host) beginStores() *Work {
	h.queue.Waited()
	w := h.queue.beginCopy("(the host)")
	h.queue.Signal()
	w.signalled, w.isInferred = h.lastLook+1, true
	return w
}

// mayHaveAwaited reports whether work that has already run could have waited for stores that are only now found.
func (w *Work) mayHaveAwaited(stores *Work) bool {
	return w.hasPolled || stores.precedes(w, w.knows)
}

// touchChanges touches what the host has changed, and brings the mirror up to date.
func (a *access) touchChanges() {
	s := a.shadow
	now := s.region.Data[:s.size]
	if s.mirror == nil {
		s.mirror = &mirror{data: slices.Clone(now), written: map[uint64]bool{}}
	}
	m := s.mirror
	defer clear(m.written)
	if bytes.Equal(m.data, now) {
		return
	}
	for start := uint64(0); start < s.size; start += granuleBytes {
		end := min(start+granuleBytes, s.size)
		if bytes.Equal(m.data[start:end], now[start:end]) || m.written[start/granuleBytes] {
			continue
		}
		var changed [dwordBytes]uint64
		for at := start; at < end; at++ {
			changed[at%dwordBytes] |= uint64(when(m.data[at] != now[at], 1)) << (at / dwordBytes % granuleDwords)
		}
		for i, dwords := range changed {
			if dwords != 0 {
				a.addTouch(start/granuleBytes, byteSet{dwords, 1 << i})
			}
		}
	}
	copy(m.data, now)
}

// noteWritten keeps a write that the checker has seen from being taken for the host's.
func (a *access) noteWritten() {
	if m := a.shadow.mirror; m != nil {
		for _, t := range a.touches {
			m.written[t.granule] = true
		}
	}
}
