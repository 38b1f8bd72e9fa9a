package sdma_test

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/gfx/isa"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/internal/memory/pitched"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/sdmapkt"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sdma"
	"github.com/gfxsim/gfxsim/sim"
)

const gfx701, gfx803, gfx900, gfx90a, gfx1100 = isa.GFX701, isa.GFX803, isa.GFX900, isa.GFX90A, isa.GFX1100

var formats = map[string]isa.Target{"gfx701": gfx701, "gfx803": gfx803, "gfx900": gfx900, "gfx90a": gfx90a, "gfx1100": gfx1100, "gfx1201": isa.GFX1201}

type rig struct {
	*sdmapkt.Commands
	t       *testing.T
	format  sdmapkt.Format
	engine  *sim.Engine
	gpu     *hierarchy.GPU
	space   *vm.Space
	engines []*sdma.Engine
	queue   *queue
}

// queue is an engine's queue with its producer's side, and what it has reported.
type queue struct {
	*sdma.Queue
	ring   *sdmapkt.Ring
	region *vm.Region // the ring, then its read pointer
	fault  error
	onTrap func(uint32)
	spans  []*sim.Span // one for each mark to come
}

func (q *queue) idle() bool { return q.Read() == q.ring.Written() }

func (q *queue) readPointer() uint64 {
	return binary.LittleEndian.Uint64(q.region.Data[memory.PageSize:])
}

// newRig returns a GPU with a one-page ring on its first engine.
func newRig(t *testing.T, target isa.Target, changes ...func(*sdma.Config)) *rig {
	config := sdma.DefaultConfig()
	config.Queues = 2
	for _, change := range changes {
		change(&config)
	}
	g := &rig{t: t, format: sdmapkt.FormatOf(target), engine: sim.NewEngine()}
	system := hierarchy.NewSystem(g.engine, memory.DefaultHostConfig().DRAM, hierarchy.NewLinks(1, memory.DefaultLinksConfig()))
	g.Commands, g.space = sdmapkt.NewCommands(g.format), vm.NewSpace(system)
	g.gpu = system.AddGPU(memory.DefaultConfig(), sim.NewClock(1000*sim.MHz), 1)
	g.engines = sdma.New(g.engine, config, target, g.gpu)
	g.queue = g.newQueue(0)
	t.Cleanup(g.space.Close)
	return g
}

func (g *rig) newQueue(engine int) *queue {
	r := g.alloc(2*memory.PageSize, sim.Host)
	q := &queue{region: r, ring: sdmapkt.NewRing(g.format, r.Data[:memory.PageSize]), onTrap: func(uint32) {}}
	var err error
	q.Queue, err = g.engines[engine].NewQueue(sdma.QueueOptions{
		Space: g.space, Ring: r.Base, RingRegion: r, RingSize: memory.PageSize, ReadPointer: r.Base.Add(memory.PageSize), ReadPointerRegion: r,
		OnTrap:  func(context uint32) { q.onTrap(context) },
		OnFault: func(err error) { q.fault = err },
		OnMark:  func(_ sim.Bytes, span sim.Span) { *q.spans[0], q.spans = span, q.spans[1:] },
	})
	require.NoError(g.t, err)
	return q
}

func (g *rig) alloc(n sim.Bytes, home sim.Agent) *vm.Region {
	r, err := g.space.Alloc(n, home, vm.Simulated)
	require.NoError(g.t, err)
	return r
}

func (g *rig) noise(n sim.Bytes) *vm.Region {
	r := g.alloc(n, sim.Host)
	_, _ = rand.NewChaCha8([32]byte{}).Read(r.Data)
	return r
}

func (g *rig) submit(q *queue, span *sim.Span) {
	for !g.Empty() {
		room := q.ring.RoomAt(g.Commands)
		require.NoError(g.t, g.engine.RunUntil(func() bool { return q.Read() >= room }))
		if end := q.ring.Write(g.Commands); g.Empty() {
			q.spans = append(q.spans, span)
			q.Mark(end)
		}
		q.Doorbell(q.ring.Doorbell())
	}
}

func (g *rig) run() (span sim.Span) {
	g.submit(g.queue, &span)
	require.NoError(g.t, g.engine.Run())
	return span
}

func (g *rig) store(r *vm.Region, value uint32) {
	binary.LittleEndian.PutUint32(r.Data, value)
	g.space.Wrote(r.Base, 4)
	require.NoError(g.t, g.engine.Run())
}

func low(r *vm.Region) uint32  { return uint32(r.Base) }
func high(r *vm.Region) uint32 { return uint32(r.Base >> 32) }

const gpu = sim.Agent(1)

