package sdmapkt

import (
	"encoding/binary"

	"github.com/gfxsim/gfxsim/sim"
)

// RingSize is the size of the rings that ROCm makes.
const RingSize = sim.MiB

// Ring is the producer's side of a queue. A position in it is the bytes written since it was made.
type Ring struct {
	format  Format
	data    []byte
	written sim.Bytes
}

// NewRing returns an empty ring over bytes whose number is a power of two.
func NewRing(f Format, data []byte) *Ring { return &Ring{format: f, data: data} }

func (r *Ring) size() sim.Bytes { return sim.Bytes(len(r.data)) }

// Written returns the position after the last write.
func (r *Ring) Written() sim.Bytes { return r.written }

// Doorbell returns that position as the generation's doorbell takes it.
func (r *Ring) Doorbell() uint64 { return r.format.Pointer(r.written, r.size()) }

// Pointer returns a position as the generation's read and write pointers hold it.
func (f Format) Pointer(position, ringSize sim.Bytes) uint64 {
	if f.WrapsPointers() {
		position %= ringSize
	}
	return uint64(position)
}

// place returns how many DWs of c, in whole packets, go into the ring at once, and between which positions.
func (r *Ring) place(c *Commands) (dws int, start, end sim.Bytes) {
	rest, size := c.dws[c.sent:], r.size()
	quarter := int(size / 4 / 4) // in DWs
	for dws < len(rest) {
		n := c.format.Length(rest[dws:])
		if dws+n > quarter && dws > 0 {
			break
		}
		dws = min(dws+n, len(rest), 3*quarter/2) // a packet that is longer yet goes in pieces
		if dws > quarter {
			break
		}
	}
	n := (4 * sim.Bytes(dws)).RoundUp(c.format.align)
	start = r.written
	if start%size+n >= size {
		start = start.RoundUp(size)
	}
	return dws, start, start + n
}

// RoomAt returns how far the engine must have read for the ring to take the next part of c. A ring stays one byte short of full.
func (r *Ring) RoomAt(c *Commands) sim.Bytes {
	_, _, end := r.place(c)
	return max(end+1, r.size()) - r.size()
}

// Write puts the next part of c in the ring, which must have room, between any NOPs that wrapping and alignment
// need. The part is all of c unless that is over a quarter of the ring. It returns the position after its last packet.
func (r *Ring) Write(c *Commands) sim.Bytes {
	dws, start, end := r.place(c)
	clear(r.data[r.written%r.size():][:start-r.written])
	out := r.data[start%r.size():][:end-start]
	clear(out[4*dws:])
	for i, dw := range c.dws[c.sent:][:dws] {
		binary.LittleEndian.PutUint32(out[4*i:], dw)
	}
	r.written = end
	c.sent += dws
	if c.sent == len(c.dws) {
		c.dws, c.sent = c.dws[:0], 0
	}
	return start + 4*sim.Bytes(dws)
}
