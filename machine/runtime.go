package machine

import (
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/suggest"
	"github.com/gfxsim/gfxsim/internal/staging"
	"github.com/gfxsim/gfxsim/sim"
)

// Runtime describes the HIP runtime. A profile is a set of these values.
type Runtime struct {
	Profile    string `yaml:"profile" choices:"rocm-6,rocm-7,hcc-2016" doc:"the release whose behaviour the other runtime values start from"`
	HIPVersion int    `yaml:"hip_version" range:"6..7" doc:"whose rules hold where HIP 7.0 changed them, such as what hipGetLastError keeps and what a capture forbids"`

	Launch       sim.Time `yaml:"launch" range:"0..1s" doc:"what a kernel launch adds to host.call, up to the doorbell"`
	AfterLaunch  sim.Time `yaml:"after_launch" range:"0..1s" doc:"what a launch takes once it has rung the doorbell"`
	GraphNode    sim.Time `yaml:"graph_node" range:"0..1s" doc:"what each node adds to the launch of a graph"`
	Record       sim.Time `yaml:"record" range:"0..1s" doc:"what recording an event adds to host.call"`
	SyncResidual sim.Time `yaml:"sync_residual" range:"0..1s" doc:"a residual: what a thread's first wait after it has launched kernels adds to host.wake"`
	Allocate     sim.Time `yaml:"allocate" range:"0..1s" doc:"what an allocation adds to host.call"`

	HardwareQueues int    `yaml:"hardware_queues" range:"1..128" doc:"queues that the streams of one device and priority share"`
	QueuePackets   int    `yaml:"queue_packets" range:"64..131072" doc:"packets in a queue's ring, a power of two"`
	NullStreamSync string `yaml:"null_stream_sync" choices:"markers,host" doc:"how the null stream and blocking streams wait for each other"`
	LaunchBlocking bool   `yaml:"launch_blocking" doc:"every launch waits for its kernel"`
	XNACK          bool   `yaml:"xnack" doc:"GPUs retry page faults, so that managed memory moves when it is touched, as under HSA_XNACK=1"`
	ColdLaunches   bool   `yaml:"cold_launches" doc:"every kernel finds L2 empty, as when a profiler collects counters"`

	CommandBuffers    int       `yaml:"command_buffers" range:"2..1024" doc:"buffers that a queue reuses in turn for kernel arguments"`
	CommandBufferSize sim.Bytes `yaml:"command_buffer_size" range:"4KiB..64MiB" doc:"bytes in each, a multiple of 4KiB"`
	Kernargs          string    `yaml:"kernargs" choices:"auto,host,device" doc:"the memory that holds kernel arguments; auto is device on gfx942 and for graphs without branches, and host elsewhere"`
	ResourceCache     sim.Bytes `yaml:"resource_cache" range:"0..1TiB" doc:"most memory of released resources (OpenCL buffers) that is kept for reuse"`
	StackSize         sim.Bytes `yaml:"stack_size" range:"0..128KiB" doc:"stack of a work-item whose kernel recurses or calls through pointers"`
	PrintfBuffer      sim.Bytes `yaml:"printf_buffer" range:"64..1GiB" doc:"what one launch may print through a buffer; the rest is dropped"`

	PreferredWorkgroup int  `yaml:"preferred_workgroup" range:"1..1024" doc:"work-items in a group when an OpenCL launch names no size"`
	SplitWorkgroup     bool `yaml:"split_workgroup" doc:"OpenCL tells the preferred work-group size from the maximum of 1024; if false, the preferred size is the maximum"`
	Build              int  `yaml:"build" range:"1..99999" doc:"build number in the AMD-APP version string"`
	LegacyProperties   bool `yaml:"legacy_properties" doc:"device properties are filled in as HIP did in 2016"`
	NonCoherentMemory  bool `yaml:"non_coherent_memory" doc:"OpenCL reports no shared virtual memory, as under OPENCL_USE_NC_MEMORY_POLICY"`

	Staging staging.Config `yaml:"staging" doc:"pageable copies"`
	Copy    CopyPolicy     `yaml:"copy" doc:"which engine copies"`
}

// defaultRuntime returns the profile rocm-6. With host.call, Launch makes the
// 0.8 us that HIP's own tests report for a module launch; the other times are estimates.
func defaultRuntime() Runtime {
	return Runtime{
		Profile: "rocm-6", HIPVersion: 6,
		Launch: 700 * sim.Nanosecond, GraphNode: 200 * sim.Nanosecond,
		Allocate:       10 * sim.Microsecond,
		HardwareQueues: 4, QueuePackets: 4096, NullStreamSync: "markers",
		CommandBuffers: 8, CommandBufferSize: 64 * sim.KiB, Kernargs: "auto",
		ResourceCache: 64 * sim.MiB, StackSize: sim.KiB, PrintfBuffer: 4 * sim.MiB,
		PreferredWorkgroup: 256, SplitWorkgroup: true, Build: 3581,
		Staging: staging.DefaultConfig(), Copy: defaultCopyPolicy(),
	}
}

func rocm7() Runtime {
	r := defaultRuntime()
	r.Profile, r.HIPVersion = "rocm-7", 7
	return r
}

func hcc2016() Runtime {
	r := defaultRuntime()
	r.Profile, r.NullStreamSync, r.Kernargs = "hcc-2016", "host", "host"
	r.PrintfBuffer, r.SplitWorkgroup, r.Build, r.LegacyProperties = sim.MiB, false, 2222, true
	r.Staging, r.Copy = staging.HCC2016Config(), hcc2016CopyPolicy()
	return r
}

// runtimeProfile returns the values of a named profile.
func runtimeProfile(name string) (Runtime, error) {
	var names []string
	for _, profile := range []Runtime{defaultRuntime(), rocm7(), hcc2016()} {
		if profile.Profile == name {
			return profile, nil
		}
		names = append(names, profile.Profile)
	}
	return Runtime{}, suggest.Unknown("runtime.profile", name, names)
}

// Validate refuses rings that cannot be built.
func (r Runtime) Validate() error {
	if bits.OnesCount(uint(r.QueuePackets)) != 1 {
		return fmt.Errorf("queue_packets is %d, but must be a power of two", r.QueuePackets)
	}
	if r.CommandBufferSize%(4*sim.KiB) != 0 {
		return fmt.Errorf("command_buffer_size is %v, but must be a multiple of 4KiB", r.CommandBufferSize)
	}
	return nil
}
