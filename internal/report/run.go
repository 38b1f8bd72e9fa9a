package report

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/sim"
)

// FormatVersion is the version of the run directory's layout. Files and columns may be added within a version.
const FormatVersion = 1

// The files that say what a directory holds.
const (
	RunFile   = "run.json"
	SweepFile = "sweep.json"
)

// Status says how far a run came.
type Status string

// The statuses. A run whose process was killed stays Running, until [MarkKilled].
const (
	Running     Status = "running"
	Complete    Status = "complete"
	Failed      Status = "failed"
	TimeLimit   Status = "time-limit"
	Interrupted Status = "interrupted"
)

// Run is the content of run.json.
type Run struct {
	Format  int    `json:"format"`
	Version string `json:"gfxsim_version"`
	Status  Status `json:"status"`
	Error   string `json:"error,omitempty"`
	// Lock names the file on which the process holds flock(2) for as long as it runs.
	Lock string `json:"lock,omitempty"`

	Scenario   string            `json:"scenario,omitempty"`
	Command    []string          `json:"command,omitempty"` // of a program
	Parameters map[string]string `json:"parameters"`
	Mode       string            `json:"mode"`
	TimedOnly  []string          `json:"timed_only,omitempty"` // the dispatches chosen for timing, if not all
	Threads    int               `json:"threads"`
	// Set is the changes to the machine that were asked for, as key=value.
	Set []string `json:"set,omitempty"`
	// IntervalNs is that of timeseries.csv, and TracedLevel that of the address traces.
	IntervalNs  float64 `json:"interval_ns,omitempty"`
	TracedLevel string  `json:"traced_level,omitempty"`
	// Modules are those that `gfxsim build` linked in.
	Modules []linked.Module `json:"modules,omitempty"`
	// Extensions are those that the machine uses.
	Extensions []Extension `json:"extensions,omitempty"`
	// Warnings say what makes the figures less than they seem.
	Warnings []sim.Warning `json:"warnings,omitempty"`
	// NotReproducible repeats the texts of the warnings of that kind.
	NotReproducible []string `json:"not_reproducible,omitempty"`
	// Unsupported names the functions that a program called in vain, so that the run lacks their work.
	Unsupported []string `json:"unsupported,omitempty"`
	// Checks is set under --check.
	Checks *Checks `json:"checks,omitempty"`
	// Processes are those of a program that used the GPU.
	Processes []Process `json:"processes,omitempty"`

	Totals
	Started     time.Time `json:"started"`
	WallSeconds float64   `json:"wall_seconds"`

	// Machine holds every machine key's resolved value.
	Machine map[string]string `json:"machine"`
}

// Process says which program a Process_Id is.
type Process struct {
	ID          int      `json:"id"`
	Command     []string `json:"command"`
	Environment []string `json:"environment,omitempty"` // ROCm's variables that it obeyed
}

// AddProcess lists a process in run.json.
func (w *Writer) AddProcess(p Process) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.run.Processes = append(w.run.Processes, p)
	if p.ID > 1 {
		_ = w.writeRun() // Close writes it again, and reports a failure
	}
}

// Totals sums up a run.
type Totals struct {
	SimulatedNs  int64  `json:"simulated_ns"`
	KernelNs     int64  `json:"kernel_ns"` // of timed dispatches
	Instructions uint64 `json:"instructions"`
	// Untimed says that some dispatch ran with no timing model, so that SimulatedNs measures nothing.
	Untimed bool `json:"untimed,omitempty"`
	// Sampling is set in sampled mode.
	Sampling *Sampling `json:"sampling,omitempty"`
	// Further counts the processes beyond the first that a sweep's point adds up. They share no clock, so there is no SimulatedNs.
	Further int `json:"further_processes,omitempty"`
}

// ProcessDir returns where an earlier release kept the run of the nth of a program's processes, from 1.
func ProcessDir(out string, n int) string {
	if n == 1 {
		return out
	}
	return filepath.Join(out, fmt.Sprint("process-", n))
}

// ReadRun reads a run directory's run.json.
func ReadRun(dir string) (Run, error) {
	path := filepath.Join(dir, RunFile)
	run, err := atomicfile.ReadJSON[Run](path)
	if err != nil {
		return Run{}, err
	}
	run.addStoredWarnings()
	return *run, checkFormat(path, run.Format)
}

func checkFormat(path string, format int) error {
	if format != FormatVersion {
		return fmt.Errorf("%s has format %d, but this gfxsim reads format %d", path, format, FormatVersion)
	}
	return nil
}

// Abandon gives its final status to a run that a killed process left Running. It leaves any other as it is.
func Abandon(dir string, status Status, message string) error {
	run, err := ReadRun(dir)
	if err != nil || run.Status != Running {
		return err
	}
	run.Status = status
	run.Error = message
	run.Lock = ""
	run.WallSeconds = time.Since(run.Started).Seconds()
	return atomicfile.WriteJSON(filepath.Join(dir, RunFile), run)
}
