package cu

import (
	"math/bits"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Options change how the host runs the simulation, never its result.
type Options struct {
	// Threads run the private step; 0 means 1.
	Threads int
	// Eager shares every window among the threads, even where that is slower.
	Eager bool
	// Window shortens the window to so many cycles; 0 means the longest that is exact.
	Window sim.Cycles
	// Profile samples every timed instruction, for the sim.Profile records that Close emits.
	Profile bool
}

// Array is all the compute units of a node, and the event that advances them.
type Array struct {
	*sim.Component
	config Config
	prices *prices
	target isa.Target
	clock  sim.Clock
	window sim.Cycles
	links  *memory.Links

	groups  []*group
	next    []sim.Cycles // by group: when it has work
	active  []uint64     // a bit for each group whose next is known
	ready   []int        // those with work in this window
	outputs []output     // by group

	event  *sim.Event
	firing bool
	end    sim.Cycles // of the last window
	postOffice

	workers      *workers
	functional   *functional
	waves        pool.Of[wave]
	resident     sim.Bytes // of the waves that are out of the pool
	workgroups   pool.Of[Workgroup]
	tallies      [][]tally // that are free
	instructions atomic.Uint64
}

// output sums up a group's window. It lies apart from the group, which thus stays in the cache of the core that runs it.
type output struct {
	issued, letters, lines uint32
	cut                    uint32 // from the window's start
}

// run is a group's private step.
func (a *Array) run(t *thread, g *group) {
	a.next[g.index] = g.run(t, a.end, a.cut)
	a.outputs[g.index] = output{uint32(g.issued), uint32(len(g.outbox)), uint32(len(g.lines)), uint32(max(g.cut-(a.end-a.window), 0))}
}

// NewArray returns a node's compute, with no GPU yet. Make it before the blocks that launch work.
func NewArray(e *sim.Engine, c Config, target isa.Target, clock sim.Clock, o Options) *Array {
	// An L1 hit may have to wait for the shared step too, behind a miss or an atomic.
	window := min(c.InboundLatency, c.L1.Latency)
	if o.Window > 0 {
		window = min(window, o.Window)
	}
	a := &Array{Component: e.NewComponent("Compute"), config: c, prices: newPrices(c, target, window), target: target, clock: clock,
		window: window}
	a.offsets, a.cut, a.courier.prices, a.courier.clock = make([]int32, window+1), unknown, a.prices, clock
	a.event = a.NewEvent(a.fire)
	a.workers = newWorkers(a, o)
	a.functional = newFunctional(a)
	return a
}

// newEnv returns the working space of one host thread's instructions.
func (a *Array) newEnv() *shader.Env {
	return &shader.Env{Clock: a.clock, RealTime: a.config.RealTimeClock, OverPCIe: a.overPCIe}
}

// overPCIe reports whether a GPU's atomics must cross PCIe to reach the memory of an agent.
func (a *Array) overPCIe(gpu, home sim.Agent) bool {
	if home == sim.Host {
		return !a.config.HostFabric
	}
	return home != gpu && !a.links.Route(gpu, home).XGMI
}

// Close ends the worker threads and emits the profiles.
func (a *Array) Close() {
	a.dropMail()
	a.workers.close()
	a.emitProfiles()
}

// Instructions returns how many wavefront instructions have issued. Any goroutine may call it.
func (a *Array) Instructions() uint64 { return a.instructions.Load() }

func (a *Array) addGroup(units []*Unit) *group {
	g := newGroup(a.prices, units, len(a.groups))
	a.groups, a.next, a.outputs = append(a.groups, g), append(a.next, unknown), append(a.outputs, output{})
	if g.index%64 == 0 {
		a.active = append(a.active, 0)
	}
	return g
}

// send makes a launch or a stop enter a workgroup's group, and returns when it will.
func (a *Array) send(wg *Workgroup, kind arrivalKind, at sim.Time) sim.Cycles {
	g, cycle := wg.Unit.group(), a.clock.Cycle(max(at, a.Now()))+a.config.InboundLatency
	g.receive(arrival{at: cycle, kind: kind, workgroup: wg, generation: wg.generation})
	a.activate(g.index, cycle)
	if !a.firing {
		a.event.By(a.windowAt(cycle))
	}
	return cycle
}

// activate notes that a group has work at a cycle.
func (a *Array) activate(group int, at sim.Cycles) {
	if at < a.next[group] {
		a.next[group] = at
		a.active[group/64] |= 1 << (group % 64)
	}
}

// earliest returns the first cycle at which any group has work.
func (a *Array) earliest() sim.Cycles {
	t := unknown
	for word, set := range a.active {
		for ; set != 0; set &= set - 1 {
			t = min(t, a.next[word*64+bits.TrailingZeros64(set)])
		}
	}
	return t
}

// windowAt returns when the window that holds a cycle begins. Windows lie on a fixed grid,
// so that what a racing program sees does not depend on why a group woke.
func (a *Array) windowAt(cycle sim.Cycles) sim.Time { return a.clock.Time(cycle - cycle%a.window) }

// chain is how many more windows may follow one without a trip through the engine, which looks for interrupts.
const chain = 7

// fire runs a window's private step, then its shared step, and so on as far as other events allow.
func (a *Array) fire() {
	a.firing = true
	for left := chain; ; left-- {
		if a.sent == len(a.mail) {
			a.runWindow(a.clock.Cycle(a.Now()))
		}
		if !a.deliverMail() {
			break
		}
		next := a.nextWork()
		if next == unknown {
			break
		}
		if left == 0 {
			a.event.At(a.windowAt(next))
			break
		}
		if !a.event.Continue(a.windowAt(next)) {
			break
		}
	}
	a.firing = false
}

func (a *Array) runWindow(start sim.Cycles) {
	a.end = start + a.window
	a.ready = a.ready[:0]
	for word, set := range a.active {
		for ; set != 0; set &= set - 1 {
			if i := word*64 + bits.TrailingZeros64(set); a.next[i] < a.end {
				a.ready = append(a.ready, i)
			}
		}
	}
	shared := a.workers.run()

	var issued uint64
	letters, lines, cut := 0, 0, start
	for _, i := range a.ready {
		o := &a.outputs[i]
		issued, letters, lines, cut = issued+uint64(o.issued), letters+int(o.letters), lines+int(o.lines), max(cut, start+sim.Cycles(o.cut))
		if a.next[i] >= unknown {
			a.next[i] = unknown
			a.active[i/64] &^= 1 << (i % 64)
		}
	}
	a.instructions.Add(issued)
	a.workers.ran(issued + uint64(lines))
	a.takeLateAnswers()
	if a.parallel = shared; shared && cut < a.end {
		a.cut = cut
	}
	a.post(start, letters)
}
