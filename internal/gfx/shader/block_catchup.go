package shader

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// Timed execution puts off pure instructions, and runs them in one go. This file runs those as steps.

// pureRun is the instructions from one up to, but not including, another.
type pureRun struct {
	first, until *Op
	steps        uintptr // 0 until it is translated
	*pureSteps
}

type pureSteps struct {
	stepBlock
	stepStore
}

// pureRuns is one thread's runs.
type pureRuns struct {
	recent [512]pureRun
	// all is emptied when it is large, so that it does not keep unloaded programs alive.
	all map[[2]*Op]*pureSteps
}

const mostPureRuns = 1 << 14

// CatchUp executes the pure instructions from the wave's PC up to another.
func (w *Wave) CatchUp(until *Op) {
	if first := w.PC; first != until && first.Next != until && until.Kind >= Branch && w.Mode == w.Program.Mode&^modeIndexing && BlocksRun() {
		u := w.Env.untimed()
		r := &u.runs.recent[first.Addr/4%memory.VAddr(len(u.runs.recent))]
		if r.first != first || r.until != until || r.steps == 0 {
			u.runs.find(r, w, until)
		}
		if r.steps != 0 {
			u.runPure(w, r)
		}
	}
	for op := w.PC; op != until; op = w.PC {
		w.PC = op.Next
		if op.Run != nil {
			op.Run(w, op)
		}
	}
}

// runPure leaves the PC at the run's end, or after an instruction that changed the mode.
func (u *untimed) runPure(w *Wave, r *pureRun) {
	m := u.machineFor(w)
	m.Step = r.steps
	for {
		m.Run()
		if m.Stopped == endNote {
			w.PC = r.until
			return
		}
		switch n := &r.notes[m.Stopped]; {
		case n.action != runOp:
			m.Step = r.address(u.runPart(w, n))
		case u.runOp(w, n):
			m.Step = r.address(n.after)
		default:
			return
		}
	}
}

// endNote is that of a run's last step.
const endNote = ^uint32(0)

// find puts the run from a wave's PC in a slot, and translates it once it has been reached a few times.
func (p *pureRuns) find(slot *pureRun, w *Wave, until *Op) {
	if p.all == nil || len(p.all) == mostPureRuns {
		p.all = map[[2]*Op]*pureSteps{}
	}
	key := [2]*Op{w.PC, until}
	s := p.all[key]
	if s == nil {
		s = new(pureSteps)
		p.all[key] = s
	}
	*slot = pureRun{first: w.PC, until: until, pureSteps: s}
	s.visits++
	if s.visits <= coldVisits {
		return
	}
	if s.steps == nil {
		s.translate(w, until)
	}
	slot.steps = s.address(0)
}

func (s *pureSteps) translate(w *Wave, until *Op) {
	s.stepStore = newStepStore(w.Program)
	t := translator{stepStore: &s.stepStore, stepBlock: &s.stepBlock, temps: w.Env.temporaries(), kept: noRef}
	for t.op = w.PC; t.op != until; t.op = t.op.Next {
		t.add()
	}
	s.steps = append(s.steps, lanes.Step{Handler: stopHandler, Note: endNote})
}
