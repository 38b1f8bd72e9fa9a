package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
)

// Field is one value of a row of results.csv.
type Field struct {
	Name, Value string
	// Text keeps a Value such as 007 from being written as a number.
	Text bool
}

func (r row) field(f Field) row {
	if !f.Text && isNumber(f.Value) {
		return r.number(f.Value)
	}
	return r.textIfAny(f.Value)
}

// maxResultColumns bounds the rewriting that a new column causes.
const maxResultColumns = 1000

// shownResults is how many rows a Summary keeps.
const shownResults = 40

// resultColumns holds the names that rows have used, in order of first use.
type resultColumns struct {
	names []string
	index map[string]int
}

// add gives a column to each field that has none.
func (c *resultColumns) add(fields []Field) error {
	if c.index == nil {
		c.index = map[string]int{}
	}
	for _, field := range fields {
		if _, known := c.index[field.Name]; known {
			continue
		}
		if len(c.names) == maxResultColumns {
			return fmt.Errorf("results have more than the limit of %d columns; give more rows instead", maxResultColumns)
		}
		c.index[field.Name] = len(c.names)
		c.names = append(c.names, field.Name)
	}
	return nil
}

// result writes a row with each field in its column.
func (r row) result(c *resultColumns, fields []Field) row {
	placed := make([]Field, len(c.names))
	for _, field := range fields {
		placed[c.index[field.Name]] = field
	}
	if len(placed) == 1 && placed[0].Value == "" { // readers skip a blank line
		return r.text("").end()
	}
	for _, field := range placed {
		r = r.field(field)
	}
	return r.end()
}

// WriteResults replaces the results.csv of a run that has ended.
func WriteResults(dir string, rows [][]Field) error {
	var columns resultColumns
	for _, fields := range rows {
		if err := columns.add(fields); err != nil {
			return err
		}
	}
	text := header(columns.names)
	for _, fields := range rows {
		text = text.result(&columns, fields)
	}
	return atomicfile.Write(filepath.Join(dir, tables[resultsCSV].name), func(out io.Writer) error {
		_, err := out.Write(text)
		return err
	})
}

// Result adds a row to results.csv. Rows need not have the same fields.
func (w *Writer) Result(fields ...Field) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(fields) == 0 || w.closed {
		return errors.New("a result needs at least one value, and a run that has not ended")
	}
	c, f := &w.results, w.files[resultsCSV]
	before := len(c.names)
	tooMany := c.add(fields)
	if added := len(c.names) - before; added > 0 {
		f.rewrite(func(rows *bufio.Scanner, out io.Writer) {
			_, _ = out.Write(header(c.names)) // rewrite reports it
			for rows.Scan(); rows.Scan(); {
				_, _ = fmt.Fprintf(out, "%s%s\n", rows.Bytes(), strings.Repeat(",", added))
			}
		})
	}
	if tooMany != nil {
		return tooMany
	}
	f.put(f.buf.result(c, fields))
	values := make([]string, len(c.names))
	for _, field := range fields {
		values[c.index[field.Name]] = field.Value
	}
	w.summary.ResultColumns = c.names
	w.summary.ResultRows++
	if w.summary.ResultRows <= shownResults {
		w.summary.Results = append(w.summary.Results, values)
	}
	return nil
}
