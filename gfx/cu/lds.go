package cu

import (
	"github.com/gfxsim/gfxsim/gfx/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

const dwordBytes = 4

// ldsAccess times what an instruction did in LDS. The banks belong to the CU, and each SIMD has a port to them.
func (c *cluster) ldsAccess(s *simd, w *wave, now sim.Cycles) {
	a, waveSize := &c.env.LDS, w.Program.WaveSize
	finished := now
	if a.Form != shader.LDSUnused {
		dwords := int(a.Out)
		if a.In > 0 {
			dwords = max(dwords, int(a.In)+1) // the address travels with the data
		}
		onPort := cyclesFor(sim.Bytes(dwordBytes*waveSize*dwords), c.LDS.Port)
		s.Free[scoreboard.LDS] = max(s.Free[scoreboard.LDS], now+onPort)

		inBanks, conflicts := c.ldsBanks.cycles(a, waveSize)
		c.tally(w).count[sim.LDSConflictCycles] += uint64(conflicts)
		c.tally(w).count[sim.LDSCycles] += uint64(inBanks)
		start := max(now, s.cu.ldsFree)
		s.cu.ldsFree = start + sim.Cycles(inBanks)
		finished = start + max(sim.Cycles(inBanks), onPort)

		if a.Form != shader.LDSOneWord {
			bytes := dwordBytes * waveSize * int(max(a.In, a.Out))
			c.tally(w).count[sim.LDSBytes] += uint64(bytes)
			if c.meters != nil {
				c.meters.lds.Add(c.clock.Time(start), int64(bytes))
			}
		}
	}
	w.inLDS = true
	w.push(shader.LGKMCnt, now, finished+c.LDS.Latency)
}
