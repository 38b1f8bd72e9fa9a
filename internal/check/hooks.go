package check

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// Hooks returns what the compute units must call.
func (c *Checker) Hooks() *probe.Hooks {
	return &probe.Hooks{Instruction: c.instruction, Memory: c.memory, LDS: c.lds, Fault: c.fault}
}

func (c *Checker) instruction(s *probe.Site) {
	w := c.waves[s.Wave.Tag]
	if w.left == 0 {
		// A wave that was preempted at a barrier, or waited for a page, issues the instruction again.
		if s.Op == w.step.last.op && s.Op.Kind != shader.Branch || w.group.work == nil {
			return
		}
		c.beginStep(w, s)
	}
	if w.stepping {
		c.followValues(w, s.Wave, w.step.insts[len(w.step.insts)-w.left])
	} else if !s.Timed {
		s.Skip, w.left = w.left-1, 1
	}
	w.left--
}

func (c *Checker) beginStep(w *wave, s *probe.Site) {
	if w.waiting {
		w.passBarrier()
	}
	step, exec := w.group.work.program.follow(w.step, s.Op), s.Wave.Exec()
	w.step, w.left = step, len(step.insts)
	for _, m := range step.mistakes {
		c.report(m.kind, w, m.at, m.other, func() (lanes.Mask, string) { return exec, m.text })
	}
	w.stepping = s.Wave.Indexing() || !w.undefined.passOver(step.segment, exec, w.launched)
	switch step.last.op.Kind {
	case shader.Signal:
		if step.last.named("s_barrier_signal") {
			c.arrive(w, exec)
		}
	case shader.Barrier:
		if w.arrivals == w.passed {
			c.arrive(w, exec)
		}
		w.waiting = true
	case shader.End:
		w.stepping = false
		c.endWave(w)
	}
}

func (c *Checker) arrive(w *wave, exec lanes.Mask) {
	c.checkLanesAtBarrier(w, exec)
	w.arrive()
}

func (c *Checker) memory(s *probe.Site, request *shader.Access) {
	w := c.waves[s.Wave.Tag]
	in := w.step.last
	if w.group.work == nil {
		return
	}
	w.settlePoll()
	switch {
	case s.Op.Kind == shader.Cache:
		w.cacheControl(in, request)
		return
	case in.isGWS:
		w.signal(in)
		w.poll()
		return
	case request.Kind == shader.Atomic:
		c.checkAtomic(w, request)
	}
	if isInLDS := s.Op.Kind == shader.Flat && s.Wave.Env.LDS.Form != shader.LDSUnused; !isInLDS && s.Op.Kind != shader.SMEM {
		w.tick(in)
	}
	c.stores.advance(s)
	a := &c.access
	for a.setGlobal(w, s.Wave, request); a.nextRegion(); {
		c.globalAccess(a)
	}
	if in.class == transferWrite {
		a.setTransfer(request)
		c.ldsAccess(a)
	}
	if in.synchronises && request.Mask != 0 || in.isStore {
		w.noteGlobalSync(in, request)
	}
}

func (c *Checker) globalAccess(a *access) {
	w := a.wave
	if a.region == w.group.work.ScratchMap {
		if c.checkScratchBounds(a) {
			a.within(&w.scratch, uint64(w.scratchBase-a.region.Base))
			c.followMemory(a)
		}
		return
	}
	if a.in.op.Kind == shader.SMEM && !isProgramData(a.region) { // the kernel's arguments
		return
	}
	a.within(c.shadowOf(a.region), 0)
	c.checkBounds(a)
	c.shared(a)
}

func (c *Checker) lds(s *probe.Site, request *shader.LDSAccess) {
	w := c.waves[s.Wave.Tag]
	if w.group.work == nil {
		return
	}
	in, a := w.step.last, &c.access
	w.tick(in)
	for i, part := range request.Parts() {
		if c.deferRead(w, &part) {
			w.noteLDSSync(in, part)
			continue
		}
		if part.Outside != 0 {
			c.reportLDSBounds(w, part.Outside, uint64(part.OutsideAt), part.Kind)
		}
		if part.Mask&^part.Outside != 0 {
			a.setLDS(w, s.Wave, part, i)
			c.ldsAccess(a)
			w.noteLDSSync(in, part)
		}
	}
}

func (c *Checker) ldsAccess(a *access) {
	if a.mask != 0 {
		a.within(&a.wave.group.lds, 0)
		c.checkBounds(a)
		c.shared(a)
	}
}

// shared checks an access to memory that other waves can reach.
func (c *Checker) shared(a *access) {
	if a.kind != shader.Load {
		c.checkLanesAtWrite(a)
		a.noteWritten()
		c.coverTouched(a)
	}
	wasDefined := c.followMemory(a)
	if a.kind != shader.Load && a.wave.doubt.lanes != 0 {
		c.settleDoubt(a)
	}
	if wasDefined && a.kind == shader.Store {
		a.dropUnchanged()
	}
	c.checkRaces(a)
}
