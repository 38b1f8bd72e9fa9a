package opencl

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl/internal/clc"
	"github.com/gfxsim/gfxsim/sim"
)

const vendor = "Advanced Micro Devices, Inc."

// Platform is the OpenCL view of one process.
type Platform struct {
	counted
	// OnDestroy, if set, learns of each object whose last reference has gone.
	OnDestroy func(Object)

	devices []*Device

	mutex sync.Mutex
	// blocked are the queues that hold commands back, and watched the events that have callbacks.
	blocked  []*Queue
	watched  []*Event
	watching atomic.Bool
	due      []func() // the program's callbacks, to run once the lock is released
}

// New returns the platform of a runtime's process.
func New(rt *hip.Runtime) (*Platform, error) {
	p := &Platform{}
	for i := range rt.DeviceCount() {
		properties, err := rt.Properties(i)
		if err != nil {
			return nil, err
		}
		p.devices = append(p.devices, &Device{platform: p, index: i, Properties: properties, compiler: clc.Compiler{Target: properties.Arch}})
	}
	return p, nil
}

// Call is one thread's access to a platform. It is valid only within [Platform.Do].
type Call struct {
	*Platform
	rt *hip.Runtime
}

// Do runs body as one call of a host thread, which has one name, cost and row in traces.
// Then it runs the callbacks that have come due, which may call Do themselves.
func (p *Platform) Do(rt *hip.Runtime, name string, body func(*Call) error) (err error) {
	c := &Call{p, rt}
	refusal := rt.Call(name, func() error {
		c.lock()
		defer p.mutex.Unlock()
		err = body(c)
		c.deliver()
		return err
	})
	return cmp.Or(err, refusal)
}

// Watching reports whether a callback waits for an event. Whoever then advances the simulation
// by other means than Do should call Do afterwards.
func (p *Platform) Watching() bool { return p.watching.Load() }

// pollPeriod is how often a thread looks whether another has done what it waits for. That one can run only while it sleeps.
const pollPeriod = sim.Microsecond

func (c *Call) lock() {
	for !c.mutex.TryLock() {
		_ = c.rt.Sleep(pollPeriod) // the holder's wait fails too
	}
}

// unlocked runs f while other threads may make calls.
func (c *Call) unlocked(f func()) {
	c.mutex.Unlock()
	defer c.lock()
	f()
}

// on runs f with a device as the thread's current one, which HIP calls of the same thread must not notice.
func (c *Call) on(d *Device, f func() error) error {
	previous := c.rt.Device()
	if previous == d.index {
		return f()
	}
	if err := c.rt.SetDevice(d.index); err != nil {
		return err
	}
	return cmp.Or(f(), c.rt.SetDevice(previous))
}

// DeviceType is a cl_device_type.
type DeviceType uint64

// The types that select gfxsim's devices.
const (
	DefaultDevice DeviceType = 1
	GPU           DeviceType = 4
	AllDevices    DeviceType = 0xFFFFFFFF
)

// Devices returns the devices of any of the given types.
func (p *Platform) Devices(types DeviceType) ([]*Device, error) {
	const known = 0x1f
	switch {
	case types == 0 || types&^known != 0 && types&AllDevices != AllDevices:
		return nil, ErrInvalidDeviceType.Because("%#x names no type of device", uint64(types))
	case types&GPU != 0:
		return p.devices, nil
	case types&DefaultDevice != 0:
		return p.devices[:1], nil
	}
	return nil, ErrDeviceNotFound.Because("all devices are GPUs")
}

func (p *Platform) version() string { return "OpenCL 1.2 AMD-APP (" + p.devices[0].Build + ")" }

// Info is clGetPlatformInfo.
func (p *Platform) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x0900: // CL_PLATFORM_PROFILE
		return clString("FULL_PROFILE")
	case 0x0901: // CL_PLATFORM_VERSION
		return clString(p.version())
	case 0x0902: // CL_PLATFORM_NAME
		return clString("AMD Accelerated Parallel Processing")
	case 0x0903: // CL_PLATFORM_VENDOR
		return clString(vendor)
	case 0x0904: // CL_PLATFORM_EXTENSIONS
		return clString("cl_khr_icd")
	case 0x0920: // CL_PLATFORM_ICD_SUFFIX_KHR
		return clString("AMD")
	}
	return unknown(name)
}

// Later runs one of the program's callbacks at the end of the call, when it may make calls of its own.
func (c *Call) Later(f func()) { c.due = append(c.due, f) }
