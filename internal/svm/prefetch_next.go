package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() { prefetchers.Add("next", "the 8 MiB after the granule", next{}) }

// next suits a kernel that goes through its arrays in order.
type next struct{}

func (next) Around(*ext.PageFault) (before, after sim.Bytes) { return 0, 8 * sim.MiB }
