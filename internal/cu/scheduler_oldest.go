package cu

import "github.com/gfxsim/gfxsim/ext"

// The oldest wave issues first. This is the default, and the order with which the machines were fitted.
func init() {
	schedulers.Add("oldest", "the wave that came to the SIMD first",
		bundledScheduler{before: func(a, b *ext.Wave) bool { return a.Arrival < b.Arrival }, isFixed: true})
}
