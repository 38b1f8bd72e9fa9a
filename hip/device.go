package hip

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// device is a process's context on one GPU.
type device struct {
	copyState
	process *process
	index   int // the device number, which Options.Visible may make differ from the GPU's
	agent   sim.Agent
	config  *machine.GPUConfig

	null                     *Stream // nil until it is used
	streams                  [streamRoles][]*Stream
	streamsMade, streamsLive int
	branches                 []*Stream // on which the branches of graphs run
	queues                   []*hardwareQueue
	builtins                 map[*byte]*Module
	services                 services
	pools                    poolSet
	stackSize, heapSize      sim.Bytes
	flags                    uint32
	active                   bool // it has had an allocation
}

func (p *process) newDevice(index, gpu int) *device {
	return &device{process: p, index: index, agent: sim.GPUAgent(gpu), config: &p.node.Config.GPU,
		stackSize: p.config.StackSize, heapSize: defaultHeapSize, flags: spinWait}
}

// units counts the device's CUs or, on RDNA, its workgroup processors.
func (d *device) units() int {
	if d.config.Target.Features().WGP {
		return d.config.TotalCUs() / 2
	}
	return d.config.TotalCUs()
}

// kernargHome returns whose memory holds kernel arguments. ROCm writes those of a graph without branches
// when it is instantiated, and puts them on any device whose memory the CPU can address.
func (d *device) kernargHome(inChain bool) sim.Agent {
	preferred := d.config.Target.Features().Runtime.DeviceKernargs || inChain && d.process.node.Config.Links.LargeBAR
	if where := d.process.config.Kernargs; where == "device" || where == "auto" && preferred {
		return d.agent
	}
	return sim.Host
}

// deviceAt checks a device number.
func (p *process) deviceAt(index int) (*device, error) {
	if index < 0 || index >= len(p.devices) {
		return nil, fail(ErrInvalidDevice, "there is no device %d; the devices are 0 to %d (the machine's `gpus` sets how many)", index, len(p.devices)-1)
	}
	return p.devices[index], nil
}

// DeviceCount returns how many GPUs the process sees.
func (r *Runtime) DeviceCount() int { return len(r.devices) }

// Device returns the thread's current device, which is 0 at first.
func (r *Runtime) Device() int { return r.current.index }

// SetDevice chooses the device of the thread's later allocations, new streams and null-stream work.
func (r *Runtime) SetDevice(index int) error {
	return r.api("hipSetDevice", func() error {
		d, err := r.deviceAt(index)
		if err == nil {
			r.current = d
		}
		return err
	})
}

// DeviceSynchronize waits for the process's work on the current device.
func (r *Runtime) DeviceSynchronize() error {
	return r.api("hipDeviceSynchronize", func() error {
		if err := r.refuseInAnyCapture(ErrCaptureUnsupported); err != nil {
			return err
		}
		d := r.current
		defer d.trimPools()
		return r.drainDevice(d)
	})
}

// DeviceReset waits for the current device, then destroys the process's streams and frees its
// allocations there. Modules stay usable, with their variables as at first. After a fault it
// drops all the process's unfinished work instead of waiting, and clears the fault.
func (r *Runtime) DeviceReset() error {
	return r.api("hipDeviceReset", func() error {
		d := r.current
		if err := r.drainDevice(d); r.closed || err != nil && r.failure == nil {
			return err
		}
		if r.failure != nil {
			r.recoverQueues()
			if err := r.drainDevice(d); err != nil {
				return err
			}
		}
		for _, s := range d.streamsOf(liveStreams) {
			s.destroyed = true
			r.leaveCapture(s)
		}
		for len(d.queues) > 0 {
			r.destroyQueue(d, d.queues[0])
		}
		d.null, d.streamsLive = nil, 0
		d.stackSize = r.config.StackSize
		d.heapSize = defaultHeapSize
		for _, m := range r.modules {
			m.unloadFrom(d)
		}
		d.services.close()
		d.closeCopies()
		d.dropPools()
		d.flags = spinWait
		r.resources.drop(d)
		// In the order of addresses, so that every run frees alike.
		for _, a := range slices.SortedFunc(maps.Values(r.allocations.byRegion), func(a, b *allocation) int { return cmp.Compare(a.region.PA, b.region.PA) }) {
			if a.device == d && !a.lasting {
				r.release(a)
			}
		}
		r.resetPeers(d)
		return nil
	})
}
