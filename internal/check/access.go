package check

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
)

const dwordBytes = 4

// access is the part of an instruction's access, or of a copy's, that falls in one region or in LDS.
type access struct {
	wave     *wave
	hardware *shader.Wave
	in       *inst // nil for a copy
	kind     shader.AccessKind
	part     int // of an LDS instruction with two addresses

	request *shader.Access // nil in LDS
	region  *vm.Region     // nil in LDS
	pattern *shader.LDSPattern
	changed lanes.Mask // the lanes whose store changes LDS
	// The lanes are where Extent says or, if pieces is not empty, where those are.
	shader.Extent
	mask   lanes.Mask
	pieces []shader.Piece
	later  []shader.Piece // in other regions
	unread bool           // nextRegion has yet to return the Extent

	shadow   *shadow
	base     uint64 // where the shadow begins in the region
	touches  []touch
	reported bool // as out of bounds, so that what it loads need not be followed

	storage  []shader.Piece
	transfer lanes.Offsets
}

func (a *access) setGlobal(w *wave, hardware *shader.Wave, request *shader.Access) {
	a.wave, a.hardware, a.in = w, hardware, w.step.last
	a.kind, a.part, a.mask = request.Kind, 0, request.Mask
	a.request, a.pattern = request, nil
	a.pieces, a.later = nil, nil
	a.region, a.unread = request.Extent(&a.Extent)
	if !a.unread && request.Mask != 0 {
		a.storage = request.AppendPieces(a.storage[:0])
		a.later = a.storage
	}
}

// nextRegion moves on to the next part of a global access, and reports whether there is one.
func (a *access) nextRegion() bool {
	if a.unread {
		a.unread = false
		return true
	}
	if len(a.later) == 0 {
		return false
	}
	a.region = a.later[0].Region
	n := slices.IndexFunc(a.later, func(p shader.Piece) bool { return p.Region != a.region })
	if n < 0 {
		n = len(a.later)
	}
	a.pieces, a.later = a.later[:n], a.later[n:]
	a.Start, a.End = a.pieces[0].Offset, 0
	for _, p := range a.pieces {
		a.Start, a.End = min(a.Start, p.Offset), max(a.End, p.Offset+uint64(p.Bytes))
	}
	return true
}

func (a *access) setLDS(w *wave, hardware *shader.Wave, part shader.LDSPart, index int) {
	a.wave, a.hardware, a.in = w, hardware, w.step.last
	a.kind, a.part, a.mask = part.Kind, index, part.Mask
	a.request, a.region, a.pieces = nil, nil, nil
	a.pattern, a.changed = part.LDSPattern, part.Changed
	a.Extent = shader.Extent{Start: uint64(part.Low), End: uint64(part.Low) + part.Extent(), Size: uint8(part.Size), Offsets: &part.Offsets}
}

// setTransfer turns a load into LDS into the write that it makes there.
func (a *access) setTransfer(request *shader.Access) {
	var offsets lanes.Reg
	base, stride, size, mask := request.Transfer()
	for l := range offsets {
		offsets[l] = stride * uint32(l)
	}
	a.kind, a.mask, a.changed = shader.Store, mask, mask
	a.request, a.region, a.pieces = nil, nil, nil
	if mask != 0 {
		o := &a.transfer
		o.Scan(&offsets, base, mask, uint32(size))
		a.Extent = shader.Extent{Start: uint64(o.Min), End: uint64(o.Min) + o.Extent(), Size: size, Offsets: o}
	}
}

// within works out what the access touches in a shadow that begins at an offset.
func (a *access) within(s *shadow, base uint64) {
	a.shadow, a.base, a.reported = s, base, false
	a.findTouches(a.mask)
}

func lowestLane(m lanes.Mask) int { return bits.TrailingZeros64(uint64(m)) % lanes.Max }

// startOf returns where a lane's element is, unless the access is in pieces.
func (a *access) startOf(lane int) uint64 {
	if a.Offsets == nil {
		return a.Start + dwordBytes*uint64(lane-lowestLane(a.mask))
	}
	return a.Start + uint64(a.Offsets.At[lane]-a.Offsets.Min)
}

// all yields the access in pieces of at most a dword.
func (a *access) all() iter.Seq[shader.Piece] {
	if a.pieces != nil {
		return slices.Values(a.pieces)
	}
	return func(yield func(shader.Piece) bool) {
		for m := a.mask; m != 0; m &= m - 1 {
			lane := lowestLane(m)
			offset := a.startOf(lane)
			for at := uint8(0); at < a.Size; at += dwordBytes {
				if !yield(shader.Piece{Offset: offset, Lane: uint8(lane), At: at, Bytes: min(dwordBytes, a.Size-at)}) {
					return
				}
				offset += uint64(max(a.Step, dwordBytes))
			}
		}
	}
}

// laneAt returns a lane that touches a byte of the shadow.
func (a *access) laneAt(offset uint64) lanes.Mask {
	for p := range a.all() {
		if offset+a.base-p.Offset < uint64(p.Bytes) {
			return 1 << p.Lane
		}
	}
	return a.mask
}

// changes returns the lanes whose store changes memory.
func (a *access) changes() lanes.Mask {
	if a.request != nil {
		return a.request.Changes(a.hardware)
	}
	return a.changed
}

// verbOf says what an access does, as in "it reads".
func verbOf(kind shader.AccessKind) string {
	return [...]string{shader.Load: "reads", shader.Store: "writes", shader.Atomic: "updates"}[kind]
}

// describe names a byte of the shadow's memory.
func (s *shadow) describe(offset uint64) string {
	switch s.space {
	case inLDS:
		return fmt.Sprintf("byte %d of LDS", offset)
	case inScratch:
		return "scratch memory"
	}
	return fmt.Sprintf("byte %d of the %d-byte allocation at %v", offset, s.size, s.region.Base)
}
