package research

import "github.com/gfxsim/gfxsim/ext"

func init() {
	ext.Register("two-level", "groups of waves go by age, and within a group waves take turns", twoLevel{Group: 2})
}

// twoLevel lets one group run ahead to its loads while the next computes, after Narasiman et al. (MICRO 2011).
type twoLevel struct {
	Group    uint64      `yaml:"group" range:"1..16" doc:"waves in a group"`
	Switches ext.Counter `counter:"switches" doc:"times that a SIMD went from one group to another"`

	last uint64 // the group that issued last
}

func (s *twoLevel) groupOf(w *ext.Wave) uint64 { return (w.Arrival - 1) / s.Group }

func (s *twoLevel) Before(a, b *ext.Wave) bool {
	if first, second := s.groupOf(a), s.groupOf(b); first != second {
		return first < second
	}
	return a.LastIssue < b.LastIssue
}

func (s *twoLevel) Issued(w *ext.Wave) {
	if group := s.groupOf(w); group != s.last {
		s.Switches++
		s.last = group
	}
}
