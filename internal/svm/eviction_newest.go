package svm

import (
	"github.com/gfxsim/gfxsim/sim"
)

func init() {
	evictions.Add("newest", "a block that came lately, which keeps most of a working set that is swept again and again", newest{})
}

// newest spares the very latest blocks, which waves are still using.
type newest struct{}

func (newest) Victim(n int, _ func(int) (uint64, sim.Time)) int {
	const sparedShare = 4
	return n - 1 - n/sparedShare
}
