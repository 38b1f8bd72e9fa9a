package vm

import (
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// On hardware the CPU faults on a page that is in a GPU's memory. Protecting the page here would make system
// calls on it fail. So the program and the simulator each get their own mapping of the same bytes. When a page
// leaves, the program's entry for it is dropped. The host's kernel puts that back at the next access, and shows it.

// faultAround is how much Linux maps when one page is read.
const faultAround = 64 * sim.KiB

// HostWatch tells which of a region's pages the program has touched while they were away from the host.
type HostWatch struct {
	view   []byte    // the program's
	away   []bool    // by page
	bounds PageRange // holds all that are

	keepsAll bool        // see KeepAll
	found    []PageRange // by TouchedOfAll, for Touched
}

// WatchHost begins with no page away. The region must be Watchable, or be pinned pages that hold nothing else.
// The program must not be running.
func (r *Region) WatchHost() (*HostWatch, error) {
	if r.backing.file == nil && r.backing.owner == nil { // a twin has a mapping of its own already
		own, err := secondMapping(r.Data)
		if err != nil {
			return nil, err
		}
		r.hostView, r.Data = r.Data, own
	}
	return &HostWatch{view: r.HostData(), away: make([]bool, r.pageCount())}, nil
}

// Set says whether some pages are away.
func (w *HostWatch) Set(pages PageRange, away bool) {
	for run := range runsOf(w.away, pages, !away) {
		for page := run.First; page < run.End; page++ {
			w.away[page] = away
		}
		if away {
			w.begin(run)
		}
		if !w.keepsAll {
			w.mapNeighbours(run.First)
			w.mapNeighbours(run.End - 1)
		}
	}
}

func (w *HostWatch) begin(pages PageRange) {
	w.drop(pages)
	if !w.bounds.Empty() {
		pages = PageRange{min(w.bounds.First, pages.First), max(w.bounds.End, pages.End)}
	}
	w.bounds = pages
}

func (w *HostWatch) drop(pages PageRange) {
	_ = unix.Madvise(w.bytesOf(pages), unix.MADV_DONTNEED) // a failure only shows them as touched
}

func (w *HostWatch) bytesOf(pages PageRange) []byte {
	return w.view[sim.Bytes(pages.First)*memory.PageSize:][:pages.Size()]
}

// mapNeighbours keeps a read of a page that is not away from mapping one that is. A write maps only its own page.
func (w *HostWatch) mapNeighbours(page int) {
	const reach = int(faultAround / memory.PageSize)
	near := PageRange{page - reach, page + reach + 1}.Within(PageRange{0, len(w.away)})
	if !slices.Contains(w.away[near.First:near.End], true) {
		return
	}
	for page := near.First; page < near.End; page++ {
		if !w.away[page] {
			mapByWriting(w.bytesOf(PageRange{page, page + 1}))
		}
	}
}

// Idle reports whether no page is away.
func (w *HostWatch) Idle() bool { return w.bounds.Empty() && len(w.found) == 0 }

// Touched returns the pages that are away and have been touched. They no longer count as away.
func (w *HostWatch) Touched() (touched []PageRange, err error) {
	var left PageRange
	touched, w.found = w.found, nil
	for run := range runsOf(w.away, w.bounds, true) {
		mapped, err := mappedPages(w.bytesOf(run))
		if err != nil {
			return nil, err
		}
		for part := range runsOf(mapped, PageRange{0, len(mapped)}, true) {
			touched = append(touched, PageRange{run.First + part.First, run.First + part.End})
		}
		if left.Empty() {
			left.First = run.First
		}
		left.End = run.End
	}
	w.bounds = left
	for _, pages := range touched {
		clear(w.away[pages.First:pages.End])
	}
	return touched, nil
}

// TouchSpread is how many pages from one that the program has read another may seem touched too.
const TouchSpread = uint64(faultAround/memory.PageSize) - 1

// HostAccess is news for the checker.
type HostAccess struct {
	// The pages were touched since the last look. InCall says that the runtime may have done it.
	Addr     memory.VAddr
	Size     sim.Bytes
	InCall   bool
	SameLook bool // as the news before
	// Released says that the host is letting work go on which has waited for it.
	Released bool
	// Ended says that no more touches will be told.
	Ended bool
}

// KeepAll watches the pages that are not away too, for TouchedOfAll.
func (w *HostWatch) KeepAll() {
	w.keepsAll = true
	w.drop(PageRange{0, len(w.away)})
}

// TouchedOfAll returns the pages that have been touched since it was last called.
func (w *HostWatch) TouchedOfAll() (touched []PageRange, err error) {
	mapped, err := mappedPages(w.bytesOf(PageRange{0, len(w.away)}))
	for pages := range runsOf(mapped, PageRange{0, len(mapped)}, true) {
		touched = append(touched, pages)
		w.drop(pages)
		for away := range runsOf(w.away, pages, true) {
			w.found = append(w.found, away)
			clear(w.away[away.First:away.End])
		}
	}
	return touched, err
}

// runsOf yields the longest runs, among some pages, whose flags have a value.
func runsOf(flags []bool, among PageRange, value bool) func(yield func(PageRange) bool) {
	return func(yield func(PageRange) bool) {
		for page := among.First; page < among.End; page++ {
			first := page
			for page < among.End && flags[page] == value {
				page++
			}
			if page > first && !yield(PageRange{first, page}) {
				return
			}
		}
	}
}

// HostFaults counts this OS process's page faults. While it stays the same, nothing new has been Touched.
func HostFaults() int64 {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // it cannot fail for oneself
	return usage.Minflt + usage.Majflt
}

// alignedHole returns a free address of the host's with room for n bytes, from which reads map the same pages in every run.
func alignedHole(n sim.Bytes) memory.VAddr {
	room, err := mapRegion(0, n+2*faultAround, 0)
	if err != nil {
		return 0
	}
	_ = unix.MunmapPtr(unsafe.Pointer(&room[0]), uintptr(cap(room))) // a failure only leaves the choice to the host
	return memory.VAddr(sim.Bytes(addressOf(room)).RoundUp(faultAround))
}
