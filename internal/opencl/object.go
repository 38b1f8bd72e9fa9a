package opencl

import (
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/raw"
)

// Object is anything that a program holds a handle to.
type Object interface {
	// Info answers the object's clGet...Info query.
	Info(c *Call, name Query) (Answer, error)
	counter() *counted
}

// counted is an object's reference count. An object holds a reference to those that it was made from.
type counted struct {
	references uint32
	destroy    func(*Call) error // nil for what lasts as long as the process
}

func (n *counted) counter() *counted { return n }

func holding(destroy func(*Call) error) counted { return counted{1, destroy} }

// Retain adds a reference to an object.
func (c *Call) Retain(o Object) { retain(o) }

func retain[T Object](o T) T {
	o.counter().references++
	return o
}

// Release drops a reference. The last one destroys the object.
func (c *Call) Release(o Object) error {
	n := o.counter()
	if n.destroy == nil || n.references == 0 {
		return nil
	}
	n.references--
	if n.references > 0 {
		return nil
	}
	if c.OnDestroy != nil {
		c.OnDestroy(o)
	}
	return n.destroy(c)
}

// Query is the param_name of a clGet...Info call.
type Query uint32

// Answer is a query's result: bytes laid out as C expects them, or else objects, of which any may be nil.
type Answer struct {
	Data    []byte
	Objects []Object
}

func values[T ~uint8 | ~int32 | ~uint32 | ~uint64 | ~uintptr](v ...T) (Answer, error) {
	return Answer{Data: hip.HostOf(v)}, nil
}

func clUint(v int) (Answer, error) { return values(uint32(v)) }

// clSize also serves for cl_ulong and bit fields, which are as wide.
func clSize(v ...uint64) (Answer, error) { return values(v...) }

func clBool(v bool) (Answer, error) {
	if v {
		return clUint(1)
	}
	return clUint(0)
}

func clString(v string) (Answer, error) { return values([]byte(v + "\x00")...) }

func clPointer(data []byte) (Answer, error) { return values(raw.Address(data)) }

func handles[T interface {
	Object
	comparable
}](objects ...T) (Answer, error) {
	a := Answer{Objects: make([]Object, len(objects))}
	for i, o := range objects {
		if o != *new(T) {
			a.Objects[i] = o
		}
	}
	return a, nil
}

func unknown(name Query) (Answer, error) {
	return Answer{}, ErrInvalidValue.Because("the object has no property %#x", uint32(name))
}
