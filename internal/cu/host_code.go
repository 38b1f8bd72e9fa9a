package cu

import (
	"github.com/gfxsim/gfxsim/internal/cu/internal/runahead"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Most kernels are so short that each of their lines has a set of the instruction cache to itself.
// While a cluster runs nothing else, a line that has arrived stays the newest of its set.
// Fetching it again then changes nothing, and can be left out. Such a line is quiet.

// mostQuietLines is the longest kernel that can have any.
const mostQuietLines = 256

// quietCode is a cluster's quiet lines.
type quietCode struct {
	lines [mostQuietLines / 64]uint64 // a bit for each, by its number modulo mostQuietLines
	// The cluster runs only this program, whose code starts there; or nil.
	program *shader.Program
	at      memory.PAddr
}

func (q *quietCode) has(line uint64) bool { return q.lines[line%mostQuietLines/64]>>(line%64)&1 != 0 }

// noteFetch follows a wave's fetch.
func (q *quietCode) noteFetch(w *wave, now sim.Cycles) {
	if q.program != nil && w.fetched <= now {
		q.lines[w.codeLine%mostQuietLines/64] |= 1 << (w.codeLine % 64)
	}
}

// noteCode is told of a workgroup that has come to the cluster, before its waves are on their SIMDs.
func (c *cluster) noteCode(g *Workgroup) {
	d := g.Dispatch
	from, to := d.Program.ClosedCode()
	stays := !c.host.plain && d.code != nil && d.code.Holds(from, sim.Bytes(to-from))
	for _, w := range g.waves {
		stays = stays && (w == nil || w.PC.Closed())
	}
	if stays && c.quiet.program == d.Program && c.quiet.at == d.code.Physical(from) {
		return
	}
	if c.quiet.program != nil {
		c.quiet = quietCode{}
		for i := range c.simds {
			runahead.Unmark(&c.simds[i].Table)
		}
	}
	if stays && c.hasASetForEachLine(d, from, to) && c.runsOnly(d.Program) {
		c.quiet = quietCode{program: d.Program, at: d.code.Physical(from)}
	}
}

func (c *cluster) hasASetForEachLine(d *Dispatch, from, to memory.VAddr) bool {
	to = min(to+memory.VAddr(c.CodePrefetch)<<c.codeLineShift, d.code.Base.Add(sim.Bytes(len(d.code.Data)))) // the cache prefetches past the end
	lines := int((to-1)>>c.codeLineShift-from>>c.codeLineShift) + 1
	if lines >= mostQuietLines || lines > c.codeCache.PlainSets() {
		return false
	}
	for page := (to - 1) &^ memory.VAddr(memory.PageSize-1); page > from; page -= memory.VAddr(memory.PageSize) {
		if d.code.Physical(page)-d.code.Physical(from) != memory.PAddr(page-from) {
			return false
		}
	}
	return true
}

// runsOnly reports whether all of the cluster's waves are in a program's closed code.
func (c *cluster) runsOnly(p *shader.Program) bool {
	for i := range c.simds {
		for _, w := range c.simds[i].waves[:c.simds[i].Count] {
			if w != nil && (w.Program != p || !w.op.Closed()) {
				return false
			}
		}
	}
	return true
}