// The packets here are spelled out from the register definitions, so that they do not depend on the encoder.
func TestCountsAreBiasedFromGFX9(t *testing.T) {
	for f, extra := range map[isa.Target]int{gfx803: 0, gfx900: 1} {
		g := newRig(t, f)
		src, copied, filled, written := g.noise(64), g.alloc(64, gpu), g.alloc(64, gpu), g.alloc(64, gpu)
		g.Raw(1, 10, 0, low(src), high(src), low(copied), high(copied))
		g.Raw(11, low(filled), high(filled), 0x1ab, 10)
		g.Raw(2, low(written), high(written), 1, 7, 0)
		g.run()
		require.NoError(t, g.queue.fault)
		assert.Equal(t, append(bytes.Clone(src.Data[:10+extra]), 0), copied.Data[:11+extra])
		assert.Equal(t, append(bytes.Repeat([]byte{0xab}, 10+extra), 0), filled.Data[:11+extra])
		assert.EqualValues(t, 7, written.Data[0])
	}
}

func TestSubWindowPacketFields(t *testing.T) {
	for target, pitch := range map[isa.Target]int{gfx90a: 13, isa.GFX1201: 16} {
		g := newRig(t, target)
		src, dst := g.noise(4096), g.alloc(4096, gpu)
		g.Raw(1|4<<8|2<<29, // 4-byte elements
			low(src), high(src), 1|2<<16, 1|(16-1)<<pitch, 128-1,
			low(dst), high(dst), 3, (8-1)<<pitch, 32-1,
			(5-1)|(3-1)<<16, 2-1)
		g.run()
		want := make([]byte, 4096)
		for y, z := range (pitched.Box{Height: 3, Depth: 2}).Rows {
			copy(want[4*(3+8*y+32*z):], src.Data[4*(1+16*(2+y)+128*(1+z)):][:20])
		}
		assert.Equal(t, want, dst.Data, target)
	}
}

func TestCopiesAndFillsSplitAtEachGenerationsLimit(t *testing.T) {
	const n = 5 * sim.MiB
	for name, dws := range map[string]uint64{"gfx803": 14, "gfx90a": 7} {
		g := newRig(t, formats[name])
		src, dst := g.noise(n), g.alloc(n, gpu)
		g.Copy(dst.Base, src.Base, n)
		g.run()
		assert.Equal(t, 4*dws, g.queue.readPointer(), name)
		assert.True(t, bytes.Equal(src.Data, dst.Data), name)
		g.Fill(dst.Base+1, 0x04030201, n-2)
		g.run()
		assert.True(t, bytes.Equal(bytes.Repeat([]byte{1, 2, 3, 4}, int(n/4))[1:n-1], dst.Data[1:n-1]), name)
		assert.Equal(t, []byte{src.Data[0], src.Data[n-1]}, []byte{dst.Data[0], dst.Data[n-1]}, name)
	}
}

func TestABoxLargerThanAPacketIsTiled(t *testing.T) {
	for _, box := range []pitched.Box{{Width: 3, Height: 1<<14 + 5, Depth: 1}, {Width: 1<<14 + 1, Height: 2, Depth: 1}, {Width: 3, Height: 2, Depth: 1<<11 + 1}} {
		g := newRig(t, gfx90a)
		s := pitched.Surface{Pitch: box.Width.RoundUp(4)}
		s.Slice = s.Offset(box.Height, 0)
		src, dst := g.noise(s.Span(box)), g.alloc(s.Span(box), gpu)
		g.CopyBox(pitched.Surface{Addr: dst.Base, Pitch: s.Pitch, Slice: s.Slice}, pitched.Surface{Addr: src.Base, Pitch: s.Pitch, Slice: s.Slice}, box)
		g.run()
		want := make([]byte, len(dst.Data))
		for y, z := range box.Rows {
			copy(want[s.Offset(y, z):][:box.Width], src.Data[s.Offset(y, z):])
		}
		assert.True(t, bytes.Equal(want, dst.Data), box)
		assert.EqualValues(t, 2*13*4, g.queue.readPointer())
	}
}

func TestTheRingWrapsManyTimes(t *testing.T) {
	for name, f := range formats {
		g := newRig(t, f)
		dst := g.alloc(4000, gpu)
		want := make([]byte, 0, 4000)
		for i := range uint32(1000) {
			g.Fence(dst.Base.Add(sim.Bytes(4*i)), i)
			g.NOP(int(i % 5))
			want = binary.LittleEndian.AppendUint32(want, i)
			if i%7 == 0 && i < 500 { // then one submission that is larger than the ring
				g.submit(g.queue, new(sim.Span))
			}
		}
		g.run()
		assert.Equal(t, want, dst.Data[:4000], name)
		assert.True(t, g.queue.idle())
		assert.Equal(t, name == "gfx701" || name == "gfx803", g.queue.readPointer() < uint64(memory.PageSize), name)
	}
}

