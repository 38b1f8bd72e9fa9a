package keys_test

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

//go:generate go run github.com/gfxsim/gfxsim/internal/toolchain/bundle testdata

//go:embed testdata/probes.hsaco
var kernels []byte

// probe is a short program, on a machine so small that the program strains it.
type probe struct {
	name    string
	feels   *regexp.Regexp // the keys that it is tried on, which only saves time
	machine string
	set     string
	run     func(*program)
}

const (
	small       = "gpu.cus=4 gpu.shader_engines=2 gpu.arrays=1 "
	smallCaches = small + "gpu.l1.size=8KiB gpu.l2.size=64KiB gpu.l2.channels=2 gpu.l2.ways=8 gpu.l2.dirty_ways=4 gpu.l3.size=128KiB gpu.l3.channels=2 " +
		"gpu.dram.channels=2 gpu.dram.banks=4 gpu.dram.bandwidth=100GB/s gpu.scalar_cache.size=1KiB gpu.instruction_cache.size=1KiB " +
		"gpu.tlb.page=8KiB gpu.tlb.host_page=8KiB gpu.tlb.l1_entries=4 gpu.tlb.l2_entries=16 gpu.tlb.walkers=4 "
	smallCopies = small + "gpus=4 links.hive=3 links.topology=mesh links.gpus_per_socket=2 gpu.sdma.xgmi_engines=2 gpu.sdma.queues=2 runtime.copy.rings=2 " +
		"runtime.staging.size=8KiB runtime.staging.upload_pin_above=64KiB runtime.staging.download_pin_above=64KiB runtime.staging.pin_piece=64KiB " +
		"runtime.staging.cpu_below=4KiB runtime.staging.peer_size=32KiB runtime.copy.peer_blit_up_to=48KiB runtime.copy.link_blit_groups=2 " +
		"links.large_bar=true links.pcie_peers=true "
	smallQueues = small + "gpu.cp.slots=3 gpu.cp.pipes=1 gpu.cp.processes=2 gpu.cp.quantum=20us gpu.cp.pipe_quantum=2us gpu.cp.save_window=8KiB gpu.cp.engine_backlog=1 "
)

var (
	gpuKeys    = regexp.MustCompile(`^gpu\.`)
	hostKeys   = regexp.MustCompile(`^(gpus|host|links|runtime|gpu\.(sdma|shared_memory))`)
	pagingKeys = regexp.MustCompile(`^(paging\.|runtime\.xnack)`)
	cpKeys     = regexp.MustCompile(`^gpu\.cp\.`)
)

var probes = []probe{
	{"launches", regexp.MustCompile(`^(runtime|host|gpu\.cp)\.`), "mi210", small + "runtime.queue_packets=64 runtime.command_buffers=2 runtime.command_buffer_size=4KiB", launches},
	{"copies", hostKeys, "mi210", smallCopies, copies},
	{"staged copies between GPUs", hostKeys, "mi210", smallCopies + "runtime.copy.peer_rule=enabled", copies},
	{"copies without SDMA", regexp.MustCompile(`^runtime\.copy\.blit`), "mi210", smallCopies + "runtime.copy.sdma=off", copies},
	{"sharing", cpKeys, "mi210", smallQueues, sharing},
	{"sharing by priority", cpKeys, "mi210", small + "gpu.cp.policy=wait", sharing},
	{"reset", cpKeys, "mi210", small + "gpu.cp.cwsr=false gpu.cp.preempt_timeout=2us gpu.cp.reset_latency=1ms", reset},
	{"arithmetic", regexp.MustCompile(`^gpu\.(\w+$|alu|lds|instruction)`), "mi300x", smallCaches + "gpu.xcds=1 gpu.slots=2", arithmetic},
	{"barriers on RDNA", regexp.MustCompile(`^gpu\.barrier`), "rx7900xtx", smallCaches, arithmetic},
	{"a lone wave", regexp.MustCompile(`^gpu\.scalar_cache`), "mi210", small + "gpu.scalar_cache.size=512 gpu.scalar_cache.ways=8", loneWave},
	{"traffic", gpuKeys, "mi300x", smallCaches + "gpu.xcds=2", traffic(false)},
	{"traffic between slow XCDs", regexp.MustCompile(`^gpu\.probe`), "mi300x", small + "gpu.xcds=2 gpu.probe_cycles=100", traffic(false)},
	{"traffic in a partition", regexp.MustCompile(`partition$`), "mi300x", smallCaches + "gpu.xcds=2 gpu.partition=cpx", traffic(false)},
	{"traffic on RDNA", gpuKeys, "rx7900xtx", smallCaches + "gpu.gl1.size=16KiB", traffic(false)},
	{"traffic to the host", regexp.MustCompile(`^(host\.dram|gpu\.tlb)`), "mi210", smallCaches + "host.dram.channels=1 host.dram.bandwidth=10GB/s", traffic(true)},
	{"occupancy", gpuKeys, "mi210", "gpu.cus=1 gpu.shader_engines=1 gpu.vgpr_file=28KiB", occupancy},
	{"traffic into short queues", regexp.MustCompile(`^gpu\.(l1|write_buffer)`), "mi210", smallCaches + "gpu.l1.queue=4 gpu.l3.size=0 gpu.fabric_write_bandwidth=5GB/s gpu.write_buffer=150ns gpu.l2.size=16KiB gpu.l2.dirty_ways=1 gpu.tlb.page=2MiB", traffic(false)},
	{"a backlog of packets", regexp.MustCompile(`^(runtime|gpu\.cp)\.`), "mi210", "runtime.queue_packets=64", backlog},
	{"page faults", pagingKeys, "mi210", small + "gpu.dram.size=64MiB runtime.xnack=true paging.granularity=1MiB", paging},
	{"prefetches", pagingKeys, "mi210", small, paging},
	{"copies both ways", regexp.MustCompile(`^links\.`), "mi210", smallCopies + "links.xgmi.bandwidth=5GB/s links.socket.bandwidth=5GB/s links.socket.reply=8", bothWays},
}

