package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/run/program"
)

func init() { commands = append(commands, execCommand) }

func execCommand() *cobra.Command {
	p := program.Program{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	var install bool
	cmd := &cobra.Command{
		Use:   "exec [flags] -- PROGRAM [ARGS...]",
		Short: "Run an unmodified HIP or OpenCL program and write its results",
		Long: `Run an unmodified HIP or OpenCL program on a simulated machine. It needs no GPU
and no ROCm. The program keeps its standard output and its exit status, and its
clocks read simulated time. A summary goes to standard error.`,
		Example: `  gfxsim exec -- ./saxpy 1000000
  gfxsim exec --machine mi210 --set gpus=2 --out two -- ./app`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case install && len(args) == 0:
				return installLibrary(cmd)
			case install || len(args) == 0:
				return errors.New("exec takes a program, as in `gfxsim exec -- ./app`, or --install-library alone")
			}
			p.Command = args
			if err := p.Check(); err != nil {
				return err
			}
			if p.Library, err = program.FindLibrary(cmd.Context(), gfxsim.Source, os.Stderr); err != nil {
				return err
			}
			outcome, err := p.Run(cmd.Context())
			if err != nil {
				return err
			}
			if outcome.Dir == "" && !p.Quiet {
				fmt.Fprintln(os.Stderr, "gfxsim: the program made no GPU call, so there are no results")
			}
			return exitStatus(outcome.Status)
		},
	}
	runFlags(cmd, &p.Settings, threadsOfALoneRun())
	quietFlag(cmd, &p.Quiet)
	cmd.Flags().BoolVar(&install, "install-library", false, "build the HIP library in lib beside gfxsim, for machines with no compiler")
	cmd.Flags().SetInterspersed(false) // what follows the program is its own
	return cmd
}

func installLibrary(cmd *cobra.Command) error {
	dir, err := program.ShippedDir()
	if err != nil {
		return err
	}
	library, err := program.InstallLibrary(cmd.Context(), gfxsim.Source, dir, os.Stderr)
	if err == nil {
		_, err = fmt.Fprintln(cmd.OutOrStdout(), library.Path())
	}
	return err
}
