// Package traffic tests what whole kernels move through each level of memory.
package traffic

import (
	_ "embed"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata/traffic.cl
//go:embed testdata/traffic.hsaco
var code []byte

type rig struct {
	t      simtest.T
	rt     *hip.Runtime
	module *hip.Module
	last   sim.Dispatch
}

func newRig(t simtest.T, preset string, settings ...string) *rig {
	node := simtest.Node(t, machine.Options{}, preset, settings...)
	r := &rig{t: t, rt: simtest.Runtime(t, node, hip.Options{})}
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		if d, ok := record.(*sim.Dispatch); ok {
			r.last = *d
		}
	}))
	var err error
	r.module, err = r.rt.LoadModule(code)
	require.NoError(t, err)
	return r
}

func (r *rig) malloc(n sim.Bytes) hip.Ptr {
	p, err := r.rt.Malloc(n)
	require.NoError(r.t, err)
	return p
}

// run launches a kernel in workgroups of up to 256, waits for it, and returns its counters.
func (r *rig) run(name string, items sim.Bytes, args ...any) *sim.Counters {
	k, err := r.module.Kernel(name)
	require.NoError(r.t, err)
	block := min(int(items), 256)
	require.NoError(r.t, r.rt.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: int(items) / block}, Block: hip.Dim3{X: block}}, args...))
	require.NoError(r.t, r.rt.DeviceSynchronize())
	return &r.last.Counters
}

// The values are recordings of rocprofiler-compute's vcopy, which copies 2^20 doubles, in a launch after the first:
// ROCm/rocm-systems, projects/rocprofiler-compute/tests/workloads/vcopy, commit 1b1610f (MIT).
func TestCountersMatchAMDsRecordings(t *testing.T) {
	const n = 1 << 20
	for preset, recorded := range map[string]struct{ lookups, reads, writes, hits, misses, fetched float64 }{
		"mi100":  {524288, 131072, 131072, 47, 262415, 131341 * 64},
		"mi210":  {524288, 131072, 131072, 70029, 131082, 131087 * 64},
		"mi300x": {524288, 65536, 131072, 65536, 131323, 65758 * 128},
	} {
		r := newRig(t, preset, "runtime.cold_launches=true")
		to, from := r.malloc(8*n), r.malloc(8*n)
		r.run("copy", n, to, from, n)
		c := r.run("copy", n, to, from, n)
		assert.EqualValues(t, recorded.lookups, c[sim.L1Lookups], preset)
		assert.EqualValues(t, recorded.reads, c[sim.L1ReadMisses], preset)
		assert.EqualValues(t, recorded.writes, c[sim.L1WriteRequests], preset)
		assert.InDelta(t, recorded.hits, c[sim.L2Hits], 0.025*(recorded.hits+recorded.misses), preset)
		assert.InEpsilon(t, recorded.misses, c[sim.L2Misses], 0.01, preset)
		assert.InEpsilon(t, recorded.fetched, c[sim.FetchBytes], 0.01, preset)
	}
}

// LLVM's memory model for gfx942: an acquire drops only non-coherent lines, and those of local memory are never stale.
func TestASynchronizationLeavesL2WarmUnlessLaunchesAreCold(t *testing.T) {
	const n = 1 << 14
	for setting, fetched := range map[string]float64{"runtime.cold_launches=false": 0, "runtime.cold_launches=true": 8 * n} {
		r := newRig(t, "mi300x", setting)
		to, from := r.malloc(8*n), r.malloc(8*n)
		r.run("copy", n, to, from, n)
		assert.InDelta(t, fetched, r.run("copy", n, to, from, n)[sim.FetchBytes], 0.05*8*n, setting) // code and arguments are fetched too
	}
}

func TestWriteSizeIsTheSectorsWrittenWhateverTheShapeOfAWorkgroup(t *testing.T) {
	const size = 256 * sim.KiB
	r := newRig(t, "mi300x")
	matrix := r.malloc(size)
	for _, width := range []int{8, 16, 32} {
		assert.EqualValues(t, size, r.run("tiles", size/4, matrix, width)[sim.WriteBytes], width)
	}
}

func TestANontemporalStreamSparesWhatIsReused(t *testing.T) {
	const table, stream = 256 * sim.KiB, 2 * sim.MiB
	for _, preset := range []string{"mi210", "mi300x", "rx6900xt", "rx7900xtx"} {
		r := newRig(t, preset, "gpu.xcds=1", "gpu.shader_engines=1", "gpu.cus=4", "gpu.l2.size=384KiB", "gpu.l2.placement=even", "gpu.gl1.size=0", "runtime.cold_launches=true")
		tableAt, streamAt := r.malloc(table), r.malloc(stream)
		assert.Greater(t, r.run("reread", stream/4, tableAt, streamAt)[sim.FetchBytes], uint64(stream+4*table), preset)
		assert.InEpsilon(t, uint64(stream+table), r.run("reread_nontemporal", stream/4, tableAt, streamAt)[sim.FetchBytes], 0.02, preset)
	}
}

func TestAKernelMovesItsBytesOnceWhateverTheLineSizes(t *testing.T) {
	const size = 64 * sim.KiB
	rapid.Check(t, func(t *rapid.T) {
		settings := []string{"gpu.xcds=1", "gpu.shader_engines=1", "gpu.cus=2", "gpu.l2.size=512KiB", "gpu.l3.size=1MiB"}
		for _, cache := range []string{"l1", "scalar_cache", "instruction_cache", "gl1", "l2", "l3"} {
			settings = append(settings, fmt.Sprintf("gpu.%s.line=%d", cache, 1<<rapid.IntRange(5, 10).Draw(t, cache)))
		}
		r := newRig(t, rapid.SampledFrom([]string{"mi300x", "rx6900xt"}).Draw(t, "preset"), settings...)
		to, from, values := r.malloc(size), r.malloc(size), r.malloc(size)
		for _, c := range []sim.Counters{
			*r.run("copy", size/8, to, from, int(size/8)),
			*r.run("scalar_sum", 1, to, values, int(size/4)),
		} {
			const codeAndArguments = 6 * sim.KiB // in lines of up to 1 KiB
			for _, counter := range []sim.Counter{sim.FetchBytes, sim.DRAMReadBytes} {
				assert.GreaterOrEqual(t, c[counter], uint64(size))
				assert.LessOrEqual(t, c[counter], uint64(size+codeAndArguments))
			}
		}
	})
}
