package check

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// storedDelta is that of a dword of LDS or scratch memory, into which an uninitialised value was stored.
type storedDelta struct {
	delta  uint32
	effect effect
	origin *origin
}

// followMemory takes deltas from memory to registers or back. It reports whether all the bytes had been written before.
func (c *Checker) followMemory(a *access) (wasDefined bool) {
	s := a.shadow
	wasDefined = s.trusted || a.isDefined() || s.space == inGlobal && a.hostHasWritten()
	beyond := a.End-a.base > s.size
	switch {
	case a.kind == shader.Load && (!wasDefined || beyond) && !a.reported:
		a.loadDeltas()
	case a.kind == shader.Load:
	case a.kind == shader.Atomic && !a.in.overwrites:
		c.updateDeltas(a, wasDefined)
	default:
		if !wasDefined {
			a.define()
		}
		if a.wave.stepping {
			c.storeDeltas(a)
		}
	}
	return wasDefined
}

func (g *granule) missing(b byteSet) uint64 {
	if b.within == allBytes {
		return b.dwords &^ (g.defined[0] & g.defined[1] & g.defined[2] & g.defined[3])
	}
	var missing uint64
	for i, defined := range g.defined {
		if b.within>>i&1 != 0 {
			missing |= b.dwords &^ defined
		}
	}
	return missing
}

func (a *access) isDefined() bool {
	for _, t := range a.touches {
		if a.shadow.granule(t.granule).missing(t.byteSet) != 0 {
			return false
		}
	}
	return true
}

func (a *access) define() {
	for _, t := range a.touches {
		g := a.shadow.granule(t.granule)
		for i := range g.defined {
			g.defined[i] |= t.dwords * uint64(t.within>>i&1)
		}
	}
}

func (s *shadow) isDefined(offset uint64) bool {
	return offset < s.size && (s.trusted || *s.definedWord(offset)>>(offset/dwordBytes%granuleDwords)&1 != 0)
}

func (s *shadow) undefine(offset uint64) {
	*s.definedWord(offset) &^= 1 << (offset / dwordBytes % granuleDwords)
}

func (s *shadow) definedWord(offset uint64) *uint64 {
	return &s.granule(offset / granuleBytes).defined[offset%dwordBytes]
}

// hostHasWritten looks for writes that the checker cannot see: the host's through a large BAR, and other processes'.
// New memory is zero, so any other byte that is not known to be written gives them away. The region is then trusted.
func (a *access) hostHasWritten() bool {
	const pageBytes = pageGranules * granuleBytes
	s, work := a.shadow, a.wave.group.work
	if a.kind == shader.Store {
		return false
	}
	s.trusted = s.region.Shared()
	for _, t := range a.touches {
		s.granule(t.granule)
		index := t.granule / pageGranules
		if p := s.pages[index]; p.scannedBy != work.first {
			p.scannedBy = work.first
			for at := index * pageBytes; at < min((index+1)*pageBytes, s.size) && !s.trusted; at++ {
				s.trusted = s.region.Data[at] != 0 && !s.isDefined(at)
			}
		}
	}
	return s.trusted
}

// plainData reports whether each byte of an element is a byte of a register, and how far up in it the first is.
func (in *inst) plainData() (shift int, plain bool) {
	const highHalf = 2
	narrowScalar := in.Format == isa.SMEM && in.named("byte", "short")
	return when(in.named("d16_hi"), highHalf), !narrowScalar && in.class != transferWrite && !in.named("format", "_tr_", "_block", "src2", "_lds_")
}

// registerOf returns the register, of a list, and the place in it of one of a piece's bytes.
func (a *access) registerOf(list registers, p shader.Piece, i, shift int) (r register, bit int, ok bool) {
	at := a.part*int(a.Size) + int(p.At) + i + shift
	if at/dwordBytes >= len(list) {
		return 0, 0, false
	}
	return list[at/dwordBytes], at % dwordBytes * 8, true
}

