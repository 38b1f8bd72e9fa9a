package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// LDSAccess is what an instruction did in LDS, for a compute unit to time.
type LDSAccess struct {
	Form    LDSForm
	In, Out uint8 // dwords that each lane sends as data, and receives
	// Compares asks for LDSPart.Changed.
	Compares bool
	count    uint8
	parts    [2]LDSPart
}

// LDSForm says how an instruction used LDS.
type LDSForm uint8

// The forms.
const (
	LDSUnused    LDSForm = iota // a flat instruction had no lane in the aperture
	LDSOneWord                  // it touched one word for the whole wave, or none
	LDSCrossLane                // it moved a dword between the lanes, and touched no memory
	LDSAddressed                // each lane had an address of its own, in each part
)

// LDSPart is one address for each lane. An instruction such as ds_read2 has two.
// A lane of the pattern is at Low + At[lane] - Min.
type LDSPart struct {
	*LDSPattern
	Low uint32
	// Outside is the lanes that were out of range. The pattern lacks them, unless they are all that it has.
	Outside lanes.Mask
	// For hooks: the address of the first of Outside, and the lanes whose store changed LDS.
	OutsideAt uint32
	Changed   lanes.Mask
}

// Parts returns the addresses of an LDSAddressed access. They last until the next instruction runs.
func (a *LDSAccess) Parts() []LDSPart { return a.parts[:a.count] }

func (a *LDSAccess) begin(form LDSForm, in, out uint8) {
	a.Form = form
	a.In = in
	a.Out = out
	a.count = 0
}

func (a *LDSAccess) add(part LDSPart) {
	a.Form = LDSAddressed
	a.parts[a.count%2] = part
	a.count++
}

// LDSPattern is how the lanes' addresses lie relative to each other. Moving them all by
// whole dwords changes little, so a kernel's few patterns are worked out once.
type LDSPattern struct {
	Kind AccessKind
	// Memo is for the compute unit to remember something of the pattern. It is 0 in a new one.
	Memo uint16
	// Dwords is the same for hooks. It is empty in a new one.
	Dwords []uint64

	key    ldsKey
	first  uint32 // the first lane's offset
	spread uint32 // bits of memInst.alignment in which the addresses differ
	lanes.Offsets
}

// ldsKey is all that tells patterns apart, besides their lanes and distances.
type ldsKey uint32

func newLDSKey(b *binder, operation memOperation) ldsKey {
	return ldsKey(operation.size)<<2 | ldsKey(operation.kind)<<10 | ldsKey(b.WaveSize)<<14 | ldsKey(b.Target)<<22
}

type ldsPatterns struct {
	byHash [256]*LDSPattern
	recent [256]*LDSPattern // by memInst.slot
	inUse  *LDSPattern      // that of the instruction's first part, which its second must not overwrite
}

// find returns the pattern of addr+offset and its lowest address. If the addresses
// wrap around, that address and the pattern's extent add up to more than 2^32.
func (c *ldsPatterns) find(m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) (*LDSPattern, uint32) {
	first := addr[firstLane(mask)]
	key := m.ldsKey | ldsKey(first+offset)&3
	p := c.recent[m.slot]
	if p == nil || p.key != key || p.Mask != mask || !lanes.Shifted(addr, &p.At, first-p.first, mask) {
		p = *c.slot(key, addr, mask)
		if p == nil || p.key != key || p.Mask != mask || !lanes.Shifted(addr, &p.At, first-p.first, mask) {
			p = c.learn(m, addr, offset, mask)
		}
		c.recent[m.slot] = p
	}
	return p, p.Min + first - p.first + offset
}

func (c *ldsPatterns) slot(key ldsKey, addr *lanes.Reg, mask lanes.Mask) **LDSPattern {
	top := (bits.Len64(uint64(mask)) - 1) & 63
	first := addr[firstLane(mask)]
	second := addr[firstLane(mask&(mask-1)|1<<top)]
	last := addr[top]
	hash := uint64(last-first)<<44 ^ uint64(second-first)<<28 ^ uint64(key) + uint64(mask)*0x2545f4914f6cdd1d
	return &c.byHash[hash*0x9e3779b97f4a7c15>>56]
}

// learn works out the pattern of addr+offset.
func (c *ldsPatterns) learn(m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) *LDSPattern {
	first := addr[firstLane(mask)] + offset
	key := m.ldsKey | ldsKey(first&3)
	slot := c.slot(key, addr, mask)
	if *slot == nil || *slot == c.inUse {
		*slot = new(LDSPattern)
	}
	p := *slot
	p.Scan(addr, offset, mask, uint32(m.size))
	p.key, p.first = key, first
	if p.Max-p.Min >= 1<<31 {
		p.key = 0 // moved elsewhere, the lanes might not be in this order
	}
	p.spread = 0
	if p.Bits&m.alignment() != 0 {
		for rest := mask; rest != 0; rest &= rest - 1 {
			p.spread |= p.At[firstLane(rest)] - p.Min
		}
	}
	p.Kind, p.Memo = m.kind, 0
	p.Dwords = p.Dwords[:0]
	return p
}

// alignment returns the bits that are zero in a naturally aligned LDS address.
func (m *memInst) alignment() uint32 { return 1<<bits.Len8(m.size-1) - 1 }
