package micro

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
)

// small shrinks a machine, so that any benchmark is quick on it.
const small = "gpu.xcds=1 gpu.shader_engines=1 gpu.cus=4 gpu.l2.size=256KiB gpu.l3.size=0 gpu.clock=1GHz gpu.dram.refresh=0 "

func measure(t *testing.T, preset, set, benchmark, params string) Result {
	t.Helper()
	rt, err := hip.Open(preset, strings.Fields(small+set)...)
	require.NoError(t, err)
	defer rt.Close()
	b, err := Find(benchmark)
	require.NoError(t, err)
	values := map[string]string{}
	for pair := range strings.FieldsSeq(params) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	result, err := b.Run(rt, values)
	require.NoError(t, err, "%s %s on %s", benchmark, params, preset)
	return result
}

func TestEachBenchmarkFindsTheLimitThatItProbes(t *testing.T) {
	const slowDRAM = "gpu.dram.bandwidth=20GB/s gpu.dram.efficiency=0.5 gpu.dram.write_speed=1 gpu.dram.turnaround=0 gpu.dram.channels=2"
	for _, c := range []struct {
		benchmark, params, set string
		unit                   Unit
		want                   float64
	}{
		{"pointer-chase", "working_set=4KiB", "gpu.l1.latency=300", Cycles, 300 + 8},
		{"pointer-chase", "working_set=64KiB", "gpu.l1.latency=300 gpu.l2.latency=500", Cycles, 800 + 8},
		{"pointer-chase", "working_set=1KiB path=scalar", "gpu.scalar_cache.latency=300", Cycles, 300 + 8},
		{"pointer-chase", "working_set=1KiB path=lds", "gpu.lds.latency=300", Cycles, 300 + 8},
		{"cold-walk", "steps=1000", "gpu.l2.line=64 gpu.dram.latency=20us", Milliseconds, 20.3},
		{"stream", "operation=triad", slowDRAM, GBps, 10},
		{"stream", "operation=write working_set=32KiB grid=wrapped block=64", "gpu.cp.wave_cycles=64", BytesPerCycle, 64 * 8 / 64},
		{"dot-product", "block=64", slowDRAM, GBps, 10},
		{"chunked-read", "working_set=16MiB", slowDRAM, GBps, 10},
		{"shared-read", "working_set=8KiB", "gpu.l1.width=16", BytesPerCycle, 4 * 16},
		{"strides", "stride=4", "", BytesPerCycle, 4}, // a lane a cycle
		{"strides", "stride=8 element=double", "", BytesPerCycle, 8},
		{"strides", "stride=9 element=double", "", BytesPerCycle, 32},
		{"peak", "type=double", "gpu.alu.mul64=16", GFLOPs, 4 * 4 * 64 * 2 / 16},
		{"peak", "type=half8", "", GFLOPs, 4 * 4 * 64 * 2 * 2 / 4}, // two to an instruction
		{"peak", "type=int4", "gpu.alu.mul32=60 gpu.alu.int64=60", GFLOPs, 4 * 4 * 64 * 2 / 64},
		{"global-read", "type=float4", slowDRAM + " gpu.dram.size=4GiB", GBps, 10},
		{"roofline", "chain=2", slowDRAM, GBps, 10},
		{"roofline", "chain=1000", "", GBps, 4 * 4 * 64 * 2 * 8 / 4 / 1000.0}, // two pairs to an instruction
		{"lone-launch", "elements=131072 launch=2", slowDRAM, Microseconds, 2 * 8 * 131072 / 10e3},
		{"small-kernels", "working_set=1GiB block=16", "gpu.cp.workgroup_cycles=100", Milliseconds, 100 * (1 << 30) / 16 / 16 / 1e6},
		{"launch", "", "runtime.launch=50us", Microseconds, 50},
		{"launch", "method=graph", "runtime.graph_node=50us", Microseconds, 50},
		{"copy", "size=1MiB ways=2 clock=engine", "gpu.sdma.bandwidth=1GB/s runtime.copy.submit=500us", GBps, 2},
		{"copy", "size=1MiB clock=period", "gpu.sdma.bandwidth=1GB/s runtime.copy.submit=500us", GBps, 1},
		{"copy", "size=1MiB memory=pageable clock=call", "host.memcpy=100MB/s", GBps, 0.1},
		{"copy", "size=8MiB clock=queue", "gpu.sdma.bandwidth=1GB/s", GBps, 1},
		{"launch", "method=between-events groups=65536", "gpu.cp.workgroup_cycles=100", Cycles, 100 * 65536},
		{"random-atomics", "elements=1 groups=8", "gpu.memory_atomic=100ns", Updates, 1 / 100e-9},
		{"one-counter", "passes=100 groups=64 block=128", "gpu.memory_atomic=100ns", Nanoseconds, 100 * 64 * 2 * 100}, // two waves a group
		{"copy", "size=1KiB clock=queue", "runtime.copy.sdma=off runtime.copy.blit_residual=500us", Microseconds, 500},
		{"instruction", "name=v_sqrt_f32 block=64", "gpu.alu.transcendental=40", Cycles, 40},
		{"instruction", "name=v_mul_lo_u32 block=64 copies=1000", "gpu.alu.mul32=100", Cycles, 1000 * 100},
		{"instruction", "name=untaken_branch block=64", "gpu.alu.untaken_branch=12", Cycles, 12},
		{"instruction", "name=barrier block=128", "gpu.barrier.latency=200", Cycles, 200},
		{"instruction", "name=ds_read_b32 block=64 stride=32", "", Cycles, 64}, // every lane is in one bank
		{"instruction", "name=ds_read_b64 block=64 stride=2 chains=1", "gpu.lds.latency=400", Cycles, 400 + 8},
		{"loop", "body=fma_double steps=100000", "gpu.alu.mul64=400", Cycles, 100000 * 400},
		{"counter", "name=tcp_tcc_write_req elements=4096", "", Count, 4096 * 8 / 64},
		{"kernel-copy", "size=1MiB to=1 back=64KiB", "gpus=2 links.xgmi.bandwidth=1GB/s links.xgmi.header=64", GBps, 0.5},
		{"kernel-copy", "size=1KiB groups=10", "gpu.flush_cycles=10000", Cycles, 10 * 10000},
	} {
		assert.InEpsilon(t, c.want, measure(t, "mi210", c.set, c.benchmark, c.params).In(c.unit), 0.08, "%+v", c)
	}
}

