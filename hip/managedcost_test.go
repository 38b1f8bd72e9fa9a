package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func cpuSeconds(tb testing.TB) float64 {
	var usage unix.Rusage
	require.NoError(tb, unix.Getrusage(unix.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// steadyBuffer is memory that stays where it is, on a node of its own.
type steadyBuffer struct {
	*rig
	x    hip.Ptr
	size sim.Bytes
}

func newSteadyBuffer(tb testing.TB, kind string, size sim.Bytes, settings ...string) steadyBuffer {
	s := steadyBuffer{rig: newRig(tb, "mi210", settings...), size: size}
	var err error
	switch kind {
	case "device":
		s.x, err = s.Malloc(size)
	case "pinned":
		s.x, err = s.HostMalloc(size, 0)
	default:
		s.x, err = s.MallocManaged(size)
	}
	s.ok(err)
	if kind == "prefetched" {
		s.ok(s.MemPrefetchAsync(s.x, size, 0, nil))
	}
	s.pass()
	return s
}

// pass returns the simulated time of one kernel over the buffer.
func (s steadyBuffer) pass() sim.Time {
	n, start := int(s.size/4), s.Now()
	s.ok(s.Launch(s.kernel("basic", "scale"), hip.LaunchConfig{Grid: hip.Dim3{X: n / 256}, Block: hip.Dim3{X: 256}}, s.x, float32(1), n))
	s.ok(s.DeviceSynchronize())
	return s.Now() - start
}

// steadyCases each name a kind of memory, and the ordinary kind that it should cost the same as.
var steadyCases = []struct{ name, kind, setting, like string }{
	{"device memory with XNACK", "device", xnack, "device"},
	{"managed memory on the host", "managed", "runtime.xnack=false", "pinned"},
	{"managed memory that has arrived", "prefetched", xnack, "device"},
}

func TestMemoryThatStaysTakesNoLonger(t *testing.T) {
	const size = 512 * sim.KiB
	for _, c := range steadyCases {
		assert.InEpsilon(t, float64(newSteadyBuffer(t, c.like, size).pass()), float64(newSteadyBuffer(t, c.kind, size, c.setting).pass()), 0.02, c.name)
	}
}

// BenchmarkMemoryThatStays reports the host's CPU time for a kernel, over that for the same on ordinary memory.
func BenchmarkMemoryThatStays(b *testing.B) {
	const size = 16 * sim.MiB
	for _, c := range steadyCases {
		b.Run(c.name, func(b *testing.B) {
			buffers := []steadyBuffer{newSteadyBuffer(b, c.like, size), newSteadyBuffer(b, c.kind, size, c.setting)}
			var seconds [2]float64
			for b.Loop() {
				for i, s := range buffers {
					before := cpuSeconds(b)
					s.pass()
					seconds[i] += cpuSeconds(b) - before
				}
			}
			b.ReportMetric(seconds[1]/seconds[0], "x-ordinary")
		})
	}
}
