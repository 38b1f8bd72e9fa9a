package sampling

import (
	"maps"

	"github.com/zeebo/xxh3"

	"github.com/gfxsim/gfxsim/internal/base/dirty"
	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/sim"
)

// contents tells what memory holds, by hashes. It reads the bytes again only if they may have changed.
//
// The simulator's own writes stamp their region. The program's stores call nothing, but it runs only between
// two waits of the engine. So what is known of memory that it can reach lasts until the present wait ends,
// unless the host's system can say that no page was written.
type contents struct {
	engine  *sim.Engine
	regions map[*vm.Region]*regionContents
	sweepAt int // the number of regions at which to drop those that are freed
}

type regionContents struct {
	version      version
	stamp, waits uint64 // as they were when the version was last checked
	pageWatch    pageWatch
	hashes       map[extents.Extent]xxh3.Uint128
}

// version changes whenever a region's bytes may have. It is never 0.
type version uint64

// of returns what is known of a region, of which the caller is about to use a part.
func (c *contents) of(r *vm.Region, e extents.Extent) *regionContents {
	known := c.regions[r]
	if known == nil {
		if len(c.regions) >= c.sweepAt {
			maps.DeleteFunc(c.regions, func(r *vm.Region, _ *regionContents) bool { return r.Data == nil })
			c.sweepAt = 2*len(c.regions) + 64
		}
		known = &regionContents{version: 1, stamp: r.Stamped, hashes: map[extents.Extent]xxh3.Uint128{}}
		c.regions[r] = known
	}
	changed := known.stamp != r.Stamped || r.Shared()
	if changed {
		known.pageWatch.reset()
	} else if known.waits != c.engine.Waits() && (!r.DeviceOnly || r.HostMayWrite()) {
		changed = known.pageWatch.mayHaveChanged(r)
	}
	known.pageWatch.used = known.pageWatch.used.With(e)
	if changed {
		known.version++
		clear(known.hashes)
	}
	known.stamp, known.waits = r.Stamped, c.engine.Waits()
	return known
}

// pageWatch has the host's system watch a region that is hashed again and again. It changes no result, only the speed.
type pageWatch struct {
	used, watched extents.Extent
	// A write to a watched page is slow. So a region must stay quiet for a while first, and for longer after each write.
	quiet, writes int
}

func (g *pageWatch) reset() {
	if g.watched.Size() > 0 {
		g.writes = min(g.writes+1, 16)
	}
	g.watched, g.quiet = extents.Extent{}, 0
}

// mayHaveChanged reports whether the program may have written to a region since the last call.
func (g *pageWatch) mayHaveChanged(r *vm.Region) bool {
	if g.watched.Size() > 0 {
		if g.watched == g.used && r.Private() && !dirty.Written(g.watched.Of(r.Data)) {
			return false
		}
		g.reset()
	}
	g.quiet++
	if g.quiet == 2<<g.writes && g.used.Size() > smallHash && r.Private() && dirty.Guard(g.used.Of(r.Data)) {
		g.watched = g.used
	}
	return true
}

// hash returns the hash of part of a region.
func (c *contents) hash(r *vm.Region, e extents.Extent) xxh3.Uint128 {
	known := c.of(r, e)
	h, ok := known.hashes[e]
	if !ok {
		h = xxh3.Hash128(e.Of(r.Data))
		known.hashes[e] = h
	}
	return h
}
