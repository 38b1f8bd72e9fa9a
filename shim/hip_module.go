//go:build linux && cgo

package main

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
)

var (
	modules     table[*hip.Module]
	functions   table[*hip.Kernel]
	fatBinaries table[*fatBinary]
)

// fatBinary is the GPU code of one of the program's source files. It is registered
// before main, when no simulation may start, and loaded when it is first used.
type fatBinary struct {
	image   ptr
	module  *hip.Module
	managed []*registered
}

// registered is a kernel or variable, which the program names by the address of its stand-in on the host.
type registered struct {
	address  uintptr
	gone     atomic.Bool // its library has been closed
	binary   *fatBinary
	name     string
	variable bool
	kernel   *hip.Kernel // once it has been launched
	storage  []byte      // of a managed variable
}

var registry struct {
	sync.Mutex
	byAddress map[uintptr]*registered
	byKernel  map[*hip.Kernel]uintptr
	unbound   []*fatBinary // those with managed variables that are not loaded yet
}

func register(binary handle, address uintptr, r *registered) {
	r.address = address
	r.binary, _ = fatBinaries.get(binary)
	if r.binary == nil {
		return
	}
	registry.Lock()
	defer registry.Unlock()
	if registry.byAddress == nil {
		registry.byAddress = map[uintptr]*registered{}
		registry.byKernel = map[*hip.Kernel]uintptr{}
	}
	registry.byAddress[address] = r
	if r.storage != nil {
		r.binary.managed = append(r.binary.managed, r)
		registry.unbound = append(registry.unbound, r.binary)
	}
}

// fatBinaryWrapper is what clang puts before a bundle.
type fatBinaryWrapper struct {
	_, _  uint32 // its magic number and version
	image ptr
}

// __hipRegisterFatBinary makes the wrapper's address its handle, which start.c gives the program before Go has started.
func __hipRegisterFatBinary(wrapper *fatBinaryWrapper) handle {
	h := handle(uintptr(unsafe.Pointer(wrapper)))
	fatBinaries.add(h, &fatBinary{image: wrapper.image})
	return h
}

// __hipUnregisterFatBinary comes at exit or dlclose. As in ROCm, it waits for the kernels that are still running.
func __hipUnregisterFatBinary(binary handle) {
	b, err := fatBinaries.get(binary)
	if err != nil {
		return
	}
	fatBinaries.forget(b)
	registry.Lock()
	for address, r := range registry.byAddress {
		if r.binary == b {
			r.gone.Store(true)
			delete(registry.byAddress, address)
			delete(registry.byKernel, r.kernel)
		}
	}
	registry.unbound = slices.DeleteFunc(registry.unbound, func(other *fatBinary) bool { return other == b })
	module := b.module
	registry.Unlock()
	if module != nil {
		current.Load().aside(func(t *thread) error {
			return t.Call("__hipUnregisterFatBinary", func() error { return t.UnloadModule(module) })
		})
	}
}

func __hipRegisterFunction(binary handle, stub, _ uintptr, name *byte, _ uint32, _, _, _, _, _ uintptr) {
	register(binary, stub, &registered{name: goString(name)})
}

func __hipRegisterVar(binary handle, standIn, _ uintptr, name *byte, _ int32, _ sizeT, _, _ int32) {
	register(binary, standIn, &registered{name: goString(name), variable: true})
}

// A program may have textures and surfaces that it never uses. The calls that would use them are refused.
func __hipRegisterTexture(_ handle, _, _, _ uintptr, _, _, _ int32) {}
func __hipRegisterSurface(_ handle, _, _, _ uintptr, _, _ int32)    {}

// __hipRegisterManagedVar gets the variable's own pages from start.c, in place of its initial value.
func __hipRegisterManagedVar(binary handle, _ *unsafe.Pointer, storage ptr, name *byte, size sizeT, _ uint32) {
	register(binary, uintptr(storage), &registered{name: goString(name), variable: true, storage: bytesAt(storage, size.RoundUp(memory.PageSize))[:size]})
}

// memoryAt reads the program's memory from an address on.
type memoryAt ptr

func (m memoryAt) ReadAt(dst []byte, offset int64) (int, error) {
	return copy(dst, bytesAt(ptr(m)+ptr(offset), sizeT(len(dst)))), nil
}

// imageAt returns the code object or bundle at an address.
func imageAt(address ptr) ([]byte, error) {
	if address == 0 {
		return nil, errNull
	}
	length, err := codeobject.Length(memoryAt(address))
	if err != nil {
		return nil, hip.ErrInvalidImage.Because("%w", err)
	}
	return bytesAt(address, sizeT(length)), nil
}

// load loads a fat binary, with the registry locked.
func (t *thread) load(b *fatBinary) error {
	if b.module != nil {
		return nil
	}
	image, err := imageAt(b.image)
	if err == nil {
		b.module, err = t.LoadModule(image)
	}
	if err != nil { // few programs check their launches, and the run must not pass for complete
		current.Load().Blame(err)
	}
	for _, variable := range b.managed {
		if err == nil {
			current.Load().watch()
			err = t.BindManaged(b.module, variable.name, variable.storage)
		}
	}
	return err
}

// loadAround also loads the fat binaries with managed variables, whose addresses any kernel may be given.
func (t *thread) loadAround(b *fatBinary) error {
	for ; len(registry.unbound) > 0; registry.unbound = registry.unbound[1:] {
		if err := t.load(registry.unbound[0]); err != nil {
			return err
		}
	}
	return t.load(b)
}

