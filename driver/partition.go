package driver

import (
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// warnOfPartitions says what the model of a partitioned GPU leaves out.
func warnOfPartitions(node *machine.Node) {
	if node.Config.GPUs == node.Whole.GPUs {
		return
	}
	component := node.Engine.NewComponent("Partitions")
	if mode := node.Whole.GPU.MemoryPartition; mode != "nps1" {
		component.Warn(sim.WarnNotModelled, "in %s each domain has its own channels and L3, but the latency and efficiency of nps1, "+
			"since no measurement was found; on hardware nearer memory is somewhat faster", mode)
	}
	if node.Options.Sampled {
		component.Warn(sim.WarnNotModelled, "work that sampled mode estimates does not load the memory that partitions share, "+
			"so kernels that run on several at once may seem too fast")
	}
}
