package hip

import (
	"github.com/gfxsim/gfxsim/internal/cu"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Occupancy is how many workgroups one multiprocessor holds at once. That is a CU or, on RDNA, a pair of them.
// But for a kernel that was compiled with -mcumode, ROCm gives the figure of one CU.
type Occupancy struct {
	Workgroups int
	Limit      cu.Limit // the resource that allows no more
}

// maxLDS returns the most LDS that the target lets a workgroup have.
func maxLDS(g *machine.GPUConfig) sim.Bytes { return sim.Bytes(g.Target.Features().LDS.Limit) }

func (k *Kernel) maxLDS() sim.Bytes { return maxLDS(&k.module.process.node.Config.GPU) }

func demandOf(g *machine.GPUConfig, k *codeobject.Kernel, shared sim.Bytes) cu.Demand {
	descriptor := &k.Descriptor
	demand := cu.Demand{WaveSize: descriptor.WaveSize(), Registers: descriptor.VGPRs(g.Target), SGPRs: descriptor.SGPRs(g.Target),
		LDS: sim.Bytes(descriptor.GroupSegmentSize) + shared}
	if !g.Target.Features().Registers.Unified {
		demand.Registers += descriptor.AGPRs(g.Target)
	}
	return demand
}

// occupancy asks the model that places workgroups.
func occupancy(g *machine.GPUConfig, k *codeobject.Kernel, block int, shared sim.Bytes) Occupancy {
	demand := demandOf(g, k, shared)
	if max(shared, demand.LDS) > min(maxLDS(g), g.CU.LDS.Size) {
		return Occupancy{0, cu.LimitLDS}
	}
	groups, limit := g.Occupancy(demand, block)
	return Occupancy{groups, limit}
}

// countedUnits returns how many units ROCm takes a multiprocessor for: two CUs for a kernel in RDNA's CU mode, and otherwise one.
func countedUnits(g *machine.GPUConfig, k *codeobject.Kernel) int {
	if g.Target.Features().WGP && !k.Descriptor.WGPMode {
		return 2
	}
	return 1
}

// reportedOccupancy is ROCm's estimate, by which programs size their grids. It counts at most 8 waves on a SIMD,
// or 16 on RDNA. It lets a workgroup's waves go to any SIMD, does not round LDS up, and knows of no barriers.
func reportedOccupancy(g *machine.GPUConfig, k *codeobject.Kernel, block int, shared sim.Bytes) Occupancy {
	demand := demandOf(g, k, shared)
	lds, wavesPerGroup := demand.LDS, (block+demand.WaveSize-1)/demand.WaveSize
	demand.LDS = 0
	waves, limit := g.Occupancy(demand, demand.WaveSize)
	most := 8 * g.CU.SIMDs
	if g.Target.Features().WGP {
		most = 16 * 2 * g.CU.SIMDs
	}
	if waves > most {
		waves, limit = most, cu.LimitSlots
	}
	waves /= countedUnits(g, k)
	o, room := Occupancy{waves / wavesPerGroup, limit}, min(maxLDS(g), g.CU.LDS.Size)
	switch {
	case shared > room:
		return Occupancy{0, cu.LimitLDS}
	case lds > 0 && int(room/lds) < o.Workgroups:
		return Occupancy{int(room / lds), cu.LimitLDS}
	}
	return o
}

func (o Occupancy) check(k *codeobject.Kernel, block int) error {
	if o.Workgroups > 0 {
		return nil
	}
	return fail(ErrLaunchOutOfResources, "a workgroup of %d work-items of %s fits no compute unit, for want of %s", block, codeobject.Demangle(k.Name), o.Limit)
}

// CheckFit refuses a kernel that a machine cannot launch, without starting the machine.
// The block counts only for a kernel that was not compiled for one size.
func CheckFit(c *machine.Config, k *codeobject.Kernel, block int) error {
	if n := k.RequiredWorkgroupSize; n[0] != 0 {
		block = int(n[0] * n[1] * n[2])
	}
	return occupancy(&c.GPU, k, max(block, 1), 0).check(k, block)
}

func workgroupsOf(p *aql.Packet) float64 {
	groups := 1.0 // a float, since three dimensions can overflow an integer
	for i, items := range p.Grid {
		groups *= float64((items-1)/uint32(p.Workgroup[i]) + 1)
	}
	return groups
}

// checkFit refuses a launch that the stream's CUs cannot hold.
func (s *Stream) checkFit(k *Kernel, c *LaunchConfig, p *aql.Packet) error {
	d := s.device
	block := int(p.Workgroup[0]) * int(p.Workgroup[1]) * int(p.Workgroup[2])
	o := occupancy(d.config, k.code, block, c.Shared)
	if err := o.check(k.code, block); err != nil {
		return err
	}
	if !c.Cooperative {
		return nil
	}
	reported := reportedOccupancy(d.config, k.code, block, c.Shared)
	reported.Workgroups *= countedUnits(d.config, k.code)
	if reported.Workgroups < o.Workgroups {
		o = reported
	}
	if resident := o.Workgroups * min(d.multiprocessors(), s.queue.units); workgroupsOf(p) > float64(resident) {
		return fail(ErrCooperativeLaunchTooLarge, "the grid has %.0f workgroups, but the device's %s hold only %d of %s at once", workgroupsOf(p), o.Limit, resident, k.name)
	}
	return nil
}

// Occupancy returns how many workgroups of a kernel fit, given their work-items and dynamic LDS.
// It is ROCm's estimate, which can differ from what the hardware places.
func (r *Runtime) Occupancy(k *Kernel, block int, shared sim.Bytes) (Occupancy, error) {
	return apiValue(r, "hipOccupancyMaxActiveBlocksPerMultiprocessor", func() (Occupancy, error) {
		if err := r.checkKernel(k); err != nil {
			return Occupancy{}, err
		}
		if block < 1 {
			return Occupancy{}, fail(ErrInvalidValue, "a block cannot have %d work-items", block)
		}
		if block > MaxBlock {
			return Occupancy{0, cu.LimitSlots}, nil
		}
		return reportedOccupancy(r.current.config, k.code, block, shared), nil
	})
}

// BestBlock returns, as ROCm does, the largest block that the kernel's registers allow, and the grid
// that then fills the device. A limit other than 0 bounds the block, which is rounded up to whole waves.
func (r *Runtime) BestBlock(k *Kernel, shared sim.Bytes, limit int) (grid, block int, err error) {
	err = r.api("hipOccupancyMaxPotentialBlockSize", func() error {
		if err := r.checkKernel(k); err != nil {
			return err
		}
		if limit <= 0 || limit > k.MaxBlock() {
			limit = k.MaxBlock()
		}
		config, wave := r.current.config, k.code.Descriptor.WaveSize()
		block = (limit + wave - 1) / wave * wave
		for block > wave && reportedOccupancy(config, k.code, block, 0).Workgroups == 0 {
			block -= wave
		}
		grid = reportedOccupancy(config, k.code, block, shared).Workgroups * countedUnits(config, k.code) * r.current.multiprocessors()
		return nil
	})
	return grid, block, err
}
