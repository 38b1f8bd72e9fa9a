package cu

import "github.com/gfxsim/gfxsim/ext"

// Waves take turns: one that has issued goes to the back.
func init() {
	schedulers.Add("round-robin", "the wave that has gone longest without issuing",
		bundledScheduler{before: func(a, b *ext.Wave) bool { return a.LastIssue < b.LastIssue }})
}
