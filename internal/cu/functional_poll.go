package cu

import (
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

// A wave that polls memory with a scalar load could keep functional mode busy for as long as the host sleeps.
// So a poll ends its turn, and while all workgroups only poll, the nominal time between rounds doubles.
// This describes no hardware.

const (
	// longestPollLoop is the instructions of a wave's turn, above which it is taken to do work as well.
	longestPollLoop = 32
	longestNap      = sim.Cycles(1 << 23)
	// napWhileStarting lets a restore bring many workgroups back between rounds.
	napWhileStarting = sim.Cycles(1 << 15)
)

// polling is what a workgroup last read past the scalar cache, and how often it has done so again in this turn.
type polling struct {
	polled  uint64 // an offset in a region
	repeats int
}

// polls reports whether the instruction that a wave has just executed is a poll.
func (w *wave) polls(op *shader.Op) bool {
	if !op.Polls() {
		return false
	}
	var word shader.Extent
	w.Env.Access.Extent(&word)
	g := w.workgroup
	if word.Start == g.polled {
		g.repeats++
	}
	g.polled = word.Start
	return true
}

// idling counts the turns in a row that only polled.
type idling struct {
	turns int
	nap   sim.Cycles // the last
}

func (i *idling) note(g *Workgroup, r turnResult) {
	if !r.runnable {
		*i = idling{}
		return
	}
	switch {
	case r.issued > longestPollLoop*g.running:
		*i = idling{}
	case g.repeats < g.running: // it may be its first poll
		i.turns = 0
	default:
		i.turns++
	}
	g.repeats = 0
}

// next returns how much longer to wait for the next turn.
func (i *idling) next(resident int) sim.Cycles {
	if i.turns < resident {
		return 0
	}
	i.turns, i.nap = 0, min(2*i.nap+1, longestNap)
	return i.nap
}

// shortenNap brings the next turn forward, for a workgroup that is to start or stop.
func (f *functional) shortenNap(to sim.Cycles) {
	if p := f.array.parameters; f.idle.nap > 0 {
		f.idle.nap = min(f.idle.nap, to)
		f.event.By(f.array.Now() + p.clock.Time(p.InboundLatency+f.idle.nap))
	}
}
