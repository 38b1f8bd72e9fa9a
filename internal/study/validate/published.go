package validate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/internal/base/lazy"
	"github.com/gfxsim/gfxsim/internal/study/micro"
)

// The collection of published measurements has a layout for each kind of figure. This file turns its
// rows into points: it knows how each source measured, on what, and which rows cannot be used.

// stand is the machine that stands for a device, and what differs.
type stand struct{ machine, set string }

var devices = map[string]stand{
	"MI25": {"mi25", ""}, "MI50": {"mi50", ""}, "MI100": {"mi100", ""}, "MI210": {"mi210", ""}, "MI200 104CU": {"mi210", ""},
	"MI250X": {"mi250x", ""}, "MI300A": {"mi300a", ""}, "MI300X": {"mi300x", ""}, "MI300X VF": {"mi300x", ""},
	"R9 Nano": {"r9-nano", ""}, "Fiji": {"r9-nano", ""}, "RX 6900 XT": {"rx6900xt", ""}, "RX 7900 XTX": {"rx7900xtx", ""},
	"Radeon VII": {"radeon-vii", ""}, "Vega FE": {"vega-fe", ""}, "unnamed 64GiB": {"mi210", ""},
	"MI325X": {"mi325x", ""}, "MI355X": {"mi355x", ""}, "RX 9070 XT": {"rx9070xt", ""},
	"MI308X":         {"mi300x", "name=mi308x gpu.xcds=4 gpu.cus=20 gpu.clock=1420MHz"},
	"MI350 128CU":    {"mi355x", "name=mi350-128cu gpu.cus=16"},
	"MI250":          {"mi250x", "gpu.cus=104"},
	"Vega 64":        {"mi25", "name=vega-64 gpu.clock=1630MHz"},
	"R9 Fury X":      {"r9-nano", "name=r9-fury-x gpu.clock=1050MHz"},
	"Radeon Pro VII": {"mi50", "name=radeon-pro-vii gpu.clock=1700MHz"},
	"Pro W7900":      {"rx7900xtx", "name=pro-w7900 gpu.dram.bandwidth=864GB/s"},
}

// Reasons to leave a row out that several kinds share.
const (
	unnamed     = "the source does not name the GPU"
	noBenchmark = "no microbenchmark follows this method"
)

// layouts are told apart by a column that only one has.
var layouts = []struct {
	column  string
	convert func(*draft)
}{
	{"mean_cycles", latencyRow}, {"stride_elems", bandwidthRow}, {"footprint_bytes", dispatchRow}, {"timed_region", kernelRow},
	{"src_gpu", peerRow}, {"sdma_enabled", hostCopyRow}, {"host_memory", transferRow}, {"variant", peakRow}, {"scenario", sharingRow},
	{"parameters", testRow}, {"launch2", counterRow},
}

func publishedConverter(header []string) (func(row) (Point, error), error) {
	for _, layout := range layouts {
		if !slices.Contains(header, layout.column) {
			continue
		}
		return func(r row) (Point, error) {
			s, known := devices[r["device"]]
			d := draft{row: r, Point: Point{Machine: s.machine, Set: s.set, Source: r["source"], published: true}}
			layout.convert(&d)
			if !known {
				d.Machine, d.LeftOut = r["device"], "no machine describes this device"
				if strings.HasPrefix(d.Machine, "unnamed") {
					d.LeftOut = unnamed
				}
			}
			if d.LeftOut != "" && d.Benchmark == "" {
				d.Params = strings.Join(strings.Fields(r["test"]+" "+r["variant"]+" "+r["metric"]+" "+r["benchmark"]+" "+r["scenario"]+" "+r["counter"]), " ")
			}
			return d.Point, nil
		}, nil
	}
	return nil, errNoMeasurements
}

// draft is a row on its way to being a point.
type draft struct {
	row
	Point
}

// number returns the first of some columns that holds one.
func (d *draft) number(columns ...string) float64 {
	for _, c := range columns {
		if n, err := strconv.ParseFloat(d.row[c], 64); err == nil {
			return n
		}
	}
	return 0
}

func (d *draft) int(column string) int { return int(d.number(column)) }

func (d *draft) measure(unit micro.Unit, columns ...string) {
	d.Unit, d.Measured = unit, d.number(columns...)
}

func (d *draft) run(benchmark, params string) { d.Benchmark, d.Params = benchmark, params }

func (d *draft) set(pairs string) { d.Set = strings.TrimSpace(d.Set + " " + pairs) }

func (d *draft) workingSet() string {
	return "working_set=" + strconv.Itoa(int(d.number("working_set_kib")*1024))
}

// rrzeClock is the clock that the RRZE benchmarks read on their RX 6900 XT, whose board boosts above the reference.
func (d *draft) rrzeClock() {
	if d.Machine == "rx6900xt" {
		d.set("gpu.clock=2560MHz")
	}
}

