//go:build linux

package amdkfd_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/internal/kfd"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// These tests spell out their requests from Linux's kfd_ioctl.h, as 64-bit words, and their packets from soc15d.h.

var le = binary.LittleEndian

const (
	createQueue, createEvent, setEvent, waitEvents = 0x02, 0x08, 0x0a, 0x0c
	allocate, free, mapMemory                      = 0x16, 0x17, 0x18

	gpu                           = 1000
	vram, gtt, userptr, canWrite  = 1, 2, 4, 1 << 31
	complete, timedOut            = 0, 1
	page                          = 4096
	arguments, list               = 0, page // in the client's own memory
	signalEvent, memoryEvent, pm4 = 0, 8, 0
)

type client struct {
	*amdkfd.Device
	t           *testing.T
	node        *machine.Node
	engine      *sim.Engine
	own         []byte
	unsupported []string
	fault       error
}

func open(t *testing.T) *client { return openOn(t, machine.Options{}, "mi210", "gpu.cus=8") }

func openOn(t *testing.T, o machine.Options, name string, settings ...string) *client {
	config, err := machine.Load(name, settings...)
	require.NoError(t, err)
	node, err := machine.New(config, o)
	require.NoError(t, err)
	t.Cleanup(node.Close)
	c := &client{t: t, node: node, engine: node.Engine}
	node.Engine.Log = io.Discard
	c.own = c.anonymous(2)
	c.Device, err = amdkfd.Open(node, driver.New(node).Open(), amdkfd.Host{
		Numbers: &kfd.Numbers{}, Faulted: func(err error) { c.fault = err },
		Unsupported: func(name string) { c.unsupported = append(c.unsupported, name) },
		Await: func(over func() bool, until sim.Time, _ bool) error {
			c.Look()
			return node.Engine.RunUntilOr(over, until)
		},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}

func (c *client) anonymous(pages int) []byte {
	data, err := unix.Mmap(-1, 0, pages*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { assert.NoError(c.t, unix.Munmap(data)) })
	return data
}

func addressOf(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(&b[0]))) }

func pair(low, high uint64) uint64 { return low | high<<32 }

func request(number, words int) uint32 { return 3<<30 | uint32(8*words)<<16 | 'K'<<8 | uint32(number) }

func (c *client) put(at int, words ...uint64) uint64 {
	_, err := binary.Encode(c.own[at:], le, words)
	require.NoError(c.t, err)
	return addressOf(c.own[at:])
}

func (c *client) try(number int, words ...uint64) ([]uint64, unix.Errno) {
	errno, err := c.Ioctl(request(number, len(words)), amdkfd.Pointer(c.put(arguments, words...)))
	require.NoError(c.t, err)
	_, err = binary.Decode(c.own, le, words)
	require.NoError(c.t, err)
	return words, errno
}

func (c *client) do(number int, words ...uint64) []uint64 {
	c.t.Helper()
	words, errno := c.try(number, words...)
	require.Zero(c.t, errno)
	return words
}

func (c *client) mmap(offset uint64, size int) []byte {
	data, err := unix.Mmap(c.Descriptor(), int64(offset), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { assert.NoError(c.t, unix.Munmap(data)) })
	return data
}

// memory returns the handle and the host's mapping of memory that the GPU has at an address.
func (c *client) memory(at uint64, size int) (uint64, []byte) {
	out := c.do(allocate, at, uint64(size), 0, 0, pair(gpu, gtt|canWrite))
	c.do(mapMemory, out[2], c.put(list, gpu), pair(1, 0))
	return out[2], c.mmap(out[3], size)
}

const eventPage = 1 << 20

func (c *client) firstEvent() (id uint64) {
	handle, _ := c.memory(eventPage, 8*4096)
	return c.do(createEvent, handle, pair(0, signalEvent), pair(1, 0), 0)[3] >> 32
}

// wait waits a millisecond for an event, and returns the outcome.
func (c *client) wait(id, age uint64) uint64 {
	return c.do(waitEvents, c.put(list, age, 0, 0, 0, 0, id), pair(1, 0), pair(1, 0))[2] >> 32
}

