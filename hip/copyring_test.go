package hip

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/sim"
)

// GPU 0 is in an xGMI hive of three, and reaches the fourth GPU over PCIe.
func TestEngineAssignment(t *testing.T) {
	r, err := Open("mi210", "gpus=4", "links.hive=3", "links.topology=mesh", "gpu.sdma.engines=2", "gpu.sdma.xgmi_engines=2", "gpu.sdma.upload_engine=0")
	require.NoError(t, err)
	defer r.Close()
	gpu := sim.GPUAgent
	for _, c := range []struct {
		from, to sim.Agent
		engine   int
	}{{sim.Host, gpu(0), 0}, {gpu(0), sim.Host, 1}, {gpu(0), gpu(3), 1}, {gpu(0), gpu(2), 2}, {gpu(0), gpu(1), 3}, {gpu(2), gpu(0), 2}} {
		assert.Equal(t, c.engine, r.current.engineFor(c.from, c.to), c)
	}
}
