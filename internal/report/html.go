package report

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
	"github.com/gfxsim/gfxsim/sim"
)

//go:embed page
var pageFiles embed.FS

// Bounds that keep a page quick to open. The tables on disk are whole.
const (
	pageRows        = 20_000 // of one table
	pageSlices      = 60_000 // of all timelines
	pageTimelines   = 24
	pageWarnings    = 100
	pageGeneratedBy = `<meta name="generator" content="gfxsim">`
)

// page is all that the page's script draws.
type page struct {
	Title    string                  `json:"title"`
	Status   Status                  `json:"status"`
	Error    string                  `json:"error"`
	Warnings []string                `json:"warnings"`
	Facts    [][2]string             `json:"facts"`
	Keys     []string                `json:"keys"` // of a sweep
	States   [][2]string             `json:"states"`
	Tables   map[string]*storedTable `json:"tables"`
	// Quantities gives the number for each value of a key that has a unit, such as 8MiB.
	Quantities map[string]float64 `json:"quantities"`
	Timelines  []*storedTimeline  `json:"timelines"`
	Waves      []*storedWaves     `json:"waves"` // of the traced CU

	parts []part // if its tables come from several directories
}

// part is one of those directories, and its value of the page's one key.
type part struct{ value, dir string }

// WriteHTML writes one self-contained page about the run or the sweep in dir, or that compares that run with another.
// It replaces an earlier page at path, but no other file.
func WriteHTML(dir, path string, other ...string) error {
	p := &page{Keys: []string{}, Tables: map[string]*storedTable{}, Quantities: map[string]float64{}}
	for _, s := range states {
		p.States = append(p.States, [2]string{s.column, s.label})
	}
	if err := p.read(dir, other); err != nil {
		return err
	}
	if old, err := os.Open(path); err == nil {
		defer old.Close()
		if head, _ := io.ReadAll(io.LimitReader(old, 1024)); !bytes.Contains(head, []byte(pageGeneratedBy)) {
			return fmt.Errorf("%s exists and is not a gfxsim report, so it is not overwritten; choose another --out", path)
		}
	}
	return atomicfile.Write(path, p.render)
}

func (p *page) render(out io.Writer) error {
	asset := func(names ...string) (text string) {
		for _, name := range names {
			data, _ := pageFiles.ReadFile("page/" + name) // embedded
			text += string(data)
		}
		return text
	}
	t, err := template.New("").Parse(asset("page.html"))
	if err != nil {
		return err
	}
	return t.Execute(out, struct {
		Page   *page
		Style  template.CSS
		Script template.JS
	}{p, template.CSS(asset("page.css", "explain.css")), template.JS(asset("dom.js", "plot.js", "memory.js", "compare.js", "timeline.js", "checks.js", "explain.js", "page.js"))})
}

