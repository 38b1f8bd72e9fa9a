package cu

import (
	"errors"
	"fmt"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Config describes a compute unit.
type Config struct {
	SIMDs       int        `yaml:"simds" range:"1..4" doc:"SIMDs in a CU"`
	IssuePeriod sim.Cycles `yaml:"issue_period" range:"1..4" doc:"time between one SIMD's turns to issue: 4, or 1 on RDNA"`
	Slots       int        `yaml:"slots" range:"1..16" doc:"waves that a SIMD holds"`
	Workgroups  int        `yaml:"workgroups" range:"1..64" doc:"workgroups of several waves that a CU holds (its barriers)"`
	VGPRFile    sim.Bytes  `yaml:"vgpr_file" range:"4KiB..4MiB" doc:"vector registers of one SIMD, AGPRs included"`
	VGPRGrant   sim.Bytes  `yaml:"vgpr_grant" range:"128..64KiB" doc:"granule in which a wave is given vector registers"`
	SGPRs       int        `yaml:"sgprs" range:"128..4096" doc:"scalar registers of one SIMD"`
	Sharing     int        `yaml:"sharing" range:"1..4" doc:"CUs that share a scalar and an instruction cache"`

	WaveScheduler string `yaml:"wave_scheduler" kind:"wave scheduler" doc:"which of a SIMD's waves of equal priority issues first"`

	ALU struct {
		Plain         sim.Cycles `yaml:"plain" range:"1..1024" doc:"ordinary vector instruction"`
		FMA32         sim.Cycles `yaml:"fma32" range:"1..1024" doc:"f32 fused multiply-add"`
		FMA16         sim.Cycles `yaml:"fma16" range:"1..1024" doc:"v_fma_f16, which is not packed"`
		Packed32      sim.Cycles `yaml:"packed32" range:"1..1024" doc:"packed f32"`
		Mul32         sim.Cycles `yaml:"mul32" range:"1..1024" doc:"32-bit integer multiply"`
		Int64         sim.Cycles `yaml:"int64" range:"1..1024" doc:"64-bit integer shift, add or compare"`
		Trans         sim.Cycles `yaml:"transcendental" range:"1..1024" doc:"f16 or f32 transcendental"`
		Add64         sim.Cycles `yaml:"add64" range:"1..1024" doc:"f64 add, compare or conversion"`
		Mul64         sim.Cycles `yaml:"mul64" range:"1..1024" doc:"f64 multiply or fused multiply-add"`
		Trans64       sim.Cycles `yaml:"transcendental64" range:"1..1024" doc:"f64 transcendental"`
		SlowScalar    sim.Cycles `yaml:"slow_scalar" range:"1..1024" doc:"saveexec or setreg"`
		TakenBranch   sim.Cycles `yaml:"taken_branch" range:"1..1024" doc:"from a taken branch to the wave's next instruction"`
		UntakenBranch sim.Cycles `yaml:"untaken_branch" range:"1..1024" doc:"the same for one that is not taken; it is at least the issue period"`
		Dependent     sim.Cycles `yaml:"dependent" range:"0..64" doc:"further wait before a vector result can be used: 0, but 4 on RDNA"`
	} `yaml:"alu" doc:"how long an instruction of a full wave occupies its unit"`

	Barrier struct {
		Latency    sim.Cycles `yaml:"latency" range:"1..1024" doc:"from the last wave's arrival to the release; it is at least the issue period"`
		WGPLatency sim.Cycles `yaml:"wgp_latency" range:"0..1024" doc:"added to that on RDNA, unless the kernel was compiled with -mcumode"`
	} `yaml:"barrier" doc:"a workgroup's barrier"`

	Matrix struct {
		F64 float64 `yaml:"f64" range:"0.01..64" doc:"f64 factors"`
		F32 float64 `yaml:"f32" range:"0.01..64" doc:"f32 and xf32 factors"`
		F16 float64 `yaml:"f16" range:"0.01..64" doc:"f16 and bf16 factors"`
		F8  float64 `yaml:"f8" range:"0.01..64" doc:"fp8, bf8 and 8-bit integer factors"`
		F4  float64 `yaml:"f4" range:"0.01..64" doc:"factors of 6 and 4 bits"`
	} `yaml:"matrix" doc:"throughput of the matrix unit, over that of the target; an instruction still takes a whole turn to issue"`

	LDS struct {
		Size    sim.Bytes  `yaml:"size" range:"1KiB..16MiB" doc:"capacity for each CU; RDNA pools that of a pair"`
		Grant   sim.Bytes  `yaml:"grant" range:"4..64KiB" doc:"granule in which a workgroup is given LDS"`
		Latency sim.Cycles `yaml:"latency" range:"1..10000" doc:"load-to-use, besides the time in the banks"`
		Banks   int        `yaml:"banks" range:"0..64" doc:"banks of a dword each: 4, 8, 16, 32 or 64; 0 takes those of the target"`
		Port    sim.Bytes  `yaml:"port" range:"4..1KiB" doc:"bytes a cycle between one SIMD and the LDS"`
		Queue   sim.Cycles `yaml:"queue" range:"0..10000" doc:"backlog of the banks at which issue stalls"`
	} `yaml:"lds" doc:"local data share"`

	L1 struct {
		memory.CacheConfig `yaml:",inline"`
		Width              sim.Bytes  `yaml:"width" range:"4..1KiB" doc:"bytes a cycle between the cache and the registers"`
		FillWidth          sim.Bytes  `yaml:"fill_width" range:"4..1KiB" doc:"bytes a cycle of lines that come from L2; width limits them too"`
		StoreWidth         sim.Bytes  `yaml:"store_width" range:"4..1KiB" doc:"bytes a cycle of store data"`
		Lanes              int        `yaml:"lanes" range:"1..64" doc:"addresses handled in a cycle if they are of dwords, and adjacent and aligned or all the same"`
		Pass               int        `yaml:"pass" range:"4..32" doc:"other addresses that are handled together, in a cycle unless they meet in a tag or data bank: 4, or 32 on RDNA"`
		Scattered          float64    `yaml:"scattered" range:"1..32" doc:"least cycles for a pass of dwords that are not adjacent"`
		Misses             int        `yaml:"misses" range:"1..4096" doc:"lines in flight to L2, reads and writes, at which issue stalls; each of the four tag banks holds a quarter"`
		Queue              sim.Cycles `yaml:"queue" range:"0..10000" doc:"backlog of the address unit at which issue stalls"`
		Clauses            bool       `yaml:"clauses" doc:"a wave's consecutive memory instructions enter that backlog together"`
	} `yaml:"l1" doc:"write-through vector cache (RDNA's L0)"`

	Scalar memory.CacheConfig `yaml:"scalar_cache" doc:"scalar data cache"`
	Code   memory.CacheConfig `yaml:"instruction_cache" doc:"instruction cache; fetch runs ahead, so only a miss pays its latency"`

	CodePrefetch int `yaml:"instruction_prefetch" range:"0..64" doc:"lines that the instruction cache fetches ahead of a wave that has missed"`

	InboundLatency sim.Cycles `yaml:"inbound_latency" range:"1..1024" doc:"least time for anything to reach a CU from outside: a fill, a launch, a preemption"`
	RealTimeClock  sim.Freq   `yaml:"realtime_clock" range:"0..10GHz" doc:"rate of the counter that s_memrealtime and wall_clock64 read; 0 takes that of the target"`
	HostFabric     bool       `yaml:"host_fabric" doc:"Infinity Fabric joins the GPU to the CPU, so that atomics which PCIe lacks reach host memory; shared_memory implies it"`
}

// Validate refuses a CU that cannot be built.
func (c Config) Validate() error {
	if c.L1.Size == 0 || c.Scalar.Size == 0 || c.Code.Size == 0 {
		return errors.New("the sizes of l1, scalar_cache and instruction_cache must not be 0")
	}
	if c.L1.Pass&(c.L1.Pass-1) != 0 {
		return errors.New("l1.pass must be a power of two")
	}
	if c.IssuePeriod == 3 {
		return errors.New("issue_period must be 1, 2 or 4")
	}
	if banks := c.LDS.Banks; banks != 0 && (banks < fewestBanks || banks&(banks-1) != 0) {
		return fmt.Errorf("lds.banks is %d, but must be 0 or a power of two from %d", banks, fewestBanks)
	}
	return nil
}

// DefaultConfig returns the values that a machine file starts from. They describe a CDNA2 CU.
func DefaultConfig() Config {
	c := Config{
		SIMDs: 4, IssuePeriod: 4, Slots: 8, Workgroups: 16, Sharing: 2,
		VGPRFile: 128 * sim.KiB, VGPRGrant: 2 * sim.KiB, SGPRs: 800,
		WaveScheduler:  "oldest",
		Scalar:         memory.CacheConfig{Size: 16 * sim.KiB, Ways: 4, Line: 64, Latency: 40, Policy: "lru"},
		Code:           memory.CacheConfig{Size: 32 * sim.KiB, Ways: 8, Line: 64, Latency: 20, Policy: "lru"},
		InboundLatency: 112,
	}

	c.ALU.Plain = 4
	c.ALU.FMA32 = 4
	c.ALU.FMA16 = 8
	c.ALU.Packed32 = 4
	c.ALU.Mul32 = 4
	c.ALU.Int64 = 4
	c.ALU.Trans = 16
	c.ALU.Add64 = 4
	c.ALU.Mul64 = 4
	c.ALU.Trans64 = 16
	c.ALU.SlowScalar = 8
	c.ALU.TakenBranch = 20
	c.ALU.UntakenBranch = 1

	c.Barrier.Latency = 1

	c.Matrix.F64 = 1
	c.Matrix.F32 = 1
	c.Matrix.F16 = 1
	c.Matrix.F8 = 1
	c.Matrix.F4 = 1

	c.LDS.Size = 64 * sim.KiB
	c.LDS.Grant = 512
	c.LDS.Latency = 52
	c.LDS.Port = 64
	c.LDS.Queue = 64

	c.L1.CacheConfig = memory.CacheConfig{Size: 16 * sim.KiB, Ways: 16, Line: 64, Latency: 112, Policy: "lru"}
	c.L1.Width = 64
	c.L1.FillWidth = 128
	c.L1.StoreWidth = 64
	c.L1.Lanes = 16
	c.L1.Pass = 4
	c.L1.Scattered = 1.75
	c.L1.Misses = 256
	c.L1.Queue = 64
	return c
}
