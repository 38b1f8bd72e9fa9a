package session

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/capture"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// captureDir is where in the run directory a captured dispatch goes.
const captureDir = "capture"

// capturer finds and saves the dispatch that --capture names.
type capturer struct {
	matches          func(kernel string, dispatch uint64) bool
	wanted           uint64 // which of those that match, from 1
	launches, passed uint64
	kernel           string // that was found
}

var captureText = regexp.MustCompile(`^(?:(\d{1,18})|([^@]*[^@\d][^@]*)(?:@(\d{1,18}))?)$`)

// capturer returns nil if nothing is to be captured.
func (s Settings) capturer() (c *capturer, err error) {
	if s.Capture == "" {
		return nil, nil
	}
	c = &capturer{}
	var kernels []string
	if m := captureText.FindStringSubmatch(strings.TrimSpace(s.Capture)); m != nil {
		if c.wanted = 1; m[1]+m[3] != "" {
			c.wanted, _ = strconv.ParseUint(m[1]+m[3], 10, 64)
		}
		if m[2] != "" {
			kernels = []string{m[2]}
		}
	}
	if c.wanted == 0 {
		return nil, fmt.Errorf("--capture %s: write a dispatch's id, which counts from 1, a kernel's name, or NAME@N for its Nth launch", s.Capture)
	}
	c.matches, err = Settings{TimeKernels: kernels}.chooser()
	return c, err
}

func (c *capturer) wants(kernel string) bool {
	if c.kernel != "" {
		return false
	}
	if c.launches++; c.matches(kernel, c.launches) {
		c.passed++
	}
	if c.passed == c.wanted {
		c.kernel = kernel
	}
	return c.passed == c.wanted
}

// Capturing is where a process's captured dispatch goes.
type Capturing struct {
	Subject string        // the scenario or the command
	Dir     func() string // the run directory
	Config  *machine.Config
	Log     io.Writer
	Failed  func(error)
}

// CaptureRequest returns what a process's runtime needs to know of --capture, or nil.
// Each process counts its own launches, and the first to reach the dispatch saves it.
func (s Settings) CaptureRequest(to Capturing) (*capture.Request, error) {
	c, err := s.capturer()
	if c == nil || err != nil {
		return nil, err
	}
	return &capture.Request{Wanted: c.wants, Save: func(d *capture.Dispatch) {
		dir := filepath.Join(to.Dir(), captureDir)
		from := capture.Source{Description: fmt.Sprintf("Dispatch %d of %s: %s", c.launches, to.Subject, c.kernel), Machine: preferred(to.Config)}
		switch err := capture.Write(dir, d, from); {
		case err == nil:
			_, _ = fmt.Fprintf(to.Log, "gfxsim: captured dispatch %d; run it with: gfxsim run %s\n", c.launches, filepath.Join(dir, capture.Script))
		case !errors.Is(err, fs.ErrExist):
			to.Failed(fmt.Errorf("cannot save the captured dispatch: %w", err))
		}
	}}, nil
}

// requestCapture is CaptureRequest for the session's own process.
func (s *Session) requestCapture(subject *Subject) (err error) {
	subject.Process.Snapshot, err = s.settings.CaptureRequest(Capturing{
		Subject: subject.Scenario + strings.Join(subject.Command, " "), Dir: func() string { return s.Dir },
		Config: &s.Node.Config, Log: s.Node.Engine.Log,
		Failed: func(err error) {
			s.captureErr = &Failure{err}
			s.Node.Engine.Interrupt()
		},
	})
	return err
}

// preferred returns a preset that can run a machine's code: the machine itself, if it is one.
func preferred(config *machine.Config) []string {
	presets := machine.Presets()
	if !slices.Contains(presets, config.Name) {
		for _, name := range presets {
			if other, err := machine.Load(name); err == nil && other.GPU.Target == config.GPU.Target {
				return []string{name}
			}
		}
	}
	return []string{config.Name}
}

// warnIfNothingCaptured is for the end of a run.
func (s *Session) warnIfNothingCaptured() {
	if s.settings.Capture == "" {
		return
	}
	if _, err := os.Stat(filepath.Join(s.Dir, captureDir)); err != nil && s.captureErr == nil {
		s.Warn(sim.WarnFailedCall, fmt.Sprintf("--capture %s saved nothing: the run had no such dispatch, as kernel_trace.csv shows", s.settings.Capture))
	}
}
