package hip

import (
	"errors"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// Module is a loaded code object. It works on every device: each gets its own
// copy of the code and variables when it first uses them.
type Module struct {
	process  *process
	object   *codeobject.Object
	images   []*allocation // by device
	kernels  map[*codeobject.Kernel]*Kernel
	managed  map[string]Ptr // see BindManaged
	unloaded bool
}

// Kernel is an entry point of a Module.
type Kernel struct {
	module *Module
	code   *codeobject.Kernel
	name   string // demangled
	id     int
	args   []codeobject.Arg
	hidden []hiddenArg
}

// Name returns the kernel's name as traces show it, demangled.
func (k *Kernel) Name() string { return k.name }

// Args describes the arguments that a launch passes.
func (k *Kernel) Args() []codeobject.Arg { return k.args }

// Code returns what the compiler says of the kernel: its metadata and descriptor.
func (k *Kernel) Code() *codeobject.Kernel { return k.code }

// Object returns the code object that fits the machine.
func (m *Module) Object() *codeobject.Object { return m.object }

// LoadModule loads a code object, an offload bundle or the GPU code of a HIP
// program. The bytes must not change afterwards.
func (r *Runtime) LoadModule(image []byte) (*Module, error) {
	return apiValue(r, "hipModuleLoadData", func() (*Module, error) { return r.loadModule(image) })
}

// LoadModuleFile is LoadModule for a file.
func (r *Runtime) LoadModuleFile(path string) (*Module, error) {
	return apiValue(r, "hipModuleLoad", func() (*Module, error) {
		image, err := codeobject.ReadFile(path)
		if err != nil {
			return nil, fail(ErrFileNotFound, "%w", err)
		}
		if len(image) == 0 && !r.hip7() {
			return nil, fail(ErrInvalidValue, "%s is empty", path)
		}
		m, err := r.loadModule(image)
		if e, ok := errors.AsType[*Error](err); ok {
			return nil, fail(e.Code, "%s: %w", path, e.Err)
		}
		return m, err
	})
}

func (r *Runtime) loadModule(image []byte) (*Module, error) {
	m, err := r.parseModule(image)
	if err != nil {
		return nil, err
	}
	if _, err := r.image(m, r.current); err != nil {
		m.unload()
		return nil, err
	}
	return m, nil
}

func (p *process) parseModule(image []byte) (*Module, error) {
	device := codeobject.TargetID{Processor: p.node.Config.GPU.Target.String()}
	if p.xnack {
		device.XNACK = codeobject.On
	}
	object, err := codeobject.LoadFor(image, device)
	if mismatch, ok := errors.AsType[*codeobject.TargetError](err); ok {
		if _, withoutXNACK := codeobject.Load(image, p.node.Config.GPU.Target); withoutXNACK == nil {
			return nil, fail(ErrNoBinaryForGPU, "%w; build it without :xnack-, or turn XNACK off", err)
		}
		return nil, fail(ErrNoBinaryForGPU, "%w%s", err, machinesFor(mismatch.Present))
	} else if err != nil {
		return nil, fail(ErrInvalidImage, "%w", err)
	}
	m := &Module{process: p, object: object, images: make([]*allocation, len(p.devices)), kernels: map[*codeobject.Kernel]*Kernel{}}
	p.modules = append(p.modules, m)
	return m, nil
}

// image returns a module's place on a device, loading it and running its constructors if it is not there yet.
func (r *Runtime) image(m *Module, d *device) (*vm.Region, error) {
	switch {
	case m == nil || m.process != r.process:
		return nil, fail(ErrInvalidHandle, "the module is nil, or not one of this process")
	case m.unloaded:
		return nil, fail(ErrInvalidHandle, "the module has been unloaded")
	case m.images[d.index] != nil:
		return m.images[d.index].region, nil
	}
	a, err := r.allocateFor(vm.ProgramData, d, Device, max(m.object.ImageSize(), 1), 0)
	if err != nil {
		return nil, err
	}
	if err := m.object.WriteImage(a.region.Data, uint64(a.region.Base)); err != nil {
		r.release(a)
		return nil, fail(ErrInvalidImage, "%w", err)
	}
	a.owner, m.images[d.index] = "a module", a
	m.writeManaged(a.region)
	r.kfd.SetCode(a.region.Base, kfd.Symbols(m.object, a.region.Base), m.object.DebugFile(d.config.Target))
	for _, code := range m.object.Kernels {
		if code.Kind == "init" {
			if err := r.runOnce(d, m.kernel(code)); err != nil {
				return nil, err
			}
		}
	}
	return a.region, nil
}

// runOnce runs one work-item of a kernel that has no arguments, and waits for it.
func (r *Runtime) runOnce(d *device, k *Kernel) error {
	s, err := r.nullStream(d)
	if err != nil {
		return err
	}
	if _, err := r.dispatch(s, k, LaunchConfig{Grid: Dim3{X: 1}, Block: Dim3{X: 1}}, nil, nil); err != nil {
		return err
	}
	return r.drain(s)
}

func (m *Module) unloadFrom(d *device) {
	if a := m.images[d.index]; a != nil {
		m.process.release(a)
		m.images[d.index] = nil
		m.process.kfd.SetCode(a.region.Base, nil, nil)
	}
}

func (m *Module) unload() {
	p := m.process
	for _, d := range p.devices {
		m.unloadFrom(d)
	}
	m.unloaded = true
	p.modules = slices.DeleteFunc(p.modules, func(other *Module) bool { return other == m })
}

// UnloadModule waits for the devices that use a module, and releases it.
func (r *Runtime) UnloadModule(m *Module) error {
	return r.api("hipModuleUnload", func() error {
		if m == nil || m.process != r.process || m.unloaded {
			return fail(ErrInvalidHandle, "the module is not loaded in this process")
		}
		for _, d := range r.devices {
			if m.images[d.index] != nil {
				if err := r.drainDevice(d); err != nil {
					return err
				}
			}
		}
		m.unload()
		return nil
	})
}

// Kernel finds a kernel by its mangled name or, if that is unambiguous, by its name in the source.
func (m *Module) Kernel(name string) (*Kernel, error) {
	m.process.link.Threads.Enter(nil)
	defer m.process.link.Threads.Leave()
	k, err := m.named(name)
	if err != nil {
		return nil, named(err, "hipModuleGetFunction")
	}
	return k, nil
}

func (m *Module) named(name string) (*Kernel, error) {
	code, err := m.object.Kernel(name)
	if err != nil {
		return nil, fail(ErrNotFound, "%w", err)
	}
	return m.kernel(code), nil
}

func (m *Module) kernel(code *codeobject.Kernel) *Kernel {
	k := m.kernels[code]
	if k == nil {
		m.process.link.Numbers.Kernels++
		k = &Kernel{module: m, code: code, name: codeobject.Demangle(code.Name), id: m.process.link.Numbers.Kernels,
			args: code.ExplicitArgs(), hidden: hiddenArgs(code)}
		m.kernels[code] = k
	}
	return k
}

// builtin returns one of the runtime's own kernels, from an image that is parsed once.
func (r *Runtime) builtin(d *device, image []byte, name string) (*Kernel, error) {
	m := d.builtins[&image[0]]
	if m == nil {
		var err error
		if m, err = r.parseModule(image); err != nil {
			return nil, err
		}
		if d.builtins == nil {
			d.builtins = map[*byte]*Module{}
		}
		d.builtins[&image[0]] = m
	}
	return m.named(name)
}

// variable finds a variable by its mangled name, or by its name in the source.
func (m *Module) variable(name string) (codeobject.Symbol, error) {
	if s, ok := m.object.Symbol(name); ok && s.Kind == codeobject.Variable {
		return s, nil
	}
	var names []string
	for _, s := range m.object.Symbols {
		if s.Kind != codeobject.Variable || strings.HasPrefix(s.Name, "__hip_cuid") {
			continue
		}
		plain := codeobject.Demangle(s.Name)
		if plain == name {
			return s, nil
		}
		names = append(names, plain)
	}
	return codeobject.Symbol{}, fail(ErrNotFound, "%w", suggest.Unknown("variable", name, names))
}

// Global returns the address and size of a module's variable on the current device. Copy to and from it as usual.
func (r *Runtime) Global(m *Module, name string) (ptr Ptr, size sim.Bytes, err error) {
	err = r.api("hipModuleGetGlobal", func() error {
		image, err := r.image(m, r.current)
		if err != nil {
			return err
		}
		s, err := m.variable(name)
		if err == nil {
			ptr, size = Ptr(image.Base)+Ptr(s.Offset), sim.Bytes(s.Size)
		}
		return err
	})
	return ptr, size, err
}

// BindManaged makes data the storage of a module's __managed__ variable, on every device.
func (r *Runtime) BindManaged(m *Module, name string, data Host) error {
	return r.api("hipRegisterManagedVar", func() error {
		if _, err := r.image(m, r.current); err != nil {
			return err
		}
		if s, err := m.variable(name); err != nil {
			return err
		} else if s.Size != 8 {
			return fail(ErrInvalidSymbol, "%s is not a managed variable", name)
		}
		a, err := r.manageVariable(name, data)
		if err != nil {
			return err
		}
		if m.managed == nil {
			m.managed = map[string]Ptr{}
		}
		m.managed[name] = Ptr(a.region.Base)
		for _, image := range m.images {
			if image != nil {
				m.writeManaged(image.region)
			}
		}
		return nil
	})
}

// writeManaged fills in the pointers through which kernels reach managed variables.
func (m *Module) writeManaged(image *vm.Region) {
	for name, ptr := range m.managed {
		if s, err := m.variable(name); err == nil {
			le.PutUint64(image.Data[s.Offset:], uint64(ptr))
		}
	}
}
