package validate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/study/micro"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Runner simulates points. The zero value runs microbenchmarks one at a time, with no limit.
type Runner struct {
	Jobs int
	// Limit is the most host time for a point. Later points of its sweep are then not tried.
	Limit time.Duration
	// Programs is the directory of the programs that points name, and Exec runs one on a machine file.
	Programs string
	Exec     func(ctx context.Context, machineFile, out string, command []string) (stdout string, err error)
	// Done, if set, hears of each point that was tried.
	Done func(*Outcome)
}

// Run simulates the outcomes that are due. What it finished stands, even if it returns an error.
func (r Runner) Run(ctx context.Context, outcomes []*Outcome) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Jobs, 1))
	var tooSlow sync.Map
	for _, o := range outcomes {
		if !o.pending() {
			continue
		}
		group.Go(func() error {
			sweep := o.Name + "\n" + o.series
			var err error
			switch _, slow := tooSlow.Load(sweep); {
			case ctx.Err() != nil:
				o.Note = "interrupted"
				return sim.ErrInterrupted
			case slow:
				o.Note = fmt.Sprintf("a smaller size took over %v", r.Limit)
			case o.Benchmark == Program && r.Programs == "":
				o.Note = "it needs --programs"
			case o.Benchmark == Program && r.lacks(o):
				o.Note = "its program is not in " + r.Programs
			default:
				if err = r.simulate(ctx, o); errors.Is(err, context.DeadlineExceeded) {
					tooSlow.Store(sweep, true)
					o.Note, err = fmt.Sprintf("it took over %v", r.Limit), nil
				}
			}
			if err != nil {
				o.Note, err = err.Error(), fmt.Errorf("%s, %s %s: %w", o.Name, o.Benchmark, o.Params, err)
			}
			if r.Done != nil {
				r.Done(o)
			}
			return err
		})
	}
	return group.Wait()
}

func (r Runner) simulate(ctx context.Context, o *Outcome) (err error) {
	defer session.Recover(&err)
	limited := ctx
	if r.Limit > 0 {
		var cancel func()
		limited, cancel = context.WithTimeout(ctx, r.Limit)
		defer cancel()
	}
	var result micro.Result
	if o.Benchmark == Program {
		result, err = r.program(limited, o)
	} else {
		result, err = microbenchmark(limited, o)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return sim.ErrInterrupted
	case err != nil && limited.Err() != nil:
		return limited.Err()
	case err != nil:
		return err
	case result.Time <= 0:
		return errors.New("it took no time")
	}
	o.Simulated = result.In(o.Unit)
	o.Seconds = result.Time.Seconds()
	if o.Unit != micro.Count {
		o.Seconds /= o.slowness()
	}
	return nil
}

// slowness returns the simulated time over the measured one.
func (o *Outcome) slowness() float64 {
	if o.Unit.IsRate() {
		return o.Measured / o.Simulated
	}
	return o.Simulated / o.Measured
}

func microbenchmark(ctx context.Context, o *Outcome) (micro.Result, error) {
	b, params, err := o.resolve()
	if err != nil {
		return micro.Result{}, err
	}
	node, err := machine.New(o.config, machine.Options{})
	if err != nil {
		return micro.Result{}, err
	}
	defer node.Close()
	defer context.AfterFunc(ctx, node.Engine.Interrupt)()
	rt, err := hip.New(node, hip.Options{Stdout: io.Discard})
	if err != nil {
		return micro.Result{}, err
	}
	defer rt.Close()
	return b.Run(rt, params)
}

// lacks reports whether a published point's program is absent. A user may have built only some of the collection's.
func (r Runner) lacks(o *Outcome) bool {
	_, err := os.Stat(filepath.Join(r.Programs, strings.Fields(o.Params)[0]))
	return o.published && errors.Is(err, fs.ErrNotExist)
}

var lastNumber = lazy.Regexp(`(\d*\.?\d+(?:[eE][-+]?\d+)?)\D*$`)

// program takes the last number that a program prints as its time.
func (r Runner) program(ctx context.Context, o *Outcome) (micro.Result, error) {
	dir, err := os.MkdirTemp("", "gfxsim")
	if err != nil {
		return micro.Result{}, err
	}
	defer os.RemoveAll(dir)
	file, command := filepath.Join(dir, "machine.yaml"), strings.Fields(o.Params)
	if err := os.WriteFile(file, []byte(o.config.YAML()), 0o600); err != nil {
		return micro.Result{}, err
	}
	if command[0], err = filepath.Abs(filepath.Join(r.Programs, command[0])); err != nil {
		return micro.Result{}, err
	}
	stdout, err := r.Exec(ctx, file, filepath.Join(dir, "run"), command)
	if err != nil {
		return micro.Result{}, err
	}
	found := lastNumber().FindStringSubmatch(stdout)
	if found == nil {
		return micro.Result{}, errors.New("it printed no number, but must end with its time")
	}
	value, err := strconv.ParseFloat(found[1], 64)
	second := micro.Result{Time: sim.Second}.In(o.Unit)
	return micro.Result{Time: sim.Time(value/second*float64(sim.Second) + 0.5)}, err
}
