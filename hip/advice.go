package hip

import (
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/svm"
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

// MemAdvise gives the driver advice on the pages of a range of managed or registered memory. The device may be HostDevice.
// It decides what later faults and prefetches do. As with amdkfd, pages whose advice changes also repeat their last prefetch.
func (r *Runtime) MemAdvise(ptr Ptr, n sim.Bytes, advice Advice, device int) error {
	return r.api("hipMemAdvise", func() error {
		setsAttribute := advice == SetSyncMemops || advice == UnsetSyncMemops
		if !setsAttribute {
			if err := r.refuseUnsafeSettingInHIP7(); err != nil {
				return err
			}
		}
		if advice == SetReadMostly || advice == UnsetReadMostly {
			device = HostDevice // it is ignored
		}
		agent, err := r.agentOf(device)
		if err != nil {
			return err
		}
		at, err := r.locateAdvised(ptr, n)
		if err != nil {
			return err
		}
		a := at.alloc
		if a != nil && setsAttribute {
			a.syncMemops = advice == SetSyncMemops
			return nil
		}
		request, known := adviceRequests[advice]
		switch {
		case !takesAdvice(a):
			return fail(ErrInvalidValue, "%v is %v memory, not managed", ptr, a.kind)
		case !known:
			return fail(ErrInvalidValue, "there is no advice %d", advice)
		case advice != UnsetPreferredLocation:
			request.Agent = agent
		}
		_, err = r.askDriver(a, request, ptr, n)
		return err
	})
}

var adviceRequests = map[Advice]svm.Request{
	SetReadMostly:          {Operation: svm.SetReadMostly, On: true},
	UnsetReadMostly:        {Operation: svm.SetReadMostly},
	SetPreferredLocation:   {Operation: svm.SetPreferred},
	UnsetPreferredLocation: {Operation: svm.SetPreferred, Agent: svm.Nowhere},
	SetAccessedBy:          {Operation: svm.SetInPlace, On: true},
	UnsetAccessedBy:        {Operation: svm.SetInPlace},
	SetCoarseGrain:         {Operation: svm.SetCoarse, On: true},
	UnsetCoarseGrain:       {Operation: svm.SetCoarse},
}

func (p *process) locateAdvised(ptr Ptr, n sim.Bytes) (place, error) {
	at, err := p.locateUnified(ptr, n)
	if err == nil && at.alloc == nil && !p.reachesPageable() {
		err = fail(ErrInvalidValue, "%v is in no allocation of this process", ptr)
	}
	return at, err
}

// takesAdvice is given nil for pageable memory that kernels can reach.
func takesAdvice(a *allocation) bool { return a == nil || a.kind == Managed || a.kind == Registered }

func (r *Runtime) askDriver(a *allocation, request svm.Request, ptr Ptr, n sim.Bytes) (svm.Attributes, error) {
	if err := r.manage(a); err != nil {
		return svm.Attributes{}, err
	}
	request.Addr, request.Size = memory.VAddr(ptr), n
	request.Correlation = r.call.Correlation
	reply, err := r.kfd.SVM(request)
	if reply.HasWork {
		return reply.Attributes, r.drive(driver.Wait{For: driver.Migrated, Value: int64(reply.Jobs)}, yielding)
	}
	return reply.Attributes, fromDriver(err)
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
		at, err := r.locateAdvised(ptr, n)
		if err != nil {
			return RangeAttributes{}, err
		}
		if !takesAdvice(at.alloc) {
			return RangeAttributes{CoarseGrained: !at.alloc.region.FineGrained, Preferred: NoDevice, LastPrefetch: NoDevice}, nil
		}
		all, err := r.askDriver(at.alloc, svm.Request{Operation: svm.Query}, ptr, n)
		answer := RangeAttributes{ReadMostly: all.ReadMostly, CoarseGrained: all.Coarse, Preferred: r.numberOf(all.Preferred), LastPrefetch: r.numberOf(all.Prefetched)}
		for _, d := range r.devices {
			if all.InPlace.Has(d.agent) {
				answer.AccessedBy = append(answer.AccessedBy, d.index)
			}
		}
		if all.InPlace.Has(sim.Host) {
			answer.AccessedBy = append(answer.AccessedBy, HostDevice)
		}
		return answer, err
	})
}
