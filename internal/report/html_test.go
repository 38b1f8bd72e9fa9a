package report

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"encoding/xml"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/sim"
)

// sampleRun writes a run that has something for every section of the page.
func sampleRun(t *testing.T, dir string, scale int) Totals {
	w, err := Create(dir, Run{Scenario: awkwardNames[2], IntervalNs: 1000, Set: []string{"gpus=" + strconv.Itoa(scale)},
		Machine: map[string]string{"name": "m", "gpus": strconv.Itoa(scale)}}, testHardware)
	require.NoError(t, err)
	for i, name := range awkwardNames {
		d := dispatch(i+1, name, span(1000*i, 1000*i+100*scale))
		d.Counters[sim.FLOPs], d.Counters[sim.FLOPCycles], d.Counters[sim.FetchBytes] = 1000, 100, 500
		d.Counters[sim.L2ReadBytes], d.Counters[sim.L2WriteBytes], d.Counters[sim.DRAMReadBytes] = 3000, 1000, 500
		w.Record(&sim.APICall{Span: span(1000*i, 1000*i+5), Origin: d.Origin, Function: "hipLaunchKernel"})
		w.Record(d)
		w.Record(&sim.Profile{Kernel: name, Instructions: []sim.InstructionProfile{{Text: "s_endpgm", Count: 1, Cycles: 4}}})
		require.NoError(t, w.Result(Field{Name: "size", Value: strconv.Itoa(scale)}, Field{Name: "name", Value: name}, Field{Name: "time_ns", Value: strconv.Itoa(i * scale)}))
	}
	w.Record(&sim.Sample{Span: span(1000, 2000), Readings: []sim.Reading{{Agent: 1, Name: "L2_Read_GBps", Value: 2.5}, {Agent: 1, Name: "IPC"}}})
	w.Record(&sim.Transfer{Span: span(10, 90), Path: sim.PathDirect, Engine: "GPU[0].SDMA[1]", To: 1})
	w.Record(&sim.Preemption{Process: 1, Agent: 1, Queue: 1, Reason: "quantum", Request: 1000, Saved: 2000})
	return finish(t, w).Run.Totals
}

func sampleSweep(t *testing.T) string {
	dir := t.TempDir()
	points := []Point{{Dir: "failed", Values: []string{"4MiB", "=a"}, Status: Failed, Error: "=why"}, {Dir: "pending", Values: []string{"8MiB", "=a"}}}
	for i, size := range []string{"1MiB", "2MiB"} {
		points = append(points, Point{Dir: size, Values: []string{size, "=a"}, Status: Complete, Totals: sampleRun(t, filepath.Join(dir, size), i+1)})
	}
	require.NoError(t, Merge(dir, []string{"size", "label"}, points))
	require.NoError(t, os.WriteFile(filepath.Join(dir, SweepFile), []byte(`{"format": 1, "status": "interrupted", "scenario": "s",
		"vary": [{"key": "size", "values": ["1MiB", "2MiB", "4MiB", "8MiB"]}, {"key": "label", "values": ["=a"]}]}`), 0o600))
	return dir
}

func TestMergeAddsAColumnForEachKey(t *testing.T) {
	dir := sampleSweep(t)
	traced := rows(t, dir, "kernel_trace.csv")
	require.Len(t, traced, 2*len(awkwardNames))
	last := traced[len(traced)-3]
	assert.Equal(t, []string{"2MiB", "'=a", "two\nlines", "3200"}, []string{last["size"], last["label"], last["Kernel_Name"], last["End_Timestamp"]})
	assert.Equal(t, map[string]string{"size": "1MiB", "label": "'=a", "result.size": "1", "name": "'" + awkwardNames[0], "time_ns": "0"},
		rows(t, dir, "results.csv")[0])
	points := rows(t, dir, PointsFile)
	assert.Equal(t, []string{"'=why", "", "pending", "1200"}, []string{points[0]["Error"], points[0]["Kernel_Ns"], points[1]["Status"], points[3]["Kernel_Ns"]})
}

