// Package sweep runs a scenario or a program once for each combination of some
// values, on local cores or as a Slurm job array, and merges the results.
//
// A sweep's directory is its only state. A point is finished once its
// point.json exists, so a sweep that was stopped in any way can go on.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
	"github.com/gfxsim/gfxsim/sim"
)

// Spec says what to sweep.
type Spec struct {
	// Scenario is a name or a file. Without one, Command is a program and its arguments, in which {KEY} is replaced.
	Scenario string   `json:"scenario,omitempty"`
	Command  []string `json:"command,omitempty"`
	// Axes give the points; the last changes fastest.
	Axes []Axis `json:"vary"`
	// Options hold for every point. Out is the sweep's directory.
	Options scenarios.Options `json:"options"`
	// Figures choose what to take from a program's output, each as NAME=REGEXP. Without any, every labelled number is taken.
	Figures []string `json:"figures,omitempty"`
	// Stdin is what every point of a program reads. It may be nil.
	Stdin *os.File `json:"-"`
	// Isolate runs each point of a scenario in a process of its own, which is slower.
	Isolate bool `json:"-"`
	// SkipInvalid runs a sweep although some combinations of its values cannot work. Those points fail.
	SkipInvalid bool `json:"-"`
}

// role is what an axis varies.
type role uint8

const (
	wholeMachine role = iota
	machineKey
	parameter
	argument // only a {KEY} in the command
)

// plan is a Spec that has been checked.
type plan struct {
	Spec
	scenario *scenarios.Scenario // nil for a program
	roles    []role              // by axis
	names    []string            // by axis: its key without a prefix
	points   int
	figures  []figurePattern
}

func newPlan(spec Spec) (p *plan, err error) {
	p = &plan{Spec: spec, points: 1}
	switch {
	case len(spec.Axes) == 0:
		return nil, errors.New("a sweep needs at least one --vary key=a,b")
	case spec.Scenario != "" && len(spec.Figures) > 0:
		return nil, errors.New("--figure is for programs; a scenario calls result")
	case spec.Scenario != "":
		if p.scenario, err = scenarios.Find(spec.Scenario); err != nil {
			return nil, err
		}
	case len(spec.Command) == 0:
		return nil, errors.New("a sweep needs a scenario or a program")
	case len(spec.Options.Params) > 0:
		return nil, errors.New("a program takes no --param; give it arguments")
	}
	if p.figures, err = parseFigures(spec.Figures); err != nil {
		return nil, err
	}
	for _, a := range spec.Axes {
		p.points *= len(a.Values)
		if p.points > maxPoints {
			return nil, errTooMany
		}
		if err := p.addAxis(a); err != nil {
			return nil, fmt.Errorf("--vary %s: %w", a.Key, err)
		}
	}
	return p, nil
}

func (p *plan) addAxis(a Axis) error {
	r, name, err := p.classify(a.Key)
	if err != nil {
		return err
	}
	for i := range p.roles {
		if p.roles[i] == r && p.names[i] == name {
			return errors.New("it is varied twice")
		}
	}
	p.roles, p.names = append(p.roles, r), append(p.names, name)
	if len(a.Values) == 0 {
		return errors.New("it has no values")
	}
	return nil
}

func (p *plan) classify(key string) (role, string, error) {
	if key == "machine" {
		return wholeMachine, key, nil
	}
	if name, ok := strings.CutPrefix(key, "param."); ok && p.scenario != nil {
		return parameter, name, nil
	}
	name, explicit := strings.CutPrefix(key, "machine.")
	k, notKey := machine.FindKey(name)
	switch {
	case explicit:
		return machineKey, k.Name, notKey
	case p.scenario != nil && slices.Contains(p.scenario.Params, key) && notKey == nil:
		return 0, "", fmt.Errorf("it is both a parameter and a machine key; write param.%s or machine.%s", key, key)
	case notKey == nil || strings.Contains(key, "."):
		return machineKey, k.Name, notKey
	case p.scenario == nil && !strings.Contains(strings.Join(p.Command, " "), "{"+key+"}"):
		return 0, "", fmt.Errorf("no argument of the program has {%s}, and it is an %w", key, notKey)
	case p.scenario == nil:
		return argument, key, nil
	case !p.scenario.MayHave(key):
		return 0, "", fmt.Errorf("%w; or machine, or a machine key such as gpus or gpu.l2.size", suggest.Unknown("key", key, p.scenario.Params))
	}
	return parameter, key, nil
}

// check refuses each value that is wrong on its own, and each point that can be seen to be impossible.
func (p *plan) check(ctx context.Context) error {
	if err := p.Options.Check(); err != nil {
		return err
	}
	for i, a := range p.Axes {
		for _, value := range a.Values {
			var err error
			switch p.roles[i] {
			case wholeMachine:
				_, err = machine.Load(value)
			case machineKey:
				k, _ := machine.FindKey(p.names[i])
				err = k.Check(value)
			case parameter:
				err = p.scenario.CheckParams(map[string]string{p.names[i]: value})
			case argument:
			}
			if err != nil {
				return fmt.Errorf("--vary %s=%s: %w", a.Key, value, err)
			}
		}
	}
	var first error
	invalid := 0
	for i := range p.points {
		err := p.checkPoint(ctx, i)
		switch {
		case ctx.Err() != nil:
			return sim.ErrInterrupted
		case err != nil:
			first, invalid = cmp.Or(first, fmt.Errorf("%s: %w", p.label(i), err)), invalid+1
		case p.SkipInvalid:
			return nil
		}
	}
	if invalid == 0 || invalid == p.points {
		return first
	}
	return fmt.Errorf("%d of the %d points cannot work, so nothing has run; --skip-invalid runs the others. The first is %w", invalid, p.points, first)
}

func (p *plan) checkPoint(ctx context.Context, point int) error {
	o, command := p.point(point)
	o.Out = ""
	if p.scenario != nil {
		return p.scenario.Check(ctx, o)
	}
	return program.Program{Command: command, Settings: o.Settings}.Check()
}

func (p *plan) keys() (keys []string) {
	for _, a := range p.Axes {
		keys = append(keys, a.Key)
	}
	return keys
}

func (p *plan) values(point int) []string {
	values := make([]string, len(p.Axes))
	for i, a := range slices.Backward(p.Axes) {
		point, values[i] = point/len(a.Values), a.Values[point%len(a.Values)]
	}
	return values
}

// label names a point by its values.
func (p *plan) label(point int) string {
	values := p.values(point)
	for i, a := range p.Axes {
		values[i] = a.Key + "=" + values[i]
	}
	return strings.Join(values, " ")
}

// pointDir is a point's directory within the sweep's.
func (p *plan) pointDir(point int) string {
	return filepath.Join("points", fmt.Sprintf("%0*d", len(strconv.Itoa(p.points)), point+1))
}

// point returns how to run one point, but for its directory.
func (p *plan) point(point int) (o scenarios.Options, command []string) {
	o = p.Options
	o.Set, o.Params = slices.Clone(o.Set), map[string]string{}
	maps.Copy(o.Params, p.Options.Params)
	var placeholders []string
	for i, value := range p.values(point) {
		placeholders = append(placeholders, "{"+p.Axes[i].Key+"}", value)
		switch p.roles[i] {
		case wholeMachine:
			o.Machine = value
		case machineKey:
			o.Set = append(o.Set, p.names[i]+"="+value)
		case parameter:
			o.Params[p.names[i]] = value
		case argument:
		}
	}
	fill := strings.NewReplacer(placeholders...)
	for _, word := range p.Command {
		command = append(command, fill.Replace(word))
	}
	return o, command
}
