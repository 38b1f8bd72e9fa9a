package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/scenarios"
)

func init() { commands = append(commands, runCommand) }

func runCommand() *cobra.Command {
	var o scenarios.Options
	var quiet bool
	cmd := &cobra.Command{
		Use:   "run NAME|FILE.star",
		Short: "Run a scenario, print a summary and write its results",
		Example: `  gfxsim run matmul
  gfxsim run matmul --param size=1024 --machine mi210 --out big
  gfxsim run mine.star --set gpus=2 --set gpu.l2.size=8MiB`,
		Args: oneArg("a scenario's name or a .star file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := scenarios.Find(args[0])
			if err != nil {
				return err
			}
			if o.Debug == "" && !quiet {
				o.Progress = session.Terminal()
			}
			summary, err := s.Run(cmd.Context(), o)
			if summary.Dir != "" && !quiet {
				err = cmp.Or(err, summary.Print(cmd.OutOrStdout()))
			}
			return err
		},
	}
	scenarioFlags(cmd, &o, threadsOfALoneRun())
	quietFlag(cmd, &quiet)
	return cmd
}
