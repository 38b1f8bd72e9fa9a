package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	migrations.Add("first-touch", "as amdkfd, but a page that one GPU has stays there, and the others map it", firstTouch{})
}

// firstTouch keeps pages that GPUs share from going to and fro.
type firstTouch struct{}

func (firstTouch) Destination(f *ext.PageFault) sim.Agent {
	if f.Home != sim.Host && f.CanMapHome && !f.HasPreferred {
		return f.Home
	}
	return amdkfd{}.Destination(f)
}
