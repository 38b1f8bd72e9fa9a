package sweep

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/report"
)

// MergeKilled merges the finished points of a sweep that was killed before it could. It runs nothing and needs
// none of the sweep's inputs, so any later gfxsim can do it. It leaves every other directory as it is.
func MergeKilled(dir string) error {
	s := &Sweep{runner: runner{dir: dir}}
	defer s.Close()
	path := filepath.Join(dir, report.SweepFile)
	if _, err := os.Stat(path); err != nil || s.acquire() != nil { // it is no sweep, or is still running
		return nil
	}
	m, err := atomicfile.ReadJSON[manifest](path)
	if err != nil || m.Status != report.Running || m.Format != report.FormatVersion {
		return err
	}
	s.manifest, s.plan = m, &plan{Spec: m.Spec, points: 1}
	for _, a := range m.Axes {
		s.points *= len(a.Values)
		if s.points > maxPoints {
			return fmt.Errorf("%s: %w", dir, errTooMany)
		}
	}
	s.outcomes = make([]*outcome, s.points)
	if err := s.reload(); err != nil {
		return err
	}
	return s.merge(nil)
}
