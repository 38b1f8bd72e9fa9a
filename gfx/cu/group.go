package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// group is the CUs that share a scalar and an instruction cache. In the
// private step it runs alone: it writes nothing but itself and its waves.
type group struct {
	*prices
	env     *shader.Env // of the thread that is running it
	profile profile     // likewise
	thread  int         // likewise
	crowded bool
	due     [16]sim.Cycles
	simds   []simd
	cus     []computeUnit
	end     sim.Cycles // of the window
	issued  uint64     // instructions in this window

	inbox []arrival // latest first
	box
	spare box
	late  []message  // in spare: those that the courier had not answered when the window began
	cut   sim.Cycles // no answer to a message from this cycle on can matter in the next window
	fills []fill
	waits []int32 // indexes into fills

	pending      shader.Pending
	scalar, code memory.Cache
	scalarFree   sim.Cycles
	port         *memory.Port
	nearest      sim.Cycles // the least time that a request takes from a port
	fences       uint64
	index        int
}

func newGroup(p *prices, units []*Unit, index int) *group {
	cus := len(units) * units[0].CUs
	g := &group{prices: p, index: index, cus: make([]computeUnit, cus), simds: make([]simd, cus*p.SIMDs),
		scalar: memory.NewCache(p.Scalar), code: memory.NewCache(p.Code), port: units[0].newPort()}
	g.nearest = g.port.LeastLatency()
	for i := range g.cus {
		g.cus[i] = computeUnit{index: uint8(i), l1: memory.NewVectorCache(p.L1.CacheConfig), port: units[0].newPort()}
	}
	for i := range g.simds {
		g.simds[i] = simd{index: uint8(i), phase: sim.Cycles(i%p.SIMDs) % p.IssuePeriod, cu: &g.cus[i/p.SIMDs]}
		g.due[i] = unknown
	}
	return g
}

// run is the private step. It returns the next cycle at which the group has work.
func (g *group) run(t *thread, end, cut sim.Cycles) sim.Cycles {
	g.env, g.profile, g.thread, g.end, g.issued = t.env, t.profile, t.index, end, 0
	g.absorb(cut)
	for {
		// The SIMD's number rides in the low bits, which breaks ties without a branch.
		first := unknown << 4
		for i, due := range g.due[:len(g.simds)] {
			first = min(first, due<<4|sim.Cycles(i))
		}
		now, horizon := first>>4, end
		if n := len(g.inbox) - 1; n >= 0 {
			a := &g.inbox[n]
			if horizon = min(end, a.at); a.at <= now {
				if a.at >= end {
					return a.at
				}
				g.inbox = g.inbox[:n]
				g.arrive(*a)
				continue
			}
		}
		if now >= end {
			return now
		}
		g.turn(&g.simds[first&15], now, horizon)
	}
}

type arrivalKind uint8

const (
	arriveStart arrivalKind = iota
	arriveStop
	arriveResult
)

// arrival is something that enters the group.
type arrival struct {
	at         sim.Cycles
	kind       arrivalKind
	workgroup  *Workgroup
	generation uint64
	wave       *wave
	result     *shader.Deferred
}

func (g *group) receive(a arrival) {
	i := 0
	for i < len(g.inbox) && g.inbox[i].at > a.at {
		i++
	}
	g.inbox = slices.Insert(g.inbox, i, a)
}

func (g *group) arrive(a arrival) {
	switch a.kind {
	case arriveStart:
		g.start(a.workgroup, a.at)
	case arriveStop:
		if a.workgroup.generation == a.generation {
			g.stop(a.workgroup, a.at)
		}
	case arriveResult:
		a.wave.Env = g.env
		a.wave.catchUp()
		g.pending.Finish(a.result, &a.wave.Wave)
		a.wave.deferred--
	}
}

func (g *group) start(wg *Workgroup, now sim.Cycles) {
	if wg.fences > g.fences {
		g.fences = wg.fences
		g.scalar.Invalidate()
		for i := range g.cus {
			g.cus[i].l1.Invalidate()
		}
	}
	wg.begin(g.env)
	for i, w := range wg.waves {
		w.simd = &g.simds[wg.Unit.firstCU*g.SIMDs+int(wg.places[i].simd)]
		w.born, w.sampled, w.line, w.stopping = now, now, ^uint64(0), wg.stopping
		w.priority += int32(wg.Dispatch.Priority) * priorityLevels
		w.wide = g.wide(wg.Dispatch)
		w.simd.add(w)
		g.advance(w, w.PC, now, now)
		g.wake(w)
	}
}

// priorityLevels is the range of s_setprio, which ranks below a dispatch's priority.
const priorityLevels = 4

// stop makes each wave leave, no sooner than a cycle, once its memory operations have drained.
func (g *group) stop(wg *Workgroup, from sim.Cycles) {
	wg.stopping, wg.arrived = true, 0
	if !wg.begun {
		return
	}
	for _, w := range wg.waves {
		if w != nil && w.state < stopped {
			if w.state == atBarrier {
				w.leaveBarrier()
			}
			w.earliest, w.stopping = max(w.earliest, from), true
			g.schedule(w)
			g.wake(w)
		}
	}
}
