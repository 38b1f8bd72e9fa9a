package driver_test

import (
	"encoding/binary"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/gfx/codeobject"
	"github.com/gfxsim/gfxsim/internal/memory/vm"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/scenarios/shaders"
	"github.com/gfxsim/gfxsim/sim"
)

// These tests are a runtime of their own. They spell out their packets from HSA's and AMD's
// headers, and reach the hardware by nothing but driver calls, memory writes and doorbells.

var le = binary.LittleEndian

const (
	page                       = memory.PageSize
	signalValue, signalMailbox = 8, 16
	signalEvent                = 24
	signalStart, signalEnd     = 32, 40
	readIndex                  = 128
)

type client struct {
	*driver.Process
	t          *testing.T
	driver     *driver.Driver
	dispatches []sim.Dispatch
}

func open(t *testing.T) *client {
	config, err := machine.Load("mi210", "gpus=2", "gpu.cus=8")
	require.NoError(t, err)
	node, err := machine.New(config, machine.Options{})
	require.NoError(t, err)
	t.Cleanup(node.Close)
	c := &client{t: t, driver: driver.New(node)}
	node.Engine.SetTimeLimit(sim.Millisecond)
	node.Engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			c.dispatches = append(c.dispatches, *d)
		}
	}))
	c.Process = c.driver.Open()
	t.Cleanup(c.Close)
	return c
}

func (c *client) alloc(n sim.Bytes, home sim.Agent) (memory.VAddr, []byte) {
	at, err := c.Allocate(n, home)
	require.NoError(c.t, err)
	return at, c.Memory.Find(at).Bytes(at, n)
}

func (c *client) events() (all []driver.Event) {
	for e, ok := c.driver.NextEvent(); ok; e, ok = c.driver.NextEvent() {
		all = append(all, e)
	}
	return all
}

// await waits for a condition, and returns the events that came meanwhile.
func (c *client) await(w driver.Wait) (events []driver.Event) {
	for met := false; !met; events = append(events, c.events()...) {
		var err error
		met, err = c.Wait(w)
		require.NoError(c.t, err)
	}
	return events
}

type computeQueue struct {
	id            int
	args          driver.QueueArgs
	ring, control []byte
	written       uint64
}

func (c *client) computeQueue(gpu int) *computeQueue {
	q := &computeQueue{args: driver.QueueArgs{GPU: gpu, RingSize: page, Priority: driver.PriorityNormal}}
	q.args.Ring, q.ring = c.alloc(page, sim.Host)
	q.args.Control, q.control = c.alloc(page, sim.Host)
	var err error
	q.id, err = c.CreateQueue(q.args)
	require.NoError(c.t, err)
	return q
}

// load puts a shader in memory, and returns its kernel descriptor.
func (c *client) load(name string) memory.VAddr {
	code, err := shaders.Code(name)
	require.NoError(c.t, err)
	object, err := codeobject.LoadFor(code, codeobject.TargetID{Processor: "gfx90a"})
	require.NoError(c.t, err)
	base, image := c.alloc(object.ImageSize(), sim.Host)
	require.NoError(c.t, object.WriteImage(image, uint64(base)))
	for f, text := range object.Functions() {
		c.SetCode(base, []driver.Symbol{{Name: f.Name, Addr: base + memory.VAddr(f.Offset), Size: sim.Bytes(len(text))}}, nil)
	}
	return base + memory.VAddr(object.Kernels[0].DescriptorOffset)
}

// dispatch writes an hsa_kernel_dispatch_packet_t of 64 work-items a group, and returns its signal.
func (c *client) dispatch(q *computeQueue, descriptor memory.VAddr, groups uint32, argument memory.VAddr) (memory.VAddr, []byte) {
	const kernelDispatch, systemFences = 2, 2<<9 | 2<<11
	kernarg, arguments := c.alloc(16, sim.Host)
	le.PutUint64(arguments, uint64(argument))
	at, signal := c.alloc(64, sim.Host)
	le.PutUint64(signal[signalValue:], 1)
	_, err := binary.Encode(q.ring[64*q.written:], le, struct {
		Header, Setup                               uint16
		Workgroup                                   [4]uint16
		Grid                                        [3]uint32
		Private, Group                              uint32
		Object, Kernarg, Reserved, CompletionSignal memory.VAddr
	}{
		Header: kernelDispatch | systemFences, Setup: 1, Workgroup: [4]uint16{64, 1, 1}, Grid: [3]uint32{64 * groups, 1, 1},
		Object: descriptor, Kernarg: kernarg, CompletionSignal: at,
	})
	require.NoError(c.t, err)
	q.written++
	return at, signal
}

func (c *client) ring(q *computeQueue) { require.NoError(c.t, c.Doorbell(q.id, q.written-1)) }

