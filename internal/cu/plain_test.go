package cu_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/ext"
	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/gfx/probe"
	"github.com/gfxsim/gfxsim/internal/gfx/shader"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios/workloads"
	"github.com/gfxsim/gfxsim/sim"
)

// An order with no sense to it, not even transitive, must still not let the host show.
func init() {
	ext.Register("erratic", "", erratic{})
}

type erratic struct{}

func (erratic) Before(a, b *ext.Wave) bool {
	return a.Arrival != b.Arrival && (a.Arrival*7+b.Issued*3+a.Accesses+b.Workgroup+uint64(a.LastIssue/4))%5 < 2
}

// contended has workloads of sizes at which the waves of a small GPU compete for their SIMDs.
var contended = map[string]workloads.Values{
	"matmul":    {"size": 130},
	"nbody":     {"size": 100},
	"spmv":      {"size": 3000, "nonzeros": 3},
	"reduce":    {"size": 40000},
	"histogram": {"size": 20000, "bins": 64},
	"stencil":   {"size": 100, "steps": 1},
}

// smallGPU has two clusters, so that two threads have one each.
var smallGPU = []string{"gpu.xcds=1", "gpu.shader_engines=2", "gpu.arrays=1", "gpu.cus=4", "gpu.sharing=2", "gpu.simds=2"}

func runContended(t *testing.T, preset string, o machine.Options, settings ...string) *rig {
	r := newRig(t, preset, o, slices.Concat(smallGPU, settings)...)
	for _, w := range workloads.All() {
		if values, ok := contended[w.Name]; ok {
			_, err := w.Run(r.Runtime, maps.Clone(values)) // which checks the result
			require.NoError(t, err, w.Name)
		}
	}
	require.GreaterOrEqual(t, len(r.dispatches), len(contended))
	return r
}

// total sums the counters of all dispatches.
func (r *rig) total() (sum sim.Counters) {
	for _, d := range r.dispatches {
		sum.Add(&d.Counters)
	}
	return sum
}

func TestEveryWaveOrderGivesOneResultHoweverTheHostRunsIt(t *testing.T) {
	for _, preset := range []string{"mi300x", "rx7900xtx"} {
		outcomes := map[uint64]bool{}
		for _, name := range []string{"oldest", "round-robin", "greedy", "erratic"} {
			setting := "gpu.wave_scheduler=" + name
			want := runContended(t, preset, machine.Options{Plain: true}, setting)
			for _, o := range []machine.Options{{}, {Window: 13}, {Threads: 2, Eager: true}} {
				got := runContended(t, preset, o, setting)
				require.Equal(t, want.dispatches, got.dispatches, "%s on %s with %+v", name, preset, o)
			}
			outcomes[want.total()[sim.WaveCycles]] = true
		}
		assert.Len(t, outcomes, 4, "each order takes its own time on %s", preset)
	}
}

// The fast path passes over series of instructions and repeated fetches. Here kernels follow and overlap each other in a small instruction cache.
func TestShortCutsInIssueAndFetchChangeNothingOnRandomMachines(t *testing.T) {
	dice := rand.New(rand.NewPCG(3, 4))
	kernels := []string{"fma_chain", "sqrt_chain"}
	for range 40 {
		preset := []string{"mi300x", "rx6900xt"}[dice.IntN(2)]
		settings := slices.Concat(smallGPU, []string{
			fmt.Sprint("gpu.instruction_cache.size=", 256<<dice.IntN(6)), fmt.Sprint("gpu.instruction_cache.ways=", 1<<dice.IntN(2)),
			fmt.Sprint("gpu.instruction_prefetch=", dice.IntN(4)), fmt.Sprint("gpu.issue_period=", 1<<dice.IntN(3)),
			fmt.Sprint("gpu.alu.plain=", 1+dice.IntN(6)), fmt.Sprint("gpu.alu.transcendental=", 1+dice.IntN(20)),
			fmt.Sprint("gpu.alu.slow_scalar=", 1+dice.IntN(12)), fmt.Sprint("gpu.alu.dependent=", dice.IntN(8)),
		})
		seed := dice.Uint64()
		run := func(o machine.Options) []sim.Dispatch {
			r, dice := newRig(t, preset, o, settings...).load("timing"), rand.New(rand.NewPCG(seed, 0))
			out := r.malloc(sim.MiB)
			for range 2 {
				stream, err := r.StreamCreate(hip.StreamOptions{})
				require.NoError(t, err)
				for range 4 {
					k, err := r.module.Kernel(kernels[dice.IntN(len(kernels))])
					require.NoError(t, err)
					config := hip.LaunchConfig{Grid: hip.Dim3{X: 1 + dice.IntN(24)}, Block: hip.Dim3{X: 64}, Stream: stream}
					require.NoError(t, r.Launch(k, config, out, 1+dice.IntN(8)))
				}
			}
			require.NoError(t, r.DeviceSynchronize())
			return r.dispatches
		}
		require.Equal(t, run(machine.Options{Plain: true}), run(machine.Options{}), "%s %v", preset, settings)
	}
}

func TestHooksSeeEveryInstructionAndAccessAndChangeNothing(t *testing.T) {
	for _, functional := range []bool{false, true} {
		var seen sim.Counters
		var cycle sim.Cycles
		hooks := &probe.Hooks{
			Instruction: func(s *probe.Site) {
				seen[sim.Insts]++
				if s.Wave.PC != s.Op || s.Cycle < cycle || s.Timed == functional {
					t.Fatalf("%+v is out of order, or its wave is not up to date", s)
				}
				cycle = s.Cycle
			},
			Memory: func(s *probe.Site, a *shader.Access) {
				switch {
				case s.Op.Kind == shader.SMEM:
					seen[sim.InstsSMEM]++
				case a.Kind == shader.Load:
					seen[sim.InstsVMEMRead]++
				case a.Kind == shader.Store || a.Kind == shader.Atomic:
					seen[sim.InstsVMEMWrite]++
				}
			},
			LDS: func(*probe.Site, *shader.LDSAccess) { seen[sim.InstsLDS]++ },
		}
		want := runContended(t, "mi300x", machine.Options{Functional: functional})
		got := runContended(t, "mi300x", machine.Options{Functional: functional, Hooks: hooks})
		if !functional { // whose clock is nominal, and follows the order of the turns
			assert.Equal(t, want.dispatches, got.dispatches)
		}
		assert.Equal(t, want.total()[sim.Insts], got.total()[sim.Insts])
		counted := want.total()
		for _, c := range []sim.Counter{sim.Insts, sim.InstsSMEM, sim.InstsVMEMRead, sim.InstsVMEMWrite, sim.InstsLDS} {
			assert.NotZero(t, seen[c], c.Info().Name)
			assert.Equal(t, counted[c], seen[c], c.Info().Name)
		}
	}
}
