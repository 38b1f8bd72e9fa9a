package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/internal/base/version"
	"github.com/gfxsim/gfxsim/sim"
)

// flushPeriod bounds, in host time, what is lost if the process is killed.
const flushPeriod = 200 * time.Millisecond

// Writer writes a run directory. Its methods may be called from any goroutine.
type Writer struct {
	mu       sync.Mutex
	dir      string
	madeDir  bool
	run      Run
	hardware Hardware
	files    [numTables]*file
	timer    *time.Timer
	onError  func()
	closed   bool
	lock     *os.File // or nil

	open            []*file // all files
	counters        []counter
	extensionTotals []*ExtensionCounter

	series    timeSeries
	timeline  timeline
	transfers transferOrder
	results   resultColumns
	kernels   kernelSet
	tenants   tenantSet
	shortcuts shortcuts
	sources   sources
	checked   []sim.Finding
	summary   Summary
	scratch   [2]row
}

// Create starts a run in dir, which is made if it is absent. It refuses a directory that holds another run's files.
// Of run, the caller fills in what was asked for; Create and Close fill in the rest.
func Create(dir string, run Run, hardware Hardware) (*Writer, error) {
	if err := CheckUnused(dir); err != nil {
		return nil, err
	}
	_, err := os.Stat(dir)
	w := &Writer{dir: dir, madeDir: err != nil, run: run, hardware: hardware}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, &WriteError{err}
	}
	w.counters, w.extensionTotals = withExtensions(&w.run), w.run.extensionCounters()
	w.run.Format = FormatVersion
	w.run.Version = version.String()
	w.run.Modules = linked.Modules()
	w.run.Status = Running
	w.run.Started = time.Now()
	if err := w.createFiles(); err != nil {
		w.removeFiles()
		return nil, &WriteError{err}
	}
	w.timeline.file = w.files[traceJSON]
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(flushPeriod, w.Flush)
	return w, nil
}

// CheckUnused returns an error if writing a run or a sweep in dir would overwrite anything.
func CheckUnused(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot use %s for results: %w", dir, err)
	}
	for _, e := range entries {
		if name := e.Name(); name == RunFile || name == SweepFile || name == PointsFile || name == estimatesTable.name || name == waveTimeline.name || name == checksTable.name || slices.ContainsFunc(slices.Concat(tables[:], occasionalTables), func(t table) bool { return t.name == name }) {
			return fmt.Errorf("%s already holds results (%s), which are never overwritten: choose another --out, or remove it", dir, name)
		}
	}
	return nil
}

func (w *Writer) createFiles() (err error) {
	for i, t := range tables {
		head, tail := header(strings.Split(t.columns, ",")), ""
		switch tableID(i) {
		case traceJSON:
			head, tail = row(timelineHead), timelineTail
		case agentInfo:
			head = w.hardware.agents(head)
		}
		if w.files[i], err = createFile(filepath.Join(w.dir, t.name), head, tail); err != nil {
			return err
		}
		w.open = append(w.open, w.files[i])
	}
	if w.run.IntervalNs > 0 {
		head := header(strings.Split(seriesTable.columns, ","))
		if w.series.file, err = createFile(filepath.Join(w.dir, seriesTable.name), head, ""); err != nil {
			return err
		}
		w.open = append(w.open, w.series.file)
	}
	w.takeLock()
	return cmp.Or(w.err(), w.writeRun())
}

func (w *Writer) writeRun() error {
	if w.run.Parameters == nil {
		w.run.Parameters = map[string]string{}
	}
	return atomicfile.WriteJSON(filepath.Join(w.dir, RunFile), w.run)
}

