package sweep

import (
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/sim"
)

const (
	// maxPrintedWarnings bounds what a sweep prints. points.csv has them all.
	maxPrintedWarnings = 50
	// warningPeriod is how often a running point's run.json is read for warnings.
	warningPeriod = 500 * time.Millisecond
)

// warningLog prints each warning of a sweep once, with the first point that had it.
type warningLog struct {
	mutex   sync.Mutex
	out     io.Writer // nil prints nothing
	printed map[sim.Warning]bool
}

func (l *warningLog) print(label string, warnings []sim.Warning) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, w := range warnings {
		if l.out == nil || l.printed[w] || len(l.printed) > maxPrintedWarnings {
			continue
		}
		line := fmt.Sprintf("%v (first at %s)", w, label)
		if len(l.printed) == maxPrintedWarnings {
			line = "gfxsim: further warnings are only in " + report.PointsFile
		}
		l.printed[w] = true
		_, _ = fmt.Fprintln(l.out, line) // points.csv still has it
	}
}

// PrintWarnings prints the warnings of the finished points, and from then on those of others as they happen.
func (s *Sweep) PrintWarnings(out io.Writer) {
	s.warnings.out, s.warnings.printed = out, map[sim.Warning]bool{}
	for point, o := range s.outcomes {
		if o != nil {
			s.warnings.print(s.label(point), o.Warnings)
		}
	}
}

// followWarnings prints a point's warnings while it runs, until the returned function is called.
func (r *runner) followWarnings(point int) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(warningPeriod):
				r.warnings.print(r.label(point), report.ReadWarnings(filepath.Join(r.dir, r.pointDir(point))))
			}
		}
	}()
	return func() { close(done) }
}
