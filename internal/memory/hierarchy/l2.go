package hierarchy

import "github.com/gfxsim/gfxsim/sim"

// xcd is the part of the memory system on one compute die: an L2, and its way to memory.
// Its methods take sectors of one of L2's lines, and return when the request completes.
// Lines of memory outside the package are never kept.
type xcd struct {
	gpu     *GPU
	l2      *banked
	in, out Calendar // the fabric
	trip    sim.Time // that the last line took to come from memory
	flushed sim.Time // when the fences that waves have sent will be through
	bit     xcdSet
	probes  Calendar // of the lines that it gives up to other XCDs
	tlb     utcl2
	// mostlyMisses is only for prefetching.
	mostlyMisses bool

	outside     span     // the last read of memory outside the package
	outsideBack sim.Time // when it is answered
}

func (x *xcd) read(now, at sim.Time, wanted span, hints *Hints, count *sim.Counters) sim.Time {
	set := x.l2.fetchSet(wanted.addr)
	at = x.l2.book(now, at, wanted.addr, x.l2.read.time(wanted.sectors.bytes()), false, &count[sim.L2Time])
	count[sim.L2ReadBytes] += uint64(wanted.sectors.bytes())
	if x.l2.meter != nil {
		x.l2.meter.served(at, wanted, false)
	}
	back, _ := x.obtain(set, now, at, wanted, hints, count)
	return back + x.l2.latency
}

// atomic occupies the channel once for each round of lanes that share a word, unless it is passed on to memory as a write is.
func (x *xcd) atomic(now, at sim.Time, words span, rounds uint8, hints *Hints, count *sim.Counters) sim.Time {
	busy := sim.Time(rounds) * x.gpu.atomic
	passed := x.gpu.passesAtomic(words.addr)
	if passed {
		busy = x.l2.write.time(words.sectors.bytes())
	}
	at = x.l2.book(now, at, words.addr, busy, passed, &count[sim.L2AtomicTime])
	count[sim.L2WriteBytes] += uint64(words.sectors.bytes())
	if x.l2.meter != nil {
		x.l2.meter.served(at, words, true)
	}
	if passed {
		return x.passAtomic(now, at, words, rounds, hints, count)
	}
	allocating := *hints
	allocating.L1 = Bypass                // it shares no other's trip outside the package
	allocating.L2 = min(hints.L2, Stream) // L2 does the arithmetic, so it needs the line
	back, tag := x.obtain(x.l2.setOf(x.l2.lineOf(words.addr)), now, at, words, &allocating, count)
	if tag != nil {
		cleaned := x.l2.markDirty(tag, words, hints.L3)
		back = max(back, x.evict(now, at, cleaned, count))
	}
	return back + x.l2.latency + busy
}

// obtain returns when L2 has the data of some sectors, and their line's tag if it keeps the line.
func (x *xcd) obtain(set uint64, now, at sim.Time, wanted span, hints *Hints, count *sim.Counters) (sim.Time, *Tag) {
	g, l2 := x.gpu, x.l2
	if !g.isLocal(wanted.addr) {
		return x.readOutside(now, at, wanted, hints, count), nil
	}
	var tag *Tag
	var present bool
	var victim writeBack
	if l2.extensions == nil {
		tag, present, victim = l2.lookUpIn(set, wanted.addr, hints.L2)
	} else {
		tag, present, victim = l2.extensions.lookUp(set, wanted, hints.L2, g.home.source, at, count)
	}
	if present && l2.holds(tag, wanted) {
		count[sim.L2Hits]++
		return max(at, sim.Time(tag.Ready)), tag
	}
	count[sim.L2Misses]++
	room := x.evict(now, at, victim, count)
	if tag == nil {
		return x.fetch(now, at, wanted, hints.L3, count), nil
	}
	back := max(room, x.fetch(now, at, wholeLine(wanted.addr, l2.line), hints.L3, count))
	tag.fill(back)
	return back, tag
}

