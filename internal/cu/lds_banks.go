package cu

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
)

// maxBanks bounds the LDS banks of all targets, which are a power of two.
const maxBanks = 64

// fewestBanks serve one lane of the widest access at once.
const fewestBanks = 4

// ldsBanks is how LDS serves a wave's lanes.
//
// It takes them in phases, each of as many lanes as have a dword for every bank between them.
// A phase lasts as long as its busiest bank. Lanes that read or write one dword share its turn; atomics do not.
type ldsBanks struct {
	count int
	// crossedReads says that a 16-byte read serves lanes 0-3 with 20-23, 4-7 with 16-19, and so on.
	// Composable Kernel's notes on bank conflicts describe it.
	crossedReads bool
	// forReads is how many banks serve reads of 4, 8 and 16 bytes, if they have more.
	forReads int
}

// newLDSBanks returns a target's banks, or so many if that is not 0. Those serve reads and writes alike.
func newLDSBanks(has *isa.Features, count int) ldsBanks {
	const fewestCrossed = 32 // with fewer, a phase of 16-byte reads is a single quad or less
	if count == 0 {
		return ldsBanks{count: has.LDS.Banks, crossedReads: has.LDS.CrossedReads, forReads: has.LDS.ReadBanks}
	}
	return ldsBanks{count: count, crossedReads: has.LDS.CrossedReads && count >= fewestCrossed}
}

// serving returns the banks as they are for a pattern.
func (b ldsBanks) serving(p *shader.LDSPattern) ldsBanks {
	if p.Kind == shader.Load && p.Size >= 4 && p.Size != 12 {
		b.count = max(b.count, b.forReads)
	}
	return b
}

// cycles returns how long an access keeps the banks busy, and how much of that is due to conflicts.
func (b ldsBanks) cycles(a *shader.LDSAccess, waveSize int) (busy, conflicts int) {
	switch a.Form {
	case shader.LDSOneWord:
		return 1, 0
	case shader.LDSCrossLane:
		return max(waveSize/b.count, 1), 0
	}
	for _, part := range a.Parts() {
		p := part.LDSPattern
		b := b.serving(p)
		phases := b.phases(p, waveSize)
		if part.Outside == p.Mask {
			busy += phases
			continue
		}
		if p.Memo == 0 {
			p.Memo = uint16(b.patternCycles(p, waveSize))
		}
		busy += int(p.Memo)
		conflicts += int(p.Memo) - phases
	}
	return busy, conflicts
}

// phases returns in how many phases a wave is served.
func (b ldsBanks) phases(p *shader.LDSPattern, waveSize int) int {
	return max(waveSize<<elementShift(p)/4>>bits.TrailingZeros(uint(b.count)), 1)
}

// elementShift returns the log2 of the bytes that a lane takes in the banks: 4, 8 or 16.
func elementShift(p *shader.LDSPattern) int { return bits.Len32((p.Size - 1) | 3) }

// patternCycles sums the phases of one address for each lane.
func (b ldsBanks) patternCycles(p *shader.LDSPattern, waveSize int) (cycles int) {
	width := 4 * b.count >> elementShift(p)
	crossed := b.crossedReads && p.Size > 8 && p.Kind == shader.Load
	atomic := p.Kind == shader.Atomic
	misalignment := p.Bits & (1<<bits.Len32(p.Size-1) - 1)
	for first := 0; first < waveSize; first += width {
		phase := lanes.Mask(1<<width-1) << first
		if crossed {
			phase = crossedPhase(first, width)
		}
		phase &= p.Mask
		if misalignment == 0 || atomic {
			cycles += int(busiestAlignedBank(p, phase, uint32(b.count), elementShift(p), atomic))
		} else {
			cycles += int(busiestBank(p, phase, uint32(b.count)))
		}
	}
	return cycles
}

// crossedPhase returns the lanes that a crossed read serves in place of the 8 or 16 from first.
func crossedPhase(first, width int) lanes.Mask {
	if width == 16 { // the first and the last phase of 8 lanes, and then those between
		half, step := first&^31, first%32/2
		return crossedPhase(half+step, 8) | crossedPhase(half+24-step, 8)
	}
	const quad, partner = 0xf, 5 // quad 0 goes with quad 5, and 1 with 4
	half, index := first&^31, first%32/8
	return (quad<<(4*index) | quad<<(4*(index^partner))) << half
}

func lowestLane(m lanes.Mask) int { return bits.TrailingZeros64(uint64(m)) % lanes.Max }

// bankTurns counts the different words that each bank must serve.
type bankTurns struct {
	count, latest [maxBanks]uint8
	// The words so far, as a list for each bank. A lane that is not aligned has one more.
	words  [128]uint32
	before [128]uint8
	n      uint8
}

func (t *bankTurns) add(word, banks uint32) {
	bank := word & (banks - 1) % maxBanks
	for i := t.latest[bank]; i != 0; i = t.before[i&127] {
		if t.words[i&127] == word {
			return
		}
	}
	t.n++
	t.words[t.n&127] = word
	t.before[t.n&127] = t.latest[bank]
	t.latest[bank] = t.n
	t.count[bank]++
}

// busiestAlignedBank is busiestBank for aligned elements of 1<<shift bytes, whose banks all take their turns together.
func busiestAlignedBank(p *shader.LDSPattern, phase lanes.Mask, banks uint32, shift int, atomic bool) uint8 {
	var count [maxBanks]uint8
	var rows [maxBanks]uint64 // those served in each bank, modulo 64
	var repeated uint64
	busiest, rowShift := uint8(1), bits.TrailingZeros32(4*banks)&31
	for rest := phase; rest != 0; rest &= rest - 1 {
		at := p.At[lowestLane(rest)] >> (shift & 31) << (shift & 31)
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
		return busiestBank(p, phase, banks)
	}
	return busiest
}

// busiestBank returns the cycles that a phase of a read or write takes.
func busiestBank(p *shader.LDSPattern, phase lanes.Mask, banks uint32) uint8 {
	var turns bankTurns
	for ; phase != 0; phase &= phase - 1 {
		at := p.At[lowestLane(phase)]
		for dword, last := at/4, at/4+(at%4+p.Size-1)/4; dword <= last; dword++ {
			turns.add(dword, banks)
		}
	}
	return max(slices.Max(turns.count[:]), 1)
}
