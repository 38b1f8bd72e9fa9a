//go:build linux && cgo

package main

import (
	"errors"
	"slices"
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/opencl"
)

func clCreateProgramWithSource(c *opencl.Call, a *struct {
	context clContext
	count   uint32
	parts   **byte
	lengths *sizeT
}) (*opencl.Program, error) {
	x := a.context.get()
	insist(a.count > 0 && a.parts != nil, opencl.ErrInvalidValue, "there is no source")
	var source strings.Builder
	for i, part := range unsafe.Slice(a.parts, a.count) {
		insist(part != nil, opencl.ErrInvalidValue, "a part of the source is null")
		if a.lengths != nil && unsafe.Slice(a.lengths, a.count)[i] != 0 {
			source.WriteString(strings.TrimRight(unsafe.String(part, unsafe.Slice(a.lengths, a.count)[i]), "\x00"))
		} else {
			source.WriteString(goString(part))
		}
	}
	return c.CreateProgram(x, source.String()), nil
}

func clCreateProgramWithBinary(c *opencl.Call, a *struct {
	context  clContext
	devices  clList[*opencl.Device]
	lengths  *sizeT
	binaries *ptr
	statuses *opencl.Code
}) (*opencl.Program, error) {
	x, devices := a.context.get(), a.devices.nonEmpty()
	insist(a.lengths != nil && a.binaries != nil, opencl.ErrInvalidValue, "there are no binaries")
	insist(!slices.Contains(unsafe.Slice(a.lengths, len(devices)), 0) && !slices.Contains(unsafe.Slice(a.binaries, len(devices)), 0),
		opencl.ErrInvalidValue, "a binary is null or empty")
	p, err := c.CreateProgramWithBinary(x, devices, bytesAt(*a.binaries, *a.lengths))
	for i := 0; a.statuses != nil && i < len(devices); i++ {
		unsafe.Slice(a.statuses, len(devices))[i] = opencl.CodeOf(err)
	}
	return p, err
}

// built tells the program that a build has ended, unless it was refused.
func (n clNotify) built(c *opencl.Call, p *opencl.Program, err error, failure opencl.Code) {
	if n.function != 0 && (err == nil || errors.Is(err, failure)) {
		h := clHandles.of(p)
		c.Later(func() { callC(n.function, uintptr(h), n.data) })
	}
}

func clBuildProgram(c *opencl.Call, a *struct {
	program clProgram
	devices clList[*opencl.Device]
	options *byte
	notify  clNotify
}) error {
	p := a.program.get()
	a.notify.check()
	err := c.Build(p, a.devices.get(), goString(a.options))
	a.notify.built(c, p, err, opencl.ErrBuildFailure)
	return err
}

func clCompileProgram(c *opencl.Call, a *struct {
	program clProgram
	devices clList[*opencl.Device]
	options *byte
	headers clList[*opencl.Program]
	names   **byte
	notify  clNotify
}) error {
	p, headers := a.program.get(), map[string]*opencl.Program{}
	a.notify.check()
	insist((a.headers.count == 0) == (a.names == nil), opencl.ErrInvalidValue, "the headers and their names disagree")
	for i, header := range slices.Backward(a.headers.get()) { // the first of a name wins
		headers[goString(unsafe.Slice(a.names, a.headers.count)[i])] = header
	}
	err := c.Compile(p, a.devices.get(), goString(a.options), headers)
	a.notify.built(c, p, err, opencl.ErrCompileFailure)
	return err
}

func clLinkProgram(c *opencl.Call, a *struct {
	context clContext
	devices clList[*opencl.Device]
	options *byte
	inputs  clList[*opencl.Program]
	notify  clNotify
}) (*opencl.Program, error) {
	x := a.context.get()
	a.notify.check()
	p, err := c.Link(x, a.devices.get(), goString(a.options), a.inputs.nonEmpty())
	a.notify.built(c, p, err, opencl.ErrLinkFailure)
	return p, err
}

func clGetProgramInfo(c *opencl.Call, a *struct {
	program clProgram
	clQuery
}) error {
	const binaries = 0x1166
	p := a.program.get()
	if a.name != binaries {
		return a.answer(p.Info(c, a.name))
	}
	for list := range slices.Chunk(a.reserve(8*sizeT(len(p.Devices()))), 8) {
		if to := *(*ptr)(unsafe.Pointer(&list[0])); to != 0 {
			copy(bytesAt(to, sizeT(len(p.Binary()))), p.Binary())
		}
	}
	return nil
}

