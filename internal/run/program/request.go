// Package program runs an unmodified HIP or OpenCL program on a simulated machine. It builds
// and caches the shim library, starts the program with that preloaded, and tells it what to simulate.
package program

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

const requestVariable = "GFXSIM_EXEC"

// Request is what the shim in each of a program's processes is asked to simulate.
type Request struct {
	session.Settings
	Quiet bool `json:"quiet,omitempty"` // show no progress and no summary
	// Preferred are settings that give way to a machine file and to Set, such as the profile that the program was linked for.
	Preferred []string `json:"-"`
	// Claims is a directory in which processes take numbers, so that each has its own results.
	Claims string `json:"claims,omitempty"`
}

// ReadRequest returns the request that a process was started with. Without one it is the default machine.
func ReadRequest(getenv func(string) string) (r Request, err error) {
	if text := getenv(requestVariable); text != "" {
		if err = json.Unmarshal([]byte(text), &r); err != nil {
			err = fmt.Errorf("%s is damaged: %w", requestVariable, err)
		}
	}
	return r, err
}

// resolve lays ROCm's environment variables over the machine, and the settings over those.
func (r Request) resolve(getenv func(string) string) (machine.Config, hip.Environment, error) {
	env, err := hip.ReadEnvironment(getenv)
	if err != nil {
		return machine.Config{}, env, err
	}
	config, err := machine.LoadPreferring(r.Machine, r.Preferred, slices.Concat(env.Settings, r.Set))
	if err != nil && len(env.Settings) > 0 {
		if _, own := r.Config(); own == nil {
			err = fmt.Errorf("with %s in the environment: %w", strings.Join(env.Used, " "), err)
		}
	}
	return config, env, err
}

// Open starts the simulation of the calling process.
func (r Request) Open(environ, command []string, options hip.Options, progress *session.Progress) (*session.Session, error) {
	config, env, err := r.resolve(session.Getenv(environ))
	if err != nil {
		return nil, err
	}
	if env.Print {
		_, _ = fmt.Fprintf(options.Log, "gfxsim: the environment has %s, which sets [%s]\n", strings.Join(env.Used, " "), strings.Join(env.Settings, " "))
	}
	if !r.Quiet && r.Debug == "" && env.Debug == 0 {
		progress.Terminal = session.Terminal()
	}
	options.CUMasks = env.CUMasks
	options.Visible, r.Debug = env.Visible, r.Debug+","+env.Debug.String()
	subject := session.Subject{Command: command, Environ: environ, OwnTimers: true, Process: options, Progress: progress}
	if r.Claims != "" {
		subject.Dir = r.claim
	}
	s, err := session.Open(context.Background(), config, r.Settings, subject)
	if err == nil && r.Claims != "" && r.othersRunning(s.Dir) {
		s.Runtime.Warn(sim.WarnNotModelled, "several processes use the GPU at once, but each has a machine of its own here, so they do not contend")
	}
	return s, err
}

// othersRunning reports whether a process with another run directory has begun and not ended.
func (r Request) othersRunning(own string) bool {
	claims, _ := os.ReadDir(r.Claims) // it has just been written to
	for n := range len(claims) {
		if dir := report.ProcessDir(r.Out, n+1); dir != own {
			if run, err := report.ReadRun(dir); err != nil || run.Status == report.Running {
				return true
			}
		}
	}
	return false
}

// claim takes the next number for the calling process, and returns its run directory.
func (r Request) claim() (string, error) {
	for n := 1; ; n++ {
		if err := os.Mkdir(filepath.Join(r.Claims, strconv.Itoa(n)), 0o700); err == nil {
			return report.ProcessDir(r.Out, n), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("this process has outlived `gfxsim exec`: %w", err)
		}
	}
}
