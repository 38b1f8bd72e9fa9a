package check

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// A store of the value that memory already holds races with nothing.

// dropUnchanged leaves out the lanes of a store that write what is there already, which harms nobody.
// The wave also knows those bytes now, so it no longer races with whoever wrote them.
func (a *access) dropUnchanged() {
	changed := a.changes()
	if changed&a.mask == a.mask {
		return
	}
	if changed != 0 {
		a.findTouches(a.mask &^ changed)
	}
	for _, t := range a.touches {
		g := a.shadow.granule(t.granule)
		g.write.dwords &^= t.dwords
		for i := range g.used {
			g.more[i].dwords &^= t.dwords
		}
	}
	a.findTouches(a.mask & changed)
}

// repeats reports whether a store, which changes other bytes, leaves those of an earlier write as they are.
func (r *racer) repeats(s *slot, granule uint64) bool {
	if r.kind != shader.Store || r.in == nil {
		return false
	}
	for p := range r.all() {
		value, known := r.stored(p)
		for i := range uint64(p.Bytes) {
			at := p.Offset + i
			switch {
			case at/granuleBytes != granule || s.dwords>>(at/dwordBytes%granuleDwords)&1 == 0 || s.within>>(at%dwordBytes)&1 == 0:
			case r.region == nil: // LDS has the new bytes already
				if r.changed>>p.Lane&1 != 0 {
					return false
				}
			case !known || r.checker.stores.byteAt(r.region, at) != uint8(value>>(8*i)):
				return false
			}
		}
	}
	return true
}

// stored returns what a store puts in one of its pieces, unless it converts its data.
func (a *access) stored(p shader.Piece) (value uint32, known bool) {
	source, bit, ok := a.registerOf(a.in.data, p, 0, a.in.dataShift)
	if !ok || !a.in.isPlain || !source.isVector() {
		return 0, false
	}
	return a.hardware.V[source][p.Lane] >> bit, true
}

// sameCycleStores are those of the present cycle of a timed dispatch, which have yet to reach memory.
type sameCycleStores struct {
	timed  bool
	cycle  sim.Cycles
	pieces []storedPiece
}

type storedPiece struct {
	region       *vm.Region
	offset       uint64
	value, bytes uint32
}

func (s *sameCycleStores) advance(site *probe.Site) {
	if s.timed = site.Timed; s.cycle != site.Cycle || !s.timed {
		s.cycle, s.pieces = site.Cycle, s.pieces[:0]
	}
}

func (s *sameCycleStores) add(a *access) {
	for p := range a.all() {
		if value, known := a.stored(p); known {
			s.pieces = append(s.pieces, storedPiece{a.region, p.Offset, value, uint32(p.Bytes)})
		}
	}
}

// byteAt returns what memory will hold.
func (s *sameCycleStores) byteAt(region *vm.Region, offset uint64) uint8 {
	for _, p := range slices.Backward(s.pieces) {
		if i := offset - p.offset; i < uint64(p.bytes) && p.region == region {
			return uint8(p.value >> (8 * i))
		}
	}
	return region.Data[offset]
}
