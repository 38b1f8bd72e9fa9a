package vm

import (
	"slices"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// A HostWatch maps its pages anew. That must not be done to what malloc or mmap gave, which the program may unmap,
// grow or fork with. So the host's accesses to those are told by the CPU's referenced bits, which changes nothing for it.
// The simulator's accesses set the bits too, so a region notes when a GPU has used it.

// useMark is set by any thread that translates an address.
type useMark struct {
	isKept bool
	used   atomic.Bool
}

func (m *useMark) note() {
	if m.isKept && !m.used.Load() {
		m.used.Store(true)
	}
}

// Used reports whether a GPU may have accessed the region since SetUsed(false).
func (r *Region) Used() bool { return r.use.used.Load() }

// SetUsed also makes the region note its uses from now on.
func (r *Region) SetUsed(used bool) {
	r.use.isKept = true
	r.use.used.Store(used)
	r.followFrames()
}

// HostPages returns the host's pages that hold some of the region's.
func (r *Region) HostPages(pages PageRange) extents.Extent {
	at := func(a memory.VAddr) sim.Bytes {
		return sim.Bytes(addressOf(r.Data) + min(max(a, r.Base), r.end()) - r.Base)
	}
	start, end := at(r.AddressOf(pages.First)), at(r.AddressOf(pages.End))
	return extents.Extent{Start: uint64(start - start%memory.PageSize), End: uint64(end.RoundUp(memory.PageSize))}
}

// Reference is what the program has done to some of its pages since ClearReferences.
type Reference uint8

// The references.
const (
	Untouched Reference = iota
	Touched
	Unmapped
)

// References returns that for each part of the host's addresses. Its cost grows with all the memory that this OS process has.
func References(parts []extents.Extent) (all []Reference, err error) {
	const mostAtOnce = 8192 // each takes a mapping or two, of which Linux allows 65,530
	for some := range slices.Chunk(parts, mostAtOnce) {
		found, err := readReferences(some)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// Disown drops a region if it was adopted, for when the program has unmapped it.
func (s *Space) Disown(r *Region) { s.disown(r.Base, r.end()) }
