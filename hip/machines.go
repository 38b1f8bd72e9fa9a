package hip

import (
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/machine"
)

// machinesFor ends a message with the presets that can run code built for some targets.
func machinesFor(built []codeobject.TargetID) string {
	var names []string
	for _, name := range machine.Presets() {
		config, err := machine.Load(name)
		device := codeobject.TargetID{Processor: config.GPU.Target.String()}
		if err == nil && slices.ContainsFunc(built, func(id codeobject.TargetID) bool { return id.RunsOn(device) }) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return "; no bundled machine fits it"
	}
	return "; machines that fit it: " + strings.Join(names, ", ")
}
