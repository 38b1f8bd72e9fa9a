package sweep

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/linked"
	"github.com/gfxsim/gfxsim/internal/base/version"
	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/machine"
)

// manifest is the content of sweep.json.
type manifest struct {
	Format  int           `json:"format"`
	Version string        `json:"gfxsim_version"`
	Status  report.Status `json:"status"`
	Spec
	// Sources holds digests of the scenario and the machines, and what a program's environment sets.
	// Each point has those of the files that it read.
	Sources map[string]string `json:"sources"`
	// Environment is that in which a program's latest points were started.
	Environment environment `json:"environment,omitempty"`
}

func newManifest(p *plan) (*manifest, error) {
	m := &manifest{Format: report.FormatVersion, Version: version.String(), Status: report.Running, Spec: p.Spec, Sources: map[string]string{}}
	m.Options.Out = ""
	if self, err := os.Executable(); err == nil && !version.Exact() {
		m.Sources["this build of gfxsim"] = digestFile(self)
	}
	if modules := linked.Modules(); len(modules) > 0 {
		m.Sources["the source of the extensions"] = asJSON(modules)
	}
	if p.scenario != nil {
		text, err := p.scenario.Source()
		if err != nil {
			return nil, err
		}
		m.Sources["scenario "+p.Scenario] = digestText(text)
	} else {
		env, err := hip.ReadEnvironment(os.Getenv)
		if err != nil {
			return nil, err
		}
		m.Sources["the effect of ROCm's environment variables"] = asJSON(env.Settings) + " on devices " + asJSON(env.Visible)
		if masks := env.CUMasks; masks.Global != nil || masks.ByGPU != nil {
			m.Sources["the CU masks in the environment"] = asJSON(masks)
		}
		m.Environment = currentEnvironment()
	}
	machines := []string{p.Options.Machine}
	if i := slices.Index(p.roles, wholeMachine); i >= 0 {
		machines = p.Axes[i].Values
	}
	for _, name := range machines {
		c, err := machine.Load(name)
		if err != nil {
			return nil, err
		}
		m.Sources["machine "+c.Name] += digestText(c.YAML())
	}
	return m, nil
}

func (m *manifest) write(dir string) error {
	return atomicfile.WriteJSON(filepath.Join(dir, report.SweepFile), m)
}

// differs says how a sweep differs from the one that a directory holds, or returns "".
func (m *manifest) differs(old *manifest) string {
	// Threads and the step limit change no finished result.
	was, is := old.Options, m.Options
	was.Threads, was.MaxSteps = is.Threads, is.MaxSteps
	for _, part := range [][3]string{
		{"the scenario", asJSON(old.Scenario), asJSON(m.Scenario)},
		{"the program", asJSON(old.Command), asJSON(m.Command)},
		{"--vary", asJSON(old.Axes), asJSON(m.Axes)},
		{"--figure", asJSON(old.Figures), asJSON(m.Figures)},
		{"the options", asJSON(was), asJSON(is)},
	} {
		if part[1] != part[2] {
			return fmt.Sprintf("it had %s %.300s, and this has %.300s", part[0], part[1], part[2])
		}
	}
	if m.Format != old.Format || m.Version != old.Version {
		return fmt.Sprintf("it was made by gfxsim %s, and this is %s", old.Version, m.Version)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.Sources)), slices.Sorted(maps.Keys(old.Sources))) {
		if m.Sources[name] != old.Sources[name] {
			return name + " has changed"
		}
	}
	return ""
}

func asJSON[T any](v T) string {
	text, _ := json.Marshal(v) // plain data
	return string(text)
}
