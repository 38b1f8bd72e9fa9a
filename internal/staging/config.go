package staging

import "github.com/gfxsim/gfxsim/sim"

// Strategy is a way to move pageable memory.
type Strategy string

// The strategies, as a machine file spells them.
const (
	BySize Strategy = "by-size" // not itself a strategy: the thresholds choose
	Staged Strategy = "staged"
	Pin    Strategy = "pin"
	CPU    Strategy = "cpu"
)

// Config describes how a runtime copies what a DMA engine cannot reach.
type Config struct {
	Strategy Strategy  `yaml:"strategy" choices:"by-size,staged,pin,cpu" doc:"how pageable memory moves; cpu needs links.large_bar, and leaves downloads staged"`
	Size     sim.Bytes `yaml:"size" range:"64..1GiB" doc:"bytes in one staging buffer"`
	Buffers  int       `yaml:"buffers" range:"1..64" doc:"staging buffers for each direction of a device"`

	CPUBelow         sim.Bytes `yaml:"cpu_below" range:"0..4TiB" doc:"by size: the CPU stores a smaller upload through the large BAR"`
	UploadPinAbove   sim.Bytes `yaml:"upload_pin_above" range:"0..4TiB" doc:"by size: a larger upload is pinned in place"`
	DownloadPinAbove sim.Bytes `yaml:"download_pin_above" range:"0..4TiB" doc:"by size: a larger download is pinned in place"`
	PinPiece         sim.Bytes `yaml:"pin_piece" range:"4KiB..4TiB" doc:"most that is pinned at once"`
	AsyncUpload      bool      `yaml:"async_upload" doc:"whether a staged hipMemcpyAsync upload returns once the CPU has filled the buffers"`

	PeerSize    sim.Bytes `yaml:"peer_size" range:"64..1GiB" doc:"bytes in one buffer of a copy between GPUs that goes through the host"`
	PeerBuffers int       `yaml:"peer_buffers" range:"1..64" doc:"buffers of such a copy"`
}

// DefaultConfig returns the behaviour of ROCm 6.
func DefaultConfig() Config {
	return Config{
		Strategy: BySize, Size: sim.MiB + 4*sim.KiB, Buffers: 4,
		UploadPinAbove: sim.MiB, DownloadPinAbove: sim.MiB, PinPiece: 128 * sim.MiB, AsyncUpload: true,
		PeerSize: 4 * sim.MiB, PeerBuffers: 1,
	}
}

// HCC2016Config returns the behaviour of HIP on HCC in September 2016.
func HCC2016Config() Config {
	return Config{
		Strategy: Staged, Size: 64 * sim.KiB, Buffers: 2,
		CPUBelow:       65336, // not 65536: the runtime's own slip
		UploadPinAbove: sim.MiB, DownloadPinAbove: 4 * sim.MiB, PinPiece: 4 * sim.TiB,
		PeerSize: 64 * sim.KiB, PeerBuffers: 2,
	}
}
