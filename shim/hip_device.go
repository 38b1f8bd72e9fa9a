//go:build linux && cgo

package main

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func hipInit(_ *thread, flags uint32) error {
	if flags != 0 {
		return hip.ErrInvalidValue.Because("the flags must be 0")
	}
	return nil
}

func hipRuntimeGetVersion(out *int32) error {
	const major, minor = 10_000_000, 100_000
	if *out = 6*major + 3*minor; linksHIP5() {
		*out = 5*major + 7*minor
	}
	return nil
}

func hipGetDeviceCount(t *thread, out *int32) error {
	*out = int32(t.DeviceCount())
	return nil
}

func hipGetDevice(t *thread, out *int32) error {
	*out = int32(t.Device())
	return nil
}

// hipChooseDevice has nothing to weigh, since a node's GPUs are alike.
func hipChooseDevice(_ *thread, out *int32, _ uintptr) error {
	*out = 0
	return nil
}

func hipSetDevice(t *thread, device int32) error { return t.SetDevice(int(device)) }

func hipDeviceSynchronize(t *thread) error { return t.DeviceSynchronize() }

func hipDeviceReset(t *thread) error {
	err := t.DeviceReset()
	if err == nil {
		current.Load().resumed()
	}
	return err
}

// describe calls f with a device's properties.
func (t *thread) describe(device int32, f func(*hip.Properties)) error {
	p, err := t.Properties(int(device))
	if err == nil {
		f(&p)
	}
	return err
}

func (t *thread) checkDevice(device int32) error { return t.describe(device, func(*hip.Properties) {}) }

// onDevice calls f with another device current.
func (t *thread) onDevice(device int, f func() error) error {
	was := t.Device()
	if err := t.SetDevice(device); err != nil {
		return err
	}
	defer t.SetDevice(was) //nolint:errcheck // it was valid, and a stopped runtime has failed f too
	return f()
}

func hipDeviceGet(t *thread, out *int32, device int32) error {
	return t.describe(device, func(*hip.Properties) { *out = device })
}

func hipDeviceComputeCapability(t *thread, outMajor, outMinor *int32, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *outMajor, *outMinor = int32(p.Major), int32(p.Minor) })
}

func hipDeviceGetName(t *thread, out *byte, length, device int32) error {
	return t.describe(device, func(p *hip.Properties) { putString(unsafe.Slice(out, max(length, 0)), p.Name) })
}

func hipDeviceTotalMem(t *thread, out *uint64, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *out = p.GlobalMemory })
}

func uuid(p *hip.Properties) [16]byte { return [16]byte(fmt.Appendf(nil, "%016x", p.PCIBus)) }

func hipDeviceGetUuid(t *thread, out *[16]byte, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *out = uuid(p) })
}

func busID(p *hip.Properties) string { return fmt.Sprintf("0000:%02x:00.0", p.PCIBus) }

func hipDeviceGetPCIBusId(t *thread, out *byte, length, device int32) error {
	return t.describe(device, func(p *hip.Properties) { putString(unsafe.Slice(out, max(length, 0)), busID(p)) })
}

func hipDeviceGetByPCIBusId(t *thread, out *int32, id *byte) error {
	for device := range t.DeviceCount() {
		if p, err := t.Properties(device); err != nil || busID(&p) == goString(id) {
			*out = int32(device)
			return err
		}
	}
	return hip.ErrInvalidValue.Because("no device has the bus id %q", goString(id))
}

func hipDeviceGetStreamPriorityRange(_ *thread, least, greatest *int32) error {
	store(least, int32(hip.PriorityLow))
	store(greatest, int32(hip.PriorityHigh))
	return nil
}

const limitStack, limitPrintf, limitHeap = 0, 1, 2

func hipDeviceGetLimit(t *thread, out *sizeT, limit int32) error {
	switch config := &t.Node().Config; limit {
	case limitStack:
		*out = t.StackSize()
	case limitPrintf:
		*out = config.Runtime.PrintfBuffer
	case limitHeap:
		*out = config.GPU.Memory.DRAM.Size // the heap grows as kernels need
	default:
		return hip.ErrUnsupportedLimit.Because("there is no limit %d", limit)
	}
	return nil
}

func hipDeviceSetLimit(t *thread, limit int32, value sizeT) error {
	if limit == limitStack {
		return t.SetStackSize(value)
	}
	var have sim.Bytes
	if err := hipDeviceGetLimit(t, &have, limit); err != nil || value <= have {
		return err
	}
	return hip.ErrInvalidValue.Because("limit %d cannot be more than %v", limit, have)
}

// deviceFlags, by device, say how a host thread waits. That changes no simulated time.
var deviceFlags sync.Map

func hipSetDeviceFlags(t *thread, flags uint32) error {
	deviceFlags.Store(t.Device(), flags)
	return nil
}

func hipGetDeviceFlags(t *thread, out *uint32) error {
	flags, _ := deviceFlags.Load(t.Device())
	*out, _ = flags.(uint32)
	return nil
}

// AMD's caches and LDS banks cannot be reconfigured, so the real library ignores these too.

func hipDeviceSetCacheConfig(_ *thread, _ int32) error { return nil }

func hipDeviceGetCacheConfig(_ *thread, out *int32) error {
	*out = 0
	return nil
}

func hipDeviceGetSharedMemConfig(_ *thread, out *int32) error {
	const fourByteBanks = 1
	*out = fourByteBanks
	return nil
}

// hipProfilerStart has nothing to do, since everything is traced.
func hipProfilerStart(_ *thread) error { return nil }

func hipDeviceCanAccessPeer(t *thread, out *int32, device, peer int32) error {
	can, err := t.DeviceCanAccessPeer(int(device), int(peer))
	*out = flag(can)
	return err
}

func hipDeviceEnablePeerAccess(t *thread, peer int32, flags uint32) error {
	return t.DeviceEnablePeerAccess(int(peer), flags)
}

func hipDeviceDisablePeerAccess(t *thread, peer int32) error {
	return t.DeviceDisablePeerAccess(int(peer))
}

func hipExtGetLinkTypeAndHopCount(t *thread, from, to int32, outType, outHops *uint32) error {
	const pcie, xgmi = 2, 4
	route, err := t.DeviceLink(int(from), int(to))
	if *outType, *outHops = pcie, uint32(route.Hops); route.XGMI {
		*outType = xgmi
	}
	return err
}

func hipDeviceGetP2PAttribute(t *thread, out *int32, attribute, from, to int32) error {
	const rank, access, atomics, arrays = 0, 1, 2, 3
	var kind, hops uint32
	switch attribute {
	case rank:
		err := hipExtGetLinkTypeAndHopCount(t, from, to, &kind, &hops)
		*out = int32(kind)
		return err
	case access, atomics:
		return hipDeviceCanAccessPeer(t, out, from, to)
	case arrays:
		*out = 0
		return nil
	}
	return hip.ErrInvalidValue.Because("there is no attribute %d", attribute)
}
