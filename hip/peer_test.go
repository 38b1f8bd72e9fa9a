package hip_test

import (
	"bytes"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPeerAccessErrors(t *testing.T) {
	g := newCopyRig(t, "mi100", "gpus=5", "links.pcie_peers=false") // a hive of four, and one more
	for peer, want := range []bool{false, true, true, true, false} {
		can, err := g.DeviceCanAccessPeer(0, peer)
		require.NoError(t, err)
		assert.Equal(t, want, can, peer)
	}
	assert.ErrorIs(t, g.DeviceEnablePeerAccess(9, 1), hip.ErrInvalidValue)
	for _, peer := range []int{0, 4, 5, -1} {
		assert.ErrorIs(t, g.DeviceEnablePeerAccess(peer, 0), hip.ErrInvalidDevice)
		assert.ErrorIs(t, g.DeviceDisablePeerAccess(peer), hip.ErrInvalidDevice)
	}
	g.ok(g.DeviceEnablePeerAccess(1, 0))
	assert.ErrorIs(t, g.DeviceEnablePeerAccess(1, 0), hip.ErrPeerAccessAlreadyEnabled)
	g.ok(g.SetDevice(1))
	assert.ErrorIs(t, g.DeviceDisablePeerAccess(0), hip.ErrPeerAccessNotEnabled, "access is one way")
	g.ok(g.DeviceReset())
	g.ok(g.SetDevice(0))
	assert.ErrorIs(t, g.DeviceDisablePeerAccess(1), hip.ErrPeerAccessNotEnabled, "a reset empties the list")

	can, err := newCopyRig(t, "mi100", "gpus=2", "runtime.copy.hide_peers=true").DeviceCanAccessPeer(0, 1)
	require.NoError(t, err)
	assert.False(t, can)
}

func TestPathsBetweenDevices(t *testing.T) {
	const n = 4 * sim.MiB
	for name, c := range map[string]struct {
		settings []string
		enabled  [][2]int // who, whose memory
		issuer   int
		n        sim.Bytes
		path     sim.Path
		steps    int
		engine   string
	}{
		"legacy, not enabled":       {[]string{legacy}, nil, 0, n, sim.PathStaged, 128, "GPU[0].SDMA[1]"},
		"legacy":                    {[]string{legacy}, [][2]int{{0, 1}}, 0, n, sim.PathDirect, 1, "GPU[0].SDMA[2]"},
		"legacy, from the peer":     {[]string{legacy}, [][2]int{{0, 1}}, 1, n, sim.PathStaged, 128, "GPU[0].SDMA[1]"},
		"legacy, mirrored":          {[]string{legacy}, [][2]int{{0, 1}, {1, 0}}, 1, n, sim.PathDirect, 1, "GPU[1].SDMA[2]"},
		"legacy, owning neither":    {[]string{legacy}, [][2]int{{2, 0}, {2, 1}}, 2, n, sim.PathDirect, 1, "GPU[2].SDMA[2]"},
		"legacy, forced":            {[]string{legacy, "runtime.copy.stage_peers=true"}, [][2]int{{0, 1}}, 0, n, sim.PathStaged, 128, "GPU[0].SDMA[1]"},
		"current, the source's":     {nil, nil, 1, sim.MiB + 1, sim.PathDirect, 1, "GPU[0].SDMA[2]"},
		"current, small":            {nil, nil, 1, sim.MiB, sim.PathBlit, 1, "GPU[1].CP"},
		"current, over PCIe":        {[]string{"links.topology=none"}, nil, 0, n, sim.PathDirect, 1, "GPU[0].SDMA[1]"},
		"current, without the link": {[]string{"links.topology=none", "links.pcie_peers=false"}, nil, 0, n + 1, sim.PathStaged, 4, "GPU[0].SDMA[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			g := newCopyRig(t, "mi100", append(c.settings, "gpus=3")...)
			src, dst, data := g.on(0, c.n), g.on(1, c.n), noise(c.n, 0)
			g.copy(src, data, c.n)
			for _, pair := range c.enabled {
				g.ok(g.SetDevice(pair[0]))
				g.ok(g.DeviceEnablePeerAccess(pair[1], 0))
			}
			g.ok(g.SetDevice(c.issuer))
			steps, _ := g.copy(dst, src, c.n)
			require.Len(t, dmas(steps), c.steps)
			assert.Len(t, steps, c.steps, "the CPU copies nothing")
			assert.Equal(t, c.engine, steps[0].Engine)
			assert.Equal(t, c.path, steps[len(steps)-1].Path)
			assert.True(t, bytes.Equal(data, g.read(dst, c.n)))
			assert.Regexp(t, `stream ctx:0x\w+ dev:\d peers:\[.*destination ctx:0x\w+ dev:1 peers:\[1.*source ctx:0x\w+ dev:0`, g.log.String())
		})
	}
}

func TestCopyExt(t *testing.T) {
	const n = 128 * sim.KiB
	g := newCopyRig(t, "mi100", legacy, "gpus=2")
	host, a, b := g.pinned(n), g.on(0, n), g.on(1, n)
	info := func(p hip.Ptr) hip.PointerAttributes {
		attributes, err := g.PointerAttributes(p)
		g.ok(err)
		return attributes
	}
	path := func(src, dst hip.Ptr, direction hip.MemcpyKind, srcInfo hip.PointerAttributes, force bool) sim.Path {
		steps, _ := g.during(func() {
			g.ok(g.CopyExt(src, dst, n, direction, srcInfo, info(dst), force, nil))
			assert.Len(t, g.copies, 1, "it blocks")
		})
		return steps[0].Path
	}
	assert.Equal(t, sim.PathDirect, path(host, a, hip.MemcpyHostToDevice, info(host), false))
	assert.Equal(t, sim.PathStaged, path(host, a, hip.MemcpyHostToDevice, hip.PointerAttributes{}, false))
	assert.ErrorIs(t, g.CopyExt(host, a, n, hip.MemcpyDeviceToHost, info(host), info(a), false, nil), hip.ErrInvalidMemcpyDirection)
	assert.ErrorIs(t, g.CopyExt(a, b, n, hip.MemcpyDeviceToDevice, info(b), info(b), true, nil), hip.ErrInvalidValue)
	assert.ErrorIs(t, g.CopyExt(a, b, n, hip.MemcpyDeviceToDevice, info(a), info(b), false, nil), hip.ErrPeerAccessNotEnabled)
	g.ok(g.DeviceEnablePeerAccess(1, 0))
	assert.Equal(t, sim.PathDirect, path(a, b, hip.MemcpyDeviceToDevice, info(a), false))
	assert.Equal(t, sim.PathStaged, path(a, b, hip.MemcpyDeviceToDevice, info(a), true))
}
