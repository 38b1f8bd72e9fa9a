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
)

// PointsFile lists a sweep's points and what became of each.
const PointsFile = "points.csv"

// Point is one run of a sweep.
type Point struct {
	Dir    string   // within the sweep's directory
	Values []string // of the varied keys
	Status Status   // empty if it has not run
	Error  string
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
		case resultsCSV:
			merge = func(out io.Writer) error { return mergeResults(out, dir, leading, complete) }
		}
		if err := atomicfile.Write(filepath.Join(dir, t.name), merge); err != nil {
			return err
		}
	}
	return atomicfile.Write(filepath.Join(dir, PointsFile), func(out io.Writer) error {
		r := header(append(slices.Clone(keys), "Directory", "Status", "Kernel_Ns", "Simulated_Ns", "Instructions", "Error"))
		for _, p := range points {
			r = r.values(p.Values).text(filepath.ToSlash(p.Dir)).text(string(cmp.Or(p.Status, "pending")))
			done := p.Status == Complete
			r = r.intIf(done && (!p.Untimed || p.KernelNs > 0), p.KernelNs).intIf(done && !p.Untimed && p.Further == 0, p.SimulatedNs).intIf(done, int64(p.Instructions))
			r = r.value(p.Error).end()
		}
		_, err := out.Write(r)
		return err
	})
}

// eachProcess makes a point of each process, whose number is its last value.
func eachProcess(points []Point) (processes []Point) {
	for _, p := range points {
		for i := range 1 + p.Further {
			processes = append(processes, Point{Dir: ProcessDir(p.Dir, i+1), Values: append(slices.Clone(p.Values), strconv.Itoa(i+1))})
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

func (r row) values(texts []string) row {
	for _, text := range texts {
		r = r.value(text)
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
		rows, line := scanRows(f, buffer), row{}.values(p.Values)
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
func mergeResults(out io.Writer, dir string, keys []string, points []Point) error {
	eachResult := func(see func(p *Point, columns, values []string)) error {
		for i := range points {
			p := &points[i]
			err := eachRow(filepath.Join(dir, p.Dir, tables[resultsCSV].name), func(columns, values []string) bool {
				see(p, columns, values)
				return true
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
	names, index := slices.Clone(keys), map[string]int{}
	err := eachResult(func(p *Point, columns, values []string) {
		for i, column := range columns {
			key := slices.Index(keys, column)
			if _, placed := index[column]; placed || key >= 0 && (values[i] == "" || values[i] == p.Values[key]) {
				continue
			}
			if index[column] = len(names); key >= 0 {
				column = "result." + column
			}
			names = append(names, column)
		}
	})
	if err != nil {
		return err
	}
	_, _ = out.Write(header(names)) // the caller reports failed writes
	return eachResult(func(p *Point, columns, values []string) {
		merged := make([]string, len(names))
		copy(merged, p.Values)
		for i, column := range columns {
			if at, placed := index[column]; placed {
				merged[at] = values[i]
			}
		}
		_, _ = out.Write(row{}.values(merged).end())
	})
}
