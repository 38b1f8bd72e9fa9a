package validate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/optimize"

	"github.com/gfxsim/gfxsim/machine"
)

// Fit is machine values that were fitted to a table.
type Fit struct {
	Machine       string   // that they change
	Set           []string // the user's changes and then the fitted values, as key=value
	Keys          int      // how many of those were fitted
	Before, After float64  // mean absolute error
	Outcomes      []*Outcome
}

// Fit looks for the values of some keys that give the selected points, all of one machine, the least mean absolute
// error. It tries at most so many sets of values, and tells tried of each. If it fails, it returns the best so far.
func (r Runner) Fit(ctx context.Context, points []Point, s Selection, names []string, trials int, tried func(set []string, mean float64)) (*Fit, error) {
	first, err := Plan(points, s)
	if err != nil {
		return nil, err
	}
	base, err := onlyMachine(first, s.Machine)
	if err != nil {
		return nil, err
	}
	start, err := load(base, s.Set)
	if err != nil {
		return nil, err
	}
	keys, err := numericKeys(names, &start)
	if err != nil {
		return nil, err
	}

	var best *Fit
	var failure error
	before, known := math.NaN(), map[string]float64{}
	// Values move by factors, so that one step suits every unit.
	objective := func(x []float64) float64 {
		var values []string
		for i, k := range keys {
			values = append(values, k.Name+"="+scale(k, start, math.Exp(x[i])))
		}
		if mean, ok := known[fmt.Sprint(values)]; ok {
			return mean
		}
		trial := s
		trial.Set = slices.Concat(s.Set, values)
		outcomes, err := Plan(points, trial)
		if err != nil || failure != nil { // such values are out of range
			return math.Inf(1)
		}
		failure = r.Run(ctx, outcomes)
		total := score(outcomes, "")
		if failure != nil || best != nil && total.Simulated < score(best.Outcomes, "").Simulated {
			return math.Inf(1)
		}
		if total.Simulated == 0 {
			failure = errors.New("no selected point can be simulated, so there is nothing to fit")
			return math.Inf(1)
		}
		if best == nil {
			before = total.Mean
		}
		if best == nil || total.Mean < best.After {
			best = &Fit{Machine: base, Set: trial.Set, Keys: len(keys), Before: before, After: total.Mean, Outcomes: outcomes}
		}
		known[fmt.Sprint(values)] = total.Mean
		tried(values, total.Mean)
		return total.Mean
	}
	problem := optimize.Problem{Func: objective, Status: func() (optimize.Status, error) { return optimize.NotTerminated, failure }}
	settings := &optimize.Settings{FuncEvaluations: trials, Converger: &optimize.FunctionConverge{Absolute: 1e-4, Iterations: 8 * len(keys)}}
	_, err = optimize.Minimize(problem, make([]float64, len(keys)), settings, &optimize.NelderMead{SimplexSize: 0.15})
	if failure != nil {
		err = failure
	}
	return best, err
}

func onlyMachine(outcomes []*Outcome, chosen string) (string, error) {
	if chosen != "" {
		return chosen, nil
	}
	var names []string
	for _, o := range outcomes {
		if o.pending() && !slices.Contains(names, o.Machine) {
			names = append(names, o.Machine)
		}
	}
	if len(names) != 1 {
		return "", fmt.Errorf("a fit is of one machine, but the points are of %v: choose one with --machine", names)
	}
	return names[0], nil
}

func numericKeys(names []string, c *machine.Config) (keys []machine.Key, err error) {
	for _, name := range names {
		k, err := machine.FindKey(name)
		switch {
		case err != nil:
			return nil, err
		case !strings.Contains(k.Allowed, " to "):
			return nil, fmt.Errorf("%s is not a number, so it cannot be fitted", k.Name)
		case k.Value(c).IsZero():
			return nil, fmt.Errorf("%s is 0; give the fit a value to start from with --set", k.Name)
		case !slices.ContainsFunc(keys, func(other machine.Key) bool { return other.Name == k.Name }):
			keys = append(keys, k)
		}
	}
	return keys, nil
}

// scale returns a key's value times a factor, to four digits, as a machine file writes it.
func scale(k machine.Key, c machine.Config, factor float64) string {
	if v := k.Value(&c); factor != 1 {
		x, _ := strconv.ParseFloat(strconv.FormatFloat(factor*v.Convert(reflect.TypeFor[float64]()).Float(), 'g', 4, 64), 64)
		if !v.CanFloat() {
			x = math.Round(x)
		}
		v.Set(reflect.ValueOf(x).Convert(v.Type()))
	}
	return k.Get(&c)
}

// YAML returns a machine file that extends the machine with the values.
func (f *Fit) YAML() (string, error) {
	base := f.Machine
	if bundled(base) != nil {
		return "", fmt.Errorf("%s is no preset; fit a machine file that extends one instead", base)
	}
	if base == "" {
		base = machine.Default
	} else if strings.ContainsAny(base, `./\`) {
		var err error
		if base, err = filepath.Abs(base); err != nil {
			return "", err
		}
	}
	file := fmt.Sprintf("# The fit took the mean absolute error from %s%% to %s%%.\nformat: %d\nextends: %q\n",
		percent(f.Before), percent(f.After), machine.FormatVersion, base)
	c, err := machine.Load(base, f.Set...)
	if err != nil {
		return "", err
	}
	marks := map[string]string{}
	for i, pair := range f.Set {
		name, _, _ := strings.Cut(pair, "=")
		k, _ := machine.FindKey(name) // Load has found it
		marks[k.Name] = "set"
		if i >= len(f.Set)-f.Keys {
			marks[k.Name] = "fitted"
		}
	}
	for _, k := range machine.Keys() {
		if mark := marks[k.Name]; mark != "" {
			file += fmt.Sprintf("%s: %q # %s\n", k.Name, k.Get(&c), mark)
		}
	}
	return file, nil
}
