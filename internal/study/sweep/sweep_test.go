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

func TestAFileThatChangesIsReadAgain(t *testing.T) {
	var d digests
	path := filepath.Join(t.TempDir(), "input")
	for _, text := range []string{"1", "22"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.Equal(t, digestText(text), d.of(path))
	}
}

func TestLabelledNumbersAreFigures(t *testing.T) {
	for line, want := range map[string]string{
		"Average kernel execution time: 0.000123 (s)": "Average kernel execution time (s)=0.000123",
		"Average kernel execution time 12.5 (us)":     "Average kernel execution time (us)=12.5",
		"n=4096 block=256 time=1.5ms":                 "n=4096; block=256; time (ms)=1.5",
		"Copy: time = 1e-3 s, rate = 1,234.5 GB/s":    "Copy time (s)=1e-3; Copy rate (GB/s)=1234.5",
		"  - L2 error:  -0.25%.":                      "L2 error (%)=-0.25",
		"Grid: x = 64 y = 32":                         "Grid x=64; Grid y=32",
		"Kernel time (bs1) 9.1e-06 (s)":               "Kernel time (bs1) (s)=9.1e-06",
		"Device name: AMD Instinct MI300X":            "",
		"version: 6.2.4":                              "",
		"checksum = 0x1f":                             "",
		"started at 12:30:05":                         "",
		"1.0 2.0 3.0":                                 "",
		"Copy    1234.5   0.1   0.2":                  "",
	} {
		var got []string
		for _, f := range labelledFigures(line) {
			got = append(got, f.Name+"="+f.Value)
		}
		assert.Equal(t, want, strings.Join(got, "; "), line)
	}
}

func TestARepeatedLabelStartsARowAndFiguresAreBounded(t *testing.T) {
	p := &plan{}
	rows, whole := p.readFigures(strings.NewReader("n: 1\r\ngfxsim: warning: x: 3\ntime: 2\n" + strings.Repeat("x: 1 ", 5000) + "\nn: 3\ntime: 4"))
	assert.True(t, whole)
	assert.Equal(t, [][]report.Field{
		{{Name: "n", Value: "1"}, {Name: "time", Value: "2"}},
		{{Name: "n", Value: "3"}, {Name: "time", Value: "4"}},
	}, rows)

	rows, whole = p.readFigures(strings.NewReader(strings.Repeat("n: 1\n", maxFigureRows+1)))
	assert.False(t, whole)
	assert.Len(t, rows, maxFigureRows)
}

func TestASlurmJobIsFollowedOnItsOwnCluster(t *testing.T) {
	bin := t.TempDir()
	for name, script := range map[string]string{
		"sbatch":   `echo "$@" >"$0.args"; echo '7;far'`,
		"scontrol": `case $1 in --clusters=far) echo 'MaxArraySize = 2';; esac`,
		"squeue":   `case "$*" in *--clusters=far*) echo 'CLUSTER: far'; echo 7;; esac`,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	t.Setenv("PATH", bin)
	spec := Spec{Scenario: "vecadd", Axes: []Axis{{"size", []string{"1", "2", "3"}}}}
	spec.Options.Out = t.TempDir()
	s, err := Open(t.Context(), spec)
	require.NoError(t, err)
	defer s.Close()
	_, err = s.submit(t.Context(), Slurm{Args: []string{"--clusters=near,far"}}, s.pending())
	require.NoError(t, err)

	args, err := os.ReadFile(filepath.Join(bin, "sbatch.args"))
	require.NoError(t, err)
	assert.Contains(t, string(args), "--array=0-1 ")
	assert.ErrorContains(t, s.RunLocal(t.Context(), 1), "job 7 on cluster far is still running")
}
