package hierarchy

import (
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Fragment is the alignment of large allocations, which lets a TLB entry cover that much.
const Fragment = 2 * sim.MiB

// Frames hands out one memory's physical addresses, each run from the smallest gap that has room.
type Frames struct {
	Home sim.Agent
	// Reclaim, if set, is asked to free some frames when n bytes do not fit. It reports whether it did.
	Reclaim func(n sim.Bytes) bool

	free       extents.Set
	size, used sim.Bytes
}

func newFrames(home sim.Agent, offset, size sim.Bytes) *Frames {
	base := uint64(home)<<memory.HomeShift + uint64(offset)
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
	for {
		if start, ok := f.take(n); ok {
			return start, nil
		}
		if f.Reclaim == nil || !f.Reclaim(n) {
			return 0, f.full(n)
		}
	}
}

// TakeUpTo is Take for those who can do with fewer bytes at a time. It reclaims nothing.
func (f *Frames) TakeUpTo(n sim.Bytes) (memory.PAddr, sim.Bytes, error) {
	for part := n; part >= memory.PageSize; part = 1 << (bits.Len64(uint64(part-1)) - 1) {
		if start, ok := f.take(part); ok {
			return start, part, nil
		}
	}
	return 0, 0, f.full(n)
}

func (f *Frames) take(n sim.Bytes) (memory.PAddr, bool) {
	run, ok := f.free.TakeSmallest(uint64(n), Alignment(n))
	if ok {
		f.used += n
	}
	return memory.PAddr(run.Start), ok
}

func (f *Frames) full(n sim.Bytes) error {
	return fmt.Errorf("%w: %v does not fit in the %v free of %v", memory.ErrOutOfMemory, n, f.size-f.used, f.size)
}

// Give frees frames.
func (f *Frames) Give(start memory.PAddr, n sim.Bytes) {
	f.free.Give(extents.Extent{Start: uint64(start), End: uint64(start) + uint64(n)})
	f.used -= n
}
