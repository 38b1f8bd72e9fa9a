package memory

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/gfxsim/gfxsim/sim"
)

// Region is one allocation: contiguous in virtual, physical and host memory.
type Region struct {
	Base VAddr
	PA   PAddr     // of Base
	Size sim.Bytes // as asked for
	// Data is all that a GPU may touch: Size rounded up to pages, or exactly a
	// host's own bytes. It is nil once the region is freed.
	Data []byte

	Visible  Agents // who has it mapped
	ReadOnly bool   // for GPUs
	// FineGrained memory stays coherent while a kernel runs, so L2 passes its atomics on to the fabric.
	FineGrained bool

	// simulated is Base, unless that is a host pointer. TLBs see it instead, so that timing is the same in every run.
	simulated VAddr
	owned     bool // Data is ours to unmap
}

// Home returns the agent whose memory holds the region.
func (r *Region) Home() sim.Agent { return r.PA.Home() }

// Holds reports whether all n bytes at a are in the region.
func (r *Region) Holds(a VAddr, n sim.Bytes) bool {
	offset, size := uint64(a-r.Base), uint64(len(r.Data))
	return offset < size && uint64(n) <= size-offset
}

// Physical translates an address in the region.
func (r *Region) Physical(a VAddr) PAddr { return r.PA + PAddr(a-r.Base) }

// Bytes returns n bytes at a, which the region must hold.
func (r *Region) Bytes(a VAddr, n sim.Bytes) []byte { return r.Data[a-r.Base:][:n] }

// pages returns the offset of the region in its first page, and the size of the pages that it spans.
func (r *Region) pages() (offset, size sim.Bytes) {
	offset = sim.Bytes(r.Base) % PageSize
	return offset, (offset + r.Size).RoundUp(PageSize)
}

// Simulated addresses come from a range that Linux leaves alone, so they never meet a host pointer.
const firstAddress, lastAddress = 0x2000_0000_0000, 0x5000_0000_0000

// Space is one process's address space, shared by its GPUs. While compute units
// run in parallel they only read it.
type Space struct {
	system  *System
	regions []*Region // by address
	free    extents
	next    uint64 // freed addresses are reused last, so that a stale pointer faults
	watches []*Watch
	id      VirtualPage // what TLBs know it by
}

// NewSpace returns an empty address space.
func (s *System) NewSpace() *Space {
	return &Space{system: s, free: extents{{firstAddress, lastAddress}}, id: s.newSpaceID()}
}

// Page returns what TLBs look up for an offset in a region.
func (s *Space) Page(r *Region, offset uint64) VirtualPage {
	return s.id | VirtualPage((uint64(r.simulated)+offset)/uint64(PageSize))
}

// Addressing says what address a region gets.
type Addressing bool

const (
	// Simulated addresses are the same in every run.
	Simulated Addressing = false
	// Native addresses are the host's own pointers to the data, for a program that dereferences them.
	// Alloc puts the data at the simulated address if the host has that free.
	Native Addressing = true
)

// Alloc maps size zeroed bytes of an agent's memory, visible to everyone.
func (s *Space) Alloc(size sim.Bytes, home sim.Agent, how Addressing) (*Region, error) {
	if size == 0 || size > 1<<homeShift {
		return nil, fmt.Errorf("%w: cannot allocate %v", ErrOutOfMemory, size)
	}
	r := &Region{Size: size, Visible: Everyone, owned: true}
	err := s.reserve(r)
	if err != nil {
		return nil, err
	}
	var near VAddr
	if how == Native {
		near = r.Base
	}
	if r.Data, err = mapRegion(near, size.RoundUp(PageSize)); err != nil {
		s.giveBack(r)
		return nil, err
	}
	if how == Native && addressOf(r.Data) != near {
		r.Base = addressOf(r.Data)
	}
	return s.insert(r, home)
}

// ErrOverlap refuses to map host bytes that are mapped already.
var ErrOverlap = errors.New("the range overlaps one that is already mapped")

// Pin maps the host's own bytes, without copying them, as host memory visible to everyone.
func (s *Space) Pin(data []byte, how Addressing) (*Region, error) {
	if len(data) == 0 {
		return nil, errors.New("cannot pin 0 bytes")
	}
	r := &Region{Size: sim.Bytes(len(data)), Data: data, Visible: Everyone}
	if how == Native {
		r.Base = addressOf(data)
	}
	if err := s.reserve(r); err != nil {
		return nil, err
	}
	return s.insert(r, sim.Host)
}

