package vm

import (
	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Region is one mapping: a range of virtual addresses, and the pages behind it.
//
// Its bytes are always contiguous on the host. Its frames are too, until some of its pages move or
// are absent: it is then Paged, and each page is looked up.
type Region struct {
	Base memory.VAddr
	PA   memory.PAddr // of Base
	Size sim.Bytes    // as asked for
	// Data is all that a GPU may touch: Size rounded up to pages, or exactly a
	// host's own bytes. It is nil once the region is freed.
	Data []byte

	Visible  Agents // who has it mapped
	ReadOnly bool   // for GPUs
	// FineGrained memory is coherent with other agents while a kernel runs, so atomics on it go past L2.
	FineGrained bool
	// FineGrainedAt, if set, says which parts of FineGrained memory still are. Threads may call it at once.
	FineGrainedAt func(offset uint64) bool
	// OnFree, if set, is called when the region is about to be freed.
	OnFree func()
	// DeviceOnly promises that the host's own code never stores to it through Data, but only by calls that end in Space.Wrote.
	DeviceOnly bool
	Use        Use
	// Lease, if set, is the part that a cache of allocations has handed out, this time.
	Lease Lease
	// Stamped is the System's count of Stamps when the region was last written, or 0.
	Stamped uint64

	paged   bool
	moves   uint64 // how often some of its pages have changed frames
	adopted bool   // see Space.Adopt
	foreign bool   // see Space.MapForeign
	// hostView is a second mapping of Data, which only the program uses; or nil. See HostWatch.
	hostView []byte
	use      useMark
	// nativeInTwin says that a program in another OS process has it at Base.
	nativeInTwin bool
	slack        sim.Bytes      // see Mapping
	frames       []memory.PAddr // of each page, or nil while they are contiguous; part of the backing's table
	absent       []Agents       // for each page, who has no entry for it; or nil
	tlbBase      memory.VAddr   // what TLBs see as Base

	space    *Space
	within   *Reservation // or nil
	backing  *Backing
	first    int            // of the backing's pages
	owned    bool           // Data is ours to unmap
	reserved extents.Extent // of the space's simulated addresses
}

// Use says what a region holds, for the checker.
type Use uint8

// The uses.
const (
	OtherUse      Use = iota // the runtime's own, or not known
	ProgramData              // that may have a value from the start, or get one from the host unseen
	UnwrittenData            // the program's, with no value until something writes it
)

// Lease is the start of a region, as the program sees it. Each is a new allocation to the checker.
type Lease struct {
	Size   sim.Bytes
	Use    Use
	Serial uint64
}

// Home returns the agent whose memory holds the region's first page.
func (r *Region) Home() sim.Agent { return r.PA.Home() }

// Layout equals an earlier value only if each page is in the frame that it had then.
type Layout struct {
	first memory.PAddr
	moves uint64
}

// Layout returns where the region's pages are.
func (r *Region) Layout() Layout {
	if r.frames == nil {
		return Layout{first: r.PA}
	}
	return Layout{r.PA, r.moves}
}

// HostData is Data as the program sees it.
func (r *Region) HostData() []byte {
	if r.hostView != nil {
		return r.hostView
	}
	return r.Data
}

// Holds reports whether all n bytes at a are in the region.
func (r *Region) Holds(a memory.VAddr, n sim.Bytes) bool {
	offset, size := uint64(a-r.Base), uint64(len(r.Data))
	return offset < size && uint64(n) <= size-offset
}

// Bytes returns n bytes at a, which the region must hold.
func (r *Region) Bytes(a memory.VAddr, n sim.Bytes) []byte { return r.Data[a-r.Base:][:n] }

// Physical translates an address in the region.
func (r *Region) Physical(a memory.VAddr) memory.PAddr {
	if r.frames == nil {
		return r.PA + memory.PAddr(a-r.Base)
	}
	return r.frames[r.pageOf(a)] + memory.PAddr(a%memory.VAddr(memory.PageSize))
}

// Page returns what TLBs look up for an offset in the region.
func (r *Region) Page(offset uint64) hierarchy.VirtualPage {
	return r.space.id | hierarchy.VirtualPage((uint64(r.tlbBase)+offset)/uint64(memory.PageSize))
}

// Run reports whether an agent may access n bytes at a, which the region holds, as one contiguous
// run of frames. If so, it returns where the region would begin if it were all like that run.
// If not, the access may still be allowed page by page: ask Space.Translate.
func (r *Region) Run(by sim.Agent, a memory.VAddr, n sim.Bytes, write bool) (origin memory.PAddr, ok bool) {
	switch {
	case !r.Visible.Has(by), write && (r.ReadOnly || r.overrunBy(a, n)):
		return 0, false
	case r.paged:
		return r.pagedRun(by, a, n)
	}
	return r.PA, true
}

func (r *Region) pagedRun(by sim.Agent, a memory.VAddr, n sim.Bytes) (origin memory.PAddr, ok bool) {
	const mostPages = 256 // it is quicker to translate a wave's lanes than to look at more
	r.use.note()
	first, end := r.pagesOf(a, n)
	if end-first > mostPages || r.firstAbsent(by, first, end) < end {
		return 0, false
	}
	for page := first + 1; page < end && r.frames != nil; page++ {
		if r.frames[page] != r.frames[page-1]+memory.PAddr(memory.PageSize) {
			return 0, false
		}
	}
	return r.Physical(a) - memory.PAddr(a-r.Base), true
}

// HostMayWrite reports whether threads outside the simulation may be using the region while it does.
func (r *Region) HostMayWrite() bool {
	return r.backing.file != nil || (r.Home() == sim.Host || r.paged || r.moves > 0) && (r.Base == addressOf(r.HostData()) || r.nativeInTwin)
}

// Shared reports whether other regions map the same pages.
func (r *Region) Shared() bool { return len(r.backing.regions) > 1 }

// Aliases reports whether another region may map some of the same pages.
func (r *Region) Aliases(other *Region) bool { return r != other && r.backing == other.backing }

// Private reports whether Data was mapped for this region alone, so that only this OS process can write it.
func (r *Region) Private() bool {
	return r.owned && r.backing.file == nil && !r.backing.inArena && r.hostView == nil
}

// Stamp notes that the region has been written.
func (r *Region) Stamp() {
	r.space.system.Stamps++
	r.Stamped = r.space.system.Stamps
}

// pageOf counts from the region's first page.
func (r *Region) pageOf(a memory.VAddr) int {
	return int(a/memory.VAddr(memory.PageSize) - r.Base/memory.VAddr(memory.PageSize))
}

// pagesOf returns the first page of n bytes at a, and the one after their last.
func (r *Region) pagesOf(a memory.VAddr, n sim.Bytes) (first, end int) {
	return r.pageOf(a), r.pageOf(a.Add(max(n, 1)-1)) + 1
}

func (r *Region) pageCount() int {
	_, end := r.pagesOf(r.Base, r.Size)
	return end
}

func (r *Region) end() memory.VAddr { return r.Base + memory.VAddr(len(r.Data)) }

// firstAbsent returns the first of some pages for which an agent has no entry, or end.
func (r *Region) firstAbsent(by sim.Agent, first, end int) int {
	for page := first; page < end && r.absent != nil; page++ {
		if r.absent[page].Has(by) {
			return page
		}
	}
	return end
}
