package hip_test

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	_ "github.com/gfxsim/gfxsim/internal/tests/testenv/seeded"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// shadowed is a buffer and what a plain program says that it must hold.
type shadowed struct {
	memory hip.Memory
	want   []byte
}

// TestAnyCopiesLeaveTheBytesOfAPlainProgram compares whole buffers, so every byte outside a copy is a guard byte.
func TestAnyCopiesLeaveTheBytesOfAPlainProgram(t *testing.T) {
	const size = 24 * 1024
	rapid.Check(t, func(t *rapid.T) {
		settings := []string{"gpus=3"}
		for _, key := range [][]string{
			{"runtime.profile", "rocm-6", "hcc-2016"},
			{"runtime.staging.strategy", "by-size", "staged", "pin", "cpu"},
			{"runtime.staging.size", "333", "4KiB", "64KiB"},
			{"runtime.staging.buffers", "1", "2", "5"},
			{"runtime.staging.peer_size", "1000", "8KiB"},
			{"runtime.staging.peer_buffers", "1", "3"},
			{"runtime.staging.pin_piece", "4KiB", "1MiB"},
			{"runtime.copy.sdma", "on", "off"},
			{"runtime.copy.rings", "1", "3"},
			{"runtime.copy.peer_blit_up_to", "0", "1MiB"},
			{"gpu.sdma.engines", "1", "2", "4"},
			{"gpu.sdma.burst", "256", "32KiB"},
			{"links.pcie_peers", "true", "false"},
		} {
			settings = append(settings, key[0]+"="+rapid.SampledFrom(key[1:]).Draw(t, key[0]))
		}
		preset := rapid.SampledFrom([]string{"mi210", "mi300a", "mi25", "r9-290x", "r9-nano", "rx7900xtx"}).Draw(t, "machine")
		options := machine.Options{Functional: rapid.IntRange(0, 3).Draw(t, "functional") > 0}
		g := newCopyRigWith(t, options, preset, append(settings, "links.large_bar=true")...)
		if can, _ := g.DeviceCanAccessPeer(0, 1); can && rapid.Bool().Draw(t, "enable") {
			g.ok(g.DeviceEnablePeerAccess(1, 0))
		}
		registered := make(hip.Host, size)
		_, err := g.HostRegister(registered, 0)
		g.ok(err)
		managed, err := g.MallocManaged(size)
		g.ok(err)
		var buffers []shadowed
		for i, m := range []hip.Memory{g.on(0, size), g.on(0, size), g.on(1, size), g.on(2, size), g.pinned(size), managed, registered,
			make(hip.Host, size), make(hip.Host, size)} {
			buffers = append(buffers, shadowed{m, noise(size, byte(i))})
			g.ok(g.Memcpy(m, hip.Host(buffers[i].want), size, hip.MemcpyDefault))
		}
		const pageable = 7 // the first
		streams := []*hip.Stream{nil, g.stream(), g.stream()}
		g.ok(g.SetDevice(1))
		streams = append(streams, g.stream())
		g.ok(g.SetDevice(0))

		// Each operation follows the last that used one of its buffers, by an event, and is otherwise free to overlap.
		last := map[int]*hip.Event{}
		for range rapid.IntRange(1, 12).Draw(t, "operations") {
			s := rapid.SampledFrom(streams).Draw(t, "stream")
			to := rapid.IntRange(0, len(buffers)-1).Draw(t, "to")
			from := (to + rapid.IntRange(1, len(buffers)-1).Draw(t, "from")) % len(buffers)
			for _, i := range []int{to, from} {
				if e := last[i]; e != nil && i >= pageable {
					g.ok(g.EventSynchronize(e))
				} else if e != nil {
					g.ok(g.StreamWaitEvent(s, e))
				}
			}
			unit := rapid.SampledFrom([]sim.Bytes{1, 2, 4, 16}).Draw(t, "unit")
			draw := func(name string, least, most int) sim.Bytes {
				return sim.Bytes(rapid.IntRange(least, most/int(unit)).Draw(t, name)) * unit
			}
			box := hip.Extent{Width: draw("bytes", 1, size-512), Height: 1, Depth: 1}
			if rapid.Bool().Draw(t, "box") {
				box = hip.Extent{Width: draw("width", 1, 400), Height: rapid.IntRange(1, 7).Draw(t, "height"), Depth: rapid.IntRange(1, 3).Draw(t, "depth")}
			}
			surface := func(i int) (hip.Surface, func(y, z int) []byte) {
				s := hip.Surface{Memory: buffers[i].memory, X: draw("x", 0, 64)}
				s.Pitch = s.X + box.Width + draw("padding", 0, 48)
				if box.Width <= 400 {
					s.Y, s.Z = rapid.IntRange(0, 1).Draw(t, "y"), rapid.IntRange(0, 1).Draw(t, "z")
				}
				s.Rows = s.Y + box.Height
				return s, func(y, z int) []byte {
					return buffers[i].want[s.X+s.Pitch*sim.Bytes(s.Y+y+s.Rows*(s.Z+z)):][:box.Width]
				}
			}
			dst, dstRow := surface(to)
			if to < pageable && rapid.IntRange(0, 4).Draw(t, "fill") == 0 {
				element := min(unit, 4)
				g.ok(g.Memset3DAsync(hip.Fill{Dst: dst, Extent: box, Value: 0x44332211, Element: element}, s))
				for y, z := range box.Rows {
					copy(dstRow(y, z), bytes.Repeat([]byte{0x11, 0x22, 0x33, 0x44}[:element], int(box.Width)))
				}
			} else {
				src, srcRow := surface(from)
				kind := rapid.SampledFrom([]hip.MemcpyKind{hip.MemcpyDefault, hip.MemcpyDeviceToDeviceNoCU}).Draw(t, "kind")
				g.ok(g.Memcpy3DAsync(hip.Copy{Dst: dst, Src: src, Extent: box, Kind: kind}, s))
				for y, z := range box.Rows {
					copy(dstRow(y, z), srcRow(y, z))
				}
			}
			g.ok(g.SetDevice(map[bool]int{true: 1}[s == streams[3]]))
			e, err := g.EventCreate(0)
			g.ok(err)
			g.ok(g.EventRecord(e, s))
			g.ok(g.SetDevice(0))
			last[to], last[from] = e, e
		}
		for _, s := range streams {
			g.ok(g.StreamSynchronize(s))
		}
		for i, b := range buffers {
			got := make(hip.Host, size)
			g.ok(g.Memcpy(got, b.memory, size, hip.MemcpyDefault))
			require.True(t, bytes.Equal(b.want, got), fmt.Sprintf("buffer %d differs\n%s", i, &g.log))
		}
	})
}
