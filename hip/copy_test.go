package hip_test

import (
	"bytes"
	"testing"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLegacyUploadAlternatesTwoBuffers(t *testing.T) {
	const n = 200 * sim.KiB
	g := newCopyRig(t, "mi50", legacy)
	steps, _ := g.copy(g.on(0, n), noise(n, 0), n)
	moved := dmas(steps)
	require.Len(t, steps, 8)
	for i, kib := range []sim.Bytes{64, 64, 64, 8} {
		assert.Equal(t, []any{sim.PathStaged, "GPU[0].SDMA[0]", i % 2, kib * sim.KiB}, []any{moved[i].Path, moved[i].Engine, moved[i].Buffer, moved[i].Bytes})
	}
	require.Len(t, g.copies, 1)
	assert.Equal(t, sim.Span{Start: steps[0].Start, End: moved[3].End}, g.copies[0].Span)
}

func TestLegacyDownloadPairsNeverOverlap(t *testing.T) {
	const n = 256 * sim.KiB
	g := newCopyRig(t, "mi50", legacy)
	steps, _ := g.copy(make(hip.Host, n), g.on(0, n), n)
	require.Len(t, steps, 8)
	assert.Len(t, dmas(steps[:4]), 2)
	assert.Greater(t, steps[4].Start, steps[3].End)
}

func TestPageablePathsBySize(t *testing.T) {
	bySize := []string{legacy, "runtime.staging.strategy=by-size"}
	for _, c := range []struct {
		settings []string
		upload   bool
		n        sim.Bytes
		path     sim.Path
		dmas     int
	}{
		{bySize, true, 65335, sim.PathCPU, 0},
		{bySize, true, 65336, sim.PathStaged, 1},
		{bySize, true, 1048576, sim.PathStaged, 16},
		{bySize, true, 1048577, sim.PathPinnedInPlace, 1},
		{bySize, false, 64, sim.PathStaged, 1},
		{bySize, false, 4194304, sim.PathStaged, 64},
		{bySize, false, 4194305, sim.PathPinnedInPlace, 1},
		{append(bySize, "links.large_bar=false"), true, 64, sim.PathStaged, 1},
		{[]string{legacy}, true, 2 * sim.MiB, sim.PathStaged, 32},
		{nil, true, 64, sim.PathStaged, 1},
		{nil, true, sim.MiB, sim.PathStaged, 1},
		{nil, false, sim.MiB, sim.PathStaged, 1},
		{nil, true, sim.MiB + 1, sim.PathPinnedInPlace, 1},
		{nil, false, sim.MiB + 1, sim.PathPinnedInPlace, 1},
		{[]string{"runtime.staging.pin_piece=1MiB"}, true, 2*sim.MiB + 1, sim.PathPinnedInPlace, 3},
		{[]string{"runtime.copy.blit_up_to=16KiB"}, true, 16 * sim.KiB, sim.PathPinnedInPlace, 1},
	} {
		g := newCopyRig(t, "mi50", c.settings...)
		var dst, src hip.Memory = g.on(0, c.n), make(hip.Host, c.n)
		if !c.upload {
			dst, src = src, dst
		}
		steps, _ := g.copy(dst, src, c.n)
		require.NotEmpty(t, steps)
		assert.Len(t, dmas(steps), c.dmas, c)
		for _, s := range steps {
			assert.Equal(t, c.path, s.Path, c)
		}
	}
}

func TestBadStagingValuesAreRefused(t *testing.T) {
	for _, key := range []string{"runtime.staging.buffers", "runtime.staging.peer_buffers", "runtime.staging.size", "runtime.copy.rings", "gpu.sdma.engines"} {
		_, err := machine.Load("mi50", key+"=0")
		assert.ErrorContains(t, err, key)
	}
	g := newCopyRig(t, "mi50", "runtime.staging.strategy=cpu", "links.large_bar=false")
	assert.ErrorIs(t, g.Memcpy(g.on(0, 8), noise(8, 0), 8, hip.MemcpyDefault), hip.ErrInvalidValue)
}

func TestWhichAsynchronousCopiesBlockTheHost(t *testing.T) {
	const n = 512 * sim.KiB
	for profile, blocks := range map[string]map[string]bool{
		"rocm-6":   {"pageable up": false, "pageable down": true, "pinned up": false, "pinned down": false, "local": false, "host": true},
		"hcc-2016": {"pageable up": true, "pageable down": true, "pinned up": false, "pinned down": false, "local": false, "host": true},
	} {
		g := newCopyRig(t, "mi50", "runtime.profile="+profile)
		device, pinned, pageable := g.on(0, 2*n), g.pinned(n), make(hip.Host, n)
		for name, ends := range map[string][2]hip.Memory{
			"pageable up": {device, pageable}, "pageable down": {pageable, device}, "pinned up": {device, pinned},
			"pinned down": {pinned, device}, "local": {device, device.Add(n)}, "host": {pinned, pageable},
		} {
			g.during(func() {
				g.ok(g.MemcpyAsync(ends[0], ends[1], n, hip.MemcpyDefault, nil))
				assert.Equal(t, blocks[name], len(g.copies) == 1, profile+" "+name)
			})
			assert.Len(t, g.copies, 1)
		}
	}
}

func TestAnAsynchronousUploadHasLetGoOfItsSource(t *testing.T) {
	const n = 64 * sim.KiB
	g := newCopyRig(t, "mi210")
	device, source := g.on(0, 10*n), make(hip.Host, n)
	var want []byte
	for i := range sim.Bytes(10) { // more than the pool's buffers
		copy(source, noise(n, byte(i)))
		g.ok(g.MemcpyAsync(device.Add(i*n), source, n, hip.MemcpyHostToDevice, nil))
		want = append(want, source...)
		clear(source)
	}
	assert.True(t, bytes.Equal(want, g.read(device, 10*n)))
}

func TestTwoStagingBuffersBeatOne(t *testing.T) {
	const n, chunk = 16 * sim.MiB, sim.MiB
	took := map[string]sim.Time{}
	var cpu, dma sim.Time
	for _, buffers := range []string{"2", "1"} {
		g := newCopyRig(t, "mi50", legacy, "runtime.staging.size=1MiB", "runtime.staging.buffers="+buffers)
		var steps []sim.Transfer
		steps, took[buffers] = g.copy(g.on(0, n), make(hip.Host, n), n)
		cpu, dma = g.Node().Config.Host.Memcpy.Time(chunk), steps[1].Duration()
	}
	assert.InEpsilon(t, float64(16*(cpu+dma)), float64(took["1"]), 0.06)
	assert.InEpsilon(t, float64(16*cpu+dma), float64(took["2"]), 0.06)
}

func TestOppositeDirectionsOverlapAndOneDirectionIsShared(t *testing.T) {
	const n = 16 * sim.MiB
	g := newCopyRig(t, "mi300x", "runtime.copy.rings=2")
	device, host, a, b := g.on(0, 2*n), g.pinned(2*n), g.stream(), g.stream()
	_, alone := g.copy(device, host, n)
	both := func(dst, src hip.Ptr) float64 {
		_, took := g.during(func() {
			g.ok(g.MemcpyAsync(device, host, n, hip.MemcpyDefault, a))
			g.ok(g.MemcpyAsync(dst.Add(n), src.Add(n), n, hip.MemcpyDefault, b))
		})
		return float64(took) / float64(alone)
	}
	assert.InDelta(t, 1.1, both(host, device), 0.1)
	assert.InDelta(t, 2, both(device, host), 0.06)
}

func TestACopySlowsAMemoryBoundKernel(t *testing.T) {
	const n = 4 * sim.MiB
	// The kernel is a fill, and with so slow a memory an upload takes a good part of it.
	g := newCopyRig(t, "mi25", "gpu.dram.bandwidth=50GB/s", "gpu.l2.size=256KiB")
	device, host, a, b := g.on(0, 2*n), g.pinned(n), g.stream(), g.stream()
	fill := func(beside bool) float64 {
		g.during(func() {
			if beside {
				g.ok(g.MemcpyAsync(device.Add(n), host, n, hip.MemcpyDefault, b))
			}
			g.ok(g.MemsetAsync(device, 1, n, a))
		})
		return float64(g.launched[0].Duration())
	}
	assert.Greater(t, fill(true), 1.1*fill(false))
}

func TestBadCopiesChangeNoByte(t *testing.T) {
	const n = 1000
	g := newCopyRig(t, "mi210", "gpus=2")
	device, freed, before, host := g.on(0, n), g.on(0, n), noise(n, 1), noise(n, 2)
	g.ok(g.Free(freed))
	g.ok(g.Memcpy(device, before, n, hip.MemcpyHostToDevice))
	box := func(rows, z int) hip.Copy {
		return hip.Copy{Dst: hip.Surface{Memory: device, Pitch: 10, Rows: rows, Z: z}, Src: hip.Surface{Memory: host, Pitch: 10, Rows: 10},
			Extent: hip.Extent{Width: 10, Height: 5, Depth: 2}}
	}
	steps, _ := g.during(func() {
		for code, errs := range map[hip.Code][]error{
			hip.ErrInvalidValue: {
				g.Memcpy(hip.Ptr(0), host, n, hip.MemcpyDefault), g.Memcpy(device, nil, n, hip.MemcpyDefault),
				g.Memcpy(device, hip.Host(nil), n, hip.MemcpyDefault), g.Memcpy(device.Add(1), host, n, hip.MemcpyDefault),
				g.Memcpy(host[1:], device, n, hip.MemcpyDefault), g.Memcpy(host, freed, n, hip.MemcpyDefault),
				g.MemcpyAsync(device, host, ^sim.Bytes(0), hip.MemcpyDefault, nil),
				g.Memcpy2D(device, 101, host, 100, 100, 10, hip.MemcpyDefault), g.Memcpy2D(device, 1<<63, host, 1<<63, 1, 3, hip.MemcpyDefault),
				g.Memcpy2D(device, 1, host, 1, 1, -1, hip.MemcpyDefault), g.Memcpy3D(box(4, 0)), g.Memcpy3D(box(10, 9)), g.Memcpy3D(box(10, -1)),
				g.Memset(device, 0, n+1), g.Memset(device, 0, ^sim.Bytes(0)), g.Memset(host, 0, n), g.Memset(hip.Ptr(0), 0, n),
				g.Memset3D(hip.LinearFill(device.Add(2), 0, 4, 2)), g.Memset3D(hip.LinearFill(device, 0, 3, 2)),
			},
			hip.ErrInvalidMemcpyDirection: {g.Memcpy(device, host, n, 5), g.MemcpyAsync(host, device, n, -1, nil)},
			hip.ErrInvalidPitchValue:      {g.Memcpy2D(device, 9, host, 10, 10, 2, hip.MemcpyDefault)},
			hip.ErrInvalidDevice:          {g.MemcpyPeer(device, 0, device, 2, n)},
		} {
			for i, err := range errs {
				assert.ErrorIs(t, err, code, i)
			}
		}
		g.ok(g.Memcpy(nil, nil, 0, hip.MemcpyDefault))
	})
	assert.Empty(t, steps)
	assert.Equal(t, noise(n, 2), host)
	assert.EqualValues(t, before, g.read(device, n))
	g.ok(g.Memcpy(host, device, n, hip.MemcpyHostToDevice))
	assert.Equal(t, before, host, "the pointers choose the direction")
}

func TestAProcessWithNoFreeSDMAQueueBlits(t *testing.T) {
	g := newCopyRig(t, "mi25", "gpu.sdma.queues=1")
	g.copy(g.on(0, 64), g.pinned(64), 64)
	var err error
	first := g.Runtime
	defer func() { g.Close(); g.Runtime = first }()
	g.Runtime, err = first.NewProcess()
	require.NoError(t, err)
	steps, _ := g.copy(g.on(0, 64), g.pinned(64), 64)
	assert.Equal(t, sim.PathBlit, steps[0].Path)
}

func TestAMappedRowPitchIsInBytes(t *testing.T) {
	g := newCopyRig(t, "mi210")
	image, err := g.MallocPitch(4, 100, 3, 1)
	require.NoError(t, err)
	pixels := noise(3*400, 0)
	g.ok(g.Memcpy3D(hip.Copy{Dst: image.At(0, 0, 0), Src: hip.Surface{Memory: pixels, Pitch: 400}, Extent: image.Extent()}))
	m, err := g.Map(image)
	require.NoError(t, err)
	assert.Equal(t, 128, image.RowElements)
	assert.EqualValues(t, 512, m.RowPitch)
	assert.Equal(t, pixels[800:], m.Data[2*m.RowPitch:][:400])
	m.Data[512] = ^pixels[400]
	g.ok(g.Unmap(m))
	assert.Equal(t, []byte{^pixels[400]}, g.read(image.Ptr.Add(512), 1))
	assert.ErrorIs(t, g.Unmap(m), hip.ErrInvalidValue)
}

// The host waits for a blocking stream after it has filled a buffer, and another upload may begin meanwhile.
func TestUploadsThatOverlapDoNotShareBuffers(t *testing.T) {
	const n, long = sim.KiB, 4 * sim.MiB
	g := newCopyRig(t, "mi100", "runtime.profile=hcc-2016", "runtime.staging.strategy=staged")
	outer, inner, busy := g.on(0, n), g.on(0, n), g.stream()
	aside, err := g.StreamCreate(hip.StreamOptions{NonBlocking: true})
	g.ok(err)
	g.ok(g.MemcpyAsync(g.on(0, long), g.pinned(long), long, hip.MemcpyDefault, busy))
	g.ok(g.LaunchHostFunc(busy, func() { g.ok(g.MemcpyWithStream(inner, noise(n, 2), n, hip.MemcpyDefault, aside)) }))
	g.ok(g.Memcpy(outer, noise(n, 1), n, hip.MemcpyDefault))
	assert.Equal(t, []byte(noise(n, 1)), g.read(outer, n))
	assert.Equal(t, []byte(noise(n, 2)), g.read(inner, n))
}
