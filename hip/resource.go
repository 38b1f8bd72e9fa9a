package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Resource is counted memory, as OpenCL's buffers are: a buffer, or a view of part of one.
// The memory lasts until the buffer and all its views are released, and then enters a cache.
type Resource struct {
	backing  *backing
	ptr      Ptr
	size     sim.Bytes
	released bool
}

type backing struct {
	*allocation
	references int
}

// Ptr returns the resource's address.
func (res *Resource) Ptr() Ptr { return res.ptr }

// Size returns the resource's size.
func (res *Resource) Size() sim.Bytes { return res.size }

// resourceCache keeps the memory of released resources, the oldest first.
type resourceCache struct {
	idle  []*allocation
	bytes sim.Bytes
	live  int // resources and views
}

func (c *resourceCache) take(i int) *allocation {
	a := c.idle[i]
	c.idle, c.bytes = slices.Delete(c.idle, i, i+1), c.bytes-a.region.Size
	return a
}

// drop forgets what a reset of the device is about to free.
func (c *resourceCache) drop(d *device) {
	for i := len(c.idle) - 1; i >= 0; i-- {
		if c.idle[i].device == d {
			c.take(i)
		}
	}
}

// CreateResource makes a zeroed buffer of Device or Pinned memory, from the cache if that has one of its size in pages.
func (r *Runtime) CreateResource(size sim.Bytes, kind MemoryKind) (*Resource, error) {
	return apiValue(r, "createResource", func() (*Resource, error) {
		if size == 0 || size > size.RoundUp(memory.PageSize) || kind != Device && kind != Pinned {
			return nil, fail(ErrInvalidValue, "a resource cannot be %d bytes of %v memory", uint64(size), kind)
		}
		a, err := r.resourceMemory(size.RoundUp(memory.PageSize), kind)
		if err != nil {
			return nil, err
		}
		a.region.Lease = vm.Lease{Size: size, Use: useOf(kind, 0), Serial: a.region.Lease.Serial + 1}
		r.resources.live++
		return &Resource{backing: &backing{a, 1}, ptr: Ptr(a.region.Base), size: size}, nil
	})
}

func (r *Runtime) resourceMemory(size sim.Bytes, kind MemoryKind) (*allocation, error) {
	c := &r.resources
	if i := slices.IndexFunc(c.idle, func(a *allocation) bool { return a.device == r.current && a.kind == kind && a.region.Size == size }); i >= 0 {
		a := c.take(i)
		clear(a.region.Data)
		return a, nil
	}
	if err := r.spend(r.config.Allocate); err != nil {
		return nil, err
	}
	a, err := r.allocateFor(vm.ProgramData, r.current, kind, size, 0)
	for err != nil && len(c.idle) > 0 {
		r.release(c.take(0))
		a, err = r.allocateFor(vm.ProgramData, r.current, kind, size, 0)
	}
	if err == nil {
		a.owner = "a resource"
	}
	return a, err
}

func (r *Runtime) checkResource(res *Resource) error {
	if res == nil || res.released || res.backing.device.process != r.process || res.backing.region.Data == nil {
		return fail(ErrInvalidHandle, "the resource has been released, or is not one of this process")
	}
	return nil
}

// CreateView makes a resource of part of another, sharing its memory.
func (r *Runtime) CreateView(of *Resource, offset, size sim.Bytes) (*Resource, error) {
	return apiValue(r, "createView", func() (*Resource, error) {
		if err := r.checkResource(of); err != nil {
			return nil, err
		}
		if size == 0 || offset > of.size || size > of.size-offset {
			return nil, fail(ErrInvalidValue, "%d bytes at offset %d are not within the resource's %d", uint64(size), uint64(offset), uint64(of.size))
		}
		of.backing.references++
		r.resources.live++
		return &Resource{backing: of.backing, ptr: of.ptr.Add(offset), size: size}, nil
	})
}

// ReleaseResource drops a buffer's or a view's reference to its memory. Only the last one waits for the GPUs.
func (r *Runtime) ReleaseResource(res *Resource) error {
	return r.api("releaseResource", func() error {
		if err := r.checkResource(res); err != nil {
			return err
		}
		b, c := res.backing, &r.resources
		if b.references == 1 {
			if err := r.drainUsers(b.allocation); err != nil {
				return err
			}
		}
		res.released = true
		c.live--
		b.references--
		switch {
		case b.references > 0:
		case b.region.Size > r.config.ResourceCache:
			r.release(b.allocation)
		default:
			c.idle, c.bytes = append(c.idle, b.allocation), c.bytes+b.region.Size
			for c.bytes > r.config.ResourceCache {
				r.release(c.take(0))
			}
		}
		return nil
	})
}

// Usage is the memory that a process holds.
type Usage struct {
	// Live counts all allocations but those in the resource cache, which Cached does.
	Live, Cached sim.Bytes
	// Commands is what the queues' command allocators hold, and Signals how many signals are pooled.
	Commands  sim.Bytes
	Signals   int
	Resources int // buffers and views that are not released
	// PrintfHeld buffers are lent to launches now, of PrintfAllocated ever made.
	PrintfHeld, PrintfAllocated int
}

// Usage reports the process's memory. It takes no simulated time.
func (r *Runtime) Usage() Usage {
	r.lock()
	defer r.unlock()
	u := Usage{Cached: r.resources.bytes, Signals: len(r.signals.slots), Resources: r.resources.live,
		PrintfHeld: r.printfHeld, PrintfAllocated: r.printfAllocated}
	for region := range r.allocations.byRegion {
		u.Live += region.Size
	}
	u.Live -= u.Cached
	for _, d := range r.devices {
		for _, q := range d.queues {
			for _, c := range q.commands {
				u.Commands += sim.Bytes(len(c.data))
			}
		}
	}
	return u
}
