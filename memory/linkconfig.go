package memory

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gfxsim/gfxsim/sim"
)

// LinkConfig describes a full-duplex link that carries packets.
type LinkConfig struct {
	Bandwidth sim.Rate  `yaml:"bandwidth" range:"100MB/s..100TB/s" doc:"each way, before packet overhead"`
	Latency   sim.Time  `yaml:"latency" range:"0..100us" doc:"one way"`
	Payload   sim.Bytes `yaml:"payload" range:"32..4KiB" doc:"most data in one packet, a power of two"`
	Header    float64   `yaml:"header" range:"0..1024" doc:"bytes of framing, header and checksum on each packet, and on the request for one that is read"`
	Reply     float64   `yaml:"reply" range:"0..1024" doc:"bytes that each packet puts on the opposite direction: its acknowledgement and credits"`
}

// Validate refuses a payload that is not a power of two.
func (c LinkConfig) Validate() error { return powerOfTwo("payload", c.Payload) }

// HostLinkConfig describes the link between a GPU and its socket.
type HostLinkConfig struct {
	LinkConfig `yaml:",inline"`
	DownHeader float64 `yaml:"down_header" range:"0..1024" doc:"header bytes added to each packet that the GPU reads by a host that answers in smaller pieces"`
}

// LinksConfig describes how a node's GPUs and sockets are joined.
type LinksConfig struct {
	PCIe      HostLinkConfig `yaml:"pcie" doc:"from each GPU to its socket"`
	PCIePeers bool           `yaml:"pcie_peers" doc:"whether GPUs that no xGMI path joins can reach each other's memory over PCIe"`
	LargeBAR  bool           `yaml:"large_bar" doc:"whether the CPU can address all of a GPU's memory"`

	XGMI     LinkConfig `yaml:"xgmi" doc:"one link between two GPUs"`
	Hive     int        `yaml:"hive" range:"1..63" doc:"consecutive GPUs that the topology joins; further GPUs form further hives"`
	Topology string     `yaml:"topology" doc:"xGMI within a hive: none, mesh, ring or pairs such as 0-1 0-2; each may end in x2, x4... for parallel links"`

	Socket        LinkConfig `yaml:"socket" doc:"between two sockets"`
	GPUsPerSocket int        `yaml:"gpus_per_socket" range:"1..63" doc:"consecutive GPUs on one socket"`
	HostSocket    int        `yaml:"host_socket" range:"0..62" doc:"the socket that runs the program and holds its memory"`
}

// DefaultLinksConfig returns PCIe 4.0 x16 with peer support, on one socket, with no xGMI.
func DefaultLinksConfig() LinksConfig {
	return LinksConfig{
		PCIe: HostLinkConfig{LinkConfig: LinkConfig{
			Bandwidth: 31508 * sim.GBps / 1000, Latency: 350 * sim.Nanosecond, Payload: 256, Header: 24, Reply: 4}},
		PCIePeers: true, LargeBAR: true,
		XGMI: LinkConfig{Bandwidth: 50 * sim.GBps, Latency: 250 * sim.Nanosecond, Payload: 64, Header: 16, Reply: 4},
		Hive: 8, Topology: "none",
		Socket:        LinkConfig{Bandwidth: 100 * sim.GBps, Latency: 100 * sim.Nanosecond, Payload: 64, Header: 16},
		GPUsPerSocket: 63,
	}
}

// Validate refuses a topology that cannot be read.
func (c LinksConfig) Validate() error {
	_, err := c.Wiring()
	return err
}

var topologyTerm = regexp.MustCompile(`^(?:(none|mesh|ring)|(\d{1,3})-(\d{1,3}))(?:x([1-9]\d?))?$`)

// Wiring returns how many xGMI links join each two GPUs of a hive.
func (c LinksConfig) Wiring() ([][]int, error) {
	links := make([][]int, c.Hive)
	for i := range links {
		links[i] = make([]int, c.Hive)
	}
	for _, term := range strings.Fields(strings.ToLower(strings.ReplaceAll(c.Topology, ",", " "))) {
		m := topologyTerm.FindStringSubmatch(term)
		if m == nil {
			return nil, fmt.Errorf("topology has %q, but takes none, mesh, ring and pairs of GPUs, as in \"ring 0-2x4\"", term)
		}
		number := func(i int) int { n, _ := strconv.Atoi(m[i]); return n } // absent is 0
		first := number(2)
		second := number(3)
		width := max(number(4), 1)
		if m[1] == "" && (first == second || max(first, second) >= c.Hive) {
			return nil, fmt.Errorf("topology has %q, but a pair is two different GPUs below hive (%d)", term, c.Hive)
		}
		for a := range c.Hive {
			for b := range c.Hive {
				if a != b && (m[1] == "mesh" || m[1] == "ring" && b == (a+1)%c.Hive || a == first && b == second) {
					links[a][b], links[b][a] = width, width
				}
			}
		}
	}
	return links, nil
}
