package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// home is one physical memory, with the memory-side cache in front of it.
type home struct {
	agent  sim.Agent
	frames *Frames
	l3     *banked // or nil
	dram   *dram
}

func newHome(agent sim.Agent, c memory.DRAMConfig) *home {
	return &home{agent: agent, frames: newFrames(agent, c.Size), dram: newDRAM(c)}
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
	at = l3.book(now, at, wanted.addr, l3.read.time(wanted.sectors.bytes()), false)
	count[sim.L3ReadBytes] += uint64(wanted.sectors.bytes())
	tag, present, victim := l3.lookUpIn(set, wanted.addr, keep)
	if present && l3.holds(tag, wanted) {
		count[sim.L3Hits]++
		return max(at, sim.Time(tag.Ready)) + l3.latency
	}
	count[sim.L3Misses]++
	if tag == nil {
		return h.dram.read(now, at, wanted, count) + l3.latency
	}
	h.dram.write(now, at, victim.span, count)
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
	at = l3.book(now, at, written.addr, l3.write.time(written.sectors.bytes()), true)
	tag, present, victim := l3.lookUp(written.addr, keep)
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
