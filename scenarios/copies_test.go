package scenarios_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// byCall groups the transfers that are not the CPU's by the call that made them.
func byCall(transfers []csvRow) (calls [][]csvRow) {
	for i, row := range transfers {
		if i == 0 || row["Correlation_Id"] != transfers[i-1]["Correlation_Id"] {
			calls = append(calls, nil)
		}
		if row["Engine"] != "cpu" {
			calls[len(calls)-1] = append(calls[len(calls)-1], row)
		}
	}
	return calls
}

func TestTransfersShowTheLegacyPipeline(t *testing.T) {
	_, transfers := runSource(t, `
device = hip.malloc("2MiB")
hip.memcpy(device, array.zeros("u8", 200 << 10))
hip.staging("by-size")
for n in [65335, 65336, 1048577]:
    hip.memcpy(device, array.zeros("u8", n))
`, "mi50", "runtime.profile=hcc-2016")
	var got []string
	for _, row := range transfers {
		if row["Engine"] != "cpu" || row["Path"] == "cpu" {
			got = append(got, row["Path"]+" "+row["Bytes"]+" "+strings.TrimPrefix(row["Buffer"], "-1"))
		}
	}
	assert.Equal(t, []string{"staged 65536 0", "staged 65536 1", "staged 65536 0", "staged 8192 1",
		"cpu 65335 ", "staged 65336 0", "pinned-in-place 1048577 "}, got)
}

func TestPeerToPeerScenario(t *testing.T) {
	for params, want := range map[string]struct {
		path, engine string
		dmas         int
	}{
		"":                      {"direct", "GPU[0]", 1},
		"memcpy_with_peer=true": {"staged", "GPU[0]", 128},
		"memcpy_with_peer=true mirror_peers=true peer_device=2": {"direct", "GPU[2]", 1},
	} {
		results, transfers := runTables(t, "peer-to-peer", "mi50", "runtime.profile=hcc-2016", "tests=5 "+params)
		require.Len(t, results, 2)
		copied := byCall(transfers)[0]
		require.Len(t, copied, want.dmas, params)
		assert.Equal(t, want.path, copied[want.dmas-1]["Path"], params)
		assert.Contains(t, copied[0]["Engine"], want.engine, params)
		assert.Equal(t, want.path == "direct", results[0]["host_bytes"] == "0", params)
	}
	results, _ := runTables(t, "peer-to-peer", "mi50", "", "tests=2 memcpy_with_peer=true size=2MiB")
	assert.Equal(t, "direct", results[0]["path"], "rocm-6 needs no enabling")
}

func TestBusBandwidthScenario(t *testing.T) {
	results, _ := runTables(t, "bus-bandwidth", "mi100", "", "max_size=16MiB factor=512")
	require.Len(t, results, 2*3*3)
	// hipBusBandwidth's medians on an MI100, from microsoft/superbenchmark (tests/data/rocm_memory_*_bw.log).
	for i, us := range []float64{24.5, 25.8, 694.6, 22.9, 24.5, 634.1} {
		assert.InEpsilon(t, us*1000, results[i].number("time_ns"), 0.08, results[i])
	}
	// With both directions at once, each packet shares its way with a request to read and an acknowledgement.
	const packet, request, reply = 128 + 24, 24, 4
	assert.InEpsilon(t, 2.0*packet/(packet+request+reply), results[8].number("gbps")/results[2].number("gbps"), 0.02)
	assert.Less(t, results[11].number("gbps"), results[2].number("gbps"), "pinning in place costs")
}

func TestStagingScenario(t *testing.T) {
	// With one buffer and a free pin but for its system call, the CPU's copy must equal that call: 10 us at 10 GB/s.
	results, _ := runTables(t, "staging", "mi50",
		"links.large_bar=false host.memcpy=10GB/s host.pin=10us host.pin_page=0 host.unpin=0 host.unpin_page=0", "max_size=1MiB")
	crossovers := slices.DeleteFunc(results, func(r csvRow) bool { return r["row"] != "crossover" })
	require.Len(t, crossovers, 2)
	for _, row := range crossovers {
		assert.Equal(t, "pin", row["fastest"])
		assert.InEpsilon(t, 100_000, row.number("size"), 0.03)
	}
}

func TestP2PMatrixScenario(t *testing.T) {
	results, _ := runTables(t, "p2p-matrix", "mi250x", "gpus=3", "size=8MiB")
	require.Len(t, results, 6)
	// osu_bw between the dies of MI250s with SDMA, from ROCm/rocm-blogs (gpu-aware-mpi).
	for i, want := range []struct{ width, gbps float64 }{{4, 49.4}, {1, 41.9}} {
		assert.Equal(t, want.width, results[i].number("width"))
		assert.InEpsilon(t, want.gbps, results[i].number("gbps"), 0.08)
		assert.InEpsilon(t, 2*want.gbps, results[i].number("bidir_gbps"), 0.12)
	}
	results, _ = runTables(t, "p2p-matrix", "rx7900xtx", "gpus=2", "size=8MiB")
	assert.Equal(t, "staged", results[0]["path"])
	assert.Less(t, results[0].number("gbps"), 16.0, "two hops in series, each at most 32 GB/s")
}

