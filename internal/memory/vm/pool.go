package vm

import (
	"errors"
	"fmt"
	"os"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Pool is what the spaces of a node have in common: the pages that they share with each other,
// and those that they share with their twins in other OS processes. The zero value is empty.
type Pool struct {
	shared map[uint64]*Backing // by id
	lastID uint64

	// arena is one sparse file for all twins' pages, since a file for each region would run out of descriptors.
	arena     *os.File
	arenaSize sim.Bytes
}

// NewSpace returns an empty address space that can share pages with the pool's others.
func (p *Pool) NewSpace(system *hierarchy.System) *Space {
	s := NewSpace(system)
	s.pool = p
	return s
}

func (p *Pool) register(b *Backing) {
	if b.id != 0 {
		return
	}
	if p.shared == nil {
		p.shared = map[uint64]*Backing{}
	}
	p.lastID++
	b.id, p.shared[p.lastID] = p.lastID, b
}

// ID names shared pages to any space of the node, for as long as they last.
func (b *Backing) ID() uint64 { return b.id }

// ErrNotShared is the error for an id that names no pages.
var ErrNotShared = errors.New("no shared memory has that handle; its owner may have freed it")

// Shared returns the pages of an id, to be mapped at once.
func (s *Space) Shared(id uint64) (*Backing, error) {
	if owner := s.twin.owner; owner != nil {
		size, start, err := owner.Shared(id)
		return &Backing{id: id, pages: int(size / memory.PageSize), start: start, owner: owner}, err
	}
	if b := s.pool.shared[id]; b != nil {
		return b, nil
	}
	return nil, ErrNotShared
}

// Extent returns the size of the pages, and the frame of the first.
func (b *Backing) Extent() (sim.Bytes, memory.PAddr) { return b.size(), b.frame(0) }

// takeArena gives new pages their bytes. No offset is used twice, since holes in a file cost nothing.
func (p *Pool) takeArena(b *Backing) (err error) {
	if p.arena == nil {
		p.arena, err = newSharedFile()
	}
	if err == nil {
		err = p.arena.Truncate(int64(p.arenaSize + b.size()))
	}
	if err != nil {
		return fmt.Errorf("%w: the host refused a file for shared pages: %w", memory.ErrOutOfMemory, err)
	}
	b.inArena, b.at = true, p.arenaSize
	p.arenaSize += b.size()
	return nil
}

// MapTwin makes the region that a twin has made, and says where its bytes are.
func (s *Space) MapTwin(p Placement) (*Region, Pages, error) {
	r := &Region{Base: p.Base, Size: p.Size, Use: p.Use, Visible: Everyone, space: s, slack: p.Slack, owned: !p.Pinned, nativeInTwin: bool(p.How)}
	m := Mapping{Size: p.Size, Home: p.Home, Offset: p.Offset}
	var err error
	if p.Backing != 0 {
		m.Backing, err = s.Shared(p.Backing)
	}
	if err == nil {
		err = m.validate()
	}
	if err != nil {
		return nil, Pages{}, err
	}
	whole, err := s.mapTwinData(r, p)
	if err == nil {
		err = s.back(r, m)
	}
	if b := r.backing; err == nil && m.Backing == nil && (!p.Pinned || p.How == Native) {
		if err = s.pool.takeArena(b); err == nil {
			err = mapFile(whole, s.pool.arena, b.at)
		}
	}
	if r, err = s.insert(r, err); err != nil {
		return nil, Pages{}, err
	}
	b := r.backing
	pages := Pages{Start: b.frame(0), File: -1, Offset: b.at + p.Offset}
	if b.inArena {
		pages.File = int(s.pool.arena.Fd())
	} else if b.file != nil {
		pages.File = int(b.file.Fd())
	}
	return r, pages, nil
}

// mapTwinData gives a region zeroed bytes of the host's, and returns the whole pages that hold them.
func (s *Space) mapTwinData(r *Region, p Placement) (whole []byte, err error) {
	if p.Within != 0 {
		err = s.placeWithin(r, s.twin.reservations[p.Within], p.Base)
		return r.Data, err
	}
	if whole, err = mapRegion(0, sim.Bytes(r.pageCount())*memory.PageSize, r.slack); err != nil {
		return nil, err
	}
	r.Data = whole
	if p.Pinned {
		r.Data = whole[p.Base%memory.VAddr(memory.PageSize):][:p.Size:p.Size]
		s.twin.note(r, whole)
	}
	return whole, nil
}

// ReserveTwin makes the reservation that a twin has made.
func (s *Space) ReserveTwin(base memory.VAddr, size sim.Bytes) error {
	mapped, err := mapRegion(0, size, 0)
	if err != nil {
		return err
	}
	v := &Reservation{Base: base, Size: size, mapped: mapped, data: mapped[:size:size]}
	if s.twin.reservations == nil {
		s.twin.reservations = map[memory.VAddr]*Reservation{}
	}
	s.reservations[v], s.twin.reservations[base] = true, v
	return nil
}

// UnreserveTwin undoes ReserveTwin.
func (s *Space) UnreserveTwin(base memory.VAddr) error {
	v := s.twin.reservations[base]
	delete(s.twin.reservations, base)
	return s.Unreserve(v)
}
