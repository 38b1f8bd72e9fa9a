package hierarchy

import (
	"math/bits"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// banked is a shared cache: tags, and channels that take time.
type banked struct {
	Cache
	line        sim.Bytes
	latency     sim.Time
	read, write pace
	channels    []bus
	turnaround  sim.Time
	channel     spread
	interleave  uint8
	meter       *meter // or nil
}

func newBanked(c memory.BankedConfig, clock sim.Clock) *banked {
	hertz := float64(clock.Freq())
	b := &banked{
		Cache: newCache(c.CacheConfig, true), line: c.Line, latency: clock.Time(c.Latency),
		read: paceOf(c.ReadWidth * hertz), write: paceOf(c.WriteWidth * hertz),
		channel: newSpread(c.Channels, true), interleave: max(c.Interleave, c.Line).Log2(), // a line lies in one channel
	}
	b.channels, b.turnaround = buses(c.Channels, b.write.time(c.Line)), sim.Time(c.Turnaround*float64(sim.Second)/hertz)
	b.dirtyWays = c.DirtyWays
	b.mix = map[string]mixing{"scattered": scattered, "aligned": aligned}[c.Placement]
	if b.mix == aligned && b.index.n%alignedLines != 0 {
		b.mix = unmixed
	}
	if b.mix == unmixed && bits.OnesCount64(b.index.n) == 1 {
		b.mix = shuffled
	}
	b.runs = newSpread(max(int(b.index.n)/alignedLines, 1), true)
	return b
}

// book occupies the channel of an address for d and returns when its turn began. It adds the channel's time to busy.
func (b *banked) book(now, at sim.Time, a memory.PAddr, d sim.Time, write bool, busy *uint64) sim.Time {
	i, _ := b.channel.of(uint64(a) >> (b.interleave & 63))
	d += b.channels[i].turn(write, b.turnaround)
	*busy += uint64(d)
	return b.channels[i].Reserve(now, at, d) - d
}

// lookUpToWrite is lookUp for a write, which needs none of the line's data.
func (b *banked) lookUpToWrite(a memory.PAddr, keep Retention, from *Source, at sim.Time, count *sim.Counters) (*Tag, bool, writeBack) {
	set := b.setOf(b.lineOf(a))
	if b.extensions != nil {
		return b.extensions.lookUp(set, span{addr: a}, keep, *from, at, count)
	}
	return b.lookUpIn(set, a, keep)
}
