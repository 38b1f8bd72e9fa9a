package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// Files that a point has besides its run's.
const (
	outcomeFile = "point.json"
	outputFile  = "output.txt"
)

// outcome is the content of point.json.
type outcome struct {
	Status report.Status `json:"status"`
	Error  string        `json:"error,omitempty"`
	report.Totals
	// Warnings is nil only if an earlier gfxsim ran the point.
	Warnings []sim.Warning `json:"warnings"`
	// Inputs holds a hash of each file that the point read, and nothing for one that it did not find.
	Inputs map[string]string `json:"inputs,omitempty"`
	// Variables names those of the environment that a program asked for.
	Variables []string `json:"variables,omitempty"`
}

// runner runs the points of a sweep.
type runner struct {
	*plan
	dir     string
	digests digests
	library program.Library
	// isolate gives each point of a scenario a process of its own, so that one that runs out of memory takes no other with it.
	isolate  bool
	warnings warningLog
}

func (r *runner) outcome(point int) (*outcome, error) {
	dir := filepath.Join(r.dir, r.pointDir(point))
	o, err := atomicfile.ReadJSON[outcome](filepath.Join(dir, outcomeFile))
	if err == nil && o.Warnings == nil {
		o.Warnings = report.ReadWarnings(dir)
	}
	return o, err
}

// run runs a point afresh and records its outcome. An error means that the point is not finished.
func (r *runner) run(ctx context.Context, point int) (*outcome, error) {
	o, command := r.point(point)
	o.Out = filepath.Join(r.dir, r.pointDir(point))
	if err := cmp.Or(os.RemoveAll(o.Out), os.MkdirAll(o.Out, 0o777)); err != nil {
		return nil, err
	}
	result := &outcome{Inputs: map[string]string{}}
	defer r.followWarnings(point)()
	var run report.Run
	var err error
	switch {
	case r.scenario == nil:
		run, err = r.runProgram(ctx, o.Settings, command, result)
	case r.isolate:
		var status int
		status, err = oom.RunChild(ctx, PointCommand, r.dir, strconv.Itoa(point))
		if err == nil {
			return r.outcomeOfChild(point, status)
		}
	default:
		run, err = r.runScenario(ctx, o, result.Inputs)
	}
	if _, unwritten := errors.AsType[*report.WriteError](err); unwritten {
		return nil, err
	}
	if err != nil && ctx.Err() != nil || errors.Is(err, sim.ErrInterrupted) {
		return nil, sim.ErrInterrupted
	}
	if err != nil { // it may have died, and left them only in run.json
		run.Warnings = report.ReadWarnings(o.Out)
	}
	result.Status, result.Totals = report.Complete, run.Totals
	result.Warnings = append([]sim.Warning{}, run.Warnings...)
	if err != nil {
		result.Status, result.Error = report.Failed, err.Error()
		if run.Status == report.TimeLimit {
			result.Status = run.Status
		}
	}
	return result, atomicfile.WriteJSON(filepath.Join(o.Out, outcomeFile), result)
}

// PointCommand is the subcommand that calls RunPoint with its two arguments.
const PointCommand = "sweep-point"

// RunPoint runs one point of a sweep that the parent process holds.
func RunPoint(ctx context.Context, dir string, point int) error {
	r, err := attach(ctx, dir)
	if err != nil {
		return err
	}
	if point < 0 || point >= r.points {
		return fmt.Errorf("there is no point %d; the sweep has %d", point, r.points)
	}
	_, err = r.run(ctx, point)
	return err
}

func (r *runner) outcomeOfChild(point, status int) (*outcome, error) {
	switch status {
	case 0:
		return r.outcome(point)
	case session.ExitInterrupted:
		return nil, sim.ErrInterrupted
	}
	return nil, fmt.Errorf("the process of %s ended with status %d", r.label(point), status)
}

// attach returns a runner for a sweep that another process has opened.
func attach(ctx context.Context, dir string) (*runner, error) {
	opened, err := atomicfile.ReadJSON[manifest](filepath.Join(dir, report.SweepFile))
	if err != nil {
		return nil, err
	}
	p, err := newPlan(opened.Spec)
	if err != nil {
		return nil, err
	}
	now, err := newManifest(p)
	if err != nil {
		return nil, err
	}
	if why := now.differs(opened); why != "" {
		return nil, fmt.Errorf("the sweep is not as it was submitted: %s", why)
	}
	r := &runner{plan: p, dir: dir}
	return r, r.prepare(ctx)
}

func (r *runner) runScenario(ctx context.Context, o scenarios.Options, inputs map[string]string) (run report.Run, err error) {
	defer session.Recover(&err)
	output := &lazyFile{path: filepath.Join(o.Out, outputFile)}
	defer output.close()
	o.Stdout = output
	o.Stderr = output
	o.Progress = nil
	o.Opened = func(path string) { inputs[path] = r.digests.of(path) }
	summary, err := r.scenario.Run(ctx, o)
	return summary.Run, err
}

// prepare finds the library that programs need, and builds it if it is not there.
func (r *runner) prepare(ctx context.Context) (err error) {
	if r.scenario == nil {
		r.library, err = program.FindLibrary(ctx, gfxsim.Source, os.Stderr)
	}
	return err
}

// lazyFile is created when first written, since most points print nothing.
type lazyFile struct {
	path string
	once sync.Once
	file *os.File
	err  error
}

func (f *lazyFile) Write(data []byte) (int, error) {
	f.once.Do(func() { f.file, f.err = os.Create(f.path) })
	if f.err != nil {
		return 0, f.err
	}
	return f.file.Write(data)
}

func (f *lazyFile) close() {
	if f.file != nil {
		_ = f.file.Close() // it holds only what the point printed
	}
}
