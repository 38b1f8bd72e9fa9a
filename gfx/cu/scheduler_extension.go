package cu

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/gfx/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/sim"
)

// outsideScheduler is one SIMD's copy of a registered wave scheduler.
type outsideScheduler struct {
	*extension.Instance
	listener issueListener // or nil
	shown    rank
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
	s.outside = &outsideScheduler{Instance: in}
	s.outside.listener, _ = in.Model.(issueListener)
}

// issued tells the listener of the instruction that the wave in shown has issued.
func (o *outsideScheduler) issued(at sim.Time, count *sim.Counters) {
	defer o.Leave(at, count)
	o.listener.Issued(&o.shown.Wave)
}

// sortGuarded is sortRanks for a scheduler that may panic, or count where it must not. The waves then keep their order.
func (s *simd) sortGuarded(ranks []rank, order *[scoreboard.MaxWaves]uint8) (ok bool) {
	defer s.outside.Guard()
	counted := s.outside.HasCounted() // in Init
	s.sortRanks(ranks, order)
	if w := &ranks[0].Wave; len(ranks) == 1 && s.before(w, w) {
		s.outside.Refuse("says that a wave goes before itself; Before must be strict, as < is")
	}
	if !counted && s.outside.HasCounted() {
		s.outside.Refuse("counted in Before, which is called any number of times; count in a method Issued(*ext.Wave)")
	}
	return true
}
