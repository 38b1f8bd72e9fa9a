package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Granularity is what the sizes and addresses of MemAddressReserve, MemCreate and MemMap must be multiples of.
const Granularity = memory.PageSize

// PhysicalMemory is a device's memory that has no address until MemMap gives it one, or several.
type PhysicalMemory struct {
	Device int
	Size   sim.Bytes

	device   *device
	backing  *vm.Backing
	released bool
	mappings int
}

// What a device may do with mapped memory, with the numbers of hipMemAccessFlags.
const (
	NoAccess  = 0
	ReadOnly  = 1
	ReadWrite = 3
)

// virtualMapping is what an allocation has if it came from MemMap.
type virtualMapping struct {
	physical *PhysicalMemory
	access   []uint32 // by device
}

// MemAddressReserve takes a range of addresses with no memory, at a multiple of align unless that is 0.
func (r *Runtime) MemAddressReserve(size, align sim.Bytes) (Ptr, error) {
	return apiValue(r, "hipMemAddressReserve", func() (Ptr, error) {
		if size == 0 || size%Granularity != 0 {
			return 0, fail(ErrOutOfMemory, "the size must be a multiple of %v", Granularity) // the code that ROCm gives
		}
		v, err := r.reserveAddresses(size, align)
		if err != nil {
			return 0, fail(ErrOutOfMemory, "%w", err)
		}
		r.allocations.reservations.Set(Ptr(v.Base), v)
		return Ptr(v.Base), nil
	})
}

func (p *process) reserveAddresses(size, align sim.Bytes) (*vm.Reservation, error) {
	if at := p.placement(); at != 0 {
		return p.space.ReserveAt(at, size)
	}
	return p.space.Reserve(size, align, vm.Addressing(p.options.Native))
}

// MemAddressFree gives back a range in which nothing is mapped.
func (r *Runtime) MemAddressFree(ptr Ptr) error {
	return r.api("hipMemAddressFree", func() error {
		v, ok := r.allocations.reservations.Get(ptr)
		if !ok {
			return fail(ErrInvalidValue, "no reserved range starts at %v", ptr)
		}
		if err := r.space.Unreserve(v); err != nil {
			return fail(ErrInvalidValue, "%w", err)
		}
		r.allocations.reservations.Delete(ptr)
		return nil
	})
}

// MemCreate allocates zeroed memory of a device.
func (r *Runtime) MemCreate(size sim.Bytes, device int) (*PhysicalMemory, error) {
	return apiValue(r, "hipMemCreate", func() (*PhysicalMemory, error) {
		d, err := r.deviceAt(device)
		if err != nil || size == 0 || size%Granularity != 0 {
			return nil, fail(ErrInvalidValue, "there is no device %d, or the size is not a multiple of %v", device, Granularity)
		}
		if err := r.spend(r.config.Allocate); err != nil {
			return nil, err
		}
		backing, err := r.space.NewBacking(size, d.agent)
		if err != nil {
			return nil, err
		}
		m := &PhysicalMemory{Device: device, Size: size, device: d, backing: backing}
		r.allocations.physical[m] = true
		return m, nil
	})
}

func (p *process) checkPhysical(m *PhysicalMemory) error {
	if m == nil || m.device == nil || m.device.process != p || m.released && m.mappings == 0 {
		return fail(ErrInvalidValue, "the memory has been released, or is not this process's")
	}
	return nil
}

// MemRelease frees memory once it is mapped nowhere.
func (r *Runtime) MemRelease(m *PhysicalMemory) error {
	return r.api("hipMemRelease", func() error {
		err := r.checkPhysical(m)
		if err == nil && !m.released {
			m.released = true
			delete(r.allocations.physical, m)
			m.backing.Release()
		}
		return err
	})
}

// MemMap puts the first size bytes of some memory at reserved addresses. No device can access it until MemSetAccess.
// Like MemUnmap, it waits for the null stream of the memory's device.
func (r *Runtime) MemMap(ptr Ptr, size sim.Bytes, m *PhysicalMemory) error {
	return r.api("hipMemMap", func() error {
		if err := r.checkPhysical(m); err != nil {
			return err
		}
		if err := r.drainNullStream(m.device); err != nil {
			return err
		}
		var within *vm.Reservation
		r.allocations.reservations.Descend(ptr, func(_ Ptr, v *vm.Reservation) bool {
			within = v
			return false
		})
		if within == nil || size == 0 || size > m.Size || (size|sim.Bytes(ptr))%Granularity != 0 {
			return fail(ErrInvalidValue, "%d bytes at %v are not reserved, not whole pages, or more than the memory's %v", uint64(size), ptr, m.Size)
		}
		region, err := r.space.Map(vm.Mapping{Size: size, Backing: m.backing, Within: within, At: memory.VAddr(ptr)})
		if err != nil {
			return fail(ErrInvalidValue, "%w", err)
		}
		region.Visible = vm.Only(sim.Host)
		m.mappings++
		r.allocations.add(&allocation{region: region, kind: Device, device: m.device, owner: "a mapping; unmap it instead", lasting: true,
			mapping: &virtualMapping{physical: m, access: make([]uint32, len(r.devices))}})
		return nil
	})
}