func latencyRow(d *draft) {
	d.Suite = "latency"
	d.measure(micro.Cycles, "mean_cycles")
	params, known := map[string]string{
		"pointer_chase": d.workingSet(), "l1_load": "working_set=1024", "l2_load": "working_set=1024 path=coherent",
		"main_load": "working_set=1073741824 path=coherent", "scalarL1_load": "working_set=1024 path=scalar", "shared_load": "working_set=1024 path=lds",
		"l3_vector_high_power": "working_set=33554432", "l3_scalar_high_power": "working_set=33554432 path=scalar",
	}[d.row["test"]]
	if d.row["latency_ns"] != "" {
		d.measure(micro.Nanoseconds, "latency_ns")
	}
	if !known {
		d.LeftOut = "measured in a low power state, and power states are not modelled"
		return
	}
	d.run("pointer-chase", params)
	if clock := d.row["clock_mhz"]; clock != "" {
		d.set("gpu.clock=" + clock + "MHz")
	}
	if d.Machine == "rx6900xt" && d.number("working_set_kib") > 128<<10 {
		d.LeftOut = "the card does not raise its memory clock for one work-item, and the authors call this latency too high"
	}
}

func bandwidthRow(d *draft) {
	d.Suite = "bandwidth"
	d.measure(micro.GBps, "bw_gbps")
	d.rrzeClock()
	test, groups := d.row["test"], d.int("workgroups_per_cu")
	if d.Machine == "rx6900xt" { // the LDS was sized to let so many fit in 64 KiB, but a workgroup processor has 128
		groups = 2*groups + 1
	}
	shape := " groups_per_cu=" + strconv.Itoa(groups)
	operation := strings.NewReplacer("init", "write", "babel_copy", "scale", "babel_mul", "scale", "babel_add", "add", "babel_triad", "add").Replace(test)
	switch kib := d.number("working_set_kib"); {
	case d.Source == "rrze_stream":
		arrays := map[string]int{"read": 1, "write": 1, "scale": 2, "triad": 4}[operation]
		d.run("stream", fmt.Sprintf("block=%s%s operation=%s working_set=%d", d.row["workgroup_size"], shape, operation, arrays<<31))
	case d.Source == "rrze_l2_stream":
		d.run("stream", d.workingSet()+" operation="+operation+" grid=wrapped block="+d.row["workgroup_size"]+shape)
	case test == "shared_read":
		d.run("shared-read", d.workingSet())
		if d.Machine == "rx6900xt" && kib > 128 {
			d.LeftOut = "the authors distrust this card's results beyond 128 KiB"
		} else if kib > 4<<10 {
			d.LeftOut = "beyond L2 the shared buffer does not measure DRAM, but how far workgroups drift apart over the whole run"
		}
	case test == "chunked_read" && d.Machine == "mi100":
		d.run("chunked-read", d.workingSet()+" element=float4")
	case test == "chunked_read":
		d.run("chunked-read", d.workingSet())
	case strings.HasPrefix(test, "l1_"):
		d.measure(micro.BytesPerCycle, "bytes_per_cycle")
		d.run("strides", "stride="+d.row["stride_elems"]+" element="+strings.TrimPrefix(test, "l1_"))
	case test == "babel_dot":
		d.run("dot-product", d.workingSet()+" block=256")
	case strings.HasPrefix(test, "babel_"):
		d.run("stream", d.workingSet()+" operation="+operation+" block=256")
	default:
		d.LeftOut = noBenchmark
	}
}

func dispatchRow(d *draft) {
	d.Suite = "dispatch"
	d.measure(micro.Microseconds, "time_us")
	metric := d.row["metric"]
	params, single := map[string]string{
		"opencl_queued_to_start": "method=to-start", "hip_roundtrip": "method=round-trip", "launch_and_sync": "method=round-trip kernel=count",
		"back_to_back_atomic": "method=back-to-back kernel=count", "graph_atomic": "method=graph kernel=count",
	}[metric]
	switch submit := map[string]string{"back_to_back_scale": "stream", "graph_scale": "graph"}[metric]; {
	case single:
		d.run("launch", params)
	case submit != "":
		d.rrzeClock()
		d.run("small-kernels", "working_set="+d.row["footprint_bytes"]+" block="+d.row["workgroup_size"]+" submit="+submit)
	case metric == "graph_increment":
		d.LeftOut = "the workgroup size is not known"
	default:
		d.LeftOut = noBenchmark
	}
}

var digits = lazy.Regexp(`\d+`)

// programFlags names the options that take the numbers in a problem size, where that is not --size alone.
var programFlags = map[string][]string{"fir": {"--length", "--taps"}, "kmeans": {"--points", "--features", "--clusters"}, "nbody": {"--bodies"},
	"bfs": {"--nodes", "--degree"}, "spmv": {"--rows", "--nnz"}}

