package research

import (
	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/memory"
)

func init() {
	ext.Register("next-line", "fetches the lines after one that a load missed", nextLine{Degree: 2})
}

// nextLine is Smith's tagged prefetcher: the first use of a prefetched line counts as a miss, which keeps a stream going.
type nextLine struct {
	Degree int `yaml:"degree" range:"1..32" doc:"lines to fetch"`

	line memory.PAddr
}

func (p *nextLine) Init(s ext.Site) { p.line = memory.PAddr(s.Cache.Line) }

func (p *nextLine) Prefetch(a *ext.Access, lines []memory.PAddr) []memory.PAddr {
	if a.Operation != ext.Load || a.Hit && !a.Prefetched {
		return lines
	}
	for i := range memory.PAddr(p.Degree) {
		lines = append(lines, a.Addr+(i+1)*p.line)
	}
	return lines
}