// Record adds something that happened. Attach it with engine.Observe(sim.Observer(w.Record)).
func (w *Writer) Record(record sim.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	switch r := record.(type) {
	case *sim.APICall:
		w.apiCall(r)
	case *sim.Dispatch:
		w.dispatch(r)
	case *sim.Copy:
		w.copy(r)
	case *sim.Transfer:
		w.transfer(r)
	case *sim.Preemption:
		w.preemption(r)
	case *sim.Migration:
		w.migration(r)
	case *sim.Shortcut:
		w.shortcuts.add(r)
	case *sim.Sample:
		w.sample(r)
	case *sim.Profile:
		w.profile(r)
	case *sim.Finding:
		w.finding(r)
	case *sim.Warning:
		w.warning(*r)
	}
}

// SetParameter records the value that a scenario's parameter took.
func (w *Writer) SetParameter(name, value string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.run.Parameters[name] = value
}

// Flush writes all that is buffered. The writer also does so several times a second.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	w.transfers.drain(w.files[transfersCSV], 0)
	for _, f := range w.open {
		f.flush()
	}
	if w.err() == nil {
		w.timer.Reset(flushPeriod)
	} else if w.onError != nil {
		w.onError()
	}
}

// OnError has stop called, from any goroutine, soon after a write fails, so that the run does not go on in vain.
func (w *Writer) OnError(stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.onError = stop
}

func (w *Writer) err() error {
	for _, f := range w.open {
		if f.err != nil {
			return f.err
		}
	}
	return nil
}

// Close ends the run at a simulated time and a count of instructions. The cause is nil if the run completed.
// If any write failed, run.json says that the run did, and Close returns why.
func (w *Writer) Close(now sim.Time, instructions uint64, cause error) (Summary, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return w.summary, nil
	}
	w.closed = true
	w.timer.Stop()
	w.transfers.finish(w.files[transfersCSV])
	w.summary.Kernels = w.kernels.sorted()
	w.kernelTables(w.summary.Kernels)
	w.tenantTable()
	w.run.KernelNs, w.run.Instructions = totalOf(w.summary.Kernels), instructions
	w.closeSeries(now)
	err := cmp.Or(w.closeEstimates(w.summary.Kernels), w.closeExtensions(), w.closeSources())
	for _, f := range w.open {
		err = cmp.Or(err, f.close())
	}
	err = cmp.Or(err, w.writeChecks())
	cause = cmp.Or(cause, w.run.Checks.Err(w.dir))
	if err != nil {
		err = &WriteError{err}
		cause = err
	}
	defer w.dropLock()
	w.run.Status, w.run.Lock = statusOf(cause), ""
	if cause != nil {
		w.run.Error = cause.Error()
	}
	w.run.SimulatedNs, w.run.WallSeconds = now.Nanoseconds(), time.Since(w.run.Started).Seconds()
	w.summary.Run = w.run
	w.summary.Dir = w.dir
	w.summary.Hardware = w.hardware
	if runErr := w.writeRun(); err == nil && runErr != nil {
		err = &WriteError{runErr}
	}
	return w.summary, err
}

// WriteError says that results could not be written, as when the disk is full.
type WriteError struct{ Err error }

func (e *WriteError) Error() string { return "cannot write the results: " + e.Err.Error() }
func (e *WriteError) Unwrap() error { return e.Err }

func statusOf(cause error) Status {
	switch {
	case cause == nil:
		return Complete
	case errors.Is(cause, sim.ErrInterrupted):
		return Interrupted
	case errors.Is(cause, sim.ErrTimeLimit):
		return TimeLimit
	}
	return Failed
}

// DiscardIfEmpty ends a run that has neither run a kernel nor given a result, and removes what
// Create made, so that a refused input does not use up the directory. It reports whether it did.
func (w *Writer) DiscardIfEmpty() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed || len(w.kernels.list) > 0 || w.summary.ResultRows > 0 {
		return false
	}
	w.closed = true
	w.timer.Stop()
	_ = os.Remove(filepath.Join(w.dir, RunFile))
	w.removeFiles()
	return true
}

// removeFiles does its best: there is already a better error to report.
func (w *Writer) removeFiles() {
	w.dropLock()
	for _, f := range w.open {
		_ = f.os.Close()
		_ = os.Remove(f.os.Name())
	}
	if w.madeDir {
		_ = os.Remove(w.dir)
	}
}
