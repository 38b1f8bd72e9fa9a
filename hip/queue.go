package hip

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// hardwareQueue is an AQL queue and the streams' share in it.
type hardwareQueue struct {
	ring      aql.Ring
	control   memory.VAddr // the page of its amd_queue_t, which the ring follows
	destroyed bool
	id        int
	priority  Priority
	private   bool // one stream's own, as a CU mask needs
	units     int  // multiprocessors that its mask enables
	streams   int
	commands  [2]commandAllocator // in the host's memory, and in the device's
}

// commandAllocator holds the arguments of launches in flight. It fills a ring of
// buffers linearly, and reuses one when the last packet that refers to it has completed.
type commandAllocator struct {
	base    memory.VAddr
	data    []byte
	busy    []uint64 // for each buffer, the read index at which it is free
	current int
	used    sim.Bytes
}

// kernargAlign keeps each launch's arguments in cache lines of their own.
const kernargAlign = 128

// acquireQueue gives a new stream its hardware queue: a new one while the
// priority has fewer than the limit, and otherwise the one that fewest streams use.
func (r *Runtime) acquireQueue(d *device, o StreamOptions) (*hardwareQueue, error) {
	private := o.CUMask != nil || o.MultiprocessorMask != nil || o.OwnQueue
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
	mask, units := d.queueMask(&o)
	if units == 0 && len(o.CUMask) > 0 {
		return nil, fail(ErrInvalidValue, "the CU mask enables none of the %d CUs", d.config.TotalCUs())
	}
	q := &hardwareQueue{priority: o.Priority, private: private, streams: 1, units: units}
	if err := r.createQueue(d, q, mask); err != nil {
		return nil, err
	}
	d.queues = append(d.queues, q)
	return q, nil
}

// createQueue allocates a queue's memory, and hands it to the driver.
func (p *process) createQueue(d *device, q *hardwareQueue, mask driver.CUMask) error {
	size := sim.Bytes(p.config.QueuePackets) * aql.PacketSize
	control, data, err := p.allocateRaw(memory.PageSize+size, sim.Host)
	if err != nil {
		return fmt.Errorf("allocating a queue: %w", err)
	}
	ring := control.Add(memory.PageSize)
	q.control, q.ring = control, aql.NewRing(data[:memory.PageSize], data[memory.PageSize:], ring)
	priority := cmp.Or(q.priority, p.options.Priority).clamped()
	q.id, err = p.kfd.CreateQueue(driver.QueueArgs{
		GPU: d.agent.GPU(), Ring: ring, RingSize: size, Control: control, Priority: priority.hardware(), Mask: mask,
	})
	if err != nil {
		p.freeRaw(control)
		return err
	}
	q.ring.SetID(q.id)
	return nil
}

// allocateRaw maps memory that the program cannot name, such as a ring.
func (p *process) allocateRaw(size sim.Bytes, home sim.Agent) (memory.VAddr, []byte, error) {
	base, err := p.kfd.Allocate(size, home)
	if err != nil {
		return 0, nil, err
	}
	return base, p.space.Find(base).Bytes(base, size), nil
}

func (p *process) freeRaw(base memory.VAddr) {
	_ = p.kfd.Free(base) // it is the runtime's own, and no queue uses it any more
}

// removeQueue destroys a compute or SDMA queue, and frees the allocation that holds its ring.
func (p *process) removeQueue(id int, base memory.VAddr) {
	_ = p.kfd.DestroyQueue(id) // the id is the runtime's own
	delete(p.handlers.traced, id)
	p.freeRaw(base)
}

// releaseQueue takes a stream off its queue. A shared queue stays, for later streams.
func (p *process) releaseQueue(d *device, q *hardwareQueue) {
	q.streams--
	if q.private {
		p.destroyQueue(d, q)
	}
}

func (p *process) destroyQueue(d *device, q *hardwareQueue) {
	q.destroyed = true
	p.removeQueue(q.id, q.control)
	for _, c := range q.commands {
		if c.base != 0 {
			p.freeRaw(c.base)
		}
	}
	d.queues = slices.DeleteFunc(d.queues, func(other *hardwareQueue) bool { return other == q })
}

// roomAt returns the read index at which a packet with n bytes of arguments fits. It moves on to the next buffer if it must and can.
func (q *hardwareQueue) roomAt(c *commandAllocator, n, buffer sim.Bytes) uint64 {
	if n > 0 && c.used+n > buffer {
		next := (c.current + 1) % len(c.busy)
		if q.ring.Read() < c.busy[next] {
			return c.busy[next]
		}
		c.current, c.used = next, 0
	}
	return q.ring.RoomAt()
}

// awaitRoom blocks the thread until such a packet fits.
func (r *Runtime) awaitRoom(q *hardwareQueue, c *commandAllocator, n sim.Bytes) error {
	for !q.destroyed {
		index := q.roomAt(c, n, r.config.CommandBufferSize)
		if q.ring.Read() >= index {
			return nil
		}
		w := driver.Wait{For: driver.WordAtLeast, Addr: q.control + aql.QueueReadIndex, Value: int64(index)}
		if err := r.drive(w, yielding); err != nil {
			return err
		}
	}
	return fail(ErrContextIsDestroyed, "the stream was destroyed during the call")
}

// submit writes a packet, for which reserve has made room, and rings the doorbell.
func (p *process) submit(q *hardwareQueue, packet *aql.Packet) error {
	return p.kfd.Doorbell(q.id, q.ring.Write(packet))
}

// reserve waits until the stream's queue can take one packet with n bytes of arguments, and returns their place.
func (r *Runtime) reserve(s *Stream, n sim.Bytes) (memory.VAddr, []byte, error) {
	q, buffer := s.queue, r.config.CommandBufferSize
	home, c := s.device.kernargHome(r.inChain), &q.commands[0]
	if home != sim.Host {
		c = &q.commands[1]
	}
	if r.failure != nil {
		return 0, nil, r.failure
	}
	if n > buffer {
		return 0, nil, fail(ErrInvalidValue, "the kernel's arguments take %v, more than runtime.command_buffer_size (%v)", n, buffer)
	}
	if c.base == 0 && n > 0 && !q.destroyed {
		base, data, err := r.allocateRaw(buffer*sim.Bytes(r.config.CommandBuffers), home)
		if err != nil {
			return 0, nil, err
		}
		*c = commandAllocator{base: base, data: data, busy: make([]uint64, r.config.CommandBuffers)}
	}
	if err := r.awaitRoom(q, c, n); err != nil || n == 0 {
		return 0, nil, err
	}
	offset := sim.Bytes(c.current)*buffer + c.used
	c.used += n.RoundUp(kernargAlign)
	c.busy[c.current] = q.ring.Written() + 1
	return c.base.Add(offset), c.data[offset:][:n], nil
}
