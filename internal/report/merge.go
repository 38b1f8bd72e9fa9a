package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/internal/base/textfile"
	"github.com/gfxsim/gfxsim/sim"
)

// PointsFile lists a sweep's points and what became of each.
const PointsFile = "points.csv"

// Point is one run of a sweep.
type Point struct {
	Dir      string   // within the sweep's directory
	Values   []string // of the varied keys
	Status   Status   // empty if it has not run
	Error    string
	Warnings []sim.Warning
	Totals
}

// Merge writes points.csv, and every table of the complete points as one, led by a column for each key.
func Merge(dir string, keys []string, points []Point) error {
	leading, complete := keys, slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Status != Complete })
	if slices.ContainsFunc(complete, func(p Point) bool { return p.Further > 0 }) {
		leading, complete = append(slices.Clone(keys), "Process"), eachProcess(complete)
	}
	for id, t := range tables {
		merge := func(out io.Writer) error { return mergeTable(out, dir, t, leading, complete) }
		switch tableID(id) {
		case traceJSON:
			continue
		case tenantsCSV, migrationsCSV, kernelMemory, findingsCSV: // which the points of an earlier release lack
			merge = func(out io.Writer) error { return mergeTable(out, dir, t, leading, thatHave(dir, t, complete)) }
		case resultsCSV:
			merge = func(out io.Writer) error { return mergeResults(out, dir, leading, complete) }
		}
		if err := atomicfile.Write(filepath.Join(dir, t.name), merge); err != nil {
			return err
		}
	}
	if err := mergeChecks(dir, keys, points); err != nil {
		return err
	}
	for _, t := range occasionalTables {
		if have := thatHave(dir, t, complete); len(have) > 0 {
			merge := func(out io.Writer) error { return mergeTable(out, dir, t, leading, have) }
			if err := atomicfile.Write(filepath.Join(dir, t.name), merge); err != nil {
				return err
			}
		}
	}
	columns := append(slices.Clone(keys), "Directory", "Status", "Kernel_Ns", "Simulated_Ns", "Instructions", "Error", warningsColumn)
	sampled := slices.DeleteFunc(complete, func(p Point) bool { return p.Sampling == nil })
	if len(sampled) > 0 {
		columns = append(columns, "Kernel_Bound_Ns")
		merge := func(out io.Writer) error { return mergeTable(out, dir, estimatesTable, leading, sampled) }
		if err := atomicfile.Write(filepath.Join(dir, estimatesTable.name), merge); err != nil {
			return err
		}
	}
	return atomicfile.Write(filepath.Join(dir, PointsFile), func(out io.Writer) error {
		r := header(columns)
		for i := range points {
			r = r.point(&points[i])
			if s := points[i].Sampling; s != nil && len(sampled) > 0 {
				r = r.intIf(points[i].Status == Complete, s.KernelBoundNs)
			} else if len(sampled) > 0 {
				r = r.blank()
			}
			r = r.end()
		}
		_, err := out.Write(r)
		return err
	})
}

// thatHave returns the points whose directories hold a table.
func thatHave(dir string, t table, points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool {
		_, err := os.Stat(filepath.Join(dir, p.Dir, t.name))
		return os.IsNotExist(err)
	})
}

// point writes a row of points.csv.
func (r row) point(p *Point) row {
	done := p.Status == Complete
	r = r.keyValues(p.Values).text(filepath.ToSlash(p.Dir)).text(string(cmp.Or(p.Status, "pending")))
	r = r.intIf(done && (!p.Untimed || p.KernelNs > 0), p.KernelNs)
	r = r.intIf(done && !p.Untimed && p.Further == 0, p.SimulatedNs)
	r = r.intIf(done, int64(p.Instructions))
	return r.textIfAny(p.Error).textIfAny(strings.Join(warningTexts(p.Warnings), warningSeparator))
}

// eachProcess makes a point of each process, whose number is its last value.
func eachProcess(points []Point) (processes []Point) {
	for _, p := range points {
		for i := range 1 + p.Further {
			processes = append(processes, Point{Dir: ProcessDir(p.Dir, i+1), Values: append(slices.Clone(p.Values), strconv.Itoa(i+1)), Totals: p.Totals})
		}
	}
	return processes
}

// intIf leaves a number out unless it means something.
func (r row) intIf(meant bool, n int64) row {
	if !meant {
		return r.blank()
	}
	return r.int(int(n))
}

