package cu_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

func TestTheRealTimeCounterHasItsGenerationsRate(t *testing.T) {
	for _, c := range []struct {
		preset   string
		settings []string
		rate     float64
	}{
		{"mi25", nil, 27e6}, {"mi100", nil, 25e6}, {"mi210", nil, 25e6}, {"mi300x", nil, 100e6}, {"rx7900xtx", nil, 100e6},
		{"mi210", []string{"gpu.realtime_clock=40MHz"}, 40e6},
	} {
		r := newRig(t, c.preset, timed, c.settings...).load("system")
		assert.InEpsilon(t, c.rate, float64(r.gpu.Clock)/r.perRound("wait_ticks", shape{groups: 1, items: 1}, 2000), 0.01, c.preset)
	}
}

// The expectations are the tables of ROCm's page "Hardware atomics operation support".
func TestAtomicsAreLostWhereHardwareLosesThem(t *testing.T) {
	type allocator func(r *rig) (hip.Ptr, error)
	var (
		device      allocator = func(r *rig) (hip.Ptr, error) { return r.Malloc(4) }
		fineDevice  allocator = func(r *rig) (hip.Ptr, error) { return r.MallocFineGrained(4) }
		pinned      allocator = func(r *rig) (hip.Ptr, error) { return r.HostMalloc(4, 0) }
		nonCoherent allocator = func(r *rig) (hip.Ptr, error) { return r.HostMalloc(4, hip.HostNonCoherent) }
		managed     allocator = func(r *rig) (hip.Ptr, error) { return r.MallocManaged(4) }
		advised     allocator = func(r *rig) (hip.Ptr, error) {
			p, err := r.MallocManaged(4)
			require.NoError(t, err)
			return p, r.MemAdvise(p, 1, hip.SetCoarseGrain, hip.HostDevice)
		}
	)
	for i, c := range []struct {
		preset, kernel string
		memory         allocator
		lost           bool
	}{
		{"mi210", "add_float", device, false},
		{"mi210", "add_float", fineDevice, true},
		{"mi210", "add_float", pinned, true},
		{"mi210", "add_float", nonCoherent, false},
		{"mi210", "add_float", advised, false},
		{"mi210", "add", managed, false},
		{"mi210", "or", managed, true},
		{"mi210", "or", fineDevice, false},
		{"mi250x", "or", managed, false},
		{"mi250x", "add_float", managed, true},
		{"mi300x", "or", pinned, false},
		{"mi300x", "add_float", pinned, false},
		{"rx6900xt", "or", pinned, true},
		{"rx7900xtx", "add_float", fineDevice, true},
	} {
		for _, o := range []machine.Options{timed, {Functional: true}} {
			for lanes := 1; lanes <= 2; lanes++ { // a second lane works on device memory, and is never lost
				r := newRig(t, c.preset, o, "gpus=1").load("system")
				word, err := c.memory(r)
				require.NoError(t, err)
				one := math.Float32bits(1)
				other, old := r.malloc(4), r.malloc(8)
				for range 2 {
					r.cycles(c.kernel, shape{groups: 1, items: lanes}, word, other, one, old)
				}
				assert.Equal(t, c.lost, r.word(word) == 0, "case %d", i)
				assert.Equal(t, c.lost, r.word(old) == 0, "case %d returns 0", i)
				assert.Equal(t, lanes == 2, r.word(other) != 0, "case %d", i)
				warned := 0
				for _, w := range r.warnings {
					if w.Kind == sim.WarnProgram {
						warned++
						assert.Contains(t, w.Text, c.kernel)
					}
				}
				assert.Equal(t, c.lost, warned == 1, "case %d", i)
			}
		}
	}
}

func (r *rig) word(p hip.Ptr) uint32 {
	words, err := hip.FromDevice[uint32](r.Runtime, p, 1)
	require.NoError(r.t, err)
	return words[0]
}
