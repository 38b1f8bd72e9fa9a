package cu

import "github.com/gfxsim/gfxsim/ext"

// Greedy, then oldest: a wave keeps issuing until it stalls, even if an older one has become ready.
func init() {
	schedulers.Add("greedy", "the wave that issued to its port last, until it stalls; otherwise the oldest",
		bundledScheduler{before: func(a, b *ext.Wave) bool { return a.HoldsPort && !b.HoldsPort }})
}
