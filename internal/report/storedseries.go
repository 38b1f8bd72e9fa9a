package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// storedSeries is one series of timeseries.csv, thinned to fit a page.
type storedSeries struct {
	Group string `json:"group"`
	Name  string `json:"name"`
	// Steps are the stretches in which it is not 0.
	Steps []storedStep `json:"steps"`

	grain float64 // microseconds
}

// storedStep is a start and an end in microseconds, and the mean value between them.
type storedStep [3]float64

const (
	stepStart = iota
	stepEnd
	stepValue
)

// readSeries keeps about so many steps of each series that is not always 0. A run without an interval has none.
func readSeries(dir string, most int) (all []*storedSeries, err error) {
	byName := map[[2]string]*storedSeries{}
	err = eachRow(filepath.Join(dir, seriesTable.name), func(columns, values []string) bool {
		t := storedTable{Columns: columns}
		key := [2]string{t.text(values, "Agent_Id"), t.text(values, "Counter_Name")}
		s := byName[key]
		if s == nil {
			s = &storedSeries{Group: agentName(key[0]), Name: key[1]}
			byName[key], all = s, append(all, s)
		}
		step := storedStep{t.number(values, "Start_Timestamp") / 1e3, t.number(values, "End_Timestamp") / 1e3, t.number(values, "Counter_Value")}
		if step[stepValue] > 0 && finite(step[stepValue]+step[stepStart]+step[stepEnd]) {
			s.add(step, most)
		}
		return true
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	all = slices.DeleteFunc(all, func(s *storedSeries) bool { return len(s.Steps) == 0 })
	for _, s := range all {
		s.thin()
		for i := range s.Steps {
			s.Steps[i][stepValue], _ = strconv.ParseFloat(strconv.FormatFloat(s.Steps[i][stepValue], 'g', 4, 64), 64)
		}
	}
	slices.SortStableFunc(all, func(a, b *storedSeries) int { return cmp.Compare(a.rank(), b.rank()) })
	return all, err
}

// rank orders series from the waves outwards. The extensions' come last.
func (s *storedSeries) rank() int {
	order := []string{"Occupancy", "IPC", "LDS_", "L1_", "GL1_", "L2_", "L3_", "DRAM_", "PCIe_", "XGMI_", "Socket", ""}
	return slices.IndexFunc(order, func(prefix string) bool { return strings.HasPrefix(s.Name, prefix) })
}

// agentName turns a table's "Agent 1" into the timeline's "GPU 0".
func agentName(id string) string {
	n, _ := strconv.Atoi(strings.TrimPrefix(id, "Agent "))
	if agent := sim.Agent(n); agent != sim.Host {
		return fmt.Sprint("GPU ", agent.GPU())
	}
	return "Host"
}

func (s *storedSeries) add(step storedStep, most int) {
	const finest = 0.001
	s.Steps = append(s.Steps, step)
	if len(s.Steps) <= 2*most {
		return
	}
	for s.thin(); len(s.Steps) > most; s.thin() {
		s.grain = max(2*s.grain, step[stepEnd]-step[stepStart], finest)
	}
}

// thin joins the steps that together last no longer than the grain. The area under the series stays the same.
func (s *storedSeries) thin() {
	const rounding = 1.001
	joined := s.Steps[:0]
	for _, step := range s.Steps {
		n := len(joined)
		if n == 0 || step[stepEnd]-joined[n-1][stepStart] > s.grain*rounding {
			joined = append(joined, step)
			continue
		}
		last := &joined[n-1]
		area := last.area() + step.area()
		last[stepEnd] = step[stepEnd]
		last[stepValue] = area / max(last[stepEnd]-last[stepStart], s.grain/1e6)
	}
	s.Steps = joined
}

func (s storedStep) area() float64 { return s[stepValue] * (s[stepEnd] - s[stepStart]) }
