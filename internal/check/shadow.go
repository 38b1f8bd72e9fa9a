package check

import (
	"cmp"
	"maps"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
)

type space uint8

const (
	inGlobal space = iota
	inLDS
	inScratch
)

// shadow is what is known of each byte of a region, of a workgroup's LDS or of a wave's scratch memory.
type shadow struct {
	space  space
	size   uint64
	region *vm.Region
	lease  vm.Lease // the region's, when the shadow was made
	// trusted says that every byte counts as written.
	trusted bool
	pages   []*page
	mirror  *mirror                 // or nil
	touched map[uint64]*touchedPage // by the host, or nil
	// stored has, by dword, the uninitialised values that were put in LDS or scratch memory.
	stored map[uint64]storedDelta
}

const pageGranules = 64

type page struct {
	granules  [pageGranules]granule
	scannedBy uint64 // see hostHasWritten
}

// granule describes 64 dwords. It keeps only their last few accesses, which can hide a race but never invent one.
type granule struct {
	defined [dwordBytes]uint64 // for each byte of a dword, the dwords in which it has been written
	reads   [2]slot
	write   slot
	more    *[moreWrites]slot
	used    uint8 // of more
	// writtenAt, in LDS, is one more than the barriers that a wave had reached at the last write.
	writtenAt uint32
}

const moreWrites = 7

func (s *shadow) granule(n uint64) *granule {
	if i := n / pageGranules; i < uint64(len(s.pages)) && s.pages[i] != nil {
		return &s.pages[i].granules[n%pageGranules]
	}
	return s.newGranule(n)
}

func (s *shadow) newGranule(n uint64) *granule {
	i := int(n / pageGranules)
	if i >= len(s.pages) {
		s.pages = append(s.pages, make([]*page, i+1-len(s.pages))...)
	}
	s.pages[i] = &page{}
	return &s.pages[i].granules[n%pageGranules]
}

// reset readies LDS or scratch memory for a new owner. Slots need no clearing, since they name their workgroup.
func (s *shadow) reset(size uint64, of space) {
	s.space, s.size, s.stored = of, size, nil
	granules := int((size + granuleBytes - 1) / granuleBytes)
	for i, p := range s.pages {
		for n := 0; p != nil && n < min(pageGranules, granules-i*pageGranules); n++ {
			p.granules[n].defined, p.granules[n].writtenAt = [dwordBytes]uint64{}, 0
		}
	}
}

func isProgramData(r *vm.Region) bool { return r.Use != vm.OtherUse }

func (c *Checker) shadowOf(r *vm.Region) *shadow {
	in := c.access.in
	if in != nil && in.lastShadow != nil && in.lastShadow.region == r && in.lastShadow.lease.Serial == r.Lease.Serial {
		return in.lastShadow
	}
	s := c.regions[r]
	if s == nil || s.lease != r.Lease {
		c.dropFreedRegions(r)
		part := cmp.Or(r.Lease, vm.Lease{Size: r.Size, Use: r.Use})
		s = &shadow{size: uint64(part.Size), region: r, lease: r.Lease, trusted: part.Use != vm.UnwrittenData}
		c.regions[r] = s
	}
	if in != nil {
		in.lastShadow = s
	}
	return s
}

// dropFreedRegions looks through all shadows once enough has been added since the last time to pay for that.
func (c *Checker) dropFreedRegions(added *vm.Region) {
	const bytesPerLook = 4096
	c.added += max(uint64(added.Size), bytesPerLook) / 2
	if c.added < uint64(len(c.regions))*bytesPerLook {
		return
	}
	c.added = 0
	maps.DeleteFunc(c.regions, func(r *vm.Region, s *shadow) bool {
		if r.Data == nil {
			s.pages, s.mirror, s.touched = nil, nil, nil
		}
		return r.Data == nil
	})
}
