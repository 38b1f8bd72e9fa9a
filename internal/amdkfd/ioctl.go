//go:build linux

package amdkfd

import (
	"bytes"
	"errors"
	"fmt"
	"runtime/debug"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Pointer is an address in the program.
type Pointer uint64

// ioctl is one request. Its arguments have the layout of Linux's kfd_ioctl.h.
type ioctl struct {
	name  string
	serve func(d *Device, args Pointer, size int) error // or nil if it is not modelled
}

var ioctls = map[uint8]ioctl{
	0x01: {"GET_VERSION", takes((*Device).getVersion)},
	0x02: {"CREATE_QUEUE", takes((*Device).createQueue)},
	0x03: {"DESTROY_QUEUE", takes((*Device).destroyQueue)},
	0x04: {"SET_MEMORY_POLICY", takes((*Device).setMemoryPolicy)},
	0x05: {"GET_CLOCK_COUNTERS", takes((*Device).getClockCounters)},
	0x06: {name: "GET_PROCESS_APERTURES"},
	0x07: {"UPDATE_QUEUE", takes((*Device).updateQueue)},
	0x08: {"CREATE_EVENT", takes((*Device).createEvent)},
	0x09: {"DESTROY_EVENT", takes((*Device).destroyEvent)},
	0x0a: {"SET_EVENT", takes((*Device).setEvent)},
	0x0b: {"RESET_EVENT", takes((*Device).resetEvent)},
	0x0c: {"WAIT_EVENTS", takes((*Device).waitEvents)},
	0x0d: {name: "DBG_REGISTER"},
	0x0e: {name: "DBG_UNREGISTER"},
	0x0f: {name: "DBG_ADDRESS_WATCH"},
	0x10: {name: "DBG_WAVE_CONTROL"},
	0x11: {"SET_SCRATCH_BACKING_VA", takes(namesGPU[uint64])},
	0x12: {"GET_TILE_CONFIG", takes((*Device).getTileConfig)},
	0x13: {"SET_TRAP_HANDLER", takes(namesGPU[[2]uint64])},
	0x14: {"GET_PROCESS_APERTURES_NEW", takes((*Device).getApertures)},
	0x15: {"ACQUIRE_VM", takes(namesGPU[uint32])},
	0x16: {"ALLOC_MEMORY_OF_GPU", takes((*Device).allocate)},
	0x17: {"FREE_MEMORY_OF_GPU", takes((*Device).free)},
	0x18: {"MAP_MEMORY_TO_GPU", takes((*Device).mapMemory)},
	0x19: {"UNMAP_MEMORY_FROM_GPU", takes((*Device).unmapMemory)},
	0x1a: {"SET_CU_MASK", takes((*Device).setCUMask)},
	0x1b: {"GET_QUEUE_WAVE_STATE", takes((*Device).getWaveState)},
	0x1c: {"GET_DMABUF_INFO", takes((*Device).describeExport)},
	0x1d: {"IMPORT_DMABUF", takes((*Device).importBuffer)},
	0x1e: {"ALLOC_QUEUE_GWS", takes((*Device).allocateGWS)},
	0x1f: {name: "SMI_EVENTS"},
	0x20: {"SVM", (*Device).unifiedMemory},
	0x21: {"SET_XNACK_MODE", takes((*Device).setXNACKMode)},
	0x22: {name: "CRIU_OP"},
	0x23: {"AVAILABLE_MEMORY", takes((*Device).availableMemory)},
	0x24: {"EXPORT_DMABUF", takes((*Device).exportBuffer)},
	0x25: {"RUNTIME_ENABLE", takes((*Device).enableRuntime)},
	0x26: {name: "DBG_TRAP"},
	0x80: {name: "IPC_IMPORT_HANDLE"},
	0x81: {name: "IPC_EXPORT_HANDLE"},
	0x82: {"DBG_TRAP of ROCm 5", takes(func(*Device, *struct{}) error { return unix.EINVAL })}, // its runtime tries this at every start
	0x83: {name: "CROSS_MEMORY_COPY"},
	0x84: {name: "RLC_SPM"},
	0x85: {name: "PC_SAMPLE"},
}

// Ioctl serves a request, and returns its errno. An error means that the run cannot go on.
func (d *Device) Ioctl(request uint32, args Pointer) (unix.Errno, error) {
	const (
		kfdType   = 'K'
		typeShift = 8
		sizeShift = 16
		sizeMask  = 1<<14 - 1
	)
	call := ioctls[uint8(request)]
	switch {
	case uint8(request>>typeShift) != kfdType || call.name == "":
		d.refuse(fmt.Sprintf("ioctl %#x", request))
		return unix.ENOTTY, nil
	case call.serve == nil:
		d.refuse("AMDKFD_IOC_" + call.name)
		return unix.EINVAL, nil
	}
	if err := d.spend(d.config.Host.Call); err != nil {
		return 0, err
	}
	err := call.serve(d, args, int(request>>sizeShift&sizeMask))
	errno, isErrno := errors.AsType[unix.Errno](err)
	switch {
	case errors.Is(err, memory.ErrOutOfMemory), errors.Is(err, driver.ErrNoQueue):
		return unix.ENOMEM, nil
	case errors.Is(err, driver.ErrInvalid):
		return unix.EINVAL, nil
	case isErrno:
		return errno, nil
	}
	return 0, err
}

// refuse names a request that is not modelled, since its errno would not say why it failed.
func (d *Device) refuse(name string) {
	d.component.Warn(sim.WarnFailedCall, "%s is not supported, and returns an error", name)
	d.host.Unsupported(name)
}

// takes copies a request's arguments in, and out if they have changed. As in Linux, those of an older release are shorter, and the rest is 0.
func takes[T any](serve func(*Device, *T) error) func(*Device, Pointer, int) error {
	return func(d *Device, at Pointer, size int) error {
		var args T
		own := unsafe.Slice((*byte)(unsafe.Pointer(&args)), min(size, int(unsafe.Sizeof(args))))
		if err := copyIn(own, at); err != nil {
			return err
		}
		given := bytes.Clone(own)
		err := serve(d, &args)
		if !bytes.Equal(own, given) {
			err = errors.Join(copyOut(at, own), err)
		}
		return err
	}
}

func viewOf[T any](at Pointer, n int) []T { return unsafe.Slice((*T)(unsafe.Add(nil, at)), n) }

func copyIn[T any](to []T, from Pointer) error {
	return guarded(func() { copy(to, viewOf[T](from, len(to))) })
}

func copyOut[T any](to Pointer, from []T) error {
	return guarded(func() { copy(viewOf[T](to, len(from)), from) })
}

// guarded runs an access to the program's memory.
func guarded(access func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if recover() != nil {
			err = unix.EFAULT
		}
	}()
	access()
	return nil
}

