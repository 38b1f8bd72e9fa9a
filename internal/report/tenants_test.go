package report

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/sim"
)

func TestTenantsHaveSharesWaitsAndLatencies(t *testing.T) {
	w := create(t)
	kernel := func(process int, name string, queued, waited int, s sim.Span, cut sim.Cut) {
		d := dispatch(1, name, s)
		d.Process, d.Priority, d.Cut = process, 7, cut
		d.Queued, d.Waited = sim.Time(queued)*sim.Nanosecond, sim.Time(waited)*sim.Nanosecond
		d.Preemptions = process - 1
		w.Record(d)
	}
	call := func(process int, function string) {
		w.Record(&sim.APICall{Origin: sim.Origin{Process: process, Thread: 1}, Function: function})
	}
	kernel(1, "a", 10, 5, span(20, 110), "")
	call(1, "hipMemcpyAsync")
	call(2, "hipDeviceSynchronize")
	kernel(1, "b", 15, 0, span(110, 315), "")
	call(1, "hipStreamSynchronize")
	kernel(1, "a", 500, 40, span(510, 700), "")
	call(1, "hipMemcpy")
	kernel(2, "c", 0, 70, span(5, 900), sim.CutKilled)
	var printed strings.Builder
	require.NoError(t, finish(t, w).Print(&printed))
	assert.Contains(t, printed.String(), "75.0%")

	data, err := os.ReadFile(filepath.Join(w.dir, "tenants.csv"))
	require.NoError(t, err)
	assert.Equal(t, []string{
		`1,7,"Agent 1","a",3,75,10,700,45,0,0,` + `15,5,40,40,40,` + `200,200,300,300,300,` + `2,252.5,200,305,305,305`,
		`2,7,"Agent 1","c",0,25,0,900,70,1,0,` + `,,,,,` + `,,,,,` + `0,,,,,`,
	}, strings.Split(strings.TrimSpace(string(data)), "\n")[1:])
}

func TestOneTenantIsNotShown(t *testing.T) {
	w := create(t)
	w.Record(dispatch(1, "a", span(0, 5)))
	assert.Empty(t, finish(t, w).tenantRows())
	assert.Len(t, rows(t, w.dir, "tenants.csv"), 1)
}

func TestPercentilesAreWithinHalfAPercent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(rapid.Int64Range(0, 1e15), 1, 300).Draw(t, "durations")
		var d distribution
		for _, ns := range all {
			d.add(ns)
		}
		slices.Sort(all)
		for _, p := range []int{50, 90, 99, 100} {
			want := all[int(math.Ceil(float64(p*len(all))/100))-1]
			assert.InDelta(t, want, d.percentile(p), 0.005*float64(want))
		}
	})
	var d distribution
	for ns := range int64(1e5) {
		d.add(ns)
	}
	assert.Len(t, d.counts, 1000+2*900+1)
}

func TestASweepMergesTheTenantsOfThePointsThatHaveThem(t *testing.T) {
	dir := t.TempDir()
	var points []Point
	for _, name := range []string{"old", "new"} {
		w, err := Create(filepath.Join(dir, name), Run{}, testHardware)
		require.NoError(t, err)
		w.Record(dispatch(1, "a", span(0, 5)))
		finish(t, w)
		points = append(points, Point{Dir: name, Values: []string{name}, Status: Complete})
	}
	require.NoError(t, os.Remove(filepath.Join(dir, "old", "tenants.csv")))
	require.NoError(t, Merge(dir, []string{"key"}, points))
	merged := rows(t, dir, "tenants.csv")
	require.Len(t, merged, 1)
	assert.Equal(t, "new", merged[0]["key"])
}
