package opencl

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// Region is a box: bytes in a row, rows in a slice, and slices.
type Region [3]sim.Bytes

// Place is one end of a transfer: a position in a buffer or, if that is nil, in host memory.
type Place struct {
	Buffer *Buffer
	Host   hip.Memory
	Origin Region
	// A pitch of 0 packs the rows or the slices.
	RowPitch, SlicePitch sim.Bytes
}

// layout is where a box lies, in bytes.
type layout struct{ start, length, row, slice sim.Bytes }

func (p Place) layout(box Region) (l layout, err error) {
	const huge = 1 << 60 // larger than any buffer, yet a few of it add up
	times := func(a, b sim.Bytes) sim.Bytes {
		if high, low := bits.Mul64(uint64(a), uint64(b)); high == 0 {
			return min(sim.Bytes(low), huge)
		}
		return huge
	}
	l.row = cmp.Or(p.RowPitch, box[0])
	l.slice = cmp.Or(p.SlicePitch, times(l.row, box[1]))
	if slices.Contains(box[:], 0) || l.row < box[0] || l.slice < times(l.row, box[1]) || l.slice%l.row != 0 && l.slice < huge {
		return l, ErrInvalidValue.Because("the region is empty, or its pitches do not fit it")
	}
	offset := func(at Region) sim.Bytes { return min(at[0], huge) + times(at[1], l.row) + times(at[2], l.slice) }
	l.start, l.length = offset(p.Origin), offset(Region{box[0], box[1] - 1, box[2] - 1})
	return l, nil
}

// overlaps compares two boxes in the same memory row by row.
func overlaps(a, b layout, box Region) bool {
	if a.start >= b.start+b.length || b.start >= a.start+a.length {
		return false
	}
	row := func(l layout, i sim.Bytes) sim.Bytes { return l.start + i%box[1]*l.row + i/box[1]*l.slice }
	for i, j := sim.Bytes(0), sim.Bytes(0); max(i, j) < box[1]*box[2]; {
		switch x, y := row(a, i), row(b, j); {
		case x+box[0] <= y:
			i++
		case y+box[0] <= x:
			j++
		default:
			return true
		}
	}
	return false
}

// Transfer enqueues any read, write or copy. Kind is only what its event reports.
func (c *Call) Transfer(o Order, kind CommandType, dst, src Place, box Region) error {
	ends := [2]Place{src, dst}
	var layouts [2]layout
	var uses []Object
	for i, end := range ends {
		l, err := end.layout(box)
		layouts[i] = l
		switch {
		case end.Buffer != nil:
			var forbidding MemFlags
			if ends[1-i].Buffer == nil {
				forbidding = [...]MemFlags{noHostRead, noHostWrite}[i]
			}
			uses, err = append(uses, end.Buffer), cmp.Or(err, end.Buffer.usable(o.Queue, l.start, l.length, forbidding))
		case end.Host == nil:
			err = ErrInvalidValue.Because("the host pointer is null")
		}
		if err != nil {
			return err
		}
	}
	if len(uses) == 2 && src.Buffer.store == dst.Buffer.store {
		a, b := layouts[0], layouts[1]
		a.start, b.start = a.start+src.Buffer.origin, b.start+dst.Buffer.origin
		if overlaps(a, b, box) {
			return ErrCopyOverlap.Because("the source and the destination overlap")
		}
	}
	return c.enqueue(o, kind, func(c *Call, _ *Event) (err error) {
		work := hip.Copy{Extent: hip.Extent{Width: box[0], Height: int(box[1]), Depth: int(box[2])}, Kind: hip.MemcpyDefault}
		for i, surface := range [...]*hip.Surface{&work.Src, &work.Dst} {
			l, use := layouts[i], [...]access{reads, modifies}[i]
			*surface = hip.Surface{Pitch: l.row, Rows: int(l.slice / l.row)}
			if use == modifies && l.length == box[0]*box[1]*box[2] {
				use = replaces
			}
			if b := ends[i].Buffer; b == nil {
				surface.Memory = skip(ends[i].Host, l.start)
			} else if surface.Memory, err = c.reach(o.Queue, b, l.start, l.length, use); err != nil {
				return err
			}
		}
		return c.rt.Memcpy3DAsync(work, o.Queue.stream)
	}, uses...)
}

func skip(m hip.Memory, n sim.Bytes) hip.Memory {
	if host, ok := m.(hip.Host); ok {
		return host[min(n, sim.Bytes(len(host))):]
	}
	return m.(hip.Ptr).Add(n)
}

// Read enqueues a read of len(dst) bytes.
func (c *Call) Read(o Order, dst []byte, b *Buffer, offset sim.Bytes) error {
	return c.Transfer(o, CommandRead, Place{Host: hip.Host(dst)}, Place{Buffer: b, Origin: Region{offset}}, Region{sim.Bytes(len(dst)), 1, 1})
}

// Fill enqueues the repetition of a pattern over a range.
func (c *Call) Fill(o Order, b *Buffer, pattern []byte, offset, size sim.Bytes) error {
	period := sim.Bytes(len(pattern))
	if bits.OnesCount(uint(period)) != 1 || period > baseAlignment || (offset|size)%period != 0 {
		return ErrInvalidValue.Because("a pattern has a power of two bytes, up to %d, which must divide the offset and the size", baseAlignment)
	}
	if err := b.usable(o.Queue, offset, size, 0); err != nil {
		return err
	}
	for period > 4 && bytes.Equal(pattern[:period/2], pattern[period/2:period]) {
		period /= 2
	}
	pattern = slices.Clone(pattern[:period])
	return c.enqueue(o, CommandFill, func(c *Call, _ *Event) error {
		at, err := c.reach(o.Queue, b, offset, size, replaces)
		if err != nil {
			return err
		}
		if period <= 4 {
			var value [1]uint32
			copy(hip.HostOf(value[:]), pattern)
			return c.rt.Memset3DAsync(hip.LinearFill(at, value[0], period, int(size/period)), o.Queue.stream)
		}
		// The runtime fills with at most 4 bytes. A longer pattern is uploaded, and then doubled.
		done := min(size, 64*sim.KiB)
		err = c.rt.MemcpyAsync(at, hip.Host(bytes.Repeat(pattern, int(done/period))), done, hip.MemcpyDefault, o.Queue.stream)
		for ; err == nil && done < size; done *= 2 {
			err = c.rt.MemcpyAsync(at.Add(done), at, min(done, size-done), hip.MemcpyDefault, o.Queue.stream)
		}
		return err
	}, b)
}

// Migrate enqueues the move of buffers to the queue's device. With discard, their content stays behind.
func (c *Call) Migrate(o Order, buffers []*Buffer, discard bool) error {
	uses, use := make([]Object, len(buffers)), reads
	if discard {
		use = replaces
	}
	for i, b := range buffers {
		if err := b.usable(o.Queue, 0, b.size, 0); err != nil {
			return err
		}
		uses[i] = b
	}
	return c.enqueue(o, CommandMigrate, func(c *Call, _ *Event) (err error) {
		for i := 0; i < len(buffers) && err == nil; i++ {
			_, err = c.reach(o.Queue, buffers[i], 0, buffers[i].size, use)
		}
		return err
	}, uses...)
}
