//go:build linux && cgo

package main

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
)

func hipInit(_ *thread, flags uint32) error {
	if flags != 0 {
		return errFlags
	}
	return nil
}

// hip7 reports whether the run follows HIP 7's rules. The layout of structs follows linkedVersion instead.
func (t *thread) hip7() bool { return t.Node().Config.Runtime.HIPVersion >= 7 }

func hipRuntimeGetVersion(out *int32) error {
	const major, minor = 10_000_000, 100_000
	return put(out, map[int]int32{5: 5*major + 7*minor, 6: 6*major + 3*minor, 7: 7*major + 1*minor}[linkedVersion()])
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
func hipChooseDevice(_ *thread, out *int32, wanted uintptr) error {
	if wanted == 0 {
		return errNull
	}
	return put(out, 0)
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

func hipDeviceGet(t *thread, out *int32, device int32) error {
	return t.describe(device, func(*hip.Properties) { *out = device })
}

func hipDeviceComputeCapability(t *thread, outMajor, outMinor *int32, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *outMajor, *outMinor = int32(p.Major), int32(p.Minor) })
}

// putDeviceText fails if the text is cut short of a least length.
func (t *thread) putDeviceText(device int32, text *byte, length, least int32, f func(*hip.Properties) string) error {
	p, err := t.Properties(int(device))
	if err != nil {
		return err
	}
	if text != nil {
		putString(unsafe.Slice(text, max(length, 0)), f(&p))
	}
	if text == nil || length < least {
		return hip.ErrInvalidValue.Because("the buffer is null, or has fewer than %d bytes", least)
	}
	return nil
}

func hipDeviceGetName(t *thread, name *byte, length, device int32) error {
	return t.putDeviceText(device, name, length, 1, func(p *hip.Properties) string { return p.Name })
}

func hipDeviceTotalMem(t *thread, out *uint64, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *out = p.GlobalMemory })
}

func uuid(p *hip.Properties) [16]byte {
	return [16]byte(fmt.Appendf(nil, "%08x%08x", p.PCIFunction, p.PCIBus))
}

func hipDeviceGetUuid(t *thread, out *[16]byte, device int32) error {
	return t.describe(device, func(p *hip.Properties) { *out = uuid(p) })
}

func busID(p *hip.Properties) string { return fmt.Sprintf("0000:%02x:00.%x", p.PCIBus, p.PCIFunction) }

func hipDeviceGetPCIBusId(t *thread, id *byte, length, device int32) error {
	return t.putDeviceText(device, id, length, int32(len("0000:00:00.0"))+1, busID)
}

func hipDeviceGetByPCIBusId(t *thread, out *int32, id *byte) error {
	var domain, bus, slot, function uint
	if _, err := fmt.Sscanf(goString(id), "%x:%x:%x.%x", &domain, &bus, &slot, &function); err != nil {
		return hip.ErrInvalidValue.Because("%q is not a bus id, such as 0000:03:00.0", goString(id))
	}
	wanted := fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, slot, function)
	for device := range t.DeviceCount() {
		if p, err := t.Properties(device); err != nil || busID(&p) == wanted {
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

func (t *thread) checkLimit(limit int32) error {
	const limitScratchCurrent = 0x1002 // the last of HIP 7
	switch {
	case limit == limitStack, limit == limitHeap:
		return nil
	case limit <= limitPrintf, limit <= limitScratchCurrent && t.hip7():
		return hip.ErrUnsupportedLimit.Because("there are limits only for the stack and the heap")
	}
	return hip.ErrInvalidValue.Because("there is no limit %d", limit)
}

func hipDeviceGetLimit(t *thread, out *sizeT, limit int32) error {
	if err := t.checkLimit(limit); err != nil {
		return err
	}
	s, err := t.DeviceSettings(t.Device())
	*out = *limitIn(&s, limit)
	return err
}

func limitIn(s *hip.DeviceSettings, limit int32) *sizeT {
	if limit == limitHeap {
		return &s.HeapSize
	}
	return &s.StackSize
}

func (t *thread) changeSettings(device int, change func(*hip.DeviceSettings)) error {
	s, err := t.DeviceSettings(device)
	if err != nil {
		return err
	}
	change(&s)
	return t.SetDeviceSettings(device, s)
}

func hipDeviceSetLimit(t *thread, limit int32, value sizeT) error {
	if err := t.checkLimit(limit); err != nil {
		return err
	}
	return t.changeSettings(t.Device(), func(s *hip.DeviceSettings) { *limitIn(s, limit) = value })
}

func hipSetDeviceFlags(t *thread, flags uint32) error {
	return t.changeSettings(t.Device(), func(s *hip.DeviceSettings) { s.Flags = flags })
}

func hipGetDeviceFlags(t *thread, out *uint32) error {
	s, err := t.DeviceSettings(t.Device())
	*out = s.Flags
	return err
}

// AMD's caches and LDS banks cannot be reconfigured, so the real library ignores these too.

// The last values of hipFuncCache_t and hipSharedMemConfig.
const preferEqual, eightByteBanks = 3, 2

func checkConfig(config, last uint32) error {
	if config > last {
		return hip.ErrInvalidValue.Because("there is no configuration %d", config)
	}
	return nil
}

func hipDeviceSetCacheConfig(t *thread, config uint32) error {
	if !t.hip7() {
		return nil
	}
	return cmp.Or(checkConfig(config, preferEqual), t.CheckSetting())
}

func hipDeviceSetSharedMemConfig(t *thread, config uint32) error {
	return cmp.Or(checkConfig(config, eightByteBanks), t.CheckSetting())
}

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
	if from == to || from < 0 || to < 0 {
		return hip.ErrInvalidValue.Because("the devices are the same, or one is negative")
	}
	route, err := t.DeviceLink(int(from), int(to))
	*outType, *outHops = pcie, uint32(route.Hops)
	if route.XGMI {
		*outType = xgmi
	}
	return err
}

func hipDeviceGetP2PAttribute(t *thread, out *int32, attribute, from, to int32) error {
	const rank, access, atomics, arrays = 0, 1, 2, 3
	if from == to || cmp.Or(t.checkDevice(from), t.checkDevice(to)) != nil {
		return hip.ErrInvalidDevice.Because("devices %d and %d are the same, or one does not exist", from, to)
	}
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
