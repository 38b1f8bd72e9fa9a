package session

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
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
	err              error
}

var captureText = lazy.Regexp(`^(?:(\d{1,18})|([^@]*[^@\d][^@]*)(?:@(\d{1,18}))?)$`)

// capturer returns nil if nothing is to be captured.
func (s Settings) capturer() (c *capturer, err error) {
	if s.Capture == "" {
		return nil, nil
	}
	c = &capturer{}
	var kernels []string
	if m := captureText().FindStringSubmatch(strings.TrimSpace(s.Capture)); m != nil {
		c.wanted = 1
		if m[1]+m[3] != "" {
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
	c.launches++
	if c.matches(kernel, c.launches) {
		c.passed++
	}
	if c.passed == c.wanted {
		c.kernel = kernel
	}
	return c.passed == c.wanted
}

// Capture is where a dispatch is to be saved, and what to say of it.
type Capture struct {
	Dir  string
	From capture.Source
}

// WantsCapture counts a launch, and returns nil unless it is the one that --capture names.
func (s *Session) WantsCapture(kernel string) *Capture {
	c := s.capturer
	if c == nil || !c.wants(kernel) {
		return nil
	}
	return &Capture{filepath.Join(s.Dir, captureDir), capture.Source{
		Description: fmt.Sprintf("Dispatch %d of %s: %s", c.launches, s.subject, c.kernel), Machine: preferred(&s.Node.Config),
	}}
}

// Captured is told whether it could be saved.
func (s *Session) Captured(err error) {
	if c := s.capturer; err != nil {
		c.err = fmt.Errorf("cannot save the captured dispatch: %w", err)
		s.Node.Engine.Interrupt()
	} else {
		_, _ = fmt.Fprintf(s.Node.Engine.Log, "gfxsim: captured dispatch %d; run it with: gfxsim run %s\n", c.launches, filepath.Join(s.Dir, captureDir, capture.Script))
	}
}

// CaptureRequest returns what a runtime needs to know of --capture, or nil. The functions are a Session's, wherever that is.
func (s Settings) CaptureRequest(wants func(kernel string) *Capture, captured func(error)) *capture.Request {
	if s.Capture == "" {
		return nil
	}
	var wanted *Capture
	return &capture.Request{
		Wanted: func(kernel string) bool {
			c := wants(kernel)
			wanted = cmp.Or(c, wanted)
			return c != nil
		},
		Save: func(d *capture.Dispatch) { captured(capture.Write(wanted.Dir, d, wanted.From)) },
	}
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

// closeCapture returns why the dispatch could not be saved. It warns if there was none.
func (s *Session) closeCapture() error {
	c := s.capturer
	if c == nil {
		return nil
	}
	if c.kernel == "" {
		s.Warn(sim.WarnFailedCall, fmt.Sprintf("--capture %s saved nothing: %d of the run's %d dispatches matched", s.settings.Capture, c.passed, c.launches))
	}
	return c.err
}
