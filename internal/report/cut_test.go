package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/sim"
)

func TestAKernelThatDidNotEndIsMarkedAndLeftOutOfStats(t *testing.T) {
	w := create(t)
	w.Record(dispatch(1, "a", span(0, 1000)))
	killed := dispatch(2, "a", span(2000, 2100))
	killed.Cut = sim.CutKilled
	w.Record(killed)
	finish(t, w)

	row := rows(t, w.dir, "kernel_trace.csv")[1]
	assert.Equal(t, []string{"KERNEL_DISPATCH_KILLED", "a"}, []string{row["Kind"], row["Kernel_Name"]})
	stats := rows(t, w.dir, "kernel_stats.csv")
	require.Len(t, stats, 1)
	assert.Equal(t, []string{"1", "1000"}, []string{stats[0]["Calls"], stats[0]["MinNs"]})
	names := map[string]string{}
	for _, r := range rows(t, w.dir, "counter_collection.csv") {
		names[r["Dispatch_Id"]] = r["Kernel_Name"]
	}
	assert.Equal(t, map[string]string{"1": "a", "2": "a [killed]"}, names)
}

func TestASampledRunThatWasCutShortClaimsNoBound(t *testing.T) {
	assert.NotContains(t, describeSampling(&Run{Status: Interrupted, Totals: Totals{SimulatedNs: 1000, Sampling: &Sampling{}}}), "±")
}

func TestOnlyARunWhoseProcessIsGoneIsMarkedKilled(t *testing.T) {
	w := create(t)
	defer finish(t, w)
	for _, want := range []Status{Running, Failed} {
		MarkKilled(w.dir)
		run, err := ReadRun(w.dir)
		require.NoError(t, err)
		assert.Equal(t, want, run.Status)
		w.dropLock() // as the end of its process would
	}
}