func (a *access) loadDeltas() {
	s, u := a.shadow, &a.wave.undefined
	shift, plain := a.in.dataShift, a.in.isPlain
	if !plain {
		return
	}
	var first *origin
	for p := range a.all() {
		for i := range int(p.Bytes) {
			offset := p.Offset - a.base + uint64(i)
			r, bit, ok := a.registerOf(a.in.writes, p, i, shift)
			if !ok || s.isDefined(offset) {
				continue
			}
			stored := s.stored[offset/dwordBytes]
			delta := uint8(stored.delta >> (offset % dwordBytes * 8))
			if delta == 0 {
				if first == nil {
					first = &origin{load: a.in, shadow: shadow{space: s.space, size: s.size, region: s.region}, offset: offset}
				}
				delta, stored = a.poisonAt(offset), storedDelta{origin: first}
			}
			u.add(r, int(p.Lane), uint32(delta)<<bit, stored.origin, stored.effect)
		}
	}
}

// poisonAt returns the delta of an unwritten byte. LDS holds what other workgroups left,
// so there some dwords are zero in the second run, which is the value that kernels most often test for.
func (a *access) poisonAt(offset uint64) uint8 {
	const everyFew = 4
	lds, dword := a.hardware.LDS, offset/dwordBytes
	isThere := a.shadow.space == inLDS && (dword+1)*dwordBytes <= uint64(len(lds))
	if isThere && dword%everyFew == 1 && binary.LittleEndian.Uint32(lds[dword*dwordBytes:]) != 0 {
		return lds[offset]
	}
	return uint8(poison(dword) >> (offset % dwordBytes * 8))
}

// storeDeltas follows a store, whose bytes have been marked as written.
//
// LDS and scratch memory keep the deltas. In global memory the store is a finding, unless it only copies an element
// of which part is set, such as a struct with padding. Those bytes stay unwritten.
func (c *Checker) storeDeltas(a *access) {
	s, w, u := a.shadow, a.wave, &a.wave.undefined
	shift, plain := a.in.dataShift, a.in.isPlain
	source, differs := u.firstDiffering(a.in.data, a.mask)
	if !plain || !differs {
		return
	}
	var partlySet, calculated lanes.Mask
	for p := range a.all() {
		for i := range int(p.Bytes) {
			offset := p.Offset - a.base + uint64(i)
			r, bit, ok := a.registerOf(a.in.data, p, i, shift)
			delta := uint8(u.delta(r, int(p.Lane)) >> bit)
			switch {
			case !ok || delta == 0, w.doubt.lanes>>p.Lane&1 != 0, s.space == inGlobal && u.of(r).onlyPacks(s):
				partlySet |= 1 << p.Lane
			case s.space != inGlobal:
				s.undefine(offset)
				s.keep(offset, delta, storedDelta{effect: u.of(r).effect, origin: u.originOf(r)})
			case u.of(r).effect != moved:
				calculated |= 1 << p.Lane
				source = r
			default:
				s.undefine(offset)
			}
		}
	}
	if wrong := calculated | a.mask&^partlySet; wrong != 0 && s.space == inGlobal && !w.group.work.isBlit {
		c.reportUse(w, a.in, source, wrong, "a stored result")
		a.define()
	}
}

// onlyPacks reports whether a value looks like a struct that was put together with its padding,
// or like a bit field that goes back to where it was read.
func (t *taint) onlyPacks(to *shadow) bool {
	from := t.origin
	return t.effect == rearranged && (from == nil || from.load == nil || from.shadow.space == inScratch || from.shadow.region == to.region)
}

// keep sets the delta of one byte.
func (s *shadow) keep(offset uint64, delta uint8, stored storedDelta) {
	if s.stored == nil {
		s.stored = map[uint64]storedDelta{}
	}
	bit := offset % dwordBytes * 8
	stored.delta = s.stored[offset/dwordBytes].delta&^(0xff<<bit) | uint32(delta)<<bit
	s.stored[offset/dwordBytes] = stored
}

// updateDeltas follows an atomic. In LDS, what was unwritten stays so.
func (c *Checker) updateDeltas(a *access, wasDefined bool) {
	s, w := a.shadow, a.wave
	if s.space != inGlobal {
		if !wasDefined {
			a.loadDeltas()
		}
		return
	}
	if r, differs := w.undefined.firstDiffering(a.in.data, a.mask); differs && w.stepping {
		c.reportUse(w, a.in, r, a.mask, "an atomic's result")
	}
	if wasDefined {
		return
	}
	for p := range a.all() {
		if p.Offset < s.size && !s.isDefined(p.Offset) {
			from := &origin{load: a.in, shadow: shadow{size: s.size, region: s.region}, offset: p.Offset}
			c.reportOrigin(w, a.in, from, 1<<p.Lane, "an atomic's result")
			break
		}
	}
	a.define()
}
