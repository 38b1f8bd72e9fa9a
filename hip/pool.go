package hip

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Pool is device memory that is allocated and freed in stream order. It keeps
// what is freed for reuse, and gives that back when the host synchronizes.
type Pool struct {
	device     *device
	attributes PoolAttributes
	idle       []idleBlock // the largest first, and of equals the oldest
	destroyed  bool
}

// PoolAttributes are a pool's settings and sizes.
type PoolAttributes struct {
	Device  int       // fixed when the pool is made
	MaxSize sim.Bytes // likewise; 0 is no limit
	// Current says that MallocAsync uses the pool on its device. It stays so until another is made current.
	Current bool
	// ReleaseThreshold is how much freed memory outlasts a synchronization.
	ReleaseThreshold sim.Bytes
	// A stream may always reuse what it has freed. FollowEvents adds what a stream that it has waited for had freed,
	// and Opportunistic what another's finished work has. As in ROCm, InternalDependencies is only kept.
	FollowEvents, Opportunistic, InternalDependencies bool
	// Peers lists the other devices that may access the memory.
	Peers []int

	// Used is allocated now, and Reserved adds what is kept. Only the peaks can be set, and only to 0.
	Used, Reserved, UsedPeak, ReservedPeak sim.Bytes
}

func (a *PoolAttributes) notePeaks() {
	a.UsedPeak = max(a.UsedPeak, a.Used)
	a.ReservedPeak = max(a.ReservedPeak, a.Reserved)
}

// idleBlock is freed memory that a pool keeps.
type idleBlock struct {
	*allocation
	lastUses []signal
	ordered  []*Stream // whose later work follows the last uses: the one that freed it first
	freedAt  uint64    // how many operations that one had had
}

func (b *idleBlock) unused() bool {
	return !slices.ContainsFunc(b.lastUses, func(s signal) bool { return !s.done() })
}

// poolSet is a device's pools.
type poolSet struct {
	standard, current *Pool
	graphs            *Pool // counts what graphs allocate
	all               []*Pool
}

func (d *device) poolSet() *poolSet {
	if d.pools.standard == nil {
		d.pools.standard = d.newPool(0)
		d.pools.current = d.pools.standard
		d.pools.graphs = d.newPool(0)
	}
	return &d.pools
}

func (d *device) newPool(maxSize sim.Bytes) *Pool {
	pool := &Pool{device: d, attributes: PoolAttributes{Device: d.index, MaxSize: maxSize, FollowEvents: true, Opportunistic: true, InternalDependencies: true}}
	d.pools.all = append(d.pools.all, pool)
	return pool
}

// dropPools forgets what a reset of the device is about to free.
func (d *device) dropPools() {
	for _, pool := range d.pools.all {
		pool.destroyed = true
	}
	d.pools = poolSet{}
}

func (p *process) checkPool(pool *Pool) error {
	if pool == nil || pool.destroyed || pool.device == nil || pool.device.process != p {
		return fail(ErrInvalidValue, "the pool has been destroyed, or is not one of this process")
	}
	return nil
}

// onPool runs body as one API call on a pool.
func (r *Runtime) onPool(function string, pool *Pool, body func() error) error {
	return r.api(function, func() error {
		if err := r.checkPool(pool); err != nil {
			return err
		}
		return body()
	})
}

// DevicePools returns a device's default pool, the one that MallocAsync uses now, and the one that counts the memory of graphs.
func (r *Runtime) DevicePools(device int) (standard, current, graphs *Pool, err error) {
	err = r.api("hipDeviceGetMemPool", func() error {
		d, err := r.deviceAt(device)
		if err == nil {
			set := d.poolSet()
			standard = set.standard
			current = set.current
			graphs = set.graphs
		}
		return err
	})
	return standard, current, graphs, err
}

// PoolCreate makes a pool on a device, of at most maxSize bytes unless that is 0.
func (r *Runtime) PoolCreate(device int, maxSize sim.Bytes) (*Pool, error) {
	return apiValue(r, "hipMemPoolCreate", func() (*Pool, error) {
		d, err := r.deviceAt(device)
		if err != nil {
			return nil, fail(ErrInvalidValue, "%w", cause(err))
		}
		if err := r.refuseIfUnsafeInHIP7(); err != nil {
			return nil, err
		}
		return d.newPool(maxSize), nil
	})
}

