package research

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
	"github.com/gfxsim/gfxsim/sim"
)

// kernelTime runs a bundled workload, which checks its own result.
func kernelTime(t testing.TB, machine, workload string, values workloads.Values, settings ...string) (total sim.Time) {
	rt, err := hip.Open(machine, settings...)
	require.NoError(t, err)
	defer rt.Close()
	rt.Node().Engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			total += d.Duration()
		}
	}))
	_, err = workloads.Find(workload).Run(rt, values)
	require.NoError(t, err)
	return total
}

func machines(t testing.TB) []string {
	files, _ := filepath.Glob("machines/*.yaml")
	require.NotEmpty(t, files)
	return files
}

func TestEachExtensionChangesTheTimeAndNotTheResult(t *testing.T) {
	run := func(machine string) sim.Time {
		return kernelTime(t, machine, "stencil", workloads.Values{"size": 300, "steps": 1}, "gpu.xcds=2", "gpu.cus=4", "ext.no_reuse.patience=1")
	}
	usual := run("mi300x")
	for _, machine := range machines(t) {
		assert.NotEqual(t, usual, run(machine), machine)
	}
}

func cpuTime(b *testing.B) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkSlowdown gives each extension's CPU time over that with none. Full SIMDs that only compute are
// the worst case for a scheduler, and scattered loads for the others.
func BenchmarkSlowdown(b *testing.B) {
	for workload, size := range map[string]int{"nbody": 2048, "spmv": 50000} {
		for _, machine := range append(machines(b), "testdata/round-robin.yaml", "testdata/greedy.yaml") {
			b.Run(workload+"/"+filepath.Base(machine), func(b *testing.B) {
				var spent [2]float64
				for b.Loop() {
					for i, name := range []string{"mi300x", machine} {
						before := cpuTime(b)
						kernelTime(b, name, workload, workloads.Values{"size": size}, "gpu.xcds=1", "gpu.shader_engines=1", "gpu.cus=1")
						spent[i] += cpuTime(b) - before
					}
				}
				b.ReportMetric(spent[1]/spent[0], "slowdown")
			})
		}
	}
}