func (p probe) settings() []string { return strings.Fields(p.set) }

// times runs the probe, and returns when everything in it happened.
func (p probe) times(config machine.Config) (string, error) {
	node, err := machine.New(config, machine.Options{})
	if err != nil {
		return "", err
	}
	defer node.Close()
	node.Engine.Log = io.Discard
	node.Engine.SetTimeLimit(sim.Second)
	var spans []sim.Span
	node.Engine.Observe(sim.Observer(func(record sim.Record) {
		switch r := record.(type) {
		case *sim.APICall:
			spans = append(spans, r.Span)
		case *sim.Dispatch:
			spans = append(spans, r.Span)
		case *sim.Transfer:
			spans = append(spans, r.Span)
		}
	}))
	rt, err := hip.New(node, hip.Options{})
	if err != nil {
		return "", err
	}
	defer rt.Close()
	g := &program{Runtime: rt}
	p.run(g)
	g.do(rt.DeviceSynchronize())
	return fmt.Sprintf("%d", spans), g.err
}

// program keeps its first error. Calls that then get nil handles just fail too.
type program struct {
	*hip.Runtime
	err error
}

func (g *program) do(err error) { g.err = cmp.Or(g.err, err) }

func (g *program) ptr(p hip.Ptr, err error) hip.Ptr {
	g.do(err)
	return p
}

func (g *program) load(code []byte, name string) *hip.Kernel {
	m, err := g.LoadModule(code)
	if err != nil {
		g.do(err)
		return nil
	}
	k, err := m.Kernel(name)
	g.do(err)
	return k
}

func (g *program) shader(name string) *hip.Kernel {
	code, err := shaders.Code(name)
	g.do(err)
	return g.load(code, name)
}

func (g *program) stream(o hip.StreamOptions) *hip.Stream {
	s, err := g.StreamCreate(o)
	g.do(err)
	return s
}

func (g *program) launch(s *hip.Stream, k *hip.Kernel, groups, size int, args ...any) {
	g.do(g.Launch(k, hip.LaunchConfig{Grid: hip.Dim3{X: groups}, Block: hip.Dim3{X: size}, Stream: s}, args...))
}

func arithmetic(g *program) {
	out := g.ptr(g.Malloc(4 * sim.KiB))
	g.launch(nil, g.load(kernels, "arithmetic"), 10, 256, out, 3)
	g.launch(nil, g.load(kernels, "sprawl"), 1, 64, out, 8)
}

func traffic(onHost bool) func(*program) {
	return func(g *program) {
		const words = 1 << 17
		data := g.ptr(g.Malloc(4 * words))
		if onHost {
			data = g.ptr(g.HostMalloc(4*words, 0))
		}
		g.launch(nil, g.load(kernels, "traffic"), 8, 128, data, data, words, 8)
	}
}

// loneWave has no other wave to hide its scalar loads.
func loneWave(g *program) {
	const words = 1 << 11
	data := g.ptr(g.Malloc(4 * words))
	g.launch(nil, g.load(kernels, "traffic"), 1, 1, data, g.ptr(g.HostMalloc(4*words, 0)), words, 48)
}

// occupancy launches more workgroups than a CU holds, bound by each resource in turn.
func occupancy(g *program) {
	spin := g.shader("spin")
	g.launch(nil, spin, 40, 64, nil, nil, 2)
	g.launch(nil, spin, 20, 128, nil, nil, 2)
	g.do(g.Launch(spin, hip.LaunchConfig{Grid: hip.Dim3{X: 20}, Block: hip.Dim3{X: 64}, Shared: 4100}, nil, nil, 2))
}

