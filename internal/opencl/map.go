package opencl

import (
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/internal/base/raw"
	"github.com/gfxsim/gfxsim/sim"
)

// MapFlags is a cl_map_flags. None means both to read and to write.
type MapFlags uint64

// The flags.
const (
	MapRead MapFlags = 1 << iota
	MapWrite
	MapInvalidate
)

// mapping is a range of a buffer that the host holds.
type mapping struct {
	data   []byte
	offset sim.Bytes
	writes bool
}

// Map enqueues the mapping of a range, whose bytes are valid once the command has ended.
func (c *Call) Map(o Order, b *Buffer, flags MapFlags, offset, size sim.Bytes) ([]byte, error) {
	if flags > MapInvalidate {
		return nil, ErrInvalidValue.Because("the map flags %#x are unknown or exclude each other", uint64(flags))
	}
	var forbidding MemFlags
	if flags&MapRead != 0 {
		forbidding |= noHostRead
	}
	if flags&^MapRead != 0 {
		forbidding |= noHostWrite
	}
	if err := b.usable(o.Queue, offset, size, forbidding); err != nil {
		return nil, err
	}
	if b.store.host == nil {
		if _, err := b.store.allocateHost(c); err != nil {
			return nil, err
		}
	}
	m := mapping{b.store.host[b.origin+offset:][:size], offset, flags != MapRead}
	err := c.enqueue(o, CommandMap, func(c *Call, _ *Event) error {
		if flags == MapInvalidate {
			return nil
		}
		return c.stage(o.Queue, b, m, reads)
	}, b)
	if err != nil {
		return nil, err
	}
	b.maps = append(b.maps, m)
	return m.data, nil
}

// Unmap enqueues the end of the mapping that starts at an address.
func (c *Call) Unmap(o Order, b *Buffer, address uintptr) error {
	if err := b.usable(o.Queue, 0, b.size, 0); err != nil {
		return err
	}
	i := slices.IndexFunc(b.maps, func(m mapping) bool { return raw.Address(m.data) == address })
	if i < 0 {
		return ErrInvalidValue.Because("no mapping of the buffer starts at %#x", address)
	}
	m := b.maps[i]
	b.maps = slices.Delete(b.maps, i, i+1)
	return c.enqueue(o, CommandUnmap, func(c *Call, _ *Event) error {
		if !m.writes {
			return nil
		}
		return c.stage(o.Queue, b, m, replaces)
	}, b)
}

// stage copies a mapping from the device or back, unless devices use the host's memory in place.
func (c *Call) stage(q *Queue, b *Buffer, m mapping, use access) error {
	size := sim.Bytes(len(m.data))
	at, err := c.reach(q, b, m.offset, size, use)
	switch {
	case err != nil || b.store.inPlace != 0:
		return err
	case use == reads:
		return c.rt.MemcpyAsync(hip.Host(m.data), at, size, hip.MemcpyDefault, q.stream)
	}
	return c.rt.MemcpyAsync(at, hip.Host(m.data), size, hip.MemcpyDefault, q.stream)
}
