// Package session starts and ends one recorded simulation: a node, its first
// process and its run directory. Scenarios and unmodified programs share it.
package session

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/base/series"
	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// The modes.
const (
	Timing     = "timing"
	Sampled    = "sampled"
	Functional = "functional"
)

// Modes lists them.
var Modes = []string{Timing, Sampled, Functional}

// TraceLevels lists those whose addresses can be traced.
var TraceLevels = hierarchy.Levels

// What a program's own computation costs.
const (
	Free     = "free"
	Measured = "measured"
)

// Whose HIP a program gets.
const (
	Builtin = "builtin"
	System  = "system"
)

const maxThreads = 1024

// Settings are what the common flags ask for. The zero value is the default, and JSON carries them to another process.
type Settings struct {
	Machine   string   `json:"machine,omitempty"` // a preset or a file
	Set       []string `json:"set,omitempty"`     // key=value
	Mode      string   `json:"mode,omitempty"`
	Threads   int      `json:"threads,omitempty"`
	TimeLimit sim.Time `json:"time_limit,omitempty"`
	Out       string   `json:"out,omitempty"`       // the run directory; empty makes a new one under DefaultOut
	Debug     string   `json:"debug,omitempty"`     // as hip.ParseDebug reads it
	Profile   bool     `json:"profile,omitempty"`   // fill instruction_profile.csv
	HostTime  string   `json:"host_time,omitempty"` // Free, which is the default, or Measured
	HIP       string   `json:"hip,omitempty"`       // Builtin, which is the default, or System

	// Interval is that of timeseries.csv, or 0 for none.
	Interval sim.Time `json:"interval,omitempty"`
	// TraceAddresses is the level whose requests go to addresses-gpuN.txt.gz: l2, l3 or dram.
	TraceAddresses string `json:"trace_addresses,omitempty"`

	// TraceCU is the compute unit whose waves go to wave_trace.csv: CU, or GPU:CU. It implies Profile.
	TraceCU string `json:"trace_cu,omitempty"`

	// Checked looks for bugs in kernels. Suppress has the findings that do not count, as KIND or KIND:WHERE.
	Checked  bool     `json:"check,omitempty"`
	Suppress []string `json:"suppress,omitempty"`

	// Capture names a dispatch to save as a scenario: ID, NAME or NAME@N.
	Capture string `json:"capture,omitempty"`

	// TimeKernels and TimeDispatches fast-forward all dispatches but those that they choose.
	TimeKernels    []string `json:"time_kernels,omitempty"`    // names, in which * matches anything
	TimeDispatches []string `json:"time_dispatches,omitempty"` // ids from 1, or ranges such as 5-9 and 100-
}

// Config resolves the machine.
func (s Settings) Config() (machine.Config, error) { return machine.Load(s.Machine, s.Set...) }

// Check refuses settings with which no run could start. The machine is not looked at.
func (s Settings) Check() error {
	_, err := s.options()
	_, debugErr := hip.ParseDebug(s.Debug)
	_, captureErr := s.capturer()
	return cmp.Or(err, debugErr, captureErr)
}

func (s Settings) mode() string { return cmp.Or(strings.ToLower(s.Mode), Timing) }

func (s Settings) options() (o machine.Options, err error) {
	o = machine.Options{Threads: s.Threads, Profile: s.Profile, Functional: s.mode() == Functional, Sampled: s.mode() == Sampled}
	o.Interval, o.TraceLevel = s.Interval, strings.ToLower(s.TraceAddresses)
	if o.WaveTrace, err = s.waveTrace(); err != nil {
		return o, err
	}
	o.Profile = o.Profile || o.WaveTrace != nil
	o.Check, o.Suppress = s.Checked, s.Suppress
	if err := s.validateChecking(); err != nil {
		return o, err
	}
	switch choosing := len(s.TimeKernels)+len(s.TimeDispatches) > 0; {
	case !slices.Contains(Modes, s.mode()):
		return o, suggest.Unknown("--mode", s.Mode, Modes)
	case s.HostTime != "" && s.HostTime != Free && s.HostTime != Measured:
		return o, suggest.Unknown("--host-time", s.HostTime, []string{Free, Measured})
	case s.HIP != "" && s.HIP != Builtin && s.HIP != System:
		return o, suggest.Unknown("--hip", s.HIP, []string{Builtin, System})
	case s.HIP == System && (s.Capture != "" || s.Checked):
		return o, errors.New("--capture and --check need the built-in runtime, and this program runs on AMD's")
	case s.Threads < 0 || s.Threads > maxThreads:
		return o, fmt.Errorf("--threads is %d; allowed: 1 to %d", s.Threads, maxThreads)
	case s.mode() != Timing && (o.Profile || choosing):
		return o, errors.New("--profile, --trace-cu, --time-kernel and --time-dispatch need --mode timing")
	case s.mode() != Timing && (s.Interval != 0 || s.TraceAddresses != ""):
		return o, errors.New("--interval and --trace-addresses need --mode timing")
	case s.Interval != 0 && s.Interval < series.Shortest:
		return o, fmt.Errorf("--interval is %v, but must be at least %v", s.Interval, series.Shortest)
	case s.TraceAddresses != "" && !slices.Contains(TraceLevels, o.TraceLevel):
		return o, suggest.Unknown("--trace-addresses", s.TraceAddresses, TraceLevels)
	case !choosing:
		return o, nil
	}
	o.Timed, err = s.chooser()
	return o, err
}

var dispatchRange = lazy.Regexp(`^(\d{1,18})(?:(-|\.\.)(\d{0,18}))?$`)

// chooser returns whether a dispatch is to be timed. With both names and ids, it must match one of each.
func (s Settings) chooser() (func(kernel string, dispatch uint64) bool, error) {
	var ranges [][2]uint64
	for _, text := range s.TimeDispatches {
		var first, last uint64
		if m := dispatchRange().FindStringSubmatch(strings.TrimSpace(text)); m != nil {
			first, _ = strconv.ParseUint(m[1], 10, 64)
			last, _ = strconv.ParseUint(cmp.Or(m[3], m[1]), 10, 64)
			if m[2] != "" && m[3] == "" {
				last = ^uint64(0)
			}
		}
		if first == 0 || last < first {
			return nil, fmt.Errorf("--time-dispatch %s: write ids, which count from 1, as in 3,5-9,100-", text)
		}
		ranges = append(ranges, [2]uint64{first, last})
	}
	var patterns []string
	for _, name := range s.TimeKernels {
		patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(name)), `\*`, ".*"))
	}
	// A name need not spell out its return type, namespace, template arguments or parameters.
	names, err := regexp.Compile(`^(void )?((\w+|\(anonymous namespace\))::)*(` + cmp.Or(strings.Join(patterns, "|"), ".*") + `)([(<].*)?$`)
	if err != nil {
		return nil, fmt.Errorf("--time-kernel: %w", err)
	}
	matches := map[string]bool{}
	return func(kernel string, dispatch uint64) bool {
		chosen := len(ranges) == 0
		for _, r := range ranges {
			chosen = chosen || r[0] <= dispatch && dispatch <= r[1]
		}
		if _, known := matches[kernel]; !known {
			matches[kernel] = names.MatchString(kernel)
		}
		return chosen && matches[kernel]
	}, nil
}
