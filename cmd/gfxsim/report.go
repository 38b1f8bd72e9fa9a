package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/study/sweep"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "report DIR [OTHER]",
		Short: "Write a self-contained HTML page about a run or a sweep, or that compares two runs",
		Example: `  gfxsim run matmul --profile --out run && gfxsim report run
  gfxsim report l2 --out l2.html
  gfxsim report before after`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				return nil
			}
			return oneArg("the directory of a run or a sweep, or those of two runs")(cmd, args)
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				out = cmp.Or(out, filepath.Join(args[1], "comparison.html"))
			}
			out = cmp.Or(out, filepath.Join(args[0], "report.html"))
			if err := sweep.MergeKilled(args[0]); err != nil {
				return err
			}
			for _, dir := range args {
				report.MarkKilled(dir)
			}
			if err := report.WriteHTML(args[0], out, args[1:]...); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), out)
			return err
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the `file` to write (default DIR/report.html, or OTHER/comparison.html)")
	return cmd
}
