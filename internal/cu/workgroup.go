package cu

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Dispatch is a kernel launch as compute units see it. Its fields must not
// change while it has workgroups, but it may then be overwritten and reused.
type Dispatch struct {
	Demand
	Name     string // the kernel's, for profiles
	ID       uint64 // as in sim.Dispatch
	Process  int
	Program  *shader.Program
	Entry    memory.VAddr // locates the code in physical memory
	Priority int
	// Functional runs the waves with no timing model.
	Functional bool
	Owner      Owner
	// Interrupt, unless nil, hears of each s_sendmsg that is for the host. It is called as the Owner's methods are.
	Interrupt func(payload uint32)

	// Counters are complete once it has no workgroup.
	// The owner counts Waves, WavesSaved, WavesRestored and PreemptedCycles.
	Counters sim.Counters

	// Derived whenever a workgroup is reserved and there is no other.
	need       grant
	source     hierarchy.Kernel
	code       *vm.Region
	prefetcher prefetcher // the Owner, if it is one
	tallies    []tally    // each thread's, then the memory system's
	workgroups int

	waves    int    // that hold a slot
	reserved uint64 // workgroups, ever
	timed    int    // workgroups that are in the timing model
	paced    bool   // by FastForward
}

// Owner launches workgroups and hears what becomes of them. But for Init, its
// methods run as the engine's events do, and may call this package. Whatever may end a
// host's wait must go through an event of the owner's own.
type Owner interface {
	// Init sets up wave i: its PC, registers, mode, priority and scratch. It may run
	// on any host thread, so it may read only what is fixed since Start. The
	// SGPRs are zero; VGPRs and LDS hold stale but reproducible values.
	Init(g *Workgroup, i int, w *shader.Wave)
	// Freed reports that a wave, not its workgroup's last, has left the unit.
	Freed(u *Unit)
	// Ended reports that all waves ended and the resources are free. g is recycled on return.
	Ended(g *Workgroup)
	// Stopped follows Stop or a fault, once each live wave is at an instruction boundary with its memory drained.
	Stopped(g *Workgroup)
	// Faulted reports that wave i could not complete the instruction at its PC. The workgroup then stops by itself.
	Faulted(g *Workgroup, i int, err error)
}

// Workgroup is a workgroup that holds resources of a unit.
type Workgroup struct {
	Dispatch *Dispatch
	Unit     *Unit
	ID       [3]uint32 // the owner's
	Tag      int       // the owner's

	// These belong to the dispatcher's side.
	waves      []*wave // nil before they have registers and after they end
	places     []place
	left       int    // waves that hold a slot
	generation uint64 // tells a late message that the workgroup was recycled
	fences     uint64
	lds        []byte
	hasWaves   bool
	starts     uint64 // calls of Start
	serial     uint64 // its place among the dispatch's, in the order of Reserve
	functional bool   // the dispatch was, when it was last started
	timed      bool   // it is counted in Dispatch.timed
	speed      relativeSpeed

	// This belongs to its cluster.
	progress

	// These back waves and places, if there are few.
	firstWaves  [4]*wave
	firstPlaces [4]place
}

// progress is how far a workgroup has got.
type progress struct {
	begun, stopping bool
	asleep          bool // it is functional, and out of the queue until a wave is replayed
	resuming        bool // it is to begin where it stopped
	running         int  // waves on a SIMD
	arrived         int  // those of them that have signalled the barrier
	// released is when the last barrier let its waves go. One that signalled it, and waits later, still waits for that.
	released sim.Cycles
	polling
}

// Reserve takes slots, registers and LDS for a workgroup, or returns nil if they are not free.
func (u *Unit) Reserve(d *Dispatch, waves int) *Workgroup {
	if d.workgroups == 0 {
		d.need = u.gpu.grant(d.Demand)
		d.source = hierarchy.Kernel{Name: d.Name, Entry: d.Entry, Process: d.Process}
		d.code = d.Program.Space.Find(d.Entry)
		d.prefetcher, _ = d.Owner.(prefetcher)
	}
	if !u.room.mayHold(d.need, waves) {
		return nil
	}
	free := &u.gpu.array.workgroups
	g := free.Get()
	if g.waves == nil {
		g.waves, g.places = g.firstWaves[:], g.firstPlaces[:]
	}
	g.places = slices.Grow(g.places[:0], waves)[:waves]
	if !u.room.take(d.need, g.places) {
		free.Put(g)
		return nil
	}
	d.workgroups++
	if d.workgroups == 1 {
		d.tallies = u.gpu.array.lendTallies()
		d.nameTally()
	}
	g.Dispatch = d
	g.Unit = u
	g.left = waves
	d.waves += waves
	d.reserved++
	g.serial = d.reserved
	g.speed = relativeSpeed{}
	g.waves = slices.Grow(g.waves[:0], waves)[:waves]
	clear(g.waves)
	g.hasWaves = false
	g.progress = progress{}
	return g
}

// Start launches the waves at a time, or now if that has passed. They begin after the inbound latency.
// A workgroup that has stopped carries on from there.
func (g *Workgroup) Start(at sim.Time) {
	a, wasTimed := g.Unit.gpu.array, !g.functional
	g.functional = g.Dispatch.Functional
	g.stopping = false
	g.starts++
	if g.functional {
		if f := g.Unit.gpu.forwarder; g.begun && wasTimed && f != nil && f.Speed > 0 {
			g.noteSpeed(a.cycle(), f.Speed)
		}
		if g.begun {
			g.resume(a.env())
		}
		g.executor().add(g)
		return
	}
	if g.begun {
		g.begun, g.resuming = false, true
	} else {
		g.attach()
	}
	g.setTimed(true)
	g.fences = g.Unit.gpu.fences
	begins := a.send(g, arriveStart, nil, at)
	g.Dispatch.tallies[0].count[sim.DispatchCycles] += uint64(begins-a.cycle()) * uint64(len(g.waves))
}

