package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	migrations.Add("in-place", "a fault maps a page where it is, so that only prefetches bring pages to a GPU", inPlace{})
}

// inPlace moves a page only if the GPU cannot map it, and then to the host, which all can map.
type inPlace struct{}

func (inPlace) Destination(f *ext.PageFault) sim.Agent {
	if f.CanMapHome {
		return f.Home
	}
	return sim.Host
}
