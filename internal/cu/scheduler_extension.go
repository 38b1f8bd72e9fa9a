package cu

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// outsideScheduler is one SIMD's copy of a registered wave scheduler.
type outsideScheduler struct {
	*extension.Instance
	listener issueListener // or nil
	state    extension.State
}

type issueListener interface{ Issued(*ext.Wave) }

// setUpScheduler gives a SIMD the order that gpu.wave_scheduler names.
func (s *simd) setUpScheduler(g *GPU) {
	site := ext.Site{Agent: g.Memory.Agent, Section: "gpu"}
	in := extension.New(g.Memory.System().Extensions, schedulers, g.Config.WaveScheduler, site.Agent, site)
	if own, ok := in.Model.(bundledScheduler); ok {
		s.before = own.before
		return
	}
	model, _ := in.Model.(ext.WaveScheduler) // the kind has no other entries
	s.before = model.Before
	s.outside = &outsideScheduler{Instance: in, state: in.WatchState()}
	s.outside.listener, _ = in.Model.(issueListener)
}

// issued tells the listener that a wave has issued an instruction.
func (o *outsideScheduler) issued(w *ext.Wave, at sim.Time, count *sim.Counters) {
	defer o.Leave(at, count)
	o.listener.Issued(w)
}

// sortGuarded is sort for a scheduler that may panic, or change what it must not.
func (s *simd) sortGuarded() {
	o := s.outside
	defer o.Guard()
	mayAnswerAnew := o.listener != nil && (o.state.Changed() || !o.state.IsWhole)
	s.sortByInsertion(mayAnswerAnew)
	switch w := &s.waves[0].rank.Wave; {
	case s.Count == 1 && s.before(w, w):
		o.Refuse("says that a wave goes before itself; Before must be strict, as < is")
	case o.HasCounted():
		o.Refuse("counted in Before, which is called any number of times; count in a method Issued(*ext.Wave)")
	case o.state.Changed():
		o.Refuse("changed a field in Before, which is called any number of times; change it in a method Issued(*ext.Wave)")
	}
}
