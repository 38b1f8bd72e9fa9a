package cu

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// cluster is the CUs that share a scalar and an instruction cache. It meets the rest
// of the machine only through its inbox and its outbox, so it can run by itself.
type cluster struct {
	*parameters
	hostState
	simds []simd
	cus   []computeUnit

	inbox  []arrival // latest first
	outbox window.Outbox[request]
	// pending is the stores and atomics in the outbox, which the cluster's own loads must see.
	pending shader.Pending

	scalarCache, codeCache hierarchy.Private
	scalarFree             sim.Cycles
	codeAhead              codeAhead
	port                   *hierarchy.Port // of those two caches
	fills                  []fill          // their misses that have no answer yet
	awaitedFills           []int32         // indexes into fills; a request names a run of them

	traced *tracedCU // or nil
	meters *meters   // or nil
	fences uint64    // the GPU's acquire fences that it has carried out
	index  int       // in the node
}

// computeUnit is what a CU's SIMDs share.
type computeUnit struct {
	ldsFree sim.Cycles // when the LDS banks have finished what they were given
	vectorPipeline
	index uint8 // in its cluster
}

func newCluster(p *parameters, units []*Unit) *cluster {
	cus := len(units) * units[0].CUs
	c := &cluster{
		parameters:  p,
		cus:         make([]computeUnit, cus),
		simds:       make([]simd, cus*p.SIMDs),
		scalarCache: hierarchy.NewPrivate(p.Scalar),
		codeCache:   hierarchy.NewPrivate(p.Code),
		port:        units[0].newPort(),
	}
	g := units[0].gpu
	c.meters = g.newMeters()
	c.scalarCache.Extend(g.Memory, "gpu.scalar_cache", p.Scalar)
	c.codeCache.Extend(g.Memory, "gpu.instruction_cache", p.Code)
	for i := range c.cus {
		cu := &c.cus[i]
		cu.index = uint8(i)
		cu.l1 = hierarchy.NewVectorCache(p.L1.CacheConfig)
		cu.l1.Extend(g.Memory, "gpu.l1", p.L1.CacheConfig)
		cu.port = units[0].newPort()
	}
	for i := range c.simds {
		s := &c.simds[i]
		s.index = uint8(i)
		s.cu = &c.cus[i/p.SIMDs]
		s.setUpScheduler(g)
		s.Period = p.IssuePeriod
		s.Phase = sim.Cycles(i%p.SIMDs) % p.IssuePeriod
	}
	return c
}

type arrivalKind uint8

const (
	arriveStart  arrivalKind = iota // of a workgroup
	arriveStop                      // likewise
	arriveReplay                    // of a parked wave
	arriveResult                    // for a wave's registers
)

// arrival is something that enters a cluster.
type arrival struct {
	at         sim.Cycles
	kind       arrivalKind
	workgroup  *Workgroup
	generation uint64
	wave       *wave
	result     *shader.Deferred
}

// expect puts an arrival in the inbox.
func (c *cluster) expect(a arrival) {
	i := 0
	for i < len(c.inbox) && c.inbox[i].at > a.at {
		i++
	}
	c.inbox = slices.Insert(c.inbox, i, a)
}

func (c *cluster) nextArrival() sim.Cycles {
	if len(c.inbox) == 0 {
		return unknown
	}
	return c.inbox[len(c.inbox)-1].at
}

// Arrive takes in the next arrival, and returns when the one after it comes.
func (c *cluster) Arrive() sim.Cycles {
	a := &c.inbox[len(c.inbox)-1]
	c.inbox = c.inbox[:len(c.inbox)-1]
	switch a.kind {
	case arriveStart:
		c.start(a.workgroup, a.at)
	case arriveStop:
		if a.workgroup.generation == a.generation {
			c.stop(a.workgroup, a.at)
		}
	case arriveReplay:
		if a.workgroup.generation == a.generation && a.wave.state == parked {
			c.unpark(a.wave, a.at)
		}
	case arriveResult:
		a.wave.catchUp(c.env)
		c.pending.Finish(a.result, &a.wave.Wave)
		a.wave.deferred--
	}
	return c.nextArrival()
}

// start puts a workgroup's waves on their SIMDs.
func (c *cluster) start(wg *Workgroup, now sim.Cycles) {
	if wg.fences > c.fences {
		c.fences = wg.fences
		c.scalarCache.Invalidate()
		for i := range c.cus {
			c.cus[i].l1.Invalidate()
		}
	}
	if wg.resuming {
		wg.resume(c.env)
	} else {
		wg.begin(c.env)
	}
	c.noteCode(wg)
	for i, w := range wg.waves {
		if w == nil { // it ended before the workgroup was stopped
			continue
		}
		w.simd = c.simdOf(wg, i)
		w.born = now
		if c.profile != nil {
			w.beginProfile(now)
		}
		w.codeLine = noLine
		w.stopping = wg.stopping
		w.passShift = c.passShift(wg.Dispatch)
		w.aluTimings = &c.aluTimings[w.passShift]
		w.ldsShare = wg.ldsShare()
		w.wgpMode = wg.Dispatch.WGPMode
		c.admit(w)
		if c.meters != nil {
			c.meters.waves.Step(c.clock.Time(now), 1)
		}
		c.advance(w, w.PC, now, now)
		c.wake(w)
	}
}

func (c *cluster) simdOf(wg *Workgroup, wave int) *simd {
	return &c.simds[wg.Unit.firstCU*c.SIMDs+int(wg.places[wave].simd)]
}

// stop makes each wave leave, no sooner than a cycle, once its memory operations have drained.
func (c *cluster) stop(wg *Workgroup, from sim.Cycles) {
	wg.stopping = true
	wg.arrived = 0
	if !wg.begun {
		return
	}
	for _, w := range wg.waves {
		if w == nil || w.state >= stopped {
			continue
		}
		if w.state == atBarrier {
			w.leaveBarrier()
		}
		if w.state == parked {
			c.unpark(w, from)
		}
		w.earliest = max(w.earliest, from)
		w.stopping = true
		c.updateReady(w)
		c.wake(w)
	}
}

// leave takes a wave off its SIMD, because it has ended or stopped.
func (c *cluster) leave(w *wave, state waveState, now sim.Cycles) {
	wg := w.workgroup
	c.tally(w).count[sim.WaveCycles] += uint64(now - w.born)
	if c.meters != nil {
		c.meters.waves.Step(c.clock.Time(now), -1)
	}
	wg.running--
	w.state = state
	if c.usesHistory {
		w.simd.releasePort(w)
	}
	w.simd.remove(w)
	if state == ended {
		w.op = nil // nothing can read what its last ALU instructions would compute
		c.notify(waveEnded, w, now)
		c.checkBarrier(wg, now)
		return
	}
	w.catchUp(c.env)
	if wg.running == 0 {
		c.notify(workgroupStopped, w, now)
	}
}

// unknown is a cycle that has not been decided: memory has yet to answer, or a barrier to open.
const unknown = scoreboard.Unknown
