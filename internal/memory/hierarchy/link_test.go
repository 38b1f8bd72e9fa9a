package hierarchy

import (
	"testing"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
)

// plainLinks moves a byte a nanosecond, and a packet of 64 in 80.
func plainLinks(gpus int, change func(*memory.LinksConfig)) *Links {
	c, link := memory.DefaultLinksConfig(), memory.LinkConfig{Bandwidth: sim.GBps, Latency: sim.Microsecond, Payload: 64, Header: 16}
	c.PCIe.LinkConfig, c.XGMI, c.Socket = link, link, link
	change(&c)
	return NewLinks(gpus, c)
}

func TestALinkIsFullDuplexAndChargesEachPacket(t *testing.T) {
	l := plainLinks(2, func(*memory.LinksConfig) {})
	assert.Equal(t, (1000+65+2*16)*sim.Nanosecond, l.Send(0, 0, sim.Host, 2, 65))
	assert.Equal(t, 81*sim.Microsecond, l.Send(0, 0, sim.Host, 1, 64000))
	assert.Equal(t, 81*sim.Microsecond, l.Send(0, 0, 1, sim.Host, 64000))
	assert.Equal(t, 161*sim.Microsecond, l.Send(0, 0, sim.Host, 1, 64000))
	assert.Equal(t, 241*sim.Microsecond, l.Send(0, 0, 2, 1, 64000), "a PCIe peer shares the link with the host")
}

func TestOnlyAReadPaysForRequestsAndSplitAnswers(t *testing.T) {
	links := func() *Links {
		return plainLinks(1, func(c *memory.LinksConfig) { c.PCIe.Reply, c.PCIe.DownHeader = 4, 8 })
	}
	const packets, latency = 1000, sim.Microsecond
	l := links()
	assert.Equal(t, latency+packets*(64+16)*sim.Nanosecond, l.Send(0, 0, sim.Host, 1, packets*64))
	assert.Equal(t, latency+packets*(4+64+16)*sim.Nanosecond, l.Send(0, 0, 1, sim.Host, packets*64))
	l = links()
	assert.Equal(t, latency+packets*(64+16+8)*sim.Nanosecond, l.Answer(0, 0, sim.Host, 1, packets*64))
	assert.Equal(t, latency+packets*(16+4+64+16)*sim.Nanosecond, l.Send(0, 0, 1, sim.Host, packets*64))
}

func TestSocketsShareTheLinkBetweenThem(t *testing.T) {
	l := plainLinks(4, func(c *memory.LinksConfig) { c.GPUsPerSocket = 2 })
	assert.Equal(t, 3*sim.Microsecond, l.Latency(1, 3))
	assert.Equal(t, 82*sim.Microsecond, l.Send(0, 0, sim.Host, 3, 64000))
	assert.Equal(t, 162*sim.Microsecond, l.Send(0, 0, sim.Host, 4, 64000))
}

func TestXGMIRoutesAreWidestThenShortest(t *testing.T) {
	l := plainLinks(6, func(c *memory.LinksConfig) { c.Hive, c.Topology, c.PCIePeers = 4, "ring, 0-1x4 1-2X2", false })
	for pair, want := range map[[2]int][2]int{{0, 1}: {1, 4}, {2, 0}: {2, 2}, {0, 3}: {1, 1}, {1, 3}: {2, 1}, {5, 4}: {1, 4}} {
		r := l.Route(sim.GPUAgent(pair[0]), sim.GPUAgent(pair[1]))
		assert.Equal(t, want, [2]int{r.Hops, r.Width}, pair)
		assert.True(t, r.XGMI && l.Reaches(sim.GPUAgent(pair[0]), sim.GPUAgent(pair[1])), pair)
	}
	assert.False(t, l.Reaches(sim.GPUAgent(3), sim.GPUAgent(4)), "another hive")
	assert.Equal(t, 21*sim.Microsecond, l.Send(0, 0, 1, 2, 64000))
}

func TestABadTopologyIsNamed(t *testing.T) {
	for _, topology := range []string{"star", "0-8", "1-1", "0-1x0"} {
		c := memory.DefaultLinksConfig()
		c.Topology = "ring " + topology
		assert.ErrorContains(t, c.Validate(), topology)
	}
}
