package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

func median(values []float64) float64 {
	slices.Sort(values)
	return stat.Quantile(0.5, stat.Empirical, values, nil)
}

// BenchmarkTinyRun measures a process that builds an MI300X, runs one workgroup and writes its run directory.
func BenchmarkTinyRun(b *testing.B) {
	program(b, "../cmd/gfxsim")
	var wall, cpu, peak []float64
	for b.Loop() {
		r := gfxsim(b, 1, "vecadd", "--machine", "mi300x", "--param", "size=256")
		wall, cpu, peak = append(wall, r.wall.Seconds()), append(cpu, r.cpu.Seconds()), append(peak, r.peakMiB)
	}
	b.ReportMetric(1e9*median(wall), "ns/op")
	b.ReportMetric(1e3*median(cpu), "cpu-ms")
	b.ReportMetric(median(peak), "peak-MiB")
}

const sparseScenario = `
x = hip.malloc(param("allocate", 1, "bytes"))
hip.memcpy(x, array.random("f32", 1 << 18, seed = 1), param("touch", 1, "bytes"))
`

// BenchmarkSparseMemory measures the host memory that 100 GiB on the device cost when 1 MiB is touched,
// over that of a run that allocates and touches one page.
func BenchmarkSparseMemory(b *testing.B) {
	program(b, "../cmd/gfxsim")
	scenario := filepath.Join(b.TempDir(), "sparse.star")
	require.NoError(b, os.WriteFile(scenario, []byte(sparseScenario), 0o600))
	var extra []float64
	for b.Loop() {
		small := gfxsim(b, 1, scenario, "--machine", "mi300x", "--param", "allocate=4096", "--param", "touch=4096")
		large := gfxsim(b, 1, scenario, "--machine", "mi300x", "--param", "allocate=107374182400", "--param", "touch=1048576")
		// Linux starts a child's peak at its parent's, which would hide a difference below that.
		floor, _ := measure(b, b.TempDir(), 1, "true")
		require.Greater(b, small.peakMiB, floor.peakMiB)
		extra = append(extra, large.peakMiB-small.peakMiB)
	}
	b.ReportMetric(median(extra), "extra-MiB")
	b.ReportMetric(0, "ns/op")
}
