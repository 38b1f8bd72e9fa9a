package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// The plain path is the model with no short cut: one cycle at a time, and each instruction executed as it
// issues. It defines the result, which the usual path in internal/runahead must equal. Hooks attach here.

// runCycle is one cycle of a cluster. It returns the next in which anything can happen.
func (c *cluster) runCycle(now sim.Cycles) sim.Cycles {
	for c.nextArrival() <= now {
		c.Arrive()
	}
	for i := range c.simds {
		if s := &c.simds[i]; s.TurnAt(now) == now {
			c.turn(s, now)
		}
	}
	next := c.nextArrival()
	for i := range c.simds {
		s := &c.simds[i]
		for position := range s.Count {
			next = min(next, s.TurnAt(max(s.Earliest(position), now+1)))
		}
	}
	return next
}

// turn lets a SIMD issue: at most one instruction from each wave, and one to each port.
// A wave that issues takes its port, which is then not free for those after it.
func (c *cluster) turn(s *simd, now sim.Cycles) {
	for position := range s.Count {
		w := s.waves[position]
		if s.Earliest(position) > now || !c.mayIssue(s, w, now) {
			continue
		}
		w.catchUp(c.env) // past a barrier that has opened
		site := c.host.site.before(w, w.op, now)
		c.Issue(s.index, position, now)
		site.after()
		if w.state != ended {
			w.catchUp(c.env)
		}
	}
	if s.Stale {
		c.Reorder(s.index)
	}
}

// hookSite calls the hooks around an instruction. A nil one does nothing.
type hookSite struct {
	hooks *probe.Hooks
	wave  *wave
	probe.Site
}

func (h *hookSite) before(w *wave, op *shader.Op, now sim.Cycles) *hookSite {
	if h == nil {
		return nil
	}
	h.turnTo(w, now)
	h.announce(op)
	return h
}

func (h *hookSite) turnTo(w *wave, now sim.Cycles) {
	h.wave = w
	h.Site = probe.Site{
		Wave: &w.Wave, Cycle: now, Timed: !w.dispatch.Functional,
		Kernel: w.dispatch.Name, Workgroup: w.workgroup.ID, Index: int(w.index),
	}
}

func (h *hookSite) announce(op *shader.Op) {
	h.Op, h.Skip = op, 0
	if h.hooks.Instruction != nil {
		h.hooks.Instruction(&h.Site)
	}
}

// interpret is wave.interpret with hooks.
func (h *hookSite) interpret(w *wave, limit int, t *tally) (issued int, sleep sim.Cycles) {
	h.turnTo(w, w.Env.Cycle)
	for {
		op := w.PC
		h.announce(op)
		for range h.Skip {
			t.issued[op.Row%shader.NumRows]++
			w.PC = op.Next
			if op.Run != nil {
				op.Run(&w.Wave, op)
			}
			op = w.PC
		}
		issued += h.Skip + 1
		h.Op = op
		goesOn := w.step(t, h)
		switch jumped := op.Kind == shader.Branch || w.PC != op.Next; {
		case op.Kind == shader.Sleep:
			return issued, sim.Cycles(op.Imm)
		case !goesOn, jumped && issued >= limit:
			return issued, 0
		}
	}
}

func (h *hookSite) after() {
	if h == nil || h.wave.state == parked {
		return
	}
	if h.Wave.Fault != nil {
		if h.hooks.Fault != nil {
			h.hooks.Fault(&h.Site)
		}
		return
	}
	env, kind := h.Wave.Env, h.Op.Kind
	usedLDS := kind == shader.LDS || kind == shader.Flat && env.LDS.Form != shader.LDSUnused
	if usedLDS && h.hooks.LDS != nil {
		h.hooks.LDS(&h.Site, &env.LDS)
	}
	usedMemory := kind == shader.SMEM || kind == shader.VMEM || kind == shader.Flat || kind == shader.Cache
	if usedMemory && h.hooks.Memory != nil {
		h.hooks.Memory(&h.Site, &env.Access)
	}
}
