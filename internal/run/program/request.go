// Package program runs an unmodified HIP or OpenCL program on a simulated machine. It builds
// and caches the shim library, starts the program with that preloaded, and tells it what to simulate.
package program

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/machine"
)

const requestVariable = "GFXSIM_EXEC"

// Request is what the shim in each of a program's processes is asked to simulate.
type Request struct {
	session.Settings
	Quiet bool `json:"quiet,omitempty"` // show no progress and no summary
	// Scratch is a directory that is removed when the run ends.
	Scratch string `json:"scratch,omitempty"`
	// Preferred are settings that give way to a machine file and to Set, such as the profile that the program was linked for.
	Preferred []string `json:"-"`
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
