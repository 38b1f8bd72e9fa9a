package machine_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// The CUs and memory are those of AMD's partitioning guides, and the engines follow amdkfd's kfd_get_num_sdma_engines.
func TestPartitionsAppearAsDevices(t *testing.T) {
	for _, c := range []struct {
		machine, set                       string
		devices, cus, engines, xgmiEngines int
		memory                             sim.Bytes
	}{
		{"mi300x", "gpu.partition=spx", 1, 304, 2, 14, 192 * sim.GiB},
		{"mi300x", "gpu.partition=dpx", 2, 152, 2, 6, 96 * sim.GiB},
		{"mi300x", "gpu.partition=qpx gpu.memory_partition=nps4", 4, 76, 2, 2, 48 * sim.GiB},
		{"mi300x", "gpu.partition=CPX gpus=2", 16, 38, 2, 0, 24 * sim.GiB},
		{"mi355x", "gpu.partition=cpx gpu.memory_partition=nps2", 8, 32, 2, 0, 36 * sim.GiB},
		{"mi300a", "gpu.partition=tpx gpu.dram.size=96GiB", 3, 76, 2, 2, 32 * sim.GiB},
	} {
		whole, err := machine.Load(c.machine, strings.Fields(c.set)...)
		require.NoError(t, err, c.set)
		d := whole.Devices()
		assert.Equal(t, []int{c.devices, c.cus, c.engines, c.xgmiEngines}, []int{d.GPUs, d.GPU.TotalCUs(), d.GPU.SDMA.Engines, d.GPU.SDMA.XGMIEngines}, c.set)
		assert.Equal(t, c.memory, d.GPU.Memory.DRAM.Size, c.set)
	}
}

func TestImpossiblePartitionsAreRefused(t *testing.T) {
	for set, want := range map[string]string{
		"mi210 gpu.partition=cpx":                                              "several XCDs",
		"mi300x gpu.partition=tpx":                                             "8 XCDs do not allow",
		"mi300a gpu.partition=dpx":                                             "6 XCDs do not allow",
		"mi300x gpu.memory_partition=nps4":                                     "multiple of 4 partitions",
		"mi300a gpu.partition=cpx gpu.memory_partition=nps2":                   "only nps1",
		"mi300x gpu.partition=cpx gpus=8":                                      "64 devices",
		"mi300x gpu.partition=cpx gpu.memory_partition=nps4 gpu.l3.channels=2": "multiples of 4",
	} {
		words := strings.Fields(set)
		_, err := machine.Load(words[0], words[1:]...)
		assert.ErrorContains(t, err, want, set)
	}
}

func TestPartitionsShareTheirPackagesLinks(t *testing.T) {
	const n = 64 * sim.MiB
	config, err := machine.Load("mi300x", "gpu.partition=dpx", "gpus=2")
	require.NoError(t, err)
	// Each of two devices writes at once to an agent. The result is how much longer the second takes than the first.
	slowdown := func(first, second int, to sim.Agent) float64 {
		node, err := machine.New(config, machine.Options{})
		require.NoError(t, err)
		defer node.Close()
		node.Engine.Log = io.Discard
		at := memory.PAddr(to) << memory.HomeShift
		alone := node.Memory.Write(0, sim.GPUAgent(first), at, n)
		return float64(node.Memory.Write(0, sim.GPUAgent(second), at, n)) / float64(alone)
	}
	assert.InDelta(t, 2, slowdown(0, 1, sim.Host), 0.2, "one link to the host")
	assert.InDelta(t, 1, slowdown(0, 2, sim.Host), 0.2, "one each")
	assert.InDelta(t, 2, slowdown(0, 1, sim.GPUAgent(3)), 0.2, "one link to the other package")
	assert.Less(t, slowdown(0, 2, sim.GPUAgent(3)), 1.1, "no link within a package")
}
