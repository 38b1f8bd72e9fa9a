package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/toolchain"
	"github.com/gfxsim/gfxsim/internal/toolchain/sdk"
)

func init() { commands = append(commands, sdkCommand, sdkCompilerCommand) }

const sdkCompiler = "sdk-compiler"

func sdkCommand() *cobra.Command {
	var targets targetFlags
	cmd := &cobra.Command{
		Use:   "sdk DIR",
		Short: "Write a directory shaped like ROCm, so that Makefiles and CMake projects build",
		Long: `Write what build systems look for in ROCm: hipcc, hipconfig, rocm_agent_enumerator,
the HIP headers and CMake's packages. They use the clang and the headers that
"gfxsim cc" would, and build for the machine's GPU unless a project names others.`,
		Example: `  gfxsim sdk ~/rocm-sim --machine mi210
  . ~/rocm-sim/env.sh
  cmake -B build && cmake --build build
  gfxsim exec --machine mi210 -- build/app`,
		Args: oneArg("a directory"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ids, idErr := targets.ids()
			self, selfErr := os.Executable()
			if err := cmp.Or(idErr, selfErr); err != nil {
				return err
			}
			made, err := sdk.Write(cmd.Context(), args[0], ids, []string{self, sdkCompiler})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "HIP %v for %s, with %s. To use it:\n  %s\n",
				made.Version, strings.Join(made.Targets, ", "), made.Clang, made.Activation())
			return err
		},
	}
	targets.add(cmd)
	return cmd
}

// sdkCompilerCommand is what the compilers of an SDK run.
func sdkCompilerCommand() *cobra.Command {
	return &cobra.Command{
		Use: sdkCompiler + " NAME TARGETS ARGUMENTS...", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			log, err := sdk.Compile(cmd.Context(), args[0], strings.Split(args[1], ","), args[2:], toolchain.Streams{Stdin: os.Stdin, Stdout: os.Stdout})
			_, _ = io.WriteString(os.Stderr, log) // the status says what matters
			if _, refused := errors.AsType[*toolchain.CompileError](err); refused {
				return exitStatus(session.ExitFailed) // as clang does, and it has said why
			}
			return err
		},
	}
}
