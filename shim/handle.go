//go:build linux && cgo

package main

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/gfxsim/gfxsim/hip"
)

// handle is an opaque pointer that C holds for a Go object. None is used twice, so a stale one is refused.
type handle uintptr

var handleCount atomic.Uintptr

// table holds the objects of one kind. The zero value is empty.
type table[T comparable] struct {
	stale hip.Code // for a handle that is not live; ErrInvalidHandle if it is not set

	mutex   sync.Mutex
	objects map[handle]T
	handles map[T]handle
}

// handleOf returns an object's handle, giving it one if it has none.
func (t *table[T]) handleOf(object T) handle {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	h, ok := t.handles[object]
	if !ok {
		h = handle(0x1000 + 16*handleCount.Add(1))
		t.put(h, object)
	}
	return h
}

// add gives an object a handle of the caller's choice.
func (t *table[T]) add(h handle, object T) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.put(h, object)
}

func (t *table[T]) put(h handle, object T) {
	if t.objects == nil {
		t.objects, t.handles = map[handle]T{}, map[T]handle{}
	}
	t.objects[h], t.handles[object] = object, h
}

// creates returns a function that takes a constructor's results and stores the new object's handle.
func (t *table[T]) creates(out *handle) func(T, error) error {
	return func(object T, err error) error {
		if err == nil {
			*out = t.handleOf(object)
		}
		return err
	}
}

func (t *table[T]) get(h handle) (T, error) {
	t.mutex.Lock()
	object, ok := t.objects[h]
	t.mutex.Unlock()
	if !ok {
		return object, cmp.Or(t.stale, hip.ErrInvalidHandle).Because("%#x is not a live %T", uintptr(h), object)
	}
	return object, nil
}

// with calls f on the object that a handle names.
func (t *table[T]) with(h handle, f func(T) error) error {
	object, err := t.get(h)
	if err != nil {
		return err
	}
	return f(object)
}

// destroy forgets a handle, unless release, which may be nil, fails.
func (t *table[T]) destroy(h handle, release func(T) error) error {
	return t.with(h, func(object T) error {
		if release != nil {
			if err := release(object); err != nil {
				return err
			}
		}
		t.forget(object)
		return nil
	})
}

func (t *table[T]) forget(object T) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	delete(t.objects, t.handles[object])
	delete(t.handles, object)
}
