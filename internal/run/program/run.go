package program

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
)

// Program is one run of a program.
type Program struct {
	Command  []string // the program, found as a shell would, and its arguments
	Settings session.Settings
	Library  Library
	Quiet    bool // print no summary
	// NoteReads fills the Outcome's Reads.
	NoteReads bool

	// A nil stream is the null device.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// KilledBySignal plus a signal's number is the status that a shell gives a program that it killed.
const KilledBySignal = 128

// Outcome is how a program ended.
type Outcome struct {
	Status int // its exit status, or KilledBySignal plus a signal
	// Dir is the run directory. It is empty if the program made no GPU call.
	Dir   string
	Run   report.Run // its run.json
	Reads Reads
}

// Check refuses a run that could not start. It needs no Library, so it can come before building one.
func (p Program) Check() error {
	if len(p.Command) == 0 {
		return errors.New("no program is named")
	}
	if _, err := exec.LookPath(p.Command[0]); err != nil {
		if _, here := exec.LookPath("./" + p.Command[0]); here == nil {
			return fmt.Errorf("%s is not on PATH; write ./%[1]s for the one in this directory", p.Command[0])
		}
		return fmt.Errorf("cannot run %s: %w", p.Command[0], cmp.Or(errors.Unwrap(err), err))
	}
	_, _, err := Request{Settings: p.Settings}.resolve(os.Getenv)
	if err == nil && p.Settings.Out != "" {
		err = report.CheckUnused(p.Settings.Out)
	}
	return cmp.Or(p.Settings.Check(), err)
}

// Run runs the program to its end, and interrupts it when ctx is done. Its own failure is in the Outcome, not an error.
func (p Program) Run(ctx context.Context) (o Outcome, err error) {
	if err := p.Check(); err != nil {
		return o, err
	}
	r := Request{Settings: p.Settings, Quiet: p.Quiet}
	scratch, err := os.MkdirTemp("", "gfxsim-exec-")
	if err != nil {
		return o, err
	}
	defer os.RemoveAll(scratch)
	r.Scratch = scratch
	outOfMemory := filepath.Join(scratch, "out-of-memory") // the shim makes it when it is refused memory
	o.Dir = r.Out
	if o.Dir == "" {
		o.Dir, err = session.NewDir(p.Command[0])
		defer func() { _, _ = os.Remove(r.Out), os.Remove(session.DefaultOut) }() // each only if empty
	} else {
		err = os.MkdirAll(o.Dir, 0o777)
	}
	if err != nil {
		return o, err
	}
	// The program may change its directory.
	if r.Out, err = filepath.Abs(o.Dir); err != nil {
		return o, err
	}
	if _, statErr := os.Stat(r.Machine); statErr == nil && !slices.Contains(machine.Presets(), r.Machine) {
		r.Machine, _ = filepath.Abs(r.Machine) // it has just worked
	}
	var opened openLog
	if p.NoteReads {
		if opened, err = newOpenLog(); err != nil {
			return o, err
		}
		defer func() { o.Reads = opened.reads(p.Library) }()
	}
	cmd, err := p.command(ctx, r, opened, outOfMemory)
	if err != nil {
		return o, err
	}
	usedGPU, err := p.supervise(ctx, r, cmd)
	if err != nil {
		return o, err
	}
	o.Status = cmd.ProcessState.ExitCode()
	status, why := report.Failed, howItEnded(cmd.ProcessState)
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		o.Status = KilledBySignal + int(wait.Signal())
	} else {
		why += " without running its exit handlers"
	}
	if ctx.Err() != nil {
		status = report.Interrupted
	}
	if os.Remove(outOfMemory) == nil {
		_ = report.Abandon(r.Out, report.Failed, oom.Error{}.Error()) // there is already a better error to report
		return o, oom.Error{}
	}
	if !usedGPU {
		o.Dir = ""
		return o, nil
	}
	if o.Run, err = p.conclude(r.Out, status, why); err != nil && o.Status == 0 {
		return o, &session.Failure{Err: err}
	}
	if found := o.Run.Checks.Err(r.Out); found != nil && o.Status == 0 {
		return o, &session.Failure{Err: found}
	}
	if o.Status == 0 && o.Run.Status == report.Interrupted { // the command had left processes running
		o.Status = KilledBySignal + int(syscall.SIGINT)
	}
	return o, nil
}

