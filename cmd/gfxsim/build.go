package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim"
	"github.com/gfxsim/gfxsim/internal/run/rebuild"
)

func init() { commands = append(commands, buildCommand) }

func buildCommand() *cobra.Command {
	var with []string
	var out string
	cmd := &cobra.Command{
		Use:   "build --with MODULE[=DIR] -o FILE",
		Short: "Build a gfxsim that has your own extensions",
		Long: `Build a gfxsim with outside Go modules linked in. Its run, exec and sweep know the
extensions that they register. It is one file, which holds the modules' source.
Building needs Go, but no copy of gfxsim's source.

--with takes a directory of Go files, a published MODULE[@VERSION], or MODULE=DIR.`,
		Example: `  gfxsim build --with ./idea -o ./mine
  ./mine sweep --vary gpu.l2.prefetcher=none,stride -- ./app`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(with) == 0 || out == "" {
				return errors.New("build needs --with and -o, as in `gfxsim build --with ./idea -o ./mine`")
			}
			extensions, err := rebuild.Command(cmd.Context(), []fs.FS{gfxsim.Source, gfxsim.CommandSource}, with, out)
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is built, with:\n%s", out, extensions)
			}
			return err
		},
	}
	cmd.Flags().StringArrayVar(&with, "with", nil, "a `module` or a directory to link in; give it once for each")
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write")
	return cmd
}
