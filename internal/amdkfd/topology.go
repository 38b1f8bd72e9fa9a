//go:build linux

package amdkfd

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// FirstRenderNode is the minor number of the first GPU's.
const FirstRenderNode = 128

const topologyDir = "sys/devices/virtual/kfd/kfd/topology/"

// tree is the text of some files, by path.
type tree map[string]string

// properties is a file of names and numbers.
type properties []struct {
	name  string
	value int
}

func (p properties) String() string {
	var text strings.Builder
	for _, line := range p {
		fmt.Fprintln(&text, line.name, line.value)
	}
	return text.String()
}

// WriteSysfs describes the machine under a directory, as amdkfd does under /sys. Node 0 is the host, and the GPUs follow.
func (d *Device) WriteSysfs(root string) (err error) {
	t := tree{
		topologyDir + "generation_id":     "1\n",
		topologyDir + "system_properties": properties{{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}}.String(),
		"sys/module/amdgpu/initstate":     "live\n",

		"sys/module/amdgpu/parameters/cwsr_enable": fmt.Sprintln(bit(d.config.GPU.CP.CWSR)),
		"sys/module/amdgpu/parameters/emu_mode":    "0\n",
	}
	d.describeHost(t)
	for gpu := range d.config.GPUs {
		d.describeGPU(t, gpu)
		d.describeBlocks(t, gpu)
	}
	for name, text := range t {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o400))
	}
	return err
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

func nodeOf(a sim.Agent) int { return a.GPU() + 1 }

// addNode adds a node's files, and the counts of its parts to its properties.
func (t tree) addNode(a sim.Agent, id gpuID, own, bank properties, caches, links []properties) {
	dir := fmt.Sprintf("%snodes/%d/", topologyDir, nodeOf(a))
	own = append(own, properties{{"mem_banks_count", 1}, {"caches_count", len(caches)}, {"io_links_count", len(links)}, {"p2p_links_count", 0}}...)
	t[dir+"gpu_id"], t[dir+"properties"] = fmt.Sprintln(id), own.String()
	t[dir+"mem_banks/0/properties"] = bank.String()
	for i, cache := range caches {
		t[fmt.Sprintf("%scaches/%d/properties", dir, i)] = cache.String()
	}
	for i, link := range links {
		t[fmt.Sprintf("%sio_links/%d/properties", dir, i)] = link.String()
	}
}

// describeHost gives the real host's cores, which the runtime looks up in /proc, and the simulated one's memory.
func (d *Device) describeHost(t tree) {
	var links []properties
	for gpu := range d.config.GPUs {
		if agent := sim.GPUAgent(gpu); d.node.Memory.Links.Reaches(sim.Host, agent) {
			links = append(links, d.describeLink(sim.Host, agent))
		}
	}
	t.addNode(sim.Host, 0, properties{{"cpu_cores_count", runtime.NumCPU()}, {"simd_count", 0}, {"cpu_core_id_base", 0}},
		properties{{"heap_type", 0}, {"size_in_bytes", int(d.config.Host.DRAM.Size)}, {"flags", 0}}, nil, links)
}