func TestBadRequestsGetTheDriversErrno(t *testing.T) {
	c := open(t)
	const at = 1 << 30
	handle, _ := c.memory(at, page)
	for name, bad := range map[string]struct {
		number int
		words  []uint64
		want   unix.Errno
	}{
		"no size":               {allocate, []uint64{2 * at, 0, 0, 0, pair(gpu, vram)}, unix.EINVAL},
		"more than the GPU has": {allocate, []uint64{2 * at, 1<<64 - 1, 0, 0, pair(gpu, vram)}, unix.ENOMEM},
		"no such GPU":           {allocate, []uint64{2 * at, page, 0, 0, pair(7, vram)}, unix.EINVAL},
		"an odd address":        {allocate, []uint64{2*at + 1, page, 0, 0, pair(gpu, vram)}, unix.EINVAL},
		"an address in use":     {allocate, []uint64{at, page, 0, 0, pair(gpu, vram)}, unix.EADDRINUSE},
		"unmapped user memory":  {allocate, []uint64{2 * at, page, 0, page, pair(gpu, userptr)}, unix.EFAULT},
		"no such handle":        {free, []uint64{99}, unix.EINVAL},
		"no such memory to map": {mapMemory, []uint64{99, c.put(list, gpu), 1}, unix.ENOMEM},
		"SVM of an allocation":  {svmIoctl, []uint64{at, page, 0}, unix.EADDRINUSE},
		"attributes left out":   {svmIoctl, []uint64{c.pages(1), page, pair(get, 1)}, unix.EINVAL},
		"a wild list of GPUs":   {mapMemory, []uint64{handle, 8, 1}, unix.EFAULT},
		"a wild list of events": {waitEvents, []uint64{8, 1, 0}, unix.EFAULT},
		"no such event":         {setEvent, []uint64{5}, unix.EINVAL},
		"an unmapped ring":      {createQueue, []uint64{2 * at, at, at + 128, 0, pair(page, gpu), pair(2, 100), 7}, unix.EINVAL},
	} {
		_, errno := c.try(bad.number, bad.words...)
		assert.Equal(t, bad.want, errno, name)
	}
	errno, err := c.Ioctl(request(allocate, 5), 8)
	require.NoError(t, err)
	assert.Equal(t, unix.EFAULT, errno)
	assert.Empty(t, c.unsupported)

	_, errno = c.try(0x1f, 0)
	assert.Equal(t, unix.EINVAL, errno)
	_, errno = c.try(0x70, 0)
	assert.Equal(t, unix.ENOTTY, errno)
	assert.Equal(t, []string{"AMDKFD_IOC_SMI_EVENTS", "ioctl 0xc0084b70"}, c.unsupported)
	assert.Contains(t, fmt.Sprint(c.engine.Warnings()), "AMDKFD_IOC_SMI_EVENTS is not supported")
}

func TestAnEventResetsItselfButKeepsItsAge(t *testing.T) {
	c := open(t)
	id := c.firstEvent()
	assert.EqualValues(t, timedOut, c.wait(id, 1))
	c.do(setEvent, id)
	assert.EqualValues(t, complete, c.wait(id, 0))
	assert.EqualValues(t, timedOut, c.wait(id, 0))
	assert.EqualValues(t, complete, c.wait(id, 1))
	assert.EqualValues(t, 2, le.Uint64(c.own[list:]))
}

const ringAt, areaSize = 1 << 31, 1 << 20

// pm4Queue returns a page of data, and a function that submits packets.
func (c *client) pm4Queue(data uint64) ([]byte, func(dws ...uint32)) {
	_, ring := c.memory(ringAt, page)
	_, bytes := c.memory(data, page)
	offset := c.do(createQueue, ringAt, 0, data+64, 0, pair(page, gpu), pair(pm4, 100), 7, 0, 0, 0, pair(areaSize, page))[3]
	doorbell, written := c.mmap(offset, page), 0
	return bytes, func(dws ...uint32) {
		_, err := binary.Encode(ring[4*written:], le, dws)
		require.NoError(c.t, err)
		written += len(dws)
		le.PutUint64(doorbell, uint64(written))
	}
}

