package hierarchy

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Fragment is the alignment of large allocations, which lets a TLB entry cover that much.
const Fragment = 2 * sim.MiB

// Frames hands out one memory's physical addresses, each run from the smallest gap that has room.
type Frames struct {
	Home       sim.Agent
	free       extents.Set
	size, used sim.Bytes
}

func newFrames(home sim.Agent, size sim.Bytes) *Frames {
	base := uint64(home) << memory.HomeShift
	f := &Frames{Home: home, size: size}
	f.free.IndexBySize()
	f.free.Give(extents.Extent{Start: base, End: base + uint64(size)})
	return f
}

// Alignment returns that of an allocation of n bytes.
func Alignment(n sim.Bytes) uint64 {
	if n >= Fragment {
		return uint64(Fragment)
	}
	return uint64(memory.PageSize)
}

// Take returns the first of n bytes of contiguous frames.
func (f *Frames) Take(n sim.Bytes) (memory.PAddr, error) {
	run, ok := f.free.TakeSmallest(uint64(n), Alignment(n))
	if !ok {
		return 0, fmt.Errorf("%w: %v does not fit in the %v free of %v", memory.ErrOutOfMemory, n, f.size-f.used, f.size)
	}
	f.used += n
	return memory.PAddr(run.Start), nil
}

// Give frees frames.
func (f *Frames) Give(start memory.PAddr, n sim.Bytes) {
	f.free.Give(extents.Extent{Start: uint64(start), End: uint64(start) + uint64(n)})
	f.used -= n
}
