package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Subject is what is run.
type Subject struct {
	Scenario string   // its name or file, or
	Command  []string // a program and its arguments
	// OwnTimers says that it may time its own work, as a program or a script can.
	OwnTimers bool
	// Process holds the first process's options, but for Debug.
	Process hip.Options
	// Environ is a program's environment. A scenario's is that of gfxsim itself.
	Environ []string
	// Progress may be nil.
	Progress *Progress
	// Link, if set, makes the node's driver, for threads that are not goroutines.
	Link func(*machine.Node) kfd.Link
	// NoProcess leaves the session without a Runtime, since all its processes are elsewhere.
	NoProcess bool
}

// Session is a simulation that is being recorded.
type Session struct {
	Node    *machine.Node
	Runtime *hip.Runtime
	Report  *report.Writer
	Dir     string

	settings  Settings
	component *sim.Component // gives the warnings that belong to no part of the machine
	stops     []func()
	subject   string
	traces    addressTraces
	capturer  *capturer // or nil
}

// Open builds a machine, which Settings.Config resolves, and starts its run directory.
// When ctx is done, every wait ends with sim.ErrInterrupted.
func Open(ctx context.Context, config machine.Config, settings Settings, subject Subject) (*Session, error) {
	options, err := settings.options()
	if err != nil {
		return nil, err
	}
	if settings.HostTime == Measured && subject.Command == nil {
		return nil, errors.New("--host-time measured is for programs; a scenario's own steps take no simulated time")
	}
	if settings.HIP == System && subject.Command == nil {
		return nil, errors.New("--hip system is for programs; a scenario uses the built-in runtime")
	}
	if subject.Process.Debug, err = hip.ParseDebug(settings.Debug); err != nil {
		return nil, err
	}
	s := &Session{settings: settings, Dir: settings.Out}
	if s.capturer, err = settings.capturer(); err != nil {
		return nil, err
	}
	subject.Process.Snapshot = settings.CaptureRequest(s.WantsCapture, s.Captured)
	s.subject = subject.Scenario + strings.Join(subject.Command, " ")
	if options.TraceLevel != "" {
		s.traces.byGPU = map[sim.Agent]*report.AddressTrace{}
		options.Trace = s.traceAddress
	}
	if s.Node, err = machine.New(config, options); err != nil {
		return nil, err
	}
	s.component = s.Node.Engine.NewComponent("Run")
	if subject.Process.Log != nil {
		s.Node.Engine.Log = subject.Process.Log
	}
	if subject.Link != nil {
		subject.Process.Link = subject.Link(s.Node)
	}
	if !subject.NoProcess {
		s.Runtime, err = hip.New(s.Node, subject.Process)
	}
	if err == nil {
		err = s.record(subject)
	}
	if err != nil {
		s.Node.Close()
		return nil, err
	}
	s.warnOfEnvironment(subject)
	for _, reason := range s.Node.Memory.Extensions.IdleKeys {
		s.Warn(sim.WarnNotModelled, reason)
	}
	if settings.HostTime == Measured {
		s.Warn(sim.WarnNotReproducible, "the program's own computation takes the time that it took on this host, so another run will give other times")
	}
	engine := s.Node.Engine
	if settings.TimeLimit > 0 {
		engine.SetTimeLimit(settings.TimeLimit)
	}
	unwatch := context.AfterFunc(ctx, engine.Interrupt)
	s.stops = append(s.stops, func() { unwatch() })
	if settings.mode() == Timing && options.Timed == nil && !options.Profile {
		s.stops = append(s.stops, mentionSampling(engine.Log, subject.Progress, slowRun))
	}
	if p := subject.Progress; p != nil && p.Terminal != nil {
		s.stops = append(s.stops, p.follow(s.Node))
	}
	return s, nil
}

func (s *Session) record(subject Subject) (err error) {
	if s.Dir == "" {
		s.Dir, err = NewDir(append(slices.Clone(subject.Command), subject.Scenario)[0])
	}
	if err != nil {
		return err
	}
	config := &s.Node.Whole
	run := report.Run{
		Scenario: subject.Scenario, Command: subject.Command, Mode: s.settings.mode(), Threads: max(s.settings.Threads, 1),
		TimedOnly: slices.Concat(s.settings.TimeKernels, s.settings.TimeDispatches), Machine: config.Values(),
		Checks: s.settings.checks(),
		Set:    s.settings.Set, Extensions: describeExtensions(s.Node.Memory.Extensions),
		IntervalNs: float64(s.settings.Interval) / float64(sim.Nanosecond), TracedLevel: s.Node.Options.TraceLevel,
	}
	if s.Report, err = report.Create(s.Dir, run, hardware(config)); err != nil {
		return err
	}
	oom.NoteRun(s.Dir)
	s.Report.OnError(s.Node.Engine.Interrupt)
	for _, early := range s.Node.Engine.Warnings() {
		s.Report.Record(&early)
	}
	s.Node.Engine.Observe(sim.Observer(s.Report.Record))
	if subject.OwnTimers && (run.Mode != Timing || len(run.TimedOnly) > 0) {
		s.warnOfUntimedDispatches()
	}
	return nil
}

func (s *Session) warnOfUntimedDispatches() {
	warned := false
	s.Node.Engine.Observe(sim.Observer(func(r sim.Record) {
		switch d, ok := r.(*sim.Dispatch); {
		case !ok || warned:
		case d.Estimate.Method != "":
			warned = true
			s.Warn(sim.WarnEstimated, "some dispatches were not timed in full, so the times that the program measures are estimates; estimates.csv has their bounds")
		case !d.Timed:
			warned = true
			s.Warn(sim.WarnUntimed, "some dispatches ran untimed, so any time or rate that the program measures across them means nothing")
		}
	}))
}

// Warn gives a warning about the run as a whole. Any goroutine may call it.
func (s *Session) Warn(kind sim.WarningKind, text string) { s.component.Warn(kind, "%s", text) }

// Close ends the run, which completed if cause is nil. No thread may be in a runtime call.
// It returns cause, unless the results could not be written, which is a *Failure.
// Memory stays mapped until the Runtime is closed, since an exiting program may still touch it.
func (s *Session) Close(cause error) (report.Summary, error) {
	s.stop()
	if err := s.closeCapture(); err != nil {
		cause = &Failure{err}
	}
	if err := cmp.Or(s.traces.close(), s.closeWaveTrace(), s.Node.Engine.Failure()); err != nil {
		cause = &Failure{err}
	}
	s.Report.AddUncharged(&s.Node.Memory.Extensions.Uncharged)
	summary, err := s.Report.Close(s.Node.Engine.Now(), s.Node.Array.Instructions(), cause)
	if err != nil {
		err = &Failure{err}
	}
	return summary, cmp.Or(err, cause)
}

// Refuse ends a run whose input was bad. If nothing has happened yet it leaves no directory, and returns no summary.
func (s *Session) Refuse(cause error) (report.Summary, error) {
	s.stop()
	if len(s.traces.byGPU) > 0 || !s.Report.DiscardIfEmpty() {
		return s.Close(cause)
	}
	if s.settings.Out == "" {
		_, _ = os.Remove(s.Dir), os.Remove(DefaultOut) // each only if empty
	}
	return report.Summary{}, cause
}

func (s *Session) stop() {
	for _, stop := range s.stops {
		stop()
	}
	s.stops = nil
	s.Node.Close()
}
