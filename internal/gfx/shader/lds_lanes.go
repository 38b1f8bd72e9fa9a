package shader

import (
	"encoding/binary"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// defineLDSLanes adds the DS instructions that do not give each lane an address in LDS.
func defineLDSLanes(t table) {
	t.add(ldsCrossLane(backwardPermute), "ds_bpermute_b32")
	t.add(ldsCrossLane(backwardPermuteOfAll), "ds_bpermute_fi_b32")
	t.add(ldsCrossLane(forwardPermute), "ds_permute_b32")
	t.add(ldsCrossLane(swizzleLanes), "ds_swizzle_b32")
	t.add(ldsCounter(1), "ds_append")
	t.add(ldsCounter(-1), "ds_consume")
	t.add(func(b *binder) {
		b.op.Kind, b.op.Run = LDS, func(w *Wave, _ *Op) { w.Env.LDS.begin(LDSOneWord, 0, 0) }
	}, "ds_nop")
}

// ldsShuffle writes the active lanes of dst, which is none of the wave's registers. Inactive lanes send zero.
type ldsShuffle func(w *Wave, dst *lanes.Reg, exec lanes.Mask)

func ldsCrossLane(prepare func(m *memInst) ldsShuffle) definition {
	return func(b *binder) {
		m := b.memInst(memOperation{kind: Load, size: 4})
		move, sent := prepare(m), uint8(bit(b.in.Data.Present()))
		b.op.Kind, b.op.Run = LDS, func(w *Wave, _ *Op) {
			w.Env.LDS.begin(LDSCrossLane, sent, 1)
			if exec := w.Exec() & m.enabled; exec != 0 {
				results := w.Env.Access.work.results[:]
				move(w, &results[0], exec)
				m.receive(w, results, exec)
			}
		}
	}
}

// activeValues returns a register with its inactive lanes zero.
func activeValues(w *Wave, reg int, exec lanes.Mask) *lanes.Reg {
	if exec == w.Program.allLanes {
		return &w.V[reg]
	}
	values := &w.Env.Access.work.raw[0]
	*values = w.V[reg]
	zeroLanes(values, ^exec)
	return values
}

// permuteReach returns the bits of a lane number that a permute takes from its address.
func (m *memInst) permuteReach() uint32 {
	return uint32(min(m.has.LDS.PermuteLanes, int(m.waveSize)) - 1)
}

func backwardPermute(m *memInst) ldsShuffle {
	reach := m.permuteReach()
	return func(w *Wave, dst *lanes.Reg, exec lanes.Mask) {
		lanes.Pull(dst, activeValues(w, m.data, exec), &w.V[m.addr], uint32(m.offset), reach, exec)
	}
}

// backwardPermuteOfAll reads inactive lanes too.
func backwardPermuteOfAll(m *memInst) ldsShuffle {
	reach := m.permuteReach()
	return func(w *Wave, dst *lanes.Reg, exec lanes.Mask) {
		lanes.Pull(dst, &w.V[m.data], &w.V[m.addr], uint32(m.offset), reach, exec)
	}
}

func forwardPermute(m *memInst) ldsShuffle {
	reach := m.permuteReach()
	return func(w *Wave, dst *lanes.Reg, exec lanes.Mask) {
		*dst = lanes.Reg{}
		addr, data := &w.V[m.addr], &w.V[m.data]
		for ; exec != 0; exec &= exec - 1 {
			l := firstLane(exec)
			dst[((addr[l]+uint32(m.offset))/4&reach|uint32(l)&^reach)&63] = data[l]
		}
	}
}

func swizzleLanes(m *memInst) ldsShuffle {
	addr := new(lanes.Reg)
	for l := range addr {
		addr[l] = 4 * swizzleSource(uint32(m.offset)&0xffff, uint32(l%32))
	}
	return func(w *Wave, dst *lanes.Reg, exec lanes.Mask) {
		lanes.Pull(dst, activeValues(w, m.addr, exec), addr, 0, 31, exec)
	}
}

// swizzleSource returns the lane, of 32, that a lane reads.
func swizzleSource(control, lane uint32) uint32 {
	mask := control & 31
	switch {
	case control >= 0xe000: // for FFTs
		return bits.Reverse32(lane)>>27>>bits.OnesCount32(mask) | lane&mask
	case control >= 0xc000:
		rotation := control >> 5 & 31
		if control>>10&1 != 0 {
			rotation = -rotation
		}
		return lane&mask | (lane+rotation)&31&^mask
	case control >= 0x8000: // within groups of four
		return lane&^3 | control>>(2*(lane&3))&3
	}
	return (lane&mask | control>>5&31) ^ control>>10&31
}

// ldsCounter adds the number of active lanes, times direction, to a dword whose old value they all get.
func ldsCounter(direction int) definition {
	return func(b *binder) {
		m := b.memInst(memOperation{kind: Load, size: 4})
		b.op.Kind, b.op.Run = LDS, func(w *Wave, _ *Op) {
			w.Env.LDS.begin(LDSOneWord, 0, 1)
			var old uint32
			exec := w.Exec() & m.enabled
			if at := int(w.S[M0]&0xffff*bit(m.has.LDS.CounterAtM0)+uint32(m.offset)&0xffff) &^ 3; at+4 <= len(w.LDS) {
				old = binary.LittleEndian.Uint32(w.LDS[at:])
				binary.LittleEndian.PutUint32(w.LDS[at:], old+uint32(direction*bits.OnesCount64(uint64(exec))))
			}
			for ; exec != 0; exec &= exec - 1 {
				w.V[m.dst][firstLane(exec)] = old
			}
		}
	}
}
