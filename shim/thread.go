//go:build linux && cgo

package main

import (
	"sync/atomic"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// thread is the Go twin of one of the program's threads.
type thread struct {
	*hip.Runtime
	self handle
	launchState
}

var (
	threads    table[*thread]
	lastThread atomic.Pointer[thread] // spares most calls the table
)

// threadOf returns a C thread's twin. The first one starts the simulation.
func threadOf(twin *handle) (*thread, error) {
	if t := lastThread.Load(); t != nil && t.self == *twin {
		return t, nil
	}
	if *twin != 0 {
		t, err := threads.get(*twin)
		lastThread.Store(t)
		return t, err
	}
	s, err := start()
	if err != nil {
		return nil, err
	}
	t := &thread{Runtime: s.newThread()}
	t.self = threads.handleOf(t)
	*twin = t.self
	return t, nil
}

func endThread(twin *handle) {
	_ = threads.destroy(*twin, func(t *thread) error { // the handle is live, and this cannot fail
		if t.Runtime != current.Load().Runtime { // closing that one would end the process
			t.Close()
		}
		return nil
	})
	*twin = 0
}

// begin brings the simulation up to the program's clock, which reads and sleeps have moved.
func (t *thread) begin() {
	shared.calls.Add(1)
	if clock := shared.clock.Load(); clock > shared.simulated.Load() {
		if err := t.SleepUntil(sim.Time(clock)); hip.Stopped(err) {
			stopped(err)
		}
	}
}

func (t *thread) end() { leave(t.Now()) }

// leave ends a call, which returns to the program at a simulated time.
func leave(now sim.Time) {
	publish(now)
	shared.calls.Add(-1)
	progress.Hide()
}

// publish brings the program's clock up to the simulation.
func publish(now sim.Time) {
	shared.simulated.Store(int64(now))
	for seen := shared.clock.Load(); seen < int64(now) && !shared.clock.CompareAndSwap(seen, int64(now)); {
		seen = shared.clock.Load()
	}
	shared.activity.Add(1)
}

func catchUp(twin handle) {
	if t, err := threads.get(twin); err == nil {
		t.begin()
		clDeliver(t.Runtime)
		t.end()
	}
}

// callback returns a function for the runtime to call, which calls one of the program's.
func callback(function uintptr, args ...uintptr) func() {
	s := current.Load()
	s.watch()
	return func() {
		publish(s.Runtime.Now())
		progress.Hide()
		callC(function, args...)
	}
}
