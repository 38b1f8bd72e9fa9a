package validate

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/machine"
)

// Selection says which points to simulate, and on what.
type Selection struct {
	// Machine keeps the points of the same product, and those that name no machine, and simulates them on it.
	Machine string
	// Set changes every machine, after a point's own changes.
	Set []string
	// Only keeps the points whose suite, benchmark, source or machine is any of these; and Match those whose params hold all of these words.
	Only, Match []string
	// Sample is the most points of a machine's suite, evenly spaced along its sweeps; 0 takes all.
	Sample int
}

// Outcome is a distinct point, and what became of it.
type Outcome struct {
	Point
	Name      string  // of the resolved machine
	Rows      int     // repeats, of which Measured is the median
	Simulated float64 // in the point's unit, or 0 if it was not
	Seconds   float64 // of hardware time that the measurement stands for
	Note      string  // why it was not simulated, if it was not left out

	config machine.Config
	series string // the sweep that it belongs to
	x      float64
}

// Error returns the simulation's relative error.
func (o *Outcome) Error() float64 { return o.Simulated/o.Measured - 1 }

// simulated tells a count of 0 from a point that did not run.
func (o *Outcome) simulated() bool { return o.Simulated != 0 || o.Seconds != 0 }

func (o *Outcome) pending() bool { return o.LeftOut == "" && o.Note == "" }

//go:embed *.yaml
var machineFiles embed.FS

// bundled returns the machine file of this package that has a name, or nil.
func bundled(name string) []byte {
	file, _ := machineFiles.ReadFile(name + ".yaml") // it can only be absent
	return file
}

// load is machine.Load, which also knows the machine files of this package.
func load(name string, set []string) (machine.Config, error) {
	if file := bundled(name); file != nil {
		dir, err := os.MkdirTemp("", "gfxsim")
		if err != nil {
			return machine.Config{}, err
		}
		defer os.RemoveAll(dir)
		name = filepath.Join(dir, name+".yaml")
		if err := os.WriteFile(name, file, 0o600); err != nil {
			return machine.Config{}, err
		}
	}
	return machine.Load(name, set...)
}

// machines resolves each machine once.
type machines map[string]machine.Config

func (m machines) load(name string, set ...string) (machine.Config, error) {
	key := name + "\n" + strings.Join(set, "\n")
	if c, ok := m[key]; ok {
		return c, nil
	}
	c, err := load(name, set)
	if err == nil {
		m[key] = c
	}
	return c, err
}

// Plan merges repeats, orders the points along their sweeps, and notes those that are not to be simulated.
func Plan(points []Point, s Selection) ([]*Outcome, error) {
	if s.Sample < 0 {
		return nil, fmt.Errorf("--sample is %d, but must not be negative", s.Sample)
	}
	points, err := s.filter(points)
	if err != nil {
		return nil, err
	}
	resolved := machines{}
	chosen, err := resolved.load(s.Machine, s.Set...)
	if err != nil {
		return nil, err
	}
	var outcomes []*Outcome
	repeats := map[Point][]float64{}
	for _, p := range points {
		own, err := resolved.load(cmp.Or(p.Machine, s.Machine), s.Set...)
		switch {
		case err != nil && p.LeftOut == "":
			return nil, err
		case s.Machine != "" && (err != nil || own.GPU.Product != chosen.GPU.Product):
			continue
		}
		key := p
		key.Measured, key.Source = 0, ""
		repeats[key] = append(repeats[key], p.Measured)
		if len(repeats[key]) > 1 {
			continue
		}
		o := &Outcome{Point: p, Name: p.Machine}
		if err == nil {
			if o.config, err = resolved.load(cmp.Or(s.Machine, p.Machine), append(strings.Fields(p.Set), s.Set...)...); err != nil {
				return nil, err
			}
			o.Name = o.config.Name
		}
		o.series, o.x = p.sweep()
		outcomes = append(outcomes, o)
	}
	if outcomes == nil {
		return nil, errors.New("no point of the table is selected")
	}
	for _, o := range outcomes {
		key := o.Point
		key.Measured, key.Source = 0, ""
		o.Rows, o.Measured = len(repeats[key]), median(repeats[key])
	}
	slices.SortStableFunc(outcomes, func(a, b *Outcome) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.series, b.series), cmp.Compare(a.x, b.x))
	})
	for _, suite := range suites(outcomes) {
		thin(slices.DeleteFunc(slices.Clone(suite), func(o *Outcome) bool { return !o.pending() }), s.Sample)
	}
	return outcomes, nil
}

func (s Selection) filter(points []Point) ([]Point, error) {
	names := func(label string) func(string) bool {
		return func(word string) bool { return strings.EqualFold(word, label) }
	}
	labels := func(p Point) []string { return []string{p.Suite, p.Benchmark, p.Source, p.Machine} }
	var known []string
	for _, p := range points {
		known = append(known, labels(p)...)
	}
	slices.Sort(known)
	known = slices.DeleteFunc(slices.Compact(known), func(label string) bool { return label == "" })
	for _, word := range s.Only {
		if !slices.ContainsFunc(known, names(word)) {
			return nil, suggest.Unknown("suite, benchmark, source or machine", word, known)
		}
	}
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool {
		return len(s.Only) > 0 && !slices.ContainsFunc(labels(p), func(label string) bool { return slices.ContainsFunc(s.Only, names(label)) }) ||
			slices.ContainsFunc(s.Match, func(word string) bool { return !slices.Contains(strings.Fields(p.Params), word) })
	}), nil
}

// sweep splits a point into the first number of its parameters, and the rest.
func (p Point) sweep() (series string, x float64) {
	words := strings.Fields(p.Params)
	for i, word := range words {
		name, value, _ := strings.Cut(word, "=")
		if n, err := textfile.ParseQuantity(cmp.Or(value, name)); err == nil {
			words, x = slices.Delete(words, i, i+1), float64(n)
			break
		}
	}
	if p.Benchmark == Program {
		return strings.Join(words, " "), x
	}
	return strings.Join(slices.Concat([]string{p.Benchmark}, words), " "), x
}

// suites cuts ordered outcomes into those of one machine and suite.
func suites(outcomes []*Outcome) [][]*Outcome {
	return runs(outcomes, func(o *Outcome) string { return o.Name + "\n" + o.Suite })
}

func runs(outcomes []*Outcome, key func(*Outcome) string) (all [][]*Outcome) {
	for start, i := 0, 1; start < len(outcomes); i++ {
		if i == len(outcomes) || key(outcomes[i]) != key(outcomes[start]) {
			all, start = append(all, outcomes[start:i]), i
		}
	}
	return all
}

// thin keeps the middle one of each of n equal stretches.
func thin(outcomes []*Outcome, n int) {
	if n == 0 || len(outcomes) <= n {
		return
	}
	for _, o := range outcomes {
		o.Note = "not in the sample"
	}
	for i := range n {
		outcomes[(2*i+1)*len(outcomes)/(2*n)].Note = ""
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