// Stop asks a started workgroup to stop. Stopped follows, or Ended if it ends
// first. A wave that waits at a barrier is rewound, to execute it again.
func (g *Workgroup) Stop() {
	a := g.Unit.gpu.array
	if g.functional {
		g.executor().stop(g)
		return
	}
	a.send(g, arriveStop, nil, a.Now())
}

// executor runs workgroups with no timing model.
type executor interface {
	add(*Workgroup)
	stop(*Workgroup)
}

func (g *Workgroup) executor() executor {
	if g.Dispatch.paced {
		return g.Unit.gpu.forwarder
	}
	return g.Unit.gpu.array.functional
}

// Release frees a workgroup that has stopped or was never started.
func (g *Workgroup) Release() {
	for i, w := range g.waves {
		if w != nil || !g.hasWaves {
			g.freeWave(i)
		}
	}
	g.free()
	g.recycle()
}

// Len returns the number of waves that the workgroup was reserved with.
func (g *Workgroup) Len() int { return len(g.waves) }

// Wave returns wave i, or nil if it has ended or not begun. Read it only when
// the workgroup has stopped, or for a diagnosis.
func (g *Workgroup) Wave(i int) *shader.Wave {
	w := g.waves[i]
	if w == nil || !g.begun {
		return nil
	}
	if w.op != nil {
		w.catchUp(g.Unit.gpu.array.env())
	}
	return &w.Wave
}

// Waiting says what wave i waits on, for a diagnosis.
func (g *Workgroup) Waiting(i int) string {
	switch w := g.waves[i]; {
	case !g.begun:
		return "launching"
	case w == nil || w.state == ended:
		return "ended"
	case w.state == stopped:
		return "stopped"
	case w.state == parked:
		return fmt.Sprintf("waiting for the page at %v", w.retry.Addr)
	case w.state == atBarrier:
		return fmt.Sprintf("at a barrier, which %d of %d waves have reached", g.arrived, g.running)
	case w.waitsOn == sim.MemoryWaitCycles:
		return "waiting on vector memory"
	case w.waitsOn == sim.LGKMWaitCycles && w.inLDS:
		return "waiting on LDS"
	case w.waitsOn == sim.LGKMWaitCycles:
		return "waiting on scalar memory"
	case w.waitsOn == sim.FetchWaitCycles:
		return "waiting on an instruction fetch"
	default:
		return "running"
	}
}

// attach gives the waves their storage, the most recently freed first, which is the likeliest to be in the host's cache.
func (g *Workgroup) attach() {
	d := g.Dispatch
	g.hasWaves = true
	g.Unit.gpu.array.stepper.Footprint += sim.Bytes(len(g.waves)) * d.footprint()
	g.sizeLDS()
	for i := range g.waves {
		g.waves[i] = g.Unit.gpu.array.waves.Get()
	}
}

// begin puts the waves in their initial state.
func (g *Workgroup) begin(env *shader.Env) {
	d := g.Dispatch
	g.begun = true
	g.running = len(g.waves)
	for i, w := range g.waves {
		if cap(w.V) < d.Program.Registers {
			w.V = make([]lanes.Reg, d.Program.Registers)
		}
		if w.completions == nil {
			w.completions = w.firstCompletions[:]
		}
		registers := w.V[:d.Program.Registers]
		w.timing = timing{}
		w.index = uint8(i)
		w.dispatch = d
		w.tallies = d.tallies
		w.workgroup = g

		w.Wave = shader.Wave{} // a literal with fields would be built elsewhere, and copied
		w.V = registers
		w.Env = env
		w.Program = d.Program
		w.LDS = g.lds
		w.HWID = g.Unit.hardwareID(g.places[i])
		w.XCC = uint32(g.Unit.XCD)
		d.Owner.Init(g, i, &w.Wave)
	}
	g.countSignals()
}

// waveEnded frees a wave that has ended, and after the last one the workgroup.
func (g *Workgroup) waveEnded(i int) {
	g.freeWave(i)
	if g.left > 0 {
		g.Dispatch.Owner.Freed(g.Unit)
		return
	}
	g.free()
	g.Dispatch.Owner.Ended(g)
	g.recycle()
}

func (g *Workgroup) warnOf(why shader.Caveat) {
	kind, text := why.Warning(g.Dispatch.Name)
	g.Unit.gpu.array.Warn(kind, "%s", text)
}

func (g *Workgroup) interrupt(payload uint32) {
	if g.Dispatch.Interrupt != nil {
		g.Dispatch.Interrupt(payload)
	}
}

func (g *Workgroup) stopped() {
	g.setTimed(false)
	g.Dispatch.Owner.Stopped(g)
}

func (g *Workgroup) freeWave(i int) {
	g.Unit.room.giveWave(g.Dispatch.need, g.places[i])
	if w := g.waves[i]; w != nil {
		g.Unit.gpu.array.waves.Put(w)
		g.Unit.gpu.array.stepper.Footprint -= g.Dispatch.footprint()
	}
	g.waves[i] = nil
	g.left--
	g.Dispatch.waves--
}

func (g *Workgroup) free() {
	g.setTimed(false)
	g.Unit.room.giveWorkgroup(g.Dispatch.need, len(g.waves))
	g.Dispatch.workgroups--
	if g.Dispatch.workgroups == 0 {
		g.Unit.gpu.array.collect(g.Dispatch)
	}
}

func (g *Workgroup) recycle() {
	g.generation++
	g.Unit.gpu.array.workgroups.Put(g)
}
