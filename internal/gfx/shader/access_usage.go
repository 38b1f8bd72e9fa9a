package shader

import (
	"cmp"
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// LineBytes is the size of the lines that a Usage counts.
const LineBytes = 128

// Usage is what waves did to memory.
type Usage struct {
	Regions []RegionUse // by address
	Traits  Traits
	// Lines is about how many cache lines vector instructions asked for. RemoteLines are those in another agent's memory.
	Lines, RemoteLines uint64
}

// Traits are the ways in which a launch depends on more than its arguments and the memory that it starts with.
type Traits uint8

// The traits.
const (
	ReadsClock   Traits = 1 << iota
	Communicates        // with the host or a peer while it runs, as printf does
	Polls               // a wave waited for a word to change
	Retries             // a compare-and-swap, as often as contention makes it
	Faults              // on a page, which may then have been migrated
	Strays              // out of a private range, into the rest of its region
)

// RegionUse is what waves did to one region.
type RegionUse struct {
	Region *vm.Region
	// Read and Written are the least extents that hold all reads and all writes. An atomic is both.
	Read, Written extents.Extent
	// ReadBytes and WrittenBytes count a byte again for each instruction that touched it.
	ReadBytes, WrittenBytes sim.Bytes
	// Bytes is exactly those that were written, if the log is Exact.
	Bytes extents.ByteSet
	// Inputs is exactly those that were read, if the log has ExactReads.
	Inputs extents.ByteSet
	// Lines has the number of each line that was touched, if the log is ByLine.
	Lines extents.ByteSet
}

// Add adds other to u. It takes over other's Bytes and Inputs, and leaves out its Lines.
func (u *Usage) Add(other *Usage) {
	u.Traits |= other.Traits
	u.Lines += other.Lines
	u.RemoteLines += other.RemoteLines
	for i := range other.Regions {
		from := &other.Regions[i]
		to := u.extend(from)
		to.Bytes.Absorb(&from.Bytes)
		to.Inputs.Absorb(&from.Inputs)
	}
}

// AddLines adds other's regions to u, and takes over their Lines.
func (u *Usage) AddLines(other *Usage) {
	for i := range other.Regions {
		from := &other.Regions[i]
		u.extend(from).Lines.Absorb(&from.Lines)
	}
}

// extend adds a use's extents and counts to those of its region, and returns them.
func (u *Usage) extend(from *RegionUse) *RegionUse {
	i := u.indexOf(from.Region)
	to := &u.Regions[i]
	to.Read, to.ReadBytes = to.Read.With(from.Read), to.ReadBytes+from.ReadBytes
	to.Written, to.WrittenBytes = to.Written.With(from.Written), to.WrittenBytes+from.WrittenBytes
	return to
}

// indexOf finds a region's use, or adds it.
func (u *Usage) indexOf(r *vm.Region) int {
	i, found := slices.BinarySearchFunc(u.Regions, r.Base, func(use RegionUse, base memory.VAddr) int {
		return cmp.Compare(use.Region.Base, base)
	})
	if !found || u.Regions[i].Region != r {
		u.Regions = slices.Insert(u.Regions, i, RegionUse{Region: r})
	}
	return i
}
