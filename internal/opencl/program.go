package opencl

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/opencl/internal/clc"
	"github.com/gfxsim/gfxsim/internal/toolchain"
)

// buildStatus is a cl_build_status.
type buildStatus int32

const (
	built buildStatus = -iota
	notBuilt
	buildFailed
	building
)

// binaryType is a cl_program_binary_type.
type binaryType uint32

const (
	noBinary   binaryType = 0
	object     binaryType = 1
	library    binaryType = 2
	executable binaryType = 4
)

// Program is a source, or a binary: a code object, or LLVM bitcode for a compiled object or a library.
// A machine's GPUs are all alike, so one build serves all of the program's devices.
type Program struct {
	counted
	context      *Context
	devices      []*Device
	source       string
	fromSource   bool
	status       buildStatus
	options, log string
	binary       []byte
	kind         binaryType
	module       *hip.Module // of a built executable
	kernels      int         // alive
}

func newProgram(x *Context, devices []*Device) *Program {
	p := &Program{context: retain(x), devices: devices, status: notBuilt}
	p.counted = holding(func(c *Call) error { return cmp.Or(p.unload(c), c.Release(x)) })
	return p
}

func (p *Program) unload(c *Call) error {
	module := p.module
	p.module = nil
	if module == nil {
		return nil
	}
	return c.rt.UnloadModule(module)
}

// CreateProgram makes a program of OpenCL C.
func (c *Call) CreateProgram(x *Context, source string) *Program {
	p := newProgram(x, x.devices)
	p.source, p.fromSource = source, true
	return p
}

// CreateProgramWithBinary makes a program of what [Program.Binary] returned, or of any code object or bundle for the devices.
func (c *Call) CreateProgramWithBinary(x *Context, devices []*Device, binary []byte) (*Program, error) {
	devices, err := among(x.devices, devices...)
	if err != nil {
		return nil, err
	}
	kind := object
	if !clc.IsBitcode(binary) {
		if _, err := codeobject.Load(binary, devices[0].Arch); err != nil {
			return nil, ErrInvalidBinary.Because("%w", err)
		}
		kind = executable
	}
	p := newProgram(x, devices)
	p.binary, p.kind = slices.Clone(binary), kind
	return p, nil
}

// Binary returns what the program was last built into, or made from.
func (p *Program) Binary() []byte { return p.binary }

// Devices returns those that the program is for.
func (p *Program) Devices() []*Device { return p.devices }

// step is one of the three ways to make a binary.
type step struct {
	badOptions, failed Code
	run                func(*clc.Compiler, clc.Options) (clc.Output, error)
}

// Build makes an executable of a program's source or binary.
func (c *Call) Build(p *Program, devices []*Device, options string) error {
	return c.perform(p, devices, options, step{ErrInvalidBuildOptions, ErrBuildFailure, func(cc *clc.Compiler, o clc.Options) (clc.Output, error) {
		switch {
		case p.fromSource:
			return cc.Build(p.source, o)
		case clc.IsBitcode(p.binary):
			return cc.Link([][]byte{p.binary}, o)
		}
		return clc.Output{Code: p.binary}, nil
	}})
}

// Compile makes an object of a program's source, which may include the sources of headers by their names.
func (c *Call) Compile(p *Program, devices []*Device, options string, headers map[string]*Program) error {
	if !p.fromSource {
		return ErrInvalidOperation.Because("the program has no source")
	}
	texts := map[string]string{}
	for name, header := range headers {
		texts[name] = header.source
	}
	return c.perform(p, devices, options, step{ErrInvalidCompilerOptions, ErrCompileFailure, func(cc *clc.Compiler, o clc.Options) (clc.Output, error) {
		return cc.Compile(p.source, texts, o)
	}})
}

// Link makes a program of objects and libraries. With ErrLinkFailure there is still a program, for its log.
func (c *Call) Link(x *Context, devices []*Device, options string, inputs []*Program) (*Program, error) {
	devices, err := among(x.devices, devices...)
	if err != nil {
		return nil, err
	}
	var binaries [][]byte
	for _, input := range inputs {
		if input.kind != object && input.kind != library {
			return nil, ErrInvalidOperation.Because("only compiled objects and libraries can be linked")
		}
		binaries = append(binaries, input.binary)
	}
	p := newProgram(x, devices)
	err = c.perform(p, nil, options, step{ErrInvalidLinkerOptions, ErrLinkFailure, func(cc *clc.Compiler, o clc.Options) (clc.Output, error) {
		return cc.Link(binaries, o)
	}})
	if err != nil && !errors.Is(err, ErrLinkFailure) {
		return nil, cmp.Or(err, c.Release(p))
	}
	return p, err
}

