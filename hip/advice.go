package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Advice is a hipMemoryAdvise.
type Advice int32

// The advice, with HIP's numbers.
const (
	SetReadMostly          Advice = 1
	UnsetReadMostly        Advice = 2
	SetPreferredLocation   Advice = 3
	UnsetPreferredLocation Advice = 4
	SetAccessedBy          Advice = 5
	UnsetAccessedBy        Advice = 6
	SetCoarseGrain         Advice = 100
	UnsetCoarseGrain       Advice = 101

	// SetSyncMemops is HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS: Memcpy waits for a copy between two allocations that have it.
	SetSyncMemops   Advice = -1
	UnsetSyncMemops Advice = -2
)

// NoDevice is the answer where there is no device to name, as hipInvalidDeviceId is.
const NoDevice = -2

// pageAdvice is what the program has said of one page.
type pageAdvice struct {
	readMostly            bool
	preferred, prefetched int16     // a device, HostDevice or NoDevice
	accessedBy            vm.Agents // by GPU, not by device number
}

// advisedPages returns the advice of each page of a range in an allocation.
func (p *process) advisedPages(ptr Ptr, n sim.Bytes) (*allocation, []pageAdvice, error) {
	at, err := p.locate(ptr, n)
	a := at.alloc
	if err != nil {
		return nil, nil, err
	}
	if a == nil || n == 0 {
		return nil, nil, fail(ErrInvalidValue, "the range at %v is empty, or in no allocation of this process", ptr)
	}
	pageOf := func(address Ptr) int {
		return int(address/Ptr(memory.PageSize) - Ptr(a.region.Base)/Ptr(memory.PageSize))
	}
	if a.advice == nil {
		pages := pageOf(Ptr(a.region.Base).Add(a.region.Size-1)) + 1
		a.advice = slices.Repeat([]pageAdvice{{preferred: NoDevice, prefetched: NoDevice}}, pages)
	}
	return a, a.advice[pageOf(ptr) : pageOf(ptr.Add(n-1))+1], nil
}

// MemAdvise records advice on managed or registered memory, for MemRangeAttributes. The device may be HostDevice. Only the grain has
// an effect, on the whole allocation; other advice is warned of.
func (r *Runtime) MemAdvise(ptr Ptr, n sim.Bytes, advice Advice, device int) error {
	return r.api("hipMemAdvise", func() error {
		if err := r.refuseIfUnsafeInHIP7(); err != nil {
			return err
		}
		agent := sim.Host
		if device != HostDevice && advice != SetReadMostly && advice != UnsetReadMostly {
			d, err := r.deviceAt(device)
			if err != nil {
				return err
			}
			agent = d.agent
		}
		a, pages, err := r.advisedPages(ptr, n)
		switch {
		case err != nil:
			return err
		case advice == SetSyncMemops || advice == UnsetSyncMemops:
			a.syncMemops = advice == SetSyncMemops
			return nil
		case a.kind != Managed && a.kind != Registered:
			return fail(ErrInvalidValue, "%v is %v memory, not managed", ptr, a.kind)
		case advice == SetCoarseGrain || advice == UnsetCoarseGrain:
			a.region.FineGrained = advice == UnsetCoarseGrain
			return nil
		case advice < SetReadMostly || advice > UnsetAccessedBy:
			return fail(ErrInvalidValue, "there is no advice %d", advice)
		}
		r.component.Warn(sim.WarnNotModelled, "hipMemAdvise moves nothing here: managed memory stays where it is")
		for i := range pages {
			pages[i].take(advice, device, agent)
		}
		return nil
	})
}

func (p *pageAdvice) take(advice Advice, device int, agent sim.Agent) {
	switch advice {
	case SetReadMostly, UnsetReadMostly:
		p.readMostly = advice == SetReadMostly
	case SetPreferredLocation:
		p.preferred = int16(device)
	case UnsetPreferredLocation:
		p.preferred = NoDevice
	case SetAccessedBy:
		p.accessedBy |= vm.Only(agent)
	default:
		p.accessedBy &^= vm.Only(agent)
	}
}

// RangeAttributes is what holds for every page of a range.
type RangeAttributes struct {
	ReadMostly, CoarseGrained bool
	Preferred, LastPrefetch   int   // a device, HostDevice or NoDevice
	AccessedBy                []int // devices, and then HostDevice
}

// MemRangeAttributes returns what MemAdvise and MemPrefetchAsync have said of a range.
func (r *Runtime) MemRangeAttributes(ptr Ptr, n sim.Bytes) (RangeAttributes, error) {
	return apiValue(r, "hipMemRangeGetAttribute", func() (RangeAttributes, error) {
		a, pages, err := r.advisedPages(ptr, n)
		if err != nil {
			return RangeAttributes{}, err
		}
		all := pages[0]
		for _, page := range pages {
			all.readMostly = all.readMostly && page.readMostly
			all.accessedBy &= page.accessedBy
			if page.preferred != all.preferred {
				all.preferred = NoDevice
			}
			if page.prefetched != all.prefetched {
				all.prefetched = NoDevice
			}
		}
		answer := RangeAttributes{ReadMostly: all.readMostly, CoarseGrained: !a.region.FineGrained, Preferred: int(all.preferred), LastPrefetch: int(all.prefetched)}
		for _, d := range r.devices {
			if all.accessedBy.Has(d.agent) {
				answer.AccessedBy = append(answer.AccessedBy, d.index)
			}
		}
		if all.accessedBy.Has(sim.Host) {
			answer.AccessedBy = append(answer.AccessedBy, HostDevice)
		}
		return answer, nil
	})
}
