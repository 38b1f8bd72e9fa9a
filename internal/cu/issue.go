package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// mayIssue is asked of a wave that is ready, and whose port is free. It says no if
// the wave is stopping, in which case it now leaves, or if the queue behind the port is full.
// After a yes, asking again changes nothing.
func (c *cluster) mayIssue(s *simd, w *wave, now sim.Cycles) bool {
	if w.waitsOn != notWaiting {
		c.endWait(s, w)
	}
	if w.stopping {
		c.leave(w, stopped, now)
		return false
	}
	var room sim.Cycles // when the queue has some
	port := s.Port(w.position)
	switch port {
	case scoreboard.LDS:
		room = c.ldsOwner(s, w).ldsFree - c.LDS.Queue
	case scoreboard.VectorMemory:
		room = c.vectorRoom(s.cu, now)
	default:
		return true
	}
	if room > now {
		s.Free[port] = room
		s.held[port] = true
		return false
	}
	if s.held[port] {
		s.held[port] = false
		s.heldUntil[port] = now
	}
	if ready := &s.Ready[w.position]; s.heldUntil[port] > *ready {
		c.countHeld(w, port, s.heldUntil[port]-*ready)
		*ready = s.heldUntil[port]
	}
	return true
}

// Issue offers a turn to a wave that is ready, and whose port is free. If it may
// issue, Issue carries out its instruction and works out when the next is ready.
func (c *cluster) Issue(simd, position uint8, now sim.Cycles) {
	s := &c.simds[simd]
	w := s.waves[position%scoreboard.MaxWaves]
	unhindered := s.Port(position) < scoreboard.VectorMemory && w.waitsOn == notWaiting && !w.stopping
	if !unhindered && !c.mayIssue(s, w, now) {
		return
	}
	op := w.op
	next := op.Next
	after := now + c.IssuePeriod // when the wave may issue again
	switch op.Kind {
	case shader.VALU, shader.SALU, shader.Waitcnt, shader.Nop:
		c.IssueALU(simd, position, now)
		return
	case shader.Matrix:
		after = c.issueMatrix(s, w, now)
	case shader.Sleep:
		cycles := sim.Cycles(op.Imm)
		if op.Run != nil {
			c.execute(w, now)
			cycles = c.env.Sleep
		}
		after += cycles
		c.tally(w).count[sim.SleepCycles] += uint64(cycles)
	case shader.SetPrio:
		w.Priority = uint8(op.Imm % priorityLevels)
		w.setPriority()
		s.rankChanged()
	case shader.Barrier:
		c.count(w, now)
		c.reachBarrier(w, now)
		return
	case shader.Signal:
		s.Free[scoreboard.Scalar] = after
		w.catchUp(c.env) // signal uses the wave's Env, which may still be another thread's
		w.signal(func() { c.execute(w, now) })
		c.checkBarrier(w.workgroup, now)
	case shader.End:
		c.count(w, now)
		w.withdrawSignal()
		c.leave(w, ended, now)
		return
	default:
		s.Free[s.Port(position)] = after
		if !c.execute(w, now) {
			if w.takeRetry() {
				c.park(w, now)
				return
			}
			c.notify(faulted, w, now)
			c.stop(w.workgroup, now+1)
			return
		}
		next = w.PC
		switch op.Kind {
		case shader.Branch:
			after = max(after, now+c.ALU.UntakenBranch)
			if next != op.Next {
				after = now + c.ALU.TakenBranch
			}
		case shader.SMEM:
			c.scalarAccess(w, now)
		case shader.LDS:
			c.ldsAccess(s, w, now)
		case shader.Flat:
			c.tally(w).countFlat(&c.env.LDS)
			c.ldsAccess(s, w, now)
			c.vectorAccess(s.cu, w, now)
		case shader.VMEM:
			c.vectorAccess(s.cu, w, now)
		case shader.Cache:
			c.cacheControl(s.cu, w, now)
		case shader.System:
			for _, payload := range c.env.Interrupts {
				c.notify(interruptSent, w, now).first = int32(payload)
			}
			c.env.Interrupts = nil
		}
	}
	c.count(w, now)
	c.advance(w, next, now, after)
}

// execute runs an instruction whose timing depends on values, and reports whether it completed.
func (c *cluster) execute(w *wave, now sim.Cycles) bool {
	op, env := w.op, c.env
	c.prefetchRegisters(w)
	w.catchUpForNext(env)
	env.Cycle = now
	w.PC = op.Next
	op.Run(&w.Wave, op)
	if w.Fault != nil {
		w.PC = op
		return false
	}
	if env.Caveat != shader.NoCaveat {
		c.notify(caveatMet, w, now).caveat = env.Caveat
		env.Caveat = shader.NoCaveat
	}
	return true
}

// advance makes op the wave's next instruction, to issue no sooner than earliest.
func (c *cluster) advance(w *wave, op *shader.Op, now, earliest sim.Cycles) {
	w.op = op
	w.earliest = earliest
	last := w.codeLine
	w.codeLine = c.codeLineOf(op)
	if !c.quiet.has(w.codeLine) && w.codeLine != last {
		c.fetch(w, now)
		c.quiet.noteFetch(w, now)
	}
	if c.waitsOnCounters[op.Row%shader.NumRows] || w.fetched > earliest || w.stopping {
		c.updateReady(w)
		return
	}
	// The common case, in which updateReady would find nothing more to wait for.
	w.simd.Set(w.position, max(earliest, w.operandsAt(op)), c.needs(op))
}

// updateReady works out when the wave's next instruction is ready, which may still be unknown.
func (c *cluster) updateReady(w *wave) {
	op := w.op
	ready, needs := w.earliest, c.needs(op)
	var vector, lgkm sim.Cycles // when those counters allow it
	switch {
	case w.stopping || op.Kind == shader.End:
		vector, lgkm = w.drainedAt()
		needs = scoreboard.NoPort
	case op.Kind == shader.Waitcnt:
		vector, lgkm = w.waitEndsAt(op)
	case op.Kind >= shader.SMEM:
		vector, lgkm = c.countersHaveRoomAt(w)
	default:
		ready = max(ready, w.operandsAt(op))
	}

	// The wait is charged to whatever ends last.
	w.waitsOn = notWaiting
	if w.fetched > ready {
		ready, w.waitsOn = w.fetched, sim.FetchWaitCycles
	}
	if lgkm > ready {
		ready, w.waitsOn = lgkm, sim.LGKMWaitCycles
	}
	if vector > ready {
		ready, w.waitsOn = vector, sim.MemoryWaitCycles
	}
	w.simd.Set(w.position, ready, needs)
}

// endWait charges the wave's next instruction with the time that it was not ready.
func (c *cluster) endWait(s *simd, w *wave) {
	c.countStall(w, w.waitsOn, s.Ready[w.position]-w.earliest)
	w.waitsOn = notWaiting
}
