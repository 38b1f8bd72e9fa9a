package hip

import (
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

type copyState struct{}

type processCopyState struct{}

func (d *device) mapToPeers(*memory.Region) {}

func (d *device) closeCopies() {}

func (r *Runtime) resetPeers(*device) {}

// MemcpyKind is the direction that a program says a copy has.
type MemcpyKind int

// MemcpyDefault leaves the direction to the pointers.
const MemcpyDefault MemcpyKind = 4

// Memcpy copies n bytes.
func (r *Runtime) Memcpy(_, _ Memory, _ sim.Bytes, _ MemcpyKind) error {
	return fail(ErrNotSupported, "copies are not modelled")
}
