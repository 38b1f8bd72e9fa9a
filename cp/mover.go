package cp

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// mover times the traffic of the trap handlers that save and restore workgroups. It books a page
// at a time and only a window ahead, so that copies and kernels get their share of the link.
type mover struct {
	cp       *Processor
	waiting  []move // the first may be partly booked
	flying   []move // booked whole, by time of arrival
	credits  []sim.Time
	credit   int // the oldest
	book     *sim.Event
	land     *sim.Event
	counters sim.Counters // no kernel is charged for this traffic
}

// move is a workgroup on its way to or from the save area.
type move struct {
	address
	next, end sim.Bytes // in the save area
	start     sim.Time
	done      sim.Time
}

func (m *mover) init(p *Processor) {
	m.cp, m.credits = p, make([]sim.Time, p.config.SaveWindow/memory.PageSize)
	m.book, m.land = p.NewEvent(m.bookWindow), p.NewEvent(m.landAll)
}

func (m *mover) add(a address) {
	p, c := m.cp, a.group().context
	end := c.recordAt(&a.job.launch, len(c.waves))
	start := p.Now() + p.gpu.Clock.Time(p.config.TrapCycles)
	// However fast memory is, the bytes pass through the CU's vector memory pipeline.
	through := p.gpu.Clock.Time(sim.Cycles((end - c.offset) / p.gpu.Config.L1.StoreWidth))
	m.waiting = append(m.waiting, move{a, c.offset, end, start, start + through})
	if !m.book.Pending() {
		m.book.At(start)
	}
}

// cancel forgets a queue's moves.
func (m *mover) cancel(q *queue) {
	of := func(mv move) bool { return mv.job.queue == q }
	m.waiting, m.flying = slices.DeleteFunc(m.waiting, of), slices.DeleteFunc(m.flying, of)
}

func (m *mover) bookWindow() {
	for range m.credits {
		if len(m.waiting) == 0 {
			return
		}
		mv := &m.waiting[0]
		done := m.bookPage(mv, max(m.cp.Now(), mv.start, m.credits[m.credit]))
		m.credits[m.credit], m.credit = done, (m.credit+1)%len(m.credits)
		mv.done = max(mv.done, done)
		if mv.next == mv.end {
			i, _ := slices.BinarySearchFunc(m.flying, mv.done+1, func(f move, t sim.Time) int { return cmp.Compare(f.done, t) })
			m.flying = slices.Insert(m.flying, i, *mv)
			m.land.By(mv.done)
			m.waiting = m.waiting[1:]
		}
	}
	m.book.At(m.credits[m.credit])
}

// bookPage books a move's bytes up to the end of a page. The first line goes through the CU's
// own port, and so pays for the translation; the rest follow it as one burst.
func (m *mover) bookPage(mv *move, at sim.Time) sim.Time {
	p := m.cp
	g := mv.group()
	area := mv.job.queue.area
	pa := area.PA + memory.PAddr(mv.next)
	n := min(mv.end-mv.next, memory.PageSize-mv.next%memory.PageSize)
	size := p.gpu.Config.L1.Line
	head := min(n, size-mv.next%size)
	line := hierarchy.Request{
		Addr: pa &^ memory.PAddr(size-1), Page: area.Page(uint64(mv.next)),
		Sectors: hierarchy.SectorsOf(pa, head), Work: hierarchy.Work{Bytes: uint16(head)},
	}
	first := hierarchy.Access{
		Operation: hierarchy.Read, Hints: hierarchy.Hints{L1: hierarchy.Bypass, GL1: hierarchy.Bypass},
		Lines: []hierarchy.Request{line}, LineSize: size, Start: at,
	}
	rest := n - head
	mv.next += n
	if mv.next == mv.end {
		rest += sim.Bytes(len(g.context.waves)) * stackEntry(p.gpu.Target)
	}
	burst := p.system.Read
	if g.state == stopped {
		first.Operation, burst = hierarchy.Write, p.system.Write
	}
	done := g.placed.Unit.Port().Send(p.system.Now(), &first, &m.counters)
	return max(done, burst(at, p.agent, pa+memory.PAddr(head), max(rest, 1)))
}

func (m *mover) landAll() {
	for len(m.flying) > 0 && m.flying[0].done <= m.cp.Now() {
		a := m.flying[0].address
		m.flying = m.flying[1:]
		a.job.queue.moved(a)
	}
	if len(m.flying) > 0 {
		m.land.By(m.flying[0].done)
	}
}
