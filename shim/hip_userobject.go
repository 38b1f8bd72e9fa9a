//go:build linux && cgo

package main

import (
	"math"
	"sync"

	"github.com/gfxsim/gfxsim/hip"
)

// userObject is a C destructor with a count of references, of which graphs may hold some.
type userObject struct {
	mutex      sync.Mutex
	destroy    func()
	references uint32
	held       map[*hip.Graph]uint32
}

var userObjects = table[*userObject]{stale: hip.ErrInvalidValue}

var errReferences = hip.ErrInvalidValue.Because("the object is null, or the count is 0 or over 2^31")

func hipUserObjectCreate(_ *thread, out *handle, data, destructor uintptr, references, flags uint32) error {
	const noDestructorSync = 1
	if destructor == 0 || references == 0 || references > math.MaxInt32 || flags != noDestructorSync {
		return hip.ErrInvalidValue.Because("an object needs a destructor, a reference and hipUserObjectNoDestructorSync")
	}
	return userObjects.creates(out)(&userObject{destroy: callback(destructor, data), references: references, held: map[*hip.Graph]uint32{}}, nil)
}

// change calls f with the object locked, and destroys it if that leaves no reference.
func (o *userObject) change(f func()) {
	o.mutex.Lock()
	alive := o.references > 0
	if alive {
		f()
	}
	ended := alive && o.references == 0
	o.mutex.Unlock()
	if ended {
		userObjects.forget(o)
		o.destroy()
	}
}

// changeObject passes over an object that has been destroyed, as ROCm does.
func changeObject(object handle, count uint32, f func(*userObject)) error {
	if object == 0 || count == 0 || count > math.MaxInt32 {
		return errReferences
	}
	if o, gone := userObjects.get(object); gone == nil {
		o.change(func() { f(o) })
	}
	return nil
}

func hipUserObjectRetain(_ *thread, object handle, count uint32) error {
	return changeObject(object, count, func(o *userObject) { o.references += count })
}

func hipUserObjectRelease(_ *thread, object handle, count uint32) error {
	return changeObject(object, count, func(o *userObject) {
		if count <= o.references {
			o.references -= count
		}
	})
}

func hipGraphRetainUserObject(_ *thread, graph, object handle, count, flags uint32) error {
	const move = 1
	g, err := graphs.get(graph)
	if err != nil || flags > move {
		return hip.ErrInvalidValue.Because("the graph is not live, or the flags %#x are unknown", flags)
	}
	return changeObject(object, count, func(o *userObject) {
		if flags != move {
			o.references += count
		}
		o.held[g] += count
		g.Hold(func() { o.change(func() { o.releaseFrom(g, o.held[g]) }) })
	})
}

func (o *userObject) releaseFrom(g *hip.Graph, count uint32) {
	if count <= o.held[g] {
		o.held[g] -= count
		o.references -= min(count, o.references)
	}
}

func hipGraphReleaseUserObject(_ *thread, graph, object handle, count uint32) error {
	return graphs.with(graph, func(g *hip.Graph) error {
		return changeObject(object, count, func(o *userObject) { o.releaseFrom(g, count) })
	})
}
