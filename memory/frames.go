package memory

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/sim"
)

// ErrOutOfMemory is wrapped by every failure to allocate.
var ErrOutOfMemory = errors.New("out of memory")

// fragment is the alignment of large allocations, which lets a TLB entry cover that much.
const fragment = 2 * sim.MiB

// frames hands out one memory's physical addresses, each run from the smallest gap that has room.
type frames struct {
	free       extents
	size, used sim.Bytes
}

func newFrames(home sim.Agent, size sim.Bytes) *frames {
	base := uint64(home) << homeShift
	f := &frames{size: size}
	f.free.indexBySize()
	f.free.give(extent{base, base + uint64(size)})
	return f
}

func alignment(n sim.Bytes) uint64 {
	if n >= fragment {
		return uint64(fragment)
	}
	return uint64(PageSize)
}

func (f *frames) take(n sim.Bytes) (PAddr, error) {
	run, ok := f.free.takeSmallest(uint64(n), alignment(n))
	if !ok {
		return 0, fmt.Errorf("%w: %v does not fit in the %v free of %v", ErrOutOfMemory, n, f.size-f.used, f.size)
	}
	f.used += n
	return PAddr(run.start), nil
}

func (f *frames) give(start PAddr, n sim.Bytes) {
	f.free.give(extent{uint64(start), uint64(start) + uint64(n)})
	f.used -= n
}
