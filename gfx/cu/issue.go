package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// turn lets a SIMD issue: at most one instruction from each wave, and one to each port. It goes on to later
// turns before a horizon, ahead of the other SIMDs, for as long as those turns touch nothing outside it.
func (g *group) turn(s *simd, now, horizon sim.Cycles) {
	due := &g.due[s.index%16]
	for {
		*due = unknown
		next, outside := unknown, horizon
		for i := range s.count {
			i %= maxSlots
			t := max(s.ready[i], s.free[s.class[i]%numClasses])
			if t <= now {
				if w := s.waves[i]; s.class[i]%numClasses == vectorALU {
					g.issueVector(s, w, now)
				} else {
					g.issue(s, w, now)
				}
				t = max(s.ready[i], s.free[s.class[i]%numClasses])
			}
			next, outside = min(next, t), min(outside, t|sim.Cycles(s.class[i]&inward)<<56)
		}
		if s.moved {
			s.reorder()
		}
		now = g.turnAt(s, next)
		// A barrier may have woken a wave that the loop had passed, and another SIMD may yet wake one.
		if now >= outside || *due != unknown || s.atBarrier > 0 {
			*due = min(*due, now)
			return
		}
	}
}

// turnAt returns a SIMD's first turn at or after t.
func (g *group) turnAt(s *simd, t sim.Cycles) sim.Cycles { return t + (s.phase-t)&(g.IssuePeriod-1) }

// wake gives a wave's SIMD a turn when the wave is ready.
func (g *group) wake(w *wave) {
	s := w.simd
	g.due[s.index] = min(g.due[s.index], g.turnAt(s, s.ready[w.position]))
}

// issue carries out a wave's next instruction, unless a queue that it needs is full.
func (g *group) issue(s *simd, w *wave, now sim.Cycles) {
	op := w.op
	if w.waitsOn != 0 {
		g.endWait(s, w)
	}
	if w.stopping {
		g.leave(w, stopped, now)
		return
	}
	next, after := op.Next, now+g.IssuePeriod
	switch op.Kind {
	case shader.VALU:
		g.issueVector(s, w, now)
		return
	case shader.Matrix:
		busy := matrixCycles(g.has, op.Shape)
		g.tally(w).countMatrix(op, busy)
		s.free[sideALU] = now + max(busy, g.IssuePeriod)
		if g.matrixOnVALU { // WMMA runs on the vector ALU itself
			after = s.free[sideALU]
		}
		s.free[vectorALU] = max(after, now+matrixHoldsVALU(g.has, op.Shape))
	case shader.SALU:
		s.free[scalarUnit] = after
		if op.Cost == shader.CostSlowScalar {
			after = now + g.ALU.SlowScalar
		}
	case shader.Waitcnt:
		w.retire(shader.VMCnt, now)
		w.retire(shader.LGKMCnt, now)
	case shader.Nop:
		after = now + max(sim.Cycles(op.Imm), 1)*g.IssuePeriod
	case shader.Sleep:
		after += sim.Cycles(op.Imm)
		g.tally(w).count[sim.SleepCycles] += uint64(op.Imm)
	case shader.SetPrio:
		w.priority, s.moved, s.ranked = w.priority&^(priorityLevels-1)|int32(op.Imm%priorityLevels), true, true
	case shader.Barrier:
		g.count(w, now)
		w.state, w.earliest, s.ready[w.position] = atBarrier, after, unknown
		w.group.arrived++
		s.atBarrier++
		g.checkBarrier(w.group, now)
		return
	case shader.End:
		g.count(w, now)
		g.leave(w, ended, now)
		return
	default:
		port := s.class[w.position] % numClasses
		if retry := g.backPressure(s.cu, port, now); retry > now {
			s.free[port], s.held[port] = retry, true
			return
		}
		if s.held[port] {
			s.held[port], s.heldUntil[port] = false, now
		}
		if held := s.heldUntil[port] - s.ready[w.position]; held > 0 {
			g.stalled(w, w.waitFor(port), held)
			g.tally(w).count[sim.QueueWaitCycles] += uint64(held)
		}
		s.free[port] = after
		if g.crowded {
			w.fetchRegisters(g.end)
		}
		if !w.execute(g.env, now) {
			g.post(faulted, w, now)
			g.stop(w.group, now+1)
			return
		}
		if g.env.Lost != shader.NotLost {
			g.post(atomicLost, w, now).lost = g.env.Lost
			g.env.Lost = shader.NotLost
		}
		switch next = w.PC; op.Kind {
		case shader.Branch:
			if next != op.Next {
				after = now + g.ALU.TakenBranch
			}
		case shader.SMEM:
			g.scalarAccess(w, now)
		case shader.LDS:
			g.ldsAccess(s, w, now)
		case shader.Flat:
			g.tally(w).countFlat(&g.env.LDS)
			g.ldsAccess(s, w, now)
			g.vectorAccess(s.cu, w, now)
		case shader.VMEM:
			g.vectorAccess(s.cu, w, now)
		case shader.Cache:
			g.cacheControl(s.cu, w, now)
		}
	}
	g.count(w, now)
	g.advance(w, next, now, after)
}