// PoolDestroy ends a pool. What is allocated from it lasts until it is freed.
func (r *Runtime) PoolDestroy(pool *Pool) error {
	return r.onPool("hipMemPoolDestroy", pool, func() error {
		if err := r.refuseIfUnsafeInHIP7(); err != nil {
			return err
		}
		set := pool.device.poolSet()
		if pool == set.standard || pool == set.graphs {
			return fail(ErrInvalidValue, "a device's own pool cannot be destroyed")
		}
		if set.current == pool {
			set.current = set.standard
		}
		pool.destroyed = true
		pool.attributes.ReleaseThreshold = 0
		pool.device.trimPools()
		return nil
	})
}

// PoolAttributes returns a pool's settings and sizes.
func (r *Runtime) PoolAttributes(pool *Pool) (a PoolAttributes, err error) {
	err = r.onPool("hipMemPoolGetAttribute", pool, func() error {
		a = pool.attributes
		a.Peers = slices.Clone(a.Peers)
		a.Current = pool == pool.device.poolSet().current
		return nil
	})
	return a, err
}

// SetPoolAttributes takes what PoolAttributes returned, with changes.
func (r *Runtime) SetPoolAttributes(pool *Pool, a PoolAttributes) error {
	return r.onPool("hipMemPoolSetAttribute", pool, func() error {
		old := &pool.attributes
		for _, peer := range a.Peers {
			if d, err := r.deviceAt(peer); err != nil {
				return err
			} else if d != pool.device && !d.linkedTo(pool.device) {
				return fail(ErrInvalidDevice, "no link lets device %d reach device %d", peer, old.Device)
			}
		}
		if set := pool.device.poolSet(); a.Current && set.current != pool {
			if err := r.refuseSettingInHIP7(); err != nil {
				return err
			}
			set.current = pool
		}
		old.ReleaseThreshold = a.ReleaseThreshold
		old.FollowEvents = a.FollowEvents
		old.Opportunistic = a.Opportunistic
		old.InternalDependencies = a.InternalDependencies
		if a.UsedPeak == 0 {
			old.UsedPeak = 0
		}
		if a.ReservedPeak == 0 {
			old.ReservedPeak = 0
		}
		if !slices.Equal(old.Peers, a.Peers) {
			old.Peers = slices.Clone(a.Peers)
			for _, allocation := range r.allocations.byRegion {
				if allocation.pool == pool {
					pool.share(allocation)
				}
			}
		}
		return nil
	})
}

// share maps an allocation for the pool's peers.
func (pool *Pool) share(a *allocation) {
	for _, peer := range pool.attributes.Peers {
		a.region.Visible |= vm.Only(pool.device.process.devices[peer].agent)
	}
}

// PoolTrim gives back freed memory that is no longer in use, until at most keep bytes of it are left.
func (r *Runtime) PoolTrim(pool *Pool, keep sim.Bytes) error {
	return r.onPool("hipMemPoolTrimTo", pool, func() error {
		if a := &pool.attributes; pool == pool.device.poolSet().graphs {
			a.Reserved = a.Used
		}
		pool.trim(keep)
		return nil
	})
}

func (pool *Pool) trim(keep sim.Bytes) {
	a := &pool.attributes
	for i := len(pool.idle) - 1; i >= 0 && a.Reserved-a.Used > keep; i-- {
		if b := &pool.idle[i]; b.unused() {
			a.Reserved -= b.region.Size
			pool.device.process.release(b.allocation)
			b.allocation = nil
		}
	}
	pool.idle = slices.DeleteFunc(pool.idle, func(b idleBlock) bool { return b.allocation == nil })
}

// trimPools follows each synchronization.
func (d *device) trimPools() {
	d.process.releaseLateFrees()
	d.pools.all = slices.DeleteFunc(d.pools.all, func(pool *Pool) bool {
		pool.trim(pool.attributes.ReleaseThreshold)
		return pool.destroyed && pool.attributes.Reserved == 0
	})
}

// MallocAsync allocates memory for a stream's later work. A nil pool is the current one of the stream's device.
// Only memory that the pool did not have costs runtime.allocate, and is zero. In a capture it adds a node.
func (r *Runtime) MallocAsync(size sim.Bytes, pool *Pool, s *Stream) (ptr Ptr, err error) {
	err = r.onStream("hipMallocAsync", s, func(s *Stream) error {
		if pool == nil && size > 0 { // hipMallocFromPoolAsync has no such rule
			if err := r.refuseBesideCaptureInHIP7(s); err != nil {
				return err
			}
		}
		pool = cmp.Or(pool, s.device.poolSet().current)
		err := r.checkPool(pool)
		switch {
		case err != nil || size == 0:
		case s.capturing():
			ptr, err = r.captureMalloc(s, size, pool)
		default:
			ptr, err = r.mallocFromPool(s, size, pool)
		}
		return err
	})
	return ptr, err
}

