package shader

import "github.com/gfxsim/gfxsim/internal/gfx/lanes"

// transposition is how a load deals its items out to other lanes, so that they suit a matrix instruction.
//
// The lanes of a group load a matrix by rows, each with an item for every lane of the group.
// Each lane then receives one column. The zero value is no transposition.
type transposition struct {
	group, bits uint8 // the lanes of a group, and the width of an item
}

// apply transposes registers in place.
func (t transposition) apply(registers []lanes.Reg, waveSize int) {
	var loaded [4]lanes.Reg
	copy(loaded[:], registers)
	group, bits := int(t.group), int(t.bits)
	items := 32 * len(registers) / bits
	lanesPerRow := group / items
	if bits == 16 {
		transposeHalves(registers, &loaded, waveSize, group, lanesPerRow)
		return
	}
	for lane := range waveSize {
		column := lane % group
		from, at := lane-column+column/items, column%items*bits
		low, high := &loaded[at/32], &loaded[(at/32+1)%4]
		var packed uint64
		filled, next := 0, 0
		for range items {
			packed |= join(low[from], high[from]) >> (at % 32) & (1<<bits - 1) << filled
			filled += bits
			if filled >= 32 {
				registers[next][lane] = uint32(packed)
				packed = packed >> 32
				filled = filled - 32
				next = next + 1
			}
			from += lanesPerRow
		}
	}
}

// transposeHalves is a faster apply for 16-bit items. It serves two neighbouring lanes at a time, as they share their sources.
func transposeHalves(registers []lanes.Reg, loaded *[4]lanes.Reg, waveSize, group, lanesPerRow int) {
	n := len(registers)
	for first := 0; first < waveSize; first += group {
		for row := range n {
			to, lane := &registers[row], first
			for from := first + 2*row*lanesPerRow; lane < first+group; from++ {
				for r := range n {
					even, odd := loaded[r%4][from%lanes.Max], loaded[r%4][(from+lanesPerRow)%lanes.Max]
					to[lane%lanes.Max], to[(lane+1)%lanes.Max] = even&lowHalf|odd<<16, even>>16|odd&highHalf
					lane += 2
				}
			}
		}
	}
}
