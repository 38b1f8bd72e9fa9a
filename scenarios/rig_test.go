package scenarios_test

import (
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/scenarios"
)

// study is a finished run of a scenario.
type study struct {
	tb          testing.TB
	dir, stdout string
}

// tryStudy runs a scenario. A setting is the machine's if its key is gpus or has a dot, and otherwise a parameter.
func tryStudy(tb testing.TB, name, machine string, settings ...string) (study, error) {
	scenario, err := scenarios.Find(name)
	require.NoError(tb, err)
	var stdout strings.Builder
	o := scenarios.Options{Params: map[string]string{}, Stdout: &stdout, Stderr: io.Discard}
	o.Machine, o.Out = machine, filepath.Join(tb.TempDir(), "run")
	for _, s := range settings {
		if key, value, _ := strings.Cut(s, "="); key == "gpus" || strings.Contains(key, ".") {
			o.Set = append(o.Set, s)
		} else {
			o.Params[key] = value
		}
	}
	_, err = scenario.Run(tb.Context(), o)
	return study{tb, o.Out, stdout.String()}, err
}

func runStudy(tb testing.TB, name, machine string, settings ...string) study {
	tb.Helper()
	s, err := tryStudy(tb, name, machine, settings...)
	require.NoError(tb, err)
	return s
}

// runTables returns a run's results and transfers. Spaces separate the settings, and the parameters.
func runTables(t *testing.T, name, machine, settings, params string) (results, transfers []csvRow) {
	t.Helper()
	s := runStudy(t, name, machine, strings.Fields(settings+" "+params)...)
	return s.rows("results.csv"), s.rows("transfers.csv")
}

func runSource(t *testing.T, source, machine, settings string) (results, transfers []csvRow) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.star")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return runTables(t, path, machine, settings, "")
}

// csvRow is a row of a table, by column.
type csvRow map[string]string

func (r csvRow) number(column string) float64 {
	v, _ := strconv.ParseFloat(r[column], 64)
	return v
}

func (s study) rows(file string) (rows []csvRow) {
	data, err := os.ReadFile(filepath.Join(s.dir, file))
	require.NoError(s.tb, err)
	lines, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	require.NoError(s.tb, err)
	for _, line := range lines[1:] {
		r := csvRow{}
		for i, column := range lines[0] {
			r[column] = line[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func (s study) texts(file, column string) (values []string) {
	for _, r := range s.rows(file) {
		require.Contains(s.tb, r, column)
		values = append(values, r[column])
	}
	return values
}

func (s study) numbers(file, column string) (values []float64) {
	for _, text := range s.texts(file, column) {
		v, err := strconv.ParseFloat(text, 64)
		require.NoError(s.tb, err)
		values = append(values, v)
	}
	return values
}

func (s study) results(column string) []float64 { return s.numbers("results.csv", column) }
