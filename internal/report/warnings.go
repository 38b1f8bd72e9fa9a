package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// warning keeps a warning in run.json at once, in case the process is killed.
func (w *Writer) warning(warning sim.Warning) {
	w.run.Warnings = append(w.run.Warnings, warning)
	if warning.Kind == sim.WarnNotReproducible {
		w.run.NotReproducible = append(w.run.NotReproducible, warning.Text)
	}
	_ = w.writeRun() // Close writes it again, and reports a failure
}

// MarkUnsupported lists a function that the program called and gfxsim does not have. The caller also warns of it.
func (w *Writer) MarkUnsupported(function string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	at, listed := slices.BinarySearch(w.run.Unsupported, function)
	if !listed && !w.closed {
		w.run.Unsupported = slices.Insert(w.run.Unsupported, at, function)
		_ = w.writeRun() // Close writes it again, and reports a failure
	}
}

// addStoredWarnings gives their warnings to runs of a gfxsim that had only the separate fields.
func (r *Run) addStoredWarnings() {
	if len(r.Warnings) > 0 {
		return
	}
	for _, reason := range r.NotReproducible {
		r.Warnings = append(r.Warnings, sim.Warning{Kind: sim.WarnNotReproducible, Text: reason})
	}
	for _, function := range r.Unsupported {
		r.Warnings = append(r.Warnings, sim.Warning{Kind: sim.WarnUnsupported, Text: function + " is not supported"})
	}
}

// ReadWarnings returns the warnings in the run directories of all of a program's processes, each once.
func ReadWarnings(out string) (all []sim.Warning) {
	first, _ := ReadRun(out) // if it cannot be read it has none
	for _, run := range append([]Run{first}, storedProcesses(out)...) {
		for _, w := range run.Warnings {
			if !slices.Contains(all, w) {
				all = append(all, w)
			}
		}
	}
	return all
}

// The column of points.csv that holds a point's warnings, and what stands between two of them.
const (
	warningsColumn   = "Warnings"
	warningSeparator = " | "
)

func warningTexts(warnings []sim.Warning) (texts []string) {
	for _, w := range warnings {
		texts = append(texts, w.Text)
	}
	return texts
}

// warnings returns each warning of a sweep once, and says how many points have it.
func (s *storedSweep) warnings(dir string) []string {
	var texts []string
	points := map[string]int{}
	for _, values := range s.points.Rows {
		own := strings.Split(s.points.text(values, warningsColumn), warningSeparator)
		if !slices.Contains(s.points.Columns, warningsColumn) { // an earlier gfxsim merged it
			own = warningTexts(ReadWarnings(filepath.Join(dir, s.points.text(values, "Directory"))))
		}
		for _, text := range own {
			if text != "" && points[text] == 0 {
				texts = append(texts, text)
			}
			points[text]++
		}
	}
	for i, text := range texts {
		texts[i] = fmt.Sprintf("%s (%d of %d points)", text, points[text], len(s.points.Rows))
	}
	if more := len(texts) - pageWarnings; more > 0 {
		texts = append(texts[:pageWarnings], fmt.Sprintf("and %d more in %s", more, PointsFile))
	}
	return texts
}