// programs are those that the collection has for the MI300A, in order of name.
var programs = []string{"atax", "bfs", "bitonicsort", "fastwalshtransform", "fir", "kmeans", "matrixmultiplication",
	"matrixtranspose", "nbody", "relu", "spmv", "stencil2d", "vectoradd"}

// programSuite sets every third program aside, from the first. No preset may be fitted to those.
func programSuite(name string) string {
	if slices.Index(programs, name)%3 == 0 {
		return SetAside
	}
	return "programs"
}

func kernelRow(d *draft) {
	name, size := d.row["benchmark"], digits().FindAllString(d.row["problem_size"], -1)
	d.Suite = "kernels"
	d.measure(micro.Microseconds, "time_median_us", "time_mean_us")
	switch stripe, masked := strings.CutPrefix(name, "matmul1024_mask_stripe"); {
	case len(size) == 0:
		d.LeftOut = "no size is given"
	case d.Source == "mgpusim_mi300a":
		if name == "spmv_csr_scalar" { // its size is rows, columns and all non-zeros, but it takes those of a row
			rows, _ := strconv.Atoi(size[0])
			nonZeros, _ := strconv.Atoi(size[len(size)-1])
			name, size = "spmv", []string{size[0], strconv.Itoa(nonZeros / max(rows, 1))}
		}
		flags := programFlags[name]
		if flags == nil {
			flags = []string{"--size"}
		}
		command := name
		for i, flag := range flags[:min(len(flags), len(size))] {
			command += " " + flag + " " + size[i]
		}
		d.run(Program, command+" --iterations 1")
		d.Suite = programSuite(name)
		d.Unit = micro.Milliseconds
		d.Measured = d.number("time_min_us") / 1000
	case masked:
		d.Suite = "cu-mask"
		d.run("masked-product", "cus="+size[0]+" stripe="+stripe)
	case strings.HasPrefix(name, "vcopy_launch"):
		d.run("lone-launch", "elements="+size[0]+" launch="+digits().FindString(name))
		d.set("runtime.cold_launches=true") // they were taken while collecting counters
	case name == "dram_read":
		d.run("cold-walk", "steps="+size[0])
	case name == "l2_read":
		d.run("cold-walk", "steps="+size[0]+" before=4096")
	default:
		d.LeftOut = noBenchmark
	}
}

var coRunning = lazy.Regexp(`^matmul wg(\d+) beside wg(\d+); (\w+)$`)

func sharingRow(d *draft) {
	d.Suite = "co-running"
	d.measure(micro.Microseconds, "value")
	m := coRunning().FindStringSubmatch(d.row["scenario"])
	switch {
	case m == nil:
		d.LeftOut = noBenchmark
	case d.row["metric"] != "kernel_time_median":
		d.LeftOut = "the median of the same run is used"
	default:
		tile := map[string]string{"1024": "32", "256": "16"}
		masks := map[string]string{"full_shared": "cus=0", "evenly_partitioned": "cus=30 stripe=2 rival_cus=30", "unevenly_partitioned": "cus=31 stripe=2 rival_cus=30"}
		d.run("masked-product", masks[m[3]]+" tile="+tile[m[1]]+" rival_tile="+tile[m[2]])
	}
}

func peakRow(d *draft) {
	d.Suite = "peak"
	d.measure(micro.GFLOPs, "value")
	switch test, variant := d.row["test"], d.row["variant"]; {
	case test == "roofline_bandwidth":
		d.Suite, d.Unit = "roofline", micro.GBps
		d.run("roofline", "chain="+digits().FindString(variant))
	case test == "roofline_compute":
		d.Suite, d.LeftOut = "roofline", "the bandwidth of the same run is used"
		return
	case !strings.HasPrefix(d.Source, "clpeak_") || d.Source == "clpeak_mi300x":
		d.LeftOut = noBenchmark
		return
	case test == "global_memory_bandwidth":
		d.Suite, d.Unit = "global-read", micro.GBps
		d.run("global-read", "type="+variant)
	case test == "integer_compute_fast":
		d.run("peak", "type=fast"+variant)
	default:
		d.run("peak", "type="+variant)
	}
	if clock := d.row["clock_mhz"]; clock != "" {
		d.set("gpu.clock=" + clock + "MHz")
	}
}

