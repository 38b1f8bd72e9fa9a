package bottlenecks

import (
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

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata/kernels.cl

// run runs a machine's name, a scenario or one of kernels.cl, and then parameters and machine values. It returns the run directory.
func run(t *testing.T, command string, change func(*scenarios.Options)) string {
	words := strings.Fields(command)
	o := scenarios.Options{Params: map[string]string{}, Stderr: io.Discard}
	o.Machine, o.Out, o.Profile = words[0], t.TempDir(), true
	s, err := scenarios.Find(words[1])
	if err != nil {
		o.Params["kernel"] = words[1]
		s, err = scenarios.Find("testdata/launch.star")
	}
	require.NoError(t, err)
	for _, pair := range words[2:] {
		if name, value, _ := strings.Cut(pair, "="); strings.Contains(name, ".") || name == "gpus" {
			o.Set = append(o.Set, pair)
		} else {
			o.Params[name] = value
		}
	}
	if change != nil {
		change(&o)
	}
	_, err = s.Run(t.Context(), o)
	require.NoError(t, err, command)
	return o.Out
}

type row map[string]string

// number reads a blank as 0.
func (r row) number(column string) float64 {
	f, _ := strconv.ParseFloat(r[column], 64)
	return f
}

func rows(t *testing.T, dir, name string) (all []row) {
	file, err := os.Open(filepath.Join(dir, name))
	require.NoError(t, err)
	defer file.Close()
	table, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	for _, values := range table[1:] {
		r := row{}
		for i, column := range table[0] {
			r[column] = values[i]
		}
		all = append(all, r)
	}
	return all
}

func sum(all []row, columns ...string) (total float64) {
	for _, r := range all {
		for _, column := range columns {
			total += r.number(column)
		}
	}
	return total
}

// markedLine returns the number of the line of kernels.cl that ends in a comment with a kernel's name, or "".
func markedLine(t *testing.T, kernel string) string {
	source, err := os.ReadFile("testdata/kernels.cl")
	require.NoError(t, err)
	for i, line := range strings.Split(string(source), "\n") {
		if strings.HasSuffix(line, "// "+kernel) {
			return strconv.Itoa(i + 1)
		}
	}
	return ""
}
