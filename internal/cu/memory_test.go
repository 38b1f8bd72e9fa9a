package cu_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// The latencies of a memoryRig, in cycles, and its line.
const (
	l1Latency, l2Latency, scalarLatency = 400, 1000, 40
	lineBytes                           = 128
)

// memoryRig runs the kernels of memory.cl on one CU, whose limits are all wide unless a setting narrows one.
type memoryRig struct {
	*rig
	base hip.Ptr
}

func newMemoryRig(t *testing.T, settings ...string) memoryRig {
	r := newRig(t, "mi300x", timed, slices.Concat(oneCU, []string{
		fmt.Sprint("gpu.l1.latency=", l1Latency), fmt.Sprint("gpu.l2.latency=", l2Latency), fmt.Sprint("gpu.scalar_cache.latency=", scalarLatency),
		"gpu.l1.size=256KiB", "gpu.l1.lanes=64", "gpu.l1.width=128", "gpu.l1.store_width=128", "gpu.l1.fill_width=128",
		"gpu.l1.pass=4", "gpu.l1.scattered=1", "gpu.l1.misses=4096", "gpu.l1.clauses=false", "gpu.bypass_cycles=0", "gpu.dram.refresh=0",
	}, settings)...).load("memory")
	return memoryRig{r, r.malloc(64 * sim.KiB)}
}

// round returns the cycles that a round takes so many waves.
func (r memoryRig) round(kernel string, waves, stride int) float64 {
	return r.perRound(kernel, shape{groups: 1, items: 64 * waves, lds: 16 * sim.KiB}, 4, r.base, stride)
}

// step returns the cycles for each step of each wave.
func (r memoryRig) step(kernel string, waves, stride int) float64 {
	return r.round(kernel, waves, stride) / steps / float64(waves)
}

func (r memoryRig) once(kernel string, waves, stride int) float64 {
	return r.cycles(kernel, shape{groups: 1, items: 64 * waves, lds: 16 * sim.KiB}, r.base, stride, 1)
}

func TestTheNarrowestPartOfAPipelineSetsItsPace(t *testing.T) {
	const dwords, passes = 64 * 4, 64 / 4 // bytes in a register; passes of four lanes
	for _, c := range []struct {
		part, setting, kernel string
		waves, stride         int
		cycles                float64
	}{
		{"address lanes", "gpu.l1.lanes=8", "load", 4, 4, 64 / 8},
		{"load data", "gpu.l1.width=32", "load_x4", 4, 16, 4 * dwords / 32},
		{"store data", "gpu.l1.store_width=8", "store", 4, 4, dwords / 8},
		{"fills", "gpu.l1.fill_width=8", "load_past_l1", 4, 4, 2 * lineBytes / 8},
		{"passes", "", "load", 4, lineBytes + 4, passes},
		{"scattered passes", "gpu.l1.scattered=3", "load", 4, lineBytes + 4, 3 * passes},
		{"one data bank", "", "load", 4, 16, 4 * passes},
		{"one tag bank", "", "load", 4, 4*lineBytes + 4, 4 * passes},
		{"LDS port, reading", "gpu.lds.port=16", "lds_read_x4", 1, 16, 4 * dwords / 16},
		{"LDS port, writing with an address", "gpu.lds.port=16", "lds_write", 1, 4, 2 * dwords / 16},
		{"LDS ports of four SIMDs", "gpu.lds.port=16", "lds_read_x4", 4, 16, 4 * dwords / 16 / 4},
		{"scalar cache", "", "scalar_load_x16", 4, 0, 64 / 16},
	} {
		r := newMemoryRig(t, slices.DeleteFunc([]string{c.setting}, func(s string) bool { return s == "" })...)
		assert.InEpsilon(t, c.cycles, r.step(c.kernel, c.waves, c.stride), 0.03, c.part)
	}
}

func TestCUsShareTheirScalarCache(t *testing.T) {
	for sharing, caches := range map[int]float64{1: 2, 2: 1} {
		r := newMemoryRig(t, "gpu.cus=2", fmt.Sprint("gpu.sharing=", sharing))
		const waves = 8
		got := r.perRound("scalar_load_x16", shape{groups: 2, items: 256}, 4, r.base, 0) / steps / waves
		assert.InEpsilon(t, 64/16/caches, got, 0.03)
	}
}

func TestLanesInOneLineShareARequest(t *testing.T) {
	r := newMemoryRig(t)
	for stride, lines := range map[int]int{0: 1, 4: 2, 32: 16, lineBytes: 64} {
		r.once("load", 1, stride)
		assert.EqualValues(t, steps*lines, r.last.Counters[sim.L1Accesses], "stride %d", stride)
		assert.EqualValues(t, lines, r.last.Counters[sim.L1ReadMisses], "stride %d: each launch starts with L1 empty", stride)
	}
}

