package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/pool"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// Deferred is an access that touches memory later than it issues.
type Deferred struct {
	kind    AccessKind
	returns bool
	request
	raw [4]lanes.Reg // operands, and after Commit results
}

// Commit touches memory. What has been freed since issue reads as zero and ignores writes.
func (d *Deferred) Commit() {
	if d.kind > Atomic {
		return
	}
	d.forgetFreed()
	switch d.kind {
	case Load:
		d.read(d.raw[:])
	case Store:
		d.write(d.raw[:], d.space)
	case Atomic:
		d.update(d.raw[:], d.raw[:], d.inst.atomic, d.mode, d.space)
	}
}

type physicalRange struct{ low, high memory.PAddr }

func (r physicalRange) overlaps(s physicalRange) bool { return r.low < s.high && s.low < r.high }

func (r physicalRange) with(s physicalRange) physicalRange {
	return physicalRange{min(r.low, s.low), max(r.high, s.high)}
}

// Pending is the stores and atomics that one cluster of CUs has issued in this window,
// and that memory has yet to see. The zero value is ready.
type Pending struct {
	writes []*Deferred
	ranges []physicalRange // of each write
	all    physicalRange
	silent []*Deferred // those that Finish will not be given
	free   pool.Of[Deferred]
	// overlaid counts the writes in the thread's overlay, which is built only if a load may need it.
	// A cluster has its thread to itself until the window ends.
	overlaid int
}

// Defer takes a snapshot of an access and its operands.
func (p *Pending) Defer(a *Access, w *Wave) *Deferred {
	d := p.free.Get()
	d.kind, d.returns = a.Kind, a.Returns
	if !a.Returns {
		p.silent = append(p.silent, d)
	}
	if a.Kind > Atomic {
		return d
	}
	d.inst = a.inst
	d.space = a.space
	d.exec = a.exec
	d.mode = a.mode
	d.format = a.format
	d.lds = a.lds
	d.copyFrom(&a.footprint)
	if a.Kind == Load || a.shape == nowhere {
		return d
	}
	copy(d.raw[:], a.operands(w))
	r := a.bounds()
	if len(p.writes) == 0 {
		p.all = r
	}
	p.writes = append(p.writes, d)
	p.ranges = append(p.ranges, r)
	p.all = p.all.with(r)
	return d
}

// Finish writes the results of a committed access that returns some, and recycles it.
func (p *Pending) Finish(d *Deferred, w *Wave) {
	if d.returns {
		d.deliver(w, d.raw[:])
		p.free.Put(d)
	}
}

// Reset begins a window. Everything deferred must have been committed.
func (p *Pending) Reset() {
	p.free = append(p.free, p.silent...)
	p.writes = p.writes[:0]
	p.ranges = p.ranges[:0]
	p.silent = p.silent[:0]
	p.all = physicalRange{}
	p.overlaid = 0
}

// Load carries out a vector load that sees the pending stores. If it overlaps
// a pending atomic, Load does nothing and returns false.
func (p *Pending) Load(a *Access, w *Wave) bool {
	if last := p.lastOverlap(a); last >= 0 {
		return p.forward(a, w, last)
	}
	a.load(w)
	return true
}

// lastOverlap returns the last of the writes that a load may overlap, or -1.
func (p *Pending) lastOverlap(a *Access) int {
	if len(p.writes) > 0 && a.shape != nowhere && !a.inst.scalar {
		if r := a.bounds(); r.overlaps(p.all) {
			for i := len(p.ranges) - 1; i >= 0; i-- {
				if r.overlaps(p.ranges[i]) {
					return i
				}
			}
		}
	}
	return -1
}

// forward is Load where no write after the last can overlap.
func (p *Pending) forward(a *Access, w *Wave, last int) bool {
	raw := a.work.raw[:]
	if d := p.writes[last]; d.kind == Store && d.covers(&a.footprint) {
		copy(raw, d.raw[:dwordsOf(a.size)])
		a.deliver(w, raw)
		return true
	}
	a.read(raw)
	if p.patchRows(&a.footprint, raw, last) {
		a.deliver(w, raw)
		return true
	}
	overlay := &a.work.overlay
	if p.overlaid == 0 {
		overlay.reset()
	}
	for ; p.overlaid <= last; p.overlaid++ {
		overlay.add(p.writes[p.overlaid])
	}
	if !overlay.patch(&a.footprint, raw) {
		return false
	}
	a.deliver(w, raw)
	return true
}

// covers reports whether each lane of g would read back just what it stored to f, as when a spill is reloaded.
func (f *footprint) covers(g *footprint) bool {
	if f.shape != g.shape || f.region != g.region || f.start != g.start || f.reached != g.reached ||
		f.size != g.size || f.step != g.step || f.size < 4 {
		return false
	}
	return f.shape == block || f.shape == indexed && f.dense() && g.dense()
}

// dense reports whether each lane's element of an indexed footprint follows the previous lane's.
func (f *footprint) dense() bool { return single(f.offsets.Mask &^ f.offsets.Next) }

// rows returns how many raw registers a footprint has if each lies in memory as it is, as in scratch; or else 0.
func (f *footprint) rows() int {
	switch {
	case f.shape == block:
		return 1
	case f.shape == indexed && f.step != 0 && f.dense():
		return int(f.parts())
	}
	return 0
}

// row returns one of those, and where it lies.
func (f *footprint) row(raw []lanes.Reg, i int) (memory.PAddr, []byte) {
	data := raw[i][firstLane(f.reached):][:bits.OnesCount64(uint64(f.reached))]
	return f.run + memory.PAddr(f.start) + memory.PAddr(i)*memory.PAddr(f.step), asBytes(data)
}

// patchRows applies the writes up to the last to what a load has read, with no overlay, if the load and
// those that it overlaps are all rows. If not, it may have applied some of them.
func (p *Pending) patchRows(f *footprint, raw []lanes.Reg, last int) bool {
	rows, bounds := f.rows(), f.bounds()
	if rows == 0 {
		return false
	}
	for k, d := range p.writes[:last+1] {
		if !bounds.overlaps(p.ranges[k]) {
			continue
		}
		if d.kind != Store || d.rows() == 0 {
			return false
		}
		for i := range d.rows() {
			from, stored := d.row(d.raw[:], i)
			for j := range rows {
				to, loaded := f.row(raw, j)
				if at := max(from, to); int(at-from) < len(stored) && int(at-to) < len(loaded) {
					copy(loaded[at-to:], stored[at-from:])
				}
			}
		}
	}
	return true
}
