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

// The flags of an allocation. The first of these five that it has gives its kind.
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
	mappedTwice      = 1 << 27
	public           = 1 << 29
	writable         = 1 << 31
)

type handle uint64

// buffer is the bytes of an allocation, which several objects may share.
type buffer struct {
	kind, flags uint32
	gpu         gpuID
	data        []byte    // the simulator's own mapping of it, or the program's
	offset      sim.Bytes // in the file
	objects     int
}

// object is a buffer at an address.
type object struct {
	*buffer
	region *vm.Region
	// unplaced says that the client gave no address, so that no GPU can map it.
	unplaced bool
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
	d.dropClosedExports()
	gpu, err := d.gpuOf(args.gpu)
	all := args.flags & kinds
	b, home := &buffer{kind: all & -all, flags: args.flags, gpu: args.gpu}, sim.Host
	if err != nil || args.size == 0 || b.kind == inVRAM && b.flags&public != 0 && !d.config.Links.LargeBAR {
		return unix.EINVAL
	}
	if b.flags&mappedTwice != 0 { // ROCr needs that only before gfx9
		d.refuse("AMDKFD_IOC_ALLOC_MEMORY_OF_GPU with AQL_QUEUE_MEM")
		return unix.EINVAL
	}
	if b.kind == inVRAM {
		home = sim.GPUAgent(gpu)
	}
	if free, _ := d.node.Memory.Capacity(home); args.size > free {
		return unix.ENOMEM
	}
	if err := d.provide(b, gpu, args); err != nil {
		return err
	}
	region, err := d.process.Memory.MapForeign(args.address, b.data, home)
	if err != nil {
		d.release(b)
		return placingError(err)
	}
	args.handle = d.addObject(b, region, args.address)
	if b.kind == inUserMemory {
		return d.spend(d.config.Host.PinTime(args.size))
	}
	args.offset = uint64(b.offset)
	return d.spend(d.config.Runtime.Allocate)
}

func placingError(err error) error {
	if errors.Is(err, vm.ErrOverlap) {
		return unix.EADDRINUSE
	}
	return fmt.Errorf("%w: %w", unix.EINVAL, err)
}

func newObject(b *buffer, r *vm.Region, address memory.VAddr) *object {
	r.ReadOnly = b.flags&writable == 0
	r.FineGrained = b.flags&(coherent|uncached|extendedCoherent) != 0
	b.objects++
	return &object{buffer: b, region: r, unplaced: address == 0}
}

func (d *Device) addObject(b *buffer, r *vm.Region, address memory.VAddr) handle {
	d.handles++
	d.objects[d.handles] = newObject(b, r, address)
	return d.handles
}

// provide gives a buffer its bytes.
func (d *Device) provide(b *buffer, gpu int, args *allocateArgs) (err error) {
	size := args.size.RoundUp(memory.PageSize)
	switch {
	case b.kind == 0, b.kind == isDoorbell && size != doorbellPage, b.kind == isMMIO && size != memory.PageSize:
		return unix.EINVAL
	case b.kind == inUserMemory:
		if args.offset == 0 || sim.Bytes(args.offset)%memory.PageSize != 0 {
			return unix.EINVAL
		}
		err = guarded(func() { b.data = viewOf[byte](Pointer(args.offset), int(size)) })
		if err != nil || !vm.Mapped(b.data) {
			return unix.EFAULT
		}
	case b.kind == isDoorbell:
		b.offset = firstDoorbell + sim.Bytes(gpu)*doorbellPage
		b.data = d.doorbells[b.offset-firstDoorbell:][:size]
	default:
		b.offset = d.fileSize
		if err = d.file.Truncate(int64(b.offset + size)); err == nil {
			b.data, err = d.view(b.offset, size)
		}
		if err != nil {
			return unix.ENOMEM
		}
		d.fileSize += size
	}
	return nil
}

// release undoes provide. A failure only keeps the pages.
func (d *Device) release(b *buffer) {
	if b.offset >= firstObject {
		_ = unix.MunmapPtr(unsafe.Pointer(&b.data[0]), uintptr(len(b.data)))
		_ = unix.Fallocate(d.Descriptor(), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, int64(b.offset), int64(len(b.data)))
	}
}

// drop follows the freeing of an object's region.
func (d *Device) drop(o *object) {
	if o.objects--; o.objects == 0 {
		d.release(o.buffer)
	}
}

func (d *Device) free(h *handle) error {
	o := d.objects[*h]
	switch {
	case o == nil:
		return unix.EINVAL
	case o == d.events.page:
		return unix.EPERM
	case o.region.Visible != vm.Only(sim.Host), // a GPU has it mapped
		slices.ContainsFunc(d.queues, func(q *queue) bool { return q != nil && q.indexIn == o.region }),
		d.process.Free(o.region.Base) != nil:
		return unix.EBUSY
	}
	delete(d.objects, *h)
	d.forgetCode(o.region)
	d.drop(o)
	if o.kind == inUserMemory {
		return d.spend(d.config.Host.UnpinTime(sim.Bytes(len(o.data))))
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
		if !r.Visible.Has(gpu) {
			return unix.EINVAL
		}
		r.Visible &^= vm.Only(gpu)
		return nil
	})
}

func (d *Device) eachGPU(args *mapArgs, change func(*vm.Region, sim.Agent) error) error {
	const most = 1024
	o := d.objects[args.handle]
	switch {
	case args.count == 0, args.count > most, args.done > args.count:
		return unix.EINVAL
	case o == nil:
		return unix.ENOMEM // as in amdkfd
	case o.unplaced:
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
	d.dropClosedExports()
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
