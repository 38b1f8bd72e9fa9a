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
	Coalesced int    // lanes that are handled together if the access is coalesced
	Width     uint32 // bytes across the data banks, at most 128
	LineShift uint8
	// Scattered is the least time for a pass whose dwords are not adjacent, in quarters of a cycle.
	Scattered int
}

// groupsWithLanes counts the groups of n lanes, a power of two, in which any is in the mask.
func groupsWithLanes(mask lanes.Mask, n int) int {
	ends := firstOfEach(n) << (n - 1)
	return bits.OnesCount64(uint64((mask&^ends + ^ends | mask) & ends))
}

// firstOfEach returns the first lane of each group of n.
func firstOfEach(n int) lanes.Mask {
	mask := lanes.Mask(1)
	for ; n < lanes.Max; n *= 2 {
		mask |= mask << n
	}
	return mask
}

// Cost returns how long an access takes for its passes, and the least lookups that they make in the tags.
// The time is 0 if it is coalesced: dwords that in each pass are one, or adjacent and aligned.
func (b Banks) Cost(a *Access) (cycles, lookups int) {
	if a.shape == indexed && a.step == 0 {
		o := &a.offsets
		if broken := o.Heads() &^ firstOfEach(b.Pass) & (a.Mask << 1); broken != 0 {
			return b.conflicts(o, uint32(a.origin()), broken)
		}
	}
	if a.coalesced() {
		return 0, groupsWithLanes(a.Mask, b.Coalesced)
	}
	passes := groupsWithLanes(a.Mask, b.Pass)
	return passes, passes
}

// coalesced takes an access whose every pass is one run of lanes, and reports whether the runs are of aligned dwords.
func (a *Access) coalesced() bool {
	const alignment = 16
	if a.shape == block {
		return (a.start-4*uint64(a.first))%alignment == 0
	}
	o := &a.offsets
	if a.shape != indexed || a.step != 0 || o.Size > 4 {
		return false
	}
	origin := uint32(a.origin())
	for rest := o.Heads() & (o.Next >> 1); rest != 0; rest &= rest - 1 {
		if lane := firstLane(rest); (origin+o.At[lane]-4*uint32(lane))%alignment != 0 {
			return false
		}
	}
	return true
}

// conflicts sums the time of the passes, each of which lasts as long as its busiest tag or data bank.
func (b Banks) conflicts(o *lanes.Offsets, origin uint32, broken lanes.Mask) (cycles, lookups int) {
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
				lookups++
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
				lookups++
				last[bank], most = line, max(most, load[bank])
			}
		}
		quarters += max(4*int(most), least)
	}
	return (quarters + 3) / 4, lookups
}