// namesGPU serves a request that sets up what the model does not need.
func namesGPU[Before any](d *Device, args *struct {
	_   Before
	gpu gpuID
}) error {
	_, err := d.gpuOf(args.gpu)
	return err
}

// setMemoryPolicy only checks its arguments. From gfx9 on, each allocation's flags decide instead.
func (d *Device) setMemoryPolicy(args *struct {
	_                [2]uint64
	gpu              gpuID
	usual, alternate uint32
}) error {
	const lastPolicy = 1
	if max(args.usual, args.alternate) > lastPolicy {
		return unix.EINVAL
	}
	_, err := d.gpuOf(args.gpu)
	return err
}

func (d *Device) getVersion(args *struct{ major, minor uint32 }) error {
	args.major, args.minor = 1, 14 // the first with event ages
	return nil
}

// enableRuntime has no debugger to tell.
func (d *Device) enableRuntime(args *struct {
	_            uint64
	_            uint32
	capabilities uint32
}) error {
	args.capabilities = 0
	return nil
}

// getTileConfig has no tables, as from gfx9 on.
func (d *Device) getTileConfig(args *struct {
	_                 [2]Pointer
	tiles, macroTiles uint32
	gpu               gpuID
}) error {
	args.tiles, args.macroTiles = 0, 0
	_, err := d.gpuOf(args.gpu)
	return err
}

func (d *Device) getClockCounters(args *struct {
	gpuTicks, cpu, system, frequency uint64
	gpu                              gpuID
}) error {
	args.frequency = uint64(sim.Second / sim.Nanosecond)
	args.gpuTicks = d.client.Ticks(d.now())
	// All are read as the GPU's tick begins, so that the runtime finds the exact ratio of the clocks.
	perTick := float64(args.frequency) / float64(d.client.Clock)
	args.system = uint64(d.host.BootTime) + uint64(float64(args.gpuTicks)*perTick)
	args.cpu = args.system
	if _, err := d.gpuOf(args.gpu); err != nil { // the host's node
		args.gpuTicks = 0
	}
	return nil
}

// span is a range of addresses, with its last one.
type span struct{ base, limit memory.VAddr }

type apertures struct {
	lds, scratch, memory span
	gpu                  gpuID
}

func (d *Device) getApertures(args *struct {
	list  Pointer
	count uint32
}) error {
	const apertureSize, firstAddress, lastAddress = 1 << 32, 1 << 16, 1<<47 - 1
	if args.count == 0 {
		args.count = uint32(d.config.GPUs)
		return nil
	}
	args.count = min(args.count, uint32(d.config.GPUs))
	list := make([]apertures, args.count)
	for gpu := range list {
		list[gpu] = apertures{
			lds:     span{memory.SharedAperture, memory.SharedAperture + apertureSize - 1},
			scratch: span{memory.PrivateAperture, memory.PrivateAperture + apertureSize - 1},
			memory:  span{firstAddress, lastAddress}, gpu: idOf(gpu),
		}
	}
	return copyOut(args.list, list)
}
