package scenarios_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFaultsMoveOnlyWhatIsUsedButCostMoreForEachByte(t *testing.T) {
	times := func(used string) (copied, demanded float64) {
		total := runStudy(t, "unified-memory", "mi210", "size=4MiB", "passes=1", "strategies=copy,demand", "paging.granularity=256KiB", used).numbers("results.csv", "total_ns")
		return total[0], total[1]
	}
	copied, demanded := times("used_percent=5")
	assert.Less(t, demanded, copied)
	copied, demanded = times("used_percent=100")
	assert.Greater(t, demanded, copied)
}

func TestAScenarioSeesOnePartitionAsAGPU(t *testing.T) {
	rows, _ := runSource(t, `result(gpus = machine.get("gpus"), xcds = machine.get("gpu.xcds"), mode = machine.get("gpu.partition"))`, "mi300a", "gpu.partition=tpx")
	assert.Equal(t, []csvRow{{"gpus": "3", "xcds": "2", "mode": "tpx"}}, rows)
}

// With memory this slow it is the only limit: a device gets the bandwidth of its domain, which it shares with the others there.
func TestPartitionsShareTheBandwidthOfTheirDomain(t *testing.T) {
	const whole = 40 // GB/s
	for _, c := range []struct {
		domains, busy string
		want          float64
	}{
		{"nps1", "1", whole}, {"nps1", "4", whole},
		{"nps2", "1", whole / 2}, {"nps2", "2", whole / 2}, {"nps2", "4", whole},
	} {
		s := runStudy(t, "partitions", "mi300x", "size=16MiB", "operations=dot", "busy="+c.busy, "gpu.partition=cpx", "gpu.memory_partition="+c.domains,
			"gpu.xcds=4", "gpu.cus=4", "gpu.l3.size=0", "gpu.dram.channels=8", "gpu.dram.bandwidth=40GB/s", "gpu.dram.efficiency=1")
		assert.InEpsilon(t, c.want, s.numbers("results.csv", "gbps")[0], 0.15, "%+v", c)
	}
}
