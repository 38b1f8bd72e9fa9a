package main

import "github.com/gfxsim/gfxsim/memory"

func init() {
	memory.RegisterPolicy("mru", func(sets, _ int) memory.Policy { return make(mostRecent, sets) })
}

// mostRecent evicts the line that was used last. A loop over more data than
// the cache holds then keeps a part of it, where LRU keeps none.
type mostRecent []int // for each set, a way

func (p mostRecent) Touch(set, way int, _ memory.PAddr, _ bool) { p[set] = way }
func (p mostRecent) Victim(set int) int                         { return p[set] }
