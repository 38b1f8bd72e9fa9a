package check

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/gfx/lanes"
	"github.com/gfxsim/gfxsim/sim"
)

// The kinds of finding, as checks.csv spells them.
const (
	outOfBounds      = "out-of-bounds"
	uninitialised    = "uninitialised"
	missingWait      = "missing-wait"
	missingWaitState = "missing-wait-state"
	ldsRace          = "lds-race"
	globalRace       = "global-race"
	divergentBarrier = "divergent-barrier"
	lostAtomic       = "lost-atomic"
)

var kinds = []string{outOfBounds, uninitialised, missingWait, missingWaitState, ldsRace, globalRace, divergentBarrier, lostAtomic}

// mostPrinted bounds the findings that go to the log.
const mostPrinted = 30

type finding struct {
	sim.Finding
	emitted uint64 // the Count that its last record had
}

// cause finds a repeat quickly. Several causes may have one place, as in an unrolled loop.
type cause struct {
	kind      string
	at, other *inst
}

// place is what makes two findings the same.
type place struct{ kind, kernel, at, other string }

// findings is all that have been made.
type findings struct {
	component *sim.Component
	rules     []suppression
	all       []*finding
	byCause   map[cause]*finding
	byPlace   map[place]*finding
	given     int // how many of all have been emitted
	printed   int
	unlocated bool // one that was printed has no source line
}

// report counts a finding at an instruction of a wave. Only a new one is described. other may be nil.
func (f *findings) report(kind string, w *wave, at, other *inst, describe func() (lanes.Mask, string)) {
	key := cause{kind, at, other}
	known := f.byCause[key]
	if known == nil {
		involved, text := describe()
		known = f.add(sim.Finding{Kind: kind, Text: text}, w, bits.TrailingZeros64(uint64(involved))%lanes.Max, at, other)
		f.byCause[key] = known
	}
	known.Count++
}

func (f *findings) add(n sim.Finding, w *wave, lane int, at, other *inst) *finding {
	work := w.group.work
	n.Kernel, n.Dispatch = work.Kernel, work.Dispatch
	n.At, n.Other = at.locate(), other.locate()
	if at != nil {
		n.Workgroup, n.WorkItem = w.group.id, work.workItem(w.group.id, w.index, lane)
	}
	key := place{n.Kind, n.Kernel, cmp.Or(n.At.Source, n.At.Function), n.Other.Source}
	if isRace := n.Kind == ldsRace || n.Kind == globalRace; isRace && n.At.Source != "" && n.Other.Source != "" {
		key.at, key.other = min(key.at, key.other), max(key.at, key.other) // either may come first
	}
	if f.byPlace[key] == nil {
		n.ID = len(f.all) + 1
		n.Suppressed = suppresses(f.rules, &n)
		f.byPlace[key] = &finding{Finding: n}
		f.all = append(f.all, f.byPlace[key])
	}
	return f.byPlace[key]
}

// give prints and emits the new findings. It follows each dispatch, so that a crash of the program loses none.
func (f *findings) give() {
	for _, n := range f.all[f.given:] {
		f.print(n)
		f.emit(n)
	}
	f.given = len(f.all)
}

func (f *findings) emit(n *finding) {
	n.emitted = n.Count
	f.component.Emit(&n.Finding)
}

func (f *findings) print(n *finding) {
	if n.Suppressed {
		return
	}
	f.printed++
	switch log := f.component.Engine.Log; {
	case f.printed <= mostPrinted:
		_, _ = fmt.Fprintln(log, n.Finding) // the record still reaches the hooks
	case f.printed == mostPrinted+1:
		_, _ = fmt.Fprintf(log, "gfxsim: check: there are more than %d findings, and the rest are not printed\n", mostPrinted)
	}
	if n.At.Function != "" && n.At.Source == "" && !f.unlocated {
		f.unlocated = true
		_, _ = fmt.Fprintln(f.component.Engine.Log, "    compile with -g for source lines")
	}
}

// Flush gives the new findings, and emits again those whose counts have grown.
func (f *findings) Flush() {
	f.give()
	for _, n := range f.all {
		if n.emitted != n.Count {
			f.emit(n)
		}
	}
}

// Findings returns all so far, in the order that they were made.
func (f *findings) Findings() (all []sim.Finding) {
	for _, n := range f.all {
		all = append(all, n.Finding)
	}
	return all
}
