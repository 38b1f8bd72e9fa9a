package cp

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/registry"
	"github.com/gfxsim/gfxsim/sim"
)

// Policy decides which queues are mapped to hardware slots. Each GPU has its own.
type Policy interface {
	// Schedule admits the queues that are to be mapped; mapped queues that it leaves out are
	// preempted. It is called when a queue comes, goes or changes, when one becomes or stops being
	// Ready, and at the end of each quantum while a queue is left out and any is Ready.
	Schedule(r *Round)
}

// Candidate is a queue that may be mapped.
type Candidate struct {
	ID, Process int
	Priority    Priority
	// Ready says that it has work that could proceed: it is neither empty nor held by a barrier packet.
	Ready bool
	// Admitted says that it was admitted in the last round.
	Admitted bool
	// Served is how long it has been both admitted and ready.
	Served sim.Time
}

// Round is one decision of a Policy, which must not keep it.
type Round struct {
	Now sim.Time
	// Expired says that the round is due to the end of a quantum.
	Expired bool
	// Queues are in order of creation.
	Queues []Candidate

	admitted            []bool
	processes           []int
	slots, maxProcesses int
}

// Admit maps Queues[i], or reports false if no slot is left for it or for its process.
func (r *Round) Admit(i int) bool {
	if r.admitted[i] {
		return true
	}
	process := r.Queues[i].Process
	known := slices.Contains(r.processes, process)
	if r.slots == 0 || !known && len(r.processes) == r.maxProcesses {
		return false
	}
	if !known {
		r.processes = append(r.processes, process)
	}
	r.slots--
	r.admitted[i] = true
	return true
}

var policies = registry.New("policy", map[string]func() Policy{})

// RegisterPolicy makes a policy available as gpu.cp.policy. Call it from an init function.
// It panics if the name is taken.
func RegisterPolicy(name string, create func() Policy) { policies.Add(name, create) }

func newPolicy(name string) (Policy, error) {
	create, err := policies.Get(name)
	if err != nil {
		return nil, err
	}
	return create(), nil
}
