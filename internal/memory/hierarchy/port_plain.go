package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A strided or gathering load sends dozens of lines to L2, and most of them hit. This file
// takes those through with less work for each, and does just what Port.readParts would.

// isPlain reports whether each line of a read is one of L2's, and needs nothing but a turn and a lookup.
func (p *Port) isPlain(a *Access) bool {
	l2 := p.xcd.l2
	return p.gl1 == nil && a.LineSize == l2.line && a.Hints.L2 == Keep && l2.policy == nil && l2.extensions == nil && l2.meter == nil
}

func (p *Port) readPlain(now sim.Time, a *Access, bypass sim.Time, count *sim.Counters) sim.Time {
	x, l2 := p.xcd, p.xcd.l2
	busy := l2.read.time(l2.line)
	count[sim.L2ReadBytes] += uint64(l2.line) * uint64(len(a.Lines))
	var sets setFinder
	sets.begin(&l2.Cache, a.Lines)

	// Lines whose pages differ only in these bits have the same TLB entry.
	withinEntry := VirtualPage(1)<<(min(p.gpu.entryShift, p.gpu.hostEntryShift)&63) - 1
	page, home := noEntry, memory.PAddr(0)
	at, done := a.Start, a.Start
	for i := range a.Lines {
		r := &a.Lines[i]
		if r.Page|withinEntry != page || r.Addr>>memory.HomeShift != home {
			page, home = r.Page|withinEntry, r.Addr>>memory.HomeShift
			p.translate(now, at, r, count)
		}
		set := sets.next(&l2.Cache, a.Lines, i)
		back := l2.book(now, max(at, p.tlb.lastReady)+bypass, r.Addr, busy, false, &count[sim.L2Time])
		if tag := l2.touchWhole(set, r.Addr); tag != nil {
			count[sim.L2Hits]++
			back = max(back, sim.Time(tag.Ready))
		} else {
			back, _ = x.obtain(set, now, back, wholeLine(r.Addr, l2.line), &a.Hints, count)
		}
		done = max(done, back+l2.latency)
		at += a.Step
	}
	return done
}

// touchWhole makes a line of set i the newest and returns its tag, if it is quickly found to be there with all of its data.
// Otherwise it does nothing, and returns nil.
func (c *Cache) touchWhole(i uint64, a memory.PAddr) *Tag {
	if i >= uint64(len(c.sets)) {
		return nil
	}
	s, line := &c.sets[i], c.lineOf(a)
	s.used = true
	found := s.candidates(line)
	if found == 0 || s.epoch != c.epoch {
		return nil
	}
	way := firstWay(found)
	tag := c.tag(i, way)
	if tag.state&(lineBits|allParts<<validShift) != line|allParts<<validShift {
		return nil
	}
	s.promote(way)
	return tag
}
