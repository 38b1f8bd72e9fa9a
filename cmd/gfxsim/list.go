package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios"
)

func init() { commands = append(commands, listCommand) }

func listCommand() *cobra.Command {
	var added bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the bundled scenarios and machines, and the policies and extensions",
		Example: "  gfxsim list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if added {
				if _, err := machine.Load(""); err != nil { // as for an extension that could not be registered
					return err
				}
				listExtensions(out, slices.DeleteFunc(extension.All(), (*extension.Entry).IsBuiltIn))
				return out.Flush()
			}
			heading := ""
			for _, name := range scenarios.Names() {
				s, err := scenarios.Find(name)
				if err != nil {
					return err
				}
				if next := map[bool]string{true: "Workloads", false: "\nScenarios"}[s.IsWorkload()]; next != heading {
					heading = next
					fmt.Fprintln(out, heading+" (gfxsim run NAME)")
				}
				fmt.Fprintf(out, "  %s\t%s\n", s.Name, s.Description)
			}
			fmt.Fprintln(out, "\nMachines (--machine NAME)")
			for _, name := range machine.Presets() {
				c, err := machine.Load(name)
				if err != nil {
					return err
				}
				if name == machine.Default {
					c.Description += " (the default)"
				}
				fmt.Fprintf(out, "  %s\t%v\t%d CUs\t%s\n", name, c.GPU.Target, c.GPU.TotalCUs(), c.Description)
			}
			fmt.Fprintln(out, "\nPolicies and extensions (--set KEY=NAME; `gfxsim build` adds more)")
			listExtensions(out, extension.All())
			return out.Flush()
		},
	}
	cmd.Flags().BoolVar(&added, "added", false, "list only the extensions that gfxsim build added")
	return cmd
}

// listExtensions lists what each kind of key can choose, with the keys and the counters of each choice.
func listExtensions(out io.Writer, entries []*extension.Entry) {
	keys := machine.Keys()
	for _, e := range entries {
		if e.Name == extension.None {
			continue
		}
		fmt.Fprintf(out, "  %s\t%s\n", e.Name, strings.TrimSuffix(e.KindNames()+": "+e.Doc, ": "))
		for _, k := range keys {
			if strings.HasPrefix(k.Name, e.Section()+".") && !e.IsBuiltIn() {
				fmt.Fprintf(out, "\t  key %s: %s (%s)\n", k.Name, k.Doc, k.Allowed)
			}
		}
		for _, c := range e.Counters {
			fmt.Fprintf(out, "\t  counter %s: %s\n", c.Name, c.Doc)
		}
	}
}