func TestMergeTakesEveryProcessOfAPoint(t *testing.T) {
	dir := t.TempDir()
	for _, run := range []string{"a", "b", "b/process-2"} {
		sampleRun(t, filepath.Join(dir, run), 1)
	}
	require.NoError(t, Merge(dir, []string{"ranks"}, []Point{{Dir: "a", Values: []string{"1"}, Status: Complete},
		{Dir: "b", Values: []string{"2"}, Status: Complete, Totals: Totals{Further: 1}}}))
	count := map[string]int{}
	for _, r := range rows(t, dir, "kernel_trace.csv") {
		count[r["ranks"]+"/"+r["Process"]]++
	}
	n := len(awkwardNames)
	assert.Equal(t, map[string]int{"1/1": n, "2/1": n, "2/2": n}, count)
	assert.Empty(t, rows(t, dir, PointsFile)[1]["Simulated_Ns"])
}

func TestALongTimelineIsThinnedButLosesNoSlice(t *testing.T) {
	const calls, most = 5000, 200
	w := create(t)
	for i := range calls {
		w.Record(&sim.APICall{Span: span(10*i, 10*i+7), Function: "f"})
	}
	finish(t, w)
	thinned, err := readTimeline(w.dir, most)
	require.NoError(t, err)
	kept, total := thinned.Lanes[0].Slices, 0.0
	for _, s := range kept {
		total += s[sliceCount]
	}
	assert.LessOrEqual(t, len(kept), 2*most)
	assert.EqualValues(t, calls, total)
}

// rendered returns what a browser with no network makes of a directory's page: its title and body, without scripts.
// A script runs after the page's own.
func rendered(t *testing.T, dir, script string, other ...string) string {
	page := filepath.Join(dir, "report.html")
	require.NoError(t, WriteHTML(dir, page, other...))
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(page, bytes.Replace(text, []byte("\n</script>"), []byte("\n"+script+"\n</script>"), 1), 0o600))
	profile, err := os.MkdirTemp("", "chromium") // its helpers may outlive it and still write here
	require.NoError(t, err)
	defer os.RemoveAll(profile)
	args := []string{"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr",
		"--user-data-dir=" + profile, "--virtual-time-budget=2000", "--dump-dom", "file://" + page}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "chromium"), args...)
	cmd.Stderr = &log
	dom, err := cmd.Output()
	require.NoError(t, err, log.String())
	assert.NotContains(t, log.String(), "CONSOLE", "the page logged an error")
	assert.Equal(t, 1, strings.Count(string(dom), "\n</script>"))
	body, _, _ := strings.Cut(string(dom), "<script>\n")
	assert.NotContains(t, body, "<title>run</title>", "a kernel's name ran as a script")
	assert.NotContains(t, body, "NaN")
	return html.UnescapeString(body)
}

func TestRunPageInChromium(t *testing.T) {
	dir := t.TempDir()
	sampleRun(t, dir, 1)
	dom := rendered(t, dir, "")
	for _, want := range append([]string{"<h2>Findings", "<h2>Where wave cycles went", "<h2>Preemptions", "s_endpgm", "GFLOP/s",
		"<dd>gpus=1</dd>", "GPU 0: L2_Read_GBps", ">L2 800 GB/s<", ">DRAM 100 GB/s<", ">400 GFLOP/s<", ">5% of peak<",
		"Host: Process 1 thread 1", "GPU 0: Process 1 queue 1 preemptions", "GPU 0: SDMA[1]"}, awkwardNames...) {
		assert.Contains(t, dom, want)
	}
}

func TestThePageOfAStoredRunShowsEachProcessDirectory(t *testing.T) {
	dir := t.TempDir()
	sampleRun(t, dir, 1)
	sampleRun(t, ProcessDir(dir, 2), 7)
	require.NoError(t, os.WriteFile(filepath.Join(ProcessDir(dir, 2), RunFile), []byte(`{"format": 1, "status": "failed", "error": "why", "command": ["./b"]}`), 0o600))
	dom := rendered(t, dir, "")
	for _, want := range []string{"./b: failed", "process 2: why", "Process=2 two", "did not contend", ">Process=2</option>"} {
		assert.Contains(t, dom, want)
	}
}