func TestAPM4QueueWaitsForTheHostsStoreAndThenInterrupts(t *testing.T) {
	const at = 1 << 30
	c := open(t)
	id := c.firstEvent()
	data, submit := c.pm4Queue(at)
	submit(0xffff1000, // a NOP of one DW
		0xc0053c00, 0x13, at, 0, 9, 0xff, 4, // WAIT_REG_MEM, until the word is 9
		0xc0033700, 5<<8, at+8, 0, 42, // WRITE_DATA
		0xc0064900, 0x514, 1<<29|2<<24, eventPage+8*uint32(id), 0, uint32(id), 0, uint32(id)) // RELEASE_MEM
	assert.EqualValues(t, timedOut, c.wait(id, 0))
	assert.Zero(t, data[8])
	data[0] = 9
	assert.EqualValues(t, complete, c.wait(id, 0))
	assert.EqualValues(t, 42, data[8])
	c.wait(id, 0)
	assert.EqualValues(t, 1+7+5+8, data[64], "the read pointer")
	require.NoError(t, c.fault)
}

func TestFaultsNameTheirPacketAndSetTheMemoryEvent(t *testing.T) {
	c := open(t)
	id := c.firstEvent()
	_, submit := c.pm4Queue(1 << 30)
	submit(0xc0005000, 0)
	c.wait(id, 0)
	require.ErrorContains(t, c.fault, "PM4 packet DMA_DATA: malformed packet: it is not modelled")

	c = open(t)
	id = c.firstEvent()
	_, submit = c.pm4Queue(1 << 30)
	submit(0xc0033700, 5<<8, 1<<30) // three of WRITE_DATA's five DWs
	c.wait(id, 0)
	require.ErrorContains(t, c.fault, "ends 2 DWs before its last packet does")

	c = open(t)
	id = c.do(createEvent, 0, pair(0, memoryEvent), 0, 0)[3] & (1<<32 - 1)
	_, submit = c.pm4Queue(1 << 30)
	submit(0xc0033700, 5<<8, 0x7008, 0, 42)
	assert.EqualValues(t, complete, c.wait(id, 0))
	assert.EqualValues(t, 0x7000, le.Uint64(c.own[list+16:]))
}

func TestPM4KernelsAreNumberedByTheirCode(t *testing.T) {
	const programAt = 2
	c := open(t)
	var names []string
	c.engine.Observe(sim.Observer(func(r sim.Record) {
		if d, ok := r.(*sim.Dispatch); ok {
			names = append(names, d.Kernel)
		}
	}))
	_, submit := c.pm4Queue(dataAt)
	first := c.dispatch(slices.Repeat([]uint32{0xbf810000}, 65), 1, 1, 0, 0) // s_endpgm
	second := slices.Clone(first)
	second[programAt]++
	submit(slices.Concat(first, second, first)...)
	require.NoError(t, c.WorkUntil(c.engine.Now()+100*sim.Microsecond))
	assert.Equal(t, []string{"unnamed kernel 1", "unnamed kernel 2", "unnamed kernel 1"}, names)
}

func TestAnAQLQueueNeedsNoMoreThanItsPointersAndMayBeLarge(t *testing.T) {
	const aql, size, barrierAnd = 2, 16 << 20, 3
	c := open(t)
	_, ring := c.memory(ringAt, size)
	_, pointers := c.memory(dataAt, page)
	doorbell := c.mmap(c.do(createQueue, ringAt, dataAt+8, dataAt, 0, pair(size, gpu), pair(aql, 100), 7)[3], page)
	ring[0] = barrierAnd
	le.PutUint64(doorbell, 0)
	require.NoError(t, c.WorkUntil(c.engine.Now()+20*sim.Microsecond))
	assert.EqualValues(t, 1, le.Uint64(pointers))
}

func TestAnSDMACopyReachesBothItsDestinations(t *testing.T) {
	c := open(t)
	_, ring := c.memory(ringAt, page)
	_, data := c.memory(dataAt, page)
	doorbell := c.mmap(c.do(createQueue, ringAt, 0, dataAt+64, 0, pair(page, gpu), pair(sdma, 100), 7)[3], page)
	copy(data, "abc")
	size, err := binary.Encode(ring, le, []uint32{1<<27 | 1, 3 - 1, 0, dataAt, 0, dataAt + 4, 0, dataAt + 8, 0, 5, dataAt + 12, 0, '!'}) // and a fence
	require.NoError(t, err)
	le.PutUint64(doorbell, uint64(size))
	require.NoError(t, c.WorkUntil(c.engine.Now()+50*sim.Microsecond))
	assert.Equal(t, "abc\x00abc\x00abc\x00!", string(data[:13]))
}
