package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/study/sweep"
)

func init() {
	commands = append(commands, sweepCommand,
		hiddenCommand(sweepTask, sweep.RunTask), // a task of a Slurm job array
		hiddenCommand(sweep.PointCommand, sweep.RunPoint))
}

const sweepTask = "sweep-task"

type sweepFlags struct {
	spec            sweep.Spec
	vary            []string
	retry, useSlurm bool
	slurm           sweep.Slurm
}

func sweepCommand() *cobra.Command {
	var o sweepFlags
	cmd := &cobra.Command{
		Use:   "sweep NAME|FILE.star --vary KEY=VALUES... | sweep --vary KEY=VALUES... -- PROGRAM [ARGS...]",
		Short: "Run a scenario or a program once for each combination of values, and merge the results",
		Long: `Sweep runs a scenario or a program once for each combination of the --vary values.

A key is "machine", a machine key, or a parameter of the scenario. In a program's
arguments, {KEY} is replaced by the key's value. Values are a list (1,2,4) or a
range (1..8, 0..1ms:250us, 1MiB..16MiB:x2).

Every point of a program gets the same standard input, and the numbers that it
prints with a label, as in "time: 1.5 ms", go to results.csv.

To resume a sweep, give the same command with the same --out.`,
		Example: `  gfxsim sweep stencil --vary gpu.l2.size=256KiB..4MiB:x2 --out l2
  gfxsim sweep matmul --vary machine=mi100,mi210,mi300x --vary size=256..1024:256
  gfxsim sweep --vary n=1000,2000 --vary gpus=1,2 -- ./my_program --size {n}
  gfxsim sweep nbody --vary size=1024..65536:x2 --out big --slurm --sbatch-arg=--partition=cpu`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.parse(cmd, args); err != nil {
				return err
			}
			s, err := sweep.Open(cmd.Context(), o.spec)
			if err != nil {
				return err
			}
			defer s.Close()
			if o.spec.Scenario != "" && !o.spec.Isolate {
				// The points share this process. If one runs out of memory, the sweep is resumed to find out which.
				oom.NoteRetry("--isolate", "--out="+s.Dir())
			}
			return o.run(cmd, s)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&o.vary, "vary", nil, "a key and its values, as `key=a,b` or key=first..last[:step]")
	f.StringArrayVar(&o.spec.Figures, "figure", nil, "take only this from a program's output, as `name=regexp` with one group (default every labelled number)")
	f.IntVarP(&o.slurm.Jobs, "jobs", "j", 0, "points to run at once (default all cores, or what Slurm allows)")
	f.BoolVar(&o.retry, "retry-failed", false, "when resuming, run failed points again")
	f.BoolVar(&o.spec.SkipInvalid, "skip-invalid", false, "record as failed the points whose values cannot work together, and run the others")
	f.BoolVar(&o.spec.Isolate, "isolate", false, "run each point of a scenario in its own process, so that one that is killed for its memory fails alone")
	f.BoolVar(&o.useSlurm, "slurm", false, "run the points as a Slurm job array, and wait for it")
	f.StringArrayVar(&o.slurm.Args, "sbatch-arg", nil, "an `option` for sbatch, such as --sbatch-arg=--time=2:00:00")
	f.IntVar(&o.slurm.Tasks, "slurm-tasks", 0, "share the points among at most this many array tasks (default 1000)")
	scenarioFlags(cmd, &o.spec.Options, 1) // its points use the cores
	complete(cmd, "vary", completeKeys)
	return cmd
}

