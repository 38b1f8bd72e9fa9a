package scenarios_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/internal/tests/testenv"
	"github.com/gfxsim/gfxsim/machine"
)

// The microbenchmarks and the workloads have such a test in their own packages.
func TestScenariosRunOnEveryMachine(t *testing.T) {
	small := map[string]string{
		"scale":            "n=1000",
		"printf":           "launches=2",
		"kernel-hints":     "",
		"device-caps":      "items=64",
		"memory-growth":    "rounds=4 renew=2",
		"bus-bandwidth":    "max_size=64KiB factor=32",
		"staging":          "max_size=64KiB factor=8",
		"p2p-matrix":       "size=64KiB gpus=2",
		"peer-to-peer":     "size=64KiB links.pcie_peers=true",
		"overlap":          "n=4096 chunks=2 rounds=1 groups=4",
		"all-reduce":       "n=4096",
		"cu-mask":          "cus=2,4 groups=8 rounds=1",
		"cwsr":             "items=4 preemptions=2",
		"queue-priority":   "groups=8 cus=2",
		"time-slicing":     "quantum=100us requests=2 waves=2",
		"preemption-cost":  "vgprs=32 lds=0 waves=4",
		"page-fault":       "groups=1",
		"dispatch-latency": "groups=1 launches=2",
		"hang-reset":       "waves=1 gpu.cp.preempt_timeout=100us",
		"unified-memory":   "size=64KiB used_percent=50 passes=1",
		"oversubscription": "percents=1",
		"partitions":       "size=1MiB operations=triad,dot",
	}
	machines := machine.Presets()
	if !testenv.CI() {
		machines = []string{"r9-290x", "rx7900xtx"}
	}
	for _, name := range machines {
		c, err := machine.Load(name)
		assert.NoError(t, err)
		for scenario, settings := range small {
			s, err := tryStudy(t, scenario, name, strings.Fields(settings)...)
			needsCWSR := scenario == "cwsr" || scenario == "time-slicing" || scenario == "preemption-cost"
			if needsCWSR && c.GPU.Target.Major() == 7 {
				assert.ErrorContains(t, err, "CWSR", "%s on %s", scenario, name)
			} else if assert.NoError(t, err, "%s on %s", scenario, name) {
				assert.NotEmpty(t, s.rows("results.csv"), "%s on %s", scenario, name)
			}
		}
	}
}
