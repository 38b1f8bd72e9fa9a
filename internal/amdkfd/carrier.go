//go:build linux

package amdkfd

import (
	"errors"
	"fmt"
	"math/bits"

	"golang.org/x/sys/unix"

	"github.com/gfxsim/gfxsim/driver"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/internal/packet/aql"
	"github.com/gfxsim/gfxsim/internal/packet/pm4"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// carrier is the AQL queue that stands for a PM4 queue, so that the command processor schedules one kind only.
// What each doorbell adds to the PM4 ring is copied to a buffer, with a write of the read pointer, and becomes one vendor packet.
type carrier struct {
	aql.Ring
	base    memory.VAddr   // of its amd_queue_t and ring
	buffers []memory.VAddr // of the packets from freed on
	freed   uint64
}

const carrierPackets = 4096

func (d *Device) startCarrier(q *queue, args driver.QueueArgs) error {
	const ringSize = carrierPackets * aql.PacketSize
	if bits.OnesCount64(uint64(q.ringSize)) != 1 || q.ringSize < 4 || d.bytes(q.ring, q.ringSize) == nil || d.bytes(q.control, 4) == nil {
		return unix.EINVAL
	}
	base, err := d.process.Allocate(aql.QueueSize+ringSize, sim.Host)
	if err != nil {
		return err
	}
	args.Control, args.Ring, args.RingSize = base, base+aql.QueueSize, ringSize
	q.carrier = &carrier{Ring: aql.NewRing(d.bytes(base, aql.QueueSize), d.bytes(args.Ring, ringSize), args.Ring), base: base}
	if q.id, err = d.process.CreateQueue(args); err != nil {
		return errors.Join(err, q.carrier.free(d.process))
	}
	return nil
}

func (c *carrier) free(p *driver.Process) error {
	err := p.Free(c.base)
	for _, buffer := range c.buffers {
		err = errors.Join(err, p.Free(buffer))
	}
	return err
}

// carry submits a PM4 ring up to a write pointer. If the carrier is full, that waits for a later look.
func (d *Device) carry(q *queue, written uint64) {
	c, ring := q.carrier, d.bytes(q.ring, q.ringSize)
	for ; c.freed < c.Read(); c.freed++ {
		_ = d.process.Free(c.buffers[0]) // it is the carrier's own
		c.buffers = c.buffers[1:]
	}
	if c.Read() < c.RoomAt() {
		return
	}
	first, dws := q.rung, uint64(q.ringSize/4)
	q.rung = written
	if ring == nil || written-first > dws {
		d.process.Halt(fmt.Errorf("the doorbell of PM4 queue %d went from %d to %d, past its ring of %d DWs", q.id, first, written, dws))
		return
	}
	var packets []uint32
	for i := first; i != written; i++ {
		packets = append(packets, le.Uint32(ring[i%dws*4:]))
	}
	if missing := pm4.Missing(packets); missing > 0 {
		d.process.Halt(fmt.Errorf("the doorbell of PM4 queue %d ends %d DWs before its last packet does; waiting for the rest is not modelled", q.id, missing))
		return
	}
	packets = append(packets, pm4.Write(q.control, uint32(written%dws))...)
	size := sim.Bytes(4 * len(packets))
	buffer, err := d.process.Allocate(size, sim.Host)
	if err != nil {
		d.process.Halt(err)
		return
	}
	copy(d.bytes(buffer, size), raw.Bytes(packets))
	c.buffers = append(c.buffers, buffer)
	_ = d.process.Doorbell(q.id, c.WriteJump(pm4.Jump(buffer, len(packets)))) // the queue exists
}
