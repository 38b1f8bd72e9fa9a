// Package scenarios finds and runs scenarios: the bundled workloads, the
// bundled Starlark files, and users' own.
package scenarios

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/scenarios/internal/script"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle bundled/kernels

// Each .star file directly in bundled/ is a scenario. Its subfolders hold what they load.
//
//go:embed bundled
var bundled embed.FS

func library() fs.FS {
	files, _ := fs.Sub(bundled, "bundled") // the name is valid
	return files
}

// Scenario is something that can be run.
type Scenario struct {
	// Name is a bundled scenario's name, or a file's path.
	Name string
	// Description is one line.
	Description string
	// Params names the parameters.
	Params []string

	// It is one of these two.
	workload *workloads.Workload
	script   *script.Script
	path     string // of the script
}

// Names lists the bundled scenarios: the workloads, then the scripts.
func Names() (names []string) {
	for _, w := range workloads.All() {
		names = append(names, w.Name)
	}
	scripts, _ := fs.Glob(library(), "*.star") // the pattern is well formed
	for _, file := range scripts {
		names = append(names, strings.TrimSuffix(file, ".star"))
	}
	return names
}

// Find returns a bundled scenario by its name, or compiles a Starlark file.
func Find(nameOrFile string) (*Scenario, error) {
	name := strings.ReplaceAll(strings.ToLower(nameOrFile), "_", "-")
	if w := workloads.Find(name); w != nil {
		s := &Scenario{Name: w.Name, Description: w.Description, workload: w}
		for _, p := range w.Params {
			s.Params = append(s.Params, p.Name)
		}
		return s, nil
	}
	s := &Scenario{Name: nameOrFile, path: nameOrFile}
	if slices.Contains(Names(), name) {
		s.Name, s.path = name, script.LibraryPrefix+name+".star"
	} else if info, err := os.Stat(nameOrFile); (err != nil || info.IsDir()) && !strings.ContainsAny(name, `./\`) {
		return nil, fmt.Errorf("%w, or the path of a .star file", suggest.Unknown("scenario", nameOrFile, Names()))
	}
	var err error
	if s.script, err = script.Compile(script.Files{Library: library()}, s.path); err != nil {
		return nil, err
	}
	s.Description, _, _ = strings.Cut(s.script.Doc, "\n")
	s.Params = slices.Clone(s.script.Params)
	return s, nil
}

// IsWorkload reports whether the scenario is a benchmark program written in Go, and not a script.
func (s *Scenario) IsWorkload() bool { return s.workload != nil }

// MayHave reports whether a parameter is the scenario's, or could be one that a script declares only as it runs.
func (s *Scenario) MayHave(param string) bool {
	return slices.Contains(s.Params, param) || s.script != nil && s.script.CheckParams(map[string]string{param: ""}) == nil
}

// Source returns a script's text, or a workload's kernels under a comment that lists its parameters.
func (s *Scenario) Source() (string, error) {
	if s.workload == nil {
		return script.Files{Library: library()}.Text(s.path)
	}
	text := fmt.Sprintf("// The kernels of the workload %s. Its parameters:\n", s.Name)
	for _, p := range s.workload.Params {
		text += fmt.Sprintf("//   %s=%d: %s (%d to %d)\n", p.Name, p.Default, p.Description, p.Min, p.Max)
	}
	return text + "\n" + s.workload.Source(), nil
}
