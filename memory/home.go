package memory

import "github.com/gfxsim/gfxsim/sim"

// home is one physical memory, with the memory-side cache in front of it.
type home struct {
	agent  sim.Agent
	frames frames
	l3     *banked // or nil
	dram   *dram
}

func newHome(agent sim.Agent, c DRAMConfig) *home {
	return &home{agent: agent, frames: newFrames(agent, c.Size), dram: newDRAM(c)}
}

// read returns when a line's data is back.
func (h *home) read(now, at sim.Time, a PAddr, n sim.Bytes, count *sim.Counters) sim.Time {
	l3 := h.l3
	if l3 == nil {
		return h.dram.access(now, at, a, n, false) + h.dram.Latency
	}
	at = l3.book(now, at, a, l3.read.time(n), false)
	tag, hit, victim := l3.access(a, false)
	if hit {
		count[sim.L3Hits]++
	} else {
		count[sim.L3Misses]++
		h.evict(now, at, victim)
		tag.Ready = int64(h.dram.access(now, at, a, l3.line, false) + h.dram.Latency)
	}
	return max(at, sim.Time(tag.Ready)) + l3.latency
}

// write returns when a line is accepted, which is what holds a writer back.
func (h *home) write(now, at sim.Time, a PAddr, n sim.Bytes) sim.Time {
	l3 := h.l3
	if l3 == nil {
		return h.dram.access(now, at, a, n, true)
	}
	at = l3.book(now, at, a, l3.write.time(n), true)
	tag, hit, victim := l3.access(a, true)
	if at = h.evict(now, at, victim); !hit {
		tag.Ready = int64(at)
	}
	return at
}

func (h *home) evict(now, at sim.Time, victim PAddr) sim.Time {
	if victim == noVictim {
		return at
	}
	return h.dram.access(now, at, victim, h.l3.line, true)
}

// latency is the unloaded time from a request to its first byte.
func (h *home) latency() sim.Time {
	if h.l3 == nil {
		return h.dram.Latency
	}
	return h.dram.Latency + h.l3.latency
}
