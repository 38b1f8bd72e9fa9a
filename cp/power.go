package cp

import "github.com/gfxsim/gfxsim/sim"

// Clocks are fixed, but a real GPU lowers its clock to stay within its power limit. Matrix work gets there
// soonest: AMD's readings of an MI300X in training show 1539 and 1653 MHz, against a peak of 2100.
const (
	// heavyShare is how busy a dispatch keeps the GPU's matrix units if it counts as heavy.
	heavyShare = 0.5
	// burst is how much heavy work is taken to fit before the clock falls. It is an estimate.
	burst = sim.Millisecond
)

// warnOfThrottling is given each dispatch that has ended.
func (p *Processor) warnOfThrottling(d *sim.Dispatch) {
	busy := d.Counters[sim.MFMACycles]
	if busy == 0 {
		return
	}
	simds := p.gpu.Layout.XCDs * p.gpu.Layout.CUs * p.gpu.Config.SIMDs
	if float64(busy) < heavyShare*float64(simds)*float64(p.gpu.Clock.Cycle(d.Duration())) {
		return
	}
	p.heavyTime += d.Duration()
	if p.heavyTime >= burst {
		p.Warn(sim.WarnNotModelled, "the matrix units are busy for long, and the clock stays at gpu.clock; "+
			"hardware may lower it to save power, an MI300X by about a quarter. Set gpu.clock to one that you measured")
	}
}
