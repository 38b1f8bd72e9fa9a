package opencl

import (
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/sim"
)

// Kernel is a kernel of a program, with the arguments that have been set.
type Kernel struct {
	counted
	program *Program
	code    *hip.Kernel
	args    []argument
	kernarg []byte // holds those that are passed by value
}

type argument struct {
	set    bool
	buffer *Buffer
	local  sim.Bytes
}

// CreateKernel finds a kernel by its name.
func (c *Call) CreateKernel(p *Program, name string) (*Kernel, error) {
	if p.module == nil {
		_, err := p.KernelNames()
		return nil, err
	}
	code, err := p.module.Kernel(name)
	if err != nil {
		return nil, ErrInvalidKernelName.Because("%w", err)
	}
	p.kernels++
	return &Kernel{program: retain(p), code: code, args: make([]argument, len(code.Args())), kernarg: make([]byte, code.ArgSize()),
		counted: holding(func(c *Call) error {
			p.kernels--
			return c.Release(p)
		})}, nil
}

// Arg describes one of the kernel's arguments.
func (k *Kernel) Arg(index int) (*codeobject.Arg, error) {
	if index < 0 || index >= len(k.args) {
		return nil, ErrInvalidArgIndex.Because("%s has %d arguments", k.code.Name(), len(k.args))
	}
	return &k.code.Args()[index], nil
}

func (k *Kernel) argOf(index int, kind codeobject.ArgKind) (*codeobject.Arg, error) {
	arg, err := k.Arg(index)
	if err == nil && arg.Kind != kind {
		err = ErrInvalidArgValue.Because("argument %d of %s is a %s, not a %s", index, k.code.Name(), arg.Kind, kind)
	}
	return arg, err
}

// SetValue sets an argument that is passed by value.
func (k *Kernel) SetValue(index int, value []byte) error {
	arg, err := k.argOf(index, codeobject.ByValue)
	if err != nil {
		return err
	}
	if len(value) != int(arg.Size) {
		return ErrInvalidArgSize.Because("argument %d of %s has %d bytes, not %d", index, k.code.Name(), arg.Size, len(value))
	}
	copy(k.kernarg[arg.Offset:], value)
	k.args[index] = argument{set: true}
	return nil
}

// SetBuffer sets a global or constant pointer, which may be nil. The kernel does not retain the buffer.
func (k *Kernel) SetBuffer(index int, b *Buffer) error {
	if _, err := k.argOf(index, codeobject.GlobalBuffer); err != nil {
		return err
	}
	if b != nil && b.context != k.program.context {
		return ErrInvalidBuffer.Because("the buffer is of another context than the kernel")
	}
	k.args[index] = argument{set: true, buffer: b}
	return nil
}

// SetLocal sets how many bytes a local pointer points to.
func (k *Kernel) SetLocal(index int, size sim.Bytes) error {
	if _, err := k.argOf(index, codeobject.DynamicSharedPointer); err != nil {
		return err
	}
	if size == 0 {
		return ErrInvalidArgSize.Because("local memory cannot be empty")
	}
	k.args[index] = argument{set: true, local: min(size, sim.GiB)} // a launch refuses far less, and sums cannot overflow
	return nil
}

// Info is clGetKernelInfo.
func (k *Kernel) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x1190: // CL_KERNEL_FUNCTION_NAME
		return clString(k.code.Code().Name)
	case 0x1191: // CL_KERNEL_NUM_ARGS
		return clUint(len(k.args))
	case 0x1192: // CL_KERNEL_REFERENCE_COUNT
		return values(k.references)
	case 0x1193: // CL_KERNEL_CONTEXT
		return handles(k.program.context)
	case 0x1194: // CL_KERNEL_PROGRAM
		return handles(k.program)
	case 0x1195: // CL_KERNEL_ATTRIBUTES
		return clString(k.code.Attributes())
	}
	return unknown(name)
}

func (k *Kernel) maxWorkGroup(d *Device) int { return min(k.code.MaxBlock(), d.MaxWorkgroup) }

// WorkGroupInfo is clGetKernelWorkGroupInfo. The device may be nil if the program has only one.
func (k *Kernel) WorkGroupInfo(d *Device, name Query) (Answer, error) {
	if d == nil && len(k.program.devices) == 1 {
		d = k.program.devices[0]
	}
	if _, err := among(k.program.devices, d); err != nil {
		return Answer{}, err
	}
	switch code := k.code.Code(); name {
	case 0x11B0: // CL_KERNEL_WORK_GROUP_SIZE
		return clSize(uint64(k.maxWorkGroup(d)))
	case 0x11B1: // CL_KERNEL_COMPILE_WORK_GROUP_SIZE
		n := code.RequiredWorkgroupSize
		return clSize(uint64(n[0]), uint64(n[1]), uint64(n[2]))
	case 0x11B2: // CL_KERNEL_LOCAL_MEM_SIZE
		return values(k.placeLocals(slices.Clone(k.kernarg)))
	case 0x11B3: // CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE
		return clSize(uint64(code.WavefrontSize))
	case 0x11B4: // CL_KERNEL_PRIVATE_MEM_SIZE
		return clSize(uint64(code.PrivateSegmentSize))
	}
	return unknown(name)
}

// ArgInfo is clGetKernelArgInfo.
func (k *Kernel) ArgInfo(index int, name Query) (Answer, error) {
	arg, err := k.Arg(index)
	if err != nil {
		return Answer{}, err
	}
	if arg.TypeName == "" {
		return Answer{}, ErrNoArgInfo.Because("the binary does not describe its arguments")
	}
	switch name {
	case 0x1196: // CL_KERNEL_ARG_ADDRESS_QUALIFIER
		if i := slices.Index([]string{"global", "local", "constant"}, arg.AddressSpace); i >= 0 {
			return clUint(0x119B + i)
		}
		return clUint(0x119E) // private
	case 0x1197: // CL_KERNEL_ARG_ACCESS_QUALIFIER: none, as only images have one
		return clUint(0x11A3)
	case 0x1198: // CL_KERNEL_ARG_TYPE_NAME
		return clString(arg.TypeName)
	case 0x1199: // CL_KERNEL_ARG_TYPE_QUALIFIER
		var qualifiers uint64
		for bit, has := range []bool{arg.Const, arg.Restrict, arg.Volatile} {
			if has {
				qualifiers |= 1 << bit
			}
		}
		return clSize(qualifiers)
	case 0x119A: // CL_KERNEL_ARG_NAME
		return clString(arg.Name)
	}
	return unknown(name)
}
