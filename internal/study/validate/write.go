package validate

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"text/tabwriter"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
)

// outcomeColumns follow a table's own in points.csv, which is therefore a table too.
var outcomeColumns = []string{"rows", "simulated", "error_percent", "note"}

// Write puts points.csv, summary.csv and a plot of each machine's suites in a directory.
func Write(dir string, outcomes []*Outcome) error {
	text := textfile.Guard
	points := [][]string{slices.Concat(columns, outcomeColumns)}
	for _, o := range outcomes {
		simulated, off := "", ""
		if o.simulated() {
			simulated, off = figure(o.Simulated), percent(o.Error())
		}
		points = append(points, []string{text(o.Machine), text(o.Set), text(o.Suite), text(o.Benchmark), text(o.Params), figure(o.Measured),
			text(string(o.Unit)), text(o.Source), text(o.LeftOut), strconv.Itoa(o.Rows), simulated, off, text(o.Note)})
	}
	summary := [][]string{{"machine", "suite", "part", "points", "left_out", "simulated", "coverage_percent",
		"mean_percent", "median_percent", "time_weighted_percent", "time_weighted_from_10us_percent", "worst_percent"}}
	for _, s := range Scores(outcomes) {
		summary = append(summary, []string{text(s.Machine), text(s.Suite), text(s.Part), strconv.Itoa(s.Points), strconv.Itoa(s.LeftOut), strconv.Itoa(s.Simulated),
			percent(float64(s.Simulated) / float64(s.Points)), percent(s.Mean), percent(s.Median), percent(s.Weighted), percent(s.Long), percent(s.Worst)})
	}
	return errors.Join(writeCSV(filepath.Join(dir, "points.csv"), points), writeCSV(filepath.Join(dir, "summary.csv"), summary), plotAll(dir, outcomes))
}

func writeCSV(path string, rows [][]string) error {
	return atomicfile.Write(path, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}

func figure(x float64) string { return strconv.FormatFloat(x, 'g', 7, 64) }

func percent(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(100*x, 'f', 1, 64)
}

// Print writes the scores as a table for a terminal.
func Print(w io.Writer, outcomes []*Outcome) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Machine\tSuite\tSimulated\tLeft out\tMean %\tMedian %\tTime-weighted %\tFrom 10 us %\tWorst %")
	for _, s := range Scores(outcomes) {
		if s.Part != "" {
			s.Machine, s.Suite = "", "  "+s.Part
		}
		if s.Points > 0 {
			fmt.Fprintf(table, "%s\t%s\t%d of %d\t%d\t%s\t%s\t%s\t%s\t%s\n", s.Machine, s.Suite, s.Simulated, s.Points, s.LeftOut,
				percent(s.Mean), percent(s.Median), percent(s.Weighted), percent(s.Long), percent(s.Worst))
		}
	}
	return table.Flush()
}