// keyValues writes the values of a sweep's keys. They are what a user typed,
// so one is a number only if a reader of numbers would give the same text back: not 007, 1e3 or 1.10.
func (r row) keyValues(texts []string) row {
	for _, text := range texts {
		if f, err := strconv.ParseFloat(text, 64); err == nil && finite(f) && strconv.FormatFloat(f, 'f', -1, 64) == text {
			r = r.number(text)
		} else {
			r = r.text(text)
		}
	}
	return r
}

// mergeTable copies rows without parsing them, since every point has the same columns.
// Those are the first point's, which an earlier gfxsim may have written.
func mergeTable(out io.Writer, dir string, t table, keys []string, points []Point) error {
	columns := bytes.TrimSuffix(header(strings.Split(t.columns, ",")), []byte{'\n'})
	lead := func() { // the caller reports failed writes
		_, _ = fmt.Fprintf(out, "%s,%s\n", bytes.TrimSuffix(header(keys), []byte{'\n'}), columns)
	}
	if len(points) == 0 {
		lead()
	}
	buffer := make([]byte, scanBuffer)
	for i, p := range points {
		f, err := os.Open(filepath.Join(dir, p.Dir, t.name))
		if err != nil {
			return err
		}
		rows, line := scanRows(f, buffer), row{}.keyValues(p.Values)
		same, prefix := rows.Scan(), len(line)
		if i == 0 {
			columns = bytes.Clone(rows.Bytes())
			lead()
		}
		for same = same && bytes.Equal(rows.Bytes(), columns); same && rows.Scan(); {
			line = append(append(line[:prefix], rows.Bytes()...), '\n')
			_, _ = out.Write(line)
		}
		if err := cmp.Or(rows.Err(), f.Close()); err != nil {
			return err
		}
		if !same {
			return fmt.Errorf("%s is empty, or does not have the columns of the first point", f.Name())
		}
	}
	return nil
}

// mergeResults takes the union of the points' columns. One that is named like
// a key is dropped if it only repeats the key, and otherwise gets "result." in front.
// Fields are copied as they stand, so that text stays quoted.
func mergeResults(out io.Writer, dir string, keys []string, points []Point) error {
	names := slices.Clone(keys)
	index := map[string]int{} // of a point's column, among those after the keys
	err := eachResult(dir, points, func(p *Point, columns, fields []string) {
		for i, column := range columns {
			key := slices.Index(keys, column)
			repeatsKey := key >= 0 && (fields[i] == "" || unquote(fields[i]) == p.Values[key])
			if _, placed := index[column]; placed || repeatsKey {
				continue
			}
			index[column] = len(names) - len(keys)
			if key >= 0 {
				column = "result." + column
			}
			names = append(names, column)
		}
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(header(names)) // the caller reports failed writes
	return eachResult(dir, points, func(p *Point, columns, fields []string) {
		merged := make([]string, len(index))
		for i, column := range columns {
			if at, placed := index[column]; placed {
				merged[at] = fields[i]
			}
		}
		r := row{}.keyValues(p.Values)
		for _, field := range merged {
			r = append(append(r, field...), ',')
		}
		_, _ = out.Write(r.end())
	})
}

// eachResult calls see with every row of the points' results.csv. The fields keep their quotes.
func eachResult(dir string, points []Point, see func(p *Point, columns, fields []string)) error {
	for i := range points {
		path := filepath.Join(dir, points[i].Dir, tables[resultsCSV].name)
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		var columns []string
		rows := scanRows(f, nil)
		for err == nil && rows.Scan() {
			switch fields := splitRow(rows.Text()); {
			case columns == nil:
				for _, field := range fields {
					columns = append(columns, unquote(field))
				}
			case len(fields) == len(columns):
				see(&points[i], columns, fields)
			default:
				err = fmt.Errorf("%s has a row of %d fields, and %d columns", path, len(fields), len(columns))
			}
		}
		if err := cmp.Or(err, rows.Err(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}

// splitRow cuts a row at the commas that are not in quotes. Package csv would drop the quotes.
func splitRow(text string) (fields []string) {
	start, quoted := 0, false
	for i := range len(text) {
		switch {
		case text[i] == '"':
			quoted = !quoted
		case text[i] == ',' && !quoted:
			fields = append(fields, text[start:i])
			start = i + 1
		}
	}
	return append(fields, text[start:])
}

// unquote returns a field's value as the user wrote it.
func unquote(field string) string {
	inner, quoted := strings.CutPrefix(field, `"`)
	if !quoted {
		return field
	}
	return textfile.Unguard(strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`))
}
