package opencl

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/sim"
)

// Range is an index space. Global has 1 to 3 sizes; Offset and Local have as many, or are nil.
type Range struct{ Offset, Global, Local []uint64 }

// shape checks a range against a kernel, and chooses the work-group size if the range leaves it open.
func (r Range) shape(k *Kernel, d *Device) (config hip.LaunchConfig, err error) {
	n, code := len(r.Global), k.code.Code()
	if n < 1 || n > 3 || r.Offset != nil && len(r.Offset) != n || r.Local != nil && len(r.Local) != n {
		return config, ErrInvalidWorkDimension.Because("a range has 1 to 3 dimensions")
	}
	global := [3]uint64{1, 1, 1}
	local := [3]uint64{1, 1, 1}
	limit := uint64(k.maxWorkGroup(d))
	copy(global[:], r.Global)
	copy(local[:], r.Local)
	copy(config.Offset[:], r.Offset)
	room, items := min(limit, uint64(d.PreferredWorkgroup)), uint64(1)
	for i, size := range global {
		required := uint64(code.RequiredWorkgroupSize[i])
		switch {
		case size == 0 || size > math.MaxUint32:
			return config, ErrInvalidGlobalWorkSize.Because("a global size must be from 1 to %d, not %d", uint32(math.MaxUint32), size)
		case config.Offset[i] > math.MaxUint64-size:
			return config, ErrInvalidGlobalOffset.Because("the offset and the global size overflow")
		case r.Local == nil && required != 0:
			local[i] = required
		case r.Local == nil:
			for local[i] = min(room, size); size%local[i] != 0; {
				local[i]--
			}
			room /= local[i]
		}
		// Code for OpenCL C 2.0 allows a partial last group.
		partial := local[i] == 0 || size%local[i] != 0 && (code.UniformWorkgroupSize != 0 || code.LanguageVersion[0] == 1)
		items *= min(local[i], limit+1)
		if partial || items > limit || required != 0 && local[i] != required {
			return config, ErrInvalidWorkGroupSize.Because("the work-group %v must divide the range %v, have at most %d items, and be the kernel's required size if it has one",
				local[:n], r.Global, limit)
		}
	}
	dim3 := func(n [3]uint64) hip.Dim3 { return hip.Dim3{X: int(n[0]), Y: int(n[1]), Z: int(n[2])} }
	config.Items = dim3(global)
	config.Block = dim3(local)
	config.Dimensions = n
	return config, nil
}

// placeLocals gives the local pointers their addresses, after the kernel's own LDS, and returns the size of both.
func (k *Kernel) placeLocals(kernarg []byte) sim.Bytes {
	end := sim.Bytes(k.code.Code().Descriptor.GroupSegmentSize)
	for i, arg := range k.code.Args() {
		if size := k.args[i].local; size > 0 {
			end = end.RoundUp(sim.Bytes(max(arg.PointeeAlign, 1)))
			binary.LittleEndian.PutUint32(kernarg[arg.Offset:], uint32(end))
			end += size
		}
	}
	return end
}

// Launch enqueues a kernel with the arguments that it has now. Kind is CommandNDRange or CommandTask.
func (c *Call) Launch(o Order, kind CommandType, k *Kernel, r Range) error {
	q := o.Queue
	if k.program.context != q.context {
		return ErrInvalidContext.Because("the kernel is of another context than the queue")
	}
	if !slices.Contains(k.program.devices, q.device) {
		return ErrInvalidExecutable.Because("the program is not for the queue's device")
	}
	args := slices.Clone(k.args)
	kernarg := slices.Clone(k.kernarg)
	uses := append(make([]Object, 0, len(k.args)+1), k)
	for i, arg := range args {
		if !arg.set || arg.buffer != nil && arg.buffer.references == 0 {
			return ErrInvalidKernelArgs.Because("argument %d of %s is not set, or its buffer has been released", i, k.code.Name())
		}
		if arg.buffer != nil {
			uses = append(uses, arg.buffer)
		}
	}
	config, err := r.shape(k, q.device)
	if err != nil {
		return err
	}
	lds := k.placeLocals(kernarg)
	if uint64(lds) > q.device.SharedMemoryPerBlock {
		return ErrOutOfResources.Because("%s needs %d bytes of local memory, but a work-group can have %d", k.code.Name(), uint64(lds), q.device.SharedMemoryPerBlock)
	}
	config.Shared, config.Stream = lds-sim.Bytes(k.code.Code().Descriptor.GroupSegmentSize), q.stream
	return c.enqueue(o, kind, func(c *Call, e *Event) error {
		for i, arg := range args {
			if b, formal := arg.buffer, &k.code.Args()[i]; b != nil {
				at, err := c.reach(q, b, 0, b.size, kernelAccess(b, formal))
				if err != nil {
					return err
				}
				binary.LittleEndian.PutUint64(kernarg[formal.Offset:], uint64(at))
			}
		}
		config.Start, config.Stop = e.start, e.end
		return c.rt.LaunchRaw(k.code, config, kernarg)
	}, uses...)
}

func kernelAccess(b *Buffer, formal *codeobject.Arg) access {
	if b.flags&ReadOnly != 0 || formal.AddressSpace == "constant" || formal.ActualAccess == "read_only" {
		return reads
	}
	return modifies
}