func TestOverlapScenario(t *testing.T) {
	speedup := func(memory string) float64 {
		results, _ := runTables(t, "overlap", "mi210", "", "streams=1,4 n=65536 memory="+memory)
		return results[1].number("speedup")
	}
	pinned := speedup("pinned")
	assert.Greater(t, pinned, 1.7)
	assert.Less(t, speedup("pageable"), 1.2)
}

func TestAllReduceScenario(t *testing.T) {
	results, transfers := runTables(t, "all-reduce", "mi210", "", "n=100003")
	assert.Equal(t, "8", results[0]["gpus"])
	sent := 0.0
	for _, row := range transfers {
		if row["Path"] == "blit" {
			sent += row.number("Bytes")
		}
	}
	assert.EqualValues(t, 2*7*4*100003, sent)
}

func TestKernelsReachHostAndPeerMemoryOverTheLinks(t *testing.T) {
	results, _ := runSource(t, `
n = 1 << 18
advance = hip.module("gfxsim:kernels/copies.hsaco").kernel("advance")
values = array.arange("u32", n)
def run(name, x):
    hip.memcpy(x, values)
    start = hip.event().record()
    hip.launch(advance, items = n, block = 256, args = [x, n, 1])
    stop = hip.event().record()
    check_equal(hip.download(x, "u32"), values + 1)
    result(memory = name, gbps = 4 * n / hip.elapsed(start, stop))
hip.set_device(1)
remote = hip.malloc(4 * n)
hip.set_device(0)
hip.enable_peer_access(1)
run("local", hip.malloc(4 * n))
run("peer", remote)
run("pinned", hip.host_malloc(4 * n))
run("managed", hip.malloc_managed(4 * n))
run("registered", hip.host_register(values.copy()))
hip.disable_peer_access(1)
hip.launch(advance, grid = 1, block = 64, args = [remote, 1, 1])
check_equal(hip.attempt(hip.synchronize).code, "hipErrorIllegalAddress")
`, "mi100", "gpus=2 links.pcie.bandwidth=4GB/s links.xgmi.bandwidth=10GB/s")
	assert.Greater(t, results[0].number("gbps"), 30.0)
	for i, link := range []float64{10, 4, 4, 4} { // each byte crosses once each way, in packets of a line
		assert.InDelta(t, 0.6*link, results[i+1].number("gbps"), 0.3*link, results[i+1])
	}
}

func TestCopyBindings(t *testing.T) {
	_, transfers := runSource(t, `
image = hip.malloc_pitch(3, 2, depth = 2, element = 4)
check_equal([image.pitch, image.row_elements, image.pointer.nbytes], [256, 64, 1024])
hip.memset_async(image.pointer, 1)
hip.memcpy_3d(image.pointer, image.pitch, array.arange("u32", 12), 12, 12, 2, depth = 2)
column = array.zeros("u32", 8)
hip.memcpy_2d_async(column, 8, image.pointer + 8, image.pitch, 8, 4, stream = hip.stream())
check_equal(column, [2, 0x01010101, 5, 0x01010101, 8, 0x01010101, 11, 0x01010101])
hip.copy_ext(image.pointer, image.pointer + 512, 12, force_host = True)
check_equal(hip.download(image.pointer + 512, "u32", 3), [0, 1, 2])
check_equal(hip.attempt(lambda: hip.staging("fast")).code, "hipErrorInvalidValue")
`, "mi210", "")
	assert.Len(t, byCall(transfers)[2], 2, "two hops through the host")
}

func TestAResetRecoversFromAFaultAheadOfACopy(t *testing.T) {
	for _, profile := range []string{"rocm-6", "hcc-2016"} {
		runSource(t, `
advance = hip.module("gfxsim:kernels/copies.hsaco").kernel("advance")
received = array.full("u8", 2 << 20, 7)
x = hip.malloc(len(received))
hip.launch(advance, grid = 1, block = 64, args = [hip.malloc(4), 1, 100000])
hip.launch(advance, grid = 1, block = 64, args = [None, 1, 1])
check_equal(hip.attempt(lambda: hip.memcpy(received, x)).code, "hipErrorIllegalAddress")
hip.reset()
check_equal(hip.download(hip.upload(received), "u8"), array.full("u8", 2 << 20, 7))
result(done = True)
`, "mi210", "runtime.profile="+profile)
	}
}
