package hip_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

func TestACopyThatDependsOnWhatIsLeftOutIsWarnedOf(t *testing.T) {
	const n = 2 * sim.MiB
	peer := func(g *copyRig) { g.copy(g.on(1, n), g.on(0, n), n) }
	pageable := func(g *copyRig) { g.copy(g.on(0, n), make(hip.Host, n), n) }
	pitched := func(rows int) func(*copyRig) {
		return func(g *copyRig) {
			g.ok(g.Memcpy3D(hip.Copy{
				Dst: hip.Surface{Memory: g.on(0, n), Pitch: 256}, Src: hip.Surface{Memory: make(hip.Host, n), Pitch: 128},
				Extent: hip.Extent{Width: 64, Height: rows, Depth: 1}, Kind: hip.MemcpyDefault,
			}))
		}
	}
	for name, c := range map[string]struct {
		settings []string
		copy     func(*copyRig)
		want     string
	}{
		"short pageable": {nil, pageable, ""},
		"long pageable":  {[]string{"host.pin=20ms"}, pageable, "estimated values of host.memcpy"},
		"few rows":       {nil, pitched(4), ""},
		"many rows":      {nil, pitched(500), "one by one"},
		"one link":       {[]string{"links.topology=mesh"}, peer, ""},
		"four links":     {[]string{"links.topology=0-1x4"}, peer, "one SDMA engine"},
		"staged peers":   {[]string{"links.topology=0-1x4", "runtime.copy.stage_peers=true"}, peer, ""},
		"without SDMA":   {[]string{"runtime.copy.sdma=off", "runtime.copy.stage_peers=true"}, peer, "uses SDMA here"},
	} {
		g := newCopyRig(t, "mi210", append(c.settings, "gpus=2")...)
		c.copy(g)
		warnings := g.Node().Engine.Warnings()
		if c.want == "" {
			assert.Empty(t, warnings, name)
		} else if assert.Len(t, warnings, 1, name) {
			assert.Contains(t, warnings[0].Text, c.want, name)
		}
	}
}
