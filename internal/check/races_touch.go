package check

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The host's loads leave no trace in memory, but the runtime sees which pages it has touched (vm.HostWatch).
// A touch races with work that was submitted before it, waits for nothing that the host does later, and then writes the page.
//
// Three things keep that from being a false alarm:
//   - The byte that the host used is not known, so the work must write all of the page, and of those that may stand for it.
//   - A write that could be a flag does not count.
//   - A host that polls touches the page again after the write. So the race is reported only once the host has waited.

// touchedPage is the host's last touch of a page.
type touchedPage struct {
	at      moment
	excused bool // it may have been the runtime's

	written *[granulesInPage][dwordBytes]uint64 // by work that races with it, or nil
	changed bool                                // by any of those writes
	writer  *wave                               // set once they cover the page
	in      *inst
}

const granulesInPage = uint64(memory.PageSize) / granuleBytes

// suspect is a page that has been written over since the host touched it.
type suspect struct {
	shadow *shadow
	page   uint64
}

// Accessed takes the runtime's news, and reports whether that is wanted.
func (h *Host) Accessed(news vm.HostAccess) bool {
	if h == nil {
		return false
	}
	c := h.queue.checker
	if !news.SameLook {
		h.lastNews = c.tick()
	}
	if news.Released {
		c.released = c.now
	}
	if news.Ended { // a host that polls would seem to have stopped
		for _, s := range c.regions {
			s.touched = nil
		}
	}
	if r := h.space.Find(news.Addr); r != nil && news.Size > 0 && r.Holds(news.Addr, news.Size) {
		s := c.shadowOf(r)
		if s.touched == nil {
			s.touched = map[uint64]*touchedPage{}
		}
		first := uint64(news.Addr-r.Base) / uint64(memory.PageSize)
		for n := range uint64(news.Size / memory.PageSize) {
			s.touched[first+n] = &touchedPage{at: h.lastNews, excused: news.InCall}
		}
	}
	return true
}

// coverTouched notes a write's bytes in the pages whose touch it races with.
func (c *Checker) coverTouched(a *access) {
	work := a.wave.group.work
	if len(a.shadow.touched) == 0 || work.queue.agent == sim.Host || work.hasPolled || a.wave.polling || a.mayBeFlag() {
		return
	}
	for _, t := range a.touches {
		n := t.granule / granulesInPage
		p := a.shadow.touched[n]
		if p == nil || p.at <= work.afterHost || p.excused || p.writer != nil {
			continue
		}
		if p.written == nil {
			p.written = new([granulesInPage][dwordBytes]uint64)
		}
		for i := range dwordBytes {
			p.written[t.granule%granulesInPage][i] |= t.dwords * uint64(t.within>>i&1)
		}
		p.changed = p.changed || a.in == nil || a.kind == shader.Atomic || a.changes()&a.mask != 0
		if p.changed && p.covers(a.shadow.size-n*uint64(memory.PageSize)) {
			p.written, p.in = nil, a.in
			p.writer = &wave{group: &group{work: work, id: a.wave.group.id}, index: a.wave.index} // the wave itself will be reused
			c.suspects = append(c.suspects, suspect{a.shadow, n})
		}
	}
}

// mayBeFlag reports whether a write is one that the host may rightly look at while it happens.
func (a *access) mayBeFlag() bool {
	switch in := a.in; {
	case in == nil, a.wave.group.work.isBlit:
		return false
	case in.isAtomic:
		return !in.named("_f16", "_bf16", "_f32", "_f64")
	case in.mayBeAtomic:
		return isOneAddress(a.mask, a.Offsets)
	default:
		return in.coherent
	}
}

// covers reports whether the page's bytes are written, of those that are left in the allocation.
func (p *touchedPage) covers(left uint64) bool {
	for g := range p.written {
		for i, dwords := range p.written[g] {
			first := uint64(g*granuleBytes + i)
			if first >= left {
				break
			}
			wanted := uint64(1)<<min((left-first+dwordBytes-1)/dwordBytes, granuleDwords) - 1
			if dwords&wanted != wanted {
				return false
			}
		}
	}
	return true
}

// Synchronised must follow each wait for work.
func (h *Host) Synchronised() {
	if h != nil {
		h.queue.checker.reportSuspects(false)
	}
}

// reportSuspects keeps those whose neighbours may yet be written, unless it is the last time.
func (c *Checker) reportSuspects(isLast bool) {
	c.suspects = slices.DeleteFunc(c.suspects, func(s suspect) bool {
		p := s.shadow.touched[s.page]
		if p == nil || p.writer == nil {
			return true
		}
		if !s.isCertain() {
			return isLast || p.writer.group.work.signalled != never
		}
		c.report(globalRace, p.writer, p.in, nil, func() (lanes.Mask, string) {
			return 1, fmt.Sprintf("it writes the page from %s, which the host has read or written since it submitted this work, and %s",
				s.shadow.describe(s.page*uint64(memory.PageSize)), noStreamSync)
		})
		return true
	})
	c.give()
}

// isCertain reports whether there is a race, whichever of the pages around the suspect the host really touched.
func (s suspect) isCertain() bool {
	at := s.shadow.touched[s.page].at
	for n := s.page - min(s.page, vm.TouchSpread); n <= s.page+vm.TouchSpread; n++ {
		if p := s.shadow.touched[n]; p != nil && p.at >= at && p.writer == nil {
			return false
		}
	}
	return true
}

// Flush makes the findings that are still open, and gives them all.
func (c *Checker) Flush() {
	c.reportSuspects(true)
	c.findings.Flush()
}
