package shader

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
)

// This file shows an access to hooks. Nothing here runs without them.

// Extent says where the elements of an access are, as offsets in one region.
type Extent struct {
	Start, End uint64
	// Offsets is nil if the lanes have consecutive dwords, or the access is scalar.
	Offsets *lanes.Offsets
	Step    uint32 // from one dword of an element to the next, if they are swizzled apart; else 0
	Size    uint8  // of an element
}

// Extent describes the access, unless it reaches nothing or can only be given in pieces.
func (a *Access) Extent(e *Extent) (r *vm.Region, ok bool) {
	*e = Extent{Start: a.start, End: a.start + a.extent, Size: a.size}
	if a.shape == indexed {
		e.Offsets, e.Step = &a.offsets, a.step
	}
	return a.region, a.shape == block || a.shape == indexed
}

// Piece is at most one dword of a lane's element.
type Piece struct {
	Region    *vm.Region
	Offset    uint64
	Lane      uint8
	At, Bytes uint8 // within the element
}

// AppendPieces appends any access, in lane order.
func (a *Access) AppendPieces(list []Piece) []Piece {
	for p := range a.all() {
		list = append(list, Piece{p.region, p.offset, p.lane, p.at, p.bytes})
	}
	return list
}

// Transfer says where a load into LDS puts lane 0's element, how far apart the lanes' are, and how large.
func (a *Access) Transfer() (base, stride uint32, size uint8, mask lanes.Mask) {
	const dword, wide = 4, 16
	if a.size > dword {
		return a.lds, wide, a.size, a.exec
	}
	return a.lds, dword, dword, a.exec
}

// Lost returns the lanes of a global or flat atomic that did nothing, and why.
func (a *Access) Lost() (lanes.Mask, Caveat) {
	switch {
	case !a.inst.linear:
		return 0, NoCaveat
	case a.inst.atomic.reach == reachesL2:
		return a.exec &^ a.reached, LostInFabric
	}
	return a.exec &^ a.reached, LostOnPCIe
}

// Changes returns the lanes in which a store, which has yet to be performed, differs from memory.
func (a *Access) Changes(w *Wave) lanes.Mask {
	if a.inst.scalar {
		return a.reached
	}
	a.read(a.work.results[:])
	return differing(a.work.results[:], a.operands(w), a.size, a.reached)
}

// differing returns the lanes of a mask whose elements differ.
func differing(a, b []lanes.Reg, size uint8, mask lanes.Mask) (differ lanes.Mask) {
	significant := ^uint32(0) >> (32 - 8*min(size, 4))
	for i := 0; i < dwordsOf(size) && differ&mask != mask; i++ {
		differ |= lanes.Differing(&a[i], &b[i], significant, mask)
	}
	return differ
}

// Indexing reports whether M0 offsets the numbers of VGPRs.
func (w *Wave) Indexing() bool { return w.Mode&modeIndexing != 0 }
