package report

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"strconv"
)

// storedWaves is one dispatch of wave_trace.json, with its times from its first slice.
type storedWaves struct {
	storedTimeline
	start  float64
	slices int
	lanes  map[place]*storedLane
	kinds  map[[2]string]int
}

// readWaves returns the first dispatches of the traced CU, or none if no CU was. Joining slices
// would blur the states, so a dispatch that has too many for a page loses its end.
func readWaves(dir string) (all []*storedWaves, err error) {
	const mostOfOne = pageSlices / 2
	labels, err := dispatchLabels(dir)
	if err != nil {
		return nil, err
	}
	names := map[place]string{}
	byID := map[uint64]*storedWaves{}
	kept := 0
	hasRoom := func() bool { return len(all) < pageTimelines && kept < pageSlices }
	skips := func(slice []byte) bool { // most of a long trace is not drawn, and decoding it is slow
		id, found := dispatchOf(slice)
		w := byID[id]
		return found && (w == nil && !hasRoom() || w != nil && w.slices == mostOfOne)
	}
	err = eachEvent(filepath.Join(dir, waveTimeline.name), skips, func(e *traceEvent) {
		if e.Ph == "M" {
			names[place{e.Pid, e.Tid}] = e.Args.Name
			return
		}
		w := byID[e.Args.Dispatch]
		if w == nil && hasRoom() {
			w = &storedWaves{start: e.Ts, lanes: map[place]*storedLane{}, kinds: map[[2]string]int{}}
			w.Label = fmt.Sprintf("%d: %s", e.Args.Dispatch, labels[fmt.Sprint(e.Args.Dispatch)])
			byID[e.Args.Dispatch], all = w, append(all, w)
		}
		if w == nil || w.slices == mostOfOne {
			return
		}
		w.add(e, names[place{e.Pid, e.Tid}])
		kept++
		if w.slices == mostOfOne {
			w.Label = "the start of " + w.Label
		}
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, w := range all {
		w.startAtZero()
	}
	return all, err
}

const dispatchKey = `"dispatch_id":`

// dispatchOf finds the dispatch in the line of a slice, without decoding the rest.
func dispatchOf(slice []byte) (id uint64, found bool) {
	_, rest, _ := bytes.Cut(slice, []byte(dispatchKey))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	id, err := strconv.ParseUint(string(digits), 10, 64)
	return id, err == nil
}

// dispatchLabels returns the kernels' names by dispatch id.
func dispatchLabels(dir string) (map[string]string, error) {
	labels := map[string]string{}
	err := eachRow(filepath.Join(dir, waveTable.name), func(columns, values []string) bool {
		t := storedTable{Columns: columns}
		labels[t.text(values, "Dispatch_Id")] = cell(t.text(values, "Kernel_Name"))
		return len(labels) <= 2*pageTimelines
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return labels, err
}

func (w *storedWaves) add(e *traceEvent, laneName string) {
	at, kind := place{e.Pid, e.Tid}, [2]string{e.Cat, e.Name}
	if w.lanes[at] == nil {
		w.lanes[at] = &storedLane{Group: fmt.Sprint("GPU ", e.Pid-firstGPUPid), Name: laneName}
		w.Lanes = append(w.Lanes, w.lanes[at])
	}
	if _, known := w.kinds[kind]; !known {
		w.kinds[kind], w.Kinds = len(w.Kinds), append(w.Kinds, kind)
	}
	w.lanes[at].Slices = append(w.lanes[at].Slices, storedSlice{e.Ts, e.Ts + e.Dur, float64(w.kinds[kind]), 1})
	w.start = min(w.start, e.Ts)
	w.slices++
}

// firstGPUPid is GPU 0's in a timeline.
const firstGPUPid = 2

func (w *storedWaves) startAtZero() {
	for _, l := range w.Lanes {
		for i := range l.Slices {
			for _, edge := range []int{sliceStart, sliceEnd} {
				l.Slices[i][edge] = math.Round((l.Slices[i][edge]-w.start)*1e3) / 1e3
			}
		}
	}
}
