package hip

import (
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// HostFlags are the flags of hipHostMalloc and hipHostRegister. They decide whether the memory
// is fine-grained, and are kept for PointerAttributes. All host allocations are portable and mapped.
type HostFlags uint32

// The flags.
const (
	HostPortable      HostFlags = 0x1
	HostMapped        HostFlags = 0x2
	HostWriteCombined HostFlags = 0x4
	HostCoarseGrained HostFlags = 0x8 // hipExtHostRegisterCoarseGrained
	HostCoherent      HostFlags = 0x40000000
	HostNonCoherent   HostFlags = 0x80000000

	// These two are HIP 7's. They give fine-grained memory.
	HostUncached         HostFlags = 0x10000000
	HostRegisterUncached HostFlags = 0x80000000
)

// fineGrained reports whether ROCm makes a program's allocation fine-grained.
func fineGrained(kind MemoryKind, flags HostFlags) bool {
	switch kind {
	case Device:
		return flags&HostMapped != 0
	case Pinned:
		return flags == 0 || flags&(HostCoherent|HostMapped|HostUncached) != 0 && flags&HostNonCoherent == 0
	default:
		return flags&HostCoarseGrained == 0
	}
}

// ROCr packs small allocations of device memory into blocks of 2 MiB, so that a kernel which goes
// a little past one meets no fault. Programs depend on that without knowing it.
const (
	smallAllocation = 2 * sim.MiB
	overrunSlack    = 64 * sim.KiB
)

// allocate maps size zeroed bytes for the program.
func (p *process) allocate(d *device, kind MemoryKind, size sim.Bytes, flags HostFlags) (*allocation, error) {
	return p.allocateFor(useOf(kind, flags), d, kind, size, flags)
}

func useOf(kind MemoryKind, flags HostFlags) vm.Use {
	if kind == Device && flags&HostMapped == 0 {
		return vm.UnwrittenData
	}
	return vm.ProgramData
}

func (p *process) allocateFor(use vm.Use, d *device, kind MemoryKind, size sim.Bytes, flags HostFlags) (*allocation, error) {
	a := &allocation{kind: kind, device: d, flags: flags}
	native := p.options.Native && (a.hostAccessible() || p.node.Config.Links.LargeBAR)
	m := vm.Mapping{Size: size, Use: use, Home: sim.Host, How: vm.Addressing(native), At: p.placement(), Watchable: kind == Managed || p.hostTouches.isWanted}
	if kind == Device {
		m.Home = d.agent
		if size < smallAllocation {
			m.Slack = overrunSlack
		}
	}
	var err error
	if a.region, err = p.space.Map(m); err != nil {
		return nil, err
	}
	p.allocations.add(a)
	if kind == Device {
		d.mapToPeers(a.region)
	}
	if p.debugging(DebugMem) {
		p.debugf(DebugMem, "%v of %v memory at %v, for device %d", size, kind, a.region.Base, d.index)
	}
	return a, nil
}

func (p *process) release(a *allocation) {
	if a.region.Data == nil {
		return
	}
	if p.debugging(DebugMem) {
		p.debugf(DebugMem, "%v of %v memory at %v is freed", a.region.Size, a.kind, a.region.Base)
	}
	p.allocations.remove(a)
	delete(p.hostFaults.away, a.region.Base)
	delete(p.hostTouches.watched, a.region.Base)
	p.space.Free(a.region)
}

// malloc is the body of every allocating call. Size 0 gives a null pointer.
func (r *Runtime) malloc(kind MemoryKind, size sim.Bytes, flags HostFlags) (Ptr, error) {
	refuse := r.refuseIfUnsafe
	if kind == Managed {
		refuse = r.refuseUnsafeSettingInHIP7
	}
	if err := refuse(); err != nil || size == 0 {
		return 0, err
	}
	r.current.active = true
	if err := r.spend(r.config.Allocate); err != nil {
		return 0, err
	}
	a, err := r.allocate(r.current, kind, size, flags)
	if err != nil {
		return 0, err
	}
	a.region.FineGrained = fineGrained(kind, flags)
	throughBAR := r.options.Native && r.node.Config.Links.LargeBAR
	a.region.DeviceOnly = !a.hostAccessible() && !throughBAR
	r.checkHost(a)
	if kind == Managed && r.xnack {
		r.watchHost(a)
		err = r.manage(a)
	}
	return Ptr(a.region.Base), err
}

// Malloc allocates zeroed memory on the current device. It costs the real host only the pages that get touched.
func (r *Runtime) Malloc(size sim.Bytes) (Ptr, error) {
	return apiValue(r, "hipMalloc", func() (Ptr, error) { return r.malloc(Device, size, 0) })
}

// MallocFineGrained allocates memory on the current device that the host may touch too.
func (r *Runtime) MallocFineGrained(size sim.Bytes) (Ptr, error) {
	return apiValue(r, "hipExtMallocWithFlags", func() (Ptr, error) { return r.malloc(Device, size, HostMapped) })
}

// HostMalloc allocates pinned host memory. Copies reach it with one DMA, and kernels over the host link.
func (r *Runtime) HostMalloc(size sim.Bytes, flags HostFlags) (Ptr, error) {
	return apiValue(r, "hipHostMalloc", func() (Ptr, error) {
		if both := HostCoherent | HostNonCoherent; flags&both == both {
			return 0, fail(ErrInvalidValue, "memory cannot be both coherent and non-coherent")
		}
		if r.hip7() && flags&HostUncached != 0 && flags&(HostCoherent|HostNonCoherent) != 0 {
			return 0, fail(ErrInvalidValue, "uncached memory cannot also be coherent or non-coherent")
		}
		return r.malloc(Pinned, size, flags)
	})
}

// MallocManaged allocates memory for the host and all devices. It begins on the host. MemPrefetchAsync
// moves its pages, the host's accesses bring them back, and with runtime.xnack a GPU's accesses fetch them.
func (r *Runtime) MallocManaged(size sim.Bytes) (Ptr, error) {
	return apiValue(r, "hipMallocManaged", func() (Ptr, error) { return r.malloc(Managed, size, 0) })
}

// Free waits for the work of an allocation's device, and releases the memory once no device could be using it.
// A null pointer is ignored.
func (r *Runtime) Free(ptr Ptr) error {
	return r.api("hipFree", func() error {
		if err := r.refuseIfUnsafe(); err != nil || ptr == 0 {
			return err
		}
		a, err := r.freeable(ptr)
		if err != nil {
			return err
		}
		return r.free(a)
	})
}

func (p *process) freeable(ptr Ptr) (*allocation, error) {
	switch a := p.find(ptr); {
	case a == nil:
		return nil, fail(ErrInvalidValue, "%v is in no allocation of this process; it may have been freed already", ptr)
	case a.owner != "":
		return nil, fail(ErrInvalidValue, "%v belongs to %s", ptr, a.owner)
	case a.kind == Registered:
		return nil, fail(ErrInvalidValue, "%v is registered memory: unregister it instead", ptr)
	case Ptr(a.region.Base) != ptr:
		return nil, fail(ErrInvalidValue, "%v is inside the allocation at %v, not its start", ptr, a.region.Base)
	default:
		return a, nil
	}
}

func (r *Runtime) drainAndRelease(a *allocation) error {
	err := r.drainUsers(a)
	if err == nil {
		r.release(a)
	}
	return err
}

// drainUsers waits for the devices that can reach an allocation.
func (r *Runtime) drainUsers(a *allocation) error {
	for _, d := range r.devices {
		if !a.region.Visible.Has(d.agent) {
			continue
		}
		if err := r.drainDevice(d); err != nil {
			return err
		}
	}
	return nil
}

// HostRegister pins the program's own memory in place, and returns its address for kernels.
func (r *Runtime) HostRegister(data Host, flags HostFlags) (Ptr, error) {
	return apiValue(r, "hipHostRegister", func() (Ptr, error) {
		knownFlags := HostPortable | HostMapped | HostWriteCombined | HostCoarseGrained
		if r.hip7() {
			knownFlags |= HostRegisterUncached
		}
		if err := r.refuseIfUnsafe(); err != nil {
			return 0, err
		}
		if len(data) == 0 || flags&^knownFlags != 0 || !vm.Mapped(data) {
			return 0, fail(ErrInvalidValue, "the range is empty or not all mapped, or the flags %#x are unknown", uint32(flags))
		}
		if at, _ := r.locate(data, sim.Bytes(len(data))); at.alloc != nil && at.alloc.kind == Registered && !r.hip7() {
			return Ptr(at.addr), nil // ROCm 6 takes a range again, and one unregistration ends both
		}
		if err := r.spend(r.node.Config.Host.PinTime(sim.Bytes(len(data)))); err != nil {
			return 0, err
		}
		a, err := r.register(data, Registered, flags)
		if err != nil {
			return 0, err
		}
		a.region.FineGrained = fineGrained(Registered, flags)
		return Ptr(a.region.Base), nil
	})
}

func (r *Runtime) register(data Host, kind MemoryKind, flags HostFlags) (*allocation, error) {
	if other, _ := r.allocations.overlapping(data); other != nil {
		return nil, fail(ErrHostMemoryRegistered, "the range overlaps the %v memory at %v", other.kind, other.region.Base)
	}
	region, err := r.space.Pin(data, vm.Addressing(r.options.Native))
	if err != nil {
		return nil, err
	}
	a := &allocation{region: region, kind: kind, device: r.current, flags: flags}
	r.allocations.add(a)
	r.debugf(DebugMem, "%v of the program's memory is pinned at %v", region.Size, region.Base)
	return a, nil
}

// HostUnregister waits for the work that could be using registered memory, and unpins it.
// It takes the memory's start, as the host or as kernels see it.
func (r *Runtime) HostUnregister(m Memory) error {
	return r.api("hipHostUnregister", func() error {
		if err := r.refuseIfUnsafe(); err != nil {
			return err
		}
		at, err := r.locate(m, 1)
		if err != nil {
			return err
		}
		if at.alloc == nil || at.alloc.kind != Registered || at.addr != at.alloc.region.Base {
			return fail(ErrHostMemoryNotRegistered, "no registered range starts there")
		}
		if err := r.drainAndRelease(at.alloc); err != nil {
			return err
		}
		return r.spend(r.node.Config.Host.UnpinTime(at.alloc.region.Size))
	})
}

// MemGetInfo returns the free and total bytes of the current device's memory.
func (r *Runtime) MemGetInfo() (free, total sim.Bytes, err error) {
	err = r.api("hipMemGetInfo", func() error {
		free, total = r.driver.Capacity(r.current.agent)
		return nil
	})
	return free, total, err
}
