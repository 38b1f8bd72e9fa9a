package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// storedTimeline is a trace.json, read back and thinned to fit a page.
type storedTimeline struct {
	Label string        `json:"label"`
	Lanes []*storedLane `json:"lanes"`
	// Kinds holds each distinct category and name.
	Kinds  [][2]string     `json:"kinds"`
	Series []*storedSeries `json:"series"`
}

type storedLane struct {
	Group  string        `json:"group"`
	Name   string        `json:"name"`
	Slices []storedSlice `json:"slices"`

	place
}

// storedSlice is an array, which keeps the page small. Its fields are indexed by these constants.
type storedSlice [5]float64

const (
	sliceStart = iota // microseconds
	sliceEnd
	sliceKind  // in Kinds; the first slice's, if it stands for several
	sliceCount // how many it stands for
	sliceBytes
)

type traceEvent struct {
	Ph, Cat, Name string
	Pid, Tid      int32
	Ts, Dur       float64
	Args          struct {
		Name     string
		Bytes    float64
		Dispatch uint64 `json:"dispatch_id"`
	}
}

// slicesOnly reads a timeline without the lines of its counters and arrows, which are most of it and slow to decode.
type slicesOnly struct {
	lines *bufio.Reader
	rest  []byte                  // of the current line
	skips func(slice []byte) bool // the lines of slices to leave out too, or nil
}

func (s *slicesOnly) Read(into []byte) (n int, err error) {
	for len(s.rest) == 0 && err == nil {
		s.rest, err = s.lines.ReadBytes('\n')
		if phase, isEvent := bytes.CutPrefix(s.rest, []byte(`,{"ph":"`)); isEvent && len(phase) > 0 && !s.keeps(phase[0]) {
			s.rest = nil
		}
	}
	if len(s.rest) == 0 {
		return 0, err
	}
	n = copy(into, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *slicesOnly) keeps(phase byte) bool {
	return phase == 'M' || phase == 'X' && (s.skips == nil || !s.skips(s.rest))
}

// eachEvent reads a timeline's slices, and the names of its tracks, in order.
func eachEvent(path string, skips func(slice []byte) bool, use func(*traceEvent)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	d := json.NewDecoder(&slicesOnly{lines: bufio.NewReader(f), skips: skips})
	for token := json.Token(nil); token != json.Delim('[') && err == nil; {
		token, err = d.Token()
	}
	for err == nil && d.More() {
		var e traceEvent
		if err = d.Decode(&e); err == nil {
			use(&e)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readTimeline keeps about so many slices: whenever it has more, it joins neighbours that are close and short.
func readTimeline(dir string, most int) (*storedTimeline, error) {
	t := &storedTimeline{}
	groups := map[int32]string{}
	lanes := map[place]*storedLane{}
	kinds := map[[2]string]int{}
	kept := 0
	limit := most
	grain := 0.0
	err := eachEvent(filepath.Join(dir, tables[traceJSON].name), nil, func(e *traceEvent) {
		switch at := (place{e.Pid, e.Tid}); {
		case e.Ph == "M" && e.Name == "process_name":
			groups[e.Pid] = e.Args.Name
		case e.Ph == "M":
			lanes[at] = &storedLane{Group: groups[e.Pid], Name: e.Args.Name, place: at}
		case e.Ph == "X" && lanes[at] != nil:
			kind := [2]string{e.Cat, e.Name}
			if _, known := kinds[kind]; !known {
				kinds[kind], t.Kinds = len(t.Kinds), append(t.Kinds, kind)
			}
			lanes[at].Slices = append(lanes[at].Slices, storedSlice{e.Ts, math.Round((e.Ts+e.Dur)*1e3) / 1e3, float64(kinds[kind]), 1, e.Args.Bytes})
			kept++
			if kept > limit {
				grain, kept = max(2*grain, e.Ts/float64(most)), 0
				for _, l := range lanes {
					kept += l.thin(grain)
				}
				limit = max(most, kept+most/4)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	t.Lanes = slices.SortedFunc(maps.Values(lanes), func(a, b *storedLane) int {
		return cmp.Compare(a.tid, b.tid)
	})
	const slicesPerStep = 40 // a GPU has about twenty series
	t.Series, err = readSeries(dir, max(most/slicesPerStep, 1))
	return t, err
}

// thin joins the slices that together last no longer than the grain, and returns how many are left.
func (l *storedLane) thin(grain float64) int {
	joined := l.Slices[:0]
	for _, s := range l.Slices {
		if n := len(joined); n > 0 && s[sliceEnd]-joined[n-1][sliceStart] <= grain {
			last := &joined[n-1]
			last[sliceEnd] = s[sliceEnd]
			last[sliceCount] += s[sliceCount]
			last[sliceBytes] += s[sliceBytes]
		} else {
			joined = append(joined, s)
		}
	}
	l.Slices = joined
	return len(joined)
}
