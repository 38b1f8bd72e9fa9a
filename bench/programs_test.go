package bench

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"
)

var programList = flag.String("programs", "", "a file with a HIP program's path and its arguments on each line, for BenchmarkPrograms")

// BenchmarkPrograms compares the timed rate of other people's programs with that of the -baseline build.
// Each program runs in its own directory. The builds take turns, and each one's best of two counts.
func BenchmarkPrograms(b *testing.B) {
	if *programList == "" || *baseline == "" {
		b.Skip("it needs -programs and -baseline")
	}
	list, err := os.ReadFile(*programList)
	require.NoError(b, err)
	type rates struct{ ours, baseline float64 }
	var all []rates
	for line := range strings.Lines(strings.TrimSpace(string(list))) {
		command := strings.Fields(line)
		dir := filepath.Dir(command[0])
		rate := func(b *testing.B, simulator string) float64 {
			out := filepath.Join(b.TempDir(), "out")
			r, _ := measure(b, dir, 1, simulator, slices.Concat([]string{"exec", "--threads", "1", "--out", out, "--"}, command)...)
			r.results = readResults(b, out)
			return r.rate()
		}
		b.Run(filepath.Base(dir), func(b *testing.B) {
			var best rates
			for range 2 { // the first exec of a build also compiles the HIP library
				best = rates{max(best.ours, rate(b, simulator(b))), max(best.baseline, rate(b, *baseline))}
			}
			all = append(all, best)
			b.ReportMetric(best.ours/1e6, "Minstr/s")
			b.ReportMetric(best.ours/best.baseline, "baseline-x")
			b.ReportMetric(0, "ns/op")
		})
	}
	b.Run("all", func(b *testing.B) {
		require.NotEmpty(b, all)
		slices.SortFunc(all, func(x, y rates) int { return cmp.Compare(x.baseline, y.baseline) })
		var gains []float64
		for _, r := range all {
			gains = append(gains, r.ours/r.baseline)
		}
		b.ReportMetric(slices.Min(gains[:min(5, len(gains))]), "least-of-slowest-five-x")
		slices.Sort(gains)
		b.ReportMetric(stat.Quantile(0.5, stat.Empirical, gains, nil), "median-x")
		b.ReportMetric(0, "ns/op")
	})
}