func (r *Runtime) mallocFromPool(s *Stream, size sim.Bytes, pool *Pool) (Ptr, error) {
	sizes := &pool.attributes
	a := pool.takeIdle(s, size)
	if a == nil {
		if sizes.MaxSize != 0 && size > sizes.MaxSize-sizes.ReservedPeak { // ROCm counts what it has given back too
			return 0, fail(ErrOutOfMemory, "the pool has had %v of its %v, and has no room for %v", sizes.ReservedPeak, sizes.MaxSize, size)
		}
		err := r.spend(r.config.Allocate)
		if err == nil {
			a, err = r.allocate(pool.device, Device, size, 0)
		}
		if err != nil {
			return 0, err
		}
		a.pool = pool
		pool.share(a)
		sizes.Reserved += size
	}
	a.owner = ""
	sizes.Used += a.region.Size
	sizes.notePeaks()
	return Ptr(a.region.Base), nil
}

// idleOfAtLeast counts the idle blocks of a size or more.
func (pool *Pool) idleOfAtLeast(size sim.Bytes) int {
	return sort.Search(len(pool.idle), func(i int) bool { return pool.idle[i].region.Size < size })
}

// takeIdle returns the smallest freed block that a stream may reuse, or nil.
func (pool *Pool) takeIdle(s *Stream, size sim.Bytes) *allocation {
	for i := pool.idleOfAtLeast(size) - 1; i >= 0; i-- {
		b := pool.idle[i]
		snug := b.region.Size <= size+size/8 // ROCm's limit on what another stream's block may waste
		if slices.Contains(b.ordered, s) || pool.attributes.Opportunistic && snug && b.unused() {
			pool.idle = slices.Delete(pool.idle, i, i+1)
			return b.allocation
		}
	}
	return nil
}

// FreeAsync frees memory from MallocAsync after a stream's earlier work, without waiting.
// In a capture it adds a node. As in ROCm, for other memory it is Free.
func (r *Runtime) FreeAsync(ptr Ptr, s *Stream) error {
	return r.onStream("hipFreeAsync", s, func(s *Stream) error {
		if err := r.refuseBesideCaptureInHIP7(s); err != nil || ptr == 0 && r.hip7() {
			return err
		}
		a, err := r.freeable(ptr)
		switch {
		case err != nil:
			return err
		case s.capturing():
			return r.captureFree(s, a)
		case a.graphMemory != nil:
			return r.freeGraphMemory(a.graphMemory, s)
		case a.pool == nil:
			return r.free(a)
		}
		done, err := r.mark(s, memory.ScopeNone, nil)
		if err == nil {
			a.pool.keep(idleBlock{a, []signal{done}, []*Stream{s}, s.operations})
		}
		return err
	})
}

func (r *Runtime) freeGraphMemory(m *graphMemory, s *Stream) error {
	if err := m.free(); err != nil {
		return err
	}
	_, err := r.mark(s, memory.ScopeNone, func(sim.Span) { r.post(func(*Runtime) { m.releaseIfUnused() }) })
	return err
}

func (pool *Pool) keep(b idleBlock) {
	sizes := &pool.attributes
	if sizes.Reserved-sizes.Used > sizes.Used { // ROCm then gives back all that it can, whatever the threshold
		pool.trim(0)
	}
	b.owner = "a pool, to which it has been freed"
	sizes.Used -= b.region.Size
	pool.idle = slices.Insert(pool.idle, pool.idleOfAtLeast(b.region.Size), b)
}

// followFrees lets a stream that waits for an event reuse what the event's stream had freed before it.
func (s *Stream) followFrees(m *milestone) {
	for _, pool := range s.device.pools.all {
		for i := range pool.idle {
			b := &pool.idle[i]
			if pool.attributes.FollowEvents && len(b.ordered) > 0 && b.ordered[0] == m.stream && b.freedAt <= m.position && !slices.Contains(b.ordered, s) {
				b.ordered = append(b.ordered, s)
			}
		}
	}
}
