package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/scoreboard"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/sim"
)

const dwordBytes = 4

// ldsOwner returns the CU whose banks a wave's accesses wait for.
// In WGP mode the two halves of a pair's LDS are one memory, which serves one access at a time.
func (c *cluster) ldsOwner(s *simd, w *wave) *computeUnit {
	if w.wgpMode {
		return &c.cus[s.cu.index&^1]
	}
	return s.cu
}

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
		s.ldsPortFree = max(now, s.ldsPortFree) + onPort
		// The next instruction may issue in the turn during which the port comes free.
		s.Free[scoreboard.LDS] = max(s.Free[scoreboard.LDS], s.ldsPortFree-(c.IssuePeriod-1))

		inBanks, conflicts := c.ldsBanks.cycles(a, waveSize)
		c.tally(w).count[sim.LDSConflictCycles] += uint64(conflicts)
		c.tally(w).count[sim.LDSCycles] += uint64(inBanks)
		if w.wgpMode {
			c.tally(w).count[sim.LDSPairCycles] += uint64(inBanks)
		}
		owner := c.ldsOwner(s, w)
		start := max(now, owner.ldsFree)
		owner.ldsFree = start + sim.Cycles(inBanks)
		finished = max(start+max(sim.Cycles(inBanks), onPort), s.ldsPortFree)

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
