package cu

import "github.com/gfxsim/gfxsim/sim"

// CountSoFar brings the Counters of a dispatch up to the present, though these workgroups of it still hold units.
// It is for the end of a run: no wave may run afterwards.
func (d *Dispatch) CountSoFar(resident []*Workgroup) {
	if len(resident) == 0 {
		return
	}
	gpu := resident[0].Unit.gpu
	now := gpu.Clock.Cycle(gpu.Memory.System().Now())
	for _, g := range resident {
		for _, w := range g.waves {
			if !g.functional && g.begun && w != nil && w.state != ended && w.state != stopped {
				d.Counters[sim.WaveCycles] += uint64(max(now, w.born) - w.born)
			}
		}
	}
	gpu.array.addTallies(d)
}
