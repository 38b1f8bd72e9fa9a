package vm

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// Backing is a run of pages: their bytes, and the frame in which each resides.
// Regions of any space of the node can map it, and then see the same bytes and frames.
type Backing struct {
	system *hierarchy.System
	pages  int
	start  memory.PAddr   // of the first frame, while they are contiguous
	frames []memory.PAddr // or nil while they are

	file    *os.File // or nil while the bytes are one region's own
	regions []*Region
	holds   int // calls of Space.Share that Release has yet to undo

	pool    *Pool
	id      uint64    // 0 until it is shared
	inArena bool      // its bytes are in the pool's arena, which is then its file
	at      sim.Bytes // in its file
	owner   Owner     // that has the real one, or nil
}

func (b *Backing) size() sim.Bytes { return sim.Bytes(b.pages) * memory.PageSize }

// NewBacking returns zeroed pages of an agent's memory that have no address yet.
// They last until Release is called and the regions that map them are freed.
func (s *Space) NewBacking(size sim.Bytes, home sim.Agent) (*Backing, error) {
	r, err := s.Map(Mapping{Size: size, Home: home, Shareable: true})
	if err != nil {
		return nil, err
	}
	defer s.Free(r)
	return s.Share(r)
}

// back gives a region its pages. It has its address and its host bytes.
func (s *Space) back(r *Region, m Mapping) error {
	if s.twin.owner != nil {
		return s.backByOwner(r, m)
	}
	b := m.Backing
	if b == nil {
		b = &Backing{system: s.system, pool: s.pool, pages: r.pageCount()}
		var err error
		if b.start, err = s.system.Frames(m.Home).Take(b.size()); err != nil {
			return err
		}
	}
	r.backing, r.first = b, int(m.Offset/memory.PageSize)
	b.regions = append(b.regions, r)
	r.followFrames()
	switch {
	case b.file != nil:
		s.shared++
		return mapFile(r.Data, b.file, b.at+m.Offset)
	case m.Shareable:
		return s.moveToFile(r, nil)
	}
	return nil
}

// Share returns a region's pages, for other regions to map. They last until those are freed and Release is called.
func (s *Space) Share(r *Region) (*Backing, error) {
	if r.Data == nil || !r.owned {
		return nil, errors.New("only memory that is allocated, and not yet freed, can be shared")
	}
	b := r.backing
	var err error
	switch {
	case b.owner != nil:
		b.id, err = b.owner.Share(r.Base)
		return b, err
	case b.file != nil:
	case b.inArena:
		b.file = b.pool.arena
		s.shared++
	default:
		err = s.moveToFile(r, r.Data)
	}
	if err != nil {
		return nil, err
	}
	b.holds++
	b.pool.register(b)
	return b, nil
}

// moveToFile puts a file with some content in place of a region's own bytes.
func (s *Space) moveToFile(r *Region, content []byte) error {
	file, err := newSharedFile()
	if err != nil {
		return fmt.Errorf("%w: the host refused a file for shared pages: %w", memory.ErrOutOfMemory, err)
	}
	err = file.Truncate(int64(len(r.Data)))
	var zeros [memory.PageSize]byte
	for at := 0; at < len(content) && err == nil; at += len(zeros) {
		if page := content[at:][:len(zeros)]; !bytes.Equal(page, zeros[:]) { // untouched pages go on costing nothing
			_, err = file.WriteAt(page, int64(at))
		}
	}
	if err == nil {
		err = mapFile(r.Data, file, 0)
	}
	if err == nil && r.hostView != nil {
		err = mapFile(r.hostView, file, 0)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	r.backing.file = file
	s.shared++
	return nil
}

// File returns the bytes as a file, which another OS process can map. It is closed with the pages' last use.
func (b *Backing) File() *os.File { return b.file }

// Release undoes one Space.Share or Space.NewBacking.
func (b *Backing) Release() {
	if b.owner != nil {
		b.owner.Release(b.id)
	} else if b.holds > 0 {
		b.holds--
		b.freeIfUnused()
	}
}

func (b *Backing) detach(r *Region) {
	b.regions = slices.DeleteFunc(b.regions, func(other *Region) bool { return other == r })
	if b.file != nil {
		r.space.shared--
	}
	b.freeIfUnused()
}

func (b *Backing) freeIfUnused() {
	if len(b.regions) > 0 || b.holds > 0 || b.owner != nil {
		return
	}
	b.giveFrames(0, b.pages)
	delete(b.pool.shared, b.id)
	if b.inArena {
		discardInFile(b.pool.arena, b.at, b.size())
	} else if b.file != nil {
		_ = b.file.Close() // nothing that it holds is wanted
	}
	b.file = nil
}
