package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

// targetFlags chooses instruction sets: by name, or else the machine's.
type targetFlags struct {
	machine session.Settings
	names   []string
}

func (f *targetFlags) add(cmd *cobra.Command) {
	machineFlags(cmd, &f.machine)
	cmd.Flags().StringSliceVar(&f.names, "target", nil, "instruction `set` to use instead of the machine's, such as gfx90a or gfx90a:xnack+")
}

func (f *targetFlags) ids() ([]codeobject.TargetID, error) {
	if len(f.names) == 0 {
		config, err := f.machine.Config()
		return []codeobject.TargetID{{Processor: config.GPU.Target.String()}}, err
	}
	var ids []codeobject.TargetID
	for _, name := range f.names {
		id, err := codeobject.ParseTargetID(strings.ToLower(strings.TrimSpace(name)))
		if err != nil {
			return nil, err
		}
		target, err := isa.ParseTarget(id.Processor)
		if err != nil {
			return nil, err
		}
		id.Processor = target.String()
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// forCompiler returns the targets, and the features that they must have in common.
func (f *targetFlags) forCompiler() (targets []isa.Target, features string, err error) {
	ids, err := f.ids()
	if err != nil {
		return nil, "", err
	}
	return shareFeatures(ids)
}

// shareFeatures returns the targets of a code object, and the features that they must have in common.
func shareFeatures(ids []codeobject.TargetID) (targets []isa.Target, features string, err error) {
	for i, id := range ids {
		own := strings.TrimPrefix(id.String(), id.Processor)
		if i > 0 && own != features {
			return nil, "", fmt.Errorf("targets %v and %v must have the same features; a target with none runs either way", ids[0], id)
		}
		target, err := id.Target()
		if err != nil {
			return nil, "", err
		}
		targets, features = append(targets, target), own
	}
	return targets, features, nil
}
