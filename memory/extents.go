package memory

import (
	"slices"
	"sort"
)

// extents is the free part of an address range, in order, with no two touching.
type extents []extent

type extent struct{ start, end uint64 }

// take removes the first aligned run of n addresses that starts at or after from.
func (x *extents) take(from, n, align uint64) (uint64, bool) {
	free := *x
	for i := sort.Search(len(free), func(i int) bool { return free[i].end > from }); i < len(free); i++ {
		e := free[i]
		start := (max(e.start, from) + align - 1) &^ (align - 1)
		if start > e.end || n > e.end-start {
			continue
		}
		rest := slices.DeleteFunc([]extent{{e.start, start}, {start + n, e.end}}, func(e extent) bool { return e.start == e.end })
		*x = slices.Replace(free, i, i+1, rest...)
		return start, true
	}
	return 0, false
}

func (x *extents) give(start, n uint64) {
	free, e := *x, extent{start, start + n}
	first := sort.Search(len(free), func(i int) bool { return free[i].end >= e.start })
	last := first
	for ; last < len(free) && free[last].start <= e.end; last++ {
		e = extent{min(e.start, free[last].start), max(e.end, free[last].end)}
	}
	*x = slices.Replace(free, first, last, e)
}
