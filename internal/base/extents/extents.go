// Package extents describes parts of a range of addresses: a run of them, those that are free, or any set.
package extents

import "github.com/tidwall/btree"

// Extent is the addresses from Start to before End.
type Extent struct{ Start, End uint64 }

// Size returns how many addresses it has.
func (e Extent) Size() uint64 { return e.End - e.Start }

// first returns the first aligned run of n addresses in the Extent, if there is one.
func (e Extent) first(n, align uint64) (Extent, bool) {
	start := (e.Start + align - 1) &^ (align - 1)
	return Extent{start, start + n}, start <= e.End && n <= e.End-start
}

// Set is the free part of an address range. No two of its extents touch. The zero value is empty.
type Set struct {
	starts btree.Map[uint64, uint64] // by end
	bySize *btree.BTreeG[Extent]     // or nil, if TakeSmallest is not used
}

// IndexBySize must come first, if TakeSmallest is to be used.
func (x *Set) IndexBySize() {
	smaller := func(a, b Extent) bool { return a.Size() < b.Size() || a.Size() == b.Size() && a.Start < b.Start }
	x.bySize = btree.NewBTreeGOptions(smaller, btree.Options{NoLocks: true})
}

func (x *Set) add(e Extent) {
	if e.Size() == 0 {
		return
	}
	x.starts.Set(e.End, e.Start)
	if x.bySize != nil {
		x.bySize.Set(e)
	}
}

func (x *Set) remove(e Extent) {
	x.starts.Delete(e.End)
	if x.bySize != nil {
		x.bySize.Delete(e)
	}
}

// after returns the first Extent that ends after an address.
func (x *Set) after(a uint64) (found Extent, ok bool) {
	x.starts.Ascend(a+1, func(end, start uint64) bool {
		found, ok = Extent{start, end}, true
		return false
	})
	return found, ok
}

// TakeExactly removes a run of addresses if all of it is free.
func (x *Set) TakeExactly(run Extent) bool {
	e, ok := x.after(run.Start)
	if !ok || e.Start > run.Start || e.End < run.End {
		return false
	}
	x.remove(e)
	x.add(Extent{e.Start, run.Start})
	x.add(Extent{run.End, e.End})
	return true
}

// TakeFirst removes the first aligned run of n addresses that starts at or after from.
func (x *Set) TakeFirst(from, n, align uint64) (run Extent, ok bool) {
	x.starts.Ascend(from+1, func(end, start uint64) bool {
		run, ok = Extent{max(start, from), end}.first(n, align)
		return !ok
	})
	return run, ok && x.TakeExactly(run)
}

// TakeSmallest removes an aligned run of n addresses from the smallest Extent that has one, and of those the lowest.
func (x *Set) TakeSmallest(n, align uint64) (run Extent, ok bool) {
	x.bySize.Ascend(Extent{0, n}, func(e Extent) bool {
		run, ok = e.first(n, align)
		return !ok
	})
	return run, ok && x.TakeExactly(run)
}

// Give adds addresses that are not free yet.
func (x *Set) Give(e Extent) {
	if e.Size() == 0 {
		return
	}
	if start, ok := x.starts.Get(e.Start); ok {
		x.remove(Extent{start, e.Start})
		e.Start = start
	}
	if next, ok := x.after(e.End); ok && next.Start == e.End {
		x.remove(next)
		e.End = next.End
	}
	x.add(e)
}
