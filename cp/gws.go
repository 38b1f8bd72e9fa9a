package cp

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// program returns the code of a kernel, which shares the process's global wave sync (GWS).
func (pr *process) program(k shader.Kernel) (*shader.Program, error) {
	if pr.gws == nil {
		var err error
		if pr.gws, err = pr.space.Alloc(shader.GWSSize, pr.cp.agent, vm.Simulated); err != nil {
			return nil, fmt.Errorf("%w: allocating global wave sync: %w", ErrNoRoom, err)
		}
	}
	p := shader.NewProgram(k, pr.space, pr.cp.agent)
	p.GWS = pr.gws.Base
	return p, nil
}

// takeGWS gives a cooperative kernel resource 0, as a barrier for all its workgroups.
func (j *job) takeGWS() {
	pr := j.queue.process
	if slices.ContainsFunc(pr.cp.processes, func(other *process) bool { return other.cooperating != nil }) {
		pr.cp.Warn(sim.WarnNotModelled, "cooperative kernels of two processes run at once, but hardware has one global wave sync, for which they would take turns")
	}
	pr.cooperating = j
	le.PutUint32(pr.gws.Data, uint32(j.total-1))
}

// returnGWS lets the process's next cooperative kernel start.
func (j *job) returnGWS() {
	if pr := j.queue.process; pr.cooperating == j {
		pr.cooperating = nil
		for _, q := range pr.queues {
			q.step.By(pr.cp.Now())
		}
	}
}
