package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkTinyRun measures a process that builds an MI300X, runs one workgroup and writes its run directory.
func BenchmarkTinyRun(b *testing.B) {
	for b.Loop() {
		r := typical(21, func() run { return workload(b, "mi300x", "vecadd", 256) })
		b.ReportMetric(float64(r.wall), "ns/op")
		b.ReportMetric(r.peakMiB, "peak-MiB")
	}
}

// The source is pinned. A pageable one would also touch as much of the runtime's staging buffer.
const sparseScenario = `
x = hip.malloc(param("allocate", 1, "bytes"))
source = hip.host_malloc(1 << 20)
hip.memcpy(source, array.random("f32", 1 << 18, seed = 1))
hip.memcpy(x, source, param("touch", 1, "bytes"))
`

// BenchmarkSparseMemory measures the host memory that 100 GiB on the device cost when 1 MiB is touched,
// over that of a run that allocates and touches one page.
func BenchmarkSparseMemory(b *testing.B) {
	scenario := filepath.Join(b.TempDir(), "sparse.star")
	require.NoError(b, os.WriteFile(scenario, []byte(sparseScenario), 0o600))
	const repeats = 21
	peak := func(allocate, touch int) (mean float64) {
		for range repeats {
			mean += gfxsim(b, 1, "run", scenario, "--param", fmt.Sprint("allocate=", allocate), "--param", fmt.Sprint("touch=", touch)).peakMiB / repeats
		}
		return mean
	}
	for b.Loop() {
		small := peak(4096, 4096)
		// Linux starts a child's peak at its parent's, which would hide a difference below that.
		floor, _ := measure(b, b.TempDir(), 1, "true")
		require.Greater(b, small, floor.peakMiB)
		b.ReportMetric(peak(100<<30, mib)-small, "extra-MiB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkMillionLaunches compares the peak memory of a million launches through exec with that of 100,000.
// The run directory takes gigabytes.
func BenchmarkMillionLaunches(b *testing.B) {
	const million = 1_000_000
	for b.Loop() {
		few, many := hipProgram(b, "mi300x", "launches", million/10), hipProgram(b, "mi300x", "launches", million)
		b.ReportMetric(many.peakMiB/few.peakMiB, "peak-x")
		b.ReportMetric(many.peakMiB, "peak-MiB")
		b.ReportMetric(float64(many.cpu)/million, "ns/launch")
	}
	b.ReportMetric(0, "ns/op")
}
