package bench

import (
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

var baseline = flag.String("baseline", "", "another build of gfxsim, for BenchmarkExecution to compare with")

// repeated is a kernel of testdata/execution.star, and how many launches take about half a second.
type repeated struct {
	kernel   string
	launches int
}

func (r repeated) String() string { return r.kernel }

// extra returns what the launches add to a run of one, which leaves out start-up, inputs and copies.
// Each run is the quicker of two.
func (r repeated) extra(b *testing.B, program string, threads int) run {
	script, err := filepath.Abs("testdata/execution.star")
	require.NoError(b, err)
	best := func(launches int) (best run) {
		for turn := range 2 {
			dir := b.TempDir()
			got, _ := measure(b, dir, threads, program, "run", script, "--mode", "functional", "--out", "out", "--threads", fmt.Sprint(threads),
				"--param", "kernel="+r.kernel, "--param", fmt.Sprint("launches=", launches))
			if got.results = readResults(b, filepath.Join(dir, "out")); turn == 0 || got.wall < best.wall {
				best = got
			}
		}
		return best
	}
	one, all := best(1), best(1+r.launches)
	all.wall, all.cpu, all.instructions = all.wall-one.wall, all.cpu-one.cpu, all.instructions-one.instructions
	return all
}

// BenchmarkExecution measures functional execution alone: its rate, its gain from a second thread,
// and with -baseline its rate over that of another build.
func BenchmarkExecution(b *testing.B) {
	forEach(b, []repeated{
		{"vecadd", 60}, {"fir", 20}, {"matmul", 3}, {"transpose", 50}, {"nbody", 6}, {"kmeans", 40},
		{"stencil", 50}, {"reduce", 40}, {"spmv", 80}, {"histogram", 80}, {"gemm", 10},
	}, func(b *testing.B, r repeated) ratios {
		one, two := r.extra(b, simulator(b), 1), r.extra(b, simulator(b), 2)
		require.Equal(b, one.results, two.results)
		found := ratios{"Minstr/s": one.rate() / 1e6, "two-threads-x": one.wall.Seconds() / two.wall.Seconds()}
		if *baseline != "" {
			found["baseline-x"] = one.rate() / r.extra(b, *baseline, 1).rate()
		}
		return found
	})
}
