package main

import "github.com/gfxsim/gfxsim/cp"

func init() { cp.RegisterPolicy("least-served", func() cp.Policy { return leastServed{} }) }

// leastServed gives the GPU to the ready queue that has had the least of it, so that short jobs need not wait for long ones.
type leastServed struct{}

func (leastServed) Schedule(r *cp.Round) {
	next := -1
	for i, q := range r.Queues {
		if q.Ready && (next < 0 || q.Served < r.Queues[next].Served) {
			next = i
		}
	}
	if next >= 0 {
		r.Admit(next)
	}
}
