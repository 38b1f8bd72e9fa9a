package shader

import (
	"iter"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// shape is how a footprint is described. The simpler, the faster.
type shape uint8

const (
	nowhere shape = iota
	block         // one stretch of memory that is laid out as a register is, from lane first; never an atomic's
	indexed       // an offset for each lane, all in one run of frames
	pieced        // anything else
)

// footprint is the bytes that an access touches. Its methods move them to and from
// "raw" registers, where register i has the i-th dword of each lane's element.
type footprint struct {
	shape   shape
	size    uint8      // of a lane's element
	first   uint8      // block
	step    uint32     // indexed: from one dword of an element to the next if they are swizzled apart; else 0
	reached lanes.Mask // Access.Mask
	// All bytes lie within extent of start, an offset in the region. Not for pieced.
	region        *vm.Region
	start, extent uint64
	run           memory.PAddr // where the region would begin if its frames were all like those at start
	pieces        []piece
	offsets       lanes.Offsets
}

// piece is at most one dword of a lane's element, or the whole of an atomic's.
type piece struct {
	region    *vm.Region
	offset    uint64
	physical  memory.PAddr
	lane      uint8
	at, bytes uint8 // within the element
}

// data returns the piece's bytes in memory, which may lie in the slack past Data's length.
func (p piece) data() []byte { return p.region.Data[p.offset : p.offset+uint64(p.bytes)] }

// in returns the piece's bytes in raw registers.
func (p piece) in(raw []lanes.Reg) []byte {
	return asBytes(raw[p.at/4][p.lane:])[p.at%4:][:p.bytes]
}

// asBytes views dwords as memory; every supported host is little-endian, as the GPU is.
func asBytes(dwords []uint32) []byte { return raw.Bytes(dwords) }

func firstLane(m lanes.Mask) int { return bits.TrailingZeros64(uint64(m)) & (lanes.Max - 1) }

func dwordsOf(bytes uint8) int { return (int(bytes) + 3) / 4 }

func (f *footprint) bytes() []byte { return f.region.Data[f.start : f.start+f.extent] }

// bounds returns a range of physical addresses that holds all of a footprint, which must not be nowhere.
func (f *footprint) bounds() physicalRange {
	if f.shape != pieced {
		low := f.run + memory.PAddr(f.start)
		return physicalRange{low, low + memory.PAddr(f.extent)}
	}
	r := physicalRange{low: ^memory.PAddr(0)}
	for _, p := range f.pieces {
		r = r.with(physicalRange{p.physical, p.physical + memory.PAddr(p.bytes)})
	}
	return r
}

// all yields any shape as pieces of at most a dword, in lane order.
func (f *footprint) all() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if f.shape == pieced {
			for _, p := range f.pieces {
				if p.bytes == 8 { // an atomic's
					p.bytes = 4
					if !yield(p) {
						return
					}
					p.offset += 4
					p.physical += 4
					p.at = 4
				}
				if !yield(p) {
					return
				}
			}
			return
		}
		for m := f.reached; m != 0; m &= m - 1 {
			l := firstLane(m)
			offset := f.offsetOf(l)
			for at := uint8(0); at < f.size; at += 4 {
				if !yield(piece{f.region, offset, f.run + memory.PAddr(offset), uint8(l), at, min(4, f.size-at)}) {
					return
				}
				offset += uint64(max(f.step, 4))
			}
		}
	}
}

// offsetOf returns where in the region a lane's element is, for block and indexed.
func (f *footprint) offsetOf(lane int) uint64 {
	if f.shape == block {
		return f.start + 4*uint64(lane-int(f.first))
	}
	return f.start + uint64(f.offsets.At[lane]-f.offsets.Min)
}

// copyFrom copies only what the shape uses.
func (f *footprint) copyFrom(g *footprint) {
	f.shape = g.shape
	f.size = g.size
	f.first = g.first
	f.step = g.step
	f.reached = g.reached
	f.region = g.region
	f.start = g.start
	f.extent = g.extent
	f.run = g.run
	switch g.shape {
	case indexed:
		f.offsets = g.offsets
	case pieced:
		f.pieces = append(f.pieces[:0], g.pieces...)
	}
}

// forgetFreed drops what lies in regions that have been freed.
func (f *footprint) forgetFreed() {
	if f.shape == pieced {
		kept := f.pieces[:0]
		f.reached = 0
		for _, p := range f.pieces {
			if p.region.Data != nil {
				kept, f.reached = append(kept, p), f.reached|1<<p.lane
			}
		}
		f.pieces = kept
	} else if f.shape != nowhere && f.region.Data == nil {
		f.shape, f.reached = nowhere, 0
	}
}

// read fills the lanes that reach memory, and no others.
func (f *footprint) read(raw []lanes.Reg) {
	switch f.shape {
	case block:
		copy(asBytes(raw[0][f.first:]), f.bytes())
	case indexed:
		if f.step == 0 {
			f.offsets.Gather(raw, f.region.Data[f.start:], int(f.size))
			return
		}
		for i := range int(f.size / 4) {
			f.offsets.Gather(raw[i:], f.bytes()[i*int(f.step):], 4)
		}
	case pieced:
		for i := range dwordsOf(f.size) {
			zeroLanes(&raw[i], f.reached)
		}
		for _, p := range f.pieces {
			copy(p.in(raw), p.data())
		}
	}
}

func (f *footprint) write(raw []lanes.Reg, space *vm.Space) {
	f.move(raw)
	f.wrote(space)
}

// move is write, but wakes nothing that watches the bytes.
func (f *footprint) move(raw []lanes.Reg) {
	switch f.shape {
	case block:
		copy(f.bytes(), asBytes(raw[0][f.first:]))
	case indexed:
		if f.step == 0 {
			f.offsets.Scatter(f.bytes(), raw, int(f.size))
			break
		}
		for i := range int(f.size / 4) {
			f.offsets.Scatter(f.bytes()[i*int(f.step):], raw[i:], 4)
		}
	case pieced:
		for _, p := range f.pieces {
			copy(p.data(), p.in(raw))
		}
	}
}

// update applies an atomic lane by lane. old may be operands.
func (f *footprint) update(old, operands []lanes.Reg, op *atomicOp, mode uint32, space *vm.Space) {
	switch {
	case f.shape == pieced:
		for _, p := range f.pieces {
			op.applyShared(p.data(), old, operands, int(p.lane), mode)
		}
	case f.shape == nowhere:
	case f.region.HostMayWrite():
		for m := f.reached; m != 0; m &= m - 1 {
			l := firstLane(m)
			op.applyShared(f.region.Data[f.offsetOf(l):], old, operands, l, mode)
		}
	default:
		op.applyAll(f.bytes(), &f.offsets, old, operands, mode)
	}
	f.wrote(space)
}

func (f *footprint) wrote(space *vm.Space) {
	switch f.shape {
	case block, indexed:
		space.WaveWrote(f.region.Base+memory.VAddr(f.start), sim.Bytes(f.extent))
	case pieced:
		for _, p := range f.pieces {
			space.WaveWrote(p.region.Base+memory.VAddr(p.offset), sim.Bytes(p.bytes))
		}
	}
}

var zeroReg lanes.Reg

func zeroLanes(r *lanes.Reg, mask lanes.Mask) { lanes.Field{}.Move(r, &zeroReg, mask) }