// readOutside reads memory outside the package. A read that repeats the one in flight waits for it, and counts
// as a hit, as when every scalar cache asks for a kernel's arguments. A coherent one must go to memory itself.
func (x *xcd) readOutside(now, at sim.Time, wanted span, hints *Hints, count *sim.Counters) sim.Time {
	if wanted == x.outside && at < x.outsideBack && hints.L1 != Bypass {
		count[sim.L2Hits]++
		return x.outsideBack
	}
	count[sim.L2Misses]++
	count[sim.FetchBytes] += uint64(wanted.sectors.bytes())
	x.outside, x.outsideBack = wanted, x.gpu.system.readLine(now, at, x.gpu.Agent, wanted, count)
	return x.outsideBack
}

// write stores n bytes. It completes when L2, or the memory of another agent, has acknowledged them.
// L2 notes which sectors are written, so a miss fetches nothing.
func (x *xcd) write(now, at sim.Time, written span, n sim.Bytes, hints *Hints, count *sim.Counters) sim.Time {
	g, l2 := x.gpu, x.l2
	size, requests := written.sectors.bytes(), written.sectors.WriteRequests()
	at = l2.book(now, at, written.addr, l2.write.time(min(n.RoundUp(SectorSize), size)), true, &count[sim.L2Time])
	count[sim.L2WriteBytes] += uint64(size)
	if l2.meter != nil {
		l2.meter.served(at, written, true)
	}
	if !g.isLocal(written.addr) {
		count[sim.L2Misses] += requests
		count[sim.WriteBytes] += uint64(size)
		return g.system.writeLine(now, at, g.Agent, written, count) + g.system.Links.Latency(written.addr.Home(), g.Agent) + l2.latency
	}
	tag, present, victim := l2.lookUpToWrite(written.addr, hints.L2, &g.home.source, at, count)
	if tag == nil {
		count[sim.L2Misses] += requests
		return x.evict(now, at, writeBack{written, hints.L3}, count) + l2.latency + g.store
	}
	at = x.evict(now, at, victim, count)
	at = x.evict(now, at, l2.markDirty(tag, written, hints.L3), count)
	if !present { // the first request allocates the line, and the others find it
		count[sim.L2Misses]++
		requests--
		tag.Ready = int64(at)
	}
	count[sim.L2Hits] += requests
	return at + l2.latency + g.store
}

// fetch returns when sectors have come from the GPU's own memory. With N reads in flight that each take T,
// one can start every T/N. The last line's T stands for this one's, which is not known until it has started.
func (x *xcd) fetch(now, at sim.Time, wanted span, l3 Retention, count *sim.Counters) sim.Time {
	const longest = 1<<32 - 1
	g, n := x.gpu, wanted.sectors.bytes()
	count[sim.FetchBytes] += uint64(n)
	x.share(wanted.addr)
	interval := sim.Time(uint64(min(x.trip, longest)) * g.readShare >> 32)
	busy := max(g.fabric.time(n), interval)
	count[sim.FabricReadTime] += uint64(busy)
	at = x.in.Reserve(now, at, busy)
	back := g.homeOf(wanted.addr).read(now, at, wanted, l3, count)
	x.trip = back - at
	return back
}

// evict sends a line's dirty sectors to memory, if it has any, and returns when the write buffer has room for them.
func (x *xcd) evict(now, at sim.Time, line writeBack, count *sim.Counters) sim.Time {
	if line.sectors == 0 {
		return at
	}
	return max(at, x.writeOut(now, at, line, count)-x.gpu.config.WriteBuffer)
}

// writeOut returns when the GPU's own memory has accepted a line's dirty sectors.
func (x *xcd) writeOut(now, at sim.Time, line writeBack, count *sim.Counters) sim.Time {
	g, n := x.gpu, line.sectors.bytes()
	count[sim.WriteBytes] += uint64(n)
	at = x.out.Reserve(now, at, g.fabricOut.time(n))
	return max(x.probeOthers(now, at, line.addr), g.homeOf(line.addr).write(now, at, line.span, line.l3, count))
}
