package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/sim"
)

// checksTable has the findings of a run under --check.
var checksTable = table{"checks.csv", "Kind,Kernel_Name,Source,Function,Instruction,Count,Dispatch_Id," +
	"Workgroup_X,Workgroup_Y,Workgroup_Z,Work_Item_X,Work_Item_Y,Work_Item_Z,Description," +
	"Other_Source,Other_Function,Other_Instruction,Suppressed"}

// Checks counts the findings of a run under --check.
type Checks struct {
	Findings   int `json:"findings"` // that are not suppressed
	Suppressed int `json:"suppressed"`
}

// Err says that a run has findings, if it has. A run without --check has a nil Checks.
func (c *Checks) Err(dir string) error {
	if c == nil || c.Findings == 0 {
		return nil
	}
	return fmt.Errorf("--check made %s, listed in %s", english.Plural(c.Findings, "finding", ""), filepath.Join(dir, checksTable.name))
}

// finding keeps a new finding, or a new count of one. The first few are written at once, in case the process is killed.
func (w *Writer) finding(f *sim.Finding) {
	const writtenAtOnce = 100
	if f.ID <= len(w.checked) {
		w.checked[f.ID-1] = *f
		return
	}
	w.checked = append(w.checked, *f)
	if f.Suppressed {
		w.run.Checks.Suppressed++
	} else {
		w.run.Checks.Findings++
	}
	if len(w.checked) <= writtenAtOnce {
		_, _ = w.writeChecks(), w.writeRun() // Close writes them again, and reports a failure
	}
}

func (w *Writer) writeChecks() error {
	if w.run.Checks == nil {
		return nil
	}
	r := header(strings.Split(checksTable.columns, ","))
	for _, f := range w.checked {
		r = r.text(f.Kind).text(f.Kernel).textIfAny(f.At.Source).textIfAny(f.At.Function).textIfAny(f.At.Instruction).uint(f.Count).uint(f.Dispatch)
		for _, id := range append(f.Workgroup[:], f.WorkItem[:]...) {
			r = r.uint(uint64(id))
		}
		r = r.text(f.Text).textIfAny(f.Other.Source).textIfAny(f.Other.Function).textIfAny(f.Other.Instruction)
		r = r.text(strconv.FormatBool(f.Suppressed)).end()
	}
	return atomicfile.Write(filepath.Join(w.dir, checksTable.name), func(out io.Writer) error {
		_, err := out.Write(r)
		return err
	})
}

// mergeChecks takes in the points that failed too, since a finding fails its point.
func mergeChecks(dir string, keys []string, points []Point) error {
	have := thatHave(dir, checksTable, points)
	if len(have) == 0 {
		return nil
	}
	return atomicfile.Write(filepath.Join(dir, checksTable.name), func(out io.Writer) error {
		return mergeTable(out, dir, checksTable, keys, have)
	})
}

func (p *page) readChecks(dir string) (err error) {
	p.Tables["checks"], err = readTable(dir, checksTable.name, pageRows)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
