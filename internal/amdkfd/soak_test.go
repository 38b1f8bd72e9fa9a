//go:build linux

package amdkfd_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/internal/amdkfd"
	"github.com/gfxsim/gfxsim/machine"
	"github.com/gfxsim/gfxsim/sim"
)

// A client makes valid requests at random. Each queue owns one word of every buffer, so that the order of queues does not matter.
// The words must end as the packets say, and all memory must come back.
func FuzzDeviceSoak(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		s := newSoak(t, seed)
		before := s.freeMemory()
		actions := []func(){s.newBuffer, s.dropBuffer, s.reimport, s.prefetch, s.newQueue, s.dropQueue, s.disturb, s.disturb, s.idle,
			s.submit, s.submit, s.submit, s.submit, s.submit, s.submit}
		for range 150 {
			if len(s.buffers) == 0 {
				s.newBuffer()
			}
			if len(s.queues) == 0 {
				s.newQueue()
			}
			pick(s, actions...)()
		}
		for len(s.buffers) > 0 {
			s.dropBuffer()
		}
		for len(s.queues) > 0 {
			s.dropQueue()
		}
		if s.hasDispatched {
			before[0] -= page // the process keeps its global wave sync
		}
		require.Equal(t, before, s.freeMemory())
		require.Empty(t, s.node.Diagnose())
	})
}

const (
	destroyQueue, setCUMask, sdma = 0x03, 0x1a, 1
	soakQueues, soakGroups        = 6, 24
)

type soak struct {
	*client
	*rand.Rand
	next    uint64 // no address from here on is in use
	counter []uint32
	buffers []*soakBuffer
	queues  []*soakQueue

	hasDispatched bool
}

type soakBuffer struct {
	at, handle uint64 // registered memory has no handle
	data       []byte
	want       [soakQueues]uint32
}

type soakQueue struct {
	id, kind, word     uint64
	ring, pointers     *soakBuffer
	doorbell           []byte
	written, submitted uint32 // DWs, and batches of them
	stopped            bool
}

func pick[T any](s *soak, from ...T) T { return from[s.IntN(len(from))] }

func newSoak(t *testing.T, seed uint64) *soak {
	s := &soak{Rand: rand.New(rand.NewPCG(seed, 1)), next: 1 << 33}
	s.client = openOn(t, machine.Options{Functional: s.IntN(3) == 0}, "mi210", "gpu.cus=4", "gpu.shader_engines=2", "gpu.dram.size=256MiB",
		"gpu.cp.quantum=20us", "gpu.sdma.queues=8", pick(s, "gpu.cp.slots=2", "gpu.cp.slots=24"),
		"gpu.cp.policy="+pick(s, "hardware", "preemptive-priority", "context-switch", "wait"))
	s.do(setXNACK, pick[uint64](s, 0, 1))
	// Each workgroup naps, and then adds 1 to the word at s[0:1]: s_sleep 20; v_mov_b32 v0, 0; v_mov_b32 v1, 1; global_atomic_add; s_endpgm
	s.counter = s.dispatch([]uint32{0xbf8e0014, 0x7e000280, 0x7e020281, 0xdd088000, 0x100, 0xbf810000}, soakGroups, 1, 0, 0)
	return s
}

func (s *soak) freeMemory() [2]uint64 {
	onGPU := s.available()
	onHost, _ := s.node.Memory.Capacity(sim.Host)
	return [2]uint64{onGPU, uint64(onHost)}
}

func (s *soak) address() uint64 {
	s.next += 1 << 21
	return s.next
}

func (s *soak) allocate(kind uint64) *soakBuffer {
	b := &soakBuffer{at: s.address()}
	var user uint64
	if kind == userptr {
		b.data = s.anonymous(1)
		user = addressOf(b.data)
	}
	made := s.do(allocate, b.at, page, 0, user, pair(gpu, kind|canWrite))
	if b.handle = made[2]; kind != userptr {
		b.data = s.mmap(made[3], page)
	}
	s.do(mapMemory, b.handle, s.put(list, gpu), 1)
	return b
}

func (s *soak) release(b *soakBuffer) {
	if b.handle == 0 {
		s.Unmapped(amdkfd.Pointer(b.at), page)
		return
	}
	s.do(unmapMemory, b.handle, s.put(list, gpu), 1)
	s.do(free, b.handle)
}

func (s *soak) newBuffer() {
	if kind := pick[uint64](s, vram, gtt, userptr, 0); kind != 0 {
		s.buffers = append(s.buffers, s.allocate(kind))
		return
	}
	data := s.anonymous(1)
	_, errno := s.svm(set, addressOf(data), page, pair(pick[uint64](s, access, inPlace), gpu))
	require.Zero(s.t, errno)
	s.buffers = append(s.buffers, &soakBuffer{at: addressOf(data), data: data})
}

