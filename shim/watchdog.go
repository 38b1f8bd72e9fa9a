//go:build linux && cgo

package main

import (
	"time"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// A program that spins on a flag in pinned memory, or blocks until a callback has run, makes
// no call that would drive the simulation. The watchdog drives it once the program has been
// quiet for a while. That depends on real time, so it is slow to step in the first time.
const (
	firstPatience = 500 * time.Millisecond
	laterPatience = time.Millisecond
	watchdogStep  = 2 * sim.Microsecond
)

// watch starts the watchdog. Call it once the program can see the GPU's progress without making a call.
func (s *simulation) watch() { s.watchdog.Do(func() { go s.keepWatch() }) }

func (s *simulation) keepWatch() {
	for patience := firstPatience; ; {
		seen := shared.activity.Load()
		time.Sleep(patience)
		quiet := func() bool { return shared.activity.Load() == seen && shared.calls.Load() == 0 && s.Runtime.Busy() }
		if !quiet() {
			continue
		}
		patience = laterPatience
		s.Warn(sim.WarnNotReproducible, "the program made no call while the GPU was busy, so a watchdog drove the simulation and another run may give other times")
		t := s.Runtime.NewThread()
		for ; quiet(); seen++ {
			err := t.Sleep(watchdogStep)
			if err == nil {
				err = t.Err()
			}
			if err != nil {
				t.Close()
				s.abandoned(err)
				return
			}
			clDeliver(t)
			publish(t.Now())
		}
		t.Close()
	}
}

// abandoned handles a failure that no call is waiting to return. If the
// program still makes none, it is waiting for what will never come.
func (s *simulation) abandoned(err error) {
	if !hip.Stopped(err) {
		return
	}
	stopped(err)
	const grace = 30 * time.Second
	seen := shared.activity.Load()
	if time.Sleep(grace); shared.activity.Load() == seen && shared.calls.Load() == 0 {
		s.abort("the program has made no call since the GPU stopped, so it is ended")
	}
}
