package vm

import "github.com/gfxsim/gfxsim/sim"

// Agents is a set of agents.
type Agents uint64

// Everyone holds every agent.
const Everyone = ^Agents(0)

// Only returns the set of one agent.
func Only(a sim.Agent) Agents { return 1 << a }

// Has reports whether a is in the set.
func (s Agents) Has(a sim.Agent) bool { return s&Only(a) != 0 }
