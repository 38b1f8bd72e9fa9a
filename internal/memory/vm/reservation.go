package vm

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Reservation is a range of addresses with no memory, in which regions can be mapped side by side.
// Their host bytes are then contiguous too, and one access may run from each into the next.
type Reservation struct {
	Base memory.VAddr
	Size sim.Bytes

	addresses extents.Extent // of the space's simulated ones
	data      []byte         // all of the range; nil once it is given back
	mapped    []byte         // from mapRegion; it may be larger, for the sake of alignment
	regions   int
}

// Reserve takes size bytes of addresses, at a multiple of align, which is 0 or a power of two.
func (s *Space) Reserve(size, align sim.Bytes, how Addressing) (*Reservation, error) {
	const most = lastAddress - firstAddress
	if size == 0 || size > most || align > most || bits.OnesCount64(uint64(align)) > 1 {
		return nil, fmt.Errorf("cannot reserve %v of addresses at a multiple of %d", size, uint64(align))
	}
	size = size.RoundUp(memory.PageSize)
	align = max(align, sim.Bytes(hierarchy.Alignment(size)))
	addresses, err := s.takeAddresses(size+align, uint64(align))
	if err != nil {
		return nil, err
	}
	v := &Reservation{Base: memory.VAddr(addresses.Start), Size: size, addresses: addresses}
	var near memory.VAddr
	if how == Native {
		near = v.Base
	}
	if v.mapped, err = mapRegion(near, size+align, 0); err != nil {
		s.free.Give(addresses)
		return nil, err
	}
	skipped := -addressOf(v.mapped) % memory.VAddr(align)
	v.data = v.mapped[skipped:][:size:size]
	if how == Native {
		v.Base = addressOf(v.data)
	}
	s.reservations[v] = true
	if s.twin.owner != nil {
		if err := s.twin.owner.Reserve(v.Base, v.Size); err != nil {
			return nil, errors.Join(err, s.Unreserve(v))
		}
	}
	return v, nil
}

// ReserveAt takes whole pages of simulated addresses at a place of the caller's choice.
func (s *Space) ReserveAt(at memory.VAddr, size sim.Bytes) (*Reservation, error) {
	if size == 0 || size > lastAddress || at.Add(size) < at || (sim.Bytes(at)|size)%memory.PageSize != 0 {
		return nil, fmt.Errorf("cannot reserve %v of addresses at %v", size, at)
	}
	addresses, err := s.takeAt(at, size)
	if err != nil {
		return nil, err
	}
	mapped, err := mapRegion(0, size, 0)
	if err != nil {
		s.free.Give(addresses)
		return nil, err
	}
	v := &Reservation{Base: at, Size: size, addresses: addresses, mapped: mapped, data: mapped[:size:size]}
	s.reservations[v] = true
	return v, nil
}

// Unreserve gives back a reservation in which nothing is mapped.
func (s *Space) Unreserve(v *Reservation) error {
	switch {
	case !s.reservations[v]:
		return errors.New("the addresses are not reserved")
	case v.regions > 0:
		return fmt.Errorf("memory is still mapped in the addresses at %v", v.Base)
	}
	delete(s.reservations, v)
	if s.twin.owner != nil {
		s.twin.owner.Unreserve(v.Base)
	}
	s.free.Give(v.addresses)
	s.host.unmap(v.mapped, s.regions.Len())
	v.data = nil
	return nil
}

// placeWithin gives a region its address and host bytes from a reservation.
func (s *Space) placeWithin(r *Region, v *Reservation, at memory.VAddr) error {
	offset, size := sim.Bytes(at-v.Base), r.Size.RoundUp(memory.PageSize)
	if !s.reservations[v] || offset > v.Size || size > v.Size-offset {
		return fmt.Errorf("%v at %v are not within the reserved addresses", size, at)
	}
	if s.overlaps(at, at.Add(size)) {
		return ErrOverlap
	}
	r.Base = at
	r.Data = v.data[offset:][:size]
	r.slack = 0
	r.within = v
	v.regions++
	return nil
}