// issueVector issues the wave's VALU instruction, and then those that follow for as long as it is sure to win every turn.
func (g *group) issueVector(s *simd, w *wave, now sim.Cycles) {
	if w.waitsOn != 0 {
		g.endWait(s, w)
	}
	var unopposed sim.Cycles
	for op, t, p := w.op, g.tally(w), g.prices; ; {
		row, next := op.Row%shader.NumRows, op.Next
		after := now + p.busy[row]<<(w.wide&1)
		t.issued[row]++
		t.count[sim.FLOPs] += uint64(op.FLOPs)
		if g.issued++; g.profile != nil {
			g.sample(w, now, 1)
		}
		ready := after
		if p.interlocks {
			w.results[w.vectors%4] = after + p.ALU.Dependent
			w.vectors++
			if p.class[row] == sideALU {
				s.free[sideALU], after = after, now+p.IssuePeriod<<(w.wide&1)
			}
			ready = max(after, w.operandsAt(next))
		}
		s.free[vectorALU], s.free[sideALU] = after, max(s.free[sideALU], after)
		if next.Kind > shader.SALU || op.Carry > p.codeShift {
			g.advance(w, next, now, after)
			return
		}
		w.op, w.earliest = next, after
		port := p.class[next.Row%shader.NumRows] | p.reach(next)
		if port == vectorALU|inward && ready == after && g.turnAt(s, after) == after {
			if unopposed == 0 {
				unopposed = g.unopposed(s, w)
			}
			if after < unopposed {
				op, now = next, after
				continue
			}
		}
		s.ready[w.position%maxSlots], s.class[w.position%maxSlots] = ready, port
		return
	}
}

// endWait charges the wave's next instruction with the time that it was not ready.
func (g *group) endWait(s *simd, w *wave) {
	g.stalled(w, w.waitsOn, s.ready[w.position]-w.earliest)
	w.waitsOn = 0
}

// unopposed returns a cycle before which no other wave can take the vector port from w, or come to outrank it.
func (g *group) unopposed(s *simd, w *wave) sim.Cycles {
	if s.atBarrier > 0 || s.moved { // another SIMD may release them at any time
		return 1
	}
	t := g.end
	if n := len(g.inbox); n > 0 {
		t = min(t, g.inbox[n-1].at)
	}
	for i := range s.count {
		i %= maxSlots
		if port := s.class[i] % numClasses; i < w.position || port != vectorALU && port != sideALU {
			t = min(t, s.ready[i])
		}
	}
	return t
}

func (g *group) lineOf(op *shader.Op) uint64 { return uint64(op.Addr) >> (g.codeShift & 63) }

