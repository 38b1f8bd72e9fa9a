package scenarios_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/scenarios"
)

// checkPreemptions wants one row for each request. cases alternates waves and requests.
func (s study) checkPreemptions(cases ...int) {
	var want []float64
	for c := range slices.Chunk(cases, 2) {
		want = append(want, slices.Repeat([]float64{float64(c[0])}, c[1])...)
	}
	require.Equal(s.tb, want, s.numbers("preemptions.csv", "Waves"))
	stamps := func(name string) []float64 { return s.numbers("preemptions.csv", name+"_Timestamp") }
	request, saved, restore, resumed := stamps("Request"), stamps("Saved"), stamps("Restore"), stamps("Resumed")
	for i := range want {
		require.True(s.tb, request[i] < saved[i] && saved[i] <= restore[i] && restore[i] < resumed[i], "row %d", i)
	}
}

func TestCWSRScenario(t *testing.T) {
	runStudy(t, "cwsr", "", "items=1").checkPreemptions(1, 10)
	runStudy(t, "cwsr", "", "items=256").checkPreemptions(256, 50)
	runStudy(t, "cwsr", "", "preemptions=100").checkPreemptions(512, 100)
	runStudy(t, "cwsr", "", "items=1024", "preemptions=5").checkPreemptions(1024, 5)
	for machine, waves := range map[string]int{"r9-nano": 4, "mi100": 4, "rx6900xt": 8, "rx7900xtx": 8} {
		s := runStudy(t, "cwsr", machine, "items=256", "preemptions=3", "group=64", "dequeued=0")
		s.checkPreemptions(waves, 3)
	}
	_, err := tryStudy(t, "cwsr", "kaveri")
	require.ErrorContains(t, err, "only with CWSR")
	assert.Equal(t, 2, scenarios.ExitStatus(err))
}

func TestCWSRScenarioWhole(t *testing.T) {
	if !testenv.CI() {
		t.Skip("the four whole cases run in CI, and as BenchmarkCWSR")
	}
	runStudy(t, "cwsr", "").checkPreemptions(1, 10, 256, 50, 512, 100, 1024, 1000)
}

func BenchmarkCWSR(b *testing.B) {
	for b.Loop() {
		runStudy(b, "cwsr", "")
	}
}

func TestQueuePriorityScenario(t *testing.T) {
	s := runStudy(t, "queue-priority", "mi210", "cus=1", "groups=96")
	pipe, end := s.results("pipe"), s.results("end_ns")
	assert.NotEqual(t, pipe[0], pipe[1])
	assert.Equal(t, pipe[2], pipe[3])
	// The CU holds a third of a grid. So the high one ends after its own work, and at most a third of the low one's.
	assert.InDelta(t, 3.5/6, end[1]/end[0], 0.5/6)
	assert.InDelta(t, 3.5/6, end[3]/end[2], 0.5/6)
}

func TestCUMaskScenario(t *testing.T) {
	times := runStudy(t, "cu-mask", "", "cus=4,20,31,60", "groups=180", "rounds=8").results("time_ns")
	require.Len(t, times, 8)
	spread, packed := times[:4], times[4:]
	assert.InEpsilon(t, 5, spread[0]/spread[1], 0.15)
	assert.InEpsilon(t, 15, spread[0]/spread[3], 0.15)
	assert.InEpsilon(t, 20, packed[2]/packed[3], 0.15, "one CU has a third of the grid, not a sixtieth")
}

func TestTimeSlicingScenario(t *testing.T) {
	settings := []string{"quantum=100us,400us", "requests=25", "waves=4"}
	worst := runStudy(t, "time-slicing", "mi210", settings...).results("max_ns")
	assert.InDelta(t, 100e3+30e3, worst[0], 50e3, "a request can just miss its turn")
	assert.InDelta(t, 400e3, worst[1], 80e3)

	s := runStudy(t, "time-slicing", "mi210", append(settings, "gpu.cp.policy=preemptive-priority")...)
	assert.Less(t, slices.Max(s.results("max_ns")), 60e3)
}

func TestPreemptionCostScenario(t *testing.T) {
	s := runStudy(t, "preemption-cost", "", "vgprs=32,256", "lds=0,32KiB", "waves=16,128")
	saved, times := s.results("bytes"), s.results("save_ns")
	require.Len(t, times, 6)
	for i := 0; i < len(times); i += 2 {
		assert.Greater(t, times[i+1], times[i])
		assert.Greater(t, times[i+1], saved[i+1]/64, "PCIe 5 moves 64 bytes a nanosecond")
	}
}

func TestPageFaultScenario(t *testing.T) {
	faulted := func(s study) []string { return s.texts("results.csv", "faulted") }
	s := runStudy(t, "page-fault", "")
	assert.Equal(t, []string{"True", "False"}, faulted(s))
	assert.Regexp(t, `address 0xff000000\w\w.*kernel loop_stray.*s_buffer_load_b256`, s.stdout)
	assert.Equal(t, []string{"False", "False"}, faulted(runStudy(t, "page-fault", "mi210")))
	assert.Equal(t, []string{"True", "False"}, faulted(runStudy(t, "page-fault", "mi210", "gpu.cp.stale_sgprs=true")))
}

func TestDispatchLatencyScenario(t *testing.T) {
	s := runStudy(t, "dispatch-latency", "", "groups=4", "launches=30")
	assert.Len(t, s.texts("kernel_trace.csv", "Kernel_Name"), 2+6*30)
	assert.Regexp(t, `^First Kernel Launch +\d+\.\d{3} us\n(.* us\n){6}Stream Dispatch No Wait +\S+ us\n$`, s.stdout)
	each := s.results("ns_per_launch")
	assert.Greater(t, each[4], 1.5*each[5], "waiting for each launch adds the round trip")
}

func TestHangResetScenario(t *testing.T) {
	for machine, settings := range map[string][]string{"mi300x": nil, "kaveri": {"gpu.cp.cwsr=true"}} {
		s := runStudy(t, "hang-reset", machine, append(settings, "gpu.cp.preempt_timeout=200us", "gpu.cp.reset_latency=3ms")...)
		assert.InDelta(t, 3.2e6, s.results("outage_ns")[0], 5e3)
		assert.Contains(t, s.stdout, "hipErrorLaunchTimeOut")
		assert.Equal(t, []string{"infinite_loop", "atomic_inc"}, s.texts("kernel_trace.csv", "Kernel_Name"))
		assert.Equal(t, []string{"KERNEL_DISPATCH_RESET", "KERNEL_DISPATCH"}, s.texts("kernel_trace.csv", "Kind"))
	}
}

func TestAScriptCanEditASavedRegister(t *testing.T) {
	file := filepath.Join(t.TempDir(), "edit.star")
	require.NoError(t, os.WriteFile(file, []byte(`
load("gfxsim:lib/scheduling.star", "FILL", "iterate")
stream = hip.stream(own_queue = True)
shader = iterate(hip, stream, 3)
stream.set_priority(15)
stream.set_cus([5])
stream.dequeue()
check_equal((stream.status().priority, stream.status().saved_waves, stream.status().pipe), (15, 3, -1))
wave = stream.saved_waves()[2]
check_equal(hip.peek(wave.vgprs + 4 * 6 * wave.lanes), FILL)
hip.poke(wave.vgprs + 4 * 6 * wave.lanes, 1)
stream.requeue()
hip.sleep("40us")
shader.finish()
`), 0o600))
	_, err := tryStudy(t, file, "")
	require.ErrorContains(t, err, "lost the word")
	assert.Equal(t, 1, scenarios.ExitStatus(err))
}
