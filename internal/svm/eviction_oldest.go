package svm

import (
	"github.com/gfxsim/gfxsim/sim"
)

func init() { evictions.Add("oldest", "the block that came first", oldest{}) }

// oldest is what the driver's list of least recently used buffers comes to, since it sees no access.
type oldest struct{}

func (oldest) Victim(int, func(int) (uint64, sim.Time)) int { return 0 }
