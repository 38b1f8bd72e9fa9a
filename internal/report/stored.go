package report

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
)

// storedTable is the first rows of a CSV file, read back.
type storedTable struct {
	File    string     `json:"file"`
	Columns []string   `json:"columns"`
	Rows    [][]string `json:"rows"`
	More    int        `json:"more"` // rows that were left out
}

func readTable(dir, name string, most int) (*storedTable, error) {
	t := &storedTable{File: name}
	return t, eachRow(filepath.Join(dir, name), func(columns, values []string) bool {
		t.Columns = columns
		if len(t.Rows) < most {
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
	Options struct {
		Machine string   `json:"machine"`
		Set     []string `json:"set"`
	} `json:"options"`

	points *storedTable
}

func subject(scenario string, command []string) string { return scenario + strings.Join(command, " ") }

func readSweep(dir string) (*storedSweep, error) {
	path := filepath.Join(dir, SweepFile)
	s, err := atomicfile.ReadJSON[storedSweep](path)
	if err == nil {
		err = checkFormat(path, s.Format)
	}
	if err != nil {
		return nil, err
	}
	if s.points, err = readTable(dir, PointsFile, math.MaxInt); err != nil {
		return nil, fmt.Errorf("the sweep is still running, or has not been merged: %w", err)
	}
	if len(s.Axes) == 0 || len(s.points.Columns) < len(s.Axes) {
		return nil, fmt.Errorf("%s does not have the keys of %s", PointsFile, path)
	}
	return s, nil
}

// pointRows returns a header, and then a row for each of the first points.
func (s *storedSweep) pointRows(most int) [][]string {
	keys := len(s.Axes)
	rows := [][]string{append(slices.Clone(s.points.Columns[:keys]), "Status", "Kernel time", "Simulated time")}
	for _, values := range s.points.Rows[:min(len(s.points.Rows), most)] {
		shown := append(slices.Clone(values[:keys]), s.points.text(values, "Status"))
		for _, column := range []string{"Kernel_Ns", "Simulated_Ns"} {
			text := "-"
			if ns := s.points.number(values, column); finite(ns) {
				text = nanos(int64(ns))
			}
			shown = append(shown, text)
		}
		rows = append(rows, shown)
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
	fmt.Fprintf(&b, "%s, %s: %s\n\n", cell(subject(s.Scenario, s.Command)), plural(uint64(len(s.points.Rows)), "point"), s.Status)
	printTable(&b, andMore(s.pointRows(shownResults), len(s.points.Rows)-shownResults, PointsFile))
	fmt.Fprintf(&b, "\nResults are in %s\n", dir)
	_, err = io.WriteString(out, b.String())
	return err
}

// eachRow calls see with every row of a table, and the table's header. Text comes back as the user wrote it.
func eachRow(path string, see func(columns, values []string) (more bool)) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var columns []string
	for r := csv.NewReader(f); ; {
		values, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		for i, v := range values {
			values[i] = textfile.Unguard(v)
		}
		if columns == nil {
			columns = values
		} else if !see(columns, values) {
			return nil
		}
	}
}
