package cu_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var timed = machine.Options{}

func TestPeakFMARate(t *testing.T) {
	// CUs x 64 lanes x 2 operations x the clock, as AMD quotes it for unpacked f32.
	for preset, tflops := range map[string]float64{"mi300x": 81.7, "rx6900xt": 23.04} {
		r := newRig(t, preset, timed, "gpu.alu.taken_branch=4") // the loop is not under test
		s := shape{groups: 2 * r.gpu.TotalCUs(), items: 640}    // on RDNA ten waves a SIMD, twice what hides a result's latency
		seconds := r.perRound("fma_chain", s, 2, hip.Ptr(0)) / float64(r.gpu.Clock)
		assert.InEpsilon(t, tflops, float64(s.groups*s.items*steps*2)/seconds/1e12, 0.03, preset)
	}
}

func TestAnInstructionOccupiesItsUnitForItsClass(t *testing.T) {
	cdna := newRig(t, "mi300x", timed, oneCU...)
	assert.InEpsilon(t, 16, cdna.perRound("sqrt_chain", shape{groups: 1, items: 64}, 8, hip.Ptr(0))/steps, 0.04)
	// One RDNA wave issues every cycle, but waits five for its own result.
	rdna := newRig(t, "rx6900xt", timed, "gpu.alu.taken_branch=1")
	assert.InEpsilon(t, 5, rdna.perRound("fma_chain", shape{groups: 1, items: 32}, 64, hip.Ptr(0))/steps, 0.02)
}

// chain returns a cycle through n bytes that visits each 128-byte line in order.
func (r *rig) chain(n sim.Bytes) hip.Ptr {
	words := make([]uint32, n/4)
	for i := 0; i < len(words); i += 32 {
		words[i] = uint32((i + 32) % len(words) * 4)
	}
	p, err := hip.ToDevice(r.Runtime, words)
	require.NoError(r.t, err)
	return p
}

func TestLoadToUseLatencyAtEachLevel(t *testing.T) {
	const l1, l2, l3, dram, scalar = 100, 80, 200, 300, 32 // cycles, at 1 GHz
	r := newRig(t, "mi300x", timed, slices.Concat(oneCU, []string{
		"gpu.clock=1GHz", "gpu.l3_clock=1GHz", "gpu.l1.size=16KiB", "gpu.l2.size=128KiB", "gpu.l3.size=512KiB", "gpu.dram.row_miss=0", "gpu.dram.refresh=0",
		fmt.Sprint("gpu.l1.latency=", l1), fmt.Sprint("gpu.l2.latency=", l2), fmt.Sprint("gpu.l3.latency=", l3),
		fmt.Sprint("gpu.dram.latency=", dram, "ns"), fmt.Sprint("gpu.scalar_cache.latency=", scalar),
	})...)
	// A load and its s_waitcnt each take a turn of 4 cycles, and a result waits for its SIMD's next turn.
	const turns, slack = 8, 6
	for size, want := range map[sim.Bytes]float64{
		8 * sim.KiB: l1, 64 * sim.KiB: l1 + l2, 256 * sim.KiB: l1 + l2 + l3, 2 * sim.MiB: l1 + l2 + l3 + dram,
	} {
		got := r.perRound("chase", shape{groups: 1, items: 1}, int(size/128/steps), r.chain(size)) / steps
		assert.InDelta(t, want+turns, got, slack, "%v", size)
	}
	assert.InDelta(t, scalar+turns, r.perRound("scalar_chase", shape{groups: 1, items: 1}, 4, r.chain(2*sim.KiB))/steps, 1)
}

func TestStreamingReachesTheDRAMBandwidth(t *testing.T) {
	r := newRig(t, "mi300x", timed, "gpu.dram.bandwidth=1000GB/s", "gpu.dram.efficiency=0.8")
	read := func(n sim.Bytes) float64 {
		return r.cycles("read_all", shape{groups: int(n / 16 / 256), items: 256}, r.malloc(n), r.malloc(16)) / float64(r.gpu.Clock)
	}
	read(sim.MiB)
	assert.InEpsilon(t, 800e9, float64(32*sim.MiB)/(read(64*sim.MiB)-read(32*sim.MiB)), 0.03)
	assert.InEpsilon(t, uint64(32*sim.MiB), r.last.Counters[sim.FetchBytes], 0.01)
}

func TestInstructionPrefetchOverlapsMisses(t *testing.T) {
	const l2Latency, lines = 50000, 9 // 64 instructions of 8 bytes, and the few around them
	for _, ahead := range []int{0, 2, 16} {
		r := newRig(t, "mi300x", timed, fmt.Sprint("gpu.l2.latency=", l2Latency), fmt.Sprint("gpu.instruction_prefetch=", ahead))
		r.cycles("fma_chain", shape{groups: 1, items: 1}, r.malloc(4), 1)
		trips := (lines + ahead) / (ahead + 1)
		assert.InDelta(t, trips, float64(r.last.Counters[sim.FetchWaitCycles])/l2Latency, 0.5, "%d lines ahead", ahead)
	}
}

