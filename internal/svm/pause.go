package svm

import (
	"github.com/gfxsim/gfxsim/sim"
)

// Once it has mapped some pages of a range, amdkfd drops the range's faults for a while, taking them for repeats.
// That holds back faults on its other granules too. The GPU goes on retrying, so they are served after the pause.

// pause is that state of one block's pages.
type pause struct {
	until    sim.Time
	waiting  []*job
	event    *sim.Event
	isListed bool // in area.paused
}

// beginPauses follows a job's mapping of its pages.
func (p *Process) beginPauses(j *job) {
	a := j.area
	if p.config.FaultPause == 0 {
		return
	}
	if j.cause != causeGPUFault { // a prefetch may have split the blocks that faults wait for
		a.retryPaused()
	}
	mapsOthers := j.pages != a.granuleAt(j.page)
	for part := range a.blockParts(j.pages) {
		first := a.blockAt(part.First).First
		if a.pauses[first] == nil {
			created := &pause{}
			created.event = p.NewEvent(func() { p.endPause(created) })
			a.pauses[first] = created
		}
		s := a.pauses[first]
		s.until = p.Now() + p.config.FaultPause
		if mapsOthers {
			p.retryAll(s)
		} else if len(s.waiting) > 0 {
			s.event.At(s.until)
		}
	}
}

// postpone keeps a fault whose block is in a pause, and reports whether it did.
func (p *Process) postpone(j *job) bool {
	s := j.area.pauses[j.area.blockAt(j.page).First]
	if s == nil || p.Now() >= s.until {
		return false
	}
	if !s.isListed {
		s.isListed, j.area.paused = true, append(j.area.paused, s)
	}
	s.waiting = append(s.waiting, j)
	s.event.At(s.until)
	return true
}

// endPause lets one fault through, since serving it begins the next pause.
func (p *Process) endPause(s *pause) {
	p.enqueue(s.waiting[0])
	s.waiting[0], s.waiting = nil, s.waiting[1:]
	if len(s.waiting) > 0 {
		s.event.At(p.Now() + p.config.FaultPause) // in case that one has nothing left to do
	}
}

// retryAll looks again at the faults that wait, whose pages may be mapped or freed by now.
func (p *Process) retryAll(s *pause) {
	s.event.Cancel()
	for _, j := range s.waiting {
		p.enqueue(j)
	}
	s.waiting = nil
}

// retryPaused is retryAll for each of the area's blocks.
func (a *area) retryPaused() {
	for _, s := range a.paused {
		s.isListed = false
		a.process.retryAll(s)
	}
	a.paused = nil
}
