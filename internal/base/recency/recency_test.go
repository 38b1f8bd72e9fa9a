package recency

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestListsKeepTheKeysThatWereUsedLast(t *testing.T) {
	type record struct{ key, other uint64 }
	hasAVX2, hasAVX512 := avx2, avx512
	defer func() { avx2, avx512 = hasAVX2, hasAVX512 }()
	rapid.Check(t, func(t *rapid.T) {
		avx2, avx512 = hasAVX2 && rapid.Bool().Draw(t, "AVX2"), hasAVX512 && rapid.Bool().Draw(t, "AVX-512")
		lists := make([]List, 2)
		var oldestFirst [2][]uint64
		forget := func(key uint64) (present bool) {
			kept := &oldestFirst[key/2%2]
			present = slices.Contains(*kept, key)
			*kept = slices.DeleteFunc(*kept, func(k uint64) bool { return k == key })
			return present
		}
		anyKey := rapid.Map(rapid.Uint64Range(0, 3*Length), func(n uint64) uint64 { return 2 * n })
		for range 10 {
			var in [Batch]uint8
			var records []record
			var want uint64
			for i := range rapid.IntRange(1, Batch).Draw(t, "keys") {
				key := anyKey.Draw(t, "key")
				in[i], records = uint8(key/2%2), append(records, record{key, 1})
				if !forget(key) {
					want |= 1 << i
				}
				kept := append(oldestFirst[in[i]], key)
				oldestFirst[in[i]] = kept[max(len(kept)-Length, 0):]
			}
			require.Equal(t, want, TouchEach(lists, &in, records))

			dropped := anyKey.Draw(t, "dropped")
			forget(dropped)
			lists[dropped/2%2].Drop(dropped)
		}
	})
}