func TestAKernelRunsOnDriverCallsMemoryWritesAndADoorbell(t *testing.T) {
	c := open(t)
	q := c.computeQueue(1)
	counter, count := c.alloc(4, sim.GPUAgent(1))
	at, signal := c.dispatch(q, c.load("atomic_inc"), 5, counter)
	mailboxAt, mailbox := c.alloc(8, sim.Host)
	le.PutUint64(signal[signalMailbox:], uint64(mailboxAt))
	le.PutUint32(signal[signalEvent:], 42)
	done := driver.Wait{For: driver.WordAtMost, Addr: at + signalValue}

	_, err := c.Wait(done)
	require.ErrorIs(t, err, sim.ErrIdle, "nothing runs before the doorbell")
	c.ring(q)
	events := c.await(done)

	assert.EqualValues(t, 5*64, le.Uint32(count))
	assert.EqualValues(t, 1, le.Uint64(q.control[readIndex:]))
	assert.Equal(t, []driver.Event{{Kind: driver.Interrupt, Process: c.ID, ID: 42}}, events)
	assert.EqualValues(t, 42, le.Uint64(mailbox))
	require.Len(t, c.dispatches, 1)
	d := c.dispatches[0]
	assert.Equal(t, []any{"atomic_inc", uint64(1), c.ID, q.id, sim.GPUAgent(1)}, []any{d.Kernel, d.ID, d.Process, d.Queue, d.Agent})
	assert.Equal(t, d.Span, sim.Span{Start: sim.Time(le.Uint64(signal[signalStart:])), End: sim.Time(le.Uint64(signal[signalEnd:]))})
}

func TestOneDoorbellStartsManyPacketsAndLabelsFindTheirOwn(t *testing.T) {
	const packets = 40
	c := open(t)
	q, noop := c.computeQueue(0), c.load("noop")
	for i := range uint64(packets) {
		c.dispatch(q, noop, 1, 0)
		require.NoError(t, c.Trace(q.id, i, driver.Label{Origin: sim.Origin{Correlation: 100 + i}, Internal: i == 7, Notify: i == 7}))
	}
	c.ring(q)
	events := c.await(driver.Wait{For: driver.WordAtLeast, Addr: q.args.Control + readIndex, Value: packets})
	require.Len(t, events, 1)
	assert.Equal(t, []any{driver.Traced, q.id, uint64(7)}, []any{events[0].Kind, events[0].Queue, events[0].ID})
	require.Len(t, c.dispatches, packets-1)
	for _, d := range c.dispatches {
		want := 99 + d.ID
		if d.ID > 7 { // the internal one took no id
			want++
		}
		assert.Equal(t, want, d.Correlation)
	}
}

func (c *client) sdmaQueue(dws ...uint32) (id int, readPointer []byte) {
	args := driver.QueueArgs{SDMA: true, Engine: 1, RingSize: page}
	var ring []byte
	args.Ring, ring = c.alloc(page, sim.Host)
	args.Control, readPointer = c.alloc(8, sim.Host)
	id, err := c.CreateQueue(args)
	require.NoError(c.t, err)
	n, err := binary.Encode(ring, le, dws)
	require.NoError(c.t, err)
	require.NoError(c.t, c.Trace(id, uint64(n), driver.Label{}))
	require.NoError(c.t, c.Doorbell(id, uint64(n)))
	return id, readPointer
}

func copyLinear(dst, src memory.VAddr, n uint32) []uint32 {
	return []uint32{1, n - 1, 0, uint32(src), uint32(src >> 32), uint32(dst), uint32(dst >> 32)}
}

func TestAnSDMACopyRunsOnDriverCallsMemoryWritesAndADoorbell(t *testing.T) {
	const n, trap, context, bytes = 100_000, 6, 9, 4 * (7 + 2)
	c := open(t)
	src, from := c.alloc(n, sim.Host)
	dst, to := c.alloc(n, sim.GPUAgent(0))
	for i := range from {
		from[i] = byte(i % 251)
	}
	id, readPointer := c.sdmaQueue(append(copyLinear(dst, src, n), trap, context)...)
	events := c.await(driver.Wait{For: driver.QueueRead, Queue: id, Value: bytes})

	assert.Equal(t, from, to)
	assert.EqualValues(t, bytes, le.Uint64(readPointer))
	require.Len(t, events, 2)
	assert.Equal(t, driver.Event{Kind: driver.Interrupt, Process: c.ID, ID: context}, events[0])
	assert.Equal(t, driver.Traced, events[1].Kind)
	assert.Greater(t, events[1].Span.Duration(), (32 * sim.GBps).Time(n), "it crosses PCIe 4, x16")
}

