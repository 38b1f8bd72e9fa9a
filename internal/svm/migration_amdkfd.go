package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	migrations.Add("amdkfd", "to the preferred location, or else to the GPU that faulted, unless advice says that it accesses the page in place", amdkfd{})
}

// amdkfd chooses as the driver's svm_range_best_restore_location does.
type amdkfd struct{}

func (amdkfd) Destination(f *ext.PageFault) sim.Agent {
	switch {
	case f.HasPreferred && f.CanMapPreferred:
		return f.Preferred
	case f.InPlace:
		return inPlace{}.Destination(f)
	}
	return f.GPU
}
