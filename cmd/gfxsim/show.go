package main

import (
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
)

func init() { commands = append(commands, showCommand) }

func showCommand() *cobra.Command {
	var resolved bool
	var set []string
	cmd := &cobra.Command{
		Use:   "show NAME",
		Short: "Print a bundled scenario's or machine's source, to copy and edit",
		Example: `  gfxsim show scale > mine.star
  gfxsim show mi210 > mine.yaml
  gfxsim show mine.yaml --resolved --set gpus=2`,
		Args:              oneArg("the name of a scenario or a machine"),
		ValidArgsFunction: cobra.FixedCompletions(showable(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := source(args[0], resolved, set)
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&resolved, "resolved", false, "print every value of a machine, with its meaning")
	cmd.Flags().StringArrayVar(&set, "set", nil, "change a machine value first, as `key=value`; implies --resolved")
	complete(cmd, "set", completeKeys)
	return cmd
}

func showable() []string { return slices.Concat(scenarios.Names(), machine.Presets()) }

func source(name string, resolved bool, set []string) (string, error) {
	if ext := filepath.Ext(name); resolved || len(set) > 0 || ext == ".yaml" || ext == ".yml" {
		c, err := machine.Load(name, set...)
		return c.YAML(), err
	}
	if text, err := machine.Source(name); err == nil {
		return text, nil
	}
	s, err := scenarios.Find(name)
	if err == nil {
		return s.Source()
	}
	if filepath.Ext(name) == "" {
		err = suggest.Unknown("scenario or machine", name, showable())
	}
	return "", err
}
