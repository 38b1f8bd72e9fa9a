package hierarchy

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A package may be split into partitions, each of which is an agent, with its own XCDs and its own frames.
// Its memory may be split into domains, each with its own L3 and DRAM, which the partitions in it share.
// A partition reaches all the package's memory through its XCDs' fabric, and the rest of the node over the package's links.

// Package says how a GPU is divided. Partitions is a multiple of Domains.
type Package struct {
	Partitions, Domains int
	XCDs                int // of each partition
}

// AddPackage adds the partitions of the next GPU. The config has one domain's L3 and DRAM, but one partition's share of its size.
func (s *System) AddPackage(c memory.Config, clock sim.Clock, p Package) []*GPU {
	first := sim.Agent(len(s.homes))
	sharing := p.Partitions / p.Domains
	gpus := make([]*GPU, p.Partitions)
	for i := range gpus {
		agent := first + sim.Agent(i)
		if place := i % sharing; place == 0 {
			gpus[i] = s.addGPU(c, clock, p.XCDs, newDomain(agent, c, clock, sharing))
			gpus[i].extendAndWatchDomain()
		} else {
			gpus[i] = s.addGPU(c, clock, p.XCDs, gpus[i-place].home.share(agent, place))
		}
	}
	for _, g := range gpus {
		g.firstLocal = first
		for _, other := range gpus {
			g.local = append(g.local, other.home)
			g.isExtended = g.isExtended || other.isExtended
		}
	}
	return gpus
}

// share returns the home of another partition in a domain, given its place there.
func (h *home) share(agent sim.Agent, place int) *home {
	size := h.frames.size
	return &home{agent: agent, frames: newFrames(agent, sim.Bytes(place)*size, size), l3: h.l3, dram: h.dram, atomics: h.atomics}
}

// isLocal reports whether an address lies in the memory of the GPU's package.
func (g *GPU) isLocal(a memory.PAddr) bool { return int(a.Home()-g.firstLocal) < len(g.local) }

// homeOf returns the memory of a local address.
func (g *GPU) homeOf(a memory.PAddr) *home { return g.local[a.Home()-g.firstLocal] }

// traceAsOne makes a domain's meter trace all its partitions' addresses as those of the first.
func (m *meter) traceAsOne() *meter {
	if m != nil && m.trace != nil {
		trace := m.trace
		m.trace = func(gpu sim.Agent, a memory.PAddr, write bool) {
			trace(gpu, memory.PAddr(gpu)<<memory.HomeShift+memory.PAddr(offsetOf(a)), write)
		}
	}
	return m
}

// firstOf returns the first partition of a package, by number. It owns the series of the package's links.
func (l *Links) firstOf(pkg int) sim.Agent { return sim.GPUAgent(pkg * l.partitions) }

// packageOf returns the agent that would stand for an agent's whole package, were none partitioned.
func (l *Links) packageOf(a sim.Agent) sim.Agent {
	if a == sim.Host {
		return a
	}
	return sim.GPUAgent(a.GPU() / l.partitions)
}

// routePartitions gives each partition its package's routes. As amdkfd reports it, one hop of xGMI joins those of a package.
func (l *Links) routePartitions(packages int) {
	whole := l.routes
	l.routes = square[Route](packages*l.partitions + 1)
	for from := range sim.Agent(len(l.routes)) {
		for to := range sim.Agent(len(l.routes)) {
			a, b := l.packageOf(from), l.packageOf(to)
			l.routes[from][to] = whole[a][b]
			if a == b && from != to {
				l.routes[from][to] = Route{XGMI: true, Hops: 1, Width: 1}
			}
		}
	}
}