// advance makes op the wave's next instruction, to issue no sooner than earliest.
func (g *group) advance(w *wave, op *shader.Op, now, earliest sim.Cycles) {
	w.op, w.earliest = op, earliest
	if line := g.lineOf(op); line != w.line {
		w.line = line
		g.fetch(w, now)
	}
	if op.Kind > shader.SALU || w.fetched > earliest || w.stopping {
		g.schedule(w)
		return
	}
	// The common case, in which schedule would find nothing more to wait for.
	s, i := w.simd, w.position%maxSlots
	s.ready[i], s.class[i] = max(earliest, w.operandsAt(op)), g.class[op.Row%shader.NumRows]|g.reach(op)
}

// reach returns inward if issuing an instruction touches only its SIMD and its wave: no memory, barrier or fetch.
func (p *prices) reach(op *shader.Op) (flag class) {
	if op.Kind < shader.Barrier && op.Carry <= p.codeShift {
		flag = inward
	}
	return flag
}

// schedule works out when the wave's next instruction is ready, which may still be unknown.
func (g *group) schedule(w *wave) {
	op, s := w.op, w.simd
	ready, port := w.earliest, g.class[op.Row%shader.NumRows]
	var vector, lgkm sim.Cycles
	switch kind := op.Kind; {
	case w.stopping || kind == shader.End:
		vector, lgkm, port = max(w.until(shader.VMCnt, 0), w.until(shader.VSCnt, 0)), w.until(shader.LGKMCnt, 0), noUnit
	case kind == shader.Waitcnt:
		vector = max(w.until(shader.VMCnt, op.Wait[shader.VMCnt]), w.until(shader.VSCnt, op.Wait[shader.VSCnt]))
		lgkm = w.until(shader.LGKMCnt, op.Wait[shader.LGKMCnt])
	case kind >= shader.SMEM: // its counter must have room
		if port == vectorMemory {
			vector = max(w.until(shader.VMCnt, g.limit[shader.VMCnt]-1), w.until(shader.VSCnt, g.limit[shader.VSCnt]-1))
		}
		if kind != shader.VMEM {
			lgkm = w.until(shader.LGKMCnt, g.limit[shader.LGKMCnt]-1)
		}
	default:
		ready = max(ready, w.operandsAt(op))
	}
	if !w.stopping {
		port |= g.reach(op)
	}
	w.waitsOn = 0
	if w.fetched > ready {
		ready, w.waitsOn = w.fetched, sim.FetchWaitCycles
	}
	if lgkm > ready {
		ready, w.waitsOn = lgkm, sim.LGKMWaitCycles
	}
	if vector > ready {
		ready, w.waitsOn = vector, sim.MemoryWaitCycles
	}
	s.ready[w.position], s.class[w.position] = ready, port
}

// checkBarrier lets the waves go once all that have not ended are at the barrier.
func (g *group) checkBarrier(wg *Workgroup, now sim.Cycles) {
	if wg.arrived == 0 || wg.arrived < wg.running {
		return
	}
	wg.arrived = 0
	after := now + g.IssuePeriod
	for _, w := range wg.waves {
		if w != nil && w.state == atBarrier {
			g.stalled(w, sim.BarrierCycles, after-w.earliest)
			if g.profile != nil {
				g.sample(w, now, 0)
			}
			w.leaveBarrier()
			g.advance(w, w.op.Next, now, after)
			g.wake(w)
		}
	}
}

// leave takes a wave off its SIMD.
func (g *group) leave(w *wave, state waveState, now sim.Cycles) {
	wg := w.group
	g.tally(w).count[sim.WaveCycles] += uint64(now - w.born)
	wg.running--
	s := w.simd
	w.state, s.waves[w.position], s.ready[w.position], s.moved = state, nil, unknown, true
	if state == ended {
		w.op = nil // nothing can read what the last pure instructions would compute
		g.post(waveEnded, w, now)
		g.checkBarrier(wg, now)
		return
	}
	w.Env = g.env
	w.catchUp()
	if wg.running == 0 {
		g.post(workgroupStopped, w, now)
	}
}
