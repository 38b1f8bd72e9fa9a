package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/sim"
)

// Sweep is a sweep's directory, held against other processes until Close.
type Sweep struct {
	// Finished, if set, is called as each point finishes, never twice at once. The error is empty if it completed.
	Finished func(label, failure string)

	runner
	manifest *manifest
	lock     *os.File
	stdin    *stdinCopy // nil for a scenario
	outcomes []*outcome // nil where a point is not finished
}

// Open checks a sweep and starts its directory. If that holds the same sweep already, its finished points are kept.
func Open(ctx context.Context, spec Spec) (*Sweep, error) {
	p, err := newPlan(spec)
	if err == nil {
		err = p.check(ctx)
	}
	if err != nil {
		return nil, err
	}
	s := &Sweep{runner: runner{plan: p, dir: spec.Options.Out, isolate: spec.Isolate}, outcomes: make([]*outcome, p.points)}
	if s.manifest, err = newManifest(p); err != nil {
		return nil, err
	}
	if s.dir == "" {
		name := strings.TrimSuffix(append(slices.Clone(s.Command), s.Scenario)[0], ".star")
		if s.dir, err = session.NewDir(name + "-sweep"); err != nil {
			return nil, err
		}
	}
	if err := s.claim(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sweep) acquire() (err error) {
	if s.lock, err = os.Open(s.dir); err != nil {
		return err
	}
	// Some network file systems have no locks, which is no reason to refuse.
	if errors.Is(syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return fmt.Errorf("another gfxsim is running the sweep in %s", s.dir)
	}
	return nil
}

func (s *Sweep) claim(ctx context.Context) error {
	if err := cmp.Or(os.MkdirAll(s.dir, 0o777), s.acquire()); err != nil {
		return err
	}
	old, err := atomicfile.ReadJSON[manifest](filepath.Join(s.dir, report.SweepFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = s.checkUnused()
	}
	if err == nil && s.scenario == nil {
		s.stdin, err = copyStdin(s.Stdin, s.dir)
	}
	if err == nil && old != nil {
		err = s.resume(ctx, old)
	}
	if err != nil {
		return err
	}
	return s.manifest.write(s.dir)
}

func (s *Sweep) checkUnused() error {
	if err := report.CheckUnused(s.dir); err != nil {
		return err
	}
	for _, name := range []string{"points", slurmDir, stdinFile} {
		if _, err := os.Lstat(filepath.Join(s.dir, name)); err == nil {
			return fmt.Errorf("%s already has an entry named %s, which a sweep needs: choose another --out", s.dir, name)
		}
	}
	return nil
}

// resume takes over the finished points, unless they were made from other inputs.
func (s *Sweep) resume(ctx context.Context, old *manifest) (err error) {
	if err := s.reload(); err != nil {
		return err
	}
	why := cmp.Or(s.manifest.differs(old), s.changedInput())
	if why == "" && s.scenario == nil {
		why, err = s.changedStdin(ctx)
		why = cmp.Or(why, s.changedVariable(old.Environment))
	}
	if why != "" {
		return fmt.Errorf("%s holds a different sweep, which is never overwritten or mixed with another: %s. Choose another --out", s.dir, why)
	}
	// A job that is still running has the old environment.
	s.manifest.Environment = old.Environment
	return err
}

// begin gives the points that are about to run this process's environment and standard input.
// It calls stop if the input later turns out not to fit.
func (s *Sweep) begin(stop func(error)) error {
	if s.scenario != nil {
		return nil
	}
	s.manifest.Environment = currentEnvironment()
	return cmp.Or(s.manifest.write(s.dir), s.stdin.publish(s.dir, stop))
}

// reload reads the outcomes that are not yet known.
func (s *Sweep) reload() error {
	for _, point := range s.pending() {
		o, err := s.outcome(point)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		s.finish(point, o)
	}
	return nil
}

func (s *Sweep) finish(point int, o *outcome) {
	s.outcomes[point] = o
	s.warnings.print(s.label(point), o.Warnings)
	if s.Finished != nil {
		s.Finished(s.label(point), o.Error)
	}
}

// changedInput names a file that a complete point read and that is now different, or returns "".
func (s *Sweep) changedInput() string {
	for _, o := range s.outcomes {
		if o == nil || o.Status != report.Complete {
			continue
		}
		for _, path := range slices.Sorted(maps.Keys(o.Inputs)) {
			switch was, is := o.Inputs[path], s.digests.of(path); {
			case path == stdinInput || was == is:
			case was == absent:
				return path + " exists now, and did not"
			default:
				return path + " has changed"
			}
		}
	}
	return ""
}

// checkOneInput refuses to merge points that read different versions of a file, as tasks that start hours apart may.
func (s *Sweep) checkOneInput() error {
	seen := map[string]string{}
	for _, o := range s.outcomes {
		if o == nil || o.Status != report.Complete {
			continue
		}
		for path, digest := range o.Inputs {
			if other, known := seen[path]; known && other != digest {
				return fmt.Errorf("%s changed while the sweep ran, so its points are not merged", path)
			}
			seen[path] = digest
		}
	}
	return nil
}

func (s *Sweep) pending() (points []int) {
	for i, o := range s.outcomes {
		if o == nil {
			points = append(points, i)
		}
	}
	return points
}

// Dir returns the sweep's directory.
func (s *Sweep) Dir() string { return s.dir }

// Tally counts a sweep's points.
type Tally struct{ Complete, Failed, Pending int }

// Tally counts the points as they stand.
func (s *Sweep) Tally() (t Tally) {
	for _, o := range s.outcomes {
		switch {
		case o == nil:
			t.Pending++
		case o.Status == report.Complete:
			t.Complete++
		default:
			t.Failed++
		}
	}
	return t
}

// RetryFailed makes the failed points pending again.
func (s *Sweep) RetryFailed() error {
	for i, o := range s.outcomes {
		if o != nil && o.Status != report.Complete {
			if err := os.Remove(filepath.Join(s.dir, s.pointDir(i), outcomeFile)); err != nil {
				return err
			}
			s.outcomes[i] = nil
		}
	}
	return nil
}

// RunLocal runs the pending points, so many at once (0 fills the host's cores), and merges.
// A point that fails is recorded and stops nothing; see Tally.
func (s *Sweep) RunLocal(ctx context.Context, jobs int) error {
	if job, err := s.activeJob(ctx); err != nil || job != nil {
		return cmp.Or(err, fmt.Errorf("job %v is still running this sweep under Slurm: add --slurm to wait for it, or scancel it", job))
	}
	if err := s.prepare(ctx); err != nil {
		return err
	}
	if jobs <= 0 {
		jobs = max(runtime.GOMAXPROCS(0)/max(s.Options.Threads, 1), 1)
	}
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := s.begin(stop); err != nil {
		return err
	}
	pending := s.pending()
	queue := make(chan int, len(pending))
	for _, point := range pending {
		queue <- point
	}
	close(queue)

	var finishing sync.Mutex
	var workers sync.WaitGroup
	for range min(jobs, len(pending)) {
		workers.Go(func() {
			for point := range queue {
				if running.Err() != nil {
					return
				}
				o, err := s.run(running, point)
				if err != nil {
					stop(err)
					return
				}
				finishing.Lock()
				s.finish(point, o)
				finishing.Unlock()
			}
		})
	}
	workers.Wait()
	switch {
	case s.Tally().Pending == 0:
		return s.merge(nil)
	case ctx.Err() != nil:
		return s.merge(sim.ErrInterrupted)
	}
	return s.merge(context.Cause(running))
}

// merge writes the merged tables and the sweep's status. The cause is why it stopped early, if it did.
func (s *Sweep) merge(cause error) error {
	points := make([]report.Point, s.points)
	for i, o := range s.outcomes {
		points[i] = report.Point{Dir: s.pointDir(i), Values: s.values(i)}
		if p := &points[i]; o != nil {
			p.Status, p.Error = o.Status, o.Error
			p.Totals, p.Warnings = o.Totals, o.Warnings
		}
	}
	err := s.checkOneInput()
	if err == nil {
		err = report.Merge(s.dir, s.keys(), points)
	}
	switch t := s.Tally(); {
	case t.Pending > 0:
		s.manifest.Status = report.Interrupted
	case t.Failed > 0 || err != nil:
		s.manifest.Status = report.Failed
	default:
		s.manifest.Status = report.Complete
	}
	if err = cmp.Or(cause, err, s.manifest.write(s.dir)); err != nil {
		return &session.Failure{Err: err}
	}
	return nil
}

// Close lets another process open the directory.
func (s *Sweep) Close() {
	if s.stdin != nil {
		_ = os.Remove(s.stdin.path) // it is there only if it was never published
	}
	if s.lock != nil {
		_ = s.lock.Close() // it was only read
	}
}