func (o *sweepFlags) parse(cmd *cobra.Command, args []string) error {
	switch dash := cmd.ArgsLenAtDash(); {
	case dash == 0 && len(args) > 0:
		o.spec.Command, o.spec.Stdin = args, os.Stdin
	case dash < 0 && len(args) == 1:
		o.spec.Scenario = args[0]
	default:
		return errors.New("sweep takes one scenario, or -- and then a program; see `gfxsim sweep --help`")
	}
	if !o.useSlurm && (len(o.slurm.Args) > 0 || o.slurm.Tasks != 0) {
		return errors.New("--sbatch-arg and --slurm-tasks need --slurm")
	}
	if o.slurm.Jobs < 0 || o.slurm.Tasks < 0 {
		return errors.New("--jobs and --slurm-tasks must be at least 1")
	}
	for _, text := range o.vary {
		axis, err := sweep.ParseAxis(text)
		if err != nil {
			return fmt.Errorf("--vary %.100s: %w", text, err)
		}
		o.spec.Axes = append(o.spec.Axes, axis)
	}
	return nil
}

func (o *sweepFlags) run(cmd *cobra.Command, s *sweep.Sweep) (err error) {
	if o.retry {
		if err := s.RetryFailed(); err != nil {
			return err
		}
	}
	before := s.Tally()
	points := before.Complete + before.Failed + before.Pending
	if before.Pending < points {
		fmt.Fprintf(os.Stderr, "Resuming %s: %d of %d points are finished\n", s.Dir(), points-before.Pending, points)
	}
	bar := followSweep(s, before.Pending)
	s.PrintWarnings(aboveBar{bar})
	if o.useSlurm {
		self, pathErr := os.Executable()
		if pathErr != nil {
			return pathErr
		}
		o.slurm.Task = []string{self, sweepTask}
		o.slurm.Submitted = func(job string) { fmt.Fprintf(os.Stderr, "Waiting for Slurm job %s; Ctrl-C leaves it running\n", job) }
		err = s.RunSlurm(cmd.Context(), o.slurm)
	} else {
		err = s.RunLocal(cmd.Context(), o.slurm.Jobs)
	}
	_ = bar.Clear() // progress is a courtesy
	if session.ExitStatus(err) == session.ExitBadInput {
		return err
	}

	t := s.Tally()
	if printErr := report.PrintSweep(cmd.OutOrStdout(), s.Dir()); err == nil {
		err = printErr
	}
	switch {
	case err != nil && t.Pending > 0:
		return fmt.Errorf("%w\n%d of %d points are left: to resume, give the same command with --out %s", err, t.Pending, points, s.Dir())
	case err == nil && t.Failed > 0:
		return &session.Failure{Err: fmt.Errorf("%d of %d points failed; %s says why", t.Failed, points, report.PointsFile)}
	}
	return err
}

// aboveBar writes to stderr, and first erases the bar.
type aboveBar struct{ bar *progressbar.ProgressBar }

func (a aboveBar) Write(text []byte) (int, error) {
	_ = a.bar.Clear() // progress is a courtesy
	return os.Stderr.Write(text)
}

// followSweep draws a bar if stderr is a terminal, and names the first points that fail.
func followSweep(s *sweep.Sweep, pending int) *progressbar.ProgressBar {
	const mostFailures = 10
	bar := progressbar.NewOptions(max(pending, 1), progressbar.OptionSetWriter(cmp.Or(session.Terminal(), io.Discard)),
		progressbar.OptionSetDescription("points"), progressbar.OptionShowCount(), progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	failures := 0
	s.Finished = func(label, failure string) {
		if failure != "" {
			failures++
			if failures <= mostFailures {
				firstLine, _, _ := strings.Cut(failure, "\n")
				_, _ = fmt.Fprintf(aboveBar{bar}, "%s failed: %s\n", label, firstLine)
			}
		}
		_ = bar.Add(1)
	}
	return bar
}

// hiddenCommand runs a numbered part of a sweep in a process of its own.
func hiddenCommand(name string, run func(ctx context.Context, dir string, number int) error) func() *cobra.Command {
	return func() *cobra.Command {
		return &cobra.Command{
			Use: name + " DIR NUMBER", Hidden: true, Args: cobra.ExactArgs(2),
			RunE: func(cmd *cobra.Command, args []string) error {
				number, err := strconv.Atoi(args[1])
				if err != nil {
					return err
				}
				return run(cmd.Context(), args[0], number)
			},
		}
	}
}