func TestTwoRunsAreCompared(t *testing.T) {
	a, b := t.TempDir(), t.TempDir()
	sampleRun(t, a, 1)
	sampleRun(t, b, 3)
	dom := rendered(t, a, "", b)
	for _, want := range []string{"<h2>What differs", `title="gpus"`, ">300 ns<", ">+200%<", "B: Memory chart"} {
		assert.Contains(t, dom, want)
	}
}

// In 100 ns L2 could read 3000 bytes at 1000 GB/s and write 1000 at 500 GB/s twenty times.
func TestALevelsPeakIsThatOfItsMixOfReadsAndWrites(t *testing.T) {
	dir := t.TempDir()
	sampleRun(t, dir, 1)
	l2 := rows(t, dir, "kernel_memory.csv")[0]
	assert.Equal(t, []string{"L2", "40", "800", "5"}, []string{l2["Level"], l2["GBps"], l2["Peak_GBps"], l2["Peak_Percent"]})
}

func TestALongSeriesIsThinnedButKeepsItsArea(t *testing.T) {
	const samples, most = 5000, 100
	w, err := Create(t.TempDir(), Run{IntervalNs: 1000}, testHardware)
	require.NoError(t, err)
	for i := range samples {
		w.Record(&sim.Sample{Span: span(2000*i+1000, 2000*i+2000), Readings: []sim.Reading{{Name: "IPC", Value: 3}}})
	}
	finish(t, w)
	assert.Len(t, rows(t, w.dir, seriesTable.name), 2*samples, "a row for each idle stretch too")
	series, err := readSeries(w.dir, most)
	require.NoError(t, err)
	area := 0.0
	for _, step := range series[0].Steps {
		area += step.area()
	}
	assert.LessOrEqual(t, len(series[0].Steps), 2*most)
	assert.InEpsilon(t, 3*samples, area, 1e-3)
}

func TestSweepPageInChromium(t *testing.T) {
	dom := rendered(t, sampleSweep(t), "")
	for _, want := range []string{"kernel time (µs) against size", "size=2MiB: 1200", "<polyline", ">=why<", "<canvas"} {
		assert.Contains(t, dom, want)
	}
}

//go:embed testdata/reader.js
var readerScript string

// The calls of sampleRun start 1 µs apart, and so do its kernels.
func TestThePageAnswersItsReader(t *testing.T) {
	_, notes, _ := strings.Cut(rendered(t, sampleSweep(t), readerScript), "<output>")
	notes, _, _ = strings.Cut(notes, "</output>")
	var seen struct{ Whole, Zoomed, Panned, Reset, OtherPoint, FileName, File string }
	require.NoError(t, json.Unmarshal([]byte(notes), &seen))

	last := strconv.Itoa(len(awkwardNames) - 1)
	assert.Contains(t, seen.Whole, "100 ns, at "+last+" µs")
	assert.Contains(t, seen.Zoomed, "100 ns, at 1 µs")
	assert.Contains(t, seen.Panned, "100 ns, at 2 µs")
	assert.Equal(t, seen.Whole, seen.Reset)
	assert.Contains(t, seen.OtherPoint, "200 ns, at "+last+" µs")

	var plot struct {
		XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
		Title   string   `xml:"title"`
		Marks   []string `xml:"circle>title"`
	}
	require.NoError(t, xml.Unmarshal([]byte(seen.File), &plot))
	assert.Equal(t, "plot.svg", seen.FileName)
	assert.Equal(t, "Instructions against size", plot.Title)
	assert.Len(t, plot.Marks, 2)
}

func TestAKernelIsShownWithoutArgumentsUnlessTheyTellItApart(t *testing.T) {
	dir := t.TempDir()
	w, err := Create(dir, Run{}, testHardware)
	require.NoError(t, err)
	for i, name := range []string{"void tile<(Kind)1>(float*, void (*)(int))", "add(int*)", "add(float*)"} {
		w.Record(dispatch(i+1, name, span(1000*i, 1000*i+100)))
	}
	finish(t, w)
	dom := rendered(t, dir, "")
	for _, want := range []string{"<b>tile<(Kind)1></b>", "<b>add(int*)</b>", "<b>add(float*)</b>"} {
		assert.Contains(t, dom, want)
	}
}
