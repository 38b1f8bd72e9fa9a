package validate

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/machine"
)

func table(t *testing.T, text string) []Point {
	t.Helper()
	points, err := parseTable("t.csv", text)
	require.NoError(t, err)
	return points
}

func plan(t *testing.T, points []Point, s Selection) []*Outcome {
	t.Helper()
	outcomes, err := Plan(points, s)
	require.NoError(t, err)
	return outcomes
}

func TestTheQuotedFiguresHold(t *testing.T) {
	points, err := Quoted()
	require.NoError(t, err)
	var s Selection
	if !testenv.CI() {
		s.Machine = "mi210" // it has the most suites
	}
	outcomes := plan(t, points, s)
	require.NoError(t, Runner{Jobs: 2}.Run(t.Context(), outcomes))
	for _, s := range Scores(outcomes) {
		assert.Less(t, s.Mean, 0.08, "%s %s %s", s.Machine, s.Suite, s.Part)
		assert.Less(t, s.Worst, 0.15, "%s %s %s", s.Machine, s.Suite, s.Part)
	}
}

func TestABadTableIsRefusedWithItsCause(t *testing.T) {
	const head = "benchmark,params,measured,unit\n"
	for text, want := range map[string]string{
		"":                     "no measurements",
		head:                   "no measurements",
		"name;measured;unit\n": "no column named benchmark",
		"benchmark,param,measured,unit\nlaunch,,1,us": "did you mean params",
		"benchmark,measured,unit,Unit\n":              "two columns named unit",
		head + "lanch,,1,us":                          `t.csv:2: unknown microbenchmark "lanch"`,
		head + "launch,,fast,us":                      "not a number",
		head + "launch,,NaN,us":                       "above 0",
		head + "launch,,1,GB/s":                       "must be one of",
		head + "launch,,1,5,us":                       "it has 5 cells",
		head + "strides,stride = 2,1,GB/s":            "name=value",
		head + "strides,stride=1 stride=2,1,GB/s":     "once",
		head + "strides,stride=-1,1,GB/s":             "from 0 to 4096",
		head + "program,../app,1,ms":                  "--programs",
	} {
		_, err := parseTable("t.csv", text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestATitleAndTheCaseOfASuiteChangeNothing(t *testing.T) {
	clean := table(t, "suite,benchmark,measured,unit\nmine,launch,1.5,us")
	assert.Equal(t, clean, table(t, "sep=;\nAs measured, in May;;\n\nSuite;Benchmark;\"Measured\";Unit\nMINE;launch;1,5;us"))
	_, err := parseTable("t.csv", "A title\nbenchmark,measured,unit\nlaunch,fast,us")
	assert.ErrorContains(t, err, "t.csv:3:")
}

func TestRepeatsCountOnceAndSweepsAreThinnedEvenly(t *testing.T) {
	text := "Benchmark, Params, Measured, Unit, My notes\n,,,,\n"
	for _, row := range []string{"6,1", "5,1", "4,1", "3,1", "1,1", "2,9", "2,1", "2,2"} {
		text += "strides,stride=" + row + ",B/cycle,\n"
	}
	var kept []string
	outcomes := plan(t, table(t, text), Selection{Sample: 2})
	for _, o := range outcomes {
		if o.pending() {
			kept = append(kept, o.Params)
		}
	}
	assert.Equal(t, []string{"stride=2", "stride=5"}, kept)
	assert.Equal(t, 3, outcomes[1].Rows)
	assert.InDelta(t, 2, outcomes[1].Measured, 0)
}

// printing stands for programs that print their last argument.
func printing(ctx context.Context, _, _ string, command []string) (string, error) {
	last := command[len(command)-1]
	if last == "forever" {
		<-ctx.Done()
	}
	return "run 1: " + last + " us\n", ctx.Err()
}

func TestScoresFollowTheirDefinitions(t *testing.T) {
	outcomes := plan(t, table(t, `benchmark,params,measured,unit,left_out
program,app 1 3,2,us,
program,app 2 9,10,us,
program,app 3 120,100,us,
program,app 4 forever,1000,us,
program,app 5 forever,2000,us,
program,app 6 1,,us,a stall
`), Selection{})
	require.NoError(t, Runner{Programs: ".", Exec: printing, Limit: 200 * time.Millisecond}.Run(t.Context(), outcomes))
	s := Scores(outcomes)[0]
	assert.Equal(t, []int{5, 1, 3}, []int{s.Points, s.LeftOut, s.Simulated})
	assert.InDeltaSlice(t, []float64{0.8 / 3, 0.2, 0.5, 22.0 / 112, 21.0 / 110}, []float64{s.Mean, s.Median, s.Worst, s.Weighted, s.Long}, 1e-9)

	dir := t.TempDir()
	require.NoError(t, Write(dir, outcomes))
	assert.FileExists(t, filepath.Join(dir, "mi300x_program.svg"))
	again, err := Read(filepath.Join(dir, "points.csv"))
	require.NoError(t, err)
	assert.Len(t, again, len(outcomes))
	written, err := os.ReadFile(filepath.Join(dir, "points.csv"))
	require.NoError(t, err)
	assert.Contains(t, string(written), "a smaller size took over 200ms")
}

func TestARateIsWeightedByItsTime(t *testing.T) {
	o := &Outcome{Point: Point{Measured: 100, Unit: "GB/s"}, Simulated: 200, Seconds: 1e-6}
	s := score([]*Outcome{o}, "")
	assert.InDelta(t, 1, s.Mean, 1e-9)
	assert.InDelta(t, 0.5, s.Weighted, 1e-9)
	assert.True(t, math.IsNaN(s.Long))
}

func TestAFitFindsALatency(t *testing.T) {
	// A load and its wait take two turns of 4 cycles besides the cache's own time.
	points := table(t, "benchmark,params,measured,unit\npointer-chase,working_set=1KiB,208,cycles")
	fit, err := Runner{}.Fit(t.Context(), points, Selection{Machine: "mi210", Set: []string{"gpus=2"}}, []string{"gpu.l1.latency"}, 30, func([]string, float64) {})
	require.NoError(t, err)
	assert.Greater(t, fit.Before, 0.3)
	assert.Less(t, fit.After, 0.02)

	text, err := fit.YAML()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "fitted.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	c, err := machine.Load(file)
	require.NoError(t, err)
	assert.InDelta(t, 200, int(c.GPU.CU.L1.Latency), 6)
	assert.Equal(t, 2, c.GPUs)

	_, err = Runner{}.Fit(t.Context(), points, Selection{}, []string{"gpu.target"}, 1, nil)
	assert.ErrorContains(t, err, "not a number")
}

func TestPublishedRowsKeepTheirMethod(t *testing.T) {
	const head = "source,device,gfx,direction,host_memory,host_node,gpu_index,size_bytes,time_median_us,time_min_us,bw_peak_GBps,note\n"
	points := table(t, head+strings.Join([]string{
		"superbench_mi100,MI100,gfx908,d2h,pinned,,,64,22,21,,",
		"mpibind_mi50,MI50,gfx906,bidir,pinned,0,4,1024,,5,1,",
		"amd_cluster_guide_tb,unnamed 8-GPU,,d2h,pinned,0,4,4096,,,23,",
	}, "\n"))
	assert.Equal(t, Point{Machine: "mi100", Suite: "copies", Benchmark: "copy", Params: "size=64 from=0 to=-1 clock=events",
		Measured: 22, Unit: "us", Source: "superbench_mi100", published: true}, points[0])
	assert.Equal(t, "size=1024 from=-1 to=1 ways=2 clock=engine", points[1].Params)
	assert.Contains(t, points[1].Set, "links.gpus_per_socket=1")
	assert.Equal(t, unnamed, points[2].LeftOut)
}

func TestPublishedTestsOfTheCUsBecomePoints(t *testing.T) {
	points := table(t, "source,device,gfx,test,parameters,value,unit,note\n"+strings.Join([]string{
		"rdna4_study,RX 9070 XT,gfx1201,issue_to_completion,instruction=ds_load_2addr_b64;one wave,36,cycles,",
		"rdna4_study,RX 9070 XT,gfx1201,branch,not taken,9,cycles,",
		"sgemm_rdna3,RX 7900 XTX,gfx1100,sgemm_kernel2,m=n=k=4096,34205.9,us,",
	}, "\n"))
	assert.Equal(t, []string{"lds", "name=ds_read2_b64 chains=1 stride=2 block=32"}, []string{points[0].Suite, points[0].Params})
	assert.Equal(t, []string{"instructions", "name=untaken_branch"}, []string{points[1].Suite, points[1].Params})

	outcomes, err := Plan(points[2:], Selection{})
	require.NoError(t, err)
	require.NoError(t, Runner{Programs: t.TempDir()}.Run(t.Context(), outcomes))
	assert.Contains(t, outcomes[0].Note, "its program is not in")
}

func TestACountOfZeroIsScored(t *testing.T) {
	outcomes, err := Plan(table(t, "benchmark,params,measured,unit\ncounter,name=sq_insts_lds elements=64,5,count\n"), Selection{Machine: "mi100"})
	require.NoError(t, err)
	require.NoError(t, Runner{}.Run(t.Context(), outcomes))
	assert.InDelta(t, 1, score(outcomes, "").Mean, 1e-9)
}
