package hierarchy

import (
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// System is the timed memory of a node: the host's, each GPU's, and the links between them.
// Its methods take the time at which a request starts, now or later, and return when it ends.
type System struct {
	Links *Links
	// Settle, if set, finishes the requests that a user of ports has made and put off.
	Settle func()
	// StampsWrites makes Space.Wrote stamp the region. Stamps is how many have been given.
	StampsWrites bool
	Stamps       uint64
	// Extend sets these.
	Extensions *extension.Set
	Watching   Watching

	engine   *sim.Engine
	homes    []*home     // by agent
	spaceIDs VirtualPage // that have been given out
}

// NewSystem returns a node with host memory and no GPU yet.
func NewSystem(engine *sim.Engine, host memory.DRAMConfig, links *Links) *System {
	return &System{Links: links, engine: engine, homes: []*home{newHome(sim.Host, host)}, Extensions: extension.NewSet(engine, nil, nil)}
}

// Extend gives the node its extensions, and says what it records. Call it before AddGPU.
func (s *System) Extend(set *extension.Set, w Watching) {
	s.Extensions, s.Watching = set, w
	host := s.homes[sim.Host].dram
	host.meter = w.newMeter(sim.Host, LevelDRAM, "DRAM")
	host.extend(set, sim.Host, "host.dram")
}

// WatchLinks gives the links their series. Call it after AddGPU, so that those come last.
func (s *System) WatchLinks() { s.Links.watch(s.Watching.Series) }

// Now returns the present, once every earlier request has been booked.
func (s *System) Now() sim.Time {
	if s.Settle != nil {
		s.Settle()
	}
	return s.engine.Now()
}

// ShareWithHost makes a GPU's memory the host's too, as on an APU. Call it before any allocation.
func (s *System) ShareWithHost(g *GPU) { s.homes[sim.Host] = g.home }

// Frames returns those of an agent's memory.
func (s *System) Frames(a sim.Agent) *Frames { return s.homes[a].frames }

// Capacity returns the free and total bytes of an agent's memory.
func (s *System) Capacity(a sim.Agent) (free, total sim.Bytes) {
	f := s.homes[a].frames
	return f.size - f.used, f.size
}

// Burst books a read of n contiguous bytes on the channels of their memory, past every cache,
// and returns when the last has moved. Latency and links are the caller's to add.
func (s *System) Burst(at sim.Time, a memory.PAddr, n sim.Bytes) sim.Time {
	return s.homes[a.Home()].dram.burst(s.Now(), at, a, n, false)
}

// Latency returns the unloaded latency of an agent's memory, seen from beside it.
func (s *System) Latency(a sim.Agent) sim.Time { return s.homes[a].latency() }

// Read brings n contiguous bytes to an agent, over the links if they are another's, past every cache.
func (s *System) Read(at sim.Time, by sim.Agent, a memory.PAddr, n sim.Bytes) sim.Time {
	return s.read(s.Now(), at, by, a, n)
}

func (s *System) read(now, at sim.Time, by sim.Agent, a memory.PAddr, n sim.Bytes) sim.Time {
	from, to := a.Home(), s.homes[by].agent
	at += s.Links.Latency(to, from)
	return s.Links.Answer(now, s.homes[from].dram.burst(now, at, a, n, false)+s.Latency(from), from, to, n)
}

// Write is the reverse of Read, and ends when the bytes are in memory.
func (s *System) Write(at sim.Time, by sim.Agent, a memory.PAddr, n sim.Bytes) sim.Time {
	return s.write(s.Now(), at, by, a, n)
}

func (s *System) write(now, at sim.Time, by sim.Agent, a memory.PAddr, n sim.Bytes) sim.Time {
	return s.homes[a.Home()].dram.burst(now, s.Links.Send(now, at, s.homes[by].agent, a.Home(), n), a, n, true)
}

// readLine is read for part of one line of another agent's memory. Unlike a burst it meets rows and refresh.
func (s *System) readLine(now, at sim.Time, by sim.Agent, wanted span, count *sim.Counters) sim.Time {
	from := s.homes[wanted.addr.Home()]
	if s.Links.routes[by][from.agent].XGMI {
		count[sim.XGMIReadBytes] += uint64(wanted.sectors.bytes())
	} else {
		count[sim.PCIeReadBytes] += uint64(wanted.sectors.bytes())
	}
	s.Links.countBusy(by, from.agent, wanted.sectors.bytes(), true, count)
	at += s.Links.Latency(by, from.agent) + from.latency() - from.dram.Latency
	at = from.dram.read(now, at, wanted, &s.Extensions.Uncharged)
	return s.Links.Answer(now, at, from.agent, by, wanted.sectors.bytes())
}

// writeLine is the reverse of readLine, and ends when the memory has accepted the sectors.
func (s *System) writeLine(now, at sim.Time, by sim.Agent, written span, count *sim.Counters) sim.Time {
	to := s.homes[written.addr.Home()]
	if s.Links.routes[by][to.agent].XGMI {
		count[sim.XGMIWriteBytes] += uint64(written.sectors.bytes())
	} else {
		count[sim.PCIeWriteBytes] += uint64(written.sectors.bytes())
	}
	s.Links.countBusy(by, to.agent, written.sectors.bytes(), false, count)
	at = s.Links.Send(now, at, by, to.agent, written.sectors.bytes())
	return to.dram.write(now, at, written, &s.Extensions.Uncharged)
}
