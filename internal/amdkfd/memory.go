//go:build linux

package amdkfd

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The parts of the device's file. The runtime of ROCm 5 drops the low 32 bits of the doorbells' offset.
const (
	firstDoorbell = 4 * sim.GiB
	doorbellPage  = 8 * sim.KiB // of each GPU
	firstObject   = firstDoorbell + sim.GiB
)

// The flags of an allocation. It has one of the first five.
const (
	inVRAM = 1 << iota
	inGTT
	inUserMemory
	isDoorbell
	isMMIO
	kinds = 1<<iota - 1

	extendedCoherent = 1 << 24
	uncached         = 1 << 25
	coherent         = 1 << 26
	writable         = 1 << 31
)

type handle uint64

// object is an allocation.
type object struct {
	kind   uint32
	region *vm.Region
	data   []byte    // the simulator's own mapping of it, or the program's
	offset sim.Bytes // in the file
}

// view maps part of the file for the simulator. The program may have its own mapping, or none.
func (d *Device) view(offset, size sim.Bytes) ([]byte, error) {
	p, err := unix.MmapPtr(d.Descriptor(), int64(offset), nil, uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(p), size), nil
}

type allocateArgs struct {
	address memory.VAddr
	size    sim.Bytes
	handle  handle
	offset  uint64 // to map it at; for user memory, where the program has it
	gpu     gpuID
	flags   uint32
}

func (d *Device) allocate(args *allocateArgs) error {
	gpu, err := d.gpuOf(args.gpu)
	if err != nil || args.size == 0 {
		return unix.EINVAL
	}
	if args.address == 0 {
		d.host.Unsupported("AMDKFD_IOC_ALLOC_MEMORY_OF_GPU without an address")
		return unix.EINVAL
	}
	o, home := &object{kind: args.flags & kinds}, sim.Host
	if o.kind == inVRAM {
		home = sim.GPUAgent(gpu)
	}
	if free, _ := d.node.Memory.Capacity(home); args.size > free {
		return unix.ENOMEM
	}
	if err := d.provide(o, gpu, args); err != nil {
		return err
	}
	if o.region, err = d.process.Memory.MapForeign(args.address, o.data, home); err != nil {
		d.release(o)
		if errors.Is(err, vm.ErrOverlap) {
			return unix.EADDRINUSE
		}
		return fmt.Errorf("%w: %w", unix.EINVAL, err)
	}
	o.region.ReadOnly = args.flags&writable == 0
	o.region.FineGrained = args.flags&(coherent|uncached|extendedCoherent) != 0
	d.handles++
	d.objects[d.handles], args.handle = o, d.handles
	if o.kind == inUserMemory {
		return d.spend(d.config.Host.Pin + o.pages()*d.config.Host.PinPage)
	}
	args.offset = uint64(o.offset)
	return d.spend(d.config.Runtime.Allocate)
}

func (o *object) pages() sim.Time { return sim.Time(sim.Bytes(len(o.data)) / memory.PageSize) }

// provide gives an object its bytes.
func (d *Device) provide(o *object, gpu int, args *allocateArgs) (err error) {
	size := args.size.RoundUp(memory.PageSize)
	switch o.kind {
	case inUserMemory:
		if sim.Bytes(args.offset)%memory.PageSize != 0 {
			return unix.EINVAL
		}
		err = guarded(func() { o.data = viewOf[byte](Pointer(args.offset), int(size)) })
		if err != nil || !vm.Mapped(o.data) {
			return unix.EFAULT
		}
	case isDoorbell:
		if size != doorbellPage {
			return unix.EINVAL
		}
		o.offset = firstDoorbell + sim.Bytes(gpu)*doorbellPage
		o.data = d.doorbells[o.offset-firstDoorbell:][:size]
	case inVRAM, inGTT, isMMIO:
		o.offset = d.fileSize
		if err = d.file.Truncate(int64(o.offset + size)); err == nil {
			o.data, err = d.view(o.offset, size)
		}
		if err != nil {
			return unix.ENOMEM
		}
		d.fileSize += size
	default:
		return unix.EINVAL
	}
	return nil
}

// release undoes provide. A failure only keeps the pages.
func (d *Device) release(o *object) {
	if o.offset >= firstObject {
		_ = unix.MunmapPtr(unsafe.Pointer(&o.data[0]), uintptr(len(o.data)))
		_ = unix.Fallocate(d.Descriptor(), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(o.offset), int64(len(o.data)))
	}
}

func (d *Device) free(h *handle) error {
	o := d.objects[*h]
	switch {
	case o == nil:
		return unix.EINVAL
	case o == d.events.page:
		return unix.EPERM
	case slices.ContainsFunc(d.queues, func(q *queue) bool { return q != nil && q.indexIn == o.region }), d.process.Free(o.region.Base) != nil:
		return unix.EBUSY
	}
	delete(d.objects, *h)
	d.forgetCode(o.region)
	d.release(o)
	if o.kind == inUserMemory {
		return d.spend(d.config.Host.Unpin + o.pages()*d.config.Host.UnpinPage)
	}
	return nil
}

type mapArgs struct {
	handle      handle
	gpus        Pointer
	count, done uint32
}

func (d *Device) mapMemory(args *mapArgs) error {
	return d.eachGPU(args, func(r *vm.Region, gpu sim.Agent) error {
		if !d.node.Memory.Links.Reaches(gpu, r.Home()) {
			return unix.EINVAL
		}
		r.Visible |= vm.Only(gpu)
		return nil
	})
}

func (d *Device) unmapMemory(args *mapArgs) error {
	return d.eachGPU(args, func(r *vm.Region, gpu sim.Agent) error {
		r.Visible &^= vm.Only(gpu)
		return nil
	})
}

func (d *Device) eachGPU(args *mapArgs, change func(*vm.Region, sim.Agent) error) error {
	const most = 1024
	o := d.objects[args.handle]
	if o == nil || args.count == 0 || args.count > most || args.done > args.count {
		return unix.EINVAL
	}
	ids := make([]gpuID, args.count)
	if err := copyIn(ids, args.gpus); err != nil {
		return err
	}
	for ; args.done < args.count; args.done++ {
		gpu, err := d.gpuOf(ids[args.done])
		if err == nil {
			err = change(o.region, sim.GPUAgent(gpu))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *Device) availableMemory(args *struct {
	free sim.Bytes
	gpu  gpuID
}) error {
	gpu, err := d.gpuOf(args.gpu)
	if err == nil {
		args.free, _ = d.node.Memory.Capacity(sim.GPUAgent(gpu))
	}
	return err
}

// bytes returns n bytes at a GPU's address, or nil.
func (d *Device) bytes(a memory.VAddr, n sim.Bytes) []byte {
	if r := d.process.Memory.Find(a); r != nil && r.Holds(a, n) {
		return r.Bytes(a, n)
	}
	return nil
}
