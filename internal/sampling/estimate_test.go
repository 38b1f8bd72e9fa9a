package sampling_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/sim"
)

// compare runs a program timed and sampled. The totals must agree to within a share, and within the stated bound.
func compare(t *testing.T, s setup, within float64, program func(r *rig)) *rig {
	t.Helper()
	truth, r := timing.open(t), s.open(t)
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
