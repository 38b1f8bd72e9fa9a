package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/report"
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
	// Inputs holds the SHA-256 of each file that the point read.
	Inputs map[string]string `json:"inputs,omitempty"`
}

// runner runs the points of a sweep.
type runner struct {
	*plan
	dir     string
	digests digests
	library program.Library
}

func (r *runner) outcome(point int) (*outcome, error) {
	return atomicfile.ReadJSON[outcome](filepath.Join(r.dir, r.pointDir(point), outcomeFile))
}

// run runs a point afresh and records its outcome. An error means that the point is not finished.
func (r *runner) run(ctx context.Context, point int) (*outcome, error) {
	o, command := r.point(point)
	o.Out = filepath.Join(r.dir, r.pointDir(point))
	if err := cmp.Or(os.RemoveAll(o.Out), os.MkdirAll(o.Out, 0o777)); err != nil {
		return nil, err
	}
	result := &outcome{Inputs: map[string]string{}}
	var run report.Run
	var err error
	if r.scenario != nil {
		run, err = r.runScenario(ctx, o, result.Inputs)
	} else {
		run, err = r.runProgram(ctx, o.Settings, command, result.Inputs)
	}
	if _, unwritten := errors.AsType[*report.WriteError](err); unwritten {
		return nil, err
	}
	if err != nil && ctx.Err() != nil || errors.Is(err, sim.ErrInterrupted) {
		return nil, sim.ErrInterrupted
	}
	result.Status, result.Totals = report.Complete, run.Totals
	if err != nil {
		if result.Status, result.Error = report.Failed, err.Error(); run.Status == report.TimeLimit {
			result.Status = run.Status
		}
	}
	return result, atomicfile.WriteJSON(filepath.Join(o.Out, outcomeFile), result)
}

func (r *runner) runScenario(ctx context.Context, o scenarios.Options, inputs map[string]string) (run report.Run, err error) {
	defer session.Recover(&err)
	output := &lazyFile{path: filepath.Join(o.Out, outputFile)}
	defer output.close()
	o.Stdout, o.Stderr, o.Progress = output, output, nil
	o.Opened = func(path string) { inputs[path] = r.digests.of(path) }
	summary, err := r.scenario.Run(ctx, o)
	return summary.Run, err
}

// runProgram takes as inputs the program, and the files that it reads or has as arguments, and leaves unchanged.
func (r *runner) runProgram(ctx context.Context, s session.Settings, command []string, inputs map[string]string) (report.Run, error) {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return report.Run{}, err
	}
	here, err := syscall.Getwd() // unlike os.Getwd it has no links, like the program's own
	if err != nil {
		return report.Run{}, err
	}
	began := time.Now()
	opened := func(name string) {
		name = strings.TrimPrefix(name, here+"/") // so that the study can be moved
		// A time in the future is that of a file server whose clock is ahead.
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && (info.ModTime().Before(began) || info.ModTime().After(time.Now())) {
			inputs[name] = r.digests.of(name)
		}
	}
	defer func() {
		for _, name := range append([]string{path}, command[1:]...) {
			opened(name)
		}
	}()
	output, err := os.Create(filepath.Join(s.Out, outputFile))
	if err != nil {
		return report.Run{}, err
	}
	defer output.Close()
	ended, err := program.Program{Command: command, Settings: s, Library: r.library, Quiet: true, Stdout: output, Stderr: output, Opened: opened}.Run(ctx)
	if err != nil {
		return report.Run{}, err
	}
	run := together(ended.Runs)
	switch signal := syscall.Signal(ended.Status - 128); {
	case run.Status == report.Interrupted || signal == syscall.SIGINT || signal == syscall.SIGTERM:
		err = sim.ErrInterrupted // the signal may reach the program before it reaches us
	case run.Error != "" || ended.Status != 0:
		printed, _ := filepath.Rel(r.dir, output.Name()) // it is within
		err = fmt.Errorf("%s; see %s", cmp.Or(run.Error, fmt.Sprint("the program ended with status ", ended.Status)), printed)
	case ended.Dir == "":
		err = errors.New("the program made no GPU call")
	}
	return run, err
}

// together adds up the runs of a program's processes, and takes the status of the first that is not complete.
func together(runs []report.Run) (all report.Run) {
	for i, run := range runs {
		all.KernelNs, all.Instructions = all.KernelNs+run.KernelNs, all.Instructions+run.Instructions
		all.Untimed, all.Further = all.Untimed || run.Untimed, i
		if i == 0 || all.Status == report.Complete {
			all.Status, all.Error = run.Status, run.Error
		}
	}
	if len(runs) == 1 {
		all.SimulatedNs = runs[0].SimulatedNs
	}
	return all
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
	if f.once.Do(func() { f.file, f.err = os.Create(f.path) }); f.err != nil {
		return 0, f.err
	}
	return f.file.Write(data)
}

func (f *lazyFile) close() {
	if f.file != nil {
		_ = f.file.Close() // it holds only what the point printed
	}
}
