package vm

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"github.com/gfxsim/gfxsim/internal/base/extents"
	"github.com/gfxsim/gfxsim/internal/memory/hierarchy"
	"github.com/gfxsim/gfxsim/memory"
	"github.com/gfxsim/gfxsim/sim"
)

// With XNACK a kernel may use any memory of its program, such as what malloc gave. The space adopts that at the first fault.

func (s *Space) mayAdopt(a memory.VAddr) bool {
	page := a &^ memory.VAddr(memory.PageSize-1)
	return s.Adopts && page != 0 && (a < firstAddress || a >= lastAddress) && s.unadoptable[page] == ""
}

// Adopt makes a region of the program's own bytes around an address: as much of an aligned 2 MiB as lies in one of
// the host's mappings and in no other region. If it cannot, later accesses to the page fault for good, and say why.
func (s *Space) Adopt(a memory.VAddr) (r *Region, heapOrStack bool, err error) {
	if !s.mayAdopt(a) {
		return nil, false, errors.New(s.whereIs(a))
	}
	start := a &^ memory.VAddr(hierarchy.Fragment-1)
	r, heapOrStack, err = s.adopt(a, start, start.Add(hierarchy.Fragment))
	if err != nil {
		if s.unadoptable == nil {
			s.unadoptable = map[memory.VAddr]string{}
		}
		s.unadoptable[a&^memory.VAddr(memory.PageSize-1)] = err.Error()
	}
	return r, heapOrStack, err
}

// AdoptRange is Adopt for pages that the program names, from the first on. It works with XNACK off too.
func (s *Space) AdoptRange(a memory.VAddr, n sim.Bytes) (*Region, error) {
	r, _, err := s.adopt(a, a, a.Add(n))
	return r, err
}

// GapAt returns how many of n bytes at an unmapped address lie before the next region.
func (s *Space) GapAt(a memory.VAddr, n sim.Bytes) sim.Bytes {
	_, end := s.gapAround(a, a, a.Add(n))
	return sim.Bytes(end - a)
}

// adopt takes what it can of the addresses from first to limit, around a.
func (s *Space) adopt(a, first, limit memory.VAddr) (r *Region, heapOrStack bool, err error) {
	if s.twin.hasRuntime {
		return nil, false, errors.New("not mapped: kernels can use pageable memory only in a program that `gfxsim exec` starts itself, as its only process")
	}
	for mapping, line := range hostMaps() {
		permissions := strings.Fields(line)[1]
		if uint64(a) < mapping.Start || uint64(a) >= mapping.End || permissions[0] != 'r' {
			continue
		}
		start, end := s.gapAround(a, first, limit)
		start, end = max(start, memory.VAddr(mapping.Start)), min(end, memory.VAddr(mapping.End))
		size := sim.Bytes(end - start)
		r = &Region{Base: start, Size: size, Visible: Everyone, ReadOnly: permissions[1] != 'w', FineGrained: true, space: s, adopted: true}
		r.Data = unsafe.Slice((*byte)(unsafe.Add(nil, start)), size+memory.PageSize)[:size] // an access may run on into the next region
		r, err = s.insert(r, s.back(r, Mapping{Home: sim.Host, How: Native}))
		return r, strings.Contains(line, "[heap]") || strings.Contains(line, "[stack]"), err
	}
	return nil, false, fmt.Errorf("%s in the program", s.whereIs(a))
}

// gapAround returns the part of some addresses that lies between the regions next to one of them.
func (s *Space) gapAround(a, first, limit memory.VAddr) (start, end memory.VAddr) {
	start, end = first, limit
	if r := s.before(a); r != nil {
		start = max(start, r.end())
	}
	s.regions.Ascend(a, func(next memory.VAddr, _ *Region) bool {
		end = min(end, next)
		return false
	})
	return start, end
}

// disown drops the adopted regions among some addresses, which the program is about to map in another way.
// A wave's stores to them may still be on their way, so they keep their Data.
func (s *Space) disown(start, end memory.VAddr) {
	for r := s.before(end - 1); r != nil && r.adopted && r.end() > start; r = s.before(end - 1) {
		data := r.Data
		s.Free(r)
		r.Data, r.Visible = data, 0
	}
}

// hostMaps yields each mapping of this OS process, with its line of /proc/self/maps. Without that file there are none.
func hostMaps() iter.Seq2[extents.Extent, string] {
	return func(yield func(extents.Extent, string) bool) {
		maps, _ := os.ReadFile("/proc/self/maps")
		for line := range strings.Lines(string(maps)) {
			if !yield(mappingOf(line), line) {
				return
			}
		}
	}
}

func mappingOf(line string) extents.Extent {
	addresses, _, _ := strings.Cut(line, " ")
	from, to, _ := strings.Cut(addresses, "-")
	start, _ := strconv.ParseUint(from, 16, 64) // the kernel wrote them
	end, _ := strconv.ParseUint(to, 16, 64)
	return extents.Extent{Start: start, End: end}
}
