package svm

import (
	"github.com/tidwall/btree"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// Manager is what the processes of a node share: the GPUs' memory.
type Manager struct {
	*sim.Component
	config Config
	system *hierarchy.System
	gpus   []*gpu
	// apu says that each GPU's memory is host memory too, so that pages are mapped and never moved.
	apu       bool
	blockSize sim.Bytes // the most
	arrivals  uint64
}

// gpu is the driver's state for one GPU.
type gpu struct {
	agent  sim.Agent
	engine *sdma.Engine
	// blocks are those that it holds, by arrival. They keep room for reserved bytes, of which held have come.
	blocks         btree.Map[uint64, *block]
	reserved, held sim.Bytes

	migration, prefetcher, eviction *extension.Instance
}

// New returns the manager of a node, given the copy engine that it may use on each GPU.
func New(engine *sim.Engine, c Config, system *hierarchy.System, engines []*sdma.Engine, apu bool) *Manager {
	m := &Manager{Component: engine.NewComponent("SVM"), config: c, system: system, apu: apu}
	_, memory := system.Capacity(sim.GPUAgent(0))
	m.blockSize = c.largestBlock(memory)
	for i, e := range engines {
		g := &gpu{agent: sim.GPUAgent(i), engine: e}
		m.choosePolicies(g)
		system.Frames(g.agent).Reclaim = func(n sim.Bytes) bool { return m.reclaim(g, n) }
		m.gpus = append(m.gpus, g)
	}
	return m
}

func (m *Manager) gpu(a sim.Agent) *gpu { return m.gpus[a.GPU()] }

// canMap reports whether a GPU can map an agent's memory coherently, which it cannot over PCIe to a peer.
func (m *Manager) canMap(by, home sim.Agent) bool {
	return home == by || home == sim.Host || m.system.Links.Route(by, home).XGMI
}

// allCanMap is canMap for each GPU of a set.
func (m *Manager) allCanMap(gpus vm.Agents, home sim.Agent) bool {
	for _, g := range m.gpus {
		if gpus.Has(g.agent) && !m.canMap(g.agent, home) {
			return false
		}
	}
	return true
}

// Owner is what a Process needs of the rest of the driver.
type Owner interface {
	// EvictQueues takes the process's queues off every GPU, and calls left once they are off.
	EvictQueues(left func())
	RestoreQueues()
	// PagesMoved says that the operation Changes has news. It is not called again until that has been asked.
	PagesMoved()
}

// Process is one process's unified memory.
type Process struct {
	*Manager
	id     int
	space  *vm.Space
	owner  Owner
	xnack  bool
	access vm.Agents // the GPUs that it uses
	closed bool

	areas    map[*vm.Region]*area
	changed  []changedFragment
	pageable pageableWatch
	worker
	quiescence
}

// NewProcess returns a process that has no unified memory yet.
func (m *Manager) NewProcess(id int, space *vm.Space, owner Owner) *Process {
	p := &Process{Manager: m, id: id, space: space, owner: owner, access: vm.Everyone, areas: map[*vm.Region]*area{}}
	p.pageable.away = map[*area]bool{}
	p.event = m.NewEvent(func() { p.next(p) })
	p.restore = m.NewEvent(p.restoreQueues)
	return p
}

// Close drops the process's jobs. Its areas go when its space is closed.
func (p *Process) Close() {
	p.closed = true
	p.event.Cancel()
	p.restore.Cancel()
	if len(p.jobs) > 0 {
		p.releaseQueues(p.jobs[0])
	}
	p.jobs = nil
}
