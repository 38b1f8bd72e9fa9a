package report

import "github.com/gfxsim/gfxsim/sim"

// activity is what one dispatch did, or several together.
type activity struct {
	sim.Counters
	cycles   float64 // of the shader clock, from start to end
	hardware *Hardware
}

func (a *activity) of(c sim.Counter) float64 { return float64(a.Counters[c]) }

func (a *activity) elapsed() float64 { return a.cycles }

func (a *activity) waiting() float64 {
	return a.of(sim.MemoryWaitCycles) + a.of(sim.LGKMWaitCycles) + a.of(sim.BarrierCycles) + a.of(sim.FetchWaitCycles)
}

// simdCycles is the time that all SIMDs together had.
func (a *activity) simdCycles() float64 { return a.cycles * float64(a.hardware.CUs*a.hardware.SIMDs) }

func (a *activity) valuBusy() float64 { return 100 * a.of(sim.VALUCycles) / a.simdCycles() }
func (a *activity) mfmaBusy() float64 { return 100 * a.of(sim.MFMACycles) / a.simdCycles() }
func (a *activity) occupancy() float64 {
	return 100 * a.of(sim.WaveCycles) / (a.simdCycles() * float64(a.hardware.Slots))
}
func (a *activity) l1Hit() float64 {
	return 100 - 100*a.of(sim.L1ReadMisses)/(a.of(sim.L1Accesses)-a.of(sim.L1Writes))
}
func (a *activity) l2Hit() float64 { return a.share(sim.L2Hits, sim.L2Misses) }

// share returns the first count as a percentage of both.
func (a *activity) share(part, rest sim.Counter) float64 {
	return 100 * a.of(part) / (a.of(part) + a.of(rest))
}
