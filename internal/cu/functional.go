package cu

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// Turns are bounded, in instructions, so that a wave that spins on memory lets the one that it waits for run.
const (
	waveTurn      = 1024
	workgroupTurn = 16 * waveTurn
)

// functional runs workgroups with no timing model, in turns. Time passes as if
// each resident workgroup issued an instruction a cycle, only so that queues
// and the host get their turns too, and a wave that watches a clock sees it move.
// A sleep passes as many cycles as it asks for, or such a wave would poll far more often than on hardware.
type functional struct {
	array    *Array
	event    *sim.Event
	queue    []*Workgroup
	head     int
	stopping bool // some workgroup in the queue is
	arrived  int  // workgroups, since the last turn
	batch    batch
	idle     idling
}

func newFunctional(a *Array) *functional {
	f := &functional{array: a}
	f.batch.functional, f.batch.runPart = f, f.batch.runIsolated
	f.event = a.NewEvent(f.fire)
	return f
}

func (f *functional) add(g *Workgroup) {
	f.shortenNap(napWhileStarting)
	f.enqueue(g)
}

func (f *functional) enqueue(g *Workgroup) {
	if f.head > len(f.queue)/2 {
		f.queue = f.queue[:copy(f.queue, f.queue[f.head:])]
		f.head = 0
	}
	f.queue = append(f.queue, g)
	f.arrived++
	if p := f.array.parameters; !f.event.Pending() {
		f.event.After(p.clock.Time(p.InboundLatency))
	}
}

func (f *functional) stop(g *Workgroup) {
	g.stopping = true
	f.stopping = true
	f.shortenNap(0)
	g.wake()
}

func (g *Workgroup) wake() {
	if g.asleep {
		g.asleep = false
		g.executor().add(g)
	}
}

// fire gives some workgroups a turn.
func (f *functional) fire() {
	sortByID(f.queue[max(len(f.queue)-f.arrived, f.head):])
	if f.stopping {
		f.stopping = false
		f.putStoppingFirst()
	}
	resident := len(f.queue) - f.head
	var issued int
	var slept sim.Cycles
	done := func(_ int, g *Workgroup, r turnResult) {
		f.idle.note(g, r)
		if r.runnable {
			f.enqueue(g)
		}
		issued += r.issued
		slept += r.slept
	}
	if n := f.batch.room(resident); n > 0 {
		for range n {
			f.batch.add(f.next(), waveTurn, workgroupTurn)
		}
		f.batch.run(done)
	} else {
		for turns := resident; turns > 0 && issued < workgroupTurn; turns-- {
			g := f.next()
			done(0, g, f.turn(g, waveTurn, workgroupTurn))
		}
	}
	f.arrived = 0
	f.array.env().Settle()
	f.array.instructions.Add(uint64(issued))
	if f.head == len(f.queue) {
		f.event.Cancel()
		return
	}
	elapsed := 1 + (sim.Cycles(issued)+slept)/sim.Cycles(resident) + f.idle.next(resident)
	f.event.After(f.array.parameters.clock.Time(elapsed))
}

func (f *functional) next() *Workgroup {
	f.head++
	return f.queue[f.head-1]
}

// sortByID puts each run of one dispatch's workgroups in the order of the grid, where the dispatcher deals
// an XCD's share at a time. Neighbours use neighbouring memory, which the host then reads in sequence.
func sortByID(groups []*Workgroup) {
	for len(groups) > 1 {
		n := 1
		for n < len(groups) && groups[n].Dispatch == groups[0].Dispatch {
			n++
		}
		slices.SortFunc(groups[:n], func(a, b *Workgroup) int {
			if a.ID[2] != b.ID[2] {
				return cmp.Compare(a.ID[2], b.ID[2])
			}
			return cmp.Compare(uint64(a.ID[1])<<32|uint64(a.ID[0]), uint64(b.ID[1])<<32|uint64(b.ID[0]))
		})
		groups = groups[n:]
	}
}

// putStoppingFirst saves a preemption from waiting for a whole round.
func (f *functional) putStoppingFirst() {
	front := f.head
	for i := f.head; i < len(f.queue); i++ {
		if f.queue[i].stopping {
			f.queue[i], f.queue[front] = f.queue[front], f.queue[i]
			front++
		}
	}
}

// turnResult is what a workgroup issued in a turn, its waves' longest sleep, and whether it needs another.
type turnResult struct {
	issued   int
	slept    sim.Cycles
	runnable bool
}

// turn runs a workgroup for about so many instructions of each wave between barriers, and in all.
// Before the engine goes on, the caller must settle its Env.
func (f *functional) turn(g *Workgroup, ofWave, inAll int) turnResult {
	env := f.array.env()
	env.Cycle = f.array.cycle()
	if !g.begun {
		g.attach()
		g.begin(env)
	}
	issued, slept, _ := f.rounds(g, 0, ofWave, inAll)
	return turnResult{issued, slept, g.endTurn()}
}

