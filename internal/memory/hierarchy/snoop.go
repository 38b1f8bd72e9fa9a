package hierarchy

import (
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// When an XCD writes a line back, memory probes the other XCDs' L2s, which give up their copies.
// AMD's CDNA 3 white paper describes a snoop filter that decides which of them to probe.

// xcdSet has a bit for each XCD. XCDs 0, 8 and 16 have the same bit.
type xcdSet uint8

const xcdSetBits = 8

// sharers are the XCDs that may hold a line, and those of them that have read it from memory.
// Only the readers take time to probe: on hardware, XCDs overwrite each other's lines at full speed.
type sharers struct{ holders, readers xcdSet }

// snoopFilter has the sharers of each line of a package's memory, by partition and block.
// A block is made when first needed, so that host memory follows the bytes touched.
type snoopFilter [][]*[blockLines]sharers

const blockLines = 1 << 14

func (g *GPU) sharersOf(a memory.PAddr) *sharers {
	if !g.homeOf(a).has(a) { // an overrun has a frame beyond the memory, which nothing tracks
		return new(sharers)
	}
	if g.filter == nil {
		g.filter = make(snoopFilter, len(g.local))
	}
	blocks := &g.filter[a.Home()-g.firstLocal]
	line := offsetOf(a) >> (g.xcds[0].l2.shift & 63)
	n := int(line / blockLines)
	if n >= len(*blocks) {
		*blocks = slices.Grow(*blocks, n+1-len(*blocks))[:n+1]
	}
	if (*blocks)[n] == nil {
		(*blocks)[n] = new([blockLines]sharers)
	}
	return &(*blocks)[n][line%blockLines]
}

// share notes that the XCD's L2 has read a line of the package's memory.
func (x *xcd) share(a memory.PAddr) {
	if len(x.gpu.xcds) > 1 {
		known := x.gpu.sharersOf(a)
		known.holders |= x.bit
		known.readers |= x.bit
	}
}

// probeOthers drops the other XCDs' copies of a line that this one writes back, and returns when they are gone.
// Each L2 gives up one line at a time.
func (x *xcd) probeOthers(now, at sim.Time, a memory.PAddr) sim.Time {
	g := x.gpu
	if len(g.xcds) == 1 {
		return at
	}
	known := g.sharersOf(a)
	probed, readers := known.holders, known.readers
	*known = sharers{holders: x.bit, readers: readers & x.bit}
	if len(g.xcds) <= xcdSetBits {
		probed &^= x.bit
	}
	done := at
	for ; probed != 0; probed &= probed - 1 {
		for i := bits.TrailingZeros8(uint8(probed)); i < len(g.xcds); i += xcdSetBits {
			other := g.xcds[i]
			if other != x && other.l2.Drop(a) && readers&other.bit != 0 && g.probeTime > 0 {
				done = max(done, other.probes.Reserve(now, at, g.probeTime))
			}
		}
	}
	return done
}
