package shader

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// operands returns what a store or atomic sends, as raw registers.
func (a *Access) operands(w *Wave) []lanes.Reg {
	m, raw := a.inst, a.work.raw[:]
	n := dwordsOf(a.size)
	if m.kind == Atomic {
		n *= int(m.atomic.operands)
	}
	switch {
	case a.shape == nowhere:
	case m.scalar:
		for i := range n {
			raw[i][0] = w.S[m.data+i]
		}
	case m.viaLDS:
		for mask := a.reached; mask != 0; mask &= mask - 1 {
			l := firstLane(mask)
			raw[0][l] = 0
			if word := a.ldsWord(w, l); word != nil {
				raw[0][l] = binary.LittleEndian.Uint32(word)
			}
		}
	case m.components != 0:
		a.format.encode(raw, m, w.V[m.data:], a.reached)
	default:
		return m.sent(w, m.data, n, raw, a.reached)
	}
	return raw[:n]
}

// sent returns n registers of data with their field at the low end, using spare if they must be moved for that.
func (m *memInst) sent(w *Wave, reg, n int, spare []lanes.Reg, mask lanes.Mask) []lanes.Reg {
	if m.field.Right == 0 {
		return w.V[reg:][:n]
	}
	m.field.Move(&spare[0], &w.V[reg], mask)
	return spare[:1]
}

// deliver writes what memory returned to where the instruction wants it. It may change raw.
func (r *request) deliver(w *Wave, raw []lanes.Reg) {
	m := r.inst
	if r.exec == 0 {
		return
	}
	if m.scalar && m.kind == Load {
		n := 0
		if r.shape == block {
			n = copy(w.S[m.dst:], raw[0][:r.size/4])
		}
		clear(w.S[m.dst+n : m.dst+m.results])
		if m.size < 4 {
			w.S[m.dst] = m.narrowScalar(w.S[m.dst] >> (8 * r.lds))
		}
		return
	}
	zeroMissing(raw[:dwordsOf(r.size)], r.exec&^r.reached)
	switch {
	case m.scalar:
		for i := range m.results {
			w.S[m.dst+i] = raw[i][0]
		}
		return
	case m.components != 0:
		r.format.decode(raw, m, r.exec)
	}
	switch {
	case !m.viaLDS:
		m.receive(w, raw, r.exec)
	case m.results == 1:
		r.deliverToLDS(w, &raw[0])
	default:
		r.deliverWideToLDS(w, raw)
	}
}

func zeroMissing(raw []lanes.Reg, missing lanes.Mask) {
	if missing != 0 {
		for i := range raw {
			zeroLanes(&raw[i], missing)
		}
	}
}

// receive writes an instruction's results to its VGPRs.
func (m *memInst) receive(w *Wave, raw []lanes.Reg, mask lanes.Mask) {
	if m.transposed.group != 0 {
		m.transposed.apply(raw[:dwordsOf(m.size)], int(m.waveSize))
		if m.results < dwordsOf(m.size) { // the upper 32 lanes take the second half of the registers
			for i := range m.results {
				copy(raw[i][32:], raw[m.results+i][:32])
			}
			mask |= mask << 32
		}
	}
	last := m.results - 1
	for i := range last {
		lanes.Field{}.Move(&w.V[m.dst+i], &raw[i], mask)
	}
	m.field.Move(&w.V[m.dst+last], &raw[last], mask)
}

func (r *request) deliverToLDS(w *Wave, values *lanes.Reg) {
	r.inst.field.Move(values, values, r.exec)
	if n := w.Program.WaveSize; r.exec == w.Program.allLanes && uint64(r.lds)+4*uint64(n) <= uint64(len(w.LDS)) {
		copy(w.LDS[r.lds:], asBytes(values[:n]))
		return
	}
	for mask := r.exec; mask != 0; mask &= mask - 1 {
		l := firstLane(mask)
		if word := r.ldsWord(w, l); word != nil {
			binary.LittleEndian.PutUint32(word, values[l])
		}
	}
}

// deliverWideToLDS gives each lane 16 bytes of LDS, even if it loaded only 12.
func (r *request) deliverWideToLDS(w *Wave, raw []lanes.Reg) {
	const stride = 16
	size := uint64(r.inst.size)
	for mask := r.exec; mask != 0; mask &= mask - 1 {
		l := firstLane(mask)
		at := uint64(r.lds) + stride*uint64(l)
		if at+size > uint64(len(w.LDS)) {
			return
		}
		to := w.LDS[at:]
		binary.LittleEndian.PutUint64(to, join(raw[0][l], raw[1][l]))
		if size == stride {
			binary.LittleEndian.PutUint64(to[8:], join(raw[2][l], raw[3][l]))
		} else {
			binary.LittleEndian.PutUint32(to[8:], raw[2][l])
		}
	}
}

// ldsWord returns a lane's dword in a transfer between memory and LDS, or nil if that is out of range.
func (r *request) ldsWord(w *Wave, lane int) []byte {
	if at := uint64(r.lds + 4*uint32(lane)); at+4 <= uint64(len(w.LDS)) {
		return w.LDS[at:]
	}
	return nil
}
