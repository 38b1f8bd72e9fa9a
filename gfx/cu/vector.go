package cu

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// computeUnit is what a CU's SIMDs share: the LDS banks and the vector memory pipeline.
//
// The pipeline returns loads in order, so a hit waits behind an earlier miss.
// That is why L1's tags need no ready time.
type computeUnit struct {
	ldsFree, addressFree sim.Cycles
	returned             sim.Cycles // when the last load's data is back
	clause               sim.Cycles // the turn in which the last instruction's clause goes on
	soonest              sim.Cycles // that the last load can be back
	unresolved           int32      // loads that have no answer yet, until which returned is not final
	index                uint8      // in its group
	inFlight             credits
	l1                   memory.Cache
	port                 *memory.Port
}

// credits is the requests that are on their way to L2 and back, oldest first.
type credits struct {
	ring       []credit
	head, tail uint32
	lines      int
}

type credit struct {
	done  sim.Cycles
	lines int
}

func (c *credits) at(i uint32) *credit { return &c.ring[i&uint32(len(c.ring)-1)] }

func (c *credits) push(lines int) uint32 {
	if int(c.tail-c.head) == len(c.ring) {
		old := *c
		c.ring = make([]credit, max(2*len(old.ring), 4))
		for i := c.head; i != c.tail; i++ {
			*c.at(i) = *old.at(i)
		}
	}
	*c.at(c.tail) = credit{unknown, lines}
	c.lines += lines
	c.tail++
	return c.tail - 1
}

// backPressure returns when to try again if the queue behind a port is full.
func (g *group) backPressure(cu *computeUnit, port class, now sim.Cycles) sim.Cycles {
	switch port {
	case ldsUnit:
		return cu.ldsFree - g.LDS.Queue
	case vectorMemory:
		c := &cu.inFlight
		for ; c.head != c.tail && c.at(c.head).done <= now; c.head++ {
			c.lines -= c.at(c.head).lines
		}
		if c.lines < g.L1.Misses {
			if now == cu.clause {
				return now
			}
			return cu.addressFree - g.L1.Queue
		}
		if done := c.at(c.head).done; done != unknown {
			return done
		}
		return g.end // no credit can come back sooner, and trying again costs no time
	default:
		return now
	}
}

// cyclesFor returns how long n things take at so many a cycle.
func cyclesFor[T int | sim.Bytes](n, width T) sim.Cycles {
	return sim.Cycles((uint32(n) + uint32(width) - 1) / uint32(width))
}

// ldsAccess times what an instruction did in LDS.
func (g *group) ldsAccess(s *simd, w *wave, now sim.Cycles) {
	use, cu := &g.env.LDS, s.cu
	done := now + g.LDS.Latency
	if use.Form != shader.LDSUnused {
		busy, conflicts := g.lds.cycles(use, w.Program.WaveSize)
		dwords := int(use.Out)
		if use.In > 0 {
			dwords = max(dwords, int(use.In)+1) // the address travels with the data
		}
		port := cyclesFor(sim.Bytes(4*w.Program.WaveSize*dwords), g.LDS.Port)
		start := max(now, cu.ldsFree)
		cu.ldsFree, s.free[ldsUnit] = start+sim.Cycles(busy), max(s.free[ldsUnit], now+port)
		done = start + max(sim.Cycles(busy), port) + g.LDS.Latency
		g.tally(w).count[sim.LDSConflictCycles] += uint64(conflicts)
	}
	w.inLDS = true
	w.push(shader.LGKMCnt, now, done)
}

