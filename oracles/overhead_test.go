//go:build linux

package oracles

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/opencl"
	"github.com/gfxsim/gfxsim/internal/run/session"
)

// BenchmarkLaunches compares the processor time of tour.c's launches under exec with that of the same calls from Go.
// Both write a run directory. The kernel has one work-item, which is the worst case for the driver.
func BenchmarkLaunches(b *testing.B) {
	tour, settings := hostProgram(b, "tour"), session.Settings{Machine: "mi25"}
	throughC := func() {
		output, _ := simulate(b, settings, tour, "launches")
		require.Equal(b, "ok\n", output)
	}
	throughGo := func() { launchFromGo(b, settings) }
	throughC() // so that the library and the kernels are cached
	throughGo()
	var ratios []float64
	for b.Loop() {
		ratios = append(ratios, processorTime(b, syscall.RUSAGE_CHILDREN, throughC)/processorTime(b, syscall.RUSAGE_SELF, throughGo))
	}
	b.ReportMetric(stat.GeometricMean(ratios, nil), "driver/go")
}

func processorTime(b *testing.B, whose int, work func()) float64 {
	used := func() int64 {
		var u syscall.Rusage
		require.NoError(b, syscall.Getrusage(whose, &u))
		return u.Utime.Nano() + u.Stime.Nano()
	}
	before := used()
	work()
	return float64(used() - before)
}

func launchFromGo(b *testing.B, settings session.Settings) {
	settings.Out, settings.Mode = b.TempDir(), *mode
	config, err := settings.Config()
	require.NoError(b, err)
	s, err := session.Open(b.Context(), config, settings, session.Subject{Scenario: "launches"})
	require.NoError(b, err)
	defer s.Runtime.Close()
	platform, err := opencl.New(s.Runtime)
	require.NoError(b, err)
	call := func(name string, body func(*opencl.Call) error) {
		if err := platform.Do(s.Runtime, name, body); err != nil {
			b.Fatal(err)
		}
	}
	var queue *opencl.Queue
	var kernel *opencl.Kernel
	call("setUp", func(c *opencl.Call) error {
		var context *opencl.Context
		context, queue, kernel = setUp(b, c, "kernel void add(global int *x, int n) { x[get_global_id(0)] += n; }", "", "add")
		x, err := c.CreateBuffer(context, 0, 4096, nil)
		require.NoError(b, err)
		return kernel.SetBuffer(0, x)
	})
	for n := []int32{0}; n[0] < 50000; n[0]++ {
		call("clSetKernelArg", func(*opencl.Call) error { return kernel.SetValue(1, hip.HostOf(n)) })
		call("clEnqueueNDRangeKernel", func(c *opencl.Call) error {
			return c.Launch(opencl.Order{Queue: queue}, opencl.CommandNDRange, kernel, opencl.Range{Global: []uint64{1}})
		})
	}
	call("clFinish", func(c *opencl.Call) error { return c.Finish(queue) })
	_, err = s.Close(nil)
	require.NoError(b, err)
}
