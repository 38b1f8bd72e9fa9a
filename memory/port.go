package memory

import "github.com/gfxsim/gfxsim/sim"

// Port is where one first-level cache's misses and writes enter the memory
// system. A request is at most a line, and each method returns when it completes.
// now is when the request is made, which never goes back: System.Now, or in System.Settle an earlier time.
// Lines of another agent's memory are never kept in L2.
type Port struct {
	gpu *GPU
	xcd *xcd
	gl1 *gl1 // or nil

	tlb       Cache
	lastPage  PAddr // the most recent entry, which needs no lookup
	lastReady sim.Time
}

// NewPort returns a port in an XCD and a shader array, which is numbered across the GPU.
func (g *GPU) NewPort(xcd, array int) *Port {
	p := &Port{gpu: g, xcd: g.xcds[xcd], tlb: newTLB(g.config.TLB.L1Entries), lastPage: noVictim}
	if g.config.GL1.Size > 0 {
		if g.gl1s[array] == nil {
			g.gl1s[array] = &gl1{newCache(g.config.GL1, true), sim.NewCalendar(g.gl1Pace.time(g.config.GL1.Line))}
		}
		p.gl1 = g.gl1s[array]
	}
	return p
}

// LeastLatency returns a time within which no request completes.
func (p *Port) LeastLatency() sim.Cycles {
	if p.gl1 != nil {
		return min(p.gpu.config.GL1.Latency, p.gpu.config.L2.Latency)
	}
	return p.gpu.config.L2.Latency
}

// A TLB is a cache of page numbers.
func newTLB(entries int) Cache {
	return NewCache(CacheConfig{Size: sim.Bytes(entries), Ways: min(entries, maxWays), Line: 1})
}

// translate returns when the address's translation is at hand.
func (p *Port) translate(now, at sim.Time, a PAddr, count *sim.Counters) sim.Time {
	g := p.gpu
	page := a >> (g.page & 63)
	if a.Home() == sim.Host {
		page = a>>(g.hostPage&63) | 1<<homeShift
	}
	if page != p.lastPage {
		near, hit := p.tlb.Touch(page)
		if !hit {
			asked := at + g.tlbLatency
			far, hit := p.xcd.tlb.Touch(page)
			if !hit {
				count[sim.TLBMisses]++
				far.Ready = int64(p.xcd.walkers.Reserve(now, asked, g.walkInterval) - g.walkInterval + g.config.TLB.Walk)
			}
			near.Ready = max(int64(asked), far.Ready)
		}
		p.lastPage, p.lastReady = page, sim.Time(near.Ready)
	}
	return max(at, p.lastReady)
}

// Read fetches n bytes from the nearest cache that is coherent in the scope.
func (p *Port) Read(now, at sim.Time, a PAddr, n sim.Bytes, scope Scope, count *sim.Counters) sim.Time {
	if at = p.translate(now, at, a, count); scope != ScopeNone {
		at += p.gpu.bypass
	}
	if p.gl1 == nil {
		return p.l2(now, at, a, n, p.xcd.l2.read.time(n), false, count)
	}
	busy := p.gpu.gl1Pace.time(n)
	if at = p.gl1.port.Reserve(now, at, busy) - busy; scope == ScopeNone {
		tag, hit := p.gl1.Touch(a)
		if !hit {
			tag.Ready = int64(p.l2(now, at, a, n, p.xcd.l2.read.time(n), false, count))
		}
		return max(at, sim.Time(tag.Ready)) + p.gpu.gl1Latency
	}
	return p.l2(now, at, a, n, p.xcd.l2.read.time(n), false, count) + p.gpu.gl1Latency
}

// Atomic updates n bytes of a line. rounds is the most lanes that share a word, since those take turns.
func (p *Port) Atomic(now, at sim.Time, a PAddr, n sim.Bytes, rounds int, count *sim.Counters) sim.Time {
	busy := sim.Time(rounds) * p.gpu.atomic
	return p.l2(now, p.translate(now, at, a, count), a, n, busy, true, count) + busy
}

// l2 reads a line through L2, occupying its channel for busy.
func (p *Port) l2(now, at sim.Time, a PAddr, n sim.Bytes, busy sim.Time, dirty bool, count *sim.Counters) sim.Time {
	g, x, l2 := p.gpu, p.xcd, p.xcd.l2
	at = l2.book(now, at, a, busy, false)
	if a.Home() != g.Agent {
		count[sim.L2Misses]++
		count[sim.FetchBytes] += uint64(n)
		return g.system.read(now, at, g.Agent, a, n) + l2.latency
	}
	tag, hit, victim := l2.access(a, dirty)
	if victim != noVictim {
		g.writeOut(x, now, at, victim, l2.line, count)
	}
	if hit {
		count[sim.L2Hits]++
	} else {
		count[sim.L2Misses]++
		count[sim.FetchBytes] += uint64(l2.line)
		tag.Ready = int64(g.fetch(x, now, at, a, count))
	}
	return max(at, sim.Time(tag.Ready)) + l2.latency
}

// Write stores n bytes and returns when L2, or the memory of another agent, has acknowledged them.
// L2 keeps a mask of the bytes written, so a write miss fetches nothing.
func (p *Port) Write(now, at sim.Time, a PAddr, n sim.Bytes, count *sim.Counters) sim.Time {
	g, l2 := p.gpu, p.xcd.l2
	const sector = 32
	n = (n + sector - 1) &^ (sector - 1)
	at = l2.book(now, p.translate(now, at, a, count), a, l2.write.time(n), true)
	if a.Home() != g.Agent {
		count[sim.L2Misses]++
		count[sim.WriteBytes] += uint64(n)
		return g.system.write(now, at, g.Agent, a, n) + g.system.Links.Latency(a.Home(), g.Agent) + l2.latency
	}
	tag, hit, victim := l2.access(a, true)
	if victim != noVictim {
		at = max(at, g.writeOut(p.xcd, now, at, victim, l2.line, count)-g.config.WriteBuffer)
	}
	if hit {
		count[sim.L2Hits]++
	} else {
		count[sim.L2Misses]++
		tag.Ready = int64(at)
	}
	return at + l2.latency + g.store
}

// WriteBack cleans this XCD's L2 as a release in the scope needs.
func (p *Port) WriteBack(now sim.Time, scope Scope, count *sim.Counters) sim.Time {
	g, x := p.gpu, p.xcd
	done := g.release(x, now, now, scope, count)
	if scope >= g.l2Scope {
		x.flushed = max(x.flushed, now) + g.clock.Time(g.config.FlushCycles)
		done = max(done, x.flushed)
	}
	return done + x.l2.latency
}

// InvalidateGL1 drops the lines of the shader array's cache, if there is one.
func (p *Port) InvalidateGL1() {
	if p.gl1 != nil {
		p.gl1.Invalidate()
	}
}
