package aql

import "github.com/gfxsim/gfxsim/memory"

// Limits of a ring, in packets.
const (
	MinPackets = 64
	MaxPackets = 131072
)

// The layout of amd_queue_t.
const (
	QueueSize            = 256
	QueueWriteIndex      = 56
	QueueReadIndex       = 128
	QueueScratchResource = 144
	QueueScratchBase     = 160
	QueueScratchLaneSize = 176
	QueueProperties      = 180
	QueueInactiveSignal  = 192

	// UseScratchOnce is a bit of the properties.
	UseScratchOnce = 1 << 4

	queueBase            = 8
	queuePackets         = 24
	queueID              = 32
	queueSharedAperture  = 64
	queuePrivateAperture = 68
)

// Ring is the producer's side of a queue: its amd_queue_t and its packets.
type Ring struct {
	control, slots []byte
	packets        uint64
}

// NewRing fills in an amd_queue_t for the ring at an address, and marks every slot as empty.
func NewRing(control, slots []byte, at memory.VAddr) Ring {
	r := Ring{control, slots, uint64(len(slots) / PacketSize)}
	le.PutUint64(control[queueBase:], uint64(at))
	le.PutUint32(control[queuePackets:], uint32(r.packets))
	le.PutUint32(control[queueSharedAperture:], uint32(memory.SharedAperture>>32))
	le.PutUint32(control[queuePrivateAperture:], uint32(memory.PrivateAperture>>32))
	for i := range r.packets {
		Invalidate(r.slot(i))
	}
	return r
}

// SetID writes the id that kernels see.
func (r *Ring) SetID(id int) { le.PutUint64(r.control[queueID:], uint64(id)) }

func (r *Ring) slot(i uint64) *[PacketSize]byte {
	return (*[PacketSize]byte)(r.slots[(i&(r.packets-1))*PacketSize:])
}

// Written returns the write index: how many packets there have been.
func (r *Ring) Written() uint64 { return le.Uint64(r.control[QueueWriteIndex:]) }

// Read returns the read index: every packet below it has completed.
func (r *Ring) Read() uint64 { return le.Uint64(r.control[QueueReadIndex:]) }

// RoomAt returns the read index at which the ring has a free slot.
func (r *Ring) RoomAt() uint64 { return max(r.Written()+1, r.packets) - r.packets }

// Write puts a packet in the ring, which must have room, and returns its index for the doorbell.
func (r *Ring) Write(p *Packet) uint64 {
	i := r.Written()
	p.Encode(r.slot(i))
	le.PutUint64(r.control[QueueWriteIndex:], i+1)
	return i
}
