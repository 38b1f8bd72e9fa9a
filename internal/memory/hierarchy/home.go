package hierarchy

import (
	"cmp"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// home is one agent's physical memory, with the memory-side cache in front of it. Partitions may share all but its frames.
type home struct {
	agent  sim.Agent
	frames *Frames
	l3     *banked // or nil
	dram   *dram
	// atomics is used if L2 passes them on.
	atomics *memoryAtomics
	// source is that of the access that is passing through the GPU, if its caches have extensions.
	source Source
}

func newHome(agent sim.Agent, c memory.DRAMConfig) *home {
	return &home{agent: agent, frames: newFrames(agent, 0, c.Size), dram: newDRAM(c), atomics: &memoryAtomics{}}
}

// newDomain returns the home of the first of some partitions, which each have the config's size.
func newDomain(agent sim.Agent, c memory.Config, clock sim.Clock, partitions int) *home {
	h := newHome(agent, c.DRAM)
	h.dram.Size *= sim.Bytes(partitions)
	if c.L3.Size > 0 {
		h.l3 = newBanked(c.L3, sim.NewClock(cmp.Or(c.L3Clock, clock.Freq())))
	}
	return h
}

// read returns when the data of some sectors is back.
func (h *home) read(now, at sim.Time, wanted span, keep Retention, count *sim.Counters) sim.Time {
	if h.l3 == nil {
		return h.dram.read(now, at, wanted, count)
	}
	back := at
	for wanted.sectors != 0 {
		back = max(back, h.readL3(now, at, wanted.next(h.l3.line), keep, count))
	}
	return back
}

func (h *home) readL3(now, at sim.Time, wanted span, keep Retention, count *sim.Counters) sim.Time {
	l3 := h.l3
	set := l3.fetchSet(wanted.addr)
	at = l3.book(now, at, wanted.addr, l3.read.time(wanted.sectors.bytes()), false, &count[sim.L3Time])
	count[sim.L3ReadBytes] += uint64(wanted.sectors.bytes())
	if l3.meter != nil {
		l3.meter.served(at, wanted, false)
	}
	var tag *Tag
	var present bool
	var victim writeBack
	if l3.extensions == nil {
		tag, present, victim = l3.lookUpIn(set, wanted.addr, keep)
	} else {
		tag, present, victim = l3.extensions.lookUp(set, wanted, keep, h.source, at, count)
	}
	if present && l3.holds(tag, wanted) {
		count[sim.L3Hits]++
		return max(at, sim.Time(tag.Ready)) + l3.latency
	}
	count[sim.L3Misses]++
	if tag == nil {
		return h.dram.read(now, at, wanted, count) + l3.latency
	}
	if victim.sectors != 0 {
		h.dram.write(now, at, victim.span, count)
	}
	back := h.dram.read(now, at, wholeLine(wanted.addr, l3.line), count)
	tag.fill(back)
	return back + l3.latency
}

// write returns when some sectors are accepted, which is what holds a writer back.
func (h *home) write(now, at sim.Time, written span, keep Retention, count *sim.Counters) sim.Time {
	if h.l3 == nil {
		return h.dram.write(now, at, written, count)
	}
	accepted := at
	for written.sectors != 0 {
		accepted = max(accepted, h.writeL3(now, at, written.next(h.l3.line), keep, count))
	}
	return accepted
}

func (h *home) writeL3(now, at sim.Time, written span, keep Retention, count *sim.Counters) sim.Time {
	l3 := h.l3
	at = l3.book(now, at, written.addr, l3.write.time(written.sectors.bytes()), true, &count[sim.L3Time])
	count[sim.L3WriteBytes] += uint64(written.sectors.bytes())
	if l3.meter != nil {
		l3.meter.served(at, written, true)
	}
	tag, present, victim := l3.lookUpToWrite(written.addr, keep, &writeBackSource, at, count)
	if tag == nil {
		return h.dram.write(now, at, written, count)
	}
	at = h.dram.write(now, at, victim.span, count)
	at = h.dram.write(now, at, l3.markDirty(tag, written, Keep).span, count)
	if !present {
		tag.Ready = int64(at)
	}
	return at
}

// latency is the unloaded time from a request to its first byte.
func (h *home) latency() sim.Time {
	if h.l3 == nil {
		return h.dram.Latency
	}
	return h.dram.Latency + h.l3.latency
}

// has reports whether an address lies in the memory.
func (h *home) has(a memory.PAddr) bool {
	return uint64(a)>>memory.HomeShift == uint64(h.agent) && sim.Bytes(offsetOf(a)) < h.dram.Size
}
