package hip

import (
	"fmt"
	"math"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// Properties is all that HIP, OpenCL and `gfxsim info` report of a device.
type Properties struct {
	Name string     `json:"name"` // of the board
	Arch isa.Target `json:"arch"`
	// ArchName is the target with its features, as in "gfx90a:sramecc+:xnack-".
	ArchName string `json:"arch_name"`
	Major    int    `json:"major"`
	Minor    int    `json:"minor"`
	PCIBus   int    `json:"pci_bus"`
	// PCIFunction numbers the partitions of a GPU, which share its bus.
	PCIFunction int `json:"pci_function"`
	// Integrated says that the device's memory is the host's.
	Integrated bool `json:"integrated"`
	LargeBAR   bool `json:"large_bar"`

	// Multiprocessors are CUs, or pairs of them on RDNA.
	Multiprocessors             int `json:"multiprocessors"`
	SIMDsPerMultiprocessor      int `json:"simds_per_multiprocessor"`
	MaxThreadsPerMultiprocessor int `json:"max_threads_per_multiprocessor"`
	WarpSize                    int `json:"warp_size"`
	RegsPerBlock                int `json:"regs_per_block"`

	ClockKHz       int `json:"clock_khz"`
	MemoryClockKHz int `json:"memory_clock_khz"`
	MemoryBusWidth int `json:"memory_bus_width"` // in bits
	MemoryChannels int `json:"memory_channels"`  // as the runtime reckons them: one for each 32 bits
	// TimestampFrequency is what HIP calls clockInstructionRate, and takes to be in kHz.
	TimestampFrequency int `json:"timestamp_frequency"`

	// Sizes, in bytes. L2 is that of one XCD.
	GlobalMemory                  uint64 `json:"global_memory"`
	ConstantMemory                uint64 `json:"constant_memory"`
	SharedMemoryPerBlock          uint64 `json:"shared_memory_per_block"`
	SharedMemoryPerMultiprocessor uint64 `json:"shared_memory_per_multiprocessor"`
	L1Size                        uint64 `json:"l1_size"`
	L1Line                        uint64 `json:"l1_line"`
	L2Size                        uint64 `json:"l2_size"`
	PrintfBuffer                  uint64 `json:"printf_buffer"`

	MaxThreadsPerBlock int    `json:"max_threads_per_block"`
	MaxGrid            [3]int `json:"max_grid"`
	// PreferredWorkgroup is what OpenCL reports as CL_DEVICE_MAX_WORK_GROUP_SIZE, and MaxWorkgroup
	// what it allows. They differ, and have queries of their own, only if SplitWorkgroup is set.
	PreferredWorkgroup int  `json:"preferred_workgroup"`
	MaxWorkgroup       int  `json:"max_workgroup"`
	SplitWorkgroup     bool `json:"split_workgroup"`

	CooperativeLaunch bool   `json:"cooperative_launch"`
	SVM               SVM    `json:"svm_capabilities"`
	Features          uint32 `json:"features"` // the bits of hipDeviceArch_t, in the order of FeatureNames
	// Build is the runtime's version, as in "AMD-APP (2222.0)".
	Build string `json:"build"`
}

// SVM is the bits of CL_DEVICE_SVM_CAPABILITIES.
type SVM uint8

// The capabilities.
const (
	SVMCoarseBuffer SVM = 1 << iota
	SVMFineBuffer
	SVMFineSystem
	SVMAtomics // shared with the host; a device's own atomics always work
)

// FeatureNames lists the flags of hipDeviceArch_t.
var FeatureNames = [...]string{"hasGlobalInt32Atomics", "hasGlobalFloatAtomicExch", "hasSharedInt32Atomics", "hasSharedFloatAtomicExch",
	"hasFloatAtomicAdd", "hasGlobalInt64Atomics", "hasSharedInt64Atomics", "hasDoubles", "hasWarpVote", "hasWarpBallot",
	"hasWarpShuffle", "hasFunnelShift", "hasThreadFenceSystem", "hasSyncThreadsExt", "hasSurfaceFuncs", "has3dGrid", "hasDynamicParallelism"}

func features(legacy bool) (set uint32) {
	for i, name := range FeatureNames {
		switch name {
		case "hasFunnelShift", "hasSyncThreadsExt", "hasSurfaceFuncs", "hasDynamicParallelism":
		case "hasFloatAtomicAdd", "hasThreadFenceSystem":
			if !legacy {
				set |= 1 << i
			}
		default:
			set |= 1 << i
		}
	}
	return set
}

func archName(t isa.Target, xnack bool) string {
	name, settings := t.String(), t.Features().Runtime
	if settings.SRAMECC {
		name += ":sramecc+"
	}
	if settings.XNACK && xnack {
		name += ":xnack+"
	} else if settings.XNACK {
		name += ":xnack-"
	}
	return name
}

func svmOf(c *machine.Config) SVM {
	switch buffers := SVMCoarseBuffer | SVMFineBuffer; {
	case c.Runtime.NonCoherentMemory:
		return 0
	case c.GPU.SharedMemory:
		return buffers | SVMFineSystem | SVMAtomics
	case c.GPU.Target.Features().Runtime.SVMAtomics:
		return buffers | SVMAtomics
	default:
		return buffers
	}
}

// Describe returns the properties of one of a machine's GPUs or partitions, without starting it.
func Describe(whole *machine.Config, gpu int) Properties {
	const kHz = 1000
	c := new(whole.Devices())
	partitions := c.GPUs / whole.GPUs
	g, unit := &c.GPU, 1
	if g.Target.Features().WGP {
		unit = 2
	}
	largest, _ := g.LargestWorkgroup()
	p := Properties{
		Name: g.Product, Arch: g.Target, ArchName: archName(g.Target, c.Runtime.XNACK), Integrated: g.SharedMemory, LargeBAR: c.Links.LargeBAR,
		PCIBus: gpu/partitions + 1, PCIFunction: gpu % partitions,
		Multiprocessors: g.TotalCUs() / unit, SIMDsPerMultiprocessor: g.CU.SIMDs * unit, WarpSize: g.Target.DefaultWaveSize(),
		RegsPerBlock: int(min(g.CU.VGPRFile*sim.Bytes(g.CU.SIMDs), 256*sim.KiB) / 4),
		ClockKHz:     int(g.Clock / kHz), MemoryClockKHz: int(g.MemoryClock / kHz), MemoryBusWidth: g.MemoryBus, MemoryChannels: g.MemoryBus / 32,
		TimestampFrequency: 1_000_000,
		GlobalMemory:       uint64(g.Memory.DRAM.Size), ConstantMemory: math.MaxInt32,
		SharedMemoryPerBlock: uint64(min(maxLDS(g), g.CU.LDS.Size)), SharedMemoryPerMultiprocessor: uint64(g.CU.LDS.Size),
		L1Size: uint64(g.CU.L1.Size), L1Line: uint64(g.CU.L1.Line), L2Size: uint64(g.Memory.L2.Size), PrintfBuffer: uint64(c.Runtime.PrintfBuffer),
		MaxThreadsPerBlock: min(MaxBlock, largest), MaxGrid: [3]int{math.MaxInt32, 1 << 16, 1 << 16},
		PreferredWorkgroup: c.Runtime.PreferredWorkgroup, MaxWorkgroup: c.Runtime.PreferredWorkgroup, SplitWorkgroup: c.Runtime.SplitWorkgroup,
		CooperativeLaunch: g.Target.Features().Runtime.CooperativeLaunch, SVM: svmOf(c), Features: features(c.Runtime.LegacyProperties),
		Build: fmt.Sprintf("%d.0", c.Runtime.Build),
	}
	p.Major, p.Minor, _ = g.Target.Version()
	p.MaxThreadsPerMultiprocessor = p.SIMDsPerMultiprocessor * g.CU.Slots * p.WarpSize
	if p.SplitWorkgroup {
		p.MaxWorkgroup = p.MaxThreadsPerBlock
	}
	if c.Runtime.LegacyProperties {
		p.Major, p.Minor, p.RegsPerBlock, p.TimestampFrequency, p.SharedMemoryPerMultiprocessor = 2, 0, 0, 100_000, p.GlobalMemory
	}
	return p
}

// Properties describes a device.
func (r *Runtime) Properties(index int) (Properties, error) {
	return apiValue(r, "hipGetDeviceProperties", func() (Properties, error) {
		d, err := r.deviceAt(index)
		if err != nil {
			return Properties{}, err
		}
		p := Describe(&r.node.Whole, d.agent.GPU())
		p.Multiprocessors = d.multiprocessors()
		return p, nil
	})
}
