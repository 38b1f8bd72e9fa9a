// Gfxsim simulates AMD GPU nodes at cycle level. Run it with --help, or read docs/cli.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/base/heap"
	"github.com/gfxsim/gfxsim/internal/base/version"
	"github.com/gfxsim/gfxsim/internal/run/oom"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

// commands holds the constructor of each subcommand, which adds it from an init function in its own file.
var commands []func() *cobra.Command

// exitStatus is an error that ends gfxsim with a status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	heap.DelayFirstCollection()
	err := execute(interruptible())
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gfxsim:", err)
	}
	os.Exit(session.ExitStatus(err))
}

// interruptible returns a context that the first signal ends, so that the run ends in good order.
// A second signal has its usual effect.
func interruptible() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	parent := oom.Adopt()
	// Only a signal counts as the first: Ctrl-C reaches a child both directly and through its parent.
	signalled, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(signalled, stop)
	ctx, interrupt := context.WithCancel(signalled)
	context.AfterFunc(parent, interrupt)
	return ctx
}

// simulating lists the commands that simulate in their own process.
var simulating = []string{"run", "sweep", "validate"}

func execute(ctx context.Context) (err error) {
	defer session.Recover(&err)
	if len(os.Args) > 1 && slices.Contains(simulating, os.Args[1]) && !oom.IsChild() && oom.Limited() {
		status, err := oom.RunChild(ctx, os.Args[1:]...)
		return cmp.Or[error](err, exitStatus(status))
	}
	return newRoot().ExecuteContext(ctx)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "gfxsim",
		Short: "Simulate AMD GPU nodes at cycle level",
		Long: `gfxsim simulates an AMD GPU node at cycle level, from the runtime call down to
the wavefront, on real machine code.

Exit status: 0 done; 1 a check failed, the GPU faulted, the time limit was
reached or memory ran out; 2 bad input; 130 interrupted.`,
		Example: `  gfxsim list
  gfxsim run matmul --machine mi210
  gfxsim exec -- ./my_hip_program
  gfxsim sweep stencil --vary gpu.l2.size=1MiB,2MiB,4MiB --out l2
  gfxsim report l2`,
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// oneArg requires one argument, and says what it should be.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, but got %d arguments; see `%s --help`", cmd.Name(), what, len(args), cmd.CommandPath())
		}
		return nil
	}
}
