package vm

import (
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// When the node is in another OS process, a program's address space exists twice. The runtime's chooses
// addresses. The node's has the frames, and is the one that GPUs use. Both map the same bytes from a file.

// Owner is the node's space, as the runtime's sees it.
type Owner interface {
	// Map returns the open file of the pages, or nil if the node keeps a copy of the bytes.
	Map(Placement) (Pages, *os.File, error)
	Free(base memory.VAddr)
	SetAccess(base memory.VAddr, a Access)
	Wrote(a memory.VAddr, n sim.Bytes)
	Reserve(base memory.VAddr, size sim.Bytes) error
	Unreserve(base memory.VAddr)
	Share(base memory.VAddr) (id uint64, err error)
	Release(id uint64)
	Shared(id uint64) (size sim.Bytes, start memory.PAddr, err error)
}

// Placement is a region that the runtime's space has made.
type Placement struct {
	Base, Within memory.VAddr
	Size, Slack  sim.Bytes
	Home         sim.Agent
	How          Addressing
	Use          Use
	Backing      uint64 // or 0 for new pages
	Offset       sim.Bytes

	// Pinned bytes are the program's own, at Host. Only those from SharedFrom to SharedTo
	// are mapped from the file, and the node must copy the rest to and fro.
	Pinned               bool
	Host                 memory.VAddr
	SharedFrom, SharedTo sim.Bytes
}

// Pages says where the node has put a region.
type Pages struct {
	Start  memory.PAddr // of its backing
	File   int          // a descriptor in the node's process, or -1
	Offset sim.Bytes
}

// Access is those fields of a Region that a runtime sets.
type Access struct {
	Visible                           Agents
	ReadOnly, FineGrained, DeviceOnly bool
	Lease                             Lease
}

func (r *Region) access() Access {
	return Access{r.Visible, r.ReadOnly, r.FineGrained, r.DeviceOnly, r.Lease}
}

// SetAccess sets them all.
func (r *Region) SetAccess(a Access) {
	r.Visible, r.ReadOnly, r.FineGrained, r.DeviceOnly = a.Visible, a.ReadOnly, a.FineGrained, a.DeviceOnly
	r.Lease = a.Lease
}

// twin is the state of either of the two spaces.
type twin struct {
	owner      Owner        // nil in the node's
	hasRuntime bool         // it is the node's
	told       []toldAccess // what the owner knows of each region
	// pinned has the whole pages of a pinned region that are mapped for its sake.
	pinned       map[*Region][]byte
	reservations map[memory.VAddr]*Reservation
}

type toldAccess struct {
	region *Region
	Access
}

// NewTwin returns the runtime's space. Its system is only a stand-in for the node's.
func NewTwin(system *hierarchy.System, owner Owner) *Space {
	s := NewSpace(system)
	s.twin.owner = owner
	s.free.TakeExactly(extents.Extent{Start: firstNodeAddress, End: lastAddress})
	return s
}

// firstNodeAddress begins the addresses that the node's space keeps for what it allocates itself, such as scratch.
const firstNodeAddress = lastAddress - 1<<43

// ExpectTwin makes an empty space the node's.
func (s *Space) ExpectTwin() {
	s.twin.hasRuntime = true
	s.free.TakeExactly(extents.Extent{Start: firstAddress, End: firstNodeAddress})
}

func (t *twin) note(r *Region, pages []byte) {
	if t.pinned == nil {
		t.pinned = map[*Region][]byte{}
	}
	t.pinned[r] = pages
}

// TellAccess passes on the changes to regions' fields. Call it before the GPU may begin new work.
func (s *Space) TellAccess() {
	for i := range s.twin.told {
		if told := &s.twin.told[i]; told.Access != told.region.access() {
			told.Access = told.region.access()
			s.twin.owner.SetAccess(told.region.Base, told.Access)
		}
	}
}

// backByOwner is back for the runtime's space.
func (s *Space) backByOwner(r *Region, m Mapping) error {
	if s.overlaps(r.Base, r.end()) {
		return ErrOverlap
	}
	p := Placement{Base: r.Base, Size: r.Size, Use: r.Use, Slack: r.slack, Home: m.Home, How: r.Base == addressOf(r.Data), Offset: m.Offset, Pinned: !r.owned}
	if r.within != nil {
		p.Within = r.within.Base
	}
	b := m.Backing
	if b == nil {
		b = &Backing{pages: r.pageCount(), owner: s.twin.owner}
	}
	p.Backing = b.id
	mapped := r.Data
	if p.Pinned {
		p.Host = addressOf(r.Data)
		if p.How == Native {
			p.SharedFrom, p.SharedTo = shareablePart(r.Data)
		}
		mapped = r.Data[p.SharedFrom:p.SharedTo]
	}
	pages, file, err := s.twin.owner.Map(p)
	if err != nil {
		return err
	}
	if m.Backing == nil {
		b.start = pages.Start
	}
	r.backing, r.first = b, int(m.Offset/memory.PageSize)
	b.regions = append(b.regions, r)
	r.followFrames()
	s.twin.told = append(s.twin.told, toldAccess{r, r.access()})
	if file == nil {
		return nil
	}
	defer file.Close()
	if len(mapped) == 0 {
		return nil
	}
	if p.Pinned {
		pages.Offset += p.SharedFrom + sim.Bytes(r.Base)%memory.PageSize
		s.twin.note(r, mapped)
	}
	return mapFile(mapped, file, pages.Offset) // the node has copied pinned bytes into it
}

func (t *twin) release(r *Region) {
	pages, isPinned := t.pinned[r]
	delete(t.pinned, r)
	switch {
	case t.owner == nil && isPinned:
		r.space.host.unmap(pages, r.space.regions.Len())
	case t.owner == nil || r.backing == nil:
	default:
		if isPinned {
			makePrivate(pages)
		}
		t.told = slices.DeleteFunc(t.told, func(told toldAccess) bool { return told.region == r })
		t.owner.Free(r.Base)
	}
}
