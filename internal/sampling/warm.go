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
}

// usedLines is for a usage that was logged by line. In a region that was mostly written, all lines are taken to have been.
func usedLines(u *shader.Usage) (used []usedRegion) {
	for i := range u.Regions {
		use := &u.Regions[i]
		used = append(used, usedRegion{use.Region, use.Read.With(use.Written), 4*use.WrittenBytes > use.ReadBytes, &use.Lines})
	}
	return used
}

// usedRegions leaves out what was touched only here and there, since it is not known where.
func usedRegions(u *shader.Usage) (used []usedRegion) {
	for _, use := range u.Regions {
		if n := use.Read.Size(); n > 0 && 2*uint64(use.ReadBytes) >= n && use.Read != use.Written {
			used = append(used, usedRegion{use.Region, use.Read, false, nil})
		}
		if n := use.Written.Size(); n > 0 && 2*uint64(use.WrittenBytes) >= n {
			used = append(used, usedRegion{use.Region, use.Written, true, nil})
		}
	}
	return used
}

func bytesOf(used []usedRegion) (n uint64) {
	for _, u := range used {
		if u.lines != nil {
			n += u.lines.Size() * shader.LineBytes
		} else {
			n += u.extent.Size()
		}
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

// warm puts the latest of what was skipped into the caches, as much as they could hold.
func (w *warmer) warm() {
	if len(w.skipped) == 0 {
		return
	}
	w.memory.System().Now() // so that no request is still on its way
	room, first := w.fill(), len(w.skipped)
	share := 1.0 // of the first
	for ; first > 0 && room > 0; first-- {
		n := bytesOf(w.skipped[first-1])
		share = float64(min(n, room)) / float64(max(n, 1))
		room -= min(n, room)
	}
	if w.fill()-room > w.allowance {
		return
	}
	w.allowance -= w.fill() - room
	for _, used := range w.skipped[first:] {
		w.sweep(used, share)
		share = 1
	}
	w.skipped = w.skipped[:0]
}

// sweep goes through the last share of some regions side by side, as a grid does.
func (w *warmer) sweep(used []usedRegion, share float64) {
	const steps = 32
	for step := range steps {
		for _, u := range used {
			n := uint64(share * float64(u.extent.Size()))
			from := u.extent.End - n
			part := extents.Extent{Start: from + n*uint64(step)/steps, End: from + n*uint64(step+1)/steps}
			if u.lines == nil {
				w.touch(u, part)
				continue
			}
			const line = shader.LineBytes
			for run := range u.lines.Runs(extents.Extent{Start: part.Start / line, End: (part.End + line - 1) / line}) {
				w.touch(u, extents.Extent{Start: run.Start * line, End: run.End * line})
			}
		}
	}
}

func (w *warmer) touch(u usedRegion, e extents.Extent) {
	for at := e.Start; at < min(e.End, uint64(len(u.region.Data))); {
		a := u.region.Base.Add(sim.Bytes(at))
		n := min(sim.Bytes(e.End-at), memory.PageSize-sim.Bytes(a)%memory.PageSize)
		w.memory.Warm(u.region.Physical(a), n, u.written)
		at += uint64(n)
	}
}
