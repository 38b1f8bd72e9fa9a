package cu_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// turn is the cycles between a CDNA SIMD's turns.
const turn = 4

var oneWave = shape{groups: 1, items: 1}

// oneSIMD is a CDNA 3 GPU on which all waves compete for one SIMD.
func oneSIMD(t *testing.T, settings ...string) *rig {
	return newRig(t, "mi300x", timed, slices.Concat(oneCU, []string{"gpu.simds=1"}, settings)...).load("issue")
}

// alone returns the cycles that a step of a kernel takes one wave, without those of the loop.
func (r *rig) alone(kernel string) float64 {
	return (r.perRound(kernel, oneWave, 128) - r.perRound("idle", oneWave, 128)) / steps
}

func TestAWaveIssuesOnceInEachTurnOfItsSIMD(t *testing.T) {
	for _, period := range []float64{1, 2, 4} {
		r := oneSIMD(t, fmt.Sprint("gpu.issue_period=", period))
		assert.InDelta(t, period, r.alone("scalar"), 0.1)
		assert.InDelta(t, period, r.alone("nop"), 0.1)
		assert.InDelta(t, 5*period, r.alone("nop_5"), 0.1)
	}
	// A unit that is free again between two turns waits for the second.
	assert.InDelta(t, 2*turn, oneSIMD(t, "gpu.alu.plain=5").alone("plain"), 0.1)
}

func TestATurnGivesOneInstructionToEachPort(t *testing.T) {
	const waves = 4
	r := oneSIMD(t, "gpu.alu.taken_branch=4")
	for kernel, turns := range map[string]float64{
		"plain":              waves,
		"scalar":             waves,
		"untaken_branch":     waves,
		"scalar_then_vector": waves, // two ports work side by side
		"nop":                1,     // it needs no port
	} {
		got := r.perRound(kernel, shape{groups: 1, items: 64 * waves}, 128) / steps
		assert.InEpsilon(t, turns*turn, got, 0.06, kernel)
	}
}

func TestEachClassOfInstructionTakesTheCyclesOfItsKey(t *testing.T) {
	keys := []string{"plain", "fma32", "fma16", "packed32", "mul32", "int64", "transcendental",
		"add64", "mul64", "transcendental64", "slow_scalar", "taken_branch"}
	cycles := func(i int) int { return (i + 2) * turn }
	var settings []string
	for i, key := range keys {
		settings = append(settings, fmt.Sprint("gpu.alu.", key, "=", cycles(i)))
	}
	r := oneSIMD(t, settings...)
	for i, key := range keys {
		assert.InDelta(t, cycles(i), r.alone(key), 0.2, key)
	}
}

func TestRDNAHasItsOwnRulesOfIssue(t *testing.T) {
	r := newRig(t, "rx6900xt", timed, "gpu.alu.transcendental=4", "gpu.alu.taken_branch=1").load("issue")
	assert.InDelta(t, 1, r.alone("plain"), 0.1, "an instruction that needs no recent result does not wait")
	assert.InDelta(t, 4, r.alone("transcendental"), 0.1)
	assert.InDelta(t, 4, r.alone("transcendental_then_three"), 0.1, "transcendentals have a unit of their own")
	assert.InDelta(t, 2, r.load("wave64").perRound("plain", oneWave, 128)/steps, 0.1, "a wave of 64 takes two passes")

	cdna := oneSIMD(t, "gpu.alu.transcendental=16")
	assert.InDelta(t, 16+3*turn, cdna.alone("transcendental_then_three"), 0.1, "on CDNA they do not")
}

func TestTheSchedulerDecidesWhichWaveFinishesFirst(t *testing.T) {
	const work, late, prologue = 512 * turn, 128, 80
	for _, c := range []struct {
		scheduler, kernel string
		older, younger    float64
	}{
		{"oldest", "contend", late + work, 2 * work},
		{"oldest", "contend_raised", 2 * work, work},
		{"oldest", "contend_lowered_again", late + work, 2 * work},
		{"round-robin", "contend", 2 * work, 2*work - late},
		{"round-robin", "contend_raised", 2 * work, work},
		{"greedy", "contend", 2 * work, work},
	} {
		r := oneSIMD(t, "gpu.wave_scheduler="+c.scheduler)
		out := r.malloc(8)
		for range 2 { // the first fills the instruction cache
			r.cycles(c.kernel, shape{groups: 1, items: 128}, out)
		}
		cycles, err := hip.FromDevice[uint32](r.Runtime, out, 2)
		require.NoError(t, err)
		assert.InDelta(t, c.older, cycles[0], prologue, "%+v", c)
		assert.InDelta(t, c.younger, cycles[1], prologue, "%+v", c)
	}
}

func TestADispatchOfHigherPriorityOutranksOlderWaves(t *testing.T) {
	const rounds = 200
	r := oneSIMD(t)
	alone := r.cycles("plain", oneWave, rounds)
	k, err := r.module.Kernel("plain")
	require.NoError(t, err)
	launch := func(s *hip.Stream, items, rounds int) {
		require.NoError(t, r.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: 1}, Block: hip.Dim3{X: items}, Stream: s}, rounds))
	}
	low, err := r.StreamCreate(hip.StreamOptions{Priority: hip.PriorityLow})
	require.NoError(t, err)
	high, err := r.StreamCreate(hip.StreamOptions{Priority: hip.PriorityHigh})
	require.NoError(t, err)
	launch(low, 128, 10*rounds) // two waves, which leave the vector port no gap
	launch(high, 64, rounds)
	require.NoError(t, r.StreamSynchronize(high))
	assert.InEpsilon(t, alone, r.last.Duration().Seconds()*float64(r.gpu.Clock), 0.1)
}

func TestAnInstructionThatIsNotCachedWaitsForL2(t *testing.T) {
	const latency, l2, nops = 40, 400, 16 * turn
	settings := []string{fmt.Sprint("gpu.instruction_cache.latency=", latency), fmt.Sprint("gpu.l2.latency=", l2),
		"gpu.instruction_cache.line=64", "gpu.instruction_prefetch=0"}
	r := oneSIMD(t, settings...)
	assert.InDelta(t, nops, r.alone("line_of_nops"), 0.1, "a hit costs nothing")
	assert.InEpsilon(t, nops+latency+l2, r.alone("drop_code"), 0.03)
	small := oneSIMD(t, append(settings, "gpu.instruction_cache.size=1KiB")...)
	assert.InEpsilon(t, nops+latency+l2, small.alone("line_of_nops"), 0.03, "a loop of 4 KiB does not fit")
}

func TestAWaveBeginsAnInboundLatencyAfterItsLaunch(t *testing.T) {
	waited := func(latency int) uint64 {
		r := oneSIMD(t, fmt.Sprint("gpu.inbound_latency=", latency))
		r.cycles("idle", oneWave, 1)
		return r.last.Counters[sim.DispatchCycles]
	}
	assert.EqualValues(t, 500, waited(600)-waited(100))
}