func TestAnEngineNeverRunsPastTheDoorbell(t *testing.T) {
	g := newRig(t, gfx90a)
	dst := g.alloc(8, gpu)
	g.Fence(dst.Base, 1)
	g.Fence(dst.Base+4, 2)
	g.queue.ring.Write(g.Commands)
	for _, c := range []struct{ doorbell, read, value uint64 }{{0, 0, 0}, {12, 0, 0}, {16, 16, 1}, {28, 16, 1}, {32, 32, 1 | 2<<32}} {
		g.queue.Doorbell(c.doorbell)
		require.NoError(t, g.engine.Run())
		assert.Equal(t, c.read, g.queue.readPointer())
		assert.Equal(t, c.value, binary.LittleEndian.Uint64(dst.Data))
	}
}

func TestAPollBlocksOnlyItsQueue(t *testing.T) {
	for how, values := range map[sdmapkt.Comparison][2]uint32{ // that fail and hold against 5
		sdmapkt.Less: {5, 4}, sdmapkt.LessOrEqual: {6, 5}, sdmapkt.Equal: {4, 0x105}, sdmapkt.NotEqual: {0x105, 6}, sdmapkt.GreaterOrEqual: {4, 5}, sdmapkt.Greater: {5, 6},
	} {
		g := newRig(t, gfx90a)
		flag, out := g.alloc(8, sim.Host), g.alloc(8, gpu)
		g.store(flag, values[0])
		g.Poll(flag.Base, 0xff, how, 5)
		g.Write(out.Base, 1)
		g.run()
		g.Write(out.Base+4, 1)
		g.submit(g.newQueue(0), new(sim.Span))
		g.store(flag, values[0])
		assert.Equal(t, []byte{0, 0, 0, 0, 1}, out.Data[:5], how)
		assert.Equal(t, []string{"GPU[0].SDMA[0] polls address " + flag.Base.String()}, g.engines[0].Diagnose())
		g.store(flag, values[1])
		assert.EqualValues(t, 1, out.Data[0], how)
	}
}

func TestAPollGivesUpAfterItsRetries(t *testing.T) {
	g := newRig(t, gfx90a)
	flag := g.alloc(8, sim.Host)
	g.Raw(8|3<<28|1<<31, low(flag), high(flag), 1, 1, 4|100<<16)
	g.run()
	assert.True(t, g.queue.idle())
	assert.Greater(t, g.engine.Now(), 100*2*memory.DefaultLinksConfig().PCIe.Latency)
}

func TestSignalsTimestampsAndTrapsFollowTheCopy(t *testing.T) {
	for name, f := range formats {
		g := newRig(t, f)
		src, dst, words := g.noise(sim.MiB), g.alloc(sim.MiB, gpu), g.alloc(128, sim.Host)
		word := func(i int) uint64 { return binary.LittleEndian.Uint64(words.Data[32*i:]) }
		words.Data[64] = 1
		traps := 0
		g.queue.onTrap = func(context uint32) {
			traps++
			assert.EqualValues(t, 77, context)
			assert.Zero(t, word(2))
		}
		watch := vm.Watch{Wake: func() { assert.True(t, bytes.Equal(src.Data, dst.Data), name) }}
		watch.Start(g.space, words.Base+64)
		g.Timestamp(words.Base)
		g.FlushHDP()
		g.Copy(dst.Base, src.Base, sim.MiB)
		if g.format.HasGCR() {
			g.GCR(true)
		}
		g.Timestamp(words.Base + 32)
		g.Complete(words.Base + 64)
		g.Trap(77)
		span := g.run()
		assert.Equal(t, 1, traps, name)
		assert.Less(t, sim.Time(word(0)), span.Start)
		assert.InDelta(t, float64(span.End), float64(word(1)), float64(sim.Microsecond))
	}
}

