package shader

import (
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/memory"
)

// alignOffsets makes an instruction ignore the low bits of each offset, if the target does.
func (m *memInst) alignOffsets() {
	if m.has.Memory.AlignsScalarParts {
		ignored := min(m.size, 4) - 1
		m.offset &^= int32(ignored)
		m.soffset.mask &^= uint64(ignored)
	}
}

func bindScalar(b *binder, m *memInst) {
	m.alignOffsets()
	m.linear = true
	b.op.Kind, b.op.Run = SMEM, func(w *Wave, _ *Op) {
		m.locateScalar(w, memory.VAddr(m.base.get64(w))+memory.VAddr(m.offset)+memory.VAddr(m.soffset.get32(w)), m.size)
	}
}

func bindScalarScratch(b *binder, m *memInst) {
	b.op.Kind, b.op.Run = SMEM, func(w *Wave, _ *Op) {
		m.locateScalar(w, memory.VAddr(m.base.get64(w))+memory.VAddr(m.offset)+64*memory.VAddr(m.soffset.get32(w)), m.size)
	}
}

func bindScalarBuffer(b *binder, m *memInst) {
	m.alignOffsets()
	b.op.Kind, b.op.Run = SMEM, func(w *Wave, _ *Op) {
		d := m.descriptor(w)
		offset := uint64(uint32(m.offset)+m.soffset.get32(w)) &^ uint64(min(m.size, 4)-1)
		limit := uint64(d.records())
		if !m.has.Buffer.RecordsInBytes {
			limit *= uint64(max(d.stride(), 1))
		}
		// Each dword that starts within the buffer counts.
		n := uint8(min((max(limit, offset)-offset+3)&^3, uint64(m.size)))
		if m.kind == Atomic && n < m.size {
			n = 0
		}
		m.locateScalar(w, d.base()+memory.VAddr(offset), n)
	}
}

// locateScalar puts the first n bytes of a scalar access at addr. A store or atomic is that of a single lane.
func (m *memInst) locateScalar(w *Wave, addr memory.VAddr, n uint8) {
	a := m.begin(w, m.enabled)
	if m.size < 4 && n != 0 { // it takes the whole dword
		a.lds, n = uint32(addr)&3&^uint32(m.size-1), 4
	}
	addr &^= 3
	if n == 0 || a.exec == 0 {
		return
	}
	a.Bytes = n
	a.size = n
	a.first = 0
	if m.kind != Load {
		a.locateIndexed(w, addr, &zeroReg, 1)
	} else {
		a.placeScalar(w, addr, n)
	}
}

// narrowScalar extends the byte or short at the low end of a dword.
func (m *memInst) narrowScalar(v uint32) uint32 {
	width := 8 * uint32(m.size)
	if m.field.Left == 0 {
		return field(v, 0, width)
	}
	return uint32(field(int32(v), 0, width))
}

func (m *memInst) bindScalarData(b *binder, sent int) {
	m.enabled = 1
	m.dst = int(b.in.Dst.Reg)
	m.data = int(b.in.Data.Reg)
	if m.returns && b.in.Dst.Reg == isa.Null {
		m.enabled, m.dst = 0, 0
	}
	if m.returns && m.dst+m.results > len(Wave{}.S) || m.kind != Load && m.data+sent > len(Wave{}.S) {
		b.refuse("its data runs past the last scalar register")
	}
}
