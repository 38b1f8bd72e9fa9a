package shader

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
)

// TagBanks is how many lines a vector L1 looks up at once, if they differ in their numbers' low bits.
const TagBanks = 4

// Banks describes how a vector L1 takes an instruction's lanes. Its sizes are powers of two.
type Banks struct {
	Pass      int    // lanes whose addresses are compared with each other, 4 to 32
	Width     uint32 // bytes across the data banks, at most 128
	LineShift uint8
	// Scattered is the least time for a pass whose dwords are not adjacent, in quarters of a cycle.
	Scattered int
}

// Cycles returns how long an access takes for its passes, or 0 if it is
// coalesced: dwords that in each pass are one, or adjacent and aligned.
func (b Banks) Cycles(a *Access) int {
	starts := lanes.Mask(^uint64(0) / (1<<b.Pass - 1))
	ends := starts << (b.Pass - 1)
	passes := bits.OnesCount64(uint64((a.Mask&^ends + ^ends | a.Mask) & ends))
	if a.shape == block {
		if (a.start-4*uint64(a.first))%16 == 0 {
			return 0
		}
		return passes
	}
	if a.shape != indexed || a.step != 0 {
		return passes
	}
	o, origin := &a.offsets, uint32(a.origin())
	heads := o.Heads()
	broken := heads &^ starts & (a.Mask << 1)
	if broken != 0 {
		return b.conflicts(o, origin, broken)
	}
	if o.Size > 4 {
		return passes
	}
	for rest := heads & (o.Next >> 1); rest != 0; rest &= rest - 1 {
		if lane := firstLane(rest); (origin+o.At[lane]-4*uint32(lane))%16 != 0 {
			return passes
		}
	}
	return 0
}

// conflicts sums the time of the passes, each of which lasts as long as its busiest tag or data bank.
func (b Banks) conflicts(o *lanes.Offsets, origin uint32, broken lanes.Mask) int {
	span, least := b.Width, 4
	if o.Size <= 4 { // they return through as many banks as a pass has lanes
		span, least = min(span, 4*uint32(b.Pass)), b.Scattered
	}
	const dataBanks = 32
	var last [dataBanks + TagBanks]uint32
	quarters, own := 0, o.Mask&^o.Same
	for pass := lanes.Mask(1)<<b.Pass - 1; pass != 0; pass <<= b.Pass {
		if pass&broken == 0 {
			if pass&o.Mask != 0 {
				quarters += 4
			}
			continue
		}
		var load [dataBanks + TagBanks]uint8
		var most uint8
		for rest := pass & own; rest != 0; rest &= rest - 1 {
			at := origin + o.At[firstLane(rest)]
			if bank := at & (span - 1) / 4 % dataBanks; load[bank] == 0 || last[bank] != at/4 {
				load[bank]++
				last[bank], most = at/4, max(most, load[bank])
			}
			line := at >> (b.LineShift & 31)
			if bank := dataBanks + line%TagBanks; load[bank] == 0 || last[bank] != line {
				load[bank]++
				last[bank], most = line, max(most, load[bank])
			}
		}
		quarters += max(4*int(most), least)
	}
	return (quarters + 3) / 4
}