func TestAConflictOnAllBanksIs32TimesSlower(t *testing.T) {
	r := newRig(t, "mi300x", timed, append([]string{"gpu.lds.port=1KiB"}, oneCU...)...)
	const waves = 32
	perRead := func(stride int) float64 {
		return r.perRound("lds_stride", shape{groups: waves / 8, items: 512, lds: 16 * sim.KiB}, 4, stride) / steps / waves
	}
	// 32 banks of 4 bytes serve half a wave in a cycle.
	assert.InEpsilon(t, 2, perRead(1), 0.03)
	assert.Zero(t, r.last.Counters[sim.LDSConflictCycles])
	assert.InEpsilon(t, 2, perRead(0), 0.03, "one word is broadcast")
	assert.InEpsilon(t, 64, perRead(32), 0.03)
	assert.EqualValues(t, 62*4*steps*waves, r.last.Counters[sim.LDSConflictCycles])
}

func TestLDSServesAsManyLanesAtOnceAsItHasBanks(t *testing.T) {
	const waves = 32
	for banks, cycles := range map[string][2]float64{"8": {8, 64}, "64": {1, 32}} {
		r := newRig(t, "mi300x", timed, append([]string{"gpu.lds.banks=" + banks, "gpu.lds.port=1KiB"}, oneCU...)...)
		for i, stride := range []int{1, 32} {
			got := r.perRound("lds_stride", shape{groups: waves / 8, items: 512, lds: 16 * sim.KiB}, 4, stride) / steps / waves
			assert.InEpsilon(t, cycles[i], got, 0.1, "%s banks, stride %d", banks, stride)
		}
	}
}

func TestACrossLaneOperationReleasesItsWaitCounter(t *testing.T) {
	const latency = 400
	for preset, items := range map[string]int{"mi300x": 64, "rx6900xt": 32} {
		r := newRig(t, preset, timed, fmt.Sprint("gpu.lds.latency=", latency))
		// A counter that leaked would hang the wave, and one that was never raised would not hold it.
		assert.InEpsilon(t, latency, r.perRound("shuffle_chain", shape{groups: 1, items: items}, 2)/(2*steps), 0.05, preset)
	}
}

func TestOccupancyIsLimitedByTheScarcestResource(t *testing.T) {
	for _, c := range []struct {
		limit, kernel string
		shape         // as many groups as fit
		settings      []string
	}{
		{"wave slots", "sleep", shape{4 * 8, 64, 0}, nil},
		{"VGPRs", "sleep_with_128_vgprs", shape{4 * 512 / 128, 64, 0}, nil},
		{"VGPRs", "sleep", shape{4 * 128 / 64, 64, 0}, []string{"gpu.vgpr_grant=64KiB"}},
		{"SGPRs", "sleep_with_100_sgprs", shape{4 * (400 / 112), 64, 0}, []string{"gpu.sgprs=400"}},
		{"LDS", "sleep", shape{64 / 32, 64, 20 * sim.KiB}, []string{"gpu.lds.grant=32KiB"}},
		{"LDS", "sleep", shape{64 / 20, 64, 20 * sim.KiB}, nil},
		{"barriers", "sleep", shape{16, 128, 0}, []string{"gpu.slots=10"}},
	} {
		r := newRig(t, "mi300x", timed, slices.Concat(oneCU, c.settings)...)
		const nap = 127 * 64
		assert.InEpsilon(t, nap, r.perRound(c.kernel, c.shape, 4), 0.03, "%s: all run at once", c.limit)
		c.groups++
		assert.InEpsilon(t, 2*nap, r.perRound(c.kernel, c.shape, 4), 0.03, "%s: one more must wait", c.limit)
		assert.Equal(t, c.limit, r.last.OccupancyLimit)
	}
}

func TestABarrierHoldsEveryWaveForTheSlowest(t *testing.T) {
	r := newRig(t, "mi300x", timed, oneCU...)
	const nap, rounds = 127 * 64, 4
	assert.InEpsilon(t, (3+3)*nap, r.perRound("staggered", shape{groups: 1, items: 256}, rounds), 0.02)
	assert.InEpsilon(t, (3+2+1)*nap*rounds, r.last.Counters[sim.BarrierCycles], 0.02)
}

func TestASleepTakesItsTimeInFunctionalModeToo(t *testing.T) {
	const nap = 127 * 64
	for _, o := range []machine.Options{timed, {Functional: true}} {
		r := newRig(t, "mi300x", o, oneCU...)
		assert.InEpsilon(t, nap, r.perRound("sleep", shape{groups: 4, items: 256}, 8), 0.01, "%+v", o)
	}
}

func TestAFullMissQueueLimitsBandwidth(t *testing.T) {
	// Little's law: a CU moves its lines in flight once for each round trip.
	const misses, latency = 16, 1000
	r := newRig(t, "mi300x", timed, slices.Concat(oneCU, []string{fmt.Sprint("gpu.l1.misses=", misses), fmt.Sprint("gpu.l2.latency=", latency)})...)
	in, out := r.malloc(sim.MiB), r.malloc(16)
	read := func(n sim.Bytes) float64 {
		s := shape{groups: int(n / 16 / 256), items: 256}
		r.launch("read_all", s, in, out) // which fills L2, as a synchronization would empty it
		return r.cycles("read_all", s, in, out)
	}
	assert.InEpsilon(t, misses*128/float64(latency+r.gpu.CU.L1.Latency), float64(512*sim.KiB)/(read(sim.MiB)-read(512*sim.KiB)), 0.05)
	assert.Greater(t, float64(r.last.Counters[sim.MemoryWaitCycles]), 0.9*float64(r.last.Counters[sim.WaveCycles]))
}
