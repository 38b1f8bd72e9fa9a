//go:build linux && cgo

package main

/*
#include <stdlib.h>
const void *gfxsim_cl_dispatch(void);
void *gfxsim_cl_function(const char *name);
*/
import "C"

import (
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/opencl"
)

// clHandle is an OpenCL object as C holds it: the address of a word that points to the dispatch table.
type clHandle uintptr

// clHandles is guarded by the platform's lock. The loader reads through a handle before the shim sees it,
// so the words are never freed. They are reused late, so that a stale handle is refused.
var clHandles = handleSet{objects: map[clHandle]opencl.Object{}, handles: map[opencl.Object]clHandle{}}

type handleSet struct {
	objects map[clHandle]opencl.Object
	handles map[opencl.Object]clHandle
	idle    []clHandle
}

// of returns an object's handle, giving it one if it has none.
func (s *handleSet) of(o opencl.Object) clHandle {
	const batch = 4096
	h, ok := s.handles[o]
	if ok || o == nil {
		return h
	}
	if len(s.idle) < batch {
		words, fresh := unsafe.Slice((*unsafe.Pointer)(C.calloc(2*batch, 8)), 2*batch), []clHandle{}
		for i, table := 0, C.gfxsim_cl_dispatch(); i < len(words); i++ {
			words[i], fresh = table, append(fresh, clHandle(unsafe.Pointer(&words[i])))
		}
		s.idle = append(fresh, s.idle...)
	}
	h, s.idle = s.idle[0], s.idle[1:]
	s.objects[h], s.handles[o] = o, h
	return h
}

func (s *handleSet) forget(o opencl.Object) {
	if h, ok := s.handles[o]; ok {
		delete(s.objects, h)
		delete(s.handles, o)
		s.idle = append(s.idle, h)
	}
}

// clRef is a handle to an object of one kind.
type clRef[T opencl.Object] clHandle

type (
	clPlatformID = clRef[*opencl.Platform]
	clDeviceID   = clRef[*opencl.Device]
	clContext    = clRef[*opencl.Context]
	clQueue      = clRef[*opencl.Queue]
	clMem        = clRef[*opencl.Buffer]
	clProgram    = clRef[*opencl.Program]
	clKernel     = clRef[*opencl.Kernel]
	clEvent      = clRef[*opencl.Event]
)

// get returns the object, or refuses the call with the code for its kind.
func (r clRef[T]) get() T {
	o, ok := clHandles.objects[clHandle(r)].(T)
	if !ok {
		insist(false, invalidCode(o), "a handle is null, released, or of another kind")
	}
	return o
}

// optional is get for a handle that may be null.
func (r clRef[T]) optional() (o T) {
	if r == 0 {
		return o
	}
	return r.get()
}

func invalidCode(kind opencl.Object) opencl.Code {
	switch kind.(type) {
	case *opencl.Platform:
		return opencl.ErrInvalidPlatform
	case *opencl.Device:
		return opencl.ErrInvalidDevice
	case *opencl.Context:
		return opencl.ErrInvalidContext
	case *opencl.Queue:
		return opencl.ErrInvalidQueue
	case *opencl.Buffer:
		return opencl.ErrInvalidBuffer
	case *opencl.Program:
		return opencl.ErrInvalidProgram
	case *opencl.Kernel:
		return opencl.ErrInvalidKernel
	}
	return opencl.ErrInvalidEvent
}

// clList is two arguments: a count, and that many handles.
type clList[T opencl.Object] struct {
	count uint32
	first *clRef[T]
}

func (l clList[T]) get() []T {
	insist((l.count == 0) == (l.first == nil), opencl.ErrInvalidValue, "a list and its length disagree")
	objects := make([]T, l.count)
	for i, r := range unsafe.Slice(l.first, l.count) {
		objects[i] = r.get()
	}
	return objects
}

func (l clList[T]) nonEmpty() []T {
	insist(l.count > 0, opencl.ErrInvalidValue, "a list is empty")
	return l.get()
}

// clRoom is three arguments: how many handles fit, where they go, and where their number goes.
type clRoom struct {
	room  uint32
	first *clHandle
	count *uint32
}

func putList[T opencl.Object](to clRoom, objects ...T) {
	store(to.count, uint32(len(objects)))
	if to.first != nil {
		for i, o := range objects[:min(len(objects), int(to.room))] {
			unsafe.Slice(to.first, to.room)[i] = clHandles.of(o)
		}
	}
}

func extensionFunction(name *byte) uintptr {
	return uintptr(C.gfxsim_cl_function((*C.char)(unsafe.Pointer(name))))
}
