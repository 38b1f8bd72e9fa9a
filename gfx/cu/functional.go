package cu

import (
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
}

func newFunctional(a *Array) *functional {
	f := &functional{array: a}
	f.event = a.NewEvent(f.fire)
	return f
}

func (f *functional) add(g *Workgroup) {
	if f.head > len(f.queue)/2 {
		f.queue = f.queue[:copy(f.queue, f.queue[f.head:])]
		f.head = 0
	}
	f.queue = append(f.queue, g)
	if p := f.array.parameters; !f.event.Pending() {
		f.event.After(p.clock.Time(p.InboundLatency))
	}
}

func (f *functional) stop(g *Workgroup) {
	g.stopping = true
	f.stopping = true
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
	if f.stopping {
		f.stopping = false
		f.putStoppingFirst()
	}
	resident := len(f.queue) - f.head
	var issued int
	var slept sim.Cycles
	for turns := resident; turns > 0 && issued < workgroupTurn; turns-- {
		f.head++
		g := f.queue[f.head-1]
		n, sleep, runnable := f.turn(g, waveTurn, workgroupTurn)
		if runnable {
			f.add(g)
		}
		issued += n
		slept += sleep
	}
	f.array.instructions.Add(uint64(issued))
	if f.head == len(f.queue) {
		f.event.Cancel()
		return
	}
	elapsed := 1 + (sim.Cycles(issued)+slept)/sim.Cycles(resident)
	f.event.After(f.array.parameters.clock.Time(elapsed))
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

// turn runs a workgroup for about so many instructions of each wave between barriers, and in all.
// It returns how many it issued, its waves' longest sleep, and whether it needs another turn.
func (f *functional) turn(g *Workgroup, ofWave, inAll int) (issued int, slept sim.Cycles, runnable bool) {
	env := f.array.env()
	env.Cycle = f.array.cycle()
	if !g.begun {
		g.attach()
		g.begin(env)
	}
	for !g.stopping && issued < inAll {
		n, sleep := f.round(g, env, ofWave)
		issued += n
		slept = max(slept, sleep)
		// Only a barrier starts another round: a wave that used up its turn may be waiting for another workgroup.
		if g.stopping || g.arrived == 0 || g.arrived < g.running {
			break
		}
		g.passBarrier()
	}
	alive := g.running > 0
	g.freeEndedWaves()
	switch {
	case !alive:
	case g.stopping:
		g.stopped()
	case g.waitsForReplay():
		g.asleep = true
	default:
		runnable = true
	}
	return issued, slept, runnable
}

// round gives each of a workgroup's running waves a turn, unless one faults.
func (f *functional) round(g *Workgroup, env *shader.Env, limit int) (issued int, slept sim.Cycles) {
	site := f.array.parameters.host.site
	for i, w := range g.waves {
		if w == nil || w.state != running {
			continue
		}
		var n int
		var sleep *shader.Op
		if site == nil {
			n, sleep = w.interpret(limit)
		} else {
			n, sleep = w.interpretWithHooks(site)
		}
		issued += n
		if sleep != nil {
			slept = max(slept, sim.Cycles(sleep.Imm))
		}
		if env.Lost != shader.NotLost {
			g.warnOfLoss(env.Lost)
			env.Lost = shader.NotLost
		}
		if w.Fault != nil && w.takeRetry() {
			issued--
			w.tallies[0].issued[w.PC.Row%shader.NumRows]-- // it counts when it is replayed
			g.askForRetry(w)
		}
		if w.Fault != nil {
			g.stopping = true
			g.Dispatch.Owner.Faulted(g, i, w.Fault)
			break
		}
	}
	return issued, slept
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

// interpretWithHooks is a wave's turn, an instruction at a time.
func (w *wave) interpretWithHooks(site *hookSite) (issued int, sleep *shader.Op) {
	for ; issued < waveTurn && sleep == nil && w.state == running && w.Fault == nil; issued++ {
		site.before(w, w.PC, w.Env.Cycle)
		_, sleep = w.interpret(1)
		site.after()
	}
	return issued, sleep
}

// interpret runs a wave until it has issued so many instructions, or must pause.
// It returns how many it issued, and the last if that was an s_sleep.
func (w *wave) interpret(limit int) (issued int, sleep *shader.Op) {
	g, env, t := w.workgroup, w.Env, &w.tallies[0]
	for issued < limit {
		op := w.PC
		issued++
		t.issued[op.Row%shader.NumRows]++
		w.PC = op.Next
		if op.Kind <= shader.SALU {
			op.Run(&w.Wave, op)
			continue
		}
		switch op.Kind {
		case shader.Waitcnt, shader.Nop, shader.SetPrio:
		case shader.Sleep:
			return issued, op
		case shader.Barrier:
			if w.arrive() {
				w.PC = op
				return issued, nil
			}
		case shader.Signal:
			w.signal(func() { op.Run(&w.Wave, op) })
		case shader.End:
			w.PC = op
			w.state = ended
			w.withdrawSignal()
			g.running--
			return issued, nil
		default:
			op.Run(&w.Wave, op)
			if w.Fault != nil {
				w.PC = op
				return issued, nil
			}
			switch op.Kind {
			case shader.Flat:
				t.countFlat(&env.LDS)
				fallthrough
			case shader.VMEM:
				t.countVector(&env.Access)
				env.Access.Perform(&w.Wave)
			case shader.SMEM:
				env.Access.Perform(&w.Wave)
			}
		}
	}
	return issued, nil
}
