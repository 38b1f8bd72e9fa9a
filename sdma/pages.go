package sdma

import (
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// pageQueue is the driver's own queue of an engine. It takes turns with the others burst by burst, and runs
// even while they wait for a page. Its copies only take time: a page's bytes are the same in any frame.
type pageQueue struct {
	event    *sim.Event
	copies   []pageCopy
	landings []sim.Time // of the bursts in flight, oldest first
}

type pageCopy struct {
	dst, src memory.PAddr
	n        sim.Bytes
	landed   func(at sim.Time)
}

// CopyPages times a copy between frames, for the driver. landed hears when it will end, once that is known.
func (e *Engine) CopyPages(dst, src memory.PAddr, n sim.Bytes, landed func(at sim.Time)) {
	p, start := &e.pages, e.Now()+e.config.Packet
	if len(p.landings) == 0 || p.landings[len(p.landings)-1] <= e.Now() {
		start += e.config.Wake + e.config.Setup
		p.landings = p.landings[:0]
	}
	p.copies = append(p.copies, pageCopy{dst, src, n, landed})
	if !p.event.Pending() {
		p.event.At(start)
	}
}

func (e *Engine) copyPages() {
	p := &e.pages
	for {
		c := &p.copies[0]
		n := min(c.n, e.config.Burst)
		start, took := max(e.Now(), e.busy), e.config.Bandwidth.Time(n)
		lands := e.book(start, took, c.dst, c.src, n, false)
		if len(p.landings) > 0 {
			lands = max(lands, p.landings[len(p.landings)-1])
		}
		p.landings = append(p.landings, lands)
		e.busy = start + took
		next := e.busy + 1 // another queue that is waiting goes first
		if sim.Bytes(len(p.landings)+1)*e.config.Burst > e.config.InFlight {
			next = max(next, p.landings[0])
			p.landings = slices.Delete(p.landings, 0, 1)
		}
		c.dst += memory.PAddr(n)
		c.src += memory.PAddr(n)
		c.n -= n
		if c.n == 0 {
			c.landed(lands)
			p.copies = p.copies[1:]
		}
		if len(p.copies) == 0 || !p.event.Continue(next) {
			return
		}
	}
}
