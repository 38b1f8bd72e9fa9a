package program_test

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/program"
	"github.com/gfxsim/gfxsim/internal/session"
)

// cpuTime returns the processor time that f takes, in this process or in its children.
func cpuTime(b *testing.B, who int, f func()) time.Duration {
	read := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(who, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := read()
	f()
	return read() - before
}

// BenchmarkOverhead compares a C++ program under the shim, its start included, with the same
// calls made in Go. Both write a run directory. They take turns, and the median ratio is reported.
func BenchmarkOverhead(b *testing.B) {
	library, app := build(b, "overhead.hip")
	for _, c := range []struct {
		name                   string
		launches, groups, wait int
	}{{"empty-launches", 100_000, 1, 0}, {"launch-and-wait", 50_000, 1, 1}, {"kernels", 40, 8192, 1}} {
		inGo := func() {
			settings := session.Settings{Machine: "mi210", Out: b.TempDir()}
			config, err := settings.Config()
			require.NoError(b, err)
			s, err := session.Open(b.Context(), config, settings, session.Subject{Command: []string{app}})
			require.NoError(b, err)
			rt := s.Runtime
			defer rt.Close()
			module, err := rt.LoadModuleFile(app)
			require.NoError(b, err)
			scale, err := module.Kernel("scale")
			var x hip.Ptr
			if c.groups > 1 && err == nil {
				x, err = rt.Malloc(hip.SizeOf[float32](c.groups * 64))
			}
			for i := 0; i < c.launches && err == nil; i++ {
				err = rt.Launch(scale, hip.LaunchConfig{Grid: hip.Dim3{X: c.groups}, Block: hip.Dim3{X: 64}}, x, float32(2))
				if c.wait == 1 && err == nil {
					err = rt.DeviceSynchronize()
				}
			}
			require.NoError(b, err)
			_, err = s.Close(rt.DeviceSynchronize())
			require.NoError(b, err)
		}
		inC := func() {
			r := execute(b.Context(), b, program.Program{Library: library, Command: []string{app, strconv.Itoa(c.launches), strconv.Itoa(c.groups), fmt.Sprint(c.wait)}})
			require.Zero(b, r.Status, r.stderr)
		}
		b.Run(c.name, func(b *testing.B) {
			var ratios []float64
			for b.Loop() {
				direct := cpuTime(b, syscall.RUSAGE_SELF, inGo)
				ratios = append(ratios, cpuTime(b, syscall.RUSAGE_CHILDREN, inC).Seconds()/direct.Seconds())
			}
			slices.Sort(ratios)
			b.ReportMetric(ratios[len(ratios)/2], "shim/go")
		})
	}
}
