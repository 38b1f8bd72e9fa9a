//go:build linux

package turns

import (
	"sync/atomic"
	"time"
)

// spinner waits for another process without sleeping, which saves two switches if that one has a processor of its own.
// On a busy host it has not, so each spin that fails doubles the number of waits that go without. This decides nothing.
type spinner struct {
	skips, penalty atomic.Int32
}

const (
	longestSpin = 15 * time.Microsecond // about what the switches cost
	mostSkips   = 256
)

// spin reports whether it saw a condition hold.
func (s *spinner) spin(holds func() bool) bool {
	if s.skips.Add(-1) >= 0 {
		return false
	}
	for end := time.Since(began) + longestSpin; time.Since(began) < end; {
		if holds() {
			s.skips.Store(0)
			s.penalty.Store(s.penalty.Load() / 2)
			return true
		}
	}
	s.skips.Store(s.penalty.Load())
	s.penalty.Store(min(2*s.penalty.Load()+1, mostSkips))
	return false
}
