package memory

import (
	"slices"
	"testing"

	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
)

// The reference keeps each set as a plain list, most recently used first.
func TestCacheAgreesWithListsInLRUOrder(t *testing.T) {
	type entry struct {
		line  PAddr
		dirty bool
	}
	rapid.Check(t, func(t *rapid.T) {
		ways, sets := rapid.IntRange(1, maxWays).Draw(t, "ways"), rapid.IntRange(1, 3).Draw(t, "sets")
		c := NewCache(CacheConfig{Size: sim.Bytes(64 * ways * sets), Ways: ways, Line: 64})
		lists := make([][]entry, sets)
		for step := range 400 {
			line, write := PAddr(rapid.IntRange(0, 3*ways*sets).Draw(t, "line")), rapid.Bool().Draw(t, "write")
			list, evicted := lists[int(line)%sets], noVictim
			i := slices.IndexFunc(list, func(e entry) bool { return e.line == line })
			dirty := write
			if i >= 0 {
				dirty, list = write || list[i].dirty, slices.Delete(list, i, i+1)
			} else if len(list) == ways {
				if last := list[ways-1]; last.dirty {
					evicted = last.line * 64
				}
				list = list[:ways-1]
			}
			lists[int(line)%sets] = slices.Insert(list, 0, entry{line, dirty})

			_, hit, victim := c.access(line*64+PAddr(step%64), write)
			require.Equal(t, i >= 0, hit)
			require.Equal(t, evicted, victim)
			if step == 200 {
				c.Invalidate()
				clear(lists)
			}
		}
		var want, got []PAddr
		for _, e := range slices.Concat(lists...) {
			if e.dirty {
				want = append(want, e.line*64)
			}
		}
		c.clean(func(a PAddr) { got = append(got, a) })
		require.ElementsMatch(t, want, got)
	})
}

func TestADroppedLineMissesAndOthersStay(t *testing.T) {
	c := NewCache(CacheConfig{Size: 1024, Ways: 16, Line: 64})
	for line := range PAddr(12) {
		c.Touch(line * 64)
	}
	c.Drop(0)
	c.Drop(9 * 64)
	for line := range PAddr(12) {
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
	c := NewCache(CacheConfig{Size: 32 * sim.KiB, Ways: 16, Line: 128})
	for i := range uint64(b.N) {
		c.Touch(PAddr(i * goldenRatio >> 48))
	}
}

func TestFIFOEvictsTheOldestLineHoweverRecentlyUsed(t *testing.T) {
	for policy, survives := range map[string]bool{"lru": true, "fifo": false} {
		c := NewCache(CacheConfig{Size: 128, Ways: 2, Line: 64, Policy: policy})
		for _, a := range []PAddr{0, 64, 0, 128} {
			c.Touch(a)
		}
		_, hit := c.Touch(0)
		require.Equal(t, survives, hit, policy)
	}
	require.ErrorContains(t, CacheConfig{Ways: 1, Line: 64, Policy: "mru"}.Validate(), "fifo, lru, random")
}