func TestEnginesShareALinkAndItsDirectionsOverlap(t *testing.T) {
	const n = 8 * sim.MiB
	link := memory.DefaultLinksConfig().PCIe
	wire := func(overhead float64) float64 { return float64(link.Bandwidth.Time(n)) * (256 + overhead) / 256 }
	for name, c := range map[string]struct {
		second           string
		want, wantSecond float64
	}{
		"alone":  {"", wire(link.Header), 0},
		"shared": {"upload", 2 * wire(link.Header), 2 * wire(link.Header)},
		// The upload is read, so its requests go the download's way.
		"opposite": {"download", wire(link.Header + link.Reply), wire(2*link.Header + link.Reply)},
	} {
		g := newRig(t, gfx90a)
		host, device := g.alloc(n, sim.Host), g.alloc(n, gpu)
		var first, second sim.Span
		g.Copy(device.Base, host.Base, n)
		g.submit(g.queue, &first)
		switch c.second {
		case "upload":
			g.Copy(device.Base, host.Base, n)
		case "download":
			g.Copy(host.Base, device.Base, n)
		}
		g.submit(g.newQueue(1), &second)
		g.run()
		assert.InEpsilon(t, c.want, float64(first.Duration()), 0.025, name)
		if c.second != "" {
			assert.InEpsilon(t, c.wantSecond, float64(second.Duration()), 0.025, name)
		}
	}
}

func TestQueuesOfOneEngineTakeTurns(t *testing.T) {
	g := newRig(t, gfx900)
	const packet = 4 * sim.MiB
	host, device := g.alloc(3*packet, sim.Host), g.alloc(3*packet, gpu)
	var long, short sim.Span
	g.Copy(device.Base, host.Base, 3*packet)
	g.Fence(host.Base, 0)
	g.submit(g.queue, &long)
	g.Copy(device.Base, host.Base, 64)
	g.Fence(host.Base, 0)
	g.submit(g.newQueue(0), &short)
	g.run()
	assert.InEpsilon(t, float64(long.End)/3, float64(short.End), 0.1)
	_, err := g.engines[0].NewQueue(sdma.QueueOptions{RingSize: memory.PageSize})
	assert.ErrorIs(t, err, sdma.ErrNoQueue)
}

func TestAMalformedPacketStopsItsEngine(t *testing.T) {
	for message, c := range map[string]struct {
		format isa.Target
		dws    []uint32
	}{
		"unknown packet 0x00000363, ring offset 0: malformed: op 99, sub-op 3": {gfx90a, []uint32{0x363}},
		"COPY_LINEAR packet 0x00000001, ring offset 0: malformed: 4194305":     {gfx900, []uint32{1, 1 << 22, 0, 0, 0, 0, 0}},
		"COPY_LINEAR packet 0x00000001, ring offset 0: malformed: 0 bytes":     {gfx803, []uint32{1, 0, 0, 0, 0, 0, 0}},
		"COPY_SUB_WINDOW":               {gfx90a, append([]uint32{1 | 4<<8 | 5<<29}, make([]uint32, 12)...)},
		"CONSTANT_FILL":                 {gfx90a, []uint32{11 | 1<<30, 0, 0, 0, 3}},
		"more than the ring holds":      {gfx90a, []uint32{2, 0, 0, 5000}},
		"FENCE":                         {gfx90a, []uint32{5, 2, 0, 0}},
		"not a multiple of 32":          {gfx90a, []uint32{13 | 2<<8, 8, 0}},
		"function 7":                    {gfx90a, []uint32{8 | 15<<28, 0, 0, 0, 0, 0}},
		"no platform atomics":           {gfx701, []uint32{10 | 47<<25, 0, 0, 0, 0, 0, 0, 0}},
		"GCR packet 0x00000111, ring o": {gfx90a, []uint32{17 | 1<<8, 0, 0, 0, 0}},
	} {
		g := newRig(t, c.format)
		out, neighbour, other := g.alloc(8, gpu), g.newQueue(0), g.newQueue(1)
		g.Raw(c.dws...)
		g.Fence(out.Base, 1)
		g.run()
		g.Fence(out.Base, 1)
		g.submit(neighbour, new(sim.Span))
		g.Fence(out.Base+4, 1)
		g.submit(other, new(sim.Span))
		g.run()
		assert.ErrorIs(t, neighbour.fault, sdma.ErrMalformed, message)
		assert.ErrorContains(t, g.queue.fault, "GPU[0].SDMA[0] stopped at ")
		assert.ErrorContains(t, g.queue.fault, message)
		assert.Equal(t, []byte{0, 0, 0, 0, 1}, out.Data[:5], message)
	}
}

func TestAPageFaultStopsOnlyItsQueue(t *testing.T) {
	g := newRig(t, gfx90a)
	src, dst, neighbour := g.noise(8192), g.alloc(4096, gpu), g.newQueue(0)
	var fault *vm.PageFault
	g.Copy(dst.Base, src.Base, 8192)
	g.run()
	require.ErrorAs(t, g.queue.fault, &fault)
	assert.Equal(t, dst.Base+4096, fault.Addr)
	g.Fence(dst.Base, 9)
	g.submit(neighbour, new(sim.Span))
	g.run()
	assert.EqualValues(t, 9, dst.Data[0])
}
