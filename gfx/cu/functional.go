package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// Turns are bounded, so that a wave that spins on memory lets the one that it waits for run.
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
	stopping bool       // some workgroup in the queue is
	slept    sim.Cycles // by the workgroups whose turns this event has run
}

func newFunctional(a *Array) *functional {
	f := &functional{array: a}
	f.event = a.NewEvent(f.fire)
	return f
}

func (f *functional) add(g *Workgroup) {
	if f.head > len(f.queue)/2 {
		f.queue, f.head = f.queue[:copy(f.queue, f.queue[f.head:])], 0
	}
	f.queue = append(f.queue, g)
	if !f.event.Pending() {
		f.event.After(f.array.clock.Time(f.array.config.InboundLatency))
	}
}

func (f *functional) stop(g *Workgroup) { g.stopping, f.stopping = true, true }

func (f *functional) fire() {
	a, issued := f.array, 0
	if f.stopping { // they go first, or a preemption would wait for a whole round
		f.stopping = false
		front := f.head
		for i := f.head; i < len(f.queue); i++ {
			if f.queue[i].stopping {
				f.queue[i], f.queue[front] = f.queue[front], f.queue[i]
				front++
			}
		}
	}
	resident := len(f.queue) - f.head
	f.slept = 0
	for turns := resident; turns > 0 && issued < workgroupTurn; turns-- {
		f.head++
		issued += f.turn(f.queue[f.head-1])
	}
	a.instructions.Add(uint64(issued))
	if f.head < len(f.queue) {
		f.event.After(a.clock.Time(1 + (sim.Cycles(issued)+f.slept)/sim.Cycles(resident)))
	} else {
		f.event.Cancel()
	}
}

// turn runs a workgroup for a while and returns how many instructions it issued.
func (f *functional) turn(g *Workgroup) (issued int) {
	env := f.array.workers.env()
	env.Cycle = f.array.clock.Cycle(f.array.Now())
	if !g.begun {
		g.attach()
		g.begin(env)
	}
	var longestSleep sim.Cycles
	for again := !g.stopping; again; {
		for i, w := range g.waves {
			if w != nil && w.state == running {
				n, sleep := w.interpret()
				issued += n
				if env.Lost != shader.NotLost {
					g.warnOfLoss(env.Lost)
					env.Lost = shader.NotLost
				}
				longestSleep = max(longestSleep, sleep)
				if w.Fault != nil {
					g.stopping = true
					g.Dispatch.Owner.Faulted(g, i, w.Fault)
					break
				}
			}
		}
		// Only a barrier starts another round: a wave that used up its turn may be waiting for another workgroup.
		again = !g.stopping && g.arrived > 0 && g.arrived == g.running
		if again {
			g.passBarrier()
			again = issued < workgroupTurn
		}
	}
	f.slept += longestSleep
	alive := g.running > 0
	for i, w := range g.waves {
		if w != nil && w.state == ended {
			last := g.left == 1
			if g.waveEnded(i); last {
				break
			}
		}
	}
	switch {
	case !alive:
	case g.stopping:
		g.stopped()
	default:
		f.add(g)
	}
	return issued
}

func (g *Workgroup) passBarrier() {
	g.arrived = 0
	for _, w := range g.waves {
		if w != nil && w.state == atBarrier {
			w.state, w.PC = running, w.PC.Next
		}
	}
}

// interpret runs a wave for one turn. It returns how many instructions it issued, and how long it then sleeps.
func (w *wave) interpret() (issued int, sleep sim.Cycles) {
	g, env, t := w.group, w.Env, &w.tallies[0]
	for issued < waveTurn {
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
			return issued, sim.Cycles(op.Imm)
		case shader.Barrier:
			w.PC, w.state = op, atBarrier
			g.arrived++
			return issued, 0
		case shader.End:
			w.PC, w.state = op, ended
			g.running--
			return issued, 0
		default:
			if op.Run(&w.Wave, op); w.Fault != nil {
				w.PC = op
				return issued, 0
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
	return issued, 0
}
