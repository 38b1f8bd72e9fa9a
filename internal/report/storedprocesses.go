package report

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// An earlier release gave each of a program's processes a machine and a directory of its own.
// A page shows them as it does the points of a sweep, with the process as the key.

const processKey = "Process"

// storedProcesses returns the runs in process-2, process-3 and so on.
func storedProcesses(dir string) (further []Run) {
	for {
		run, err := ReadRun(ProcessDir(dir, len(further)+2))
		if err != nil {
			return further
		}
		further = append(further, run)
	}
}

func (p *page) readProcesses(dir string, runs []Run) error {
	p.Keys = []string{processKey}
	p.Warnings = append(p.Warnings, "each of the processes had a machine and a clock of its own, so they did not contend")
	for i, run := range runs {
		p.parts = append(p.parts, part{strconv.Itoa(i + 1), ProcessDir(dir, i+1)})
		p.Facts = append(p.Facts, [2]string{fmt.Sprint("Process ", i+1), cell(strings.Join(run.Command, " ")) + ": " + string(run.Status)})
		if p.Status == Complete && run.Status != Complete {
			p.Status, p.Error = run.Status, cmp.Or(p.Error, fmt.Sprintf("process %d: %s", i+1, run.Error))
		}
		if i >= pageTimelines {
			continue
		}
		t, err := readTimeline(ProcessDir(dir, i+1), pageSlices/min(len(runs), pageTimelines))
		if err != nil {
			return err
		}
		t.Label = fmt.Sprint(processKey, "=", i+1)
		p.Timelines = append(p.Timelines, t)
	}
	return nil
}

// readTable joins the tables of all the page's parts, if it has any. A part may lack the table.
func (p *page) readTable(dir, name string) (*storedTable, error) {
	if len(p.parts) == 0 {
		return readTable(dir, name, pageRows)
	}
	all := &storedTable{File: name, Columns: slices.Clone(p.Keys)}
	for _, part := range p.parts {
		t, err := readTable(part.dir, name, pageRows/len(p.parts))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return all, err
		}
		for _, column := range t.Columns {
			if !slices.Contains(all.Columns, column) {
				all.Columns = append(all.Columns, column)
			}
		}
		for _, values := range t.Rows {
			joined := []string{part.value}
			for _, column := range all.Columns[1:] {
				joined = append(joined, t.text(values, column))
			}
			all.Rows = append(all.Rows, joined)
		}
		all.More += t.More
	}
	return all, nil
}
