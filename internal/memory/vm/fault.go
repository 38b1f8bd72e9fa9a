package vm

import (
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// PageFault is an access that an agent may not make.
type PageFault struct {
	Addr   memory.VAddr
	Write  bool
	Reason string
	// Retry says that the page is only absent: the access can be made again after Space.SetPresent.
	Retry bool
	// Retries counts the faults that the same instruction has had in a row before this one.
	Retries int
}

func (f *PageFault) Error() string {
	access := "read of"
	if f.Write {
		access = "write to"
	}
	return fmt.Sprintf("page fault: %s address %v, which is %s", access, f.Addr, f.Reason)
}

// Resolve returns the region in which an agent may access n bytes at a, or a *PageFault.
// It does not ask whether their pages are present: see Reach. It holds them all, unless they run on into its neighbours in a Reservation. Its Bytes reaches those too.
func (s *Space) Resolve(by sim.Agent, a memory.VAddr, n sim.Bytes, write bool) (*Region, error) {
	r := s.Find(a)
	switch {
	case r == nil:
		return nil, s.unmapped(a, write)
	case !r.Holds(a, n) && (r.within != nil || r.adopted):
		return s.resolveAcross(r, by, a, n, write)
	case !r.Holds(a, n):
		return nil, &PageFault{Addr: r.end(), Write: write, Reason: s.whereIs(r.end())}
	}
	if err := r.refuses(by, a, write); err != nil {
		return nil, err
	}
	r.use.note()
	return r, nil
}

// Reach is Resolve for those that can retry an access, which are waves and the data of copies. The pages must be present too.
func (s *Space) Reach(by sim.Agent, a memory.VAddr, n sim.Bytes, write bool) (*Region, error) {
	r, err := s.Resolve(by, a, n, write)
	if err != nil || r.absent == nil {
		return r, err
	}
	pages := r.PagesOf(a, n)
	if page := r.firstAbsent(by, pages.First, pages.End); page < pages.End {
		return nil, &PageFault{Addr: max(a, r.AddressOf(page)), Write: write, Reason: "not present on this device", Retry: true}
	}
	return r, nil
}

func (s *Space) unmapped(a memory.VAddr, write bool) error {
	return &PageFault{Addr: a, Write: write, Reason: s.whereIs(a), Retry: s.mayAdopt(a)}
}

func (s *Space) resolveAcross(first *Region, by sim.Agent, a memory.VAddr, n sim.Bytes, write bool) (*Region, error) {
	for r := first; n > 0; r = s.Find(a) {
		if r == nil || r.within != first.within || r.adopted != first.adopted {
			return nil, s.unmapped(a, write)
		}
		part := min(n, sim.Bytes(r.end()-a))
		if _, err := s.Resolve(by, a, part, write); err != nil {
			return nil, err
		}
		a, n = a.Add(part), n-part
	}
	return first, nil
}

func (r *Region) refuses(by sim.Agent, a memory.VAddr, write bool) error {
	switch {
	case !r.Visible.Has(by):
		return &PageFault{Addr: a, Write: write, Reason: "not mapped on this device"}
	case write && r.ReadOnly:
		return &PageFault{Addr: a, Write: write, Reason: "read-only"}
	}
	return nil
}

// Translate is Reach for a wave's instruction at pc, which may overrun a region into its slack.
// It also returns the physical address of a. Threads may call it at once.
func (s *Space) Translate(by sim.Agent, pc, a memory.VAddr, n sim.Bytes, write bool) (*Region, memory.PAddr, error) {
	r, err := s.Reach(by, a, n, write)
	if err == nil {
		if write && r.overrunBy(a, n) {
			s.overruns.note(r, pc, write)
		}
		return r, r.Physical(a), nil
	}
	r = s.before(a)
	if r == nil || r.adopted || r.Holds(a, n) || !r.slackHolds(a, n) || r.refuses(by, a, write) != nil {
		return nil, 0, err
	}
	s.overruns.note(r, pc, write)
	if a < r.end() {
		return r, r.Physical(a), nil
	}
	return r, r.slackFrame(a), nil
}

// whereIs describes an unmapped address, naming the allocation that it probably overran.
func (s *Space) whereIs(a memory.VAddr) string {
	if why := s.unadoptable[a&^memory.VAddr(memory.PageSize-1)]; why != "" {
		return why
	}
	if r := s.before(a); r != nil && !r.adopted && sim.Bytes(a-r.Base) < r.Size.RoundUp(memory.PageSize)+r.slack+memory.PageSize {
		return fmt.Sprintf("%d bytes past the end of the %d-byte allocation at %v", uint64(a-r.Base)-uint64(r.Size), uint64(r.Size), r.Base)
	}
	if a >= firstAddress && uint64(a) < s.next {
		return "not mapped (freed, or between allocations)"
	}
	return "not mapped"
}
