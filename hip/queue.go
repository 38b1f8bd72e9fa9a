package hip

import (
	"slices"

	"github.com/gfxsim/gfxsim/cp"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// hardwareQueue is an AQL queue and the streams' share in it.
type hardwareQueue struct {
	*cp.Queue
	id       int
	priority Priority
	private  bool // one stream's own, as a CU mask needs
	streams  int
	commands commandAllocator
}

// commandAllocator holds the arguments of launches in flight. It fills a ring of
// buffers linearly, and reuses one when the last packet that refers to it has completed.
type commandAllocator struct {
	region  *memory.Region
	busy    []uint64 // for each buffer, the read index at which it is free
	current int
	used    sim.Bytes
}

// kernargAlign keeps each launch's arguments in cache lines of their own.
const kernargAlign = 128

// acquireQueue gives a new stream its hardware queue: a new one while the
// priority has fewer than the limit, and otherwise the one that fewest streams use.
func (r *Runtime) acquireQueue(d *device, o StreamOptions) (*hardwareQueue, error) {
	private := o.CUMask != nil || o.OwnQueue
	var least *hardwareQueue
	count := 0
	for _, q := range d.queues {
		if q.priority == o.Priority && !q.private {
			count++
			if least == nil || q.streams < least.streams {
				least = q
			}
		}
	}
	if !private && least != nil && (least.streams == 0 || count >= r.config.HardwareQueues) {
		least.streams++
		return least, nil
	}
	q := &hardwareQueue{id: r.queueCount + 1, priority: o.Priority, private: private, streams: 1}
	var err error
	q.Queue, err = d.cp.NewQueue(cp.QueueOptions{ID: q.id, Packets: r.config.QueuePackets, Priority: o.Priority.hardware(), Mask: o.CUMask})
	if err != nil {
		if codeOfCause(err) == ErrUnknown {
			err = fail(ErrInvalidValue, "%w", err)
		}
		return nil, err
	}
	r.queueCount++
	d.queues = append(d.queues, q)
	return q, nil
}

// releaseQueue takes a stream off its queue. A shared queue stays, for later streams.
func (p *process) releaseQueue(d *device, q *hardwareQueue) {
	if q.streams--; q.private {
		p.destroyQueue(d, q)
	}
}

func (p *process) destroyQueue(d *device, q *hardwareQueue) {
	q.Destroy()
	if q.commands.region != nil {
		p.space.Free(q.commands.region)
	}
	d.queues = slices.DeleteFunc(d.queues, func(other *hardwareQueue) bool { return other == q })
}

// room reports whether n bytes of arguments fit now, moving on to the next buffer if need be.
func (q *hardwareQueue) room(n, buffer sim.Bytes) bool {
	c := &q.commands
	if n > 0 && c.used+n > buffer {
		next := (c.current + 1) % len(c.busy)
		if q.Completed() < c.busy[next] {
			return false
		}
		c.current, c.used = next, 0
	}
	return !q.Full()
}

// reserve waits until the stream's queue can take one packet with n bytes of arguments, and returns their place.
func (r *Runtime) reserve(s *Stream, n sim.Bytes) (memory.VAddr, []byte, error) {
	q, buffer := s.queue, r.config.CommandBufferSize
	c := &q.commands
	if r.failure != nil {
		return 0, nil, r.failure
	}
	if n > buffer {
		return 0, nil, fail(ErrInvalidValue, "the kernel's arguments take %v, more than runtime.command_buffer_size (%v)", n, buffer)
	}
	if c.region == nil && n > 0 {
		region, err := r.space.Alloc(buffer*sim.Bytes(r.config.CommandBuffers), s.device.kernargHome(), memory.Simulated)
		if err != nil {
			return 0, nil, err
		}
		*c = commandAllocator{region: region, busy: make([]uint64, r.config.CommandBuffers)}
	}
	if !q.room(n, buffer) {
		if err := r.drive(func() bool { return q.room(n, buffer) }, yielding); err != nil {
			return 0, nil, err
		}
	}
	if n == 0 {
		return 0, nil, nil
	}
	at := c.region.Base.Add(sim.Bytes(c.current)*buffer + c.used)
	c.used += n.RoundUp(kernargAlign)
	c.busy[c.current] = q.Submitted() + 1
	return at, c.region.Bytes(at, n), nil
}
