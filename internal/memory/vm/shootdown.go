package vm

import (
	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// TLBs do not see a region's own address. That may be a host pointer, which differs from run to run,
// and it has gaps around it that hardware lacks. They see an address that is laid out as the driver's
// are: small regions of one memory share 2 MiB blocks, and a large one begins a block.
// Code has blocks of its own, since ROCr's allocator of fragments serves all else in a GPU's memory.
// None is used twice, so a region that is freed leaves no entry that could be found again.

// tlbLayout hands out those addresses.
type tlbLayout struct {
	next   memory.VAddr
	blocks map[blockKind]*extents.Extent // what is left of the last block of each kind
}

type blockKind struct {
	home   sim.Agent
	isCode bool
}

// showToTLBs gives a region the address by which TLBs know it.
func (s *Space) showToTLBs(r *Region) {
	size := sim.Bytes(r.pageCount()) * memory.PageSize
	block := s.blockFor(blockKind{r.Home(), r.Home() != sim.Host && r.Use == ProgramData}, size)
	r.tlbBase = memory.VAddr(block.Start) + r.Base%memory.VAddr(memory.PageSize)
	block.Start += uint64(size)
}

// NextHostPage returns what TLBs would look up for the next page of host memory that is mapped.
func (s *Space) NextHostPage() hierarchy.VirtualPage {
	block := s.blockFor(blockKind{home: sim.Host}, memory.PageSize)
	return s.id | hierarchy.VirtualPage(block.Start/uint64(memory.PageSize))
}

// blockFor returns addresses with room for a region.
func (s *Space) blockFor(kind blockKind, size sim.Bytes) *extents.Extent {
	l := &s.tlb
	if l.blocks == nil {
		l.blocks = map[blockKind]*extents.Extent{}
	}
	block := l.blocks[kind]
	if block == nil || uint64(size) > block.Size() {
		block = s.newBlocks(size)
		if size < hierarchy.Fragment {
			l.blocks[kind] = block
		}
	}
	return block
}

func (s *Space) newBlocks(size sim.Bytes) *extents.Extent {
	const limit = memory.VAddr(hierarchy.VirtualPages) * memory.VAddr(memory.PageSize)
	l := &s.tlb
	if l.next.Add(size+hierarchy.Fragment) > limit { // after 128 TiB the addresses begin again
		l.next = 0
		s.Shootdown()
	}
	start := l.next
	l.next = start.Add(size.RoundUp(hierarchy.Fragment))
	return &extents.Extent{Start: uint64(start), End: uint64(l.next)}
}

// Shootdown drops all of the space's entries from every TLB, as amdkfd does after it changes a page table.
// It takes no time. The space gets a new identifier, so that its old entries match nothing and age out.
func (s *Space) Shootdown() { s.id = s.system.NewSpaceID() }
