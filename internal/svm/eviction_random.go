package svm

import (
	"math/rand/v2"

	"github.com/gfxsim/gfxsim/sim"
)

func init() { evictions.Add("random", "any block, in the same way on every run", random{}) }

// random hashes the time at which the newest block came, and so needs no state.
type random struct{}

func (random) Victim(n int, block func(int) (uint64, sim.Time)) int {
	_, arrived := block(n - 1)
	return rand.New(rand.NewPCG(uint64(arrived), uint64(n))).IntN(n)
}
