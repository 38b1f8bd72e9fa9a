package validate

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/study/micro"
)

// This file turns into points the published rows about instructions, LDS, counters and whole kernels.

// instructionNames spells the sources' instructions as the instruction microbenchmark does.
var instructionNames = strings.NewReplacer(
	"v_mov_b32 dpp quad_perm", "dpp_quad_perm", "v_mov_b32 dpp8", "dpp8", " pair", "",
	"v_exp_f32 with three v_fma_f32", "exp_and_3_fmas", "v_fma_f32 with three sources in one register bank", "fma_in_one_bank",
	"ds_load_2addr", "ds_read2", "ds_load", "ds_read", "ds_store", "ds_write",
)

// loopBodies gives the body of the loop microbenchmark that each test follows.
var loopBodies = map[string]string{
	"fp16_fma_loop": "fma_half", "fp32_fma_loop": "fma_float", "fp64_fma_loop": "fma_double",
	"shuffle_chain": "shuffle", "lds_read_add_write": "read_add_write",
}

// ldsDwords is how many dwords a lane moves, by the end of an instruction's name.
var ldsDwords = map[string]string{"b64": "2", "b96": "4", "b128": "4"}

// computeRow fills in a test of the CUs, if it is one. given has its parameters.
func computeRow(d *draft, given map[string]string) {
	test := d.row["test"]
	name := instructionNames.Replace(given["instruction"])
	_, manyWaves := given["waves"]
	shape := fmt.Sprintf("groups=%s block=%s", given["workgroups"], given["workgroup_size"])
	mode := "mode=" + strings.ToLower(cmp.Or(given["mode"], "wgp"))
	var stride string
	if strings.HasPrefix(name, "ds_") {
		stride = "stride=" + cmp.Or(given["stride_dwords"], ldsDwords[name[strings.LastIndex(name, "_")+1:]], "1")
	}
	lone := "block=32"
	if target, err := isa.ParseTarget(d.row["gfx"]); err == nil && !target.Features().Wave32 {
		lone = "block=64"
	}

	var params string
	switch test {
	case "instruction_stream":
		params = fmt.Sprintf("name=%s copies=%s %s", name, given["instructions_per_wave"], shape)
	case "issue_interval":
		params = fmt.Sprintf("name=%s %s %s", name, stride, lone)
	case "dependent_latency", "issue_to_completion":
		params = fmt.Sprintf("name=%s chains=1 %s %s", name, stride, lone)
	case "latency":
		if name != "" {
			params = fmt.Sprintf("name=%s chains=lap block=1", name)
		}
	case "whole_card_read":
		params = fmt.Sprintf("name=%s groups=0 block=256 %s %s", name, stride, mode)
	case "branch":
		params = "name=" + strings.Replace(d.row["parameters"], "not ", "un", 1) + "_branch"
	case "barrier":
		params = "name=barrier block=64 " + mode
		if manyWaves {
			params = "name=barrier block=1024 " + mode
		}
	case "wmma_interval":
		params = "name=wmma_" + strings.Fields(given["inputs"] + " f16")[0]
	}

	switch {
	case params != "":
		d.run("instruction", strings.Join(strings.Fields(params), " "))
	case loopBodies[test] != "":
		steps := cmp.Or(given["fmas_per_work_item"], given["ops_per_work_item"], given["inner_iters"])
		d.run("loop", fmt.Sprintf("steps=%s body=%s %s", steps, loopBodies[test], shape))
	case d.Source == "hipkittens" && d.row["unit"] == "us", d.Source == "sgemm_rdna3":
		wholeKernelRow(d)
		return
	default:
		return
	}
	d.Suite, d.LeftOut = "instructions", ""
	if strings.HasPrefix(name, "ds_read") || strings.HasPrefix(name, "ds_write") || test == "lds_read_add_write" {
		d.Suite = "lds"
	}
	d.measure(micro.Unit(strings.TrimSuffix(d.row["unit"], "/CU")), "value")
	if strings.Contains(d.row["note"], "floor of about 500 us") {
		d.LeftOut = "it includes a first launch of unknown length"
	}
}

// wholeKernelRow runs the program that has the test's name, with the test's parameters as its arguments.
func wholeKernelRow(d *draft) {
	d.Suite, d.LeftOut = "whole-kernels", ""
	d.measure(micro.Microseconds, "value")
	d.run(Program, d.row["test"]+" "+strings.ReplaceAll(d.row["parameters"], ";", " "))
}

// recordedCounters gives our counter for each of those that count bytes, requests or waves.
var recordedCounters = map[string]string{
	"SQ_WAVES": "sq_waves", "SQ_INSTS_VMEM_RD": "sq_insts_vmem_rd", "SQ_INSTS_VMEM_WR": "sq_insts_vmem_wr",
	"TCP_TOTAL_CACHE_ACCESSES_sum": "tcp_total_cache_accesses", "TCP_TCC_READ_REQ_sum": "tcp_tcc_read_req",
	"TCP_TCC_WRITE_REQ_sum": "tcp_tcc_write_req", "TCC_HIT_sum": "tcc_hit", "TCC_MISS_sum": "tcc_miss",
	"TCC_EA_RDREQ_sum": "fetch_size", "TCC_EA0_RDREQ_sum": "fetch_size", "TCC_EA_WRREQ_sum": "write_size", "TCC_EA0_WRREQ_sum": "write_size",
}

// requestBytes is the size of L2's requests to memory, where a counter counts those.
var requestBytes = map[string]float64{"TCC_EA_RDREQ_sum": 64, "TCC_EA0_RDREQ_sum": 128, "TCC_EA_WRREQ_sum": 64, "TCC_EA0_WRREQ_sum": 64}

func counterRow(d *draft) {
	const launch = 3 // the one that was tabled
	recorded := d.row["counter"]
	d.Suite = "counters"
	d.measure(micro.Count, "value")
	if recordedCounters[recorded] == "" {
		d.LeftOut = "it counts neither bytes nor requests that gfxsim counts"
		return
	}
	d.Measured *= cmp.Or(requestBytes[recorded], 1)
	d.run("counter", "name="+recordedCounters[recorded]+" launch="+strconv.Itoa(launch))
	d.set("runtime.cold_launches=true") // as the profiler makes them
}
