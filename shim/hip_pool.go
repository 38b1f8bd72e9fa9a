//go:build linux && cgo

package main

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

var pools = table[*hip.Pool]{stale: hip.ErrInvalidValue}

// location is hipMemLocation.
type location struct{ kind, id int32 }

const (
	onDevice, onHost = 1, 2 // hipMemLocationType
	pinnedAllocation = 1    // hipMemAllocationType
)

// accessDescription is hipMemAccessDesc.
type accessDescription struct {
	location
	access uint32
}

// poolProperties is hipMemPoolProps.
type poolProperties struct {
	allocation, handles int32
	location
	_       uintptr
	maxSize sizeT
	_       [56]byte
}

// deviceAt returns the device that a location names.
func (t *thread) deviceAt(l location) (int, error) {
	if l.kind != onDevice || l.id < 0 || int(l.id) >= t.DeviceCount() {
		return 0, hip.ErrInvalidValue.Because("the location, of type %d and id %d, is not a device", l.kind, l.id)
	}
	return int(l.id), nil
}

// home returns the device whose memory an allocation of a type is asked for.
func (t *thread) home(allocation int32, l location) (int, error) {
	if allocation != pinnedAllocation {
		return 0, hip.ErrInvalidValue.Because("the type of allocation must be hipMemAllocationTypePinned")
	}
	return t.deviceAt(l)
}

func hipDeviceGetDefaultMemPool(t *thread, out *handle, device int32) error {
	standard, _, _, err := t.DevicePools(int(device))
	return pools.creates(out)(standard, err)
}

func hipDeviceGetMemPool(t *thread, out *handle, device int32) error {
	_, current, _, err := t.DevicePools(int(device))
	return pools.creates(out)(current, recode(err, hip.ErrInvalidDevice, hip.ErrInvalidValue))
}

func hipDeviceSetMemPool(t *thread, device int32, pool handle) error {
	if _, err := t.deviceAt(location{onDevice, device}); err != nil {
		return err
	}
	return t.withPool(pool, func(p *hip.Pool, a *hip.PoolAttributes) error {
		if err := t.CheckSetting(); err != nil {
			return err
		}
		if a.Device != int(device) {
			return hip.ErrInvalidDevice.Because("the pool is on device %d", a.Device)
		}
		a.Current = true
		return t.SetPoolAttributes(p, *a)
	})
}

// checkPoolChange refuses a relaxed thread too. PoolCreate does not, since the allocation nodes of graphs need it.
func (t *thread) checkPoolChange() error { return cmp.Or(t.CheckUnsafeCall(), t.CheckSetting()) }

func hipMemPoolCreate(t *thread, out *handle, p *poolProperties) error {
	if p == nil {
		return errNull
	}
	device, err := t.home(p.allocation, p.location)
	if err != nil {
		return err
	}
	if err := t.checkPoolChange(); err != nil {
		return err
	}
	return pools.creates(out)(t.PoolCreate(device, p.maxSize))
}

func hipMemPoolDestroy(t *thread, pool handle) error {
	if err := t.checkPoolChange(); err != nil {
		return err
	}
	return pools.destroy(pool, t.PoolDestroy)
}

func hipMemPoolTrimTo(t *thread, pool handle, keep sizeT) error {
	return pools.with(pool, func(p *hip.Pool) error { return t.PoolTrim(p, keep) })
}

func (t *thread) withPool(pool handle, f func(*hip.Pool, *hip.PoolAttributes) error) error {
	return pools.with(pool, func(p *hip.Pool) error {
		a, err := t.PoolAttributes(p)
		if err != nil {
			return err
		}
		return f(p, &a)
	})
}

// The values of hipMemPoolAttr.
const (
	followEvents = iota + 1
	opportunistic
	internalDependencies
	releaseThreshold
	reservedNow
	reservedPeak
	usedNow
	usedPeak
)

// poolField returns an attribute's field, which is either a switch or a size.
func poolField(a *hip.PoolAttributes, attribute int32) (enabled *bool, size *sizeT, err error) {
	enabled = map[int32]*bool{followEvents: &a.FollowEvents, opportunistic: &a.Opportunistic, internalDependencies: &a.InternalDependencies}[attribute]
	size = map[int32]*sizeT{releaseThreshold: &a.ReleaseThreshold, reservedNow: &a.Reserved, reservedPeak: &a.ReservedPeak, usedNow: &a.Used, usedPeak: &a.UsedPeak}[attribute]
	if enabled == nil && size == nil {
		err = hip.ErrInvalidValue.Because("there is no such attribute")
	}
	return enabled, size, err
}

