package machine

import (
	"fmt"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/sim"
)

// The modes of a GPU that is not partitioned.
const (
	onePartition = "spx"
	oneDomain    = "nps1"
)

// mostDevices is as many as a set of agents holds, beside the host.
const mostDevices = 63

// partitions returns how many devices the GPU appears as.
func (g *GPUConfig) partitions() int {
	return map[string]int{onePartition: 1, "dpx": 2, "tpx": 3, "qpx": 4, "cpx": g.XCDs}[g.Partition]
}

// domains returns how many parts its memory has, each with its own channels and its own share of L3.
func (g *GPUConfig) domains() int {
	return map[string]int{oneDomain: 1, "nps2": 2, "nps4": 4}[g.MemoryPartition]
}

// Devices returns a valid machine as programs see it, in which each partition is a GPU.
// Its L3 and DRAM are those of one memory domain, but the DRAM's size is one partition's share.
func (c Config) Devices() Config {
	const hostEngines = 2 // amdkfd gives a partition's other engines to xGMI
	g := &c.GPU
	partitions, domains := g.partitions(), g.domains()
	if partitions == 1 {
		return c
	}
	g.Partition, g.MemoryPartition = onePartition, oneDomain
	c.GPUs *= partitions
	g.XCDs /= partitions

	engines := max((g.SDMA.Engines+g.SDMA.XGMIEngines)/partitions, 1)
	g.SDMA.Engines = min(engines, hostEngines)
	g.SDMA.XGMIEngines = engines - g.SDMA.Engines

	l3, dram := &g.Memory.L3, &g.Memory.DRAM
	l3.Size /= sim.Bytes(domains)
	l3.Channels /= domains
	dram.Bandwidth /= sim.Rate(domains)
	dram.Channels /= domains
	dram.Size /= sim.Bytes(partitions)
	dram.Size -= dram.Size % hierarchy.Fragment
	return c
}

// checkPartitions refuses the modes that amdgpu would, and memory that cannot be divided.
func (c *Config) checkPartitions() error {
	g := &c.GPU
	partitions, domains := g.partitions(), g.domains()
	switch {
	case g.Partition == onePartition && domains == 1:
		return nil
	case g.XCDs == 1:
		return fmt.Errorf("gpu: only a GPU of several XCDs, such as an MI300 or an MI355X, can be partitioned, and %s has one", c.Name)
	case g.XCDs%partitions != 0, g.Partition == "dpx" && g.XCDs%4 != 0:
		return fmt.Errorf("gpu: partition is %s, which %d XCDs do not allow: dpx and qpx need a multiple of 4, and tpx one of 3", g.Partition, g.XCDs)
	case domains > 1 && g.SharedMemory:
		return fmt.Errorf("gpu: memory_partition is %s, but only nps1 is modelled where the memory is the host's too", g.MemoryPartition)
	case partitions%domains != 0:
		return fmt.Errorf("gpu: memory_partition %s needs a multiple of %d partitions, but partition %s makes %d; try gpu.partition=cpx",
			g.MemoryPartition, domains, g.Partition, partitions)
	case g.Memory.DRAM.Channels%domains != 0, g.Memory.L3.Channels%domains != 0:
		return fmt.Errorf("gpu: memory_partition %s needs dram.channels and l3.channels to be multiples of %d", g.MemoryPartition, domains)
	case c.GPUs*partitions > mostDevices:
		return fmt.Errorf("gpu: partition %s makes %d devices of %d GPUs, and the limit is %d", g.Partition, c.GPUs*partitions, c.GPUs, mostDevices)
	}
	devices := c.Devices()
	if err := devices.Validate(); err != nil {
		return fmt.Errorf("in each partition, %w", err)
	}
	return nil
}
