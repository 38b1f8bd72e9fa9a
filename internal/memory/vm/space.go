package vm

import (
	"errors"
	"fmt"
	"iter"

	"github.com/tidwall/btree"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Simulated addresses come from a range that Linux leaves alone, so they never meet a host pointer.
const firstAddress, lastAddress = 0x2000_0000_0000, 0x5000_0000_0000

// Space is one process's address space, shared by its GPUs. While compute units
// run in parallel they only read it.
type Space struct {
	// OnRetry, if set, hears of each access to an absent page, which is otherwise fatal. The wave or the copy waits,
	// and makes the access again after replay is called, at once or from a later event. Both run as events do.
	OnRetry func(by sim.Agent, fault *PageFault, replay func())
	// Adopts says that OnRetry also hears of addresses that may be the program's own memory, and calls Adopt.
	Adopts bool

	// OnWrite, if set, hears of each call of Wrote.
	OnWrite func(a memory.VAddr, n sim.Bytes)

	system  *hierarchy.System
	regions btree.Map[memory.VAddr, *Region] // by Base
	free    extents.Set
	next    uint64 // freed addresses are reused last, so that a stale pointer faults
	host    hostMappings

	reservations   map[*Reservation]bool
	faultsOnDemand bool
	unadoptable    map[memory.VAddr]string // why, by page

	id       hierarchy.VirtualPage // what TLBs know it by
	tlb      tlbLayout
	watches  []*Watch
	shared   int // regions whose backing others may map
	overruns overrunLog

	hasForeign bool // see MapForeign

	pool *Pool
	twin twin // of a space whose node is in another OS process
}

// NewSpace returns an empty address space.
func NewSpace(s *hierarchy.System) *Space {
	space := &Space{system: s, pool: &Pool{}, id: s.NewSpaceID(), reservations: map[*Reservation]bool{}}
	space.free.Give(extents.Extent{Start: firstAddress, End: lastAddress})
	return space
}

// SkipTo makes the addresses that the space chooses begin at a, unless they are past it.
func (s *Space) SkipTo(a memory.VAddr) { s.next = max(s.next, uint64(a)) }

// Addressing says what address a region gets.
type Addressing bool

const (
	// Simulated addresses are the same in every run.
	Simulated Addressing = false
	// Native addresses are the host's own pointers to the data, for a program that dereferences them.
	// The data is put at the simulated address if the host has that free.
	Native Addressing = true
)

// Mapping describes a region to be made. It starts visible to everyone.
type Mapping struct {
	Size sim.Bytes
	Home sim.Agent // whose memory holds it, unless it has a Backing
	How  Addressing
	// At is its address, a multiple of PageSize. With 0 the space chooses.
	At memory.VAddr
	// Within is the reservation that holds At, if one does. It decides How.
	Within *Reservation
	// Backing has the pages to map, from Offset on. With nil they are new, and zero.
	Backing *Backing
	Offset  sim.Bytes
	// Shareable saves Space.Share the copying of new pages.
	Shareable bool
	// Watchable prepares for Region.WatchHost.
	Watchable bool
	// Slack is how far past its pages a wave may go with a warning instead of a fault. See Overrun.
	Slack sim.Bytes
	Use   Use
}

// ErrOverlap refuses to map addresses that are mapped already.
var ErrOverlap = errors.New("the range overlaps one that is already mapped")

// Alloc maps size zeroed bytes of an agent's memory.
func (s *Space) Alloc(size sim.Bytes, home sim.Agent, how Addressing) (*Region, error) {
	return s.Map(Mapping{Size: size, Home: home, How: how})
}

// Map makes a region.
func (s *Space) Map(m Mapping) (*Region, error) {
	if err := m.validate(); err != nil {
		return nil, err
	}
	r := &Region{Size: m.Size, Use: m.Use, Visible: Everyone, space: s, slack: m.Slack.RoundUp(memory.PageSize), owned: true}
	var err error
	if m.Within != nil {
		err = s.placeWithin(r, m.Within, m.At)
	} else if err = s.place(r, m.At); err == nil {
		err = s.mapData(r, m)
	}
	if err == nil {
		err = s.back(r, m)
	}
	return s.insert(r, err)
}

func (m *Mapping) validate() error {
	const addressLimit = 1 << 47
	switch {
	case m.Size == 0 || m.Size > 1<<memory.HomeShift:
		return fmt.Errorf("%w: cannot allocate %v", memory.ErrOutOfMemory, m.Size)
	case m.At%memory.VAddr(memory.PageSize) != 0 || m.Offset%memory.PageSize != 0:
		return fmt.Errorf("the address %v and the offset %d must be multiples of %v", m.At, uint64(m.Offset), memory.PageSize)
	case m.At > addressLimit-memory.VAddr(m.Size):
		return fmt.Errorf("%v at %v lie beyond the last address", m.Size, m.At)
	case m.Backing != nil && m.Backing.file == nil && m.Backing.owner == nil:
		return errors.New("the pages have been released")
	case m.Backing != nil && (m.Offset > m.Backing.size() || m.Size > m.Backing.size()-m.Offset):
		return fmt.Errorf("%v from offset %d overrun the %v of pages", m.Size, uint64(m.Offset), m.Backing.size())
	}
	return nil
}

// Pin maps the host's own bytes, without copying them, as host memory.
func (s *Space) Pin(data []byte, how Addressing) (*Region, error) {
	if len(data) == 0 {
		return nil, errors.New("cannot pin 0 bytes")
	}
	r := &Region{Size: sim.Bytes(len(data)), Data: data[:len(data):len(data)], Visible: Everyone, space: s}
	var err error
	if how == Native {
		r.Base = addressOf(data)
	} else {
		err = s.place(r, 0)
	}
	if err == nil {
		err = s.back(r, Mapping{Home: sim.Host, How: how})
	}
	return s.insert(r, err)
}

// place gives a region its address. If the space chooses that, an unmapped page follows, to catch overruns.
func (s *Space) place(r *Region, at memory.VAddr) (err error) {
	size := r.Size.RoundUp(memory.PageSize)
	if at != 0 {
		r.Base = at
		r.reserved, err = s.takeAt(at, size) // without the slack, where a neighbour may have to go
		return err
	}
	got, err := s.takeAddresses(size+r.slack+memory.PageSize, hierarchy.Alignment(size))
	r.Base, r.reserved = memory.VAddr(got.Start), got
	return err
}

// takeAt takes those of some addresses that the space could otherwise give out.
func (s *Space) takeAt(at memory.VAddr, size sim.Bytes) (extents.Extent, error) {
	wanted := extents.Extent{Start: max(uint64(at), firstAddress), End: min(uint64(at.Add(size)), lastAddress)}
	if wanted.Start >= wanted.End {
		return extents.Extent{}, nil
	}
	if !s.free.TakeExactly(wanted) {
		return extents.Extent{}, ErrOverlap
	}
	return wanted, nil
}

func (s *Space) takeAddresses(n sim.Bytes, align uint64) (extents.Extent, error) {
	got, ok := s.free.TakeFirst(s.next, uint64(n), align)
	if !ok {
		got, ok = s.free.TakeFirst(0, uint64(n), align)
	}
	if !ok {
		return extents.Extent{}, fmt.Errorf("%w: no addresses are left", memory.ErrOutOfMemory)
	}
	s.next = got.End
	return got, nil
}

// mapData gives a region zeroed bytes of the host's.
func (s *Space) mapData(r *Region, m Mapping) (err error) {
	var near memory.VAddr
	if m.How == Native {
		near = r.Base
	} else if m.Watchable {
		near = alignedHole(r.Size + r.slack)
	}
	r.Data, err = mapRegion(near, r.Size.RoundUp(memory.PageSize), r.slack)
	if err != nil || m.How == Simulated || addressOf(r.Data) == near {
		return err
	}
	if m.At != 0 {
		return fmt.Errorf("%w in the host's process", ErrOverlap)
	}
	r.Base = addressOf(r.Data)
	return nil
}

// insert adds a region that was made without error, and otherwise undoes what was done for it.
func (s *Space) insert(r *Region, err error) (*Region, error) {
	if err == nil && s.Adopts {
		s.disown(r.Base, r.end())
	}
	if err == nil && s.overlaps(r.Base, r.end()) {
		err = ErrOverlap
	}
	if err != nil {
		s.release(r)
		return nil, err
	}
	s.regions.Set(r.Base, r)
	s.showToTLBs(r)
	return r, nil
}

// Free unmaps a region. Freeing it again does nothing.
func (s *Space) Free(r *Region) {
	if r.Data != nil {
		if r.OnFree != nil {
			r.OnFree()
		}
		s.regions.Delete(r.Base)
		s.release(r)
	}
}

func (s *Space) release(r *Region) {
	s.free.Give(r.reserved)
	s.twin.release(r)
	if r.backing != nil {
		r.backing.detach(r)
	}
	if r.within != nil {
		r.within.regions--
		discard(r.Data)
	} else if r.owned && r.Data != nil || r.hostView != nil {
		s.host.unmap(r.Data, s.regions.Len())
	}
	if r.owned && r.hostView != nil {
		s.host.unmap(r.hostView, s.regions.Len())
	}
	r.Data, r.hostView = nil, nil
}

// Close frees every region and reservation.
func (s *Space) Close() {
	for _, r := range s.regions.Values() {
		s.Free(r)
	}
	for v := range s.reservations {
		_ = s.Unreserve(v) // nothing is mapped now
	}
}

func (s *Space) overlaps(start, end memory.VAddr) bool {
	last := s.before(end - 1)
	return last != nil && last.end() > start
}

// before returns the last region that begins at or before a, or nil.
func (s *Space) before(a memory.VAddr) (found *Region) {
	s.regions.Descend(a, func(_ memory.VAddr, r *Region) bool {
		found = r
		return false
	})
	return found
}

// Find returns the region that holds a, or nil.
func (s *Space) Find(a memory.VAddr) *Region {
	if r := s.before(a); r != nil && a < r.end() {
		return r
	}
	return nil
}

// Regions yields all of them, by address.
func (s *Space) Regions() iter.Seq[*Region] {
	return func(yield func(*Region) bool) {
		s.regions.Scan(func(_ memory.VAddr, r *Region) bool { return yield(r) })
	}
}