func (c *Call) perform(p *Program, devices []*Device, options string, s step) error {
	if _, err := among(p.devices, devices...); err != nil {
		return err
	}
	if p.kernels > 0 || p.status == building {
		return ErrInvalidOperation.Because("the program has kernels, or is being built")
	}
	if err := p.unload(c); err != nil {
		return err
	}
	var out clc.Output
	p.status, p.options = building, options
	o, err := clc.Parse(options)
	if err == nil && o.Library && s.failed != ErrLinkFailure {
		err = errors.Join(clc.ErrOptions, errors.New("-create-library is an option of the linker"))
	}
	if err == nil {
		c.unlocked(func() { out, err = s.run(&c.devices[0].compiler, o) })
	}
	kind := executable
	if o.Library {
		kind = library
	} else if clc.IsBitcode(out.Code) {
		kind = object
	} else if err == nil {
		err = c.on(p.devices[0], func() (err error) { p.module, err = c.rt.LoadModule(out.Code); return err })
	}
	if err == nil {
		p.status = built
		p.log = out.Log
		p.binary = out.Code
		p.kind = kind
		return nil
	}
	p.status, p.log = buildFailed, err.Error()
	if p.fromSource {
		p.binary, p.kind = nil, noBinary
	}
	if errors.Is(err, clc.ErrOptions) {
		s.failed = s.badOptions
	} else if _, missing := errors.AsType[*toolchain.MissingError](err); missing {
		s.failed = ErrCompilerNotAvailable
	}
	return s.failed.Because("%w", err)
}

// KernelNames lists the kernels of a built executable.
func (p *Program) KernelNames() (names []string, err error) {
	if p.module == nil {
		return nil, ErrInvalidExecutable.Because("the program has not been built into an executable")
	}
	for _, k := range p.module.Object().Kernels {
		if k.Kind != "init" && k.Kind != "fini" {
			names = append(names, k.Name)
		}
	}
	return names, nil
}

// Info is clGetProgramInfo, but for CL_PROGRAM_BINARIES, which is Binary.
func (p *Program) Info(_ *Call, name Query) (Answer, error) {
	switch name {
	case 0x1160: // CL_PROGRAM_REFERENCE_COUNT
		return values(p.references)
	case 0x1161: // CL_PROGRAM_CONTEXT
		return handles(p.context)
	case 0x1162: // CL_PROGRAM_NUM_DEVICES
		return clUint(len(p.devices))
	case 0x1163: // CL_PROGRAM_DEVICES
		return handles(p.devices...)
	case 0x1164: // CL_PROGRAM_SOURCE
		return clString(p.source)
	case 0x1165: // CL_PROGRAM_BINARY_SIZES
		return clSize(slices.Repeat([]uint64{uint64(len(p.binary))}, len(p.devices))...)
	case 0x1167, 0x1168: // CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES
		names, err := p.KernelNames()
		if err != nil {
			return Answer{}, err
		}
		if name == 0x1167 {
			return clSize(uint64(len(names)))
		}
		return clString(strings.Join(names, ";"))
	}
	return unknown(name)
}

// BuildInfo is clGetProgramBuildInfo.
func (p *Program) BuildInfo(d *Device, name Query) (Answer, error) {
	if _, err := among(p.devices, d); err != nil {
		return Answer{}, err
	}
	switch name {
	case 0x1181: // CL_PROGRAM_BUILD_STATUS
		return values(p.status)
	case 0x1182: // CL_PROGRAM_BUILD_OPTIONS
		return clString(p.options)
	case 0x1183: // CL_PROGRAM_BUILD_LOG
		return clString(p.log)
	case 0x1184: // CL_PROGRAM_BINARY_TYPE
		return values(p.kind)
	}
	return unknown(name)
}
