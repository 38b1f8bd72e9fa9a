package shader

import (
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/memory"
)

func bindGlobal(b *binder, m *memInst) {
	b.op.Kind = VMEM
	b.op.Run = m.global
	m.linear = true
}

func bindFlat(b *binder, m *memInst) {
	b.op.Kind = Flat
	b.op.Run = m.flat
	m.linear = true
}

func bindScratch(b *binder, m *memInst) {
	b.op.Kind, b.op.Run = VMEM, m.scratch
}

func (m *memInst) global(w *Wave, _ *Op) {
	a := m.beginVector(w)
	if a.exec == 0 {
		return
	}
	base, offsets := memory.VAddr(m.base.get64(w))+memory.VAddr(m.offset), &laneDwords
	if !m.addTID {
		offsets = &w.V[m.addr]
		if !m.hasBase {
			high := &w.V[m.addr+1]
			first := high[firstLane(a.exec)]
			if !high.Holds(first, a.exec) {
				m.flatEach(w, a, a.exec, 0)
				return
			}
			base += memory.VAddr(first) << 32
		}
	}
	a.locateIndexed(w, base, offsets, a.exec)
}

const sharedHigh, privateHigh = uint32(memory.SharedAperture >> 32), uint32(memory.PrivateAperture >> 32)

// flat chooses an aperture by the address before the offset is added.
func (m *memInst) flat(w *Wave, _ *Op) {
	a := m.beginVector(w)
	w.Env.LDS.begin(LDSUnused, 0, 0)
	if a.exec == 0 {
		return
	}
	low, high := &w.V[m.addr], &w.V[m.addr+1]
	var shared lanes.Mask
	switch first := high[firstLane(a.exec)]; {
	case !high.Holds(first, a.exec):
		var private lanes.Mask
		for mask := a.exec; mask != 0; mask &= mask - 1 {
			switch l := firstLane(mask); high[l] {
			case sharedHigh:
				shared |= 1 << l
			case privateHigh:
				private |= 1 << l
			}
		}
		m.flatEach(w, a, a.exec&^shared, private)
	case first == sharedHigh:
		shared = a.exec
	case first == privateHigh:
		a.locatePrivate(w, m.scratchBase(w), uint32(w.Program.WaveSize), low, uint32(m.offset), a.exec)
	default:
		a.locateIndexed(w, memory.VAddr(first)<<32+memory.VAddr(m.offset), low, a.exec)
	}
	if shared != 0 && a.exec != 0 { // a fault empties exec
		a.exec &^= shared
		m.flatLDS(w, low, shared)
		if w.Fault != nil {
			a.fail(w, w.Fault)
		}
	}
}

// flatEach locates lanes whose addresses differ in their upper halves. Those in private are in that aperture.
func (m *memInst) flatEach(w *Wave, a *Access, mask, private lanes.Mask) {
	low, high := &w.V[m.addr], &w.V[m.addr+1]
	for l := range low {
		a.work.addrs[l] = memory.VAddr(high[l])<<32 + memory.VAddr(low[l]) + memory.VAddr(m.offset)
	}
	if private == 0 {
		a.locateEach(w, mask)
		return
	}
	base, s := m.scratchBase(w), swizzle{4, uint32(w.Program.WaveSize)}
	for ok := true; ok && mask != 0; mask &= mask - 1 {
		if l := firstLane(mask); private>>l&1 != 0 {
			ok = a.addSwizzled(w, l, base+memory.VAddr(4*l), s, uint32(a.work.addrs[l]), a.size)
		} else {
			ok = a.addElement(w, l, a.work.addrs[l], a.size)
		}
	}
}

func (m *memInst) scratch(w *Wave, _ *Op) {
	a := m.beginVector(w)
	if a.exec == 0 {
		return
	}
	var offsets *lanes.Reg
	if m.hasAddr {
		offsets = &w.V[m.addr]
	}
	add := m.base.get32(w) + uint32(m.offset)
	a.locatePrivate(w, m.scratchBase(w), uint32(w.Program.WaveSize), offsets, add, a.exec)
}

// scratchBase returns where the wave's scratch memory starts.
func (m *memInst) scratchBase(w *Wave) memory.VAddr {
	if m.has.Scratch.Architected || m.has.Scratch.HardwareRegister {
		return w.Scratch
	}
	reg := m.has.Registers.SGPRs
	if m.has.Scratch.Relative {
		// The low half holds a size. The high half counts 256 bytes from a base that only hardware knows.
		return w.Scratch + memory.VAddr(w.S[reg+1]&0xffffff)<<8
	}
	return memory.VAddr(w.S[reg]) | memory.VAddr(w.S[reg+1])<<32
}
