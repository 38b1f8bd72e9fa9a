package shader

import (
	"math"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

// bufferDescriptor is a buffer resource, the manuals' V#.
type bufferDescriptor [4]uint32

// Fields of a descriptor's second and fourth dwords.
const (
	bufferCacheBit       = 30
	bufferSwizzleBit     = 31
	bufferFormatShift    = 12
	bufferScaleShift     = 18
	bufferUnitShift      = 19
	bufferWidthShift     = 21
	bufferAddTIDBit      = 23
	bufferOOBSelectShift = 28
)

// ScratchDescriptor returns the buffer resource with which waves reach the scratch memory at base.
func ScratchDescriptor(t isa.Target, waveSize int, base memory.VAddr) [4]uint32 {
	const channels = 4 | 5<<3 | 6<<6 | 7<<9
	flags := uint32(channels | (2+waveSize/64)<<bufferWidthShift | 1<<bufferAddTIDBit)
	layout := t.Features().Buffer
	switch {
	case layout.OOBSelect:
		flags |= 20<<bufferFormatShift | 2<<bufferOOBSelectShift
	case layout.ElementSize:
		flags |= 1 << bufferUnitShift
	}
	swizzled := uint32(1) << bufferSwizzleBit
	if layout.SwizzleField {
		swizzled >>= 1
	}
	return [4]uint32{uint32(base), uint32(base>>32)&0xffff | swizzled, math.MaxUint32, flags}
}

func (m *memInst) descriptor(w *Wave) (d bufferDescriptor) {
	for i := range d {
		d[i] = w.S[(int(m.base.reg)+i)&127] & uint32(m.base.mask)
	}
	return d
}

func (d *bufferDescriptor) base() memory.VAddr {
	return memory.VAddr(d[0]) | memory.VAddr(d[1]&0xffff)<<32
}
func (d *bufferDescriptor) stride() uint32  { return d[1] >> 16 & 0x3fff }
func (d *bufferDescriptor) records() uint32 { return d[2] }
func (d *bufferDescriptor) addTID() bool    { return d[3]>>bufferAddTIDBit&1 != 0 }

// format returns the format field, which is coded as that of an MTBUF instruction is.
func (d *bufferDescriptor) format(has *isa.Features) uint8 {
	field := uint8(d[3]>>bufferFormatShift) & 0x7f
	if bits := has.Buffer.FormatBits; bits != 0 {
		return field & (1<<bits - 1)
	}
	return field>>3 | field&7<<4
}

// scaledStride is the stride of a vector access.
func (d *bufferDescriptor) scaledStride(has *isa.Features) uint64 {
	if has.Buffer.StrideScale {
		return uint64(d.stride()) * [4]uint64{1, 4, 8, 32}[d[3]>>bufferScaleShift&3]
	}
	return uint64(d.stride())
}

// ignoresSwizzle reports whether the descriptor is linear though the manual would swizzle it.
func (d *bufferDescriptor) ignoresSwizzle(has *isa.Features) bool {
	const both = 1<<bufferCacheBit | 1<<bufferSwizzleBit
	return has.Buffer.CacheSwizzleIsLinear && d[1]&both == both && !d.addTID()
}

// swizzle has a unit of 0 for a linear buffer.
func (d *bufferDescriptor) swizzle(has *isa.Features) swizzle {
	s := swizzle{records: 8 << (d[3] >> bufferWidthShift & 3)}
	switch {
	case has.Buffer.SwizzleField:
		s.unit = [4]uint32{0, 4, 8, 16}[d[1]>>30]
	case d[1]>>bufferSwizzleBit == 0, d.ignoresSwizzle(has):
	case !has.Buffer.ElementSize:
		s.unit = 4
	default:
		s.unit = 2 << (d[3] >> bufferUnitShift & 3)
	}
	return s
}

// bufferInst is a MUBUF or MTBUF instruction.
type bufferInst struct {
	*memInst
	offEn, idxEn, addr64 bool
	typed                bool
	typedFormat          uint8
}

func bindBuffer(b *binder, m *memInst) {
	in := b.in
	buffer := &bufferInst{m, in.OffEn, in.IdxEn, in.Addr64, in.Format == isa.MTBUF, in.BufFormat}
	if m.kind == Load && m.packsHalves() && m.components%2 == 1 && m.field.Keep == 0 {
		m.field.Keep = highHalf
	}
	b.op.Kind, b.op.Run = VMEM, buffer.run
}

// bufferBounds is what lies within a buffer. Offsets are limited within a record,
// or within the whole buffer if overall is set.
type bufferBounds struct {
	records, bytes uint64
	overall        bool
	whole          bool // all of a component must be in range, and not only its first byte
}

const unbounded = 1 << 62

func (b *bufferInst) bounds(d *bufferDescriptor, swizzled bool, soffset uint32) bufferBounds {
	records, stride := uint64(d.records()), d.scaledStride(b.has)
	rest := max(records, uint64(soffset)) - uint64(soffset)
	switch {
	case b.has.Buffer.OOBSelect:
		switch mode := d[3] >> bufferOOBSelectShift & 3; {
		case mode == 0, mode == 3 && swizzled && stride != 0:
			return bufferBounds{records: records, bytes: stride, whole: true}
		case mode == 1, mode == 2 && records == 0:
			return bufferBounds{records: records, bytes: unbounded}
		case mode == 3:
			return bufferBounds{records: unbounded, bytes: rest, whole: true}
		}
	case b.addr64, d.addTID() && !b.idxEn:
	case b.has.Buffer.IndexChecks:
		if b.idxEn && stride != 0 {
			return bufferBounds{records: records, bytes: unbounded}
		}
		return bufferBounds{records: unbounded, bytes: records}
	case stride == 0, b.has.Buffer.RecordsInBytes && !swizzled:
		return bufferBounds{records: unbounded, bytes: rest, overall: true}
	case b.idxEn:
		return bufferBounds{records: records, bytes: stride}
	default:
		return bufferBounds{records: records, bytes: unbounded}
	}
	return bufferBounds{records: unbounded, bytes: unbounded}
}

// allowed returns how many of an element's bytes are in range, in whole components of the given size.
func (b bufferBounds) allowed(offset uint64, size, component uint8) uint8 {
	if offset >= b.bytes {
		return 0
	}
	room := b.bytes - offset
	if room >= uint64(size) {
		return size
	}
	if !b.whole {
		room += uint64(component) - 1
	}
	return uint8(room) / component * component
}

func (b *bufferInst) run(w *Wave, _ *Op) {
	a, d := b.beginVector(w), b.descriptor(w)
	format := d.format(b.has)
	bound := format != 0 && (b.has.Buffer.FormatBits != 0 || format&15 != 0) || d.addTID() && !b.typed
	if b.components != 0 {
		a.format = descriptorFormat(b.target, format, d[3])
		if b.typed {
			a.format = instructionFormat(b.target, b.typedFormat)
		}
		a.size = a.format.size()
		a.Bytes, bound = a.size, bound && a.size != 0
	}
	if a.exec == 0 || !bound {
		return
	}
	if d.ignoresSwizzle(b.has) {
		w.Env.Caveat = SwizzleIgnored
	}
	soffset, s := b.soffset.get32(w), d.swizzle(b.has)
	base, bounds := d.base()+memory.VAddr(soffset), b.bounds(&d, s.unit != 0, soffset)
	var swizzled uint32 // what is added to each lane's offset after its range is checked, but before it is swizzled
	if s.unit != 0 && b.has.Buffer.SwizzlesSOffset {
		base, swizzled = d.base(), soffset
	}
	var offsets *lanes.Reg
	if b.offEn && b.idxEn {
		offsets = &w.V[b.addr+1]
	} else if b.offEn {
		offsets = &w.V[b.addr]
	}
	switch {
	case b.idxEn || b.addr64 || bounds.records == 0:
	case d.addTID():
		if s.unit == 4 && int(s.records) >= w.Program.WaveSize && bounds.records == unbounded && bounds.bytes == unbounded {
			a.locatePrivate(w, base, s.records, offsets, uint32(b.offset)+swizzled, a.exec)
			return
		}
	case s.unit == 0 && offsets != nil:
		if b.placeRaw(w, a, base, offsets, bounds) {
			return
		}
	}
	b.locateLanes(w, a, &d, base, offsets, swizzled, bounds)
}

// placeRaw is the usual case, in which each lane has only an offset, and is wholly in range or wholly out.
func (b *bufferInst) placeRaw(w *Wave, a *Access, base memory.VAddr, offsets *lanes.Reg, bounds bufferBounds) bool {
	add := uint32(b.offset)
	if a.placeIndexed(w, base, offsets, add, a.exec, 0) && uint64(a.region.Base-base)+a.start+a.extent <= bounds.bytes {
		return true
	}
	a.shape = nowhere
	a.Mask = 0
	a.reached = 0
	mask := a.exec
	for m := mask; m != 0; m &= m - 1 {
		l := firstLane(m)
		if offset := uint64(offsets[l] + add); offset >= bounds.bytes {
			mask &^= 1 << l
		} else if offset+uint64(a.size) > bounds.bytes {
			return false
		}
	}
	return mask == 0 || a.placeIndexed(w, base, offsets, add, mask, 0)
}

// locateLanes applies the manuals' formulas to each lane.
func (b *bufferInst) locateLanes(w *Wave, a *Access, d *bufferDescriptor, base memory.VAddr, offsets *lanes.Reg, swizzled uint32, bounds bufferBounds) {
	s := d.swizzle(b.has)
	stride := d.scaledStride(b.has)
	component := min(a.size, 4)
	if d.addTID() && b.components == 0 && b.has.Buffer.FormatExtendsStride {
		stride |= uint64(d.format(b.has)&15) << 14
	}
	if b.components != 0 || b.kind == Atomic {
		component = a.size
	}
	var sizes [lanes.Max]uint8
	var whole, partial lanes.Mask
	for mask := a.exec; mask != 0; mask &= mask - 1 {
		l := firstLane(mask)
		index := uint32(0)
		offset := uint32(b.offset)
		start := base
		if b.addr64 {
			start += memory.VAddr(w.V[b.addr][l]) | memory.VAddr(w.V[b.addr+1][l])<<32
		} else if b.idxEn {
			index = w.V[b.addr][l]
		}
		if d.addTID() {
			index += uint32(l)
		}
		if offsets != nil {
			offset += offsets[l]
		}
		checked := uint64(offset)
		if bounds.overall {
			checked += uint64(index) * stride
		}
		sizes[l] = bounds.allowed(checked, a.size, component)
		if sizes[l] == 0 || uint64(index) >= bounds.records {
			continue
		}
		if s.unit != 0 {
			start += memory.VAddr(uint64(index&^(s.records-1))*stride + uint64(index%s.records*s.unit))
			if !a.addSwizzled(w, l, start, s, offset+swizzled, sizes[l]) {
				return
			}
			continue
		}
		a.work.addrs[l] = start + memory.VAddr(uint64(index)*stride) + memory.VAddr(offset)
		if sizes[l] == a.size {
			whole |= 1 << l
		} else {
			partial |= 1 << l
		}
	}
	if partial == 0 {
		a.locateEach(w, whole)
		return
	}
	for mask := whole | partial; mask != 0; mask &= mask - 1 {
		if l := firstLane(mask); !a.addElement(w, l, a.work.addrs[l], sizes[l]) {
			return
		}
	}
}
