package research

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
)

func init() {
	ext.Register("no-reuse", "loads bypass the cache if their instruction keeps missing", noReuse{Patience: 32})
}

// noReuse keeps streams from pushing out the lines that are used again.
type noReuse struct {
	Patience int         `yaml:"patience" range:"1..100000" doc:"misses in a row after which an instruction bypasses"`
	Bypassed ext.Counter `counter:"bypassed" doc:"lines that were not kept"`

	misses map[memory.VAddr]int // in a row, by PC
}

// trialPeriod is how often a line of a bypassing instruction is kept all the same, so that it can hit again.
const trialPeriod = 16

func (p *noReuse) Init(ext.Site) { p.misses = map[memory.VAddr]int{} }

func (p *noReuse) Insert(a *ext.Access) ext.Insertion {
	if a.Operation != ext.Load {
		return ext.AsUsual
	}
	if a.Hit {
		p.misses[a.PC] = 0
		return ext.AsUsual
	}
	p.misses[a.PC]++
	if n := p.misses[a.PC]; n <= p.Patience || n%trialPeriod == 0 {
		return ext.AsUsual
	}
	p.Bypassed++
	return ext.Bypass
}