func TestAFaultIsAnEventAndStopsTheProcessOnEveryGPU(t *testing.T) {
	c := open(t)
	endless := c.computeQueue(1)
	_, signal := c.dispatch(endless, c.load("infinite_loop"), 1, 0)
	c.ring(endless)
	c.await(driver.Wait{For: driver.Slept, Time: 10 * sim.Microsecond})
	src, _ := c.alloc(page, sim.Host)
	dst, _ := c.alloc(page, sim.GPUAgent(1))
	require.NoError(t, c.Map(dst, vm.Only(sim.GPUAgent(1))))
	c.sdmaQueue(copyLinear(dst, src, 64)...)
	require.ErrorIs(t, c.Recover(), driver.ErrInvalid)

	events := c.await(driver.Wait{For: driver.Stopped})
	require.Len(t, events, 1)
	assert.Equal(t, driver.Fault, events[0].Kind)
	fault, ok := errors.AsType[*vm.PageFault](events[0].Err)
	require.True(t, ok)
	assert.Equal(t, dst, fault.Addr)
	status, err := c.QueueStatus(endless.id)
	require.NoError(t, err)
	assert.Zero(t, status.Waves, "the kernel on the other GPU has stopped")
	assert.EqualValues(t, 1, le.Uint64(signal[signalValue:]))

	require.NoError(t, c.Recover())
	assert.Zero(t, le.Uint64(signal[signalValue:]))
	at, _ := c.dispatch(endless, c.load("noop"), 1, 0)
	c.ring(endless)
	assert.Empty(t, c.await(driver.Wait{For: driver.WordAtMost, Addr: at + signalValue}))
}

func TestADoorbellPastTheRingIsAFault(t *testing.T) {
	for name, ring := range map[string]func(*client) error{
		"compute": func(c *client) error { return c.Doorbell(c.computeQueue(0).id, 1<<40) },
		"SDMA": func(c *client) error {
			id, _ := c.sdmaQueue(0)
			return c.Doorbell(id, 1<<40)
		},
	} {
		c := open(t)
		require.NoError(t, ring(c))
		events := c.await(driver.Wait{For: driver.Stopped})
		require.Len(t, events, 1, name)
		assert.ErrorContains(t, events[0].Err, "doorbell", name)
	}
}

func TestAnAlarmGoesOffItsDelayAfterAWrite(t *testing.T) {
	c := open(t)
	word, _ := c.alloc(8, sim.Host)
	c.SetAlarm(1, word, 3*sim.Microsecond)
	c.SetAlarm(2, word, sim.Microsecond)
	c.SetAlarm(2, 0, sim.Forever)
	assert.Empty(t, c.await(driver.Wait{For: driver.Slept, Time: 10 * sim.Microsecond}))
	c.Memory.Wrote(word, 8)
	done, err := c.driver.WorkUntil(20 * sim.Microsecond)
	require.NoError(t, err)
	assert.False(t, done)
	assert.Equal(t, 13*sim.Microsecond, c.driver.Now())
	assert.Equal(t, []driver.Event{{Kind: driver.Alarm, Process: c.ID, ID: 1}}, c.events())
}

func TestBadArgumentsAreRefusedByName(t *testing.T) {
	c := open(t)
	q := c.computeQueue(0)
	copyQueue, _ := c.sdmaQueue(0)
	create := func(spoil func(*driver.QueueArgs)) error {
		args := q.args
		spoil(&args)
		_, err := c.CreateQueue(args)
		return err
	}
	second := func(_ any, err error) error { return err }
	other := c.driver.Open()
	defer other.Close()
	for want, err := range map[string]error{
		"no GPU 2":               create(func(a *driver.QueueArgs) { a.GPU = 2 }),
		"no SDMA engine 99":      create(func(a *driver.QueueArgs) { a.SDMA, a.Engine = true, 99 }),
		"the queue's ring":       create(func(a *driver.QueueArgs) { a.RingSize = 2 * page }),
		"amd_queue_t: page":      create(func(a *driver.QueueArgs) { a.Control = 0 }),
		"not aligned":            create(func(a *driver.QueueArgs) { a.Control += 4 }),
		"power of two":           create(func(a *driver.QueueArgs) { a.RingSize = 0 }),
		"a queue uses":           c.Free(q.args.Ring),
		"no allocation starts":   c.Free(q.args.Ring + 8),
		"no GPU 5":               second(c.Allocate(page, sim.GPUAgent(5))),
		"the size is 0":          second(c.Allocate(0, sim.Host)),
		"process 2 has no queue": other.Doorbell(q.id, 0),
		"is an SDMA queue":       c.UpdateQueue(copyQueue, driver.QueueUpdate{}),
		"no change 9":            c.UpdateQueue(q.id, driver.QueueUpdate{Change: 9}),
		"no allocation holds":    second(c.Wait(driver.Wait{Addr: 64})),
		"no condition 99":        second(c.Wait(driver.Wait{For: 99})),
	} {
		assert.ErrorIs(t, err, driver.ErrInvalid, want)
		assert.ErrorContains(t, err, want)
	}
	require.NoError(t, c.DestroyQueue(q.id))
	assert.NoError(t, c.Free(q.args.Ring))
}