func (s *soak) dropBuffer() {
	s.drain()
	i := s.IntN(len(s.buffers))
	b := s.buffers[i]
	s.buffers = slices.Delete(s.buffers, i, i+1)
	var got [soakQueues]uint32
	_, err := binary.Decode(b.data, le, &got)
	require.NoError(s.t, err)
	require.Equal(s.t, b.want, got)
	s.release(b)
}

// reimport moves a buffer to another address, by way of a DMA-BUF.
func (s *soak) reimport() {
	b := pick(s, s.buffers...)
	exported, errno := s.try(exportBuffer, b.handle, 0)
	if errno != 0 { // it is the program's own memory
		return
	}
	fd := exported[1] >> 32
	s.drain()
	s.release(b)
	b.at = s.address()
	b.handle = s.do(importBuffer, b.at, 0, pair(gpu, fd))[1]
	s.do(mapMemory, b.handle, s.put(list, gpu), 1)
	require.NoError(s.t, unix.Close(int(fd)))
}

func (s *soak) prefetch() {
	if b := pick(s, s.buffers...); b.handle == 0 {
		_, errno := s.svm(set, b.at, page, pair(prefetch, pick[uint64](s, gpu, 0)))
		require.Zero(s.t, errno)
	}
}

func (s *soak) newQueue() {
	q := &soakQueue{kind: pick[uint64](s, pm4, pm4, sdma), word: s.Uint64N(soakQueues)}
	if slices.ContainsFunc(s.queues, func(other *soakQueue) bool { return other.word == q.word }) {
		return
	}
	q.ring, q.pointers = s.allocate(gtt), s.allocate(gtt)
	made := s.do(createQueue, q.ring.at, 0, q.pointers.at, 0, pair(page, gpu), pair(q.kind, 100), 7, 0, 0, 0, pair(areaSize, page))
	q.id, q.doorbell = made[6]>>32, s.mmap(made[3]&^(page-1), page)[made[3]%page:]
	s.queues = append(s.queues, q)
}

func (s *soak) dropQueue() {
	s.drain()
	i := s.IntN(len(s.queues))
	q := s.queues[i]
	s.queues = slices.Delete(s.queues, i, i+1)
	s.do(destroyQueue, q.id)
	s.release(q.ring)
	s.release(q.pointers)
}

// disturb stops, resumes or masks a queue, or changes its priority.
func (s *soak) disturb() {
	if q := pick(s, s.queues...); q.kind == pm4 && s.IntN(3) == 0 {
		s.do(setCUMask, pair(q.id, 32), s.put(list, 1+s.Uint64N(15)))
	} else {
		s.update(q, pick[uint64](s, 0, 100))
	}
}

func (s *soak) update(q *soakQueue, percentage uint64) {
	q.stopped = percentage == 0
	s.do(updateQueue, q.ring.at, pair(q.id, page), pair(percentage, s.Uint64N(16)))
}

func (s *soak) idle() {
	require.NoError(s.t, s.WorkUntil(s.engine.Now()+sim.Time(1+s.IntN(15))*sim.Microsecond))
}

// doneAt is where in a queue's page of pointers each batch leaves its number.
const doneAt = 64

func (q *soakQueue) pending() uint32 { return q.submitted - le.Uint32(q.pointers.data[doneAt:]) }

func (s *soak) submit() {
	const mostPending = 16 // which fit in a ring
	q, b := pick(s, s.queues...), pick(s, s.buffers...)
	if q.pending() == mostPending {
		s.drain()
	}
	store := func(at uint64, value uint32) []uint32 {
		if q.kind == sdma {
			return []uint32{5, uint32(at), uint32(at >> 32), value} // a fence
		}
		return []uint32{0xc0033700, 5 << 8, uint32(at), uint32(at >> 32), value} // WRITE_DATA
	}
	var dws []uint32
	if at := b.at + 4*q.word; q.kind == pm4 && s.IntN(3) > 0 {
		const userData = 15
		b.want[q.word] += soakGroups
		s.hasDispatched = true
		dws = slices.Clone(s.counter)
		dws[userData], dws[userData+1] = uint32(at), uint32(at>>32)
	} else {
		b.want[q.word] = s.Uint32()
		dws = store(at, b.want[q.word])
	}
	q.submitted++
	for _, dw := range append(dws, store(q.pointers.at+doneAt, q.submitted)...) {
		le.PutUint32(q.ring.data[4*q.written%page:], dw)
		q.written++
	}
	le.PutUint64(q.doorbell, uint64(q.written)*map[uint64]uint64{pm4: 1, sdma: 4}[q.kind])
}

func (s *soak) drain() {
	for _, q := range s.queues {
		if q.stopped {
			s.update(q, 100)
		}
	}
	deadline := s.engine.Now() + 100*sim.Millisecond
	for slices.ContainsFunc(s.queues, func(q *soakQueue) bool { return q.pending() > 0 }) {
		require.NoError(s.t, s.fault)
		if s.engine.Now() > deadline {
			require.Fail(s.t, "a queue does not finish", s.node.Diagnose())
		}
		s.idle()
	}
}
