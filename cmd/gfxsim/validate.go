package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/run/program"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/study/micro"
	"github.com/gfxsim/gfxsim/internal/study/validate"
)

func init() { commands = append(commands, validateCommand) }

// validation is what the flags of validate ask for.
type validation struct {
	validate.Selection
	validate.Runner
	settings session.Settings
	fit      []string
	trials   int
	most     float64
	verbose  bool
	sampled  bool
}

func validateCommand() *cobra.Command {
	v := &validation{}
	v.Exec = v.execProgram
	var list bool
	cmd := &cobra.Command{
		Use:   "validate [TABLE.csv|DIRECTORY]...",
		Short: "Compare simulated results with measurements of real hardware",
		Long: `Simulate the microbenchmarks that a table of measurements names, and report the
error for each machine and suite, as CSV and plots. With no table, it uses the
published figures that gfxsim quotes. docs/accuracy.md gives the table's format.`,
		Example: `  gfxsim validate
  gfxsim validate mine.csv --machine mi210
  gfxsim validate mine.csv --machine mi210 --fit gpu.l2.latency,gpu.dram.latency`,
		RunE: func(cmd *cobra.Command, tables []string) error {
			if list {
				return listMicrobenchmarks(cmd)
			}
			return v.run(cmd, tables)
		},
	}
	machineFlags(cmd, &v.settings)
	f := cmd.Flags()
	f.SortFlags = false
	f.Lookup("machine").Usage = "take only the points of this machine's product, and simulate them on it: a `name` or .yaml file"
	f.StringSliceVar(&v.Only, "only", nil, "take only the points of these suites, benchmarks or sources (`names`)")
	f.StringSliceVar(&v.Match, "match", nil, "take only the points whose params hold all these `words`")
	f.IntVar(&v.Sample, "sample", 40, "most points of a machine's suite, evenly spaced; 0 takes all")
	f.StringVar(&v.Programs, "programs", "", "the `directory` of the programs that the table names")
	f.BoolVar(&v.sampled, "sampled", false, "run the programs in sampled mode, which reaches larger sizes")
	f.DurationVar(&v.Limit, "point-limit", 2*time.Minute, "give up a point, and the rest of its sweep, after this much host time")
	f.IntVarP(&v.Jobs, "jobs", "j", min(runtime.GOMAXPROCS(0), 4), "points simulated at once")
	f.StringSliceVar(&v.fit, "fit", nil, "fit these machine `keys` to the points, and write fitted.yaml")
	f.IntVar(&v.trials, "trials", 100, "most sets of values that --fit tries")
	f.Float64Var(&v.most, "max-error", 0, "exit with status 1 if a suite's mean error is above this `percentage`")
	f.StringVarP(&v.settings.Out, "out", "o", "", "the `directory` for results, never overwritten (default a new one in "+session.DefaultOut+")")
	f.BoolVarP(&v.verbose, "verbose", "v", false, "print each point as it is done")
	f.BoolVar(&list, "list", false, "list the microbenchmarks and their parameters")
	return cmd
}

func (v *validation) run(cmd *cobra.Command, tables []string) error {
	if v.Jobs < 1 || v.trials < 1 {
		return errors.New("--jobs and --trials must be at least 1")
	}
	v.Machine, v.Set = v.settings.Machine, v.settings.Set
	points, err := readPoints(tables)
	if err != nil {
		return err
	}
	outcomes, err := validate.Plan(points, v.Selection)
	if err != nil {
		return err
	}
	if v.Programs != "" { // so that building the library does not count against a point's limit
		if _, err := program.FindLibrary(cmd.Context(), gfxsim.Source, cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	dir, err := v.directory()
	if err != nil {
		return err
	}
	defer os.Remove(dir) // if nothing was written
	if v.verbose || v.fit == nil && session.Terminal() != nil {
		v.Done = func(o *validate.Outcome) {
			result := cmp.Or(o.Note, fmt.Sprintf("%.5g against %.5g %s, %+.1f%%", o.Simulated, o.Measured, o.Unit, 100*o.Error()))
			fmt.Fprintf(cmd.ErrOrStderr(), "%s %s %s: %s\n", o.Name, o.Benchmark, o.Params, result)
		}
	}
	if v.fit == nil {
		err = v.Run(cmd.Context(), outcomes)
	} else if outcomes, err = v.fitMachine(cmd, points, dir); outcomes == nil {
		return err
	}
	err = cmp.Or(err, validate.Write(dir, outcomes), validate.Print(cmd.OutOrStdout(), outcomes))
	fmt.Fprintln(cmd.OutOrStdout(), "Results are in", dir)
	for _, s := range validate.Scores(outcomes) {
		if err == nil && v.most > 0 && s.Part == "" && s.Points > 0 && !(100*s.Mean <= v.most) {
			err = &session.Failure{Err: fmt.Errorf("the mean error of %s on %s is not within %v%%", s.Suite, s.Machine, v.most)}
		}
	}
	return err
}

func readPoints(tables []string) (points []validate.Point, err error) {
	if len(tables) == 0 {
		return validate.Quoted()
	}
	for _, table := range tables {
		more, err := validate.Read(table)
		if err != nil {
			return nil, err
		}
		points = append(points, more...)
	}
	return points, nil
}

func (v *validation) directory() (string, error) {
	dir := v.settings.Out
	if dir == "" {
		return session.NewDir("validate")
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return "", fmt.Errorf("%s is not empty, and results are never overwritten; choose another with --out", dir)
	}
	return dir, os.MkdirAll(dir, 0o777)
}

func (v *validation) fitMachine(cmd *cobra.Command, points []validate.Point, dir string) ([]*validate.Outcome, error) {
	fit, err := v.Fit(cmd.Context(), points, v.Selection, v.fit, v.trials, func(set []string, mean float64) {
		fmt.Fprintf(cmd.ErrOrStderr(), "%5.1f%%  %s\n", 100*mean, strings.Join(set, " "))
	})
	if fit == nil {
		return nil, err
	}
	file, fileErr := fit.YAML()
	fmt.Fprint(cmd.OutOrStdout(), file)
	if fileErr == nil {
		fileErr = os.WriteFile(filepath.Join(dir, "fitted.yaml"), []byte(file), 0o666)
	}
	return fit.Outcomes, cmp.Or(err, fileErr)
}

// execProgram runs a program under `gfxsim exec`.
func (v *validation) execProgram(ctx context.Context, machineFile, out string, command []string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	args := []string{"exec", "--quiet", "--machine", machineFile, "--out", out}
	if v.sampled {
		args = append(args, "--mode", "sampled")
	}
	var stderr bytes.Buffer
	child := exec.CommandContext(ctx, self, slices.Concat(args, []string{"--"}, command)...)
	child.Stderr, child.WaitDelay = &stderr, 5*time.Second
	child.Cancel = func() error { return child.Process.Signal(syscall.SIGTERM) } // which it passes on
	stdout, err := child.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return string(stdout), nil
}

func listMicrobenchmarks(cmd *cobra.Command) error {
	var text strings.Builder
	for _, b := range micro.All() {
		fmt.Fprintf(&text, "%s: %s %v\n", b.Name, b.Description, b.Units)
		for _, p := range b.Params {
			fmt.Fprintf(&text, "  %s=%s: %s\n", p.Name, cmp.Or(strings.Join(p.Choices, "|"), p.Default), p.Description)
		}
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}
