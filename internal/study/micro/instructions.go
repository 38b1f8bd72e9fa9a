package micro

import (
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/sim"
)

// instructionNames are the loops of instructions.cl. A target has those that its instruction set allows.
const instructionNames = `v_fma_f32 v_or_b32 v_add_f32 v_mul_i32_i24 v_mul_u32_u24 v_mul_lo_u32 v_mul_hi_u32 v_pk_mul_f16 v_pk_fma_f16
	v_lshl_or_b32 v_add_lshl_u32 v_mad_u32_u24 v_perm_b32 v_cvt_f32_i32 v_cvt_f16_f32 v_rcp_f32 v_sqrt_f32 v_exp_f32 v_sin_f32 v_cos_f16
	v_swap_b32 v_lshlrev_b64 v_add_f64 v_fma_f64 v_rcp_f64 v_add_co_u32 v_addc_co_u32 v_fmac_f32 v_mac_f32 v_mac_f16 v_mad_f32
	v_dot2_f32_f16 v_dot4_i32_i8 v_add_nc_u32 v_fma_mix_f32 v_cndmask_b32 v_permlanex16_b32 v_dual_fmac_f32 v_dual_fmaak_f32
	v_mad_co_u64_u32 v_s_rcp_f32 dpp_quad_perm dpp8 exp_and_3_fmas fma_in_one_bank wmma_f16 wmma_fp8 untaken_branch taken_branch barrier
	ds_bpermute_b32 ds_read_u8 ds_read_b32 ds_read_b64 ds_read_b96 ds_read_b128 ds_read2_b32 ds_read2_b64
	ds_write_b32 ds_write_b64 ds_write_b96 ds_write_b128`

var instruction = &Benchmark{
	Name: "instruction", Description: "time of one instruction, or of so many, in a loop of 256 copies; for LDS also the bytes that a CU moves",
	Params: []Param{
		choice("name", instructionNames, "of the instruction"),
		choice("chains", "16 1 lap", "independent ones; with 1, each copy waits for the one before; lap is 1 with a pass of one LDS instruction"),
		number("copies", 1, 1, 1<<30, "that a wave runs; with 1, the loop's own time is taken off"),
		number("groups", 1, 0, 1<<16, "workgroups; 0 fills the GPU"),
		number("block", 32, 1, 1024, "work-items in each"),
		number("stride", 1, 0, 64, "dwords between the lanes' addresses in LDS"),
		choice("mode", "wgp cu", "on RDNA, whether a workgroup has a pair of CUs or one; cu is for barriers and LDS, with 16 chains"),
	},
	Units: append(slices.Clone(times), BytesPerCycle, GBps), module: "instructions",
	run: func(r *rig) Result {
		const mostLDS = 16 << 10
		perPass, passes := 256, 2
		switch {
		case r.values["chains"] == "lap":
			perPass, passes = 1, 4096
		case r.int("groups") == 1: // then it is cheap to make the launches' own differences small
			passes = 64
		}
		name := r.values["name"] + "_" + r.values["chains"]
		if r.values["mode"] == "cu" {
			name += "_cu"
		}
		r.do(func() error {
			if _, err := r.module.Kernel(name); err != nil {
				return fmt.Errorf("%v has no such loop of %s", r.gpu.Target, r.values["name"])
			}
			return nil
		})
		c := grid(r.int("groups"), r.int("block"))
		c.Shared = mostLDS
		if c.Grid.X == 0 {
			c.Grid.X = r.resident(name, c)
		}
		loop := func(kernel string) sim.Time {
			return r.extraPasses(passes, func(n int) { r.launch(kernel, c, n, r.int("stride")) })
		}
		took := loop(name)
		if r.int("copies") == 1 && r.int("groups") == 1 {
			took -= loop("nothing")
		}
		// With a stride of its own width, a lane moves that many dwords.
		bytes := c.Grid.X * c.Block.X * r.int("stride") * float * r.int("copies")
		return Result{
			Time: scaled(took, r.int("copies"), passes*perPass),
			Work: float64(bytes) / float64(min(c.Grid.X*r.gpu.TotalCUs()/r.multiprocessors(), r.gpu.TotalCUs())),
		}
	},
}

var compiledLoop = &Benchmark{
	Name: "loop", Description: "time between two events of a kernel that is one short loop, as a compiler makes it",
	Params: []Param{
		choice("body", "fma_float fma_half fma_double shuffle read_add_write",
			"four independent multiply-adds; a dependent shuffle; or a running sum through 48 KiB of LDS"),
		number("steps", 1024, 1, 1<<30, "multiply-adds, shuffles or sums of a work-item"),
		number("groups", 1, 1, 1<<16, "workgroups"),
		number("block", 256, 1, 1024, "work-items in each"),
	},
	Units: times, module: "loops",
	run: func(r *rig) Result {
		const mostSimulated = 512 // enough to make the launches' own differences small
		out, c := r.alloc(r.int("block")*double), grid(r.int("groups"), r.int("block"))
		return Result{Time: r.loopBetweenEvents(r.int("steps"), mostSimulated, func(steps int) { r.launch(r.values["body"], c, out, steps) })}
	},
}
