package main

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/base/atomicfile"
)

// format1 is a copy of the frozen files.
type format1 struct {
	t   *testing.T
	dir string
}

func copyFormat1(t *testing.T) format1 {
	f := format1{t, t.TempDir()}
	require.NoError(t, os.CopyFS(f.dir, os.DirFS("testdata/format1")))
	return f
}

func (f format1) shell(commands string) string { return shell(f.t, f.dir, commands) }

func (f format1) fields(name string) map[string]json.RawMessage {
	fields, err := atomicfile.ReadJSON[map[string]json.RawMessage](filepath.Join(f.dir, name))
	require.NoError(f.t, err)
	return *fields
}

func (f format1) setField(name, field string, value []byte) {
	fields := f.fields(name)
	fields[field] = value
	require.NoError(f.t, atomicfile.WriteJSON(filepath.Join(f.dir, name), fields))
}

const frozenSweep = "gfxsim sweep study.star --machine machine.yaml --vary n=64,128 --out "

func TestFormat1DirectoriesAreReported(t *testing.T) {
	f := copyFormat1(t)
	for dir, wants := range map[string][]string{"run": {"study.star on machine", "s_endpgm"}, "sweep": {"Sweep of study.star", `"n=128"`}} {
		page := f.shell(`cat "$(gfxsim report ` + dir + `)"`)
		for _, want := range append(wants, `"scale"`, `"dequeue"`, `"=a, \"b\""`, "SDMA[") {
			assert.True(t, strings.Contains(page, want), "the page of %s lacks %s", dir, want)
		}
	}
}

func TestFormat1RunsShowTheirWarnings(t *testing.T) {
	f := copyFormat1(t)
	for dir, run := range map[string]string{"run": "run", "sweep": "sweep/points/2"} {
		f.setField(run+"/run.json", "not_reproducible", []byte(`["threads raced"]`))
		f.setField(run+"/run.json", "unsupported", []byte(`["hipIpcGetMemHandle"]`))
		warnings := f.shell(`grep 'class="warning"' "$(gfxsim report ` + dir + `)"`)
		assert.Contains(t, warnings, "threads raced")
		assert.Contains(t, warnings, "hipIpcGetMemHandle is not supported")
	}
}

func TestFormat1InputsRunAndNoOutputIsLost(t *testing.T) {
	f := copyFormat1(t)
	f.shell("gfxsim run study.star --machine resolved.yaml --out resolved; gfxsim run study.star --machine machine.yaml --profile --out today")
	assert.Subset(t, slices.Collect(maps.Keys(f.fields("today/run.json"))), slices.Collect(maps.Keys(f.fields("run/run.json"))))
	columns := func(table string) []string { return strings.Split(strings.TrimSpace(f.shell("head -n 1 "+table)), ",") }
	for table := range strings.FieldsSeq(f.shell("cd run; ls *.csv")) {
		assert.Subset(t, columns("today/"+table), columns("run/"+table), table)
	}
}

func TestAFormat1SweepThatWasKilledIsMerged(t *testing.T) {
	f := copyFormat1(t)
	want := f.shell("grep -v ^128, sweep/kernel_trace.csv; rm sweep/*.csv sweep/points/2/point.json")
	f.setField("sweep/sweep.json", "status", []byte(`"running"`))
	f.shell("gfxsim report sweep")
	assert.Equal(t, want, f.shell("cat sweep/kernel_trace.csv"))
}

// Another version's times must not be mixed in, but nothing else may stand in the way.
func TestOnlyItsVersionKeepsAFormat1SweepFromResuming(t *testing.T) {
	f := copyFormat1(t)
	assert.Contains(t, f.shell(frozenSweep+"sweep || test $? = 2"), "it was made by gfxsim v0.0.0")

	want := f.shell("cat sweep/results.csv; rm sweep/*.csv")
	f.shell(frozenSweep + "today")
	for _, field := range []string{"gfxsim_version", "sources"} {
		f.setField("sweep/sweep.json", field, f.fields("today/sweep.json")[field])
	}
	assert.Contains(t, f.shell(frozenSweep+"sweep"), "2 of 2 points are finished")
	assert.Equal(t, want, f.shell("cat sweep/results.csv"))
}
