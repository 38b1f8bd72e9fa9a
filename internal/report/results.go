package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Field is one value of a row of results.csv. A Value that reads as a number is written as one.
type Field struct{ Name, Value string }

// maxResultColumns bounds the rewriting that a new column causes.
const maxResultColumns = 1000

// shownResults is how many rows a Summary keeps.
const shownResults = 40

// resultColumns holds the names that rows have used, in order of first use.
type resultColumns struct {
	names []string
	index map[string]int
}

// Result adds a row to results.csv. Rows need not have the same fields.
func (w *Writer) Result(fields ...Field) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(fields) == 0 || w.closed {
		return errors.New("a result needs at least one value, and a run that has not ended")
	}
	c, f := &w.results, w.files[resultsCSV]
	if c.index == nil {
		c.index = map[string]int{}
	}
	var tooMany error
	before := len(c.names)
	for _, field := range fields {
		if _, known := c.index[field.Name]; known {
			continue
		}
		if len(c.names) == maxResultColumns {
			tooMany = fmt.Errorf("results have more than the limit of %d columns; give more rows instead", maxResultColumns)
			break
		}
		c.index[field.Name], c.names = len(c.names), append(c.names, field.Name)
	}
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
	values := make([]string, len(c.names))
	for _, field := range fields {
		values[c.index[field.Name]] = field.Value
	}
	r := f.buf
	for _, v := range values {
		if v == "" && len(values) == 1 { // readers skip a blank line
			r = r.text(v)
		} else {
			r = r.value(v)
		}
	}
	f.put(r.end())
	w.summary.ResultColumns = c.names
	if w.summary.ResultRows++; w.summary.ResultRows <= shownResults {
		w.summary.Results = append(w.summary.Results, values)
	}
	return nil
}