// vectorAccess coalesces an instruction's addresses, looks them up in L1 and sends on what must leave the CU.
func (g *group) vectorAccess(cu *computeUnit, w *wave, now sim.Cycles) {
	a, l1, count := &g.env.Access, &g.L1, &g.tally(w).count
	g.tally(w).countVector(a)
	first := len(g.lines)
	g.lines = a.Lines(g.lines, l1.Line.Log2())
	lines := g.lines[first:]
	count[sim.L1Accesses] += uint64(len(lines))
	if a.Kind != shader.Load {
		count[sim.L1Writes] += uint64(len(lines))
	}
	if a.Kind == shader.Store {
		for i := range lines {
			count[sim.L1WriteRequests] += lines[i].Sectors.WriteRequests()
		}
	}
	passes, lookups := g.banks.Cost(a)
	count[sim.L1Lookups] += uint64(max(lookups, len(lines)))

	width := l1.Width
	if a.Kind != shader.Load {
		width = l1.StoreWidth
	}
	data := cyclesFor(sim.Bytes(bits.OnesCount64(uint64(a.Mask))*max(int(a.Bytes), 4)), width)
	start := max(now, cu.addressFree)
	busy := max(cyclesFor(w.Program.WaveSize, l1.Lanes), sim.Cycles(passes), data)
	cu.addressFree = start + busy
	if l1.Clauses && w.op.Next != nil && w.op.Next.Kind == shader.VMEM {
		cu.clause = now + g.IssuePeriod
	}

	deferred := true
	switch {
	case a.Kind == shader.Load && a.Hints.L1 == memory.Keep:
		misses := 0
		if g.crowded && len(lines) > fewLines {
			cu.l1.PrefetchTags()
		}
		for _, line := range lines {
			if _, hit := cu.l1.Touch(line.Addr); !hit {
				lines[misses] = line
				misses++
			}
		}
		lines, g.lines = lines[:misses], g.lines[:first+misses]
	case a.Hints.L1 == memory.Bypass:
		for _, line := range lines {
			cu.l1.Drop(line.Addr)
		}
	}
	a.SetPages(lines, l1.Line.Log2())
	if a.Kind == shader.Load && a.Scope == memory.ScopeNone {
		// Results reach registers in order, so one may not overtake another that is deferred.
		deferred = w.deferred > 0 || !g.pending.Load(a, &w.Wave)
	}

	if a.Kind == shader.Load {
		count[sim.L1ReadMisses] += uint64(len(lines))
		data = max(data, cyclesFor(sim.Bytes(len(lines))*l1.Line, min(l1.Width, l1.FillWidth)))
	}
	counter, soonest := g.stores, start+busy+l1.Latency
	if a.Returns {
		counter = shader.VMCnt
		if len(lines) == 0 && !deferred && cu.unresolved == 0 {
			w.push(counter, now, cu.deliver(soonest, data))
			return
		}
		cu.unresolved++
	}
	m := g.request(vectorRequest, w, now, counter, deferred)
	m.cu, m.port, m.lines, m.start, m.busy, m.data = cu.index, cu.port, lines, start, int32(busy), int32(data)
	if len(lines) > 0 {
		m.credit = cu.inFlight.push(g.claim(lines))
		// Its credit is the first thing to come back. Two cycles allow for rounding in the lines' pace.
		soonest = start + g.nearest + l1.Latency - cyclesFor(int(busy), len(lines)) - 2
	}
	if a.Returns {
		if cu.soonest = max(cu.soonest, soonest); len(lines) == 0 {
			soonest = cu.soonest
		}
	}
	if soonest < g.end+g.window {
		g.cut = now + 1
	}
}

// claim returns how much of the miss queue some lines take. Lines that
// crowd into one tag bank fill it as soon as four times as many would.
func (g *group) claim(lines []shader.Line) int {
	if len(lines) <= shader.TagBanks {
		return len(lines)
	}
	var load [shader.TagBanks]int
	for _, line := range lines {
		load[line.Addr>>(g.banks.LineShift&63)%shader.TagBanks]++
	}
	return shader.TagBanks * slices.Max(load[:])
}

// request posts the wave's access, whose completion the shared step will decide.
func (g *group) request(kind messageKind, w *wave, now sim.Cycles, counter shader.Counter, deferred bool) *message {
	a, m := &g.env.Access, g.post(kind, w, now)
	m.access, m.scope, m.returns, m.counter, m.slot = a.Kind, a.Scope, a.Returns, counter, w.push(counter, now, unknown)
	m.hints = a.Hints
	if deferred {
		m.deferred = g.pending.Defer(a, &w.Wave)
		if m.returns {
			w.deferred++
		}
	}
	return m
}

// deliver returns when data that is ready has taken its turn on the return path.
func (cu *computeUnit) deliver(ready, data sim.Cycles) sim.Cycles {
	cu.returned = max(ready, cu.returned+data)
	return cu.returned
}

// cacheControl carries out an invalidation or a write-back.
func (g *group) cacheControl(cu *computeUnit, w *wave, now sim.Cycles) {
	switch a := &g.env.Access; a.Kind {
	case shader.InvalidateL1:
		cu.l1.Invalidate()
		w.push(shader.VMCnt, now, now+g.IssuePeriod)
	case shader.InvalidateScalar:
		g.scalar.Invalidate()
	case shader.InvalidateCode:
		g.code.Invalidate()
	case shader.InvalidateGL1, shader.WriteBackL2:
		g.request(cacheRequest, w, now, shader.VMCnt, false)
	}
}
