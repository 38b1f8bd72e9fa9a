package cp

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/check"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/sampling"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

var le = binary.LittleEndian

// Processor is the command processor of one GPU. Its methods return at once: what they start takes simulated time.
type Processor struct {
	*sim.Component
	// Sampler is set in sampled mode.
	Sampler *sampling.Sampler
	// Checker is set in a checked run.
	Checker *check.Checker

	config Config
	gpu    *cu.GPU
	agent  sim.Agent
	system *hierarchy.System

	processes []*process
	queues    []*queue // in order of creation
	killing   []*queue // those whose waves are being killed, destroyed ones too
	slots     []*queue
	scheduler scheduler

	pipes     []pipe
	engines   []engine // by XCD, then engine
	everyUnit *placement
	dealing   []*queue            // the mapped queues that have workgroups to place
	placing   *extension.Instance // nil for the hardware's own placement
	mover     mover
	shapes    map[shapeKey]*shape

	workgroupTime, waveTime, launchTime sim.Time

	// progress is the workgroups that have ended, and all, of the kernel that last began or had one end.
	progress struct{ ended, total atomic.Uint64 }

	resetting bool
	resetDone *sim.Event

	heavyTime sim.Time // of the dispatches that would draw the most power
}

// New returns the command processor of a GPU. c must be valid.
func New(e *sim.Engine, c Config, gpu *cu.GPU) *Processor {
	agent, cycle := gpu.Memory.Agent, float64(sim.Second)/float64(gpu.Clock.Freq())
	p := &Processor{
		Component: e.NewComponent(fmt.Sprintf("GPU[%d].CP", agent.GPU())),
		config:    c, gpu: gpu, agent: agent, system: gpu.Memory.System(),
		slots: make([]*queue, c.Slots), pipes: make([]pipe, c.Pipes),
		engines:       make([]engine, gpu.Layout.XCDs*gpu.Layout.Engines),
		shapes:        map[shapeKey]*shape{},
		workgroupTime: sim.Time(c.WorkgroupCycles * cycle), waveTime: sim.Time(c.WaveCycles * cycle),
		launchTime: sim.Time(float64(c.LaunchCycles) * cycle),
	}
	for _, u := range gpu.Units {
		e := &p.engines[p.engineOf(u)]
		e.units = append(e.units, u)
	}
	for i := range p.pipes {
		p.pipes[i].init(p)
	}
	p.everyUnit = p.place(nil)
	p.placing = extension.New(p.system.Extensions, placements, c.Placement, agent, ext.Site{Agent: agent, Section: "gpu.cp"})
	p.scheduler.init(p)
	p.mover.init(p)
	p.resetDone = p.NewEvent(p.finishReset)
	return p
}

// Scheduling returns the parameters that are in force.
func (p *Processor) Scheduling() Scheduling { return p.config.Scheduling }

// Progress returns how many workgroups of the latest kernel have ended, and how many it has. Any goroutine may call it.
func (p *Processor) Progress() (ended, total uint64) {
	total = p.progress.total.Load()
	return min(p.progress.ended.Load(), total), total
}

func (j *job) noteProgress() {
	p := &j.queue.cp.progress
	if p.total.Load() != j.total {
		p.total.Store(j.total)
	}
	p.ended.Store(j.ended)
}

// Flush emits the records of kernels and preemptions that have not ended. Call it when a run ends.
func (p *Processor) Flush() {
	for _, q := range slices.Concat(p.killing, p.queues) {
		q.closePreemption()
		for _, j := range q.jobs {
			if j.stage == signalling {
				j.emit()
				continue
			}
			if j.record.Cut == "" || j.record.Cut == sim.CutKilled { // a kill that the run did not see through
				j.record.Cut = sim.CutUnfinished
			}
			j.emitPart()
		}
	}
}

// process is one process's presence on one GPU. Package firmware describes its exported methods.
type process struct {
	onFault     func(error)
	onInterrupt func(uint32)
	symbol      func(memory.VAddr) string
	source      func(memory.VAddr) (file, path string, line int)
	locate      check.Locator
	maker       check.MakerAt

	cp      *Processor
	id      int
	space   *vm.Space
	queues  []*queue
	kernels map[memory.VAddr]*kernel // by descriptor
	// resident counts workgroups on compute units, those of destroyed queues too.
	resident int

	gws         *vm.Region
	cooperating *job // the kernel that has it

	evicted   bool
	onEvicted func() // or nil once it has been called

	halted error // the cause, from the moment that it is known
	err    error // the same, once the last wave has stopped
	report *sim.Event
}

// NewProcess registers a process.
func (p *Processor) NewProcess(o firmware.ProcessOptions) firmware.Process {
	pr := &process{
		onFault: o.OnFault, onInterrupt: o.OnInterrupt, symbol: o.Symbol, source: o.Source, locate: o.Locate, maker: o.Maker,
		cp: p, id: o.ID, space: o.Space, kernels: map[memory.VAddr]*kernel{},
	}
	pr.report = p.NewEvent(pr.reportHalt)
	p.processes = append(p.processes, pr)
	return pr
}

func (pr *process) ForgetCode() { clear(pr.kernels) }

func (pr *process) Close() {
	for len(pr.queues) > 0 {
		pr.queues[0].Destroy()
	}
	pr.cp.processes = without(pr.cp.processes, pr)
	// Only an interrupt or the time limit fails this, and then no wave runs again.
	_ = pr.cp.Engine.RunUntil(func() bool { return pr.resident == 0 })
	if pr.gws != nil {
		pr.space.Free(pr.gws)
	}
}

// bytes returns n bytes that the processor reads or writes on the process's behalf.
func (pr *process) bytes(a memory.VAddr, n sim.Bytes, write bool) ([]byte, memory.PAddr, error) {
	r, err := pr.space.Resolve(pr.cp.agent, a, n, write)
	if err != nil {
		return nil, 0, err
	}
	return r.Bytes(a, n), r.Physical(a), nil
}

func (pr *process) signal(a memory.VAddr) (aql.Signal, memory.PAddr, error) {
	data, pa, err := pr.bytes(a, aql.SignalSize, false)
	if err != nil {
		return aql.Signal{}, 0, fmt.Errorf("bad signal: %w", err)
	}
	return aql.SignalAt(pr.space, a, data), pa, nil
}

func without[T comparable](s []T, x T) []T {
	if i := slices.Index(s, x); i >= 0 {
		return slices.Delete(s, i, i+1)
	}
	return s
}
