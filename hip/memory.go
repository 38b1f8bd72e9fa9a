package hip

import (
	"slices"
	"unsafe"

	"github.com/tidwall/btree"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Ptr is an address as kernels see it.
type Ptr uint64

// Add returns the address n bytes on.
func (p Ptr) Add(n sim.Bytes) Ptr { return p + Ptr(n) }

func (p Ptr) String() string { return memory.VAddr(p).String() }

// Host is the program's own memory. It is pageable, unless it is registered or came from [Slice].
type Host []byte

// Memory is one end of a copy: a [Ptr] or a [Host].
type Memory interface{ isMemory() }

func (Ptr) isMemory()  {}
func (Host) isMemory() {}

// MemoryKind says where an allocation lives and who may touch it.
type MemoryKind uint8

// The kinds.
const (
	Pageable   MemoryKind = iota // the program's own memory, which kernels cannot reach
	Device                       // a GPU's memory
	Pinned                       // host memory from HostMalloc
	Registered                   // the program's own memory, pinned by HostRegister
	Managed                      // from MallocManaged
)

func (k MemoryKind) String() string {
	return [...]string{"pageable", "device", "pinned", "registered", "managed"}[k]
}

// allocation is a region that the program may name.
type allocation struct {
	region *vm.Region
	kind   MemoryKind
	device *device // that was current when it was made
	flags  HostFlags
	// owner, if set, names what holds the memory, which Free then refuses.
	owner string
	// lasting memory outlives a reset of its device.
	lasting bool
	// sharesPages says that other things of the program may lie in its pages.
	sharesPages bool
	// isManaged says that the driver keeps attributes for its pages. watch is set once they may leave the host.
	isManaged bool
	watch     *vm.HostWatch

	pool        *Pool           // that it came from, or nil
	graphMemory *graphMemory    // if a graph allocates it
	mapping     *virtualMapping // if it came from MemMap
	syncMemops  bool
	imports     imports
}

func (a *allocation) hostAddress() uintptr {
	return raw.Address(a.region.HostData())
}

func (a *allocation) hostEnd() uintptr { return a.hostAddress() + uintptr(a.region.Size) }

// allocations finds an allocation by either of its addresses.
type allocations struct {
	byRegion map[*vm.Region]*allocation
	byHost   btree.Map[uintptr, *allocation] // those that the host may touch, by hostEnd

	reservations btree.Map[Ptr, *vm.Reservation]
	physical     map[*PhysicalMemory]bool // that has not been released
	lateFrees    []idleBlock              // that another device than their own may still be using
}

func (t *allocations) add(a *allocation) {
	if t.byRegion == nil {
		t.byRegion = map[*vm.Region]*allocation{}
	}
	t.byRegion[a.region] = a
	if a.hostAccessible() {
		t.byHost.Set(a.hostEnd(), a)
	}
}

func (t *allocations) remove(a *allocation) {
	delete(t.byRegion, a.region)
	if a.hostAccessible() {
		t.byHost.Delete(a.hostEnd())
	}
}

// overlapping returns the first allocation that holds any of the host's bytes, and their offset in it, which is negative if they begin before it.
func (t *allocations) overlapping(data []byte) (*allocation, int64) {
	host := raw.Address(data)
	var next *allocation
	t.byHost.Ascend(host+1, func(_ uintptr, a *allocation) bool {
		next = a
		return false
	})
	if next != nil && next.hostAddress() < host+uintptr(len(data)) {
		return next, int64(host - next.hostAddress())
	}
	return nil, 0
}

func (a *allocation) hostAccessible() bool {
	return a.kind != Device || a.flags&HostMapped != 0 || a.device.config.SharedMemory
}

// find returns the allocation that holds an address, or nil.
func (p *process) find(ptr Ptr) *allocation {
	a := p.allocations.byRegion[p.space.Find(memory.VAddr(ptr))]
	if a == nil || sim.Bytes(memory.VAddr(ptr)-a.region.Base) >= a.region.Size {
		return nil
	}
	return a
}

// place is a checked range of memory.
type place struct {
	alloc *allocation  // nil if it is pageable
	addr  memory.VAddr // for a GPU, unless it is pageable
	data  []byte
}

// locate classifies the n bytes at m. Only the pointer decides what kind of memory it is.
func (p *process) locate(m Memory, n sim.Bytes) (place, error) {
	switch m := m.(type) {
	case Host:
		if sim.Bytes(len(m)) < n {
			return place{}, fail(ErrInvalidValue, "the host buffer has %d bytes, not the %d needed", len(m), uint64(n))
		}
		if a, offset := p.allocations.overlapping(m[:n]); a != nil && offset >= 0 && sim.Bytes(offset)+n <= a.region.Size {
			return place{a, a.region.Base.Add(sim.Bytes(offset)), m[:n]}, nil
		}
		return place{data: m[:n]}, nil
	case Ptr:
		return p.locatePtr(m, n)
	}
	return place{}, fail(ErrInvalidValue, "the pointer is null")
}

func (p *process) locatePtr(ptr Ptr, n sim.Bytes) (place, error) {
	addr := memory.VAddr(ptr)
	a := p.find(ptr)
	switch {
	case ptr == 0:
		return place{}, fail(ErrInvalidValue, "the pointer is null")
	case a != nil && a.mapping != nil:
		return p.locateMapped(ptr, n)
	case a != nil && n <= a.region.Size-sim.Bytes(addr-a.region.Base):
		return place{a, addr, a.region.HostData()[addr-a.region.Base:][:n]}, nil
	case a != nil && (a.kind != Registered || !p.options.Native):
		return place{}, fail(ErrInvalidValue, "%d bytes at %v overrun the %d-byte %v allocation at %v", uint64(n), ptr, uint64(a.region.Size), a.kind, a.region.Base)
	case p.options.Native && nativeRange(ptr, n):
		return place{data: unsafe.Slice((*byte)(unsafe.Add(nil, ptr)), n)}, nil
	}
	return place{}, fail(ErrInvalidValue, "%v is in no allocation of this process; it may have been freed", ptr)
}

// nativeRange reports whether n bytes at an address could be a C program's own.
func nativeRange(ptr Ptr, n sim.Bytes) bool {
	const userLimit, firstSimulated, endSimulated = 1 << 47, 0x2000_0000_0000, 0x5000_0000_0000
	return ptr >= Ptr(memory.PageSize) && ptr < userLimit && n <= sim.Bytes(userLimit-ptr) && (ptr < firstSimulated || ptr >= endSimulated)
}

// PointerAttributes describes the memory at an address.
type PointerAttributes struct {
	Kind   MemoryKind
	Device int // that owns it, or was current when it was made
	// Base and Size are those of the whole allocation, and Ptr is the address itself as kernels see it.
	Base, Ptr Ptr
	Size      sim.Bytes
	Flags     HostFlags
	// HostAccessible says that Slice can view it.
	HostAccessible bool
	SyncMemops     bool  // see SetSyncMemops
	Pool           *Pool // that it came from, or nil
	// Physical is what MemMap has put there, or nil. Access then has what each device may do with it.
	Physical *PhysicalMemory
	Access   []uint32
}

// PointerAttributes classifies the first byte of m. What is in no allocation is Pageable.
func (r *Runtime) PointerAttributes(m Memory) (PointerAttributes, error) {
	return apiValue(r, "hipPointerGetAttributes", func() (PointerAttributes, error) {
		at, err := r.locate(m, 1)
		if err != nil || at.alloc == nil {
			return PointerAttributes{}, err
		}
		a := at.alloc
		answer := PointerAttributes{Kind: a.kind, Device: a.device.index, Base: Ptr(a.region.Base), Ptr: Ptr(at.addr),
			Size: a.region.Size, Flags: a.flags, HostAccessible: a.hostAccessible(), SyncMemops: a.syncMemops, Pool: a.pool}
		if m := a.mapping; m != nil {
			answer.Physical, answer.Access = m.physical, slices.Clone(m.access)
		}
		return answer, nil
	})
}
