package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/report"
	"github.com/gfxsim/gfxsim/sim"
)

// DefaultOut holds the results of runs that name no directory.
const DefaultOut = "gfxsim-out"

// Subject is what is run.
type Subject struct {
	Scenario string   // its name or file, or
	Command  []string // a program and its arguments
	// Process holds the first process's options, but for Debug.
	Process hip.Options
	// Progress may be nil.
	Progress *Progress
}

// Session is a simulation that is being recorded.
type Session struct {
	Node    *machine.Node
	Runtime *hip.Runtime
	Report  *report.Writer
	Dir     string

	settings Settings
	stops    []func()
}

// Open builds a machine, which Settings.Config resolves, and starts its run directory.
// When ctx is done, every wait ends with sim.ErrInterrupted.
func Open(ctx context.Context, config machine.Config, settings Settings, subject Subject) (*Session, error) {
	options, err := settings.options()
	if err != nil {
		return nil, err
	}
	if subject.Process.Debug, err = hip.ParseDebug(settings.Debug); err != nil {
		return nil, err
	}
	s := &Session{settings: settings, Dir: settings.Out}
	if s.Node, err = machine.New(config, options); err != nil {
		return nil, err
	}
	if s.Runtime, err = hip.New(s.Node, subject.Process); err == nil {
		err = s.record(subject)
	}
	if err != nil {
		s.Node.Close()
		return nil, err
	}
	engine := s.Node.Engine
	if settings.TimeLimit > 0 {
		engine.SetTimeLimit(settings.TimeLimit)
	}
	unwatch := context.AfterFunc(ctx, engine.Interrupt)
	s.stops = append(s.stops, func() { unwatch() })
	if p := subject.Progress; p != nil && p.Terminal != nil {
		s.stops = append(s.stops, p.follow(s.Node))
	}
	return s, nil
}

func (s *Session) record(subject Subject) (err error) {
	if s.Dir == "" {
		if s.Dir, err = NewDir(append(slices.Clone(subject.Command), subject.Scenario)[0]); err != nil {
			return err
		}
	}
	config := &s.Node.Config
	run := report.Run{
		Scenario: subject.Scenario, Command: subject.Command, Mode: s.settings.mode(), Threads: max(s.settings.Threads, 1),
		TimedOnly: slices.Concat(s.settings.TimeKernels, s.settings.TimeDispatches), Machine: config.Values(),
	}
	if s.Report, err = report.Create(s.Dir, run, hardware(config)); err != nil {
		return err
	}
	s.Report.OnError(s.Node.Engine.Interrupt)
	s.Node.Engine.Observe(sim.Observer(s.Report.Record))
	return nil
}

// NewDir makes the next free directory under DefaultOut for a scenario or a program, such as gfxsim-out/matmul-3.
func NewDir(subject string) (string, error) {
	if err := os.MkdirAll(DefaultOut, 0o777); err != nil {
		return "", fmt.Errorf("cannot make a directory for results (choose one with --out): %w", err)
	}
	prefix := strings.TrimSuffix(filepath.Base(subject), ".star") + "-"
	entries, _ := os.ReadDir(DefaultOut) // only a head start: Mkdir decides
	last := 0
	for _, e := range entries {
		if number, ok := strings.CutPrefix(e.Name(), prefix); ok {
			n, _ := strconv.Atoi(number)
			last = max(last, n)
		}
	}
	for n := last + 1; ; n++ {
		dir := filepath.Join(DefaultOut, prefix+strconv.Itoa(n))
		if err := os.Mkdir(dir, 0o777); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func hardware(c *machine.Config) report.Hardware {
	g := &c.GPU
	major, minor, stepping := g.Target.Version()
	var l3 sim.Rate
	if cache := &g.Memory.L3; cache.Size > 0 {
		l3 = min(sim.Rate(float64(cache.Channels)*cache.ReadWidth*float64(g.Clock)), g.Memory.FabricBandwidth*sim.Rate(g.XCDs))
	}
	return report.Hardware{
		GPUs: c.GPUs, Product: g.Product, Target: g.Target.String(), TargetVersion: 10000*major + 100*minor + stepping, Clock: g.Clock,
		XCDs: g.XCDs, Engines: g.XCDs * g.Engines, CUs: g.TotalCUs(), Arrays: g.Arrays, SIMDs: g.CU.SIMDs, Slots: g.CU.Slots,
		WaveSize: g.Target.DefaultWaveSize(), LDS: g.CU.LDS.Size, Memory: g.Memory.DRAM.Size, Bandwidth: g.Memory.DRAM.Bandwidth,
		L3Bandwidth: l3, Queues: g.CP.Slots, SDMAEngines: g.SDMA.Engines, XGMIEngines: g.SDMA.XGMIEngines, SDMAQueues: g.SDMA.Queues,
	}
}

// Close ends the run, which completed if cause is nil. No thread may be in a runtime call.
// It returns cause, unless the results could not be written, which is a *Failure.
// Memory stays mapped until the Runtime is closed, since an exiting program may still touch it.
func (s *Session) Close(cause error) (report.Summary, error) {
	s.stop()
	summary, err := s.Report.Close(s.Node.Engine.Now(), s.Node.Array.Instructions(), cause)
	if err != nil {
		err = &Failure{err}
	}
	return summary, cmp.Or(err, cause)
}

// Refuse ends a run whose input was bad. If nothing has happened yet it leaves no directory, and returns no summary.
func (s *Session) Refuse(cause error) (report.Summary, error) {
	if s.stop(); !s.Report.DiscardIfEmpty() {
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
