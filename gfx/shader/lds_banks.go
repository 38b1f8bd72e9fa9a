package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/gfx/lanes"
)

// ldsBanks is how many dwords LDS moves in a cycle, if each is in another bank.
const ldsBanks = 32

// ldsPattern is how the lanes' addresses lie relative to each other, and what that costs.
// Moving them all by whole dwords only rotates the banks, so a kernel's few patterns are worked out once.
type ldsPattern struct {
	key               ldsKey
	cycles, conflicts uint16
	spread            uint32 // low bits in which the addresses may differ
	lanes.Offsets
}

// ldsKey is all that a pattern's cost depends on, besides its lanes and their distances.
type ldsKey uint32

type ldsPatterns [256]*ldsPattern

// find returns the pattern of addr+offset and its lowest address. If the addresses
// wrap around, that address and the pattern's extent add up to more than 2^32.
func (c *ldsPatterns) find(w *Wave, m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) (*ldsPattern, uint32) {
	key, slot := c.slot(w, m, addr, offset, mask)
	if p := *slot; p != nil && p.key == key && p.Mask == mask && p.Max-p.Min < 1<<31 {
		first := firstLane(mask)
		if by := addr[first] - p.At[first]; lanes.Shifted(addr, &p.At, by, mask) {
			return p, p.Min + by + offset
		}
	}
	p := c.learn(w, m, addr, offset, mask)
	return p, p.Min
}

func (c *ldsPatterns) slot(w *Wave, m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) (ldsKey, **ldsPattern) {
	first := addr[firstLane(mask)]
	top := (bits.Len64(uint64(mask)) - 1) & 63
	last, second := addr[top], addr[firstLane(mask&(mask-1)|1<<top)]
	key := ldsKey(m.size) | ldsKey(m.kind)<<5 | ldsKey((first+offset)&3)<<8 | ldsKey(w.Program.WaveSize)<<10 | ldsKey(m.target)<<20
	hash := (uint64(last-first)<<40 ^ uint64(second-first)<<24 ^ uint64(key) + uint64(mask)*0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15
	return key, &c[hash>>56]
}

// learn works out the pattern of addr+offset.
func (c *ldsPatterns) learn(w *Wave, m *memInst, addr *lanes.Reg, offset uint32, mask lanes.Mask) *ldsPattern {
	key, slot := c.slot(w, m, addr, offset, mask)
	if *slot == nil {
		*slot = new(ldsPattern)
	}
	p := *slot
	p.Scan(addr, offset, mask, uint32(m.size))
	if p.key, p.spread = key, 0; p.Bits&15 != 0 {
		for rest := mask; rest != 0; rest &= rest - 1 {
			p.spread |= p.At[firstLane(rest)] - p.Min
		}
	}
	p.price(m, w.Program.WaveSize)
	return p
}

// price counts cycles. LDS serves as many lanes at a time as have 32 dwords between them, and each
// such phase lasts as long as its busiest bank. Lanes that read or write one dword share its turn; atomics do not.
func (p *ldsPattern) price(m *memInst, waveSize int) {
	width := ldsBanks >> bits.Len(uint(dwordsOf(m.size)-1))
	// Wide reads pair lanes 0-3 with 20-23, 4-7 with 16-19, and so on (Composable Kernel's notes on bank conflicts).
	crossed := width == 8 && m.kind == Load && m.target >= isa.GFX900
	p.cycles = 0
	for first := 0; first < waveSize; first += width {
		phase := lanes.Mask(1<<width-1) << first
		if crossed {
			quad := first % 32 / 8
			phase = (0xf<<(4*quad) | 0xf<<(4*(quad^5))) << (first &^ 31)
		}
		p.cycles += uint16(p.busiestBank(phase&p.Mask, m.kind == Atomic))
	}
	p.conflicts = p.cycles - uint16(waveSize/width)
}

func (p *ldsPattern) busiestBank(phase lanes.Mask, atomic bool) uint8 {
	var turns [ldsBanks]uint8
	// The dwords served so far, as a list for each bank. A lane that is not aligned has one more.
	var latest [ldsBanks]uint8
	var served [2*ldsBanks + 1]struct {
		dword  uint32
		before uint8
	}
	busiest, n := uint8(1), uint8(0)
	for ; phase != 0; phase &= phase - 1 {
		at := p.At[firstLane(phase)]
		for dword, last := at/4, at/4+(at%4+p.Size-1)/4; dword <= last; dword++ {
			bank := dword % ldsBanks
			if !atomic {
				i := latest[bank]
				for i != 0 && served[i].dword != dword {
					i = served[i].before
				}
				if i != 0 {
					continue
				}
				n++
				served[n].dword, served[n].before, latest[bank] = dword, latest[bank], n
			}
			turns[bank]++
			busiest = max(busiest, turns[bank])
		}
	}
	return busiest
}
