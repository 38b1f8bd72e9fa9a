package bottlenecks

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/scenarios"
)

func kernelTime(t *testing.T, dir string) float64 {
	return rows(t, dir, "kernel_analysis.csv")[0].number("TotalDurationNs")
}

// Each relief must be of the key that the finding names.
func TestTheTopFindingNamesTheBottleneckAndItsReliefHelps(t *testing.T) {
	const leastGain = 1.1
	for _, c := range []struct{ command, cause, words, relief string }{
		{"mi210 roots groups=208 n=1024", "vector-alu", "the vector ALUs", "gpu.alu.transcendental=8"},
		{"rx7900xtx divergent groups=192 n=2048", "vector-alu", "only 4 lanes active", "gpu.alu.transcendental=2"},
		{"mi300x products groups=1216 n=128", "matrix", "the matrix units", "gpu.matrix.f16=2"},
		{"mi210 columns groups=208 n=64", "bank-conflicts", "LDS bank conflicts", "gpu.lds.banks=64"},
		{"mi210 rows groups=416 n=32", "uncoalesced", "64 cache lines where 4 would", "gpu.cus=208"},
		{"mi300x scatter groups=304 n=32", "uncoalesced", "queues of misses", "gpu.l1.misses=1024"},
		{"mi210 stream groups=2048 size=8MiB gpu.l1.misses=16", "miss-queue", "lines in flight", "gpu.l1.misses=64"},
		{"rx7900xtx reread groups=416 n=32", "l2", "L2's channels", "gpu.l2.channels=48"},
		{"mi300x vecadd size=8388608", "l3", "L3's channels", "gpu.l3.channels=256"},
		{"mi210 stream groups=4096 size=16MiB", "dram", "device memory", "gpu.dram.bandwidth=3300GB/s"},
		{"mi210 stream groups=2048 size=8MiB gpu.fabric_bandwidth=400GB/s", "fabric", "from memory to L2", "gpu.fabric_bandwidth=800GB/s"},
		{"mi300x stream groups=512 size=2MiB home=host", "pcie", "PCIe", "links.pcie.bandwidth=128GB/s"},
		{"mi300x stream groups=512 size=2MiB home=peer gpus=4", "xgmi", "xGMI", "links.xgmi.bandwidth=128GB/s"},
		{"mi210 pages groups=416 n=8 size=64MiB gpu.tlb.page=4KiB", "tlb", "page walkers", "gpu.tlb.walkers=128"},
		{"mi210 count groups=416", "atomics", "the same addresses", "gpu.atomic_cycles=2"},
		{"mi300x count groups=104", "atomics", "the same addresses", "gpu.memory_atomic=1ns"},
		{"mi300x publish groups=608", "fences", "fences", "gpu.flush_cycles=290"},
		{"mi210 chase n=200 block=64 size=1MiB", "small-grid", "loads from device memory", "gpu.dram.latency=20ns"},
		{"mi210 hoard groups=416 n=32 block=64", "occupancy", "3% occupancy by LDS", "gpu.lds.size=128KiB"},
		{"mi210 sprawl n=4 block=64", "code-size", "instruction cache", "gpu.instruction_cache.size=128KiB"},
		{"mi300x nothing groups=30000 block=64", "dispatch", "its workgroups are so short", "gpu.cp.workgroup_cycles=3"},
		{"mi300x nothing launches=20", "launch", "too short for its launch", "gpu.cp.dispatch_latency=200ns"},
	} {
		t.Run(c.command, func(t *testing.T) {
			dir := run(t, c.command, nil)
			found := rows(t, dir, "findings.csv")
			require.NotEmpty(t, found)
			top := found[0]
			assert.LessOrEqual(t, len(found), 3)
			assert.Equal(t, c.cause, top["Cause"])
			assert.Contains(t, top["Finding"], c.words)
			assert.Equal(t, top["Finding"], rows(t, dir, "kernel_analysis.csv")[0]["Finding"])
			assert.Equal(t, markedLine(t, strings.Fields(c.command)[1]), top["Line"])
			assert.True(t, top["Machine_Key"] != "" && strings.HasPrefix(c.relief, top["Machine_Key"]), "it names %s", top["Machine_Key"])

			relieved := run(t, c.command+" "+c.relief, func(o *scenarios.Options) { o.Profile = false })
			gain := kernelTime(t, dir) / kernelTime(t, relieved)
			t.Logf("%.2f times as fast; it was %s", gain, top["Finding"])
			assert.Greater(t, gain, leastGain)
		})
	}
}

// L3 is the busiest resource here, but twice its channels gain only 1%.
func TestAResourceThatIsMostlyIdleIsNotCalledTheBound(t *testing.T) {
	assert.Equal(t, "memory-latency", rows(t, run(t, "mi300x vecadd", nil), "findings.csv")[0]["Cause"])
}

// A first launch finds nothing in the instruction caches. Launches after it do.
func TestAFirstLaunchIsCalledCold(t *testing.T) {
	const longCodeThatFits = "mi300x sprawl n=1 block=64 gpu.instruction_cache.size=128KiB"
	assert.Equal(t, "cold", rows(t, run(t, longCodeThatFits, nil), "findings.csv")[0]["Cause"])
	for _, f := range rows(t, run(t, longCodeThatFits+" launches=50", nil), "findings.csv") {
		assert.NotEqual(t, "cold", f["Cause"])
	}
}

func TestFindingsNeedNoProfileAndAProfileChangesNoCounter(t *testing.T) {
	for _, command := range []string{"mi210 rows groups=208 n=16", "rx7900xtx spmv size=2000"} {
		with, without := run(t, command, nil), run(t, command, func(o *scenarios.Options) { o.Profile = false })
		assert.Equal(t, rows(t, with, "counter_collection.csv"), rows(t, without, "counter_collection.csv"))
		assert.Equal(t, rows(t, with, "findings.csv")[0]["Cause"], rows(t, without, "findings.csv")[0]["Cause"])
	}
}