func (r *Runtime) drainNullStream(d *device) error {
	null, err := r.nullStream(d)
	if err != nil {
		return err
	}
	return r.drain(null)
}

// mappedOver returns the mappings that hold all of a range, or nil if there is a gap.
func (p *process) mappedOver(ptr Ptr, size sim.Bytes) (all []*allocation) {
	for next := ptr; sim.Bytes(next-ptr) < size; {
		a := p.find(next)
		if a == nil || a.mapping == nil {
			return nil
		}
		all = append(all, a)
		next = Ptr(a.region.Base).Add(a.region.Size)
	}
	return all
}

// wholeMappings is mappedOver for a range that must begin and end as mappings do.
func (p *process) wholeMappings(ptr Ptr, size sim.Bytes) ([]*allocation, error) {
	if all := p.mappedOver(ptr, size); all != nil {
		first, last := all[0].region, all[len(all)-1].region
		if Ptr(first.Base) == ptr && Ptr(last.Base).Add(last.Size) == ptr.Add(size) {
			return all, nil
		}
	}
	return nil, fail(ErrInvalidValue, "the %d bytes at %v are not one or more whole mappings", uint64(size), ptr)
}

// MemUnmap undoes one or more adjacent calls of MemMap.
func (r *Runtime) MemUnmap(ptr Ptr, size sim.Bytes) error {
	return r.api("hipMemUnmap", func() error {
		all, err := r.wholeMappings(ptr, size)
		for _, a := range all {
			if err := r.drainNullStream(a.device); err != nil {
				return err
			}
			a.mapping.physical.mappings--
			r.release(a)
		}
		return err
	})
}

// MemSetAccess gives a device NoAccess, ReadOnly or ReadWrite to one or more adjacent mappings.
// A write faults only if no device may write.
func (r *Runtime) MemSetAccess(ptr Ptr, size sim.Bytes, device int, access uint32) error {
	return r.api("hipMemSetAccess", func() error {
		d, err := r.deviceAt(device)
		if err != nil || access != NoAccess && access != ReadOnly && access != ReadWrite {
			return fail(ErrInvalidValue, "there is no device %d, or no access %d", device, access)
		}
		all, err := r.wholeMappings(ptr, size)
		for _, a := range all {
			if access != NoAccess && d != a.device && !d.linkedTo(a.device) {
				return fail(ErrInvalidValue, "no link lets device %d reach device %d", device, a.device.index)
			}
			a.mapping.access[device] = access
			a.region.Visible |= vm.Only(d.agent)
			if access == NoAccess {
				a.region.Visible &^= vm.Only(d.agent)
			}
			a.region.ReadOnly = !slices.Contains(a.mapping.access, ReadWrite)
		}
		return err
	})
}

// locateMapped is locate for a range that begins in a mapping, and may run into the next.
func (p *process) locateMapped(ptr Ptr, n sim.Bytes) (place, error) {
	all := p.mappedOver(ptr, max(n, 1))
	if all == nil || n > sim.Bytes(cap(all[0].region.Data))-sim.Bytes(ptr-Ptr(all[0].region.Base)) {
		return place{}, fail(ErrInvalidValue, "%d bytes at %v overrun the memory that is mapped there", uint64(n), ptr)
	}
	return place{all[0], memory.VAddr(ptr), all[0].region.Bytes(memory.VAddr(ptr), n)}, nil
}

// checkAccess refuses a copy or fill of mappings that no device may access in that way.
func (p *process) checkAccess(ptr Ptr, n sim.Bytes, write bool) error {
	for _, a := range p.mappedOver(ptr, n) {
		if most := slices.Max(a.mapping.access); most == NoAccess || write && most != ReadWrite {
			return fail(ErrUnknown, "hipMemSetAccess has not allowed this access to %v", a.region.Base) // the code that ROCm gives
		}
	}
	return nil
}
