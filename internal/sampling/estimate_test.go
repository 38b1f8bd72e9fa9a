package sampling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// compare runs a program timed and sampled. The totals must agree to within a share, and within the stated bound.
func compare(t *testing.T, s setup, within float64, program func(r *rig)) *rig {
	t.Helper()
	truth, r := setup{preset: s.preset}.open(t), s.open(t)
	program(truth)
	program(r)
	want, _ := truth.total()
	got, bound := r.total()
	assert.InEpsilon(t, float64(want), float64(got), within)
	assert.InDelta(t, float64(want), float64(got), float64(bound))
	return r
}

func TestTheStepsOfASolverAreMostlyNotTimed(t *testing.T) {
	r := compare(t, sampled, 0.02, func(r *rig) {
		a, b := r.device(words), r.device(words)
		for step := range 200 {
			r.launch("scale", words, a, b, step)
			a, b = b, a
		}
	})
	assert.Greater(t, r.count(sim.Similar), 170)
	assert.NotZero(t, r.last().Counters[sim.WaveCycles])
}

func TestLaunchesAreTimedAgainWhenTheirWorkDrifts(t *testing.T) {
	for name, rounds := range map[string]func(step int) int{
		"slowly":   func(step int) int { return 50 + step },
		"up":       func(step int) int { return 20 + step/60*400 },
		"down":     func(step int) int { return 420 - step/60*400 },
		"at times": func(step int) int { return 20 + step%13/12*600 },
	} {
		t.Run(name, func(t *testing.T) {
			r := compare(t, sampled, 0.05, func(r *rig) {
				out := r.device(words)
				in, view := r.pinned(words)
				for step := range 100 {
					view[0], view[1] = uint32(rounds(step)), uint32(step)
					r.launch("told", words, out, in, 0)
					r.sync()
				}
			})
			assert.Greater(t, r.count(sim.Similar), 30)
		})
	}
}

func TestOnlyStretchesOfALongLaunchAreTimed(t *testing.T) {
	for _, c := range []struct {
		name, kernel string
		groups, k    int
	}{
		{"many workgroups", "even", 2000, 50},
		{"uneven workgroups", "ramp", 500, 400},
		{"few long-lived waves", "even", 11, 10000},
		{"few uneven waves", "ramp", 11, 20000},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := compare(t, sampled.shrunk(8), 0.04, func(r *rig) {
				n := c.groups * block
				r.launch(c.kernel, n, r.device(n), r.device(n), c.k)
			})
			d := r.last()
			require.Equal(t, sim.Stretches, d.Estimate.Method)
			assert.Less(t, d.Estimate.TimedInstructions, d.Counters[sim.Insts]/2)
		})
	}
}

// If these are not sampled by rounds, they take 20 to 55% too long.
func TestThePhasesOfWavesStillOverlapAfterAGap(t *testing.T) {
	for _, c := range []struct {
		name      string
		groups, k int
		mostTimed float64
	}{
		{"short waves", 600, 500, 0.5},
		{"long waves", 600, 3000, 0.5},
		{"one round", 50, 3000, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := sampled.shrunk(32)
			s.preset = "mi300x"
			d := compare(t, s, 0.06, func(r *rig) {
				n := c.groups * block
				r.launch("phases", n, r.device(32*n), r.device(32*n), c.k)
			}).last()
			require.Equal(t, sim.Stretches, d.Estimate.Method)
			assert.Less(t, float64(d.Estimate.TimedInstructions), c.mostTimed*float64(d.Counters[sim.Insts]))
		})
	}
}

// Sizes near this one are off by 1 to 5%. If the L2s are not warmed, they are off by over 16%.
func TestATableThatEveryXCDReadsIsInEachL2AfterAGap(t *testing.T) {
	s := sampled.shrunk(4)
	s.preset = "mi300x"
	r := compare(t, s, 0.06, func(r *rig) {
		const n, rows = 48 * block, 3000
		out, in := r.device(n), r.device(rows*block)
		r.launch("table", n, out, in, rows)
		r.launch("table", n, out, in, rows)
	})
	assert.Equal(t, 2, r.count(sim.Stretches))
}

func TestABriefLaunchThatFitsTheGPUIsTimedInFullOnceItsLengthIsKnown(t *testing.T) {
	r := sampled.shrunk(8).open(t)
	const n = 11 * block
	out, in := r.device(n), r.device(n)
	r.launch("even", n, out, in, 6000)
	require.Equal(t, sim.Stretches, r.last().Estimate.Method)
	r.launch("even", n, out, in, 6000)
	assert.Empty(t, r.last().Estimate.Method)
}

func TestKernelsThatShareTheGPUAreTimedInFull(t *testing.T) {
	r := compare(t, sampled, 1e-9, func(r *rig) {
		a, b, in, one, two := r.device(words), r.device(words), r.device(words), r.stream(), r.stream()
		for range 10 {
			r.launchOn(one, "even", words, a, in, 2000)
			r.launchOn(two, "even", words, b, in, 2000)
			r.sync()
		}
	})
	assert.Equal(t, 20, r.count(""))
}

func TestALaunchIsTimedFromTheMomentThatItIsDisturbed(t *testing.T) {
	const n = 16 * block
	for name, disturb := range map[string]func(r *rig, s *hip.Stream){
		"by another kernel": func(r *rig, _ *hip.Stream) { r.launchOn(r.spare, "even", n, r.spareOut, r.spareOut, 1000) },
		"by a preemption": func(r *rig, s *hip.Stream) {
			r.must(r.QueueDequeue(s))
			r.must(r.QueueRequeue(s))
		},
	} {
		for way, repeats := range map[string]int{"in a gap": 0, "while replayed": 4} {
			t.Run(name+" "+way, func(t *testing.T) {
				var results [][]uint32
				compare(t, sampled.shrunk(16), 0.05, func(r *rig) {
					out, in, s := r.device(n), r.device(n), r.stream()
					r.spare, r.spareOut = r.stream(), r.device(n)
					for i := range repeats + 1 {
						r.must(r.Memset(out, 0, 4*n))
						r.sync()
						r.launchOn(s, "even", n, out, in, 4000)
						if i == repeats {
							r.must(r.Sleep(50 * sim.Microsecond))
							disturb(r, s)
						}
						r.sync()
					}
					results = append(results, r.read(out, n))
				})
				assert.Equal(t, results[0], results[1])
			})
		}
	}
}

func TestAKernelThatWaitsForTheHostEndsWhenItIsTold(t *testing.T) {
	compare(t, sampled.shrunk(64), 1e-9, func(r *rig) {
		out := r.device(block)
		flag, view := r.pinned(block)
		for range 5 {
			view[0] = 0
			r.launch("wait_for_flag", block, out, flag, 1)
			r.must(r.Sleep(300 * sim.Microsecond))
			view[0] = 1
			r.sync()
		}
	})
}
