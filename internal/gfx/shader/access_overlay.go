package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// overlay is memory as pending writes will leave it: a hash table of dwords. Unlike a map it is
// emptied for free, and is quick enough to ask once for each lane.
type overlay struct {
	dwords []overlayDword
	count  int
	epoch  uint32 // entries of another are absent
	shift  uint8  // from a hash to an index
}

type overlayDword struct {
	addr            memory.PAddr
	epoch           uint32
	data            uint32
	stored, unknown uint32 // masks of bits; an atomic's result is unknown
}

func (o *overlay) reset() {
	o.count, o.epoch = 0, o.epoch+1
	if o.epoch == 0 {
		clear(o.dwords)
		o.epoch = 1
	}
}

// slot returns a dword's entry, or the absent one where it would go.
func (o *overlay) slot(addr memory.PAddr) *overlayDword {
	for i := int(addr * 0x9e3779b97f4a7c15 >> (o.shift & 63)); ; i++ {
		if d := &o.dwords[i&(len(o.dwords)-1)]; d.epoch != o.epoch || d.addr == addr {
			return d
		}
	}
}

// makeRoom keeps the table sparse, even after one more write whose every dword straddles two.
func (o *overlay) makeRoom() {
	size := 4 * (o.count + 2*4*lanes.Max)
	if size <= len(o.dwords) {
		return
	}
	old, order := o.dwords, bits.Len(uint(size))
	o.dwords, o.shift = make([]overlayDword, 1<<order), uint8(64-order)
	for _, d := range old {
		if d.epoch == o.epoch {
			*o.slot(d.addr) = d
		}
	}
}

// inWholeDwords reports whether a footprint is all aligned dwords in one region.
func (f *footprint) inWholeDwords() bool {
	union := uint32(f.size)
	switch f.shape {
	case block:
		union |= uint32(f.bounds().low)
	case indexed:
		union |= uint32(f.origin()) | f.offsets.Bits | f.step
	default:
		return false
	}
	return union%4 == 0
}

// dwordPart is the bytes that a dword of memory and a dword of a raw register have in common.
type dwordPart struct {
	addr     memory.PAddr
	register *uint32
	mask     uint32 // in memory
	turn     int    // how far left the register's bits rotate to get there
}

// dwordParts calls visit in lane order. It is for any footprint, and slow.
func (f *footprint) dwordParts(raw []lanes.Reg, visit func(dwordPart)) {
	for p := range f.all() {
		addr, register := p.physical, &raw[p.at/4][p.lane]
		mask, turn := (uint64(1)<<(8*p.bytes)-1)<<(addr%4*8), 8*(int(addr%4)-int(p.at%4))
		for addr &^= 3; mask != 0; addr, mask = addr+4, mask>>32 {
			visit(dwordPart{addr, register, uint32(mask), turn})
		}
	}
}

func (o *overlay) add(d *Deferred) {
	o.makeRoom()
	if d.kind == Store && d.inWholeDwords() {
		for m := d.reached; m != 0; m &= m - 1 {
			l := firstLane(m)
			addr := d.run + memory.PAddr(d.offsetOf(l))
			for i := range d.size / 4 {
				*o.slot(addr) = overlayDword{addr, o.epoch, d.raw[i][l], ^uint32(0), 0}
				addr += memory.PAddr(max(d.step, 4))
			}
		}
		o.count += bits.OnesCount64(uint64(d.reached)) * int(d.size/4)
		return
	}
	d.dwordParts(d.raw[:], func(p dwordPart) {
		e := o.slot(p.addr)
		if e.epoch != o.epoch {
			*e = overlayDword{addr: p.addr, epoch: o.epoch}
			o.count++
		}
		if d.kind == Atomic {
			e.unknown |= p.mask
			return
		}
		e.data = e.data&^p.mask | bits.RotateLeft32(*p.register, p.turn)&p.mask
		e.stored, e.unknown = e.stored|p.mask, e.unknown&^p.mask
	})
}

// patch brings what a load has read up to date, and reports whether all its bytes are known.
func (o *overlay) patch(f *footprint, raw []lanes.Reg) bool {
	var unknown uint32
	if f.inWholeDwords() {
		for m := f.reached; m != 0; m &= m - 1 {
			l := firstLane(m)
			addr := f.run + memory.PAddr(f.offsetOf(l))
			for i := range f.size / 4 {
				if e := o.slot(addr); e.epoch == o.epoch {
					raw[i][l], unknown = raw[i][l]&^e.stored|e.data&e.stored, unknown|e.unknown
				}
				addr += memory.PAddr(max(f.step, 4))
			}
		}
		return unknown == 0
	}
	f.dwordParts(raw, func(p dwordPart) {
		if e := o.slot(p.addr); e.epoch == o.epoch {
			mask := bits.RotateLeft32(e.stored&p.mask, -p.turn)
			*p.register, unknown = *p.register&^mask|bits.RotateLeft32(e.data, -p.turn)&mask, unknown|e.unknown&p.mask
		}
	})
	return unknown == 0
}
