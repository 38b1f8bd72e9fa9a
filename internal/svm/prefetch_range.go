package svm

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/sim"
)

func init() { prefetchers.Add("range", "all of the allocation that has the same advice", wholeRange{}) }

// wholeRange pays for one fault in place of many, and moves pages that no kernel may want.
type wholeRange struct{}

func (wholeRange) Around(f *ext.PageFault) (before, after sim.Bytes) { return f.Size, f.Size }
