package cu

import (
	"sync/atomic"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/base/wavetrace"
	"github.com/gfxsim/gfxsim/internal/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// Options change how the host runs the simulation, never the result of a program without races.
type Options struct {
	// Threads run the compute units; 0 means 1.
	Threads int
	// Eager uses them all, even where that is slower.
	Eager bool
	// Window is how many cycles compute units advance at once; 0 means the most that is exact.
	Window sim.Cycles
	// Profile samples every timed instruction, for the sim.Profile records that Close emits.
	Profile bool
	// WaveTrace, if set, gets every instruction of one CU. It needs Profile.
	WaveTrace *wavetrace.Trace
	// Plain runs one cycle at a time on one thread, and executes each instruction as it issues.
	Plain bool
	// Hooks, if set, see every instruction and access. They imply Plain.
	Hooks *probe.Hooks
}

// Array is all the compute units of a node.
type Array struct {
	*sim.Component
	parameters *parameters
	links      *hierarchy.Links

	stepper      *window.Stepper[request]
	threads      []thread
	traffic      trafficProfile   // nil without a profile
	waveTrace    *wavetrace.Trace // or nil
	functional   *functional
	instructions atomic.Uint64

	// What is free for reuse.
	waves      pool.Of[wave]
	workgroups pool.Of[Workgroup]
	tallies    [][]tally
}

// NewArray returns a node's compute, with no GPU yet. Make it before the blocks that launch work.
// The Config must be valid.
func NewArray(e *sim.Engine, c Config, target isa.Target, clock sim.Clock, o Options) *Array {
	a := &Array{Component: e.NewComponent("Compute"), parameters: newParameters(c, target, clock), waveTrace: o.WaveTrace}
	a.setUpHost(o)
	a.functional = newFunctional(a)
	return a
}

// Close ends the host's threads and emits the profiles.
func (a *Array) Close() {
	a.stepper.Close()
	a.emitProfiles()
}

// Instructions returns how many wavefront instructions have issued. Any goroutine may call it.
func (a *Array) Instructions() uint64 { return a.instructions.Load() }

// cycle returns the present cycle of the shader clock.
func (a *Array) cycle() sim.Cycles { return a.parameters.clock.Cycle(a.Now()) }

// send makes a launch, a stop or the replay of a wave enter a workgroup's cluster, and returns when it will.
func (a *Array) send(wg *Workgroup, kind arrivalKind, w *wave, at sim.Time) sim.Cycles {
	c := wg.Unit.cluster()
	arrives := c.clock.Cycle(max(at, a.Now())) + c.InboundLatency
	c.expect(arrival{at: arrives, kind: kind, workgroup: wg, generation: wg.generation, wave: w})
	a.stepper.Wake(c.index, arrives)
	return arrives
}

// overPCIe reports whether a GPU's atomics must cross PCIe to reach the memory of an agent.
func (a *Array) overPCIe(gpu, home sim.Agent) bool {
	if home == sim.Host {
		return !a.parameters.HostFabric
	}
	return home != gpu && !a.links.Route(gpu, home).XGMI
}
