package cp_test

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

// The offsets are those of hsa_kernel_dispatch_packet_t and hsa_barrier_and_packet_t.
func TestPacketsHaveTheHSALayout(t *testing.T) {
	le := binary.LittleEndian
	dispatch := cp.Packet{Type: cp.KernelDispatch, Barrier: true, Acquire: memory.ScopeAgent, Release: memory.ScopeSystem,
		Dimensions: 3, Workgroup: [3]uint16{4, 6, 8}, Grid: [3]uint32{12, 16, 20}, Scratch: 24, LDS: 28,
		Descriptor: 32, Kernarg: 40, Completion: 56}
	barrier := cp.Packet{Type: cp.BarrierOr, Depends: [5]memory.VAddr{8, 16, 24, 32, 40}, Completion: 56}
	var b [cp.PacketSize]byte
	var back cp.Packet

	dispatch.Encode(&b)
	assert.Equal(t, uint32(3<<16|2<<11|1<<9|1<<8|2), le.Uint32(b[:]))
	for _, at := range []int{4, 6, 8, 12, 16, 20, 24, 28, 32, 40, 56} {
		assert.EqualValues(t, at, le.Uint16(b[at:]))
	}
	back.Decode(&b)
	assert.Equal(t, dispatch, back)

	barrier.Encode(&b)
	assert.Equal(t, uint64(5), le.Uint64(b[:]))
	for _, at := range []int{8, 16, 24, 32, 40, 56} {
		assert.EqualValues(t, at, le.Uint64(b[at:]))
	}
	back.Decode(&b)
	assert.Equal(t, barrier, back)
}

// bare is a queue with no runtime above it.
type bare struct {
	*cp.Queue
	t       *testing.T
	engine  *sim.Engine
	cp      *cp.Processor
	process *cp.Process
	space   *memory.Space
}

func newBare(t *testing.T) *bare { return open(t, "mi210").bare(t) }

func (r *rig) bare(t *testing.T) *bare {
	node := r.Node()
	b := &bare{t: t, engine: node.Engine, cp: node.GPUs[0].CP, space: node.Memory.NewSpace()}
	b.process = b.cp.NewProcess(9, b.space)
	var err error
	b.Queue, err = b.process.NewQueue(cp.QueueOptions{ID: 1, Packets: cp.MinPackets})
	require.NoError(t, err)
	return b
}

func (b *bare) alloc(n sim.Bytes) *memory.Region {
	r, err := b.space.Alloc(n, sim.Host, memory.Simulated)
	require.NoError(b.t, err)
	return r
}

func (b *bare) signal() cp.Signal {
	r := b.alloc(cp.SignalSize)
	s := cp.SignalAt(b.space, r, r.Base)
	s.Store(1)
	return s
}

// dispatch returns the packet of a shader, with one work-item.
func (b *bare) dispatch(name string, rounds uint32) cp.Packet {
	code, err := shaders.Code(name)
	require.NoError(b.t, err)
	object, err := codeobject.LoadFor(code, codeobject.TargetID{Processor: "gfx90a"})
	require.NoError(b.t, err)
	image, args := b.alloc(object.ImageSize()), b.alloc(24)
	require.NoError(b.t, object.WriteImage(image.Data, uint64(image.Base)))
	binary.LittleEndian.PutUint32(args.Data[16:], rounds)
	return cp.Packet{Type: cp.KernelDispatch, Dimensions: 1, Workgroup: [3]uint16{1, 1, 1}, Grid: [3]uint32{1, 1, 1},
		Descriptor: image.Base + memory.VAddr(object.Kernels[0].DescriptorOffset), Kernarg: args.Base}
}

func (b *bare) submit(p cp.Packet) cp.Signal {
	s := b.signal()
	p.Completion = s.Addr
	b.Submit(&p, &cp.Note{})
	return s
}

// settle runs until nothing is left to do, which a blocked queue must allow.
func (b *bare) settle() { require.NoError(b.t, b.engine.Run()) }

func TestBarrierAndWaitsUntilEachSignalWasSeenAtZero(t *testing.T) {
	b := newBare(t)
	first, second := b.signal(), b.signal()
	barrier := b.submit(cp.Packet{Type: cp.BarrierAnd, Depends: [5]memory.VAddr{first.Addr, 0, second.Addr}})
	after := b.submit(b.dispatch("noop", 0))
	b.settle()
	assert.Contains(t, b.cp.Diagnose(), "a barrier packet waits for signal "+first.Addr.String()+" (now 1) and signal")

	first.Store(0)
	first.Store(1)
	b.settle()
	assert.EqualValues(t, 1, after.Load())

	released := b.engine.Now()
	second.Store(0)
	b.settle()
	assert.Zero(t, after.Load())
	assert.Greater(t, barrier.Span().End, released)
	assert.Greater(t, after.Span().Start, barrier.Span().End)
	assert.Empty(t, b.cp.Diagnose())
}

func TestBarrierOrWaitsForAnySignal(t *testing.T) {
	b := newBare(t)
	first, second := b.signal(), b.signal()
	barrier := b.submit(cp.Packet{Type: cp.BarrierOr, Depends: [5]memory.VAddr{first.Addr, 0, second.Addr}})
	b.settle()
	assert.EqualValues(t, 1, barrier.Load())
	second.Store(0)
	b.settle()
	assert.Zero(t, barrier.Load())
}