func hipMemPoolGetAttribute(t *thread, pool handle, attribute int32, out unsafe.Pointer) error {
	return t.withPool(pool, func(_ *hip.Pool, a *hip.PoolAttributes) error {
		enabled, size, err := poolField(a, attribute)
		if enabled != nil {
			*(*int32)(out) = flag(*enabled)
		} else if size != nil {
			*(*sizeT)(out) = *size
		}
		return err
	})
}

func hipMemPoolSetAttribute(t *thread, pool handle, attribute int32, value unsafe.Pointer) error {
	return t.withPool(pool, func(p *hip.Pool, a *hip.PoolAttributes) error {
		switch enabled, size, err := poolField(a, attribute); {
		case err != nil:
			return err
		case value == nil:
			return errNull
		case enabled != nil:
			*enabled = *(*int32)(value) != 0
		case attribute == reservedNow || attribute == usedNow || attribute != releaseThreshold && *(*sizeT)(value) != 0:
			return hip.ErrInvalidValue.Because("of the sizes only a peak can be set, and only to 0")
		default:
			*size = *(*sizeT)(value)
		}
		return t.SetPoolAttributes(p, *a)
	})
}

func hipMemPoolSetAccess(t *thread, pool handle, list *accessDescription, count int) error {
	return t.withPool(pool, func(p *hip.Pool, a *hip.PoolAttributes) error {
		if list == nil {
			return errNull
		}
		if uint(count) > uint(t.DeviceCount()) {
			return hip.ErrInvalidDevice.Because("there are not %d devices", count)
		}
		for _, d := range unsafe.Slice(list, count) {
			switch {
			case d.kind != onDevice || d.access > hip.ReadWrite:
				return hip.ErrInvalidValue.Because("the location is not a device, or the flags are unknown")
			case d.access == hip.NoAccess:
				return hip.ErrInvalidDevice.Because("ROCm cannot take access to a pool away")
			case !slices.Contains(a.Peers, int(d.id)):
				a.Peers = append(a.Peers, int(d.id))
			}
		}
		return t.SetPoolAttributes(p, *a)
	})
}

func hipMemPoolGetAccess(t *thread, out *uint32, pool handle, l *location) error {
	return t.withPool(pool, func(_ *hip.Pool, a *hip.PoolAttributes) error {
		if l == nil {
			return errNull
		}
		device, err := t.deviceAt(*l)
		*out = hip.NoAccess
		if device == a.Device || slices.Contains(a.Peers, device) {
			*out = hip.ReadWrite
		}
		return err
	})
}

// onPoolStream is onStream for the calls that give another code for a stream that is gone.
func (t *thread) onPoolStream(stream handle, f func(*hip.Stream) error) error {
	return recode(t.onStream(stream, f), hip.ErrContextIsDestroyed, hip.ErrInvalidHandle)
}

func (t *thread) mallocAsync(out *ptr, size sizeT, p *hip.Pool, stream handle) error {
	return t.onPoolStream(stream, func(s *hip.Stream) (err error) {
		t.watchDeviceMemory()
		*out, err = t.MallocAsync(size, p, s)
		return err
	})
}

func hipMallocAsync(t *thread, out *ptr, size sizeT, stream handle) error {
	return t.mallocAsync(out, size, nil, stream)
}

func hipMallocFromPoolAsync(t *thread, out *ptr, size sizeT, pool, stream handle) error {
	return pools.with(pool, func(p *hip.Pool) error { return t.mallocAsync(out, size, p, stream) })
}

func hipFreeAsync(t *thread, p ptr, stream handle) error {
	return t.onPoolStream(stream, func(s *hip.Stream) error { return t.FreeAsync(p, s) })
}

// withGraphPool calls f with the pool that counts the memory of a device's graphs, and the hipMemPoolAttr for a hipGraphMemAttributeType.
func (t *thread) withGraphPool(device, attribute int32, f func(pool handle, attribute int32) error) error {
	_, _, graphs, err := t.DevicePools(int(device))
	if err != nil {
		return err
	}
	return f(pools.handleOf(graphs), map[int32]int32{0: usedNow, 1: usedPeak, 2: reservedNow, 3: reservedPeak}[attribute])
}

func hipDeviceGetGraphMemAttribute(t *thread, device, attribute int32, out unsafe.Pointer) error {
	return t.withGraphPool(device, attribute, func(pool handle, attribute int32) error { return hipMemPoolGetAttribute(t, pool, attribute, out) })
}

func hipDeviceSetGraphMemAttribute(t *thread, device, attribute int32, value unsafe.Pointer) error {
	return t.withGraphPool(device, attribute, func(pool handle, attribute int32) error { return hipMemPoolSetAttribute(t, pool, attribute, value) })
}

func hipDeviceGraphMemTrim(t *thread, device int32) error {
	return t.withGraphPool(device, 0, func(pool handle, _ int32) error { return hipMemPoolTrimTo(t, pool, 0) })
}
