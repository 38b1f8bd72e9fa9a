package cp

import (
	"github.com/gfxsim/gfxsim/internal/base/prefetch"
	"github.com/gfxsim/gfxsim/internal/cu"
)

// PrefetchFor brings into the host's cache what Init and Ended will read of a workgroup. It simulates nothing.
func (j *job) PrefetchFor(placed *cu.Workgroup) {
	if placed.Tag < len(j.groups) {
		prefetch.Value(&j.groups[placed.Tag])
	}
}
