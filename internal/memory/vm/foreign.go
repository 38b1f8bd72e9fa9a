package vm

import (
	"encoding/binary"
	"slices"

	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// AMD's own runtime chooses its addresses, maps its memory itself, and stores to it without telling anyone.

// MapForeign makes a region at an address, or with 0 anywhere, of bytes that stay the caller's. No GPU has it mapped yet.
func (s *Space) MapForeign(at memory.VAddr, data []byte, home sim.Agent) (*Region, error) {
	return s.mapForeign(at, data, home, nil)
}

// AliasForeign is MapForeign for the bytes and frames of such a region. The frames last as long as either does.
func (s *Space) AliasForeign(at memory.VAddr, of *Region) (*Region, error) {
	return s.mapForeign(at, of.Data, of.Home(), of.backing)
}

func (s *Space) mapForeign(at memory.VAddr, data []byte, home sim.Agent, pages *Backing) (*Region, error) {
	m := Mapping{Size: sim.Bytes(len(data)), Home: home, At: at}
	if err := m.validate(); err != nil {
		return nil, err
	}
	m.Backing = pages
	r := &Region{Size: m.Size, Data: data[:len(data):len(data)], Visible: Only(sim.Host), nativeInTwin: true, foreign: true, space: s}
	if at != 0 {
		s.disown(at, at.Add(m.Size)) // the program has unmapped what was there
	}
	err := s.place(r, at)
	if err == nil {
		err = s.back(r, m)
	}
	s.hasForeign = true
	return s.insert(r, err)
}

// Foreign reports whether MapForeign has made the region.
func (r *Region) Foreign() bool { return r.foreign }

// AdoptedAmong returns the adopted regions that have some of n bytes at an address.
func (s *Space) AdoptedAmong(a memory.VAddr, n sim.Bytes) (regions []*Region) {
	s.regions.Descend(a.Add(n)-1, func(_ memory.VAddr, r *Region) bool {
		if r.adopted && r.end() > a {
			regions = append(regions, r)
		}
		return r.Base > a
	})
	return regions
}

// WakeChanged stands in for the calls of Wrote that such a runtime does not make.
func (s *Space) WakeChanged() {
	changed := func(w *Watch) bool { return w.word() != w.was }
	for i := slices.IndexFunc(s.watches, changed); i >= 0; i = slices.IndexFunc(s.watches, changed) {
		w := s.watches[i]
		w.Stop()
		w.Wake()
	}
}

// word returns what is watched, or 0 if it is not mapped.
func (w *Watch) word() uint64 {
	const size = 8
	if r := w.space.Find(w.addr); r != nil && r.Holds(w.addr, size) {
		return binary.LittleEndian.Uint64(r.Bytes(w.addr, size))
	}
	return 0
}
