package sweep

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/report"
	"github.com/gfxsim/gfxsim/scenarios"
)

func TestAxisValues(t *testing.T) {
	for text, want := range map[string]string{
		"a, b,c,":                "a b c",
		"1..3,7":                 "1 2 3 7",
		"-1..1":                  "-1 0 1",
		"0..10:4":                "0 4 8",
		"0.1..0.4:0.1":           "0.1 0.2 0.3 0.4",
		"1..1000:x10":            "1 10 100 1000",
		"1e6..4e6:*2":            "1000000 2000000 4000000",
		"512KiB..2MiB:x2":        "512KiB 1MiB 2MiB",
		"1024..3KiB:1KiB":        "1KiB 2KiB 3KiB",
		"0..1ms:500us":           "0ps 500us 1ms",
		"1GHz..1.5GHz:250MHz":    "1000MHz 1250MHz 1500MHz",
		`"1,2",../big.yaml,a..b`: "1,2 ../big.yaml a..b",
	} {
		a, err := ParseAxis("k=" + text)
		require.NoError(t, err, text)
		assert.Equal(t, want, strings.Join(a.Values, " "), text)
	}
}

func TestBadAxes(t *testing.T) {
	for text, want := range map[string]string{
		"k":             "key=a,b,c",
		"k=":            "no values",
		"k=1..3,2":      "2 comes twice",
		"k=3..1":        "must rise",
		"k=0..8:x2":     "must rise",
		"k=1..2:0":      "must rise",
		"k=1MiB..4MiB":  "needs a step",
		"k=1ms..4MiB:1": "one kind",
		"k=1..1e18":     "limit",
	} {
		_, err := ParseAxis(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAProgramsArgumentsTakeTheValues(t *testing.T) {
	p, err := newPlan(Spec{Command: []string{"app", "--n={n}", "{gpus} {other}"}, Axes: []Axis{{"n", []string{"1", "{gpus}"}}, {"gpus", []string{"2", "3"}}}})
	require.NoError(t, err)
	o, command := p.point(3)
	assert.Equal(t, []string{"app", "--n={gpus}", "3 {other}"}, command)
	assert.Equal(t, []string{"gpus=3"}, o.Set)
}

// An operation is one point of tiny runs, with its share of the merge.
func BenchmarkPoint(b *testing.B) {
	axis, err := ParseAxis("seed=1.." + strconv.Itoa(b.N))
	require.NoError(b, err)
	options := scenarios.Options{Settings: scenarios.Settings{Out: b.TempDir()}, Params: map[string]string{"size": "64"}}
	s, err := Open(b.Context(), Spec{Scenario: "vecadd", Axes: []Axis{axis}, Options: options})
	require.NoError(b, err)
	defer s.Close()
	require.NoError(b, s.RunLocal(b.Context(), 1))
	require.Equal(b, b.N, s.Tally().Complete)
}

func TestAProgramsSweepIsNotResumedUnderOtherROCmVariables(t *testing.T) {
	spec := Spec{Command: []string{"true"}, Axes: []Axis{{"gpus", []string{"2"}}}}
	spec.Options.Out = t.TempDir()
	open := func(variable, value string) error {
		t.Setenv(variable, value)
		defer t.Setenv(variable, "")
		s, err := Open(t.Context(), spec)
		if err == nil {
			s.Close()
		}
		return err
	}
	require.NoError(t, open("HIP_DB", ""))
	require.NoError(t, open("HIP_DB", "1"), "debugging changes no result")
	assert.ErrorContains(t, open("HSA_ENABLE_SDMA", "0"), "environment variables has changed")
	assert.ErrorContains(t, open("HIP_VISIBLE_DEVICES", "1"), "environment variables has changed")
}

func TestAPointHasTheWorkAndTheFailureOfEveryProcess(t *testing.T) {
	good := report.Run{Status: report.Complete, Totals: report.Totals{SimulatedNs: 9, KernelNs: 2, Instructions: 5}}
	bad := report.Run{Status: report.Failed, Error: "why"}
	assert.Equal(t, good, together([]report.Run{good}))
	bad.Totals = report.Totals{KernelNs: 1}
	assert.Equal(t, report.Run{Status: report.Failed, Error: "why", Totals: report.Totals{KernelNs: 5, Instructions: 10, Further: 2}},
		together([]report.Run{good, bad, good}))
}

func TestAFileThatChangesIsReadAgain(t *testing.T) {
	var d digests
	path := filepath.Join(t.TempDir(), "input")
	for _, text := range []string{"1", "22"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.Equal(t, digestText(text), d.of(path))
	}
}
