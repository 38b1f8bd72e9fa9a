package main

import (
	akita "github.com/sarchlab/akita/v3/sim"

	"github.com/gfxsim/gfxsim/sim"
)

// tally is an Akita hook that sums up the records of a run.
type tally struct {
	counters    sim.Counters
	preemptions int
}

func (t *tally) Func(ctx akita.HookCtx) {
	switch record := ctx.Item.(type) {
	case *sim.Dispatch:
		t.counters.Add(&record.Counters)
	case *sim.Preemption:
		t.preemptions++
	}
}
