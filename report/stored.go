package report

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// storedTable is the first rows of a CSV file, read back.
type storedTable struct {
	File    string
	Columns []string
	Rows    [][]string
	More    int // rows that were left out
}

func readTable(dir, name string, most int) (*storedTable, error) {
	t := &storedTable{File: name}
	return t, eachRow(filepath.Join(dir, name), func(columns, values []string) bool {
		if t.Columns = columns; len(t.Rows) < most {
			t.Rows = append(t.Rows, values)
		} else {
			t.More++
		}
		return true
	})
}

// text returns a row's value in a column, or "" if the table lacks the column.
func (t *storedTable) text(values []string, column string) string {
	if i := slices.Index(t.Columns, column); i >= 0 {
		return values[i]
	}
	return ""
}

// number returns NaN for a value that is absent.
func (t *storedTable) number(values []string, column string) float64 {
	f, err := strconv.ParseFloat(t.text(values, column), 64)
	if err != nil {
		return math.NaN()
	}
	return f
}

// storedSweep is what reports need of sweep.json.
type storedSweep struct {
	Format   int      `json:"format"`
	Version  string   `json:"gfxsim_version"`
	Status   Status   `json:"status"`
	Scenario string   `json:"scenario"`
	Command  []string `json:"command"`
	Axes     []struct {
		Key    string   `json:"key"`
		Values []string `json:"values"`
	} `json:"vary"`

	points *storedTable
	// kernelNs is each point's time in timed kernels, by its values.
	kernelNs map[string]float64
}

func subject(scenario string, command []string) string { return scenario + strings.Join(command, " ") }

// pointKey identifies the point that a row of a merged table belongs to.
func (s *storedSweep) pointKey(values []string) string {
	return strings.Join(values[:len(s.Axes)], "\x00")
}

func readSweep(dir string) (*storedSweep, error) {
	path := filepath.Join(dir, SweepFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &storedSweep{kernelNs: map[string]float64{}}
	if err := json.Unmarshal(data, s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if s.Format != FormatVersion {
		return nil, fmt.Errorf("%s has format %d, but this gfxsim reads format %d", path, s.Format, FormatVersion)
	}
	if s.points, err = readTable(dir, PointsFile, math.MaxInt); err != nil {
		return nil, fmt.Errorf("the sweep has not been merged; give its command again to resume it: %w", err)
	}
	stats, err := readTable(dir, tables[kernelStats].name, math.MaxInt)
	if err != nil {
		return nil, err
	}
	if len(s.Axes) == 0 || len(s.points.Columns) < len(s.Axes) || len(stats.Rows) > 0 && len(stats.Columns) < len(s.Axes) {
		return nil, fmt.Errorf("the tables in %s do not have the keys of its %s", dir, SweepFile)
	}
	for _, values := range stats.Rows {
		s.kernelNs[s.pointKey(values)] += stats.number(values, "TotalDurationNs")
	}
	return s, nil
}

// pointRows returns a header, and then a row for each of the first points.
func (s *storedSweep) pointRows(most int) [][]string {
	keys := len(s.Axes)
	rows := [][]string{append(slices.Clone(s.points.Columns[:keys]), "Status", "Kernel time", "Simulated time")}
	for _, values := range s.points.Rows[:min(len(s.points.Rows), most)] {
		status, times := s.points.text(values, "Status"), []string{"-", "-"}
		if ns, timed := s.kernelNs[s.pointKey(values)]; timed {
			times[0] = nanos(int64(ns))
		}
		if ns := s.points.number(values, "Simulated_Ns"); finite(ns) && Status(status) == Complete {
			times[1] = nanos(int64(ns))
		}
		rows = append(rows, slices.Concat(values[:keys], []string{status}, times))
	}
	return rows
}

// PrintSweep writes a summary of a merged sweep for a terminal.
func PrintSweep(out io.Writer, dir string) error {
	s, err := readSweep(dir)
	if err != nil {
		return err
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %d points: %s\n\n", cell(subject(s.Scenario, s.Command)), len(s.points.Rows), s.Status)
	printTable(&b, andMore(s.pointRows(shownResults), len(s.points.Rows)-shownResults, PointsFile))
	fmt.Fprintf(&b, "\nResults are in %s\n", dir)
	_, err = io.WriteString(out, b.String())
	return err
}
