package program_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/run/program"
)

// processorTime is in nanoseconds.
func processorTime(b *testing.B, who int) float64 {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(who, &usage))
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// childTime returns the processor time of the processes that f runs.
func childTime(b *testing.B, f func()) float64 {
	before := processorTime(b, syscall.RUSAGE_CHILDREN)
	f()
	return processorTime(b, syscall.RUSAGE_CHILDREN) - before
}

// BenchmarkOverhead compares a C++ program under the shim with a Go program that makes the same
// calls. Both are whole processes and write a run directory. They take turns, and the median ratio is reported.
func BenchmarkOverhead(b *testing.B) {
	library, app := build(b, "overhead.hip")
	twin := filepath.Join(b.TempDir(), "twin")
	run := func(b *testing.B, name string, args ...string) {
		output, err := exec.Command(name, args...).CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	run(b, "go", "build", "-o", twin, "./testdata/overhead")
	for _, c := range []struct {
		name string
		args []string
	}{{"empty-launches", []string{"100000", "1", "0"}}, {"launch-and-wait", []string{"50000", "1", "1"}}, {"kernels", []string{"40", "8192", "1"}}} {
		b.Run(c.name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				out := b.TempDir()
				direct := childTime(b, func() { run(b, twin, append([]string{app, out}, c.args...)...) })
				require.NoError(b, os.RemoveAll(out))
				shim := childTime(b, func() {
					r := execute(b.Context(), b, program.Program{Library: library, Command: append([]string{app}, c.args...)})
					require.Zero(b, r.Status, r.stderr)
					require.NoError(b, os.RemoveAll(r.Dir))
				})
				ratios = append(ratios, shim/direct)
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "shim/go")
		})
	}
}

// BenchmarkSharedNode gives the processor time of a launch from one of two processes, in all processes together.
func BenchmarkSharedNode(b *testing.B) {
	const launches = 20000
	library, app := build(b, "overhead.hip")
	for wait, name := range []string{"empty-launches", "launch-and-wait"} {
		b.Run(name, func(b *testing.B) {
			one := fmt.Sprintf(`"$0" %d 1 %d`, launches, wait)
			own := processorTime(b, syscall.RUSAGE_SELF)
			children := childTime(b, func() {
				for b.Loop() {
					r := execute(b.Context(), b, program.Program{Library: library, Command: []string{"sh", "-c", one + " & " + one + "; wait", app}})
					require.Zero(b, r.Status, r.stderr)
					require.NoError(b, os.RemoveAll(r.Dir))
				}
			})
			own = processorTime(b, syscall.RUSAGE_SELF) - own
			b.ReportMetric((own+children)/float64(2*launches*b.N), "cpu-ns/launch")
		})
	}
}
