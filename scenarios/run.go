package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios/internal/script"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
	"github.com/gfxsim/gfxsim/sim"
)

// Settings are what the flags that all runs share ask for: the machine, the mode, the run directory.
type Settings = session.Settings

// Options says how to run a scenario. The zero value is the default.
type Options struct {
	Settings
	// Params holds parameters' values, as a user would type them.
	Params map[string]string `json:"params,omitempty"`
	// MaxSteps limits a script's own computing; 0 is the default limit.
	MaxSteps uint64 `json:"max_steps,omitempty"`

	// Stdout takes what the script and its kernels print, and Stderr diagnostics. They default to the process's.
	Stdout io.Writer `json:"-"`
	Stderr io.Writer `json:"-"`
	// Progress, if set, is a terminal that shows how a long run is going.
	Progress io.Writer `json:"-"`
	// Hooks are attached to every component, and receive each sim.Record.
	Hooks []akita.Hook `json:"-"`
	// Opened, if set, is told of each file that a script reads, that a source of its includes, or that the machine is read from.
	Opened func(path string) `json:"-"`
}

// ExitStatus returns 0 for nil, 1 if a check failed, the GPU faulted or the time
// limit was reached, 2 for bad input, and 130 if the run was interrupted.
func ExitStatus(err error) int { return session.ExitStatus(err) }

// Run runs the scenario and writes its run directory. Ending ctx interrupts it and keeps the results so far.
// The summary's Dir is empty if the input was refused before anything ran.
func (s *Scenario) Run(ctx context.Context, o Options) (report.Summary, error) {
	if err := cmp.Or(o.Check(), s.CheckParams(o.Params)); err != nil {
		return report.Summary{}, err
	}
	progress := &session.Progress{Terminal: o.Progress}
	o.Stdout, o.Stderr = progress.Above(cmp.Or[io.Writer](o.Stdout, os.Stdout)), progress.Above(cmp.Or[io.Writer](o.Stderr, os.Stderr))
	var started *session.Session
	start := func(preferredMachine string, preferred []string) (*session.Session, error) {
		config, err := s.configure(o, preferredMachine, preferred)
		if err != nil {
			return nil, err
		}
		if o.Opened != nil {
			for _, path := range machine.Files(cmp.Or(o.Machine, preferredMachine)) {
				o.Opened(path)
			}
		}
		// A failed call ends a scenario, unless the script expects it.
		process := hip.Options{Stdout: o.Stdout, Log: o.Stderr, ErrorsChecked: true}
		subject := session.Subject{Scenario: s.Name, OwnTimers: s.script != nil, Process: process, Progress: progress}
		if started, err = session.Open(ctx, config, o.Settings, subject); err != nil {
			return nil, err
		}
		for _, hook := range o.Hooks {
			started.Node.Engine.Observe(hook)
		}
		return started, nil
	}

	var release func()
	var err error
	if s.workload != nil {
		release, err = s.runWorkload(o.Params, start)
	} else {
		release, err = s.script.Run(ctx, script.Host{Params: o.Params, MaxSteps: o.MaxSteps, Stdout: o.Stdout, Opened: o.Opened, Start: start})
	}
	if started == nil {
		return report.Summary{}, err
	}
	defer release()
	if ExitStatus(err) == session.ExitBadInput {
		return started.Refuse(err)
	}
	summary, err := started.Close(err)
	if found := summary.Run.Checks.Err(summary.Dir); found != nil && err == nil {
		err = &session.Failure{Err: found}
	}
	return summary, err
}

// Check refuses a run that can be seen to be impossible without simulating: for its options, its parameters, its machine
// or a workload's needs. A script is run as far as its first use of the machine. Nothing is written.
func (s *Scenario) Check(ctx context.Context, o Options) error {
	if err := cmp.Or(o.Check(), s.CheckParams(o.Params)); err != nil {
		return err
	}
	check := func(preferredMachine string, preferred []string) error {
		_, err := s.configure(o, preferredMachine, preferred)
		return err
	}
	if s.script != nil {
		return s.script.Try(ctx, o.Params, check)
	}
	return check("", nil)
}

func (s *Scenario) configure(o Options, preferredMachine string, preferred []string) (machine.Config, error) {
	config, err := machine.LoadPreferring(cmp.Or(o.Machine, preferredMachine), preferred, o.Set)
	if err != nil || s.workload == nil {
		return config, err
	}
	values, err := s.workloadValues(o.Params)
	if err != nil {
		return config, err
	}
	return config, s.workload.Check(&config, values)
}

// CheckParams refuses those parameters that can be seen to be wrong without running the scenario.
func (s *Scenario) CheckParams(params map[string]string) error {
	if s.script != nil {
		return s.script.CheckParams(params)
	}
	_, err := s.workloadValues(params)
	return err
}

func (s *Scenario) workloadValues(params map[string]string) (workloads.Values, error) {
	values := workloads.Values{}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(s.Params, name) {
			return nil, fmt.Errorf("%s: %w", s.Name, suggest.Unknown("parameter", name, s.Params))
		}
		n, err := textfile.ParseInt(strings.TrimSpace(params[name]))
		if err != nil {
			return nil, fmt.Errorf("%s: parameter %s: %w", s.Name, name, err)
		}
		values[name] = int(n)
	}
	return s.workload.Resolve(values)
}

func (s *Scenario) runWorkload(params map[string]string, start func(string, []string) (*session.Session, error)) (release func(), err error) {
	defer session.Recover(&err)
	values, err := s.workloadValues(params)
	if err != nil {
		return nil, err
	}
	run, err := start("", nil)
	if err != nil {
		return nil, err
	}
	release = run.Runtime.Close
	var fields []report.Field
	for _, name := range s.Params {
		fields = append(fields, report.Field{Name: name, Value: strconv.Itoa(values[name])})
		run.Report.SetParameter(name, strconv.Itoa(values[name]))
	}
	var kernelTime int64
	timed := true
	run.Node.Engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			kernelTime, timed = kernelTime+d.End.Nanoseconds()-d.Start.Nanoseconds(), timed && d.Timed
		}
	}))

	result, err := s.workload.Run(run.Runtime, values)
	if _, wrong := errors.AsType[*workloads.MismatchError](err); wrong {
		return release, &session.Failure{Err: err}
	} else if err != nil {
		return release, err
	}
	times := [2]string{}
	if timed {
		times = [2]string{strconv.FormatInt(kernelTime, 10), strconv.FormatInt(run.Runtime.Now().Nanoseconds(), 10)}
	}
	return release, run.Report.Result(append(fields, []report.Field{
		{Name: "elements", Value: strconv.Itoa(result.Elements)}, {Name: "kernel_ns", Value: times[0]},
		{Name: "time_ns", Value: times[1]}, {Name: "verified", Value: "True"},
	}...)...)
}