// kernel resolves the address of a kernel's host stub, or a hipFunction_t.
func (t *thread) kernel(function uintptr) (k *hip.Kernel, err error) {
	if r := t.lastKernel; r != nil && r.address == function && !r.gone.Load() {
		return r.kernel, nil
	}
	registry.Lock()
	defer registry.Unlock()
	r := registry.byAddress[function]
	if r == nil || r.variable {
		if k, err = functions.get(handle(function)); err != nil {
			return nil, hip.ErrInvalidDeviceFunction.Because("%#x is not a kernel", function)
		}
		return k, nil
	}
	if r.kernel == nil {
		if err = t.loadAround(r.binary); err == nil {
			r.kernel, err = r.binary.module.Kernel(r.name)
			registry.byKernel[r.kernel] = function
		}
	}
	if err == nil {
		t.lastKernel = r
	}
	return r.kernel, err
}

// addressOf undoes thread.kernel.
func addressOf(k *hip.Kernel) uintptr {
	registry.Lock()
	defer registry.Unlock()
	if stub, ok := registry.byKernel[k]; ok {
		return stub
	}
	return uintptr(functions.handleOf(k))
}

func isVariable(address uintptr) bool {
	registry.Lock()
	defer registry.Unlock()
	r := registry.byAddress[address]
	return r != nil && r.variable && r.storage == nil
}

func (t *thread) withKernel(function uintptr, f func(*hip.Kernel) error) error {
	k, err := t.kernel(function)
	if err != nil {
		return err
	}
	return f(k)
}

// variable resolves the address of a variable's stand-in, on the current device.
func (t *thread) variable(symbol uintptr) (ptr, sizeT, error) {
	registry.Lock()
	defer registry.Unlock()
	r := registry.byAddress[symbol]
	if r == nil || !r.variable {
		return 0, 0, hip.ErrInvalidSymbol.Because("%#x is not a __device__, __constant__ or __managed__ variable", symbol)
	}
	if err := t.loadAround(r.binary); err != nil || r.storage != nil {
		return ptr(symbol), sizeT(len(r.storage)), err
	}
	return t.Global(r.binary.module, r.name)
}

func hipGetSymbolAddress(t *thread, out *ptr, symbol uintptr) (err error) {
	*out, _, err = t.variable(symbol)
	return err
}

func hipGetSymbolSize(t *thread, out *sizeT, symbol uintptr) (err error) {
	_, *out, err = t.variable(symbol)
	return err
}

func hipGetFuncBySymbol(t *thread, out *handle, stub uintptr) error {
	return functions.creates(out)(t.kernel(stub))
}

func hipKernelNameRef(t *thread, function uintptr) unsafe.Pointer {
	k, err := t.kernel(function)
	if err != nil {
		return nil
	}
	return cString(k.Code().Name)
}

func hipKernelNameRefByPtr(t *thread, function uintptr, _ handle) unsafe.Pointer {
	return hipKernelNameRef(t, function)
}

func hipModuleLoad(t *thread, out *handle, path *byte) error {
	if goString(path) == "" {
		return errNull
	}
	noteInput(path)
	return modules.creates(out)(t.LoadModuleFile(goString(path)))
}

func hipModuleLoadData(t *thread, out *handle, address ptr) error {
	image, err := imageAt(address)
	if err != nil {
		return err
	}
	return modules.creates(out)(t.LoadModule(slices.Clone(image)))
}

// The options of the next three are those of a just-in-time compiler, which ROCm ignores too.

func hipModuleLoadDataEx(t *thread, out *handle, address ptr, _ uint32, _, _ uintptr) error {
	return hipModuleLoadData(t, out, address)
}

func hipLibraryLoadData(t *thread, out *handle, address ptr, _, _ uintptr, _ uint32, _, _ uintptr, _ uint32) error {
	return hipModuleLoadData(t, out, address)
}

func hipLibraryLoadFromFile(t *thread, out *handle, path *byte, _, _ uintptr, _ uint32, _, _ uintptr, _ uint32) error {
	return hipModuleLoad(t, out, path)
}

// hipKernelGetFunction has nothing to convert, since a library is a module here.
func hipKernelGetFunction(_ *thread, out *handle, kernel handle) error {
	return functions.creates(out)(functions.get(kernel))
}

func hipModuleUnload(t *thread, module handle) error {
	err := modules.destroy(module, func(m *hip.Module) error {
		if err := t.CheckUnsafeCall(); err != nil { // not in UnloadModule, which dlclose reaches too
			return err
		}
		return t.UnloadModule(m)
	})
	if module != 0 {
		return recode(err, hip.ErrInvalidHandle, hip.ErrNotFound)
	}
	return err
}

func hipModuleGetFunctionCount(_ *thread, out *uint32, module handle) error {
	return modules.with(module, func(m *hip.Module) error { return put(out, uint32(len(m.Object().Kernels))) })
}

func hipModuleGetFunction(_ *thread, out *handle, module handle, name *byte) error {
	if goString(name) == "" {
		return errNull
	}
	return modules.with(module, func(m *hip.Module) error { return functions.creates(out)(m.Kernel(goString(name))) })
}

func hipModuleGetGlobal(t *thread, address *ptr, size *sizeT, module handle, name *byte) error {
	if goString(name) == "" || address == nil && size == nil {
		return errNull
	}
	return modules.with(module, func(m *hip.Module) error {
		p, n, err := t.Global(m, goString(name))
		store(address, p)
		store(size, n)
		return err
	})
}