func TestAWaitOrAFullCounterBoundsWhatIsInFlight(t *testing.T) {
	r := newMemoryRig(t)
	assert.InEpsilon(t, l1Latency, r.step("one_load_in_flight", 1, 0), 0.03)
	assert.InEpsilon(t, l1Latency/4, r.step("four_loads_in_flight", 1, 0), 0.03)

	slow := newMemoryRig(t, "gpu.l1.latency=6300", "gpu.lds.latency=1500")
	perStep := func(kernel string) float64 { // over a whole number of the counter's fillings
		const rounds = 63 * 15 / 3
		return slow.perRound(kernel, oneWave, rounds, slow.base, 0) / steps
	}
	assert.InEpsilon(t, 6300/63, perStep("load"), 0.01, "vmcnt counts to 63")
	assert.InEpsilon(t, 1500/15, perStep("lds_read"), 0.01, "lgkmcnt counts to 15")
}

func TestRDNACountsStoresApartFromLoads(t *testing.T) {
	assert.InEpsilon(t, l1Latency+l2Latency, newMemoryRig(t).step("store_then_wait_for_loads", 1, 0), 0.03)

	r := newRig(t, "rx6900xt", timed, "gpu.l1.latency=3000", "gpu.l2.latency=3300").load("memory")
	got := r.perRound("store_then_wait_for_loads", oneWave, 63, r.malloc(4), 0) / steps
	assert.InEpsilon(t, 6300/63, got, 0.03, "only a full vscnt holds the wave")
}

func TestAWaveEndsOnlyWhenItsAccessesHave(t *testing.T) {
	const more = 1000
	quick := newMemoryRig(t, "gpu.lds.latency=100")
	slow := newMemoryRig(t, fmt.Sprint("gpu.lds.latency=", 100+more), fmt.Sprint("gpu.l1.latency=", l1Latency+more))
	for _, kernel := range []string{"end_after_load", "end_after_lds_write"} {
		assert.InEpsilon(t, more, slow.once(kernel, 1, 0)-quick.once(kernel, 1, 0), 0.03, kernel)
	}
}

func TestAFullQueueHoldsTheWave(t *testing.T) {
	// Each of eight accesses takes its unit 64 cycles. The last can issue when the backlog is down to the queue's length.
	const sleep, backlog, loop = 1024, 7 * 64, 60
	for _, queue := range []int{0, 256} {
		r := newMemoryRig(t, fmt.Sprint("gpu.l1.queue=", queue), fmt.Sprint("gpu.lds.queue=", queue))
		assert.InDelta(t, sleep+backlog-queue, r.round("lds_reads_then_sleep", 1, 128), loop)
		assert.InDelta(t, sleep+backlog-queue, r.round("loads_then_sleep", 1, 16), loop)
		const rounds = 4
		assert.InDelta(t, backlog-queue-7*turn, r.last.Counters[sim.QueueWaitCycles]/rounds, turn)
	}
	clauses := newMemoryRig(t, "gpu.l1.queue=0", "gpu.l1.clauses=true")
	assert.InDelta(t, sleep+7*turn, clauses.round("loads_then_sleep", 1, 16), loop, "a clause enters the queue whole")
}

func TestLinesInOneTagBankHaveAQuarterOfTheMissQueue(t *testing.T) {
	const latency, misses = 8000, 256
	r := newMemoryRig(t, fmt.Sprint("gpu.l1.misses=", misses), fmt.Sprint("gpu.l2.latency=", latency-l1Latency))
	assert.InEpsilon(t, latency*64/misses, r.step("load_past_l1", 1, lineBytes), 0.05)
	assert.InEpsilon(t, latency*64/(misses/4), r.step("load_past_l1", 1, 4*lineBytes), 0.05)
}

func TestABypassOrAnInvalidationSendsALoadToL2(t *testing.T) {
	r := newMemoryRig(t)
	assert.InEpsilon(t, l1Latency+l2Latency, r.step("one_load_past_l1", 1, 0), 0.02)
	assert.InEpsilon(t, l1Latency+l2Latency, r.step("drop_l1_then_load", 1, 0), 0.02)
	assert.InEpsilon(t, scalarLatency+l2Latency, r.step("drop_scalars_then_load", 1, 0), 0.02)
}

func TestAHitReturnsBehindAnEarlierMiss(t *testing.T) {
	const rounds = 200
	r := newMemoryRig(t)
	r.cycles("hit_beside_miss", shape{groups: 1, items: 128}, r.base, 0, rounds)
	// One hit may slip in between two misses, but the next waits. Out of order, there would be time for three.
	const missing = rounds * (l1Latency + l2Latency)
	assert.Greater(t, float64(r.last.Counters[sim.WaveCycles]), 0.99*(missing+missing/2))
}

func TestAllWavesWaitForALineThatIsOnItsWay(t *testing.T) {
	waits := func(waves int) (scalar, fetch float64) {
		r := newMemoryRig(t)
		r.once("end_after_load", waves, 0)
		return float64(r.last.Counters[sim.LGKMWaitCycles]), float64(r.last.Counters[sim.FetchWaitCycles])
	}
	scalarOfOne, fetchOfOne := waits(1)
	scalarOfFour, fetchOfFour := waits(4)
	assert.Greater(t, min(scalarOfOne, fetchOfOne), float64(l2Latency))
	assert.InEpsilon(t, 4*scalarOfOne, scalarOfFour, 0.02)
	assert.InEpsilon(t, 4*fetchOfOne, fetchOfFour, 0.02)
}