const outOfMemoryVariable = "GFXSIM_OUT_OF_MEMORY"

func howItEnded(state *os.ProcessState) string {
	if wait, ok := state.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return "the program was killed by a signal: " + wait.Signal().String()
	}
	return fmt.Sprint("the program ended with status ", state.ExitCode())
}

// conclude gives a status to the run if it has none, and returns an error if its results could not be written.
func (p Program) conclude(dir string, status report.Status, why string) (report.Run, error) {
	run, err := report.ReadRun(dir)
	switch {
	case errors.Is(err, os.ErrNotExist): // the program has said why
		return run, errors.New("the simulation did not start")
	case err != nil:
		return run, fmt.Errorf("the simulation did not start: %w", err)
	case run.Status != report.Running:
		return run, nil
	}
	if p.Stderr != nil {
		_, _ = fmt.Fprintf(p.Stderr, "gfxsim: %s; the results in %s are incomplete\n", why, dir)
	}
	run.Status, run.Error = status, why
	return run, report.Abandon(dir, status, why)
}

func (p Program) command(ctx context.Context, r Request, opened openLog, outOfMemory string) (*exec.Cmd, error) {
	request, err := json.Marshal(r)
	if err != nil {
		return nil, err
	}
	loading, err := p.Library.environment(r.HIP == session.System)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	cmd.Stdin = p.Stdin
	cmd.Stdout = p.Stdout
	cmd.Stderr = p.Stderr
	cmd.Env = slices.Concat(waitingPolitely, os.Environ(), loading, []string{requestVariable + "=" + string(request)})
	cmd.Env = append(cmd.Env, outOfMemoryVariable+"="+outOfMemory)
	if opened != "" {
		cmd.Env = append(cmd.Env, openLogVariable+"="+string(opened))
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd, nil
}

// waitingPolitely makes common libraries sleep or yield where they would spin, since a spin holds simulated time still.
// It also keeps Open MPI on this host, whose cores do not limit the ranks. The user's own variables win.
var waitingPolitely = []string{
	"GOMP_SPINCOUNT=1000", "KMP_BLOCKTIME=0", "OPENBLAS_THREAD_TIMEOUT=4",
	"OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_rmaps_base_oversubscribe=1", "OMPI_MCA_hwloc_base_binding_policy=none",
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_plm=isolated",
	"OMPI_MCA_mtl=^ofi,psm,psm2", "OMPI_MCA_osc=sm,pt2pt", "HWLOC_COMPONENTS=-opencl,-gl", // or a launcher would make the first GPU call
}

// environment makes the loader prefer the library to any that is installed, and hides other OpenCL drivers, unless
// the program is to keep its own. It has ROCr load the library as a tool.
func (l Library) environment(keepsOwn bool) (variables []string, err error) {
	path := l.Path()
	if keepsOwn {
		path, err = l.withoutHIP()
	} else {
		variables = []string{"OCL_ICD_VENDORS=" + string(l) + "/", "OCL_ICD_FILENAMES="}
	}
	dir, name := filepath.Split(path)
	if strings.Contains(path, " ") { // which would split it; the search path then finds it
		path = name
	}
	prepend := func(variable, value, separator string) string {
		return variable + "=" + strings.TrimSuffix(value+separator+os.Getenv(variable), separator)
	}
	return append(variables, prepend("LD_PRELOAD", path, ":"), prepend("LD_LIBRARY_PATH", filepath.Clean(dir), ":"),
		prepend("HSA_TOOLS_LIB", name, " "), "HSA_TOOLS_ROCPROFILER_V1_TOOLS=1"), err
}
