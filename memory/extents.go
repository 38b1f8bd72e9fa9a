package memory

import "github.com/tidwall/btree"

type extent struct{ start, end uint64 }

func (e extent) size() uint64 { return e.end - e.start }

// first returns the first aligned run of n addresses in the extent, if there is one.
func (e extent) first(n, align uint64) (extent, bool) {
	start := (e.start + align - 1) &^ (align - 1)
	return extent{start, start + n}, start <= e.end && n <= e.end-start
}

// extents is the free part of an address range. No two of them touch. The zero value is empty.
type extents struct {
	starts btree.Map[uint64, uint64] // by end
	bySize *btree.BTreeG[extent]     // or nil, if takeSmallest is not used
}

func (x *extents) indexBySize() {
	smaller := func(a, b extent) bool { return a.size() < b.size() || a.size() == b.size() && a.start < b.start }
	x.bySize = btree.NewBTreeGOptions(smaller, btree.Options{NoLocks: true})
}

func (x *extents) add(e extent) {
	if e.size() == 0 {
		return
	}
	x.starts.Set(e.end, e.start)
	if x.bySize != nil {
		x.bySize.Set(e)
	}
}

func (x *extents) remove(e extent) {
	x.starts.Delete(e.end)
	if x.bySize != nil {
		x.bySize.Delete(e)
	}
}

// after returns the first extent that ends after an address.
func (x *extents) after(a uint64) (found extent, ok bool) {
	x.starts.Ascend(a+1, func(end, start uint64) bool {
		found, ok = extent{start, end}, true
		return false
	})
	return found, ok
}

// takeExactly removes a run of addresses if all of it is free.
func (x *extents) takeExactly(run extent) bool {
	e, ok := x.after(run.start)
	if !ok || e.start > run.start || e.end < run.end {
		return false
	}
	x.remove(e)
	x.add(extent{e.start, run.start})
	x.add(extent{run.end, e.end})
	return true
}

// takeFirst removes the first aligned run of n addresses that starts at or after from.
func (x *extents) takeFirst(from, n, align uint64) (run extent, ok bool) {
	x.starts.Ascend(from+1, func(end, start uint64) bool {
		run, ok = extent{max(start, from), end}.first(n, align)
		return !ok
	})
	return run, ok && x.takeExactly(run)
}

// takeSmallest removes an aligned run of n addresses from the smallest extent that has one, and of those the lowest.
func (x *extents) takeSmallest(n, align uint64) (run extent, ok bool) {
	x.bySize.Ascend(extent{0, n}, func(e extent) bool {
		run, ok = e.first(n, align)
		return !ok
	})
	return run, ok && x.takeExactly(run)
}

func (x *extents) give(e extent) {
	if e.size() == 0 {
		return
	}
	if start, ok := x.starts.Get(e.start); ok {
		x.remove(extent{start, e.start})
		e.start = start
	}
	if next, ok := x.after(e.end); ok && next.start == e.end {
		x.remove(next)
		e.end = next.end
	}
	x.add(e)
}
