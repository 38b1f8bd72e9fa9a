package check

import "github.com/gfxsim/gfxsim/internal/gfx/shader"

// Most of a kernel's accesses read LDS that was written before the last barrier, and nothing writes it until after the next.
// Such a read is only put on a list. It reaches the shadow if a write comes before that barrier. Nothing here changes a finding.

// deferredRead is a read of whole dwords of LDS.
type deferredRead struct {
	dwords []uint64 // see bitmapOf
	start  uint32
	clock  clock
	who    who
}

// mostDeferred bounds the list of a workgroup that seldom reaches a barrier.
const mostDeferred = 2048

// deferRead reports whether an access is a read that is in bounds, of written bytes, and can race with no earlier write.
func (c *Checker) deferRead(w *wave, part *shader.LDSPart) bool {
	g, start := w.group, uint64(part.Low)
	if part.Kind != shader.Load || part.Outside != 0 || start%dwordBytes != 0 || start+part.Extent() > g.lds.size {
		return false
	}
	dwords := bitmapOf(part.LDSPattern)
	if dwords == nil {
		return false
	}
	for t := range shifted(dwords, start) {
		if granule := g.lds.granule(t.granule); granule.missing(t.byteSet) != 0 || w.mayMeetWrite(granule) {
			return false
		}
	}
	if len(g.waves) == 1 {
		return true
	}
	if len(g.deferred) == mostDeferred {
		c.keepDeferred(w)
	}
	g.deferred = append(g.deferred, deferredRead{dwords, uint32(start), w.clock, who(w.key)<<siteBits | who(w.step.last.site)})
	return true
}

// keepDeferred puts in the shadow the reads that no barrier separates from what a wave does now.
func (c *Checker) keepDeferred(w *wave) {
	g := w.group
	for _, read := range g.deferred {
		reader := g.waves[read.who.key().wave()]
		if read.clock <= reader.clockAt(w.passed) {
			continue
		}
		c.earlier.wave, c.earlier.shadow = reader, &g.lds
		r := racer{access: &c.earlier, horizon: who(keyOf(g.serial, 0)) << siteBits}
		for t := range shifted(read.dwords, uint64(read.start)) {
			r.own = slot{dwords: t.dwords, who: read.who, clock: read.clock, within: allBytes}
			r.keepRead(g.lds.granule(t.granule))
		}
	}
	g.deferred = g.deferred[:0]
}

// mayMeetWrite reports whether a granule of LDS may have a write that no barrier has put before what the wave does now.
func (w *wave) mayMeetWrite(g *granule) bool { return g.writtenAt > w.passed || w.group.lateWrites }
