package oracles

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/internal/run/session"
	"github.com/gfxsim/gfxsim/internal/tests/testenv"
)

func TestHostAPIAgreesWithPocl(t *testing.T) {
	tour := hostProgram(t, "tour")
	for _, c := range []struct {
		area, want, set string
		warned          []string // how each of gfxsim's warnings begins
		ours            bool     // the specification leaves the outcome open
	}{
		{area: "buffers", warned: []string{"clEnqueueCopyBuffer failed"}},
		{area: "maps"},
		{area: "arguments", warned: []string{"clEnqueueTask failed"}},
		{area: "events", warned: []string{"clGetEventProfilingInfo failed"}},
		{area: "threads", warned: []string{"a thread ran on without a call"}},
		{area: "programs", warned: []string{"clBuildProgram failed"}},
		{area: "print", want: "^kernel 7\nok\n$"},
		{area: "halves", set: "gpus=2", ours: true},
		{area: "fault", want: "(?s)^gfxsim: .*add.*\nok\n$", ours: true},
		{area: "misuse", ours: true, warned: []string{"clEnqueueReadBuffer failed", "clReleaseMemObject failed", "clFinish failed",
			"clCreateImage is not supported: the device has no images or samplers"}},
	} {
		t.Run(c.area, func(t *testing.T) {
			t.Parallel()
			want := cmp.Or(c.want, "^ok\n$")
			output, _ := simulate(t, session.Settings{Machine: "mi210", Set: strings.Fields(c.set)}, tour, c.area)
			for _, start := range c.warned {
				line := regexp.MustCompile("gfxsim: warning: " + start + ".*\n")
				assert.Regexp(t, line, output)
				output = line.ReplaceAllString(output, "")
			}
			assert.Regexp(t, want, output)
			if !c.ours {
				theirs, err := onPocl(t, tour, c.area).Output()
				assert.NoError(t, err)
				assert.Regexp(t, want, string(theirs), "on pocl")
			}
		})
	}
}

func TestARunOfAnOpenCLProgramRepeats(t *testing.T) {
	tour := hostProgram(t, "tour")
	var traces [2]string
	for i := range traces {
		_, outcome := simulate(t, session.Settings{Machine: "mi25"}, tour, "events")
		run, err := report.ReadRun(outcome.Dir)
		require.NoError(t, err)
		assert.Empty(t, run.NotReproducible)
		trace, err := os.ReadFile(filepath.Join(outcome.Dir, "hip_api_trace.csv"))
		require.NoError(t, err)
		traces[i] = string(trace)
	}
	assert.Contains(t, traces[0], "clEnqueueNDRangeKernel")
	assert.Equal(t, traces[0], traces[1])
}

// The pipe makes gfxsim hold the node, apart from the runtime that knows the buffer's size.
func TestCheckingNamesTheLineThatPassesTheEndOfABuffer(t *testing.T) {
	const source = "kernel void random(global char *in, global char *out) {\n out[get_global_id(0)] = in[0];\n}"
	t.Setenv("AMD_OCL_BUILD_OPTIONS_APPEND", "-g")
	output, outcome := simulate(t, session.Settings{Machine: "mi210", Checked: true},
		"sh", "-c", `echo x | "$0" "$1" "" 64 64 63`, hostProgram(t, "run"), source)
	assert.Contains(t, output, "writes byte 63 of the 63-byte allocation")
	assert.Contains(t, output, "program.cl:2")
	assert.Equal(t, &report.Checks{Findings: 1}, outcome.Run.Checks)
}

func TestClinfo(t *testing.T) {
	output, outcome := simulate(t, session.Settings{Machine: "mi210", Set: []string{"gpus=2"}}, testenv.Tool(t, "clinfo"))
	assert.Zero(t, outcome.Status)
	assert.NotRegexp(t, `error -?\d`, output)
	for _, line := range []string{`Number of platforms +1`, `Number of devices +2`, `Device Name +gfx90a`, `Board Name \(AMD\) +AMD Instinct MI210`,
		`Max compute units +104`, `Max clock frequency +1700MHz`, `Global memory channels \(AMD\) +128`, `Image support +No`,
		`Preferred work group size multiple \(kernel\) +64`, `Platform Version +OpenCL 1.2 AMD-APP \(3581.0\)`} {
		assert.Regexp(t, line, output)
	}
}