func (d *Device) describeGPU(t tree, gpu int) {
	const (
		amd, firstSIMD = 0x1002, 1 << 31
		// Below 1000, the runtime does not expect the firmware to give scratch back unasked.
		firmwareVersion = 900
		scratchSlots    = 32
		gwsResources    = 64
		aqlDoorbells    = 2 << 12
		sramECC         = 1 << 26
		supportsSVM     = 1 << 27
		coherentHost    = 1 << 28
		publicHeap      = 1
		privateHeap     = 2
	)
	c, g, agent := d.config, &d.config.GPU, sim.GPUAgent(gpu)
	features, partitions := g.Target.Features(), c.GPUs/d.node.Whole.GPUs
	major, minor, stepping := g.Target.Version()
	arrays, simdID := g.Engines*g.Arrays, firstSIMD+gpu*g.TotalCUs()
	links, hive := []properties{d.describeLink(agent, sim.Host)}, 0
	for peer := range c.GPUs {
		if other := sim.GPUAgent(peer); peer != gpu && d.node.Memory.Links.Reaches(agent, other) {
			links = append(links, d.describeLink(agent, other))
			if d.node.Memory.Links.Route(agent, other).XGMI {
				hive = 1 + gpu/partitions/c.Links.Hive
			}
		}
	}
	if g.CU.HostFabric { // it is in a hive with the CPU
		hive = max(hive, 1)
	}
	own := properties{
		{"cpu_cores_count", 0}, {"simd_count", g.TotalCUs() * g.CU.SIMDs}, {"simd_id_base", simdID}, {"simd_per_cu", g.CU.SIMDs},
		{"max_waves_per_simd", g.CU.Slots}, {"lds_size_in_kb", int(min(g.CU.LDS.Size, sim.Bytes(features.LDS.Limit)) / sim.KiB)},
		{"gds_size_in_kb", 0}, {"num_gws", gwsResources * bit(features.Runtime.CooperativeLaunch)}, {"wave_front_size", g.Target.DefaultWaveSize()},
		{"array_count", arrays * g.XCDs}, {"simd_arrays_per_engine", g.Arrays}, {"cu_per_simd_array", (g.CUs + arrays - 1) / arrays},
		{"max_slots_scratch_cu", scratchSlots}, {"gfx_target_version", (major*100+minor)*100 + stepping},
		{"vendor_id", amd}, {"device_id", 0}, {"location_id", (gpu/partitions+1)<<8 | gpu%partitions}, {"domain", 0}, {"drm_render_minor", FirstRenderNode + gpu},
		{"hive_id", hive}, {"unique_id", gpu + 1}, {"num_xcc", g.XCDs}, {"num_cp_queues", g.CP.Slots},
		{"num_sdma_engines", g.SDMA.Engines}, {"num_sdma_xgmi_engines", g.SDMA.XGMIEngines}, {"num_sdma_queues_per_engine", g.SDMA.Queues},
		{"max_engine_clk_fcompute", int(g.Clock / sim.MHz)}, {"local_mem_size", 0}, {"fw_version", firmwareVersion}, {"sdma_fw_version", firmwareVersion},
		{"capability", supportsSVM | aqlDoorbells | sramECC*bit(features.Runtime.SRAMECC) | coherentHost*bit(g.CU.HostFabric)}, {"debug_prop", 0},
	}
	heap := privateHeap
	if c.Links.LargeBAR {
		heap = publicHeap
	}
	bank := properties{
		{"heap_type", heap}, {"size_in_bytes", int(g.Memory.DRAM.Size)}, {"flags", 0}, {"width", g.MemoryBus}, {"mem_clk_max", int(g.MemoryClock / sim.MHz)},
	}
	var caches []properties
	for level, size := range []sim.Bytes{g.CU.L1.Size, g.Memory.L2.Size, g.Memory.L3.Size} {
		const gpuDataCache = 9
		line := []sim.Bytes{g.CU.L1.Line, g.Memory.L2.Line, g.Memory.L2.Line}[level]
		if size > 0 {
			caches = append(caches, properties{
				{"processor_id_low", simdID}, {"level", level + 1}, {"size", int(size / sim.KiB)}, {"cache_line_size", int(line)}, {"type", gpuDataCache},
			})
		}
	}
	t.addNode(agent, idOf(gpu), own, bank, caches, links)
}

// describeBlocks gives the versions of a GPU's blocks, by which a client that writes its own packets chooses their format.
func (d *Device) describeBlocks(t tree, gpu int) {
	const graphics, sdma, bus = 11, 42, 108 // their hardware ids
	versions := &d.config.GPU.Target.Features().Blocks
	for id, version := range map[int][3]int{graphics: versions.Graphics, sdma: versions.SDMA, bus: versions.Bus} {
		for i, part := range []string{"major", "minor", "revision"} {
			t[fmt.Sprintf("sys/class/drm/renderD%d/device/ip_discovery/die/0/%d/0/%s", FirstRenderNode+gpu, id, part)] = fmt.Sprintln(version[i])
		}
	}
}

// describeLink has the types, weights and flags of amdkfd's kfd_crat.c and kfd_topology.c.
func (d *Device) describeLink(from, to sim.Agent) properties {
	const (
		pcie, pcieWeight     = 2, 20
		xgmi, xgmiWeight     = 11, 15
		packageWeight        = 13
		enabled, nonCoherent = 1, 2
		megabytes            = 1e6
		packageRate          = 819200 * megabytes
	)
	route, partitions := d.node.Memory.Links.Route(from, to), d.config.GPUs/d.node.Whole.GPUs
	kind, weight, rate := xgmi, xgmiWeight*route.Hops, d.config.Links.XGMI.Bandwidth*sim.Rate(route.Width)
	switch toHost := from == sim.Host || to == sim.Host; {
	case toHost && d.config.GPU.SharedMemory:
		weight, rate = packageWeight, packageRate
	case toHost && d.config.GPU.CU.HostFabric:
		weight, rate = xgmiWeight, d.config.Links.PCIe.Bandwidth
	case toHost:
		kind, weight, rate = pcie, pcieWeight, d.config.Links.PCIe.Bandwidth
	case from.GPU()/partitions == to.GPU()/partitions:
		weight, rate = packageWeight, packageRate
	case !route.XGMI:
		kind, weight, rate = pcie, 2*pcieWeight, d.config.Links.PCIe.Bandwidth
	case partitions > 1:
		weight = 2*packageWeight + xgmiWeight
	}
	return properties{
		{"type", kind}, {"node_from", nodeOf(from)}, {"node_to", nodeOf(to)}, {"weight", weight},
		{"min_bandwidth", int(rate / megabytes)}, {"max_bandwidth", int(rate / megabytes)},
		{"flags", enabled | nonCoherent*bit(kind == pcie && to != sim.Host)},
	}
}
