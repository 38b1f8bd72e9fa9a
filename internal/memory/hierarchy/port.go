package hierarchy

import (
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Port is where one first-level cache's misses and writes enter the memory system.
type Port struct {
	gpu *GPU
	xcd *xcd
	gl1 *gl1 // or nil
	tlb utcl1
}

// gl1 is the read cache of one shader array.
type gl1 struct {
	Cache
	port  Calendar
	meter *meter // or nil
}

// NewPort returns a port in an XCD and a shader array, which is numbered across the GPU.
func (g *GPU) NewPort(xcd, array int) *Port {
	p := &Port{gpu: g, xcd: g.xcds[xcd], tlb: utcl1{entries: newTLB(g.config.TLB.L1Entries), last: noEntry}}
	if g.config.GL1.Size > 0 {
		if g.gl1s[array] == nil {
			c := &gl1{newCache(g.config.GL1, true), NewCalendar(g.gl1Pace.time(g.config.GL1.Line)), g.gl1Meter}
			g.extend(&c.Cache, "gpu.gl1", g.config.GL1, extension.None)
			g.gl1s[array] = c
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

// Send returns when the last line of an access has completed.
// now is when the access is made, which never goes back: System.Now, or in System.Settle an earlier time.
func (p *Port) Send(now sim.Time, a *Access, count *sim.Counters) (done sim.Time) {
	earlier := count[sim.L2Misses]
	switch {
	case p.gpu.isExtended:
		done = p.sendExtended(now, a, count)
	case a.Operation == Read:
		done = p.read(now, a, count)
	default:
		done = p.write(now, a, count)
	}
	if len(a.Lines) > FewLines {
		p.xcd.mostlyMisses = 4*int(count[sim.L2Misses]-earlier) >= len(a.Lines)
	}
	return done
}

// sendExtended is Send where a shared cache has an extension.
func (p *Port) sendExtended(now sim.Time, a *Access, count *sim.Counters) (done sim.Time) {
	for _, h := range p.gpu.local {
		h.source = a.Source
	}
	if a.Operation == Read {
		done = p.read(now, a, count)
	} else {
		done = p.write(now, a, count)
	}
	p.xcd.prefetch(now, count)
	return done
}

// write is for stores and atomics.
func (p *Port) write(now sim.Time, a *Access, count *sim.Counters) sim.Time {
	at, done := a.Start, a.Start
	for i := range a.Lines {
		r := &a.Lines[i]
		translated := p.translate(now, at, r, count)
		for rest := (span{r.Addr, r.Sectors}); rest.sectors != 0; {
			part := rest.next(p.xcd.l2.line)
			if a.Operation == Write {
				done = max(done, p.xcd.write(now, translated, part, sim.Bytes(r.Bytes), &a.Hints, count))
			} else {
				done = max(done, p.xcd.atomic(now, translated, part, r.Rounds, &a.Hints, count))
			}
		}
		at += a.Step
	}
	return done
}

func (p *Port) read(now sim.Time, a *Access, count *sim.Counters) sim.Time {
	var bypass sim.Time
	if a.Hints.L1 == Bypass {
		bypass = p.gpu.bypass
	}
	if p.isPlain(a) {
		return p.readPlain(now, a, bypass, count)
	}
	return p.readParts(now, a, bypass, count)
}

// readParts sends each line to the next level, which may have lines of another size.
func (p *Port) readParts(now sim.Time, a *Access, bypass sim.Time, count *sim.Counters) sim.Time {
	nextLine := p.xcd.l2.line
	if p.gl1 != nil {
		nextLine = p.gpu.config.GL1.Line
	}
	done := a.Start
	for i := 0; i < len(a.Lines); i++ {
		r := &a.Lines[i]
		at := p.translate(now, a.Start+sim.Time(i)*a.Step, r, count) + bypass
		// Neighbours in one line of the next level make one request, as the MI200's counters show.
		wanted := wholeLine(r.Addr, a.LineSize)
		for i+1 < len(a.Lines) && a.Lines[i+1].Addr^r.Addr < memory.PAddr(nextLine) {
			i++
			wanted.sectors |= SectorsOf(a.Lines[i].Addr, a.LineSize)
		}
		for wanted.sectors != 0 {
			part := wanted.next(nextLine)
			if p.gl1 != nil {
				done = max(done, p.readGL1(now, at, part, &a.Hints, count))
			} else {
				done = max(done, p.xcd.read(now, at, part, &a.Hints, count))
			}
		}
	}
	return done
}

// readGL1 returns when part of one of GL1's lines is back.
func (p *Port) readGL1(now, at sim.Time, wanted span, hints *Hints, count *sim.Counters) sim.Time {
	g := p.gpu
	busy := g.gl1Pace.time(wanted.sectors.bytes())
	at = p.gl1.port.Reserve(now, at, busy) - busy
	count[sim.GL1ReadBytes] += uint64(wanted.sectors.bytes())
	if p.gl1.meter != nil {
		p.gl1.meter.served(at, wanted, false)
	}
	var tag *Tag
	var hit bool
	if set := p.gl1.setOf(p.gl1.lineOf(wanted.addr)); p.gl1.extensions == nil {
		tag, hit, _ = p.gl1.lookUpIn(set, wanted.addr, hints.GL1)
	} else {
		tag, hit, _ = p.gl1.extensions.lookUp(set, span{addr: wanted.addr}, hints.GL1, g.home.source, at, count)
	}
	if hit {
		count[sim.GL1Hits]++
		return max(at, sim.Time(tag.Ready)) + g.gl1Latency
	}
	count[sim.GL1Misses]++
	if tag != nil {
		wanted = wholeLine(wanted.addr, g.config.GL1.Line)
	}
	back := at
	for wanted.sectors != 0 {
		back = max(back, p.xcd.read(now, at, wanted.next(p.xcd.l2.line), hints, count))
	}
	if tag != nil {
		tag.Ready = int64(back)
	}
	return back + g.gl1Latency
}

// WriteBack cleans this XCD's L2 as a release in the scope needs.
func (p *Port) WriteBack(now sim.Time, scope memory.Scope, count *sim.Counters) sim.Time {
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

// IsExtended reports whether an Access needs its Source.
func (p *Port) IsExtended() bool { return p.gpu.isExtended }
