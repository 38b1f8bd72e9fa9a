package cp_test

import (
	"cmp"
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/firmware"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/run/session/simtest"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

// bare is a queue with only the driver above it.
type bare struct {
	t       *testing.T
	engine  *sim.Engine
	cp      *cp.Processor
	driver  *driver.Driver
	process *driver.Process
	space   *vm.Space

	args  driver.QueueArgs
	id    int
	ring  aql.Ring
	fault error
}

func newBare(t *testing.T, settings ...string) *bare {
	return bareOn(t, simtest.Node(t, machine.Options{}, "mi210", settings...))
}

func bareOn(t *testing.T, node *machine.Node) *bare {
	const size = aql.MinPackets * aql.PacketSize
	b := &bare{t: t, engine: node.Engine, cp: node.GPUs[0].CP, driver: driver.New(node)}
	b.process = b.driver.Open()
	b.space = b.process.Memory
	t.Cleanup(b.process.Close)
	control, slots := b.alloc(aql.QueueSize), b.alloc(size)
	b.ring = aql.NewRing(control.Data, slots.Data, slots.Base)
	b.args = driver.QueueArgs{Ring: slots.Base, RingSize: size, Control: control.Base}
	var err error
	b.id, err = b.process.CreateQueue(b.args)
	require.NoError(t, err)
	return b
}

func (b *bare) write(p *aql.Packet) { require.NoError(b.t, b.process.Doorbell(b.id, b.ring.Write(p))) }

func (b *bare) update(change firmware.Change) {
	require.NoError(b.t, b.process.UpdateQueue(b.id, firmware.QueueUpdate{Change: change}))
}

func (b *bare) alloc(n sim.Bytes) *vm.Region {
	r, err := b.space.Alloc(n, sim.Host, vm.Simulated)
	require.NoError(b.t, err)
	return r
}

func (b *bare) signal() aql.Signal {
	r := b.alloc(aql.SignalSize)
	s := aql.SignalAt(b.space, r.Base, r.Data)
	s.Store(1)
	return s
}

// dispatch returns the packet of a shader, with one work-item.
func (b *bare) dispatch(name string, rounds uint32) aql.Packet {
	code, err := shaders.Code(name)
	require.NoError(b.t, err)
	object, err := codeobject.LoadFor(code, codeobject.TargetID{Processor: "gfx90a"})
	require.NoError(b.t, err)
	image, args := b.alloc(object.ImageSize()), b.alloc(24)
	require.NoError(b.t, object.WriteImage(image.Data, uint64(image.Base)))
	binary.LittleEndian.PutUint32(args.Data[16:], rounds)
	return aql.Packet{Type: aql.KernelDispatch, Dimensions: 1, Workgroup: [3]uint16{1, 1, 1}, Grid: [3]uint32{1, 1, 1},
		Descriptor: image.Base + memory.VAddr(object.Kernels[0].DescriptorOffset), Kernarg: args.Base}
}

func (b *bare) submit(p aql.Packet) aql.Signal {
	s := b.signal()
	p.Completion = s.Addr
	b.write(&p)
	return s
}

// settle runs until nothing is left to do, which a blocked queue must allow.
func (b *bare) settle() {
	require.NoError(b.t, b.engine.Run())
	b.fault = nil
	for e, ok := b.driver.NextEvent(); ok; e, ok = b.driver.NextEvent() {
		b.fault = cmp.Or(e.Err, b.fault)
	}
}

func TestBarrierAndWaitsUntilEachSignalWasSeenAtZero(t *testing.T) {
	b := newBare(t)
	first, second := b.signal(), b.signal()
	barrier := b.submit(aql.Packet{Type: aql.BarrierAnd, Depends: [5]memory.VAddr{first.Addr, 0, second.Addr}})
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
	barrier := b.submit(aql.Packet{Type: aql.BarrierOr, Depends: [5]memory.VAddr{first.Addr, 0, second.Addr}})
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
	assert.Zero(t, b.ring.Read(), "slots are freed in order")
	b.settle()
	assert.Greater(t, last.Span().Start, long.Span().End)
	assert.EqualValues(t, 3, b.ring.Read())
}

func TestTheRingWrapsAndItsIndicesAreInMemory(t *testing.T) {
	const packets = 5 * aql.MinPackets
	b := newBare(t)
	packet, done := b.dispatch("noop", 0), b.signal()
	packet.Completion = done.Addr
	done.Store(packets)
	var order []uint64
	b.engine.Observe(sim.Observer(func(r sim.Record) { order = append(order, r.(*sim.Dispatch).ID) }))
	for range packets {
		require.NoError(t, b.engine.RunUntil(func() bool { return b.ring.Read() >= b.ring.RoomAt() }))
		packet.Barrier = true
		b.write(&packet)
	}
	b.settle()
	assert.Zero(t, done.Load())
	assert.Len(t, order, packets)
	assert.IsIncreasing(t, order)
	queue := b.space.Find(b.args.Control).Data
	assert.EqualValues(t, packets, binary.LittleEndian.Uint64(queue[56:]), "write index")
	assert.EqualValues(t, packets, binary.LittleEndian.Uint64(queue[128:]), "read index")
	ring := memory.VAddr(binary.LittleEndian.Uint64(queue[8:]))
	assert.EqualValues(t, aql.Invalid, b.space.Find(ring).Bytes(ring, 1)[0])
}

func TestABadPacketFaultsAndRecoverMakesTheQueueUsable(t *testing.T) {
	for want, spoil := range map[string]func(*aql.Packet){
		"its type is 4":                   func(p *aql.Packet) { p.Type = aql.AgentDispatch },
		"must have 1 to 1024 work-items":  func(p *aql.Packet) { p.Workgroup[1] = 0 },
		"needs more LDS than":             func(p *aql.Packet) { p.LDS = 1 << 20 },
		"of scratch":                      func(p *aql.Packet) { p.Scratch = 1 << 30 },
		"reading the kernel descriptor":   func(p *aql.Packet) { p.Descriptor = 64 },
		"more than 2^63 workgroups":       func(p *aql.Packet) { p.Grid = [3]uint32{1 << 31, 1 << 31, 1 << 31} },
		"a fence scope is 3":              func(p *aql.Packet) { p.Release = 3 },
		"bad signal: page fault: read of": func(p *aql.Packet) { *p = aql.Packet{Type: aql.BarrierAnd, Depends: [5]memory.VAddr{64}} },
	} {
		b := newBare(t)
		good := b.dispatch("noop", 0)
		bad := good
		spoil(&bad)
		spoiled, behind := b.submit(bad), b.submit(good)
		b.settle()
		require.ErrorContains(t, b.fault, want)
		assert.EqualValues(t, 1, behind.Load())

		require.NoError(t, b.process.Recover())
		assert.Zero(t, spoiled.Load())
		assert.Zero(t, behind.Load())
		again := b.submit(good)
		b.settle()
		assert.Zero(t, again.Load(), want)
		assert.NoError(t, b.fault)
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
	for want, spoil := range map[string]func(*driver.QueueArgs){
		"power of two":            func(a *driver.QueueArgs) { a.RingSize -= aql.PacketSize },
		"from 0 to 15":            func(a *driver.QueueArgs) { a.Priority = 16 },
		"enables none of the 104": func(a *driver.QueueArgs) { a.Mask = cp.MaskOf(104) },
	} {
		args := b.args
		spoil(&args)
		_, err := b.process.CreateQueue(args)
		assert.ErrorContains(t, err, want)
	}
}

func TestAQueueStallsOnAnInvalidHeaderUntilItIsWritten(t *testing.T) {
	b := newBare(t)
	first := b.submit(aql.Packet{Type: aql.BarrierAnd})
	late, behind := b.submit(aql.Packet{Type: aql.Invalid}), b.submit(b.dispatch("noop", 0))
	b.settle()
	require.NoError(t, b.fault)
	assert.Equal(t, []int64{0, 1, 1}, []int64{first.Load(), late.Load(), behind.Load()})
	assert.Contains(t, b.cp.Diagnose(), "header is still INVALID")

	header := memory.VAddr(binary.LittleEndian.Uint64(b.space.Find(b.args.Control).Data[8:])) + aql.PacketSize
	b.space.Find(header).Bytes(header, 1)[0] = byte(aql.BarrierAnd)
	b.space.Wrote(header, 2)
	b.settle()
	assert.Equal(t, []int64{0, 0}, []int64{late.Load(), behind.Load()})
}
