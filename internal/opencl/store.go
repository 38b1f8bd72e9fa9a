package opencl

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"

	"github.com/gfxsim/gfxsim/hip"
	"github.com/gfxsim/gfxsim/sim"
)

// store is the memory of a buffer and its sub-buffers. Either it is host memory that every
// device reaches in place, or each device that uses it has a copy, and ranges move on demand.
type store struct {
	size    sim.Bytes
	inPlace hip.Ptr
	copies  [64]hip.Ptr // by device
	spans   []span
	// host is what maps return: the memory itself if it is in place, or else a staging copy.
	host       []byte
	registered bool
	resources  []*hip.Resource
}

// span is a range, from the end of the one before it, and the devices whose copies of it are current.
type span struct {
	end     sim.Bytes
	current uint64
}

func (c *Call) newStore(first *Device, flags MemFlags, size sim.Bytes, host []byte) (_ *store, err error) {
	s := &store{size: size, spans: []span{{size, 1 << first.index}}}
	defer func() {
		if err != nil {
			_ = s.free(c) // the first failure is the one to report
		}
	}()
	switch {
	case flags&AllocHostPtr != 0:
		if s.inPlace, err = s.allocateHost(c); err != nil || host == nil {
			return s, err
		}
		return s, c.rt.Memcpy(s.inPlace, hip.Host(host), size, hip.MemcpyDefault)
	case flags&UseHostPtr != 0:
		s.host = host
		s.inPlace, err = c.rt.HostRegister(host, hip.HostCoarseGrained)
		s.registered = err == nil
		if !errors.Is(err, hip.ErrHostMemoryRegistered) {
			return s, err
		}
		// Another buffer has pinned some of it, so this one is cached on the device, as the specification allows.
	}
	at, err := s.copyOn(c, first)
	if err != nil || host == nil {
		return s, err
	}
	return s, c.on(first, func() error {
		return cmp.Or(c.rt.Memcpy(at, hip.Host(host), size, hip.MemcpyDefault), c.rt.StreamSynchronize(nil))
	})
}

func (s *store) allocate(c *Call, kind hip.MemoryKind) (hip.Ptr, error) {
	resource, err := c.rt.CreateResource(s.size, kind)
	if err != nil {
		return 0, err
	}
	s.resources = append(s.resources, resource)
	return resource.Ptr(), nil
}

func (s *store) allocateHost(c *Call) (at hip.Ptr, err error) {
	if at, err = s.allocate(c, hip.Pinned); err == nil {
		s.host, err = hip.Slice[byte](c.rt, at, int(s.size))
	}
	return at, err
}

func (s *store) copyOn(c *Call, d *Device) (_ hip.Ptr, err error) {
	at := &s.copies[d.index]
	if *at == 0 {
		err = c.on(d, func() (err error) { *at, err = s.allocate(c, hip.Device); return err })
	}
	return *at, err
}

func (s *store) free(c *Call) (err error) {
	if s.registered {
		err = c.rt.HostUnregister(s.inPlace)
	}
	for _, resource := range s.resources {
		err = cmp.Or(err, c.rt.ReleaseResource(resource))
	}
	return err
}

// access is what a command does to a range.
type access uint8

const (
	reads access = iota
	modifies
	replaces // all of it, so that the old content need not move
)

// reach returns the address of a range of a buffer for a queue's next command, and first moves there what other devices have written.
func (c *Call) reach(q *Queue, b *Buffer, offset, size sim.Bytes, use access) (hip.Ptr, error) {
	s := b.store
	start := b.origin + offset
	mine := uint64(1) << q.device.index
	if s.inPlace != 0 {
		return s.inPlace.Add(start), nil
	}
	here, err := s.copyOn(c, q.device)
	if err != nil || len(s.spans) == 1 && s.spans[0].current == mine {
		return here.Add(start), err
	}
	first := s.split(start)
	for i, last, from := first, s.split(start+size), start; i < last; i++ {
		part := &s.spans[i]
		if part.current&mine == 0 && use != replaces {
			// The host waits, since another queue of this device may use the range next.
			there := s.copies[bits.TrailingZeros64(part.current)]
			err := cmp.Or(c.rt.MemcpyAsync(here.Add(from), there.Add(from), part.end-from, hip.MemcpyDefault, q.stream), c.rt.StreamSynchronize(q.stream))
			if err != nil {
				return 0, err
			}
		}
		part.current |= mine
		if use != reads {
			part.current = mine
		}
		from = part.end
	}
	slices.Reverse(s.spans) // so that the last of equal neighbours, whose end covers them, is the one kept
	s.spans = slices.CompactFunc(s.spans, func(a, b span) bool { return a.current == b.current })
	slices.Reverse(s.spans)
	return here.Add(start), nil
}

// split makes a span begin at an offset, and returns its index.
func (s *store) split(at sim.Bytes) int {
	if at == 0 {
		return 0
	}
	i, found := slices.BinarySearchFunc(s.spans, at, func(s span, at sim.Bytes) int { return cmp.Compare(s.end, at) })
	if !found {
		s.spans = slices.Insert(s.spans, i, span{at, s.spans[i].current})
	}
	return i + 1
}