func (p *page) read(dir string, other []string) error {
	read := p.readRun
	if len(other) > 0 {
		read = func(dir string) error { return p.readRuns([]string{dir, other[0]}) }
	} else if _, err := os.Stat(filepath.Join(dir, SweepFile)); err == nil {
		read = p.readSweep
	} else if _, err := os.Stat(filepath.Join(dir, RunFile)); err != nil {
		return fmt.Errorf("%s is not the directory of a run or a sweep: it has neither %s nor %s", dir, RunFile, SweepFile)
	}
	if err := read(dir); err != nil {
		return err
	}
	names := []string{extensionTable.name, sourceTable.name}
	for _, id := range []tableID{kernelAnalysis, kernelMemory, findingsCSV, instructionProfile, preemptionsCSV, tenantsCSV, resultsCSV} {
		names = append(names, tables[id].name)
	}
	for _, name := range names {
		t, err := p.readTable(dir, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		p.Tables[strings.TrimSuffix(t.File, ".csv")] = t
	}
	return p.readChecks(dir)
}

func (p *page) readRun(dir string) error {
	run, err := ReadRun(dir)
	if err != nil {
		return err
	}
	p.Title = subject(run.Scenario, run.Command) + " on " + run.Machine["name"]
	p.Status, p.Error = run.Status, run.Error
	p.Warnings = warningTexts(ReadWarnings(dir))
	p.Facts = [][2]string{{"GPUs", run.Machine["gpus"] + " x " + run.Machine["gpu.target"]}, {"Mode", run.Mode}}
	p.addChanges(run.Set)
	for _, e := range run.Extensions {
		p.Facts = append(p.Facts, [2]string{e.Kind, e.Name + ", of " + e.Package})
	}
	if run.IntervalNs > 0 {
		p.Facts = append(p.Facts, [2]string{"Interval", sim.Time(run.IntervalNs * float64(sim.Nanosecond)).Rounded()})
	}
	if len(run.TimedOnly) > 0 {
		p.Facts = append(p.Facts, [2]string{"Timed only", strings.Join(run.TimedOnly, " ")})
	}
	if run.Sampling != nil {
		p.Facts = append(p.Facts, [2]string{"Estimated", describeSampling(&run)})
	}
	if run.Status != Running {
		if !run.Untimed {
			p.Facts = append(p.Facts, [2]string{"Simulated time", nanos(run.SimulatedNs)})
		}
		p.Facts = append(p.Facts, [2]string{"Instructions", humanize.Comma(int64(run.Instructions))})
	}
	for _, name := range slices.Sorted(maps.Keys(run.Parameters)) {
		p.Facts = append(p.Facts, [2]string{name, run.Parameters[name]})
	}
	p.Facts = append(p.Facts, [2]string{"gfxsim", run.Version})
	values := &storedTable{File: RunFile, Columns: []string{"Key", "Value"}}
	for _, key := range slices.Sorted(maps.Keys(run.Machine)) {
		values.Rows = append(values.Rows, []string{key, run.Machine[key]})
	}
	p.Tables["machine"] = values
	for _, process := range run.Processes {
		if len(run.Processes) > 1 {
			p.Facts = append(p.Facts, [2]string{fmt.Sprint("Process ", process.ID), cell(strings.Join(process.Command, " "))})
		}
	}
	if further := storedProcesses(dir); len(further) > 0 {
		return p.readProcesses(dir, append([]Run{run}, further...))
	}
	if p.Waves, err = readWaves(dir); err != nil {
		return err
	}
	t, err := readTimeline(dir, pageSlices)
	p.Timelines = append(p.Timelines, t)
	return err
}

func (p *page) readSweep(dir string) error {
	s, err := readSweep(dir)
	if err != nil {
		return err
	}
	p.Title, p.Status = "Sweep of "+subject(s.Scenario, s.Command), s.Status
	p.Warnings = s.warnings(dir)
	p.Facts = [][2]string{{"Points", strconv.Itoa(len(s.points.Rows))}}
	if s.Options.Machine != "" {
		p.Facts = append(p.Facts, [2]string{"Machine", s.Options.Machine})
	}
	p.addChanges(s.Options.Set)
	for _, a := range s.Axes {
		p.Keys, p.Facts = append(p.Keys, a.Key), append(p.Facts, [2]string{a.Key, someOf(a.Values)})
		for _, text := range a.Values {
			if n, ok := quantity(text); ok {
				p.Quantities[text] = n
			}
		}
	}
	p.Facts = append(p.Facts, [2]string{"gfxsim", s.Version})

	shown := min(len(s.points.Rows), pageRows)
	points := &storedTable{File: PointsFile, Columns: s.points.Columns, Rows: s.points.Rows[:shown], More: len(s.points.Rows) - shown}
	p.Tables["points"] = points
	var complete [][]string
	for _, values := range points.Rows {
		if Status(points.text(values, "Status")) == Complete {
			complete = append(complete, values)
		}
	}
	n := min(len(complete), pageTimelines)
	for i := range n {
		values := complete[i*(len(complete)-1)/max(n-1, 1)]
		t, err := readTimeline(filepath.Join(dir, points.text(values, "Directory")), pageSlices/n)
		if errors.Is(err, fs.ErrNotExist) { // only the merged tables were kept
			continue
		} else if err != nil {
			return err
		}
		for i, key := range p.Keys {
			t.Label = strings.TrimSpace(t.Label + " " + key + "=" + values[i])
		}
		p.Timelines = append(p.Timelines, t)
	}
	return nil
}

// someOf lists a key's values, or the first few and the last.
func someOf(values []string) string {
	const most = 12
	if len(values) > most {
		values = slices.Concat(values[:most-1], []string{"…"}, values[len(values)-1:])
	}
	return strings.Join(values, ", ")
}

// addChanges shows each --set in the header.
func (p *page) addChanges(set []string) {
	for _, pair := range set {
		p.Facts = append(p.Facts, [2]string{"--set", pair})
	}
}

// quantity reads a size, a duration, a frequency or a bandwidth.
func quantity(text string) (float64, bool) {
	var (
		b sim.Bytes
		t sim.Time
		f sim.Freq
		r sim.Rate
	)
	raw := []byte(text)
	ok := b.UnmarshalText(raw) == nil || t.UnmarshalText(raw) == nil || f.UnmarshalText(raw) == nil || r.UnmarshalText(raw) == nil
	return float64(b) + float64(t) + float64(f) + float64(r), ok
}
