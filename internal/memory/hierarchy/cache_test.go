package hierarchy

import (
	"slices"
	"testing"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
)

// listSet is a set as a plain list, with the next line to be replaced last.
type listSet []listLine

type listLine struct {
	addr  memory.PAddr
	dirty Sectors
	kept  bool
}

// lookUp returns where a line is afterwards, or -1.
func (s *listSet) lookUp(a memory.PAddr, keep Retention, ways int) (place int, present bool, victim span) {
	place = slices.IndexFunc(*s, func(l listLine) bool { return l.addr == a })
	present = place >= 0
	line := listLine{addr: a}
	switch {
	case present && keep != Keep, !present && keep == NoAllocate:
		return place, present, victim
	case present:
		line = (*s)[place]
		*s = slices.Delete(*s, place, place+1)
	case len(*s) == ways:
		if last := (*s)[ways-1]; last.dirty != 0 {
			victim = span{last.addr, last.dirty}
		}
		*s = (*s)[:ways-1]
	}
	line.kept, place = keep == Keep, 0
	for !line.kept && place < len(*s) && (*s)[place].kept {
		place++
	}
	*s = slices.Insert(*s, place, line)
	return place, present, victim
}

func TestCacheAgreesWithLists(t *testing.T) {
	const size = 128
	rapid.Check(t, func(t *rapid.T) {
		ways, sets := rapid.IntRange(1, memory.MaxWays).Draw(t, "ways"), rapid.IntRange(1, 3).Draw(t, "sets")
		c := NewCache(memory.CacheConfig{Size: sim.Bytes(size * ways * sets), Ways: ways, Line: size})
		lists := make([]listSet, sets)
		for step := range 400 {
			line := rapid.IntRange(0, 3*ways*sets).Draw(t, "line")
			keep := rapid.SampledFrom([]Retention{Keep, Keep, Stream, NoAllocate}).Draw(t, "retention")
			a, list := memory.PAddr(line*size), &lists[line%sets]
			place, wantPresent, wantVictim := list.lookUp(a, keep, ways)
			tag, present, victim := c.lookUp(a, keep)
			require.Equal(t, wantPresent, present)
			require.Equal(t, wantVictim, victim.span)
			require.Equal(t, place < 0, tag == nil)
			if tag != nil && rapid.Bool().Draw(t, "write") {
				written := SectorsOf(a+memory.PAddr(step*7%size), 1)
				(*list)[place].dirty |= written
				c.markDirty(tag, span{a, written}, Keep)
			}
			if step == 200 {
				c.Invalidate()
				clear(lists)
			}
		}
		var want, got []span
		for _, l := range slices.Concat(lists...) {
			if l.dirty != 0 {
				want = append(want, span{l.addr, l.dirty})
			}
		}
		c.clean(func(line writeBack) { got = append(got, line.span) })
		require.ElementsMatch(t, want, got)
	})
}

func TestNoLineSurvivesAnyNumberOfInvalidations(t *testing.T) {
	for _, n := range []int{1, 1<<16 - 1, 1 << 16} {
		c := NewCache(memory.CacheConfig{Size: 1024, Ways: 16, Line: 64})
		c.Touch(0)
		for range n {
			c.Invalidate()
		}
		_, hit := c.Touch(0)
		require.False(t, hit, n)
	}
}

func TestADroppedLineMissesAndOthersStay(t *testing.T) {
	c := NewCache(memory.CacheConfig{Size: 1024, Ways: 16, Line: 64})
	for line := range memory.PAddr(12) {
		c.Touch(line * 64)
	}
	c.Drop(0)
	c.Drop(9 * 64)
	for line := range memory.PAddr(12) {
		_, hit := c.Touch(line * 64)
		require.Equal(t, line != 0 && line != 9, hit, "line %d", line)
	}
}

func TestEachRoundOfBlocksReachesEveryChannelOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, round := rapid.Uint64Range(1, 200).Draw(t, "n"), rapid.Uint64Range(0, 1<<40).Draw(t, "round")
		s, seen := newSpread(int(n), true), map[uint64]bool{}
		for i := range n {
			place, r := s.of(round*n + i)
			require.Equal(t, round, r)
			require.Less(t, place, n)
			seen[place] = true
		}
		require.Len(t, seen, int(n))
	})
}

func BenchmarkCacheTouch(b *testing.B) {
	c := NewCache(memory.CacheConfig{Size: 32 * sim.KiB, Ways: 16, Line: 128})
	for i := range uint64(b.N) {
		c.Touch(memory.PAddr(i * goldenRatio >> 48))
	}
}

func TestFIFOEvictsTheOldestLineHoweverRecentlyUsed(t *testing.T) {
	for policy, survives := range map[string]bool{"lru": true, "fifo": false} {
		c := NewCache(memory.CacheConfig{Size: 128, Ways: 2, Line: 64, Policy: policy})
		for _, a := range []memory.PAddr{0, 64, 0, 128} {
			c.Touch(a)
		}
		_, hit := c.Touch(0)
		require.Equal(t, survives, hit, policy)
	}
	require.ErrorContains(t, memory.CacheConfig{Ways: 1, Line: 64, Policy: "mru"}.Validate(), "fifo, lru, random")
}

func TestAPrivateCacheHitsJustWhenACacheDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const line = 64
		sets := rapid.SampledFrom([]int{1, 3, 16, 32}).Draw(t, "sets")
		config := memory.CacheConfig{Size: sim.Bytes(sets * 2 * line), Ways: 2, Line: line}
		plain, timed := NewCache(config), NewPrivate(config)
		for now := range int64(300) {
			a := memory.PAddr(rapid.IntRange(0, 3).Draw(t, "round")*sets+rapid.SampledFrom([]int{0, 1, 16}).Draw(t, "set")) * line
			switch rapid.IntRange(0, 20).Draw(t, "action") {
			case 20:
				plain.Invalidate()
				timed.Invalidate()
			default:
				want, wantHit := plain.Touch(a)
				got, hit := timed.Touch(a, now)
				require.Equal(t, wantHit, hit)
				switch {
				case !hit:
					want.Ready, got.Ready = now+5, now+5
				case got == nil:
					require.LessOrEqual(t, want.Ready, now)
				default:
					require.Equal(t, want.Ready, got.Ready)
				}
			}
		}
	})
}

func TestAVectorCacheMissesJustWhenACacheDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const line, ways = 64, 16
		sets := rapid.SampledFrom([]int{1, 3, 8}).Draw(t, "sets")
		config := memory.CacheConfig{Size: sim.Bytes(sets * ways * line), Ways: ways, Line: line}
		plain, vector := NewVectorCache(config).cache, NewVectorCache(config)
		anyLine := rapid.Map(rapid.IntRange(0, 2*sets*ways), func(n int) Request { return Request{Addr: memory.PAddr(n * line)} })
		for range 20 {
			lines, want := rapid.SliceOfN(anyLine, 1, 150).Draw(t, "lines"), []Request{}
			for _, r := range lines {
				if _, hit := plain.Touch(r.Addr); !hit {
					want = append(want, r)
				}
			}
			dropped := lines[0].Addr
			require.Equal(t, want, vector.Misses(lines))
			plain.Drop(dropped)
			vector.Drop(dropped)
			if rapid.IntRange(0, 9).Draw(t, "action") == 9 {
				plain.Invalidate()
				vector.Invalidate()
			}
		}
	})
}