func launches(g *program) {
	noop, spin := g.shader("noop"), g.shader("spin")
	g.ptr(g.Malloc(1))
	event, err := g.EventCreate(0)
	g.do(err)
	var s *hip.Stream
	for range 6 {
		s = g.stream(hip.StreamOptions{})
		g.launch(s, spin, 8, 256, nil, nil, 10)
	}
	g.do(g.EventRecord(event, s))
	for range 70 {
		g.launch(nil, spin, 1, 1, nil, nil, 1)
	}
	for range 200 {
		g.launch(nil, noop, 1, 1)
	}
	g.do(g.BeginCapture(s))
	g.launch(s, noop, 1, 1)
	graph, err := g.EndCapture(s)
	if err != nil {
		g.do(err)
		return
	}
	executable, err := graph.Instantiate()
	g.do(err)
	g.do(g.GraphLaunch(executable, s))
}

// paging touches more managed memory than the GPU holds, twice over.
func paging(g *program) {
	const size = 16 * sim.MiB
	g.ptr(g.Malloc(52 * sim.MiB))
	x, touch := g.ptr(g.MallocManaged(size)), g.shader("copy_dword")
	g.do(g.MemPrefetchAsync(x, sim.MiB, 0, nil))
	for at := sim.Bytes(0); at < 2*size; at += sim.MiB {
		g.launch(nil, touch, 1, 1, x.Add(at%size), x.Add(at%size))
	}
}

func backlog(g *program) {
	noop := g.shader("noop")
	g.launch(nil, noop, 500, 1)
	g.launch(nil, g.shader("spin"), 1, 1, nil, nil, 1000)
	for range 100 {
		g.launch(nil, noop, 1, 1)
	}
}

// bothWays loads both directions of an xGMI link, and of the link between the sockets.
func bothWays(g *program) {
	const n = 256 * sim.KiB
	var device [4]hip.Ptr
	for i := range device {
		g.do(g.SetDevice(i))
		device[i] = g.ptr(g.Malloc(2 * n))
	}
	for _, pair := range [][2]int{{0, 1}, {1, 0}, {0, 3}, {3, 0}} {
		g.do(g.SetDevice(pair[0]))
		g.do(g.MemcpyAsync(device[pair[1]].Add(n), device[pair[0]], n, hip.MemcpyDefault, g.stream(hip.StreamOptions{})))
	}
	g.do(g.Sleep(sim.Millisecond))
}

func copies(g *program) {
	const n = 256 * sim.KiB
	var device [4]hip.Ptr
	for i := len(device) - 1; i >= 0; i-- {
		g.do(g.SetDevice(min(i, g.DeviceCount()-1)))
		device[i] = g.ptr(g.Malloc(2 * n))
	}
	pinned, pageable := g.ptr(g.HostMalloc(n, 0)), make(hip.Host, n)
	streams := []*hip.Stream{g.stream(hip.StreamOptions{}), g.stream(hip.StreamOptions{})}
	for _, size := range []sim.Bytes{2 * sim.KiB, 48 * sim.KiB, n} {
		for i, ends := range [][2]hip.Memory{
			{device[0], pinned}, {device[0].Add(n), pinned}, {pinned, device[0]}, {device[1], device[0]}, {device[2], device[0]},
			{device[0], device[1]}, {device[3], device[0]}, {device[0], pageable}, {pageable, device[0]}, {device[2], pageable},
		} {
			g.do(g.MemcpyAsync(ends[0], ends[1], size, hip.MemcpyDefault, streams[i%2]))
		}
	}
	g.do(g.MemcpyAsync(device[0], device[0].Add(n), sim.KiB, hip.MemcpyDefault, nil))
	g.do(g.Memcpy(device[0], device[0].Add(n), sim.KiB, hip.MemcpyDefault))
}

// sharing gives three processes more queues than there are slots.
func sharing(g *program) {
	var tenants []*program
	for _, priority := range []hip.Priority{hip.PriorityLow, hip.PriorityLow, hip.PriorityHigh} {
		rt, err := g.NewProcess()
		if err != nil {
			g.do(err)
			return
		}
		defer rt.Close()
		tenant := &program{Runtime: rt}
		for range 2 {
			tenant.launch(tenant.stream(hip.StreamOptions{Priority: priority, OwnQueue: true}), tenant.shader("spin"), 24, 512, nil, nil, 6)
		}
		g.do(g.Sleep(5 * sim.Microsecond))
		tenants = append(tenants, tenant)
	}
	for _, tenant := range tenants {
		g.do(cmp.Or(tenant.err, tenant.DeviceSynchronize()))
	}
}

func reset(g *program) {
	g.launch(nil, g.shader("infinite_loop"), 1, 1)
	g.do(g.Sleep(10 * sim.Microsecond))
	if err := g.QueueDequeue(nil); !errors.Is(err, hip.ErrLaunchTimeOut) {
		g.do(errors.New("the GPU was not reset"))
	}
	g.do(g.QueueRequeue(nil))
}
