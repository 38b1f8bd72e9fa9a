//go:build linux && cgo

package main

import (
	"cmp"
	"errors"
	"os"
	"sync/atomic"
	"time"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session"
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

// begin brings the simulation up to the thread's clock, which reads have moved, and lets earlier calls of other threads go first.
func (t *thread) begin() {
	shared.calls.Add(1)
	table := current.Load().Table
	if clock := table.Clock(); clock > table.Now() || table.Contended() {
		if err := t.SleepUntil(clock); hip.Stopped(err) {
			stopped(err)
		}
	}
}

// leave ends a call.
func leave() {
	shared.activity.Add(1)
	shared.calls.Add(-1)
	progress.Hide()
}

// queue waits until no other thread of the process is in the middle of a call.
func (s *simulation) queue() {
	if s != nil && s.Table.Contended() {
		_ = s.Await(driver.Wait{For: driver.Slept}) // the call meets the same failure
	}
}

func catchUp(twin handle) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = (&entry{name: "a sleep"}).recovered(cause) // the next call fails
		}
	}()
	if t, err := threads.get(twin); err == nil {
		defer leave()
		t.begin()
		clDeliver(t.Runtime)
	}
}

// callback returns a function for the runtime to call, which calls one of the program's.
func callback(function uintptr, args ...uintptr) func() {
	s := current.Load()
	s.expectCallback()
	return func() {
		progress.Hide()
		callC(function, args...)
		s.queue()
	}
}

// serve is the runtime's own thread. It does what the GPU asks of the host while none of the program's threads is in a call.
func (s *simulation) serve() {
	for failed := false; !s.ending.Load() && !s.Table.IsOver(); {
		err := s.Await(driver.Wait{For: driver.Notified})
		if s.ending.Load() || err != nil && !errors.Is(err, sim.ErrTimeLimit) && !errors.Is(err, sim.ErrInterrupted) {
			return
		}
		t := s.Runtime.NewThread()
		if err == nil {
			err = cmp.Or(t.SleepUntil(0), t.Err())
		}
		clDeliver(t)
		t.Close()
		s.flushOutput()
		hasStopped := hip.Stopped(err) || errors.Is(err, sim.ErrTimeLimit) || errors.Is(err, sim.ErrInterrupted)
		if hasStopped && !failed {
			stopped(err)
			go s.abandon()
		}
		failed = hasStopped
	}
}

// abandon follows a failure that no call was waiting to return. If the
// program still makes none, it is waiting for what will never come.
func (s *simulation) abandon() {
	const grace = 30 * time.Second
	seen := shared.activity.Load()
	time.Sleep(grace)
	if shared.activity.Load() == seen && shared.calls.Load() == 0 {
		warnOnce("the program has made no call since the GPU stopped, so it is ended")
		if s.HasNode() {
			s.finish(false)
		}
		os.Exit(session.ExitFailed)
	}
}
