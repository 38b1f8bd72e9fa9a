package report

import (
	"cmp"
	"fmt"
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
	p.processDirs, p.Keys = len(runs), []string{processKey}
	p.Warnings = append(p.Warnings, "each of the processes had a machine and a clock of its own, so they did not contend")
	for i, run := range runs {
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

// readTable joins the tables of all the processes, if they have one each.
func (p *page) readTable(dir, name string) (*storedTable, error) {
	all, err := readTable(dir, name, pageRows)
	if err != nil || p.processDirs == 0 {
		return all, err
	}
	all = &storedTable{File: all.File, Columns: append([]string{processKey}, all.Columns...)}
	for n := 1; n <= p.processDirs; n++ {
		t, err := readTable(ProcessDir(dir, n), name, pageRows/p.processDirs)
		if err != nil {
			return all, err
		}
		for _, values := range t.Rows {
			all.Rows = append(all.Rows, append([]string{strconv.Itoa(n)}, values...))
		}
		all.More += t.More
	}
	return all, nil
}
