package sampling

import (
	"slices"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// usedRegion is a part of a region that some work read, or wrote.
type usedRegion struct {
	region  *vm.Region
	extent  extents.Extent
	written bool
	lines   *extents.ByteSet // those that it touched, or nil for all
	// common says that it was only read, and so often that every XCD is taken to have read it.
	common bool
}

func usedPart(use *shader.RegionUse, e extents.Extent, written bool, lines *extents.ByteSet) usedRegion {
	const commonReads = 8 // of each byte, on average
	u := usedRegion{region: use.Region, extent: e, written: written, lines: lines}
	u.common = use.WrittenBytes == 0 && uint64(use.ReadBytes) >= commonReads*u.size()
	return u
}

func (u *usedRegion) size() uint64 {
	if u.lines != nil {
		return u.lines.Size() * shader.LineBytes
	}
	return u.extent.Size()
}

// usedLines is for a usage that was logged by line. In a region that was mostly written, all lines are taken to have been.
func usedLines(u *shader.Usage) (used []usedRegion) {
	for i := range u.Regions {
		use := &u.Regions[i]
		used = append(used, usedPart(use, use.Read.With(use.Written), 4*use.WrittenBytes > use.ReadBytes, &use.Lines))
	}
	return used
}

// usedRegions leaves out what was touched only here and there, since it is not known where.
func usedRegions(u *shader.Usage) (used []usedRegion) {
	for _, use := range u.Regions {
		if n := use.Read.Size(); n > 0 && 2*uint64(use.ReadBytes) >= n && use.Read != use.Written {
			used = append(used, usedPart(&use, use.Read, false, nil))
		}
		if n := use.Written.Size(); n > 0 && 2*uint64(use.WrittenBytes) >= n {
			used = append(used, usedPart(&use, use.Written, true, nil))
		}
	}
	return used
}

func bytesOf(used []usedRegion) (n uint64) {
	for _, u := range used {
		n += u.size()
	}
	return n
}

// warmer brings a GPU's shared caches up to date with the work that the timing model did not see.
type warmer struct {
	memory   *hierarchy.GPU
	capacity uint64
	skipped  [][]usedRegion // the latest last
	// allowance is the bytes that may yet be put in. It keeps a short timed launch from warming,
	// each time, all that a long replayed one touched.
	allowance uint64
}

func newWarmer(m *hierarchy.GPU) warmer {
	const firstFills = 32
	capacity := uint64(m.Warm(0, 0, false))
	return warmer{memory: m, capacity: capacity, allowance: firstFills * capacity}
}

// allowFor allows as much warming as takes a small part of the time that some work took to run.
func (w *warmer) allowFor(done work) {
	const bytesPerInstruction = 16
	w.allowance += uint64(bytesPerInstruction * done.effort())
}

// coldCost returns about the most that a launch can lose by finding the caches empty.
func (w *warmer) coldCost(u *shader.Usage) sim.Time {
	const firstMisses = 5 * sim.Microsecond // of instructions, arguments and translations
	var touched uint64
	for _, use := range u.Regions {
		touched += use.Read.With(use.Written).Size()
	}
	return firstMisses + w.memory.FillTime(sim.Bytes(min(touched, w.capacity)))
}

// allowOnce makes sure that the next warm is carried out.
func (w *warmer) allowOnce() { w.allowance = max(w.allowance, w.fill()) }

// fill returns the bytes that push out all that the caches held. That is more than their size, as sets fill unevenly.
func (w *warmer) fill() uint64 { return w.capacity + w.capacity/4 }

// skip notes work that was not timed.
func (w *warmer) skip(used []usedRegion) {
	const kept = 64
	w.skipped = slices.DeleteFunc(w.skipped, func(old []usedRegion) bool { return slices.Equal(old, used) })
	if len(w.skipped) == kept {
		w.skipped = slices.Delete(w.skipped, 0, 1)
	}
	w.skipped = append(w.skipped, used)
}

// warm puts the latest of what was skipped into the caches, as much as they could hold. It reports whether it did.
func (w *warmer) warm() bool {
	if len(w.skipped) == 0 {
		return false
	}
	w.memory.System().Now() // so that no request is still on its way
	shared := latestOf(w.skipped, w.fill())
	if shared.bytes > w.allowance {
		return false
	}
	w.allowance -= shared.bytes
	shared.sweep(func(a memory.PAddr, n sim.Bytes, written bool) { w.memory.Warm(a, n, written) })
	// Which XCD used any other line is not known.
	if size := uint64(w.memory.RoomInEachL2()); size > 0 {
		latestOf(w.common(size), size).sweep(func(a memory.PAddr, n sim.Bytes, _ bool) { w.memory.WarmEachL2(a, n) })
	}
	w.skipped = w.skipped[:0]
	return true
}

// common returns the regions of the skipped work that every XCD has read, and that its L2 could hold.
func (w *warmer) common(l2Size uint64) (common [][]usedRegion) {
	for _, used := range w.skipped {
		common = append(common, slices.DeleteFunc(slices.Clone(used), func(u usedRegion) bool { return !u.common || u.size() > l2Size }))
	}
	return common
}

// latest is the end of some work.
type latest struct {
	work  [][]usedRegion
	share float64 // of the first
	bytes uint64
}

// latestOf returns as much of the end of some work as touched so many bytes.
func latestOf(work [][]usedRegion, most uint64) (l latest) {
	first := len(work)
	for ; first > 0 && l.bytes < most; first-- {
		n := bytesOf(work[first-1])
		taken := min(n, most-l.bytes)
		l.share = float64(taken) / float64(max(n, 1))
		l.bytes += taken
	}
	l.work = work[first:]
	return l
}

func (l latest) sweep(touch toucher) {
	share := l.share
	for _, used := range l.work {
		sweep(used, share, touch)
		share = 1
	}
}

// sweep goes through the last share of some regions side by side, as a grid does.
func sweep(used []usedRegion, share float64, touch toucher) {
	const steps = 32
	for step := range steps {
		for _, u := range used {
			n := uint64(share * float64(u.extent.Size()))
			from := u.extent.End - n
			part := extents.Extent{Start: from + n*uint64(step)/steps, End: from + n*uint64(step+1)/steps}
			u.eachRun(part, touch)
		}
	}
}

// toucher puts bytes into some caches.
type toucher func(a memory.PAddr, n sim.Bytes, written bool)

// eachRun touches what was used of a part of the region.
func (u *usedRegion) eachRun(part extents.Extent, touch toucher) {
	if u.lines == nil {
		u.eachPage(part, touch)
		return
	}
	const line = shader.LineBytes
	for run := range u.lines.Runs(extents.Extent{Start: part.Start / line, End: (part.End + line - 1) / line}) {
		u.eachPage(extents.Extent{Start: run.Start * line, End: run.End * line}, touch)
	}
}

func (u *usedRegion) eachPage(e extents.Extent, touch toucher) {
	for at := e.Start; at < min(e.End, uint64(len(u.region.Data))); {
		a := u.region.Base.Add(sim.Bytes(at))
		n := min(sim.Bytes(e.End-at), memory.PageSize-sim.Bytes(a)%memory.PageSize)
		touch(u.region.Physical(a), n, u.written)
		at += uint64(n)
	}
}
