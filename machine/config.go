package machine

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/base/extension"
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/svm"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

// Config describes a node: a host and identical GPUs.
type Config struct {
	Name        string `yaml:"name" doc:"what results call this machine; a file's own name unless given"`
	Description string `yaml:"description" doc:"one line for gfxsim list"`
	GPUs        int    `yaml:"gpus" range:"1..63" doc:"GPUs in the node"`

	GPU     GPUConfig          `yaml:"gpu" doc:"each GPU"`
	Host    memory.HostConfig  `yaml:"host" doc:"the host"`
	Links   memory.LinksConfig `yaml:"links" doc:"the links between the host and the GPUs"`
	Paging  svm.Config         `yaml:"paging" doc:"how the driver moves unified memory"`
	Runtime Runtime            `yaml:"runtime" doc:"the HIP runtime and the driver"`

	extensionKeys *extension.Keys
}

// GPUConfig describes one GPU.
type GPUConfig struct {
	Product      string     `yaml:"product" doc:"the name that programs see"`
	Target       isa.Target `yaml:"target" doc:"instruction set"`
	Clock        sim.Freq   `yaml:"clock" range:"1MHz..20000MHz" doc:"shader clock; every value in cycles counts its periods"`
	cu.Layout    `yaml:",inline"`
	SharedMemory bool     `yaml:"shared_memory" doc:"the GPU's memory is the host's too, as on an APU"`
	MemoryClock  sim.Freq `yaml:"memory_clock" range:"1MHz..20000MHz" doc:"the memory clock that programs see; unless set, it follows dram.bandwidth, which sets the speed"`
	MemoryBus    int      `yaml:"memory_bus" range:"32..65536" doc:"the width in bits of the memory bus that programs see; unless set, it follows dram.channels"`

	Partition       string `yaml:"partition" choices:"spx,dpx,tpx,qpx,cpx" doc:"how many devices the XCDs appear as: one, two, three, four, or one each"`
	MemoryPartition string `yaml:"memory_partition" choices:"nps1,nps2,nps4" doc:"how many domains the DRAM channels and L3 are divided into; each partition allocates in one"`

	CU     cu.Config     `yaml:",inline"`
	Memory memory.Config `yaml:",inline"`
	CP     cp.Config     `yaml:"cp" doc:"command processor"`
	SDMA   sdma.Config   `yaml:"sdma" doc:"copy engines"`
}

// TotalCUs returns the compute units of all XCDs together.
func (g GPUConfig) TotalCUs() int { return g.XCDs * g.CUs }

// Validate refuses a GPU that cannot be laid out.
func (g GPUConfig) Validate() error {
	cusPerUnit := 1
	if g.Target.Features().WGP {
		cusPerUnit = 2
	}
	switch {
	case !g.Target.Valid():
		return errors.New("target is not set; set it, or start from a preset with `extends: NAME`")
	case g.CU.Sharing%cusPerUnit != 0:
		return fmt.Errorf("sharing is %d, but must be even: %v pairs its CUs", g.CU.Sharing, g.Target)
	case g.CU.LDS.Grant > g.CU.LDS.Size:
		return fmt.Errorf("lds.grant is %v, but must be at most lds.size, which is %v", g.CU.LDS.Grant, g.CU.LDS.Size)
	case g.CUs%cusPerUnit != 0:
		return fmt.Errorf("cus is %d, but must be even: %v pairs its CUs", g.CUs, g.Target)
	case g.CUs < cusPerUnit*g.Engines:
		return fmt.Errorf("cus is %d, but %d shader_engines need at least %d", g.CUs, g.Engines, cusPerUnit*g.Engines)
	}
	return nil
}

// Occupancy returns how many workgroups of so many work-items a CU holds, or a pair on RDNA, and what stops it holding more.
func (g *GPUConfig) Occupancy(d cu.Demand, items int) (int, cu.Limit) {
	units := cu.GPU{Config: g.CU, Target: g.Target}
	return units.Occupancy(d, (items+d.WaveSize-1)/d.WaveSize)
}

// LargestWorkgroup returns the work-items that a CU holds of a kernel with the fewest registers, and what allows no more.
func (g *GPUConfig) LargestWorkgroup() (int, cu.Limit) {
	wave := g.Target.DefaultWaveSize()
	waves, limit := g.Occupancy(cu.Demand{WaveSize: wave}, wave)
	return waves * wave, limit
}

// checkWorkgroup refuses a CU that cannot hold the workgroups that the runtime makes of its own accord.
func (c *Config) checkWorkgroup() error {
	if most, limit := c.GPU.LargestWorkgroup(); most < c.Runtime.PreferredWorkgroup {
		return fmt.Errorf("gpu: a compute unit's %s hold %d work-items, but a workgroup of runtime.preferred_workgroup needs %d",
			limit, most, c.Runtime.PreferredWorkgroup)
	}
	return nil
}

// defaults returns the values that every machine starts from.
func defaults() Config {
	return Config{
		GPUs: 1,
		GPU: GPUConfig{
			Product: "AMD GPU", Clock: 1700 * sim.MHz, Layout: cu.Layout{XCDs: 1, Engines: 4, Arrays: 1, CUs: 64}, MemoryClock: 1600 * sim.MHz, MemoryBus: 4096,
			Partition: onePartition, MemoryPartition: oneDomain,
			CU:     cu.DefaultConfig(),
			Memory: memory.DefaultConfig(),
			CP:     cp.DefaultConfig(),
			SDMA:   sdma.DefaultConfig(),
		},
		Host:   memory.DefaultHostConfig(),
		Links:  memory.DefaultLinksConfig(),
		Paging: svm.DefaultConfig(),
	}
}
