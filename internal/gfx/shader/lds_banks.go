package shader

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// maxBanks bounds the LDS banks of all targets, which are a power of two.
const maxBanks = 64

// ldsPattern is how the lanes' addresses lie relative to each other, and what that costs.
// Moving them all by whole dwords only rotates the banks, so a kernel's few patterns are worked out once.
type ldsPattern struct {
	key               ldsKey
	cycles, conflicts uint16
	first             uint32 // the first lane's offset
	spread            uint32 // bits of memInst.alignment in which the addresses differ
	lanes.Offsets
}

// ldsKey is all that a pattern's cost depends on, besides its lanes and their distances.
type ldsKey uint32

func newLDSKey(b *binder, operation memOperation) ldsKey {
	return ldsKey(operation.size)<<2 | ldsKey(operation.kind)<<10 | ldsKey(b.WaveSize)<<14 | ldsKey(b.Target)<<22
}

type ldsPatterns struct {
	byHash [256]*ldsPattern
	recent [256]*ldsPattern // by memInst.slot
}

// find returns the pattern of addr+offset and its lowest address. If the addresses
// wrap around, that address and the pattern's extent add up to more than 2^32.
func (c *ldsPatterns) find(m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) (*ldsPattern, uint32) {
	first := addr[firstLane(mask)]
	key := m.ldsKey | ldsKey(first+offset)&3
	p := c.recent[m.slot]
	if p == nil || p.key != key || p.Mask != mask || !lanes.Shifted(addr, &p.At, first-p.first, mask) {
		if p = *c.slot(key, addr, mask); p == nil || p.key != key || p.Mask != mask || !lanes.Shifted(addr, &p.At, first-p.first, mask) {
			p = c.learn(m, addr, offset, mask)
		}
		c.recent[m.slot] = p
	}
	return p, p.Min + first - p.first + offset
}

func (c *ldsPatterns) slot(key ldsKey, addr *lanes.Reg, mask lanes.Mask) **ldsPattern {
	top := (bits.Len64(uint64(mask)) - 1) & 63
	first, second, last := addr[firstLane(mask)], addr[firstLane(mask&(mask-1)|1<<top)], addr[top]
	hash := uint64(last-first)<<44 ^ uint64(second-first)<<28 ^ uint64(key) + uint64(mask)*0x2545f4914f6cdd1d
	return &c.byHash[hash*0x9e3779b97f4a7c15>>56]
}

// learn works out the pattern of addr+offset.
func (c *ldsPatterns) learn(m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) *ldsPattern {
	first := addr[firstLane(mask)] + offset
	key := m.ldsKey | ldsKey(first&3)
	slot := c.slot(key, addr, mask)
	if *slot == nil {
		*slot = new(ldsPattern)
	}
	p := *slot
	p.Scan(addr, offset, mask, uint32(m.size))
	if p.key, p.first = key, first; p.Max-p.Min >= 1<<31 {
		p.key = 0 // moved elsewhere, the lanes might not be in this order
	}
	if p.spread = 0; p.Bits&m.alignment() != 0 {
		for rest := mask; rest != 0; rest &= rest - 1 {
			p.spread |= p.At[firstLane(rest)] - p.Min
		}
	}
	p.price(m)
	return p
}

// alignment returns the bits that are zero in a naturally aligned LDS address.
func (m *memInst) alignment() uint32 { return 1<<bits.Len8(m.size-1) - 1 }

// price counts cycles. LDS serves as many lanes at a time as have a dword for each bank between them, and each
// such phase lasts as long as its busiest bank. Lanes that read or write one dword share its turn; atomics do not.
func (p *ldsPattern) price(m *memInst) {
	banks := m.has.LDS.Banks
	waveSize, width := int(m.waveSize), banks>>bits.Len(uint(dwordsOf(m.size)-1))
	// Wide reads pair lanes 0-3 with 20-23, 4-7 with 16-19, and so on (Composable Kernel's notes on bank conflicts).
	crossed := width == 8 && m.kind == Load && m.has.LDS.CrossedReads
	aligned, shift := p.Bits&m.alignment() == 0 || m.kind == Atomic, bits.Len32(m.alignment()|3)
	p.cycles = 0
	for first := 0; first < waveSize; first += width {
		phase := lanes.Mask(1<<width-1) << first
		if crossed {
			quad := first % 32 / 8
			phase = (0xf<<(4*quad) | 0xf<<(4*(quad^5))) << (first &^ 31)
		}
		if phase &= p.Mask; aligned {
			p.cycles += uint16(p.busiestGroup(phase, uint32(banks), shift, m.kind == Atomic))
		} else {
			p.cycles += uint16(p.busiestBank(phase, uint32(banks)))
		}
	}
	p.conflicts = p.cycles - uint16(waveSize/width)
}

// ldsTurns counts the different words that each bank must serve.
type ldsTurns struct {
	count, latest [maxBanks]uint8
	// The words so far, as a list for each bank. A lane that is not aligned has one more.
	words  [128]uint32
	before [128]uint8
	n      uint8
}

func (t *ldsTurns) add(word, banks uint32) {
	bank := word & (banks - 1) % maxBanks
	for i := t.latest[bank]; i != 0; i = t.before[i&127] {
		if t.words[i&127] == word {
			return
		}
	}
	t.n++
	t.words[t.n&127], t.before[t.n&127], t.latest[bank] = word, t.latest[bank], t.n
	t.count[bank]++
}

// busiestGroup is busiestBank for aligned elements of 1<<shift bytes, whose banks all take their turns together.
func (p *ldsPattern) busiestGroup(phase lanes.Mask, banks uint32, shift int, atomic bool) uint8 {
	var count [maxBanks]uint8
	var rows [maxBanks]uint64 // those served in each bank, modulo 64
	var repeated uint64
	busiest, rowShift := uint8(1), bits.TrailingZeros32(4*banks)&31
	for rest := phase; rest != 0; rest &= rest - 1 {
		at := p.At[firstLane(rest)] >> (shift & 31) << (shift & 31)
		bank, row := at/4&(banks-1)%maxBanks, at>>rowShift%64
		seen := rows[bank] >> row & 1
		if atomic {
			seen = 0
		}
		rows[bank] |= 1 << row
		count[bank] += uint8(seen ^ 1)
		busiest, repeated = max(busiest, count[bank]), repeated|seen
	}
	if repeated != 0 && p.Max>>rowShift-p.Min>>rowShift >= 64 {
		return p.busiestBank(phase, banks)
	}
	return busiest
}

// busiestBank returns the cycles that a phase of a read or write takes.
func (p *ldsPattern) busiestBank(phase lanes.Mask, banks uint32) uint8 {
	var turns ldsTurns
	for ; phase != 0; phase &= phase - 1 {
		at := p.At[firstLane(phase)]
		for dword, last := at/4, at/4+(at%4+p.Size-1)/4; dword <= last; dword++ {
			turns.add(dword, banks)
		}
	}
	return max(slices.Max(turns.count[:]), 1)
}
