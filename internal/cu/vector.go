package cu

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// vectorPipeline is a CU's path to memory: an address unit, L1, a miss queue and a return path.
//
// It returns loads in order, so a hit waits behind an earlier miss. That is why L1's tags need no ready time.
type vectorPipeline struct {
	addressFree sim.Cycles
	clauseTurn  sim.Cycles // in which the last instruction's clause goes on
	returned    sim.Cycles // when the last load's data is back
	unanswered  int32      // loads; while there are any, returned is not final
	// soonestReturn is the soonest that the last load can be back. Only host.go needs it.
	soonestReturn sim.Cycles
	misses        missQueue
	l1            hierarchy.VectorCache
	port          *hierarchy.Port
}

// vectorRoom returns when the pipeline can take another instruction, or when to ask again.
func (c *cluster) vectorRoom(cu *computeUnit, now sim.Cycles) sim.Cycles {
	cu.misses.retire(now)
	switch {
	case cu.misses.lines >= c.L1.Misses:
		if done := cu.misses.at(cu.misses.head).done; done != unknown {
			return done
		}
		return c.nextAnswers()
	case now == cu.clauseTurn:
		return now
	default:
		return cu.addressFree - c.L1.Queue
	}
}

// vectorAccess coalesces an instruction's addresses, looks them up in L1 and sends on what must leave the CU.
func (c *cluster) vectorAccess(cu *computeUnit, w *wave, now sim.Cycles) {
	a, l1, tally := &c.env.Access, &c.L1, c.tally(w)
	load := a.Kind == shader.Load

	// The address unit.
	lines, inBanks, lookups := c.coalesce(a)
	tally.countVector(a)
	tally.countLines(a, lines, lookups)
	width, moved := l1.StoreWidth, sim.L1WriteBytes
	if load {
		width, moved = l1.Width, sim.L1ReadBytes
	}
	dataBytes := sim.Bytes(bits.OnesCount64(uint64(a.Mask)) * max(int(a.Bytes), dwordBytes))
	onDataPath := cyclesFor(dataBytes, width)
	start := max(now, cu.addressFree)
	busy := max(cyclesFor(w.Program.WaveSize, l1.Lanes), sim.Cycles(inBanks), onDataPath)
	cu.addressFree = start + busy
	tally.count[sim.AddressCycles] += uint64(busy)
	tally.count[moved] += uint64(dataBytes)
	if c.meters != nil {
		c.meters.l1(load).Add(c.clock.Time(start), int64(dataBytes))
	}
	if l1.Clauses && w.op.Next != nil && w.op.Next.Kind == shader.VMEM {
		cu.clauseTurn = now + c.IssuePeriod
	}

	// L1.
	leaving := c.throughL1(cu, w, lines, start)
	c.releaseLines(len(lines) - len(leaving))
	a.SetPages(leaving, c.l1Banks.LineShift)
	if load {
		tally.count[sim.L1ReadMisses] += uint64(len(leaving))
		onDataPath = max(onDataPath, cyclesFor(sim.Bytes(len(leaving))*l1.Line, min(l1.Width, l1.FillWidth)))
	}

	// A plain load reads its data now, and everything else takes effect as it leaves the cluster.
	// But results reach registers in order, so a load may not overtake one that is deferred.
	plainLoad := load && a.Scope == memory.ScopeNone
	deferred := !plainLoad || w.deferred > 0 || !c.load(a, w)

	counter := c.storeCounter
	if a.Returns {
		counter = shader.VMCnt
		if len(leaving) == 0 && !deferred && cu.unanswered == 0 { // a hit with nothing ahead of it
			w.push(counter, now, cu.giveBack(start+busy+l1.Latency, onDataPath))
			return
		}
		cu.unanswered++
	}
	m := c.request(vectorRequest, w, now, counter, deferred)
	m.Port = cu.port
	m.Lines = leaving
	m.Writes = a.Kind == shader.Store
	r := &m.Body
	r.cu = cu.index
	r.start = start
	r.busy = int32(busy)
	r.onDataPath = int32(onDataPath)
	if len(leaving) > 0 {
		places := c.missQueueShare(leaving)
		r.miss = uint16(cu.misses.push(places))
		r.places = uint16(places)
	}
	c.noteUrgency(cu, m)
}

// throughL1 returns the lines that go on to L2, in the storage of those given. L1 is write-through.
func (c *cluster) throughL1(cu *computeUnit, w *wave, lines []shader.Line, at sim.Cycles) []shader.Line {
	switch a := &c.env.Access; {
	case a.Kind == shader.Load && a.Hints.L1 == hierarchy.Keep:
		if cu.l1.IsExtended() {
			from := hierarchy.Source{Kernel: &w.dispatch.source, PC: w.op.Addr, Operation: ext.Load}
			return cu.l1.ExtendedMisses(lines, from, c.clock.Time(at), &c.tally(w).count)
		}
		return cu.l1.Misses(lines)
	case a.Hints.L1 == hierarchy.Bypass:
		for _, line := range lines {
			cu.l1.Drop(line.Addr)
		}
	}
	return lines
}

// vectorAnswered returns when a request that L2 has answered is done.
func (c *cluster) vectorAnswered(m *message) sim.Cycles {
	r := &m.Body
	cu, busy := &c.cus[r.cu], sim.Cycles(r.busy)
	if len(m.Lines) > 0 {
		// Its lines leave the queue at the pace that they entered, so the next may follow the first.
		cu.misses.at(uint32(r.miss)).done = max(r.answer+c.L1.Latency-busy, m.At+c.InboundLatency)
	}
	done := max(r.start+busy, r.answer) + c.L1.Latency
	if !r.returns {
		return done
	}
	cu.unanswered--
	return cu.giveBack(done, sim.Cycles(r.onDataPath))
}

// giveBack returns when data that is ready has taken its turn on the return path.
func (p *vectorPipeline) giveBack(ready, onDataPath sim.Cycles) sim.Cycles {
	p.returned = max(ready, p.returned+onDataPath)
	return p.returned
}

// cacheControl carries out an invalidation or a write-back.
func (c *cluster) cacheControl(cu *computeUnit, w *wave, now sim.Cycles) {
	switch c.env.Access.Kind {
	case shader.InvalidateL1:
		cu.l1.Invalidate()
		w.push(shader.VMCnt, now, now+c.IssuePeriod)
	case shader.InvalidateScalar:
		c.scalarCache.Invalidate()
	case shader.InvalidateCode:
		c.codeCache.Invalidate()
	case shader.InvalidateGL1:
		c.request(cacheRequest, w, now, shader.VMCnt, false)
	case shader.WriteBackL2:
		c.request(cacheRequest, w, now, c.storeCounter, false)
	}
}
