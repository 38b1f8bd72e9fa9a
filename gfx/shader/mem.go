package shader

import "github.com/gfxsim/gfxsim/gfx/lanes"

type layout uint8

const (
	wholeDwords layout = iota
	scalarDwords
)

type memInst struct {
	layout    layout
	size      uint8
	dst, data int
	atomic    *atomicOp
}

type (
	bufferFormat struct{}
	regionCache  struct{}
	atomicOp     struct{}
)

func (*atomicOp) apply([]byte, []lanes.Reg, []lanes.Reg, int, bool) {}
func (a *Access) operands(w *Wave) []lanes.Reg                      { return w.V[a.inst.data:] }
func (r *request) deliver(*Wave, []lanes.Reg)                       {}