func TestOnlyTheBarrierBitKeepsKernelsApart(t *testing.T) {
	b := newBare(t)
	ordered := b.dispatch("noop", 0)
	ordered.Barrier = true
	long, overlapping, last := b.submit(b.dispatch("spin", 200)), b.submit(b.dispatch("noop", 0)), b.submit(ordered)
	require.NoError(t, b.engine.RunUntil(func() bool { return overlapping.Load() == 0 }))
	assert.EqualValues(t, 1, long.Load())
	assert.Zero(t, b.Completed(), "slots are freed in order")
	b.settle()
	assert.Greater(t, last.Span().Start, long.Span().End)
	assert.EqualValues(t, 3, b.Completed())
}

func TestTheRingWrapsAndItsIndicesAreInMemory(t *testing.T) {
	const packets = 5 * cp.MinPackets
	b := newBare(t)
	packet, done := b.dispatch("noop", 0), b.signal()
	packet.Completion = done.Addr
	done.Store(packets)
	var order []uint64
	for i := range uint64(packets) {
		require.NoError(t, b.engine.RunUntil(func() bool { return !b.Full() }))
		packet.Barrier = true
		b.Submit(&packet, &cp.Note{DispatchID: i, Done: func(d *sim.Dispatch) { order = append(order, d.ID) }})
	}
	b.settle()
	assert.Zero(t, done.Load())
	assert.IsIncreasing(t, order)
	queue := b.space.Find(b.Addr()).Data
	assert.EqualValues(t, packets, binary.LittleEndian.Uint64(queue[56:]), "write index")
	assert.EqualValues(t, packets, binary.LittleEndian.Uint64(queue[128:]), "read index")
	ring := memory.VAddr(binary.LittleEndian.Uint64(queue[8:]))
	assert.EqualValues(t, cp.Invalid, b.space.Find(ring).Bytes(ring, 1)[0])
}

func TestABadPacketFaultsAndRecoverMakesTheQueueUsable(t *testing.T) {
	for want, spoil := range map[string]func(*cp.Packet){
		"its type is 4":                   func(p *cp.Packet) { p.Type = cp.AgentDispatch },
		"must have 1 to 1024 work-items":  func(p *cp.Packet) { p.Workgroup[1] = 0 },
		"needs more LDS than":             func(p *cp.Packet) { p.LDS = 1 << 20 },
		"of scratch":                      func(p *cp.Packet) { p.Scratch = 1 << 30 },
		"reading the kernel descriptor":   func(p *cp.Packet) { p.Descriptor = 64 },
		"more than 2^63 workgroups":       func(p *cp.Packet) { p.Grid = [3]uint32{1 << 31, 1 << 31, 1 << 31} },
		"a fence scope is 3":              func(p *cp.Packet) { p.Release = 3 },
		"bad signal: page fault: read of": func(p *cp.Packet) { *p = cp.Packet{Type: cp.BarrierAnd, Depends: [5]memory.VAddr{64}} },
	} {
		b := newBare(t)
		good := b.dispatch("noop", 0)
		bad := good
		spoil(&bad)
		spoiled, behind := b.submit(bad), b.submit(good)
		b.settle()
		require.ErrorContains(t, b.process.Err(), want)
		assert.EqualValues(t, 1, behind.Load())

		b.process.Recover()
		assert.Zero(t, spoiled.Load())
		assert.Zero(t, behind.Load())
		again := b.submit(good)
		b.settle()
		assert.Zero(t, again.Load(), want)
		assert.NoError(t, b.process.Err())
	}
}

func TestAnEmptyGridCompletes(t *testing.T) {
	b := newBare(t)
	empty := b.dispatch("noop", 0)
	empty.Grid[0] = 0
	first, second := b.submit(empty), b.submit(b.dispatch("noop", 0))
	b.settle()
	assert.Zero(t, first.Load())
	assert.Zero(t, second.Load())
}

func TestBadQueueOptionsAreRefused(t *testing.T) {
	b := newBare(t)
	for want, o := range map[string]cp.QueueOptions{
		"power of two":            {Packets: 100},
		"from 0 to 15":            {Packets: 64, Priority: 16},
		"enables none of the 104": {Packets: 64, Mask: cp.MaskOf(104)},
	} {
		_, err := b.process.NewQueue(o)
		assert.ErrorContains(t, err, want)
	}
}

func TestAQueueStallsOnAnInvalidHeaderUntilItIsWritten(t *testing.T) {
	b := newBare(t)
	first := b.submit(cp.Packet{Type: cp.BarrierAnd})
	late, behind := b.submit(cp.Packet{Type: cp.Invalid}), b.submit(b.dispatch("noop", 0))
	b.settle()
	require.NoError(t, b.process.Err())
	assert.Equal(t, []int64{0, 1, 1}, []int64{first.Load(), late.Load(), behind.Load()})
	assert.Contains(t, b.cp.Diagnose(), "header is still INVALID")

	header := memory.VAddr(binary.LittleEndian.Uint64(b.space.Find(b.Addr()).Data[8:])) + cp.PacketSize
	b.space.Find(header).Bytes(header, 1)[0] = byte(cp.BarrierAnd)
	b.space.Wrote(header, 2)
	b.settle()
	assert.Equal(t, []int64{0, 0}, []int64{late.Load(), behind.Load()})
}
