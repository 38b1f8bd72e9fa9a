package hip

import (
	"github.com/gfxsim/gfxsim/sim"
)

// hip7 reports whether the rules that HIP 7.0 changed are the new ones.
func (p *process) hip7() bool { return p.config.HIPVersion >= 7 }

// threadState is what HIP keeps for each thread, besides its current device.
type threadState struct {
	// Contexts is the stack of hipCtxPushCurrent, as device numbers: in ROCm a device has one context.
	Contexts []int

	ownStreams map[*device]*Stream
}

// StreamPerThread stands, in any call, for the calling thread's own stream on its current device.
var StreamPerThread = &Stream{id: recordStreamID}

// ownStream returns what StreamPerThread stands for, which is made when first used.
func (r *Runtime) ownStream() (*Stream, error) {
	if s := r.ownStreams[r.current]; s != nil && !s.destroyed {
		return s, nil
	}
	r.streamCount++
	s, err := r.newStream(r.current, r.streamCount, StreamOptions{})
	if err != nil {
		return nil, err
	}
	if r.ownStreams == nil {
		r.ownStreams = map[*device]*Stream{}
	}
	r.ownStreams[r.current] = s
	return s, nil
}

// destroyOwnStreams comes as a thread ends.
func (r *Runtime) destroyOwnStreams() {
	for _, d := range r.devices {
		if s := r.ownStreams[d]; s != nil && !s.destroyed {
			_ = r.destroyStream(s) // the next call of another thread reports any fault
		}
	}
}

// spinWait is hipDeviceScheduleSpin, the flags that a device starts with.
const spinWait = 1

// defaultHeapSize is ROCm's HIP_INITIAL_DM_SIZE.
const defaultHeapSize = 8 * sim.MiB

// DeviceSettings are what a program may set for a device. DeviceReset restores them.
type DeviceSettings struct {
	// StackSize is what a work-item gets whose kernel recurses or calls through pointers.
	StackSize sim.Bytes
	// HeapSize is what the heap of a kernel's malloc starts with. It is only reported, since the heap grows as kernels need.
	HeapSize sim.Bytes
	// Flags are those of hipSetDeviceFlags. They say how the host waits, which changes no simulated time.
	Flags uint32
	// Active says that the process has allocated on the device or given it work. It cannot be set.
	Active bool
}

// DeviceSettings returns those of a device.
func (r *Runtime) DeviceSettings(device int) (DeviceSettings, error) {
	return apiValue(r, "hipDeviceGetLimit", func() (DeviceSettings, error) {
		d, err := r.deviceAt(device)
		if err != nil {
			return DeviceSettings{}, err
		}
		return DeviceSettings{StackSize: d.stackSize, HeapSize: d.heapSize, Flags: d.flags, Active: d.active || len(d.queues) > 0}, nil
	})
}

// SetDeviceSettings changes those of a device, for later launches.
func (r *Runtime) SetDeviceSettings(device int, s DeviceSettings) error {
	return r.api("hipDeviceSetLimit", func() error {
		const schedule, mapHost, resizeLocal = 0x7, 0x8, 0x10
		d, err := r.deviceAt(device)
		switch wait := s.Flags & schedule; {
		case err != nil:
			return err
		case s.StackSize > maxScratch:
			return fail(ErrInvalidValue, "a stack of %v is more than the %v that a work-item can have", s.StackSize, maxScratch)
		case s.HeapSize != d.heapSize && s.HeapSize >= d.config.Memory.DRAM.Size:
			return fail(ErrInvalidValue, "the heap must be smaller than the device's %v", d.config.Memory.DRAM.Size)
		case s.Flags&^(schedule|mapHost|resizeLocal) != 0 || wait&(wait-1) != 0:
			return fail(ErrInvalidValue, "the flags %#x are unknown, or name several ways to wait", s.Flags)
		}
		d.stackSize = s.StackSize.RoundUp(16)
		d.heapSize = s.HeapSize
		d.flags = s.Flags & schedule
		return nil
	})
}
