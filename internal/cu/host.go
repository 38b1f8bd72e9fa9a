package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/runahead"
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/cu/internal/window"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// This file joins the model to the packages that run it quickly. It describes no hardware.

// hostSettings is how the host runs all clusters.
type hostSettings struct {
	window  sim.Cycles
	plain   bool
	site    *hookSite // nil without hooks
	threads []thread
}

// thread is what belongs to one host thread.
type thread struct {
	env      *shader.Env
	profile  profile // nil unless asked for
	issuing  []*wave // for host_prefetch.go
	loads    lateLoads
	patterns *shader.Patterns // nil on the plain path
	_        cacheLinePad
}

// cacheLinePad keeps threads out of each other's cache lines.
type cacheLinePad [64]byte

// hostState is how the host is running one cluster.
type hostState struct {
	// These are of the thread that has it for this window.
	env      *shader.Env
	profile  profile
	patterns *shader.Patterns
	step     window.Step
	observed bool   // each instruction that issues goes to observe
	issued   uint32 // instructions in this window

	quiet        quietCode
	turns        runahead.Turns
	leastLatency sim.Cycles // of any request to the memory system
}

func (a *Array) setUpHost(o Options) {
	p := a.parameters
	// Nothing may enter a cluster in the window in which it was sent. An L1 hit counts too, since it may wait behind a miss.
	p.host.window = min(p.InboundLatency, p.L1.Latency)
	if o.Window > 0 {
		p.host.window = min(p.host.window, o.Window)
	}
	if o.Hooks != nil {
		p.host.site = &hookSite{hooks: o.Hooks}
	}
	if o.Plain || o.Hooks != nil {
		p.host.plain = true
		p.host.window = 1
		o.Threads, o.Eager = 1, false
	}

	a.threads = make([]thread, max(o.Threads, 1))
	p.host.threads = a.threads
	for i := range a.threads {
		t := &a.threads[i]
		t.env = &shader.Env{Clock: p.clock, RealTime: p.RealTimeClock, OverPCIe: a.overPCIe}
		if !p.host.plain {
			t.patterns = new(shader.Patterns)
		}
		t.env.LDS.Compares = o.Hooks != nil
		if o.Profile {
			t.profile = profile{}
		}
	}
	var rest window.Outside[request] = outside{p}
	if o.Profile {
		a.traffic = trafficProfile{}
		rest = profiledOutside{outside{p}, a.traffic}
	}
	a.stepper = window.New(a.Component, rest, window.Config{
		Clock: p.clock, Length: p.host.window, Threads: len(a.threads), Eager: o.Eager, Instructions: &a.instructions,
	})
}

// env returns the working space of the thread that runs the engine.
func (a *Array) env() *shader.Env { return a.threads[0].env }

// addCluster builds the cluster of some units.
func (a *Array) addCluster(units []*Unit) *cluster {
	c := newCluster(a.parameters, units)
	c.index = a.stepper.Add(c, &c.outbox)
	c.traced = a.tracedAmong(units, c)
	c.leastLatency = c.port.LeastLatency()
	for i := range c.simds {
		c.turns.Add(&c.simds[i].Table)
	}
	return c
}

// Run takes in the answers that have come, and runs the cluster to the end of a window.
func (c *cluster) Run(step window.Step) (next sim.Cycles, issued uint32) {
	t := &c.host.threads[step.Thread]
	c.env = t.env
	c.profile = t.profile
	c.patterns = t.patterns
	c.step = step
	c.observed = t.profile != nil || c.usesHistory || c.meters != nil
	c.issued = 0

	if step.Prefetch {
		c.prefetchIDs()
	}
	c.fillsAnswered()
	for _, answered := range c.outbox.Drain(step) {
		for i := range answered {
			c.receive(&answered[i])
		}
	}
	c.pending.Reset()

	if c.host.plain {
		next = c.runCycle(step.End - 1)
	} else {
		next = c.turns.Run(c, c.nextArrival(), step.End)
		t.loads.finishAll()
	}
	return next, c.issued
}

// wake must be called when anything but its own instruction has made a wave ready.
func (c *cluster) wake(w *wave) {
	s := w.simd
	c.turns.Wake(s.index, s.TurnAt(s.Ready[w.position]))
}

// needs returns an instruction's port, as a scoreboard holds it.
func (c *cluster) needs(op *shader.Op) scoreboard.Port {
	needs := c.marks[op.Row%shader.NumRows] | runahead.Series(op)
	if op.Carry > c.codeLineShift && !c.quiet.has(c.codeLineOf(op)+1) {
		return runahead.Fetching(needs)
	}
	return needs
}

// catchUp executes the ALU instructions that have issued. Call it before anything reads or writes the wave's registers.
func (w *wave) catchUp(env *shader.Env) {
	if q := w.loading.among; q != nil {
		q.finish(w)
	}
	w.catchUpForNext(env)
}

// nextAnswers returns the soonest that a cycle which is now unknown can be. Looking again then costs no simulated time.
func (c *cluster) nextAnswers() sim.Cycles { return c.step.End }

// noteUrgency tells the outbox if the answer to a vector request could matter in the next window.
// It must not overestimate how long an answer takes, or results will depend on the number of threads.
func (c *cluster) noteUrgency(cu *computeUnit, m *message) {
	const rounding = 2 // cycles, in the pace of the lines
	r := &m.Body
	soonest := r.start + sim.Cycles(r.busy) + c.L1.Latency
	if len(m.Lines) > 0 { // its place in the miss queue is the first thing to come back
		soonest = r.start + c.leastLatency + c.L1.Latency - cyclesFor(int(r.busy), len(m.Lines)) - rounding
	}
	if r.returns {
		cu.soonestReturn = max(cu.soonestReturn, soonest)
		if len(m.Lines) == 0 {
			soonest = cu.soonestReturn
		}
	}
	if soonest < c.step.End+c.host.window {
		c.outbox.Urgent(m.At)
	}
}
