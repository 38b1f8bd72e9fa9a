//go:build linux

package turns

// doubtTexts say what the shim has seen that the turns cannot order.
var doubtTexts = [...]string{
	"a timer of the program expired, such as that of alarm or of the command timeout. Those count real time, so another run may give other times",
	"threads of GCC's OpenMP make GPU calls, in a program that has them race for work (dynamic schedules, single, sections, critical, locks or tasks). " +
		"Another run may share it out otherwise",
}

// WarnOfDoubts warns of each that is new. The scheduler must be locked, or have quit.
func (s *Scheduler) WarnOfDoubts() {
	if s.engine == nil || s.table.doubts.Load() == s.doubted {
		return
	}
	doubts := s.table.doubts.Load()
	for i, text := range doubtTexts {
		if doubts&^s.doubted&(1<<i) != 0 {
			s.warn(text)
		}
	}
	s.doubted = doubts
}
