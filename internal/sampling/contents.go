package sampling

import (
	"maps"

	"github.com/zeebo/xxh3"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// contents tells what memory holds, by hashes. It reads the bytes again only if they may have changed.
//
// The simulator's own writes stamp their region. The program's stores call nothing, but it runs only between
// two waits of the engine. So what is known of memory that it can reach lasts until the present wait ends.
type contents struct {
	engine  *sim.Engine
	regions map[*vm.Region]*regionContents
	sweepAt int // the number of regions at which to drop those that are freed
}

type regionContents struct {
	version      version
	stamp, waits uint64 // as they were when the version was last checked
	hashes       map[extents.Extent]xxh3.Uint128
}

// version changes whenever a region's bytes may have. It is never 0.
type version uint64

func (c *contents) of(r *vm.Region) *regionContents {
	known := c.regions[r]
	if known == nil {
		if len(c.regions) >= c.sweepAt {
			maps.DeleteFunc(c.regions, func(r *vm.Region, _ *regionContents) bool { return r.Data == nil })
			c.sweepAt = 2*len(c.regions) + 64
		}
		known = &regionContents{version: 1, stamp: r.Stamped, hashes: map[extents.Extent]xxh3.Uint128{}}
		c.regions[r] = known
	}
	hostRan := known.waits != c.engine.Waits() && (!r.DeviceOnly || r.HostMayWrite())
	if known.stamp != r.Stamped || hostRan || r.Shared() {
		known.version++
		clear(known.hashes)
	}
	known.stamp, known.waits = r.Stamped, c.engine.Waits()
	return known
}

// hash returns the hash of part of a region.
func (c *contents) hash(r *vm.Region, e extents.Extent) xxh3.Uint128 {
	known := c.of(r)
	h, ok := known.hashes[e]
	if !ok {
		h = xxh3.Hash128(e.Of(r.Data))
		known.hashes[e] = h
	}
	return h
}