// copyTime reads a copy's time or else its bandwidth, as its source calls for, and returns the clock that took it.
func (d *draft) copyTime() (clock string) {
	clock = "engine"
	switch d.Source {
	case "superbench_mi100", "tf_issue_359":
		clock = "events"
		d.measure(micro.Microseconds, "time_median_us")
	case "mgpusim_mi300a", "mgpusim_workloads":
		clock = "events"
		d.measure(micro.Microseconds, "time_min_us")
	case "amd_blog_osu": // a long window of messages, below HIP
		clock = "period"
		d.set("host.copy_call=0")
	case "rocm_issue_222": // below HIP, whose call it does not pay for
		clock = "host"
		d.set("host.copy_call=0")
		d.measure(micro.Microseconds, "time_min_us")
	default: // on the stamps of the engine or the kernel
		d.set("host.copy_call=0 runtime.copy.submit=0")
		d.measure(micro.Microseconds, "time_min_us")
	}
	if d.Measured == 0 {
		d.measure(micro.GBps, "bw_peak_gbps", "bw_median_gbps", "bw_mean_gbps")
	}
	if d.row["size_bytes"] == "" {
		d.LeftOut = "the size was not recorded"
	}
	return clock
}

func transferRow(d *draft) {
	d.Suite = "copies"
	clock := d.copyTime()
	note := d.row["note"]
	direction := d.row["direction"]
	// All that matters of the GPU's and the socket's numbers is whether they are together.
	gpu, perSocket := 0, map[string]int{"mpibind_mi50": 4, "amd_cluster_guide_rbt": 4, "amd_acceptance_mi300x": 4, "rccl_issue_1370": 1}[d.Source]
	if perSocket > 0 && direction != "d2d" && d.int("gpu_index")/perSocket != d.int("host_node") {
		gpu = 1
		d.set("gpus=2 links.gpus_per_socket=1")
	}
	ends := map[string]string{"h2d": "from=-1 to=#", "d2h": "from=# to=-1", "d2d": "from=# to=#", "bidir": "from=-1 to=# ways=2"}[direction]
	ends = strings.ReplaceAll(ends, "#", strconv.Itoa(gpu))
	d.run("copy", "size="+d.row["size_bytes"]+" "+ends+" clock="+clock)
	if d.row["host_memory"] == "pageable" {
		d.Params += " memory=pageable"
	}
	switch {
	case strings.Contains(note, "CPU threads"):
		d.LeftOut = "CPU threads made the copy, not the runtime"
	case d.Machine == "r9-nano":
		d.LeftOut = "AMD says that this card's SDMA was switched off, and that it is not healthy"
	case direction == "d2d" && d.row["bw_peak_gbps"] != "":
		d.LeftOut = "rocm-bandwidth-test counts these bytes twice: otherwise the MI50 and MI100 would exceed their memory's peak"
	case d.Source == "rccl_issue_1370" && gpu == 1:
		d.LeftOut = "the machine was found to be misconfigured"
	case d.Source == "rocm_issue_4793":
		d.set("links.pcie.bandwidth=15754MB/s") // its host has PCIe 3.0
	case d.Source == "mgpusim_workloads":
		d.set("runtime.copy.blit_up_to=16KiB") // it ran on ROCm 7.2, and the later runtimes declare that
	case strings.Contains(note, "by a kernel"):
		d.run("kernel-copy", "size="+d.row["size_bytes"]+" "+ends)
	}
}

func peerRow(d *draft) {
	d.Suite = "peers"
	clock := d.copyTime()
	from := d.int("src_gpu")
	to := d.int("dst_gpu")
	ways := 1
	if d.row["direction"] == "bidir" {
		ways = 2
	}
	d.set("gpus=8")
	switch {
	case d.Source == "rccl_issue_1370":
		d.LeftOut = "the machine was found to be misconfigured"
	case d.Source == "amd_cluster_guide_rbt":
		if hive := []int{0, 1, 6, 7}; slices.Contains(hive, from) != slices.Contains(hive, to) {
			d.LeftOut = "more than PCIe 4.0 x16 can carry"
		}
		from, to = 0, 1
	case d.Machine == "mi300x": // every pair is alike
		from, to = 0, 1
	}
	params := fmt.Sprintf("size=%s from=%d to=%d ", d.row["size_bytes"], from, to)
	switch d.row["engine"] {
	case "kernel": // TransferBench's own
		if ways == 2 { // it adds the rates of two like kernels
			params, d.Measured = params+"back="+d.row["size_bytes"], d.Measured/2
		}
		d.run("kernel-copy", strings.TrimSpace(params+transferShapes[d.row["note"]]))
		return
	case "blit_kernel":
		d.set("runtime.copy.sdma=off")
	default:
		d.set("runtime.copy.peer_blit_up_to=0")
	}
	d.run("copy", fmt.Sprintf("%sways=%d clock=%s", params, ways, clock))
}

// transferShapes gives the workgroups of the single transfers, by their notes. Two of them ran against each other.
var transferShapes = map[string]string{
	"4 CUs":                            "groups=4",
	"4 CUs; opposite copy ran at once": "groups=4 back=2097152 back_groups=8",
	"8 CUs; opposite copy ran at once": "groups=8 back=1048576 back_groups=4",
}