// rounds is the running of a turn. Only an isolated workgroup is ever interrupted.
func (f *functional) rounds(g *Workgroup, thread, ofWave, inAll int) (issued int, slept sim.Cycles, interrupted bool) {
	for !g.stopping && issued < inAll {
		n, sleep, interrupted := f.round(g, thread, ofWave)
		issued += n
		slept = max(slept, sleep)
		if interrupted {
			return issued, slept, true
		}
		// Only a barrier starts another round: a wave that used up its turn may be waiting for another workgroup.
		if g.stopping || g.arrived == 0 || g.arrived < g.running {
			break
		}
		g.passBarrier()
	}
	return issued, slept, false
}

// endTurn reports what has become of a workgroup to its owner, and returns whether it needs another turn.
func (g *Workgroup) endTurn() (runnable bool) {
	alive := g.running > 0
	g.freeEndedWaves()
	switch {
	case !alive:
	case g.stopping:
		g.Unit.gpu.array.env().Settle()
		g.stopped()
	case g.waitsForReplay():
		g.asleep = true
	default:
		return true
	}
	return false
}

// round gives each of a workgroup's running waves a turn, unless one faults or is held.
func (f *functional) round(g *Workgroup, thread, limit int) (issued int, slept sim.Cycles, interrupted bool) {
	site := f.array.parameters.host.site
	env := f.array.threads[thread].env
	t := &g.Dispatch.tallies[thread]
	for i, w := range g.waves {
		if w == nil || w.state != running {
			continue
		}
		w.Env = env
		n, sleep := w.interpret(limit, t, site)
		issued += n
		if n > 1 {
			w.retry = nil // it has got past that fault
		}
		slept = max(slept, sleep)
		for _, payload := range env.Interrupts {
			env.Settle()
			g.interrupt(payload)
			env.Interrupts = nil
		}
		isolated := env.Isolated()
		if w.Fault != nil && (isolated || w.takeRetry()) {
			issued--
			t.issued[w.PC.Row%shader.NumRows]-- // it counts when it runs again
			if isolated {
				w.Fault = nil
				return issued, slept, true
			}
			g.askForRetry(w)
		}
		switch {
		case env.Held.Exists():
			return issued, slept, true
		case w.Fault != nil:
			g.stopping = true
			env.Settle()
			g.Dispatch.Owner.Faulted(g, i, w.Fault)
			return issued, slept, false
		case env.Caveat != shader.NoCaveat && !isolated:
			g.warnOf(env.Caveat)
			env.Caveat = shader.NoCaveat
		}
	}
	return issued, slept, false
}

func (g *Workgroup) passBarrier() {
	g.completeBarrier()
	for _, w := range g.waves {
		if w != nil && w.state == atBarrier {
			w.state = running
			w.PC = w.PC.Next
		}
	}
}

func (g *Workgroup) freeEndedWaves() {
	for i, w := range g.waves {
		if w != nil && w.state == ended {
			last := g.left == 1
			g.waveEnded(i)
			if last { // so g has been recycled
				return
			}
		}
	}
}

// interpret runs a wave until it must pause, or has issued so many instructions and comes to the end of a branch.
// It returns how many it issued, and how long it then sleeps.
func (w *wave) interpret(limit int, t *tally, site *hookSite) (issued int, sleep sim.Cycles) {
	if site != nil {
		return site.interpret(w, limit, t)
	}
	useBlocks := shader.BlocksRun()
	for blockMayBegin := true; ; {
		if blockMayBegin && useBlocks {
			n, paused := w.RunBlocks(limit-issued, shader.Counts{Rows: &t.issued, Counters: &t.count})
			issued += n
			if paused {
				return issued, 0
			}
		}
		op := w.PC
		for ; op.Kind <= shader.Nop; op = w.PC { // the quick part of step
			t.issued[op.Row%shader.NumRows]++
			issued++
			w.PC = op.Next
			if op.Run != nil {
				op.Run(&w.Wave, op)
			}
		}
		goesOn := w.step(t, nil)
		issued++
		jumped := op.Kind == shader.Branch || w.PC != op.Next
		switch {
		case op.Kind == shader.Sleep:
			return issued, sim.Cycles(op.Imm)
		case !goesOn, jumped && issued >= limit, w.polls(op):
			return issued, 0
		}
		blockMayBegin = jumped || !op.FitsBlock()
	}
}

// step executes a wave's next instruction, and reports whether the wave can go on.
func (w *wave) step(t *tally, site *hookSite) bool {
	op, env := w.PC, w.Env
	t.issued[op.Row%shader.NumRows]++
	w.PC = op.Next
	switch op.Kind {
	case shader.VALU, shader.Matrix, shader.SALU:
		op.Run(&w.Wave, op)
	case shader.Waitcnt, shader.Nop, shader.SetPrio, shader.Sleep:
	case shader.Barrier:
		if w.arrive() {
			w.PC = op
			return false
		}
	case shader.Signal:
		w.signal(func() { op.Run(&w.Wave, op) })
	case shader.End:
		w.PC = op
		w.state = ended
		w.withdrawSignal()
		w.workgroup.running--
		return false
	default:
		op.Run(&w.Wave, op)
		if site != nil {
			site.after()
		}
		if w.Fault != nil {
			w.PC = op
			return false
		}
		switch op.Kind {
		case shader.Flat:
			t.countFlat(&env.LDS)
			fallthrough
		case shader.VMEM:
			t.countVector(&env.Access)
			return w.Perform()
		case shader.SMEM:
			return w.Perform()
		}
	}
	return true
}
