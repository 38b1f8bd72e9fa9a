package machine

import "github.com/gfxsim/gfxsim/sim"

// The values of CopyPolicy's choices.
const (
	PeersByTopology = "topology"
	PeersIfEnabled  = "enabled"

	SourceEngine = "source"
	StreamEngine = "stream"

	SDMAAuto = "auto"
	SDMAOn   = "on"
	SDMAOff  = "off"
)

// CopyPolicy is how a runtime chooses the engine for memory that a GPU can reach.
type CopyPolicy struct {
	SDMA         string    `yaml:"sdma" choices:"auto,on,off" doc:"whether SDMA engines copy, or blit kernels (HSA_ENABLE_SDMA); auto is off on gfx700 and gfx8"`
	BlitUpTo     sim.Bytes `yaml:"blit_up_to" range:"0..4TiB" doc:"a copy up to this size is a blit kernel, pageable memory pinned first (GPU_FORCE_BLIT_COPY_SIZE)"`
	Rings        int       `yaml:"rings" range:"1..64" doc:"rings that a process has on one engine, dealt to streams; in one ring a waiting copy holds up those behind it"`
	Submit       sim.Time  `yaml:"submit" range:"0..1ms" doc:"host time to write one DMA's packets and ring the doorbell"`
	BlitResidual sim.Time  `yaml:"blit_residual" range:"0..1ms" doc:"a residual: host time for each blit that takes the place of a DMA to or from the host when SDMA is off"`

	HostWaitBelow sim.Bytes `yaml:"host_wait_below" range:"0..4TiB" doc:"after a smaller DMA, the host waits for up to 10 us before it queues the stream's next one, which then needs no poll"`

	LocalSDMABelow sim.Bytes `yaml:"local_sdma_below" range:"0..4TiB" doc:"a smaller asynchronous copy within a GPU uses SDMA instead of a blit kernel"`
	DeviceBlocks   bool      `yaml:"device_blocks" doc:"whether hipMemcpy and hipMemset wait when only device memory is involved"`

	PeerRule       string    `yaml:"peer_rule" choices:"topology,enabled" doc:"when a copy between GPUs is direct: if the topology allows, or only once access is enabled"`
	PeerEngine     string    `yaml:"peer_engine" choices:"source,stream" doc:"whose SDMA engine makes a direct copy between GPUs"`
	PeerBlitUpTo   sim.Bytes `yaml:"peer_blit_up_to" range:"0..4TiB" doc:"a direct copy between GPUs up to this size is a blit kernel (ROC_P2P_SDMA_SIZE)"`
	LinkBlitGroups int       `yaml:"link_blit_groups" range:"1..65536" doc:"most workgroups of a blit kernel that crosses a link"`
	StagePeers     bool      `yaml:"stage_peers" doc:"send every copy between GPUs through the host (HIP_FORCE_P2P_HOST bit 0)"`
	HidePeers      bool      `yaml:"hide_peers" doc:"make hipDeviceCanAccessPeer answer no (HIP_FORCE_P2P_HOST bit 1)"`
}

// defaultCopyPolicy returns the behaviour of ROCm 6.
func defaultCopyPolicy() CopyPolicy {
	return CopyPolicy{
		SDMA: SDMAAuto, Rings: 1, Submit: sim.Microsecond,
		PeerRule: PeersByTopology, PeerEngine: SourceEngine, PeerBlitUpTo: sim.MiB, LinkBlitGroups: 16,
	}
}

// hcc2016CopyPolicy returns the behaviour of HIP on HCC in September 2016.
func hcc2016CopyPolicy() CopyPolicy {
	p := defaultCopyPolicy()
	p.SDMA = SDMAOn
	p.LocalSDMABelow = sim.MiB
	p.DeviceBlocks = true
	p.PeerRule = PeersIfEnabled
	p.PeerEngine = StreamEngine
	p.PeerBlitUpTo = 0
	return p
}
