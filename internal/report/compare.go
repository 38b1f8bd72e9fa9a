package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// runKey is the column that tells compared runs apart, as a key does the points of a sweep.
const runKey = "Run"

// readRuns reads two runs to compare.
func (p *page) readRuns(dirs []string) error {
	if dirs[0] == dirs[1] {
		return fmt.Errorf("both directories are %s", dirs[0])
	}
	p.Title, p.Status, p.Keys = dirs[0]+" against "+dirs[1], Complete, []string{runKey}
	var settings [2]map[string]string
	for i, dir := range dirs {
		run, err := ReadRun(dir)
		if err != nil {
			return fmt.Errorf("only runs can be compared here, and a sweep's own page compares its points: %w", err)
		}
		p.parts = append(p.parts, part{dir, dir})
		p.Facts = append(p.Facts, [2]string{dir, describeRun(&run)})
		if run.Status != Complete {
			p.Status, p.Error = run.Status, cmp.Or(p.Error, dir+": "+cmp.Or(run.Error, string(run.Status)))
		}
		for _, text := range warningTexts(ReadWarnings(dir)) {
			p.Warnings = append(p.Warnings, dir+": "+text)
		}
		settings[i] = settingsOf(&run)
		t, err := readTimeline(dir, pageSlices/len(dirs))
		if err != nil {
			return err
		}
		t.Label = runKey + "=" + dir
		p.Timelines = append(p.Timelines, t)
	}
	p.Tables["differences"] = differences(dirs, settings)
	return nil
}

func describeRun(run *Run) string {
	text := subject(run.Scenario, run.Command) + " on " + strings.Join(append([]string{run.Machine["name"]}, run.Set...), " --set ")
	if run.Sampling != nil {
		return text + "; " + describeSampling(run)
	}
	if run.Status != Running && !run.Untimed {
		text += fmt.Sprintf("; %s of kernels in %s", nanos(run.KernelNs), nanos(run.SimulatedNs))
	}
	return text + "; " + humanize.Comma(int64(run.Instructions)) + " instructions"
}

// settingsOf returns all that may make a run differ from another.
func settingsOf(run *Run) map[string]string {
	all := map[string]string{"what ran": subject(run.Scenario, run.Command), "mode": run.Mode, "gfxsim": run.Version}
	maps.Copy(all, run.Machine)
	for name, value := range run.Parameters {
		all["parameter "+name] = value
	}
	for _, m := range run.Modules {
		all["module "+m.Path] = m.Version + m.Digest
	}
	return all
}

func differences(dirs []string, settings [2]map[string]string) *storedTable {
	t := &storedTable{File: RunFile, Columns: []string{"Setting ", dirs[0], dirs[1]}} // no directory is named with the space
	either := maps.Clone(settings[0])
	maps.Copy(either, settings[1])
	for _, key := range slices.Sorted(maps.Keys(either)) {
		if a, b := settings[0][key], settings[1][key]; a != b {
			t.Rows = append(t.Rows, []string{key, a, b})
		}
	}
	return t
}