func TestWGPModeJoinsAPairsLDSAndSlowsItsBarrier(t *testing.T) {
	const set, banks = "gpu.barrier.latency=100 gpu.barrier.wgp_latency=200", 32
	in := func(u Unit, params string) float64 { return measure(t, "rx9070xt", set, "instruction", params).In(u) }
	assert.InEpsilon(t, 4*banks, in(BytesPerCycle, "name=ds_read_b32 groups=0 block=256 mode=cu"), 0.02)
	assert.InEpsilon(t, 4*banks/2, in(BytesPerCycle, "name=ds_read_b32 groups=0 block=256"), 0.02)
	assert.InEpsilon(t, 100, in(Cycles, "name=barrier block=64 mode=cu"), 0.03)
	assert.InEpsilon(t, 100+200, in(Cycles, "name=barrier block=64"), 0.03)
}

func TestTheKernelsRunOnEveryMachine(t *testing.T) {
	for _, preset := range machine.Presets() {
		chase := func(size string) Result { return measure(t, preset, "", "pointer-chase", "working_set="+size) }
		assert.Less(t, chase("1KiB").Time, chase("2MiB").Time/2, preset)
		stride := func(n string) Result { return measure(t, preset, "", "strides", "stride="+n) }
		assert.Less(t, stride("1").Time, stride("8").Time/4, preset)
	}
}
