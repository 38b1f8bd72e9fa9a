//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl"
)

// clEntry is a slot of the dispatch table. Its function takes the C arguments as a struct with a word for each.
// A uint32 is padded to one by the field after it, so two of them need a blank field in between.
type clEntry struct {
	name string
	// errcode is the index of errcode_ret, for a function that returns a pointer. With 0 it returns the code.
	errcode int
	call    func(*opencl.Call, unsafe.Pointer) (uintptr, error)
}

// returnsNull is the errcode of a function that returns a pointer and no code.
const returnsNull = -1

// does is the entry of a function that returns its code.
func does[A any](name string, f func(*opencl.Call, *A) error) clEntry {
	return clEntry{name, 0, func(c *opencl.Call, args unsafe.Pointer) (uintptr, error) { return 0, f(c, (*A)(args)) }}
}

// gives is the entry of a function that returns a pointer, and has errcode_ret after the arguments in A.
func gives[A any](name string, f func(*opencl.Call, *A) (uintptr, error)) clEntry {
	return clEntry{name, int(unsafe.Sizeof(*new(A))+7) / 8, func(c *opencl.Call, args unsafe.Pointer) (uintptr, error) { return f(c, (*A)(args)) }}
}

// makes is gives for a function that returns an object.
func makes[A, T any, P interface {
	*T
	opencl.Object
}](name string, f func(*opencl.Call, *A) (P, error)) clEntry {
	return gives(name, func(c *opencl.Call, a *A) (uintptr, error) {
		o, err := f(c, a)
		if o == nil {
			return 0, err
		}
		return uintptr(clHandles.of(o)), err
	})
}

// refuses is the entry of a function that can only fail, as its object cannot exist.
func refuses(name string, errcode int, code opencl.Code) clEntry {
	return clEntry{name, errcode, func(*opencl.Call, unsafe.Pointer) (uintptr, error) { return 0, code }}
}

// lacks is the entry of a function that gfxsim does not have, and warns of.
func lacks(name string, errcode int, what string) clEntry {
	return clEntry{name, errcode, func(*opencl.Call, unsafe.Pointer) (uintptr, error) {
		current.Load().MarkUnsupported(name)
		return 0, errors.Join(opencl.ErrInvalidOperation, hip.ErrNotSupported.Because("the device has no %s", what))
	}}
}

// refusal is the panic that ends a call whose C arguments are malformed, before it has done anything.
type refusal struct{ error }

func insist(ok bool, code opencl.Code, why string) {
	if !ok {
		panic(refusal{code.Because("%s", why)})
	}
}

var (
	clPlatform atomic.Pointer[opencl.Platform]
	clStarting sync.Mutex
)

func platformOf(t *thread) (*opencl.Platform, error) {
	if p := clPlatform.Load(); p != nil {
		return p, nil
	}
	clStarting.Lock()
	defer clStarting.Unlock()
	if clPlatform.Load() == nil {
		p, err := opencl.New(t.Runtime)
		if err != nil {
			return nil, err
		}
		p.OnDestroy = clHandles.forget
		clPlatform.Store(p)
	}
	return clPlatform.Load(), nil
}

// serve runs an entry for the C thread whose twin is named, and returns its C result.
func (e *clEntry) serve(twin *handle, args unsafe.Pointer) uintptr {
	result, err := e.simulate(twin, args)
	code := opencl.CodeOf(err)
	switch {
	case err == nil:
	case hip.Stopped(err):
		stopped(err)
	case e.name == "clEnqueueNDRangeKernel", e.name == "clEnqueueTask", errors.Is(err, hip.ErrLaunchOutOfResources):
		if s := current.Load(); s != nil { // few programs check their launches
			s.Blame(fmt.Errorf("%s: %w", e.name, err))
		}
	case errors.Is(err, hip.ErrNotInitialized): // there is no run to warn in
		warnOnce(e.name + ": " + err.Error())
	}
	if e.errcode == 0 {
		return uintptr(code)
	}
	if e.errcode > 0 {
		store(*(**opencl.Code)(unsafe.Add(args, 8*e.errcode)), code)
	}
	return result
}

func (e *clEntry) simulate(twin *handle, args unsafe.Pointer) (result uintptr, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	t, err := threadOf(twin)
	if err != nil {
		return 0, err
	}
	t.begin()
	defer leave()
	p, err := platformOf(t)
	if err != nil {
		return 0, err
	}
	err = p.Do(t.Runtime, e.name, func(c *opencl.Call) (err error) {
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case refusal:
				err = cause.error
			default:
				err = errors.Join(opencl.ErrInvalidValue, (&entry{name: e.name}).recovered(cause))
			}
		}()
		result, err = e.call(c, args)
		return err
	})
	return result, err
}

// clDeliver runs the event callbacks that came due while the simulation advanced outside an OpenCL call.
func clDeliver(rt *hip.Runtime) {
	if p := clPlatform.Load(); p != nil && p.Watching() {
		_ = p.Do(rt, "eventCallbacks", func(*opencl.Call) error { return nil }) // the program's next call meets the same failure
	}
}

// clNotify is two arguments: a function of the program, and its data.
type clNotify struct{ function, data uintptr }

func (n clNotify) check() {
	insist(n.function != 0 || n.data == 0, opencl.ErrInvalidValue, "there is user data but no callback")
}

// clQuery is the last four arguments of every clGet...Info.
type clQuery struct {
	name  opencl.Query
	room  sizeT
	value ptr
	size  *sizeT
}

func (q clQuery) answer(a opencl.Answer, err error) error {
	if err != nil {
		return err
	}
	for _, o := range a.Objects {
		a.Data = append(a.Data, hip.HostOf([]clHandle{clHandles.of(o)})...)
	}
	copy(q.reserve(sizeT(len(a.Data))), a.Data)
	return nil
}

// reserve reports an answer's size, and returns where it goes, if anywhere.
func (q clQuery) reserve(size sizeT) []byte {
	insist(q.value == 0 || q.room >= size, opencl.ErrInvalidValue, "the answer does not fit")
	store(q.size, size)
	if q.value == 0 {
		return nil
	}
	return bytesAt(q.value, size)
}

func getInfo[T opencl.Object](name string) clEntry {
	return does(name, func(c *opencl.Call, a *struct {
		object clRef[T]
		clQuery
	}) error {
		return a.answer(a.object.get().Info(c, a.name))
	})
}

func retains[T opencl.Object](name string) clEntry {
	return does(name, func(c *opencl.Call, object *clRef[T]) error {
		c.Retain(object.get())
		return nil
	})
}

func releases[T opencl.Object](name string) clEntry {
	return does(name, func(c *opencl.Call, object *clRef[T]) error { return c.Release(object.get()) })
}

// checks is the entry of a function that has nothing to do but check its object.
func checks[T opencl.Object](name string) clEntry {
	return does(name, func(_ *opencl.Call, object *clRef[T]) error {
		object.get()
		return nil
	})
}