// reserve gives a region a simulated address. An unmapped page follows it, to catch overruns.
func (s *Space) reserve(r *Region) error {
	offset, size := r.pages()
	base, ok := s.free.take(s.next, uint64(size+PageSize), alignment(size))
	if !ok {
		base, ok = s.free.take(0, uint64(size+PageSize), alignment(size))
	}
	if !ok {
		return fmt.Errorf("%w: no addresses are left", ErrOutOfMemory)
	}
	r.simulated = VAddr(base).Add(offset)
	if r.Base == 0 {
		r.Base = r.simulated
	}
	s.next = base + uint64(size+PageSize)
	return nil
}

func (s *Space) giveBack(r *Region) {
	offset, size := r.pages()
	s.free.give(uint64(r.simulated)-uint64(offset), uint64(size+PageSize))
}

// insert gives frames to a region that has its address and its data.
func (s *Space) insert(r *Region, home sim.Agent) (*Region, error) {
	offset, size := r.pages()
	pa, err := PAddr(0), ErrOverlap
	i := s.after(r.Base)
	if i == len(s.regions) || s.regions[i].Base >= r.Base.Add(r.Size) {
		pa, err = s.system.homes[home].frames.take(size)
	}
	if err != nil {
		s.release(r)
		return nil, err
	}
	r.PA, s.regions = pa+PAddr(offset), slices.Insert(s.regions, i, r)
	return r, nil
}

// Free unmaps a region. Freeing it again does nothing.
func (s *Space) Free(r *Region) {
	if r.Data == nil {
		return
	}
	// Closing the gap from the nearer end keeps freeing in either order of allocation linear.
	if i := s.after(r.Base); i < len(s.regions)/2 {
		copy(s.regions[1:], s.regions[:i])
		s.regions = s.regions[1:]
	} else {
		s.regions = slices.Delete(s.regions, i, i+1)
	}
	offset, size := r.pages()
	s.system.homes[r.Home()].frames.give(r.PA-PAddr(offset), size)
	s.release(r)
}

func (s *Space) release(r *Region) {
	if s.giveBack(r); r.owned {
		unmapRegion(r.Data)
	}
	r.Data = nil
}

// Close frees every region.
func (s *Space) Close() {
	for len(s.regions) > 0 {
		s.Free(s.regions[len(s.regions)-1])
	}
}

// after returns the index of the first region that ends after a.
func (s *Space) after(a VAddr) int {
	return sort.Search(len(s.regions), func(i int) bool { return s.regions[i].Base+VAddr(len(s.regions[i].Data)) > a })
}

// Find returns the region that holds a, or nil.
func (s *Space) Find(a VAddr) *Region {
	if i := s.after(a); i < len(s.regions) && s.regions[i].Base <= a {
		return s.regions[i]
	}
	return nil
}

// PageFault is an access that an agent may not make.
type PageFault struct {
	Addr   VAddr
	Write  bool
	Reason string
}

func (f *PageFault) Error() string {
	access := "read of"
	if f.Write {
		access = "write to"
	}
	return fmt.Sprintf("page fault: %s address %v, which is %s", access, f.Addr, f.Reason)
}

// Resolve returns the one region in which an agent may access all n bytes at a, or a *PageFault.
func (s *Space) Resolve(by sim.Agent, a VAddr, n sim.Bytes, write bool) (*Region, error) {
	switch r := s.Find(a); {
	case r == nil:
		return nil, &PageFault{a, write, s.whereIs(a)}
	case !r.Holds(a, n):
		end := r.Base + VAddr(len(r.Data))
		return nil, &PageFault{end, write, s.whereIs(end)}
	case !r.Visible.Has(by):
		return nil, &PageFault{a, write, "not mapped on this device"}
	case write && r.ReadOnly:
		return nil, &PageFault{a, write, "read-only"}
	default:
		return r, nil
	}
}

// whereIs describes an unmapped address, naming the allocation that it probably overran.
func (s *Space) whereIs(a VAddr) string {
	if i := s.after(a); i > 0 {
		if r := s.regions[i-1]; sim.Bytes(a-r.Base) < r.Size.RoundUp(PageSize)+PageSize {
			return fmt.Sprintf("%d bytes past the end of the %d-byte allocation at %v", uint64(a-r.Base)-uint64(r.Size), uint64(r.Size), r.Base)
		}
	}
	if a >= firstAddress && uint64(a) < s.next {
		return "not mapped (freed, or between allocations)"
	}
	return "not mapped"
}