func clGetProgramBuildInfo(_ *opencl.Call, a *struct {
	program clProgram
	device  clDeviceID
	clQuery
}) error {
	return a.answer(a.program.get().BuildInfo(a.device.get(), a.name))
}

func clCreateKernel(c *opencl.Call, a *struct {
	program clProgram
	name    *byte
}) (*opencl.Kernel, error) {
	p := a.program.get()
	insist(a.name != nil, opencl.ErrInvalidValue, "the name is null")
	return c.CreateKernel(p, goString(a.name))
}

func clCreateKernelsInProgram(c *opencl.Call, a *struct {
	program clProgram
	clRoom
}) error {
	p := a.program.get()
	names, err := p.KernelNames()
	insist(a.first == nil || int(a.room) >= len(names), opencl.ErrInvalidValue, "the kernels do not fit")
	kernels := make([]*opencl.Kernel, len(names))
	for i := 0; err == nil && a.first != nil && i < len(names); i++ {
		kernels[i], err = c.CreateKernel(p, names[i])
	}
	if err == nil {
		putList(a.clRoom, kernels...)
	}
	return err
}

func clSetKernelArg(_ *opencl.Call, a *struct {
	kernel clKernel
	index  uint32
	size   sizeT
	value  unsafe.Pointer
}) error {
	k, index := a.kernel.get(), int(a.index)
	arg, err := k.Arg(index)
	if err != nil {
		return err
	}
	switch arg.Kind {
	case codeobject.DynamicSharedPointer:
		insist(a.value == nil, opencl.ErrInvalidArgValue, "local memory takes a size and no value")
		return k.SetLocal(index, a.size)
	case codeobject.GlobalBuffer:
		insist(a.size == 8, opencl.ErrInvalidArgSize, "a buffer's size must be that of a cl_mem")
		if a.value == nil {
			return k.SetBuffer(index, nil)
		}
		return k.SetBuffer(index, (*clMem)(a.value).optional())
	case codeobject.Sampler:
		insist(a.size == 8, opencl.ErrInvalidArgSize, "a sampler's size must be that of a cl_sampler")
		return opencl.ErrInvalidSampler
	default:
		insist(a.value != nil, opencl.ErrInvalidArgValue, "the value is null")
		return k.SetValue(index, unsafe.Slice((*byte)(a.value), min(a.size, codeobject.MaxKernargSize+1)))
	}
}

func clGetKernelWorkGroupInfo(_ *opencl.Call, a *struct {
	kernel clKernel
	device clDeviceID
	clQuery
}) error {
	return a.answer(a.kernel.get().WorkGroupInfo(a.device.optional(), a.name))
}

func clGetKernelArgInfo(_ *opencl.Call, a *struct {
	kernel clKernel
	index  uint32
	clQuery
}) error {
	return a.answer(a.kernel.get().ArgInfo(int(a.index), a.name))
}

func clEnqueueNDRangeKernel(c *opencl.Call, a *struct {
	queue                 clQueue
	kernel                clKernel
	dimensions            uint32
	offset, global, local *uint64
	clOrder
}) error {
	sizes := func(first *uint64) []uint64 {
		if first == nil {
			return nil
		}
		return unsafe.Slice(first, a.dimensions)
	}
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		k := a.kernel.get()
		insist(a.global != nil || a.dimensions < 1 || a.dimensions > 3, opencl.ErrInvalidGlobalWorkSize, "the global size is null")
		return c.Launch(o, opencl.CommandNDRange, k, opencl.Range{Offset: sizes(a.offset), Global: sizes(a.global), Local: sizes(a.local)})
	})
}

func clEnqueueTask(c *opencl.Call, a *struct {
	queue  clQueue
	kernel clKernel
	clOrder
}) error {
	return a.enqueue(a.queue, 0, func(o opencl.Order) error {
		return c.Launch(o, opencl.CommandTask, a.kernel.get(), opencl.Range{Global: []uint64{1}, Local: []uint64{1}})
	})
}
